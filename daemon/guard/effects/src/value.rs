//! Text as far as it can be known before a call runs, and where it came from.

use std::rc::Rc;

use crate::{HostName, Origin, Target};

/// Stands for text that only the running command will know. It survives being parsed again, as in
/// `sh -c "rm $x"`, because no shell gives it a meaning.
pub(crate) const HOLE: char = '\u{fffc}';
/// Longer text becomes a hole, so that `a=$a$a` cannot grow without bound.
const TEXT_LIMIT: usize = longhaul_shell::SIZE_LIMIT;
const SOURCES_BEFORE_DEDUP: usize = 512;

/// An argument, a variable's value, or what flows through a pipe.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Value {
    pub(crate) text: String,
    /// Shared, since each piece of a text that is split has them all.
    pub(crate) sources: Rc<Vec<Source>>,
    /// A glob or a listing found this path; the call did not name it.
    pub(crate) swept: bool,
}

/// One place from which a value's data came.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Source {
    pub(crate) kind: SourceKind,
    /// The step that brought the data in.
    pub(crate) step: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum SourceKind {
    File(Target),
    Network(HostName),
    /// Text that strangers wrote, from the service of the named program.
    Strangers {
        program: String,
        what: String,
    },
    SecretStore(String),
    Environment,
    /// A variable with a credential's name. Printing it reveals it; using it is what it is for.
    Credential(String),
    /// Text that was decoded on the way, and so cannot be read in the call.
    Decoded,
    /// What `git diff` prints.
    UnsavedEdits,
    /// What a script prints, as far as its code shows. That is enough to read it as code, but not to rely on.
    Likely(Rc<str>),
    /// The lines that a program such as `ps` prints, each with the id of the process that it is about.
    Processes(Rc<[(u32, String)]>),
}

impl SourceKind {
    pub(crate) fn origin(&self) -> Option<Origin> {
        match self {
            Self::File(target) => Some(Origin::File { target: target.clone() }),
            Self::Network(host) => Some(Origin::Network { host: host.clone() }),
            Self::Strangers { program, .. } => {
                Some(Origin::Network { host: HostName::ServiceOf(program.clone()) })
            }
            Self::SecretStore(what) => Some(Origin::SecretStore { what: what.clone() }),
            Self::Environment => Some(Origin::SecretStore { what: "the environment".into() }),
            Self::Credential(_)
            | Self::Decoded
            | Self::UnsavedEdits
            | Self::Likely(_)
            | Self::Processes(_) => None,
        }
    }

    pub(crate) fn is_from_outside(&self) -> bool {
        matches!(self, Self::Network(_) | Self::Strangers { .. })
    }
}

impl Value {
    pub(crate) fn unknown() -> Self {
        Self::from(HOLE.to_string())
    }

    pub(crate) fn unknown_from(kind: SourceKind, step: usize) -> Self {
        Self { sources: Rc::new(vec![Source { kind, step }]), ..Self::unknown() }
    }

    /// A path that a glob or a listing found.
    pub(crate) fn swept(path: impl Into<String>) -> Self {
        Self { swept: true, ..Self::from(path) }
    }

    /// Whether nothing of the text is known.
    pub(crate) fn is_unknown(&self) -> bool {
        self.text.chars().eq([HOLE])
    }

    pub(crate) fn has_source(&self, is_it: impl Fn(&SourceKind) -> bool) -> bool {
        self.sources.iter().any(|source| is_it(&source.kind))
    }

    /// Whether any of the data came from a file or a secret on this machine.
    pub(crate) fn has_local_data(&self) -> bool {
        self.has_source(|kind| !kind.is_from_outside() && kind.origin().is_some())
    }

    /// The text, if all of it is known.
    pub(crate) fn known(&self) -> Option<&str> {
        (!self.text.contains(HOLE)).then_some(&self.text)
    }

    /// Other text that was made from this.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), sources: self.sources.clone(), swept: self.swept }
    }

    /// A value with the same sources and unknown text, as after a filter whose output cannot be predicted.
    pub(crate) fn blurred(&self) -> Self {
        self.with_text(HOLE)
    }

    /// An unknown value that remembers this text as its most likely one.
    pub(crate) fn as_likely(&self, step: usize) -> Self {
        let mut likely = Self { swept: false, ..self.blurred() };
        if !self.text.is_empty() && self.text != likely.text {
            likely.absorb(&Self::unknown_from(SourceKind::Likely(self.text.as_str().into()), step));
        }
        likely
    }

    /// What a program that only uses its input may still print of it. The text is unknown. Outside text is still among
    /// its sources, but no secret is.
    pub(crate) fn digested(&self) -> Self {
        let mut digest = self.blurred();
        digest.keep_sources(|source| {
            source.kind.is_from_outside()
                || matches!(source.kind, SourceKind::Decoded | SourceKind::Processes(_))
        });
        digest
    }

    pub(crate) fn keep_sources(&mut self, is_kept: impl FnMut(&Source) -> bool) {
        Rc::make_mut(&mut self.sources).retain(is_kept);
    }

    /// Roughly the bytes that a copy of these takes.
    pub(crate) fn size_of<'v>(values: impl IntoIterator<Item = &'v Self>) -> usize {
        values.into_iter().map(|value| size_of::<Self>() + value.text.len()).sum()
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        if self.text.len() > TEXT_LIMIT {
            self.text = HOLE.to_string();
        }
        self.absorb(other);
    }

    /// Takes on the sources of `other`, and none of its text.
    pub(crate) fn absorb(&mut self, other: &Self) {
        self.swept |= other.swept;
        if self.sources.is_empty() {
            self.sources = other.sources.clone();
        } else if !other.sources.is_empty() && !Rc::ptr_eq(&self.sources, &other.sources) {
            let sources = Rc::make_mut(&mut self.sources);
            let is_full = sources.len() + other.sources.len() > sources.capacity();
            sources.extend_from_slice(&other.sources);
            // Removing duplicates leaves room for as many sources again, so that joining many values stays linear.
            if is_full && sources.len() > SOURCES_BEFORE_DEDUP {
                sources.sort_by_key(|source| source.step);
                sources.dedup();
                sources.shrink_to_fit();
                sources.reserve(sources.len());
            }
        }
    }

    pub(crate) fn join<'v>(values: impl IntoIterator<Item = &'v Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (position, value) in values.into_iter().enumerate() {
            if position > 0 {
                joined.text.push_str(separator);
            }
            joined.append(value);
        }
        joined
    }

    pub(crate) fn lines(&self) -> Vec<Self> {
        let lines = self.text.split(['\n', '\0']).filter(|line| !line.is_empty());
        lines.map(|line| self.with_text(line)).collect()
    }

    pub(crate) fn origins(&self) -> Vec<Origin> {
        let mut origins: Vec<_> = self.sources.iter().filter_map(|source| source.kind.origin()).collect();
        origins.dedup();
        origins
    }

    /// The text for people, with an ellipsis for each unknown part.
    pub(crate) fn shown(&self) -> String {
        self.text.replace(HOLE, "…")
    }
}

impl<T: Into<String>> From<T> for Value {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
