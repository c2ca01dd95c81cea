//! Lists of glob patterns, which ignore letter case as many volumes do.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use globset::{Glob, GlobBuilder, GlobSet};

/// A pattern in a configuration file that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the pattern `{pattern}` {problem}")]
pub struct BadPattern {
    pub pattern: String,
    problem: String,
}

/// What `~/` and `./` stand for.
#[derive(Debug, Clone, Copy)]
pub struct Anchors<'a> {
    pub home: &'a Path,
    pub project: &'a Path,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Patterns {
    globs: Vec<Glob>,
    /// The compiled globs. They are compiled at their first use, since most calls never touch a tool's or a host's
    /// patterns.
    set: Arc<OnceLock<GlobSet>>,
    /// The patterns with no wildcard but a leading `**/`, as they were written.
    plain: Vec<String>,
    pub(crate) written: Vec<String>,
}

impl Anchors<'_> {
    pub(crate) fn expand(self, pattern: &str) -> PathBuf {
        match pattern.split_at_checked(2) {
            Some(("~/", below)) => self.home.join(below),
            Some(("./", below)) => self.project.join(below),
            _ => pattern.into(),
        }
    }

    /// `path` as each kind of pattern would write it.
    pub(crate) fn spellings(self, path: &Path) -> Vec<String> {
        let mut spellings = self.spellings_below_home(path);
        spellings.push(path.to_string_lossy().to_lowercase());
        spellings
    }

    /// `path` as a `~/` pattern and a `./` pattern would write it, where it is below those folders.
    pub(crate) fn spellings_below_home(self, path: &Path) -> Vec<String> {
        let below = |(mark, anchor): (&str, &Path)| {
            Some(format!("{mark}/{}", path.strip_prefix(anchor).ok()?.display()).to_lowercase())
        };
        [("~", self.home), (".", self.project)].into_iter().filter_map(below).collect()
    }
}

impl Patterns {
    pub(crate) fn new(patterns: &[String]) -> Result<Self, BadPattern> {
        let glob = |pattern: &String| {
            let built = GlobBuilder::new(&pattern.to_lowercase())
                .literal_separator(true)
                .empty_alternates(true)
                .build();
            built.map_err(|error| BadPattern {
                pattern: pattern.clone(),
                problem: format!("is not valid: {}", error.kind()),
            })
        };
        let is_plain = |pattern: &&String| !pattern.trim_start_matches("**/").contains(['*', '?', '[', '{']);
        Ok(Self {
            globs: patterns.iter().map(glob).collect::<Result<_, _>>()?,
            set: Arc::default(),
            plain: patterns.iter().filter(is_plain).cloned().collect(),
            written: patterns.to_vec(),
        })
    }

    pub(crate) fn for_hosts(patterns: &[String]) -> Result<Self, BadPattern> {
        match patterns.iter().find(|pattern| pattern.contains('/')) {
            Some(address) => Err(BadPattern {
                pattern: address.clone(),
                problem: "is an address; give only the host's name".into(),
            }),
            None => Self::new(patterns),
        }
    }

    /// Patterns of paths. One that does not start with `/`, `~/`, `./` or `**/`, such as `data/*.csv`, is in the
    /// project.
    pub(crate) fn for_paths(patterns: &[String]) -> Result<Self, BadPattern> {
        let anchored = |pattern: &String| {
            let pattern = pattern.trim().trim_end_matches("/**").trim_end_matches('/');
            let has_start = ["/", "~/", "./", "**/"].iter().any(|start| pattern.starts_with(start));
            if has_start || pattern == "~" { pattern.to_owned() } else { format!("./{pattern}") }
        };
        Self::new(&patterns.iter().map(anchored).collect::<Vec<_>>())
    }

    /// Builds the set now, so that one too large to build is refused with the file that holds it.
    pub(crate) fn checked(self) -> Result<Self, BadPattern> {
        let set = GlobSet::new(&self.globs).map_err(|error| BadPattern {
            pattern: self.globs.first().map(|glob| glob.glob().to_owned()).unwrap_or_default(),
            problem: format!("and those beside it are too many: {}", error.kind()),
        })?;
        self.set.get_or_init(|| set);
        Ok(self)
    }

    #[expect(clippy::expect_used, reason = "a person's patterns pass `checked` first")]
    fn set(&self) -> &GlobSet {
        self.set
            .get_or_init(|| GlobSet::new(&self.globs).expect("patterns that were checked, or are built in"))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        !self.globs.is_empty() && self.set().is_match(name.to_lowercase())
    }

    /// Whether any of these spellings of a path, or of a folder above it, matches.
    pub(crate) fn covers(&self, spellings: &[String]) -> bool {
        let mut folders = spellings.iter().flat_map(|path| Path::new(path).ancestors());
        !self.globs.is_empty() && folders.any(|folder| self.set().is_match(folder))
    }

    /// The paths that the patterns name without a wildcard. One like `**/.claude/settings.json` is taken to start
    /// beside `folder`, in case `folder` is its first part.
    pub(crate) fn plain_paths(&self, anchors: Anchors, folder: &Path) -> Vec<PathBuf> {
        let path = |pattern: &String| match pattern.strip_prefix("**/") {
            Some(anywhere) => {
                folder.parent().filter(|_| anywhere.contains('/')).map(|parent| parent.join(anywhere))
            }
            None => Some(anchors.expand(pattern)),
        };
        self.plain.iter().filter_map(path).collect()
    }
}
