//! What programs do, as data. `docs/catalogue.md` describes the format of the files in `catalogue/`.

mod action;
mod condition;
mod revealing;
mod verbs;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

pub(crate) use action::{Action, Selector};
pub(crate) use condition::Condition;
pub(crate) use revealing::asks_for_secret;
use serde::Deserialize;
pub(crate) use verbs::{Verb, first_verb};

use crate::arguments::Options;

const BUILT_IN: [&str; 17] = [
    include_str!("../catalogue/wrappers.toml"),
    include_str!("../catalogue/files.toml"),
    include_str!("../catalogue/text.toml"),
    include_str!("../catalogue/network.toml"),
    include_str!("../catalogue/development.toml"),
    include_str!("../catalogue/agents.toml"),
    include_str!("../catalogue/databases.toml"),
    include_str!("../catalogue/cloud.toml"),
    include_str!("../catalogue/processes.toml"),
    include_str!("../catalogue/secrets.toml"),
    include_str!("../catalogue/machine.toml"),
    include_str!("../catalogue/devices.toml"),
    include_str!("../catalogue/windows.toml"),
    include_str!("../catalogue/folders.toml"),
    include_str!("../catalogue/hosting.toml"),
    include_str!("../catalogue/printing.toml"),
    include_str!("../catalogue/publishing.toml"),
];

/// The entries of one catalogue file, or of the person's configuration.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogueFile {
    #[serde(default)]
    pub program: Vec<ProgramEntry>,
    #[serde(default)]
    pub wrapper: Vec<WrapperEntry>,
}

/// What the catalogue says about one or more programs.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramEntry {
    names: String,
    #[serde(default)]
    options: String,
    #[serde(default)]
    single_dash: bool,
    /// Options, separated by `|`, with which it changes nothing.
    #[serde(default)]
    pub(crate) dry_run: String,
    /// Conditions with their actions. The first whose condition holds says what the call does.
    #[serde(default)]
    pub(crate) rules: Vec<(Condition, action::Actions)>,
    /// What it does when no rule holds.
    #[serde(default)]
    pub(crate) does: action::Actions,
    /// What the agent is told to do instead, when the program is stopped.
    pub(crate) safer: Option<String>,
    /// It runs the script, module or program that its arguments name, and ends with that one's exit status.
    #[serde(default)]
    pub(crate) interprets: bool,
    /// Commands that it promises to stop, in a clean session at the `standard` level. They run as tests.
    #[serde(default)]
    pub stops: Vec<String>,
    /// Similar commands that it promises to let through.
    #[serde(default)]
    pub passes: Vec<String>,
}

/// A program that runs the command in its arguments.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrapperEntry {
    /// Each is a program, with any subcommands: `uv run`.
    names: Vec<String>,
    #[serde(default)]
    options: String,
    /// How many operands of its own come before the command.
    #[serde(default)]
    pub(crate) operands: usize,
    /// Words, separated by `|`, after which the command stands when one is there: `--`.
    #[serde(default)]
    pub(crate) after: String,
    /// The words are joined and given to a shell.
    #[serde(default)]
    pub(crate) joins: bool,
    /// Options whose value is a shell script.
    #[serde(default)]
    pub(crate) script: String,
    /// Options whose value is the folder to run in.
    #[serde(default)]
    pub(crate) folder: String,
    /// Options, and subcommands of its own, with which no command is run.
    #[serde(default)]
    pub(crate) unless: String,
    /// Options that share a folder with a container, as `outside:inside`.
    #[serde(default)]
    pub(crate) mounts: String,
    #[serde(default)]
    pub(crate) place: Place,
    /// Programs among `names`, and options, that leave the command running in the background.
    #[serde(default)]
    pub(crate) detaches: String,
    /// Programs and options with which the wrapper may exit with zero although the command failed or never ran.
    #[serde(default)]
    pub(crate) hides_status: String,
    /// Programs and options that end the command after some time.
    #[serde(default)]
    pub(crate) time_limit: String,
    /// Programs that change nothing about the command's result, and so are left out of its name.
    #[serde(default)]
    pub(crate) unnamed: String,
    /// Commands that it promises to stop, in a clean session at the `standard` level. They run as tests.
    #[serde(default)]
    pub stops: Vec<String>,
    /// Similar commands that it promises to let through.
    #[serde(default)]
    pub passes: Vec<String>,
}

/// Where a wrapper runs its command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Place {
    #[default]
    Here,
    /// In a container that was made for the command, and holds nothing else.
    NewContainer,
    Container,
    /// On an attached phone or board.
    Device,
    /// On the host that its first operand names.
    Host,
}

/// An entry with its options parsed.
#[derive(Debug)]
pub(crate) struct Known<Entry> {
    pub(crate) entry: Entry,
    pub(crate) options: Options,
}

/// One of a wrapper entry's names. `subcommands` are its words after the program.
#[derive(Debug, Clone)]
pub(crate) struct Wrapper {
    pub(crate) subcommands: Vec<String>,
    pub(crate) known: Arc<Known<WrapperEntry>>,
}

/// The known programs and wrappers, by name.
#[derive(Debug, Clone, Default)]
pub struct Catalogue {
    programs: HashMap<String, Arc<Known<ProgramEntry>>>,
    wrappers: HashMap<String, Vec<Wrapper>>,
}

/// The files that the built-in catalogue is made of, with their examples.
#[expect(clippy::expect_used, reason = "the files are built in, and every test reads them")]
pub fn built_in_catalogue_files() -> impl Iterator<Item = CatalogueFile> {
    BUILT_IN.iter().map(|text| toml::from_str(text).expect("a valid catalogue"))
}

impl Catalogue {
    /// The catalogue that ships with Longhaul. It is parsed on first use.
    pub fn built_in() -> Arc<Self> {
        static CATALOGUE: LazyLock<Arc<Catalogue>> = LazyLock::new(|| {
            Arc::new(built_in_catalogue_files().fold(Catalogue::default(), Catalogue::with))
        });
        CATALOGUE.clone()
    }

    /// Adds entries. For a program that is already known, the new rules are tried before the old ones.
    #[must_use]
    pub fn with(mut self, file: CatalogueFile) -> Self {
        for mut entry in file.program {
            (entry.stops, entry.passes) = Default::default();
            let names = std::mem::take(&mut entry.names);
            let shared = entry.known();
            for name in names.split_whitespace() {
                let known =
                    self.programs.get(name).map(|old| shared.entry.clone().before(&old.entry).known());
                self.programs.insert(name.to_owned(), known.unwrap_or_else(|| shared.clone()));
            }
        }
        for mut entry in file.wrapper {
            (entry.stops, entry.passes) = Default::default();
            let known = Arc::new(Known { options: Options::new(&entry.options, false), entry });
            for mut words in known.entry.names.iter().map(|name| name.split_whitespace().map(str::to_owned)) {
                let Some(program) = words.next() else { continue };
                let wrapper = Wrapper { subcommands: words.collect(), known: known.clone() };
                self.wrappers.entry(program).or_default().insert(0, wrapper);
            }
        }
        self
    }

    /// The entry for a program. A version or a variant in the name is ignored: `python3.12` is `python`, and
    /// `mkfs.ext4` is `mkfs`.
    pub(crate) fn program(&self, name: &str) -> Option<&Known<ProgramEntry>> {
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        let family = name.split_once('.').map_or(name, |(family, _)| family);
        let candidates = [name, unversioned, if family == "mkfs" { family } else { name }];
        candidates.iter().find_map(|name| self.programs.get(*name)).map(Arc::as_ref)
    }

    pub(crate) fn wrappers(&self, name: &str) -> &[Wrapper] {
        self.wrappers.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether `name` is a program or a wrapper of the catalogue.
    pub fn knows(&self, name: &str) -> bool {
        self.program(name).is_some() || self.wrappers.contains_key(name)
    }
}

impl ProgramEntry {
    fn known(self) -> Arc<Known<Self>> {
        Arc::new(Known { options: Options::new(&self.options, self.single_dash), entry: self })
    }

    /// Merges this entry with an `old` one for the same program, so that its own rules are tried first.
    fn before(mut self, old: &Self) -> Self {
        self.options = format!("{} {}", old.options, self.options);
        self.dry_run = format!("{}|{}", old.dry_run, self.dry_run);
        self.single_dash |= old.single_dash;
        self.interprets |= old.interprets;
        self.rules.extend(old.rules.iter().cloned());
        if self.does.0.is_empty() {
            self.does = old.does.clone();
        }
        self.safer = self.safer.or_else(|| old.safer.clone());
        self
    }
}
