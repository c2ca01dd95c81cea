//! The plain facts about a host. Each host states them at the top of its `mod.rs`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::HeadlessOptions;
use crate::edits::SettingsLayer;

/// The plain facts about a host.
///
/// The shim, the regions and the guard's catalogue cannot depend on this crate, and so repeat a few of them.
/// `tests/binaries/every_host.rs` holds each to the profile, and names the file to edit.
#[derive(Debug)]
pub struct Profile {
    /// Its name in prose.
    pub title: &'static str,
    /// The name of its program on the `PATH`.
    pub program: &'static str,
    /// The version that `tests/outside` runs.
    pub tested_version: &'static str,
    /// The maker of its models, if it runs only one maker's.
    pub provider: Option<&'static str>,

    /// Its settings folder, as a path from the home folder.
    pub folder: &'static str,
    /// The variable with which a person moves the settings folder.
    pub folder_variable: &'static str,
    /// The path from that variable's value to the moved folder. It is empty if the variable names the folder itself.
    pub folder_below_variable: &'static str,
    /// A file that is usually in the home folder, but in the settings folder when that is moved.
    pub moved_along: Option<&'static str>,
    /// A file in the settings folder that `setup` always writes. The notes of `setup` reveal the folder by it.
    pub setup_file: &'static str,
    /// The file in the settings folder that holds the person's login.
    pub credentials: &'static str,
    /// The folder in the settings folder that holds its transcripts.
    pub transcript_folder: &'static str,
    /// How many folders lie between that one and a transcript.
    pub transcript_depth: usize,
    /// The kinds of settings file whose edits can be judged, the main one first.
    pub layers: &'static [SettingsLayer],
    /// The text of its `harmless.toml`: the keys of those files that an agent may change without asking.
    pub(crate) harmless_keys: &'static str,
    /// The instruction files that it reads in a project, as paths from the project, the main one first.
    pub project_instructions: &'static [&'static str],
    /// The person's own instruction files, as paths from the home folder, the main one first.
    pub home_instructions: &'static [&'static str],

    /// Variables that it sets for the commands that it runs, and that no person sets in a shell profile.
    /// The gate refuses a process that has one.
    pub marker_variables: &'static [&'static str],
    /// Variables that it sets for its hooks, and that [`crate::Adapter::read_hook`] needs the shim to send.
    pub hook_variables: &'static [&'static str],
    /// Variables that can keep our hooks from running when they are set for it.
    pub switch_variables: &'static [&'static str],
    /// The key in an MCP call's `_meta` that holds the call's id, if it is not `callId`.
    pub mcp_call_key: Option<&'static str>,
    /// The variable in which an MCP server gets the session's id, if `_meta` has no `sessionId`.
    pub mcp_session_variable: Option<&'static str>,

    /// How many characters of context one answer can carry whole.
    pub context_limit: usize,
    /// Whether we can change its tools, its earlier messages and its model, and start a compaction or a session.
    pub is_extensible: bool,
    /// Whether its hooks show all that a subagent is told, and can tell the subagent more.
    pub briefs_subagents: bool,
    /// How `goal run` starts it.
    pub headless: HeadlessOptions,
}

/// Where one person's settings of one host are.
#[derive(Debug, Clone)]
pub struct SettingsFolder {
    /// The settings folder itself.
    pub path: PathBuf,
    /// The person's home folder.
    pub home: PathBuf,
    /// Whether [`Profile::folder_variable`] chose the path.
    pub is_moved: bool,
}

impl SettingsFolder {
    /// `moved_to` is the value of [`Profile::folder_variable`]. A relative path there is ignored.
    pub fn new(profile: &Profile, home: &Path, moved_to: Option<&Path>) -> Self {
        let moved_to = moved_to.filter(|folder| folder.is_absolute());
        let path = match moved_to {
            Some(folder) => folder.join(profile.folder_below_variable).components().collect(),
            None => home.join(profile.folder),
        };
        Self { path, home: home.to_owned(), is_moved: moved_to.is_some() }
    }

    /// The folder according to the variables that the shim sent with a hook call.
    pub fn of_hook(profile: &Profile, home: &Path, variables: &BTreeMap<String, String>) -> Self {
        Self::new(profile, home, variables.get(profile.folder_variable).map(Path::new))
    }
}
