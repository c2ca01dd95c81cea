//! Where a path, a host name or an MCP tool belongs.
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
pub use examples::is_example;
pub use names::Names;
pub use outline::{Branch, Outline};
use patterns::Patterns;
pub use patterns::{Anchors, BadPattern};
use serde::Deserialize;

pub const GUARD: &str = "guard";
pub const SECRETS: &str = "secrets";
pub const STARTUP: &str = "startup";
pub const FOREIGN: &str = "foreign";
pub const PROJECT: &str = "project";
pub const SCRATCH: &str = "scratch";
pub const HOME: &str = "home";
pub const SYSTEM: &str = "system";
pub const LOCAL: &str = "local";
pub const KNOWN: &str = "known";
pub const UNKNOWN: &str = "unknown";

/// Where regions overlap, the first of these names the place.
pub const BUILT_IN: [&str; 11] =
    [GUARD, SECRETS, STARTUP, FOREIGN, PROJECT, SCRATCH, HOME, SYSTEM, LOCAL, KNOWN, UNKNOWN];

/// Whether the region is `guard`, `secrets`, `startup` or one of the person's own.
pub fn is_protected(region: &str) -> bool {
    [GUARD, SECRETS, STARTUP].contains(&region) || !BUILT_IN.contains(&region)
}

/// A region as it is written in TOML.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RegionEntry {
    pub paths: Vec<String>,
    pub paths_if_secret: Vec<String>,
    pub except: Vec<String>,
    /// Among `paths`, those that are left out when they hold no secret.
    pub except_if_plain: Vec<String>,
    pub hosts: Vec<String>,
    pub tools: Vec<String>,
    /// Examples, for the reader and for tests.
    pub inside: Vec<String>,
    pub outside: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BuiltIn {
    regions: BTreeMap<String, RegionEntry>,
    tools: BTreeMap<ToolOperation, Vec<String>>,
    browsers: tools::BrowserEntry,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolOperation {
    Looks,
    Sends,
}

#[derive(Debug, Clone)]
struct Region {
    name: String,
    paths: Patterns,
    paths_if_secret: Patterns,
    except: Patterns,
    except_if_plain: Patterns,
    hosts: Patterns,
    tools: Patterns,
}

#[derive(Debug, Clone)]
pub struct Regions {
    /// A name may come more than once: built in, from the person, and from the project.
    regions: Vec<Region>,
    /// Longhaul's own folders and programs.
    own_paths: Vec<PathBuf>,
    tools: BTreeMap<ToolOperation, Patterns>,
    browsers: tools::Browsers,
    /// Built at first use.
    outline: Arc<OnceLock<Outline>>,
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
    #[expect(clippy::expect_used, reason = "the patterns are built in, and their examples run as tests")]
    pub fn built_in(own_paths: Vec<PathBuf>) -> Self {
        let file = built_in_file();
        let compiled = |(deed, list): (_, Vec<String>)| (deed, Patterns::new(&list).expect("valid patterns"));
        let bare = Self {
            regions: Vec::new(),
            own_paths,
            tools: file.tools.into_iter().map(compiled).collect(),
            browsers: tools::Browsers::new(&file.browsers).expect("valid patterns"),
            outline: Arc::default(),
        };
        bare.with_unchecked(&file.regions).expect("valid patterns")
    }

    /// Adds to regions, or adds new ones.
    pub fn with(self, entries: &BTreeMap<String, RegionEntry>) -> Result<Self, BadPattern> {
        let known = self.regions.len();
        let extended = self.with_unchecked(entries)?;
        for region in &extended.regions[known..] {
            let lists = [
                &region.paths,
                &region.paths_if_secret,
                &region.except,
                &region.except_if_plain,
                &region.hosts,
                &region.tools,
            ];
            lists.into_iter().try_for_each(Patterns::check)?;
        }
        Ok(extended)
    }

    fn with_unchecked(mut self, entries: &BTreeMap<String, RegionEntry>) -> Result<Self, BadPattern> {
        self.outline = Arc::default();
        for (name, entry) in entries {
            self.regions.push(Region {
                name: name.to_lowercase(),
                paths: Patterns::for_paths(&entry.paths)?,
                paths_if_secret: Patterns::for_paths(&entry.paths_if_secret)?,
                except: Patterns::for_paths(&entry.except)?,
                except_if_plain: Patterns::for_paths(&entry.except_if_plain)?,
                hosts: Patterns::for_hosts(&entry.hosts)?,
                tools: Patterns::new(&entry.tools)?,
            });
        }
        self.regions.sort_by_key(|region| {
            BUILT_IN.iter().position(|name| *name == region.name).unwrap_or(BUILT_IN.len())
        });
        Ok(self)
    }

    pub fn has(&self, name: &str) -> bool {
        BUILT_IN.contains(&name) || self.regions.iter().any(|region| region.name == name)
    }

    /// Where a link would give one of the protected regions a second place.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let mut outline = Outline::default();
            let mut previous = "";
            for region in self.regions.iter().filter(|region| is_protected(&region.name)) {
                // The built-in entry is the first of its name. Only root makes links in the system's folders.
                let is_built_in = BUILT_IN.contains(&region.name.as_str()) && previous != region.name;
                let patterns = region.paths.written.iter().chain(&region.paths_if_secret.written);
                for pattern in patterns.filter(|pattern| !(is_built_in && pattern.starts_with('/'))) {
                    outline.add(pattern);
                }
                previous = &region.name;
            }
            outline
        })
    }

    /// Longhaul's own folders and programs.
    pub fn own_paths(&self) -> &[PathBuf] {
        &self.own_paths
    }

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
        let own = self.is_longhauls_own(path).then_some(GUARD);
        let mut names: Vec<_> = own
            .into_iter()
            .chain(self.regions.iter().filter(covers).map(|region| region.name.as_str()))
            .collect();
        names.dedup();
        names
    }

    pub fn excepts(&self, name: &str, path: &Path, anchors: Anchors) -> bool {
        let mut regions =
            self.regions.iter().filter(|region| region.name == name && !region.except.is_empty());
        regions.any(|region| region.except.covers(&anchors.spellings(path)))
    }

    /// Whether a configuration file adds `path` to a built-in region.
    pub fn is_added_to(&self, name: &str, path: &Path, anchors: Anchors) -> bool {
        // The sort is stable, so the built-in entry is the first of its name.
        let mut added = self.regions.iter().filter(|region| region.name == name).skip(1);
        added.any(|region| region.paths.covers(&anchors.spellings(path)))
    }

    /// The paths below `folder` that the region names outright.
    pub fn named_below(&self, name: &str, folder: &Path, anchors: Anchors) -> Vec<PathBuf> {
        let regions = self.regions.iter().filter(|region| region.name == name);
        let own = self.own_paths.iter().filter(|_| name == GUARD).cloned();
        let named = regions.flat_map(|region| region.paths.plain_paths(anchors, folder)).chain(own);
        named.filter(|path| path.starts_with(folder)).collect()
    }

    /// `local` or `known` where either holds, and any region of the person's own.
    pub fn of_host(&self, host: &str) -> Vec<&str> {
        let is_loopback = host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let listed = self
            .regions
            .iter()
            .filter(|region| region.hosts.matches(host))
            .map(|region| region.name.as_str());
        is_loopback.then_some(LOCAL).into_iter().chain(listed).collect()
    }

    /// The regions of an MCP tool, and what its name says that it does.
    pub fn of_tool(&self, server: &str, tool: &str) -> (Vec<&str>, Option<ToolOperation>) {
        let (name, aliases) = (format!("{server}/{tool}"), tools::aliases(server, tool));
        let is_browser = self.browsers.has(server, tool);
        let mut regions = Vec::new();
        let mut previous = "";
        for region in &self.regions {
            // The built-in entry is the first of its name.
            let is_left_out = is_browser && region.name == FOREIGN && previous != FOREIGN;
            // Only a server's whole name can make it trusted.
            let has_alias = ![LOCAL, KNOWN].contains(&region.name.as_str())
                && aliases.iter().any(|alias| region.tools.matches(alias));
            if !is_left_out && (has_alias || region.tools.matches(&name)) {
                regions.push(region.name.as_str());
            }
            previous = &region.name;
        }
        (regions, self.tools.iter().find(|(_, patterns)| patterns.matches(&name)).map(|(deed, _)| *deed))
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
        for (tool, deed) in [
            ("get_deleted_projects", Some(ToolOperation::Looks)),
            ("slack_post_message", Some(ToolOperation::Sends)),
            ("delete_comment", None),
            ("set_budget", None),
        ] {
            assert_eq!(regions.of_tool("any", tool).1, deed, "{tool}");
        }
    }
}
