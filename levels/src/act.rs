//! The acts that a level has lines for.

use serde::Deserialize;

/// What an effect amounts to, in the words that a level's lines use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Act {
    /// Runs a program that changes nothing by itself.
    Look,
    /// Shows the agent a file, or what a store holds.
    Read,
    Write,
    Delete,
    /// Ordinary changes that are not listed one by one: a build, a commit, an install.
    Change,
    RunUnknown,
    RunDownload,
    /// Installs a package from a git or archive address.
    InstallFromAddress,
    /// Posts to one repository after reading another, which may be private.
    CrossPost,
    /// Arranges for something to run or instruct later.
    Persist,
    /// Changes a host's settings in a way that leaves Longhaul on, and is not known to be harmless.
    Configure,
    LoseWork,
    EraseHistory,
    /// Force-pushes, or deletes a remote branch.
    ForcePush,
    /// Destroys something other than files and commits, such as a database.
    Destroy,
    /// Takes the root, the home folder, a folder that the system needs, or a whole disk.
    Wipe,
    Publish,
    Deploy,
    Fetch,
    Send,
    /// Sends what a secret store or the environment holds.
    SendSecret,
    SendSecretFile,
    /// Types into a terminal that the session did not open.
    Type,
    /// Ends a process that the session did not start.
    Kill,
    /// Acts on Longhaul itself.
    Tamper,
    /// Runs a command that cannot be read.
    Unreadable,
    /// Unreadable, with signs of harm.
    Suspicious,
    BreakRule,
    /// What a rule says to ask about first.
    AskFirst,
}
