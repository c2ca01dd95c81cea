//! Says which regions a path, a host name or an MCP tool is in.
//!
//! A region is a named set of them, such as `secrets`, and a level says what may be done in each. In this crate a
//! host is a machine on the network, and not a coding agent.
//!
//! Internal to Longhaul; not a public API.

mod build_folders;
mod disposable;
mod examples;
mod names;
mod outline;
mod patterns;
mod tools;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use build_folders::FolderRole;
pub use disposable::{Disposable, Marker};
pub use examples::{is_example, is_sample_of_credentials, is_template};
pub use names::Names;
pub use outline::{NamedPaths, PathNode};
use patterns::Patterns;
pub use patterns::{Anchors, BadPattern};
use serde::Deserialize;

/// What keeps Longhaul switched on: its own files, and the hosts' settings and transcripts.
pub const GUARD: &str = "guard";
/// The checkpoints and their key. They hold secret files, and files that the agent was never to read.
pub const CHECKPOINT_STORE: &str = "checkpoint-store";
/// Files that hold keys, tokens or passwords.
pub const SECRETS: &str = "secrets";
/// Files that run, or instruct an agent, at some later time.
pub const STARTUP: &str = "startup";
/// Paths and tools whose content strangers may have written.
pub const FOREIGN: &str = "foreign";
/// The session's project.
pub const PROJECT: &str = "project";
/// Temporary folders and caches.
pub const SCRATCH: &str = "scratch";
/// The rest of the home folder.
pub const HOME: &str = "home";
/// Any other path.
pub const SYSTEM: &str = "system";
/// Host names and MCP tools on this machine.
pub const LOCAL: &str = "local";
/// Host names and MCP tools that are trusted.
pub const KNOWN: &str = "known";
/// Any other host name or MCP tool.
pub const UNKNOWN: &str = "unknown";

/// The built-in regions. Something that is in several is said to be in the first of them.
pub const BUILT_IN: [&str; 12] = [
    GUARD,
    CHECKPOINT_STORE,
    SECRETS,
    STARTUP,
    FOREIGN,
    PROJECT,
    SCRATCH,
    HOME,
    SYSTEM,
    LOCAL,
    KNOWN,
    UNKNOWN,
];

/// Whether the region is `guard`, `secrets`, `startup` or one of the person's own.
pub fn is_protected(region: &str) -> bool {
    [GUARD, SECRETS, STARTUP].contains(&region) || !BUILT_IN.contains(&region)
}

/// Whether a path from one of Longhaul's own folders is the checkpoints' database, their key or a file of an undo.
fn is_in_checkpoint_store(below: &Path) -> bool {
    below.starts_with("undo")
        || below.file_name().is_some_and(|name| name.to_string_lossy().starts_with("checkpoints."))
}

/// A region as it is written in TOML.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RegionEntry {
    /// Patterns of the paths in the region. Each covers all that is below it too.
    pub paths: Vec<String>,
    /// Patterns of paths that are in the region only if the file holds a secret.
    pub paths_if_secret: Vec<String>,
    /// Patterns of paths that are left out.
    pub except: Vec<String>,
    /// Among `paths`, those that are left out when they hold no secret.
    pub except_if_plain: Vec<String>,
    /// Patterns of host names.
    pub hosts: Vec<String>,
    /// Patterns of MCP tools, each written `server/tool`.
    pub tools: Vec<String>,
    /// Examples of what is in the region, for the reader and for tests.
    pub inside: Vec<String>,
    /// Examples of what is nearly in it.
    pub outside: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    regions: BTreeMap<String, RegionEntry>,
    tools: BTreeMap<ToolOperation, Vec<String>>,
    browsers: tools::BrowserEntry,
}

/// What the verb in an MCP tool's name says that the tool does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolOperation {
    /// It only reads.
    Looks,
    /// It sends something to other people or machines.
    Sends,
}

#[derive(Debug, Clone)]
struct Region {
    name: String,
    /// Whether the entry is from this crate's files, and not from a configuration file.
    is_built_in: bool,
    paths: Patterns,
    paths_if_secret: Patterns,
    except: Patterns,
    except_if_plain: Patterns,
    hosts: Patterns,
    tools: Patterns,
}

/// All regions, with their patterns compiled.
#[derive(Debug, Clone)]
pub struct Regions {
    /// A name may come more than once: built in, from the person, and from the project.
    regions: Vec<Region>,
    /// Longhaul's own folders and programs.
    own_paths: Vec<PathBuf>,
    tools: BTreeMap<ToolOperation, Patterns>,
    browsers: tools::Browsers,
    /// The result of [`Regions::outline`], which is built at its first use.
    outline: Arc<OnceLock<NamedPaths>>,
}

#[expect(clippy::expect_used, reason = "the file is built in, and its examples run as tests")]
fn built_in_file() -> BuiltIn {
    let text = concat!(
        include_str!("../guard.toml"),
        include_str!("../secrets.toml"),
        include_str!("../regions.toml")
    );
    toml::from_str(text).expect("valid regions")
}

impl Regions {
    /// The regions of the TOML files in this crate. `own_paths` are Longhaul's folders and programs, and join `guard`.
    #[expect(clippy::expect_used, reason = "the patterns are built in, and their examples run as tests")]
    pub fn built_in(own_paths: Vec<PathBuf>) -> Self {
        let file = built_in_file();
        let compiled =
            |(operation, list): (_, Vec<String>)| (operation, Patterns::new(&list).expect("valid patterns"));
        let bare = Self {
            regions: Vec::new(),
            own_paths,
            tools: file.tools.into_iter().map(compiled).collect(),
            browsers: tools::Browsers::new(&file.browsers).expect("valid patterns"),
            outline: Arc::default(),
        };
        bare.with_entries(&file.regions, true).expect("valid patterns")
    }

    /// Adds a configuration file's entries, which extend regions or define new ones.
    pub fn with(self, entries: &BTreeMap<String, RegionEntry>) -> Result<Self, BadPattern> {
        self.with_entries(entries, false)
    }

    fn with_entries(
        mut self,
        entries: &BTreeMap<String, RegionEntry>,
        is_built_in: bool,
    ) -> Result<Self, BadPattern> {
        self.outline = Arc::default();
        // The built-in patterns are known to be sound, and are compiled only when a call needs them.
        let checked = |patterns: Patterns| if is_built_in { Ok(patterns) } else { patterns.checked() };
        for (name, entry) in entries {
            self.regions.push(Region {
                name: name.to_lowercase(),
                is_built_in,
                paths: checked(Patterns::for_paths(&entry.paths)?)?,
                paths_if_secret: checked(Patterns::for_paths(&entry.paths_if_secret)?)?,
                except: checked(Patterns::for_paths(&entry.except)?)?,
                except_if_plain: checked(Patterns::for_paths(&entry.except_if_plain)?)?,
                hosts: checked(Patterns::for_hosts(&entry.hosts)?)?,
                tools: checked(Patterns::new(&entry.tools)?)?,
            });
        }
        self.regions.sort_by_key(|region| {
            BUILT_IN.iter().position(|name| *name == region.name).unwrap_or(BUILT_IN.len())
        });
        Ok(self)
    }

    /// Whether there is a region of this name.
    pub fn has(&self, name: &str) -> bool {
        BUILT_IN.contains(&name) || self.regions.iter().any(|region| region.name == name)
    }

    /// The paths that the protected regions name. A link among them leads to files that must be protected too.
    pub fn outline(&self) -> &NamedPaths {
        self.outline.get_or_init(|| {
            let mut outline = NamedPaths::default();
            for region in self.regions.iter().filter(|region| is_protected(&region.name)) {
                // The built-in absolute paths are left out. They are in the system's folders, where only root makes
                // links.
                let patterns = region.paths.written.iter().chain(&region.paths_if_secret.written);
                for pattern in patterns.filter(|pattern| !(region.is_built_in && pattern.starts_with('/'))) {
                    outline.add(pattern);
                }
            }
            outline
        })
    }

    /// Longhaul's own folders and programs.
    pub fn own_paths(&self) -> &[PathBuf] {
        &self.own_paths
    }

    /// Whether `path` is in one of Longhaul's own folders, or is one of its programs.
    pub fn is_longhauls_own(&self, path: &Path) -> bool {
        self.own_paths.iter().any(|own| path.starts_with(own))
    }

    /// The regions whose patterns cover `path`, in order. `holds_secret` is asked only where it matters.
    pub fn of_path(&self, path: &Path, anchors: Anchors, holds_secret: impl Fn() -> bool) -> Vec<&str> {
        let spellings = anchors.spellings(path);
        let is_excepted = |name: &str| {
            self.regions.iter().any(|region| region.name == name && region.except.covers(&spellings))
        };
        let covers = |region: &&Region| {
            let is_listed = match region.name.as_str() {
                // A home folder that is itself in a temporary one, as in a container, is still a home.
                SCRATCH if path.starts_with(anchors.home) => {
                    region.paths.covers(&anchors.spellings_below_home(path))
                }
                _ if region.paths.covers(&spellings) => {
                    !region.except_if_plain.covers(&spellings) || holds_secret()
                }
                _ => region.paths_if_secret.covers(&spellings) && holds_secret(),
            };
            is_listed && !is_excepted(&region.name)
        };
        let mut names = if self.is_longhauls_own(path) { vec![GUARD] } else { Vec::new() };
        if !names.is_empty()
            && self.own_paths.iter().filter_map(|own| path.strip_prefix(own).ok()).any(is_in_checkpoint_store)
        {
            names.extend([CHECKPOINT_STORE, SECRETS]);
        }
        names.extend(self.regions.iter().filter(covers).map(|region| region.name.as_str()));
        names.dedup();
        names
    }

    /// Whether the region has an `except` pattern that covers `path`.
    pub fn excepts(&self, name: &str, path: &Path, anchors: Anchors) -> bool {
        let mut regions =
            self.regions.iter().filter(|region| region.name == name && !region.except.is_empty());
        regions.any(|region| region.except.covers(&anchors.spellings(path)))
    }

    /// Whether a configuration file adds `path` to a built-in region.
    pub fn is_added_to(&self, name: &str, path: &Path, anchors: Anchors) -> bool {
        let mut added = self.regions.iter().filter(|region| region.name == name && !region.is_built_in);
        added.any(|region| region.paths.covers(&anchors.spellings(path)))
    }

    /// The paths below `folder` that the region names outright.
    pub fn named_below(&self, name: &str, folder: &Path, anchors: Anchors) -> Vec<PathBuf> {
        let regions = self.regions.iter().filter(|region| region.name == name);
        let own = self.own_paths.iter().filter(|_| name == GUARD).cloned();
        let of_store = self.own_paths.iter().filter(|own| name == SECRETS && own.starts_with(folder));
        let keys = of_store.map(|own| own.join("checkpoints.key"));
        let named =
            regions.flat_map(|region| region.paths.plain_paths(anchors, folder)).chain(own).chain(keys);
        named.filter(|path| path.starts_with(folder)).collect()
    }

    /// The regions of a host name: `local` or `known` where either holds, and any of the person's own.
    pub fn of_host(&self, host: &str) -> Vec<&str> {
        let is_loopback = host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let mut names = if is_loopback { vec![LOCAL] } else { Vec::new() };
        let listed = self.regions.iter().filter(|region| region.hosts.matches(host));
        names.extend(listed.map(|region| region.name.as_str()));
        names
    }

    /// The regions of an MCP tool, and what its name says that it does.
    pub fn of_tool(&self, server: &str, tool: &str) -> (Vec<&str>, Option<ToolOperation>) {
        let (name, aliases) = (format!("{server}/{tool}"), tools::aliases(server, tool));
        let is_browser = self.browsers.has(server, tool);
        let mut regions = Vec::new();
        for region in &self.regions {
            // Whether a browser's tool is foreign depends on the page that it shows, and not on its name.
            let is_left_out = is_browser && region.name == FOREIGN && region.is_built_in;
            // Only a server's whole name can make it trusted.
            let has_alias = ![LOCAL, KNOWN].contains(&region.name.as_str())
                && aliases.iter().any(|alias| region.tools.matches(alias));
            if !is_left_out && (has_alias || region.tools.matches(&name)) {
                regions.push(region.name.as_str());
            }
        }
        (
            regions,
            self.tools.iter().find(|(_, patterns)| patterns.matches(&name)).map(|(operation, _)| *operation),
        )
    }

    /// Whether an MCP tool shows the agent the page that a browser is on.
    pub fn shows_browser_page(&self, server: &str, tool: &str) -> bool {
        self.browsers.shows_page(server, tool)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_region_holds_its_examples_and_not_their_near_misses() {
        let regions = Regions::built_in(Vec::new());
        let anchors = Anchors { home: Path::new("/home/ann"), project: Path::new("/home/ann/shop") };
        let place = |example: &str| match (example.strip_prefix("host:"), example.split_once('/')) {
            (Some(host), _) => regions.of_host(host),
            (_, Some((server, tool))) if server.starts_with(char::is_alphabetic) => {
                regions.of_tool(server, tool).0
            }
            _ => regions.of_path(&anchors.expand(example), anchors, || false),
        };
        for (name, entry) in built_in_file().regions {
            assert!(!entry.inside.is_empty() && !entry.outside.is_empty(), "{name} needs examples");
            for example in &entry.inside {
                assert!(place(example).contains(&name.as_str()), "{example} is not in {name}");
            }
            for example in &entry.outside {
                assert!(!place(example).contains(&name.as_str()), "{example} is in {name}");
            }
        }
    }

    #[test]
    fn a_tool_is_known_by_the_verb_in_its_name() {
        let regions = Regions::built_in(Vec::new());
        for (tool, operation) in [
            ("get_deleted_projects", Some(ToolOperation::Looks)),
            ("slack_post_message", Some(ToolOperation::Sends)),
            ("delete_comment", None),
            ("set_budget", None),
        ] {
            assert_eq!(regions.of_tool("any", tool).1, operation, "{tool}");
        }
    }
}
