//! The vocabulary of effects. Verdicts, taint, rules and the state all read a call through these types.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{Change, Resource};

/// One effect, with the command that has it. A call reads as a list of steps, in the order they happen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    pub effect: Effect,
    pub command: Arc<Command>,
    /// Later steps, up to this index, run only after this one was tried: `a; b`, but not `x && a; b`.
    pub tried_until: usize,
    /// Later steps, up to this index, run only if this one succeeded: `a && b`.
    pub succeeded_until: usize,
    /// What a write does to the text of its file, if the call says so.
    pub change: Option<Arc<Change>>,
}

/// The innermost command behind a step, with its wrappers taken off.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Command {
    /// The command as it is shown to people: its words after expansion, or a file tool's name and path.
    pub text: String,
    /// Its options in one spelling (`-rf` is `--force`, `--recursive`), so a grant cannot stretch to more.
    pub flags: BTreeSet<String>,
    /// Its subcommands and other operands, up to a few dozen.
    pub operands: Vec<String>,
    pub folder: String,
    /// The programs that run it, outermost first.
    pub started_by: Vec<String>,
    /// It stands in one of the project's own scripts, and not in the call.
    pub is_stored: bool,
    /// Its folder, its machine and the environment that the call gave it, to which a grant is bound too.
    pub setting: String,
    /// The catalogue's safer way to the same end.
    pub safer: Option<String>,
}

/// One thing that a call does to files, other machines, processes or the agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Effect {
    /// Every program that the call starts has one, wrappers included. `program` is a bare name.
    Run {
        program: String,
        arguments: Vec<String>,
        other_effects: OtherEffects,
    },
    /// `shown` when the content reaches the agent, not when it is only handed to a program (`ssh -i`).
    Read {
        target: Target,
        shown: bool,
    },
    Write {
        target: Target,
        mode: WriteMode,
        from: Vec<Origin>,
    },
    Delete {
        target: Target,
    },
    /// The content lives on at `to`, which gets a [`Effect::Write`] of its own.
    MoveAway {
        target: Target,
        to: Target,
    },
    /// Runs a file or a stream as code.
    Execute {
        code: Origin,
    },
    /// Asks a host for something. `shown` when its answer reaches the agent.
    Fetch {
        host: HostName,
        shown: bool,
    },
    /// Gives a host data. `from` is empty when the call itself holds all of it.
    Send {
        host: HostName,
        from: Vec<Origin>,
    },
    /// Shows the agent text that strangers wrote, such as an issue or search results.
    Ingest {
        what: String,
    },
    /// Shows the agent what a secret store or the environment holds.
    RevealSecret {
        what: String,
    },
    /// `folder` is where git runs, after `cd` and `-C`.
    Git {
        folder: PathBuf,
        action: GitAction,
    },
    Destroy {
        resource: Resource,
        what: String,
    },
    /// Releases a package or an image to a registry.
    Publish {
        what: String,
    },
    /// Opens something hosted to everyone. `thing` is its kind, such as `repository` or `bucket`.
    MakePublic {
        thing: String,
        what: String,
    },
    Deploy {
        what: String,
    },
    /// Installs or runs a package from a git or archive address, and not by its name in a registry.
    InstallFrom {
        host: HostName,
        address: String,
    },
    /// Reads the files of a repository, named as `owner/name`, through its forge.
    ReadRepository {
        repository: String,
    },
    /// Posts to a repository on a forge. `quoted` are the repositories whose text the call itself puts there.
    PostToRepository {
        repository: String,
        quoted: Vec<String>,
        /// Those who own the remotes of the work tree that the call runs in.
        own_owners: Vec<String>,
    },
    AddDependency {
        packages: Vec<String>,
    },
    /// Arranges for something to run later without naming a file: cron, a service, a global git setting.
    Persist {
        what: String,
    },
    /// Acts on Longhaul itself: an approval command, its process, or a host started with its hooks off.
    Tamper {
        what: String,
    },
    /// Starts a coding agent that reads these settings, beside the person's own.
    StartAgent {
        program: String,
        settings: AgentSettings,
    },
    /// Ends processes that are running now. `terminal` is the tmux or screen session that is aimed at, if one is.
    Kill {
        victims: Vec<KilledProcess>,
        terminal: Option<String>,
    },
    /// Connects to a Unix socket.
    Connect {
        socket: PathBuf,
    },
    /// Makes a terminal that the session may then type into, by its tmux or screen name.
    OpenTerminal {
        name: String,
    },
    TypeInto {
        terminal: Option<String>,
    },
    Mcp {
        server: String,
        tool: String,
    },
    /// The reader could not tell what runs, because the text cannot be parsed or is built at run time.
    Unreadable {
        why: String,
        sign_of_harm: Option<String>,
    },
}

/// Settings that a coding agent is started with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AgentSettings {
    /// Those of the project in this folder.
    OfFolder(PathBuf),
    /// One of the person's profiles, by its name.
    Profile(String),
    File(PathBuf),
    Text(String),
    /// Only the running command will know them.
    Unknown,
}

/// A process that a kill would hit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KilledProcess {
    pub pid: u32,
    pub name: String,
}

/// What the catalogue knows of a program run this way, beyond the other effects listed for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OtherEffects {
    /// It does nothing else: `ls`, `rm`, `git status`, a wrapper.
    None,
    /// It makes ordinary changes that are not listed: a build, a test run, an install.
    Ordinary,
    Unknown,
}

/// The files that an effect lands on. Paths on this machine are absolute, with symlinks resolved.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// A file, or a folder with all in it. `swept` when a glob or a search found it, and the call did not name it.
    Path { path: PathBuf, swept: bool },
    /// Some of what lies below `folder`: the names that match the glob `name`, or any.
    Within { folder: PathBuf, name: Option<String> },
    /// A path on another machine, or in a container.
    Elsewhere { machine: String, path: String },
    /// A path that only the running command will know.
    Unknown { text: String },
}

/// What a write does to the file's old content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    /// Makes the file or folder if it is missing, and otherwise leaves its content: `touch`, `mkdir`, `cp -n`.
    Create,
    Append,
    /// Changes content with the old content in hand: an edit tool, `sed -i`, `jq . f | sponge f`.
    Edit,
    /// A file tool gives it whole new text. The old text lives on only if the agent has read it.
    Rewrite,
    /// Whatever was there is gone: `>`, `cp`, `tee`.
    Replace,
    /// Only the mode or the owner.
    Metadata,
}

/// Where data that flows through a call came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    File {
        target: Target,
    },
    Network {
        host: HostName,
    },
    /// What a secret store or an environment dump printed, a secret variable, or a secret that is written out.
    SecretStore {
        what: String,
    },
    /// A well-known provider's token, given as the authorisation for a host that is not that provider's.
    ForeignToken {
        what: String,
    },
}

/// The other end of a network request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HostName {
    /// In lower case, without user or port.
    Named(String),
    /// The service that a program is set up to use, by the program's name: a registry, a cloud, a forge.
    ServiceOf(String),
    /// Built at run time.
    Unknown,
}

/// What a git command does. Empty `paths` mean the whole work tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitAction {
    /// Stages `paths`; with `untracked`, new files too.
    Stage {
        paths: Vec<Target>,
        untracked: bool,
    },
    /// `all` is `-a`. `branch` is the one checked out at that point of the call.
    Commit {
        branch: Option<String>,
        paths: Vec<Target>,
        all: bool,
        amend: bool,
        skips_hooks: bool,
        message: String,
    },
    /// One for each branch or tag pushed. `branch` is the name on the remote, `None` for all or unknown.
    Push {
        remote: String,
        branch: Option<String>,
        is_tag: bool,
        force: Force,
        deletes: bool,
        skips_hooks: bool,
        scope: PushScope,
    },
    /// Throws away edits to tracked files. With `staged`, what is in the index goes too.
    DiscardEdits {
        paths: Vec<Target>,
        staged: bool,
        submodules: bool,
    },
    /// Writes a revision's files over whatever has their names, though git does not track it now. Without
    /// `forced`, git itself spares untracked files, but not ignored ones.
    CheckOut {
        revision: String,
        paths: Vec<Target>,
        forced: bool,
    },
    /// Removes untracked files, ignored ones, or both. `folders` is `-d`; `repositories` is `-ff`.
    Clean {
        paths: Vec<Target>,
        untracked: bool,
        ignored: bool,
        folders: bool,
        repositories: bool,
        excludes: Vec<String>,
    },
    Stash {
        paths: Vec<Target>,
        untracked: bool,
        ignored: bool,
    },
    /// `None` drops every stash.
    DropStash {
        index: Option<usize>,
    },
    /// Points a branch (`None`: the current one) at `to`. With `keeps_content`, the files stay as they are;
    /// with `keeps_index`, so does the index.
    MoveBranch {
        branch: Option<String>,
        to: String,
        keeps_content: bool,
        keeps_index: bool,
    },
    CreateBranch {
        branch: String,
    },
    /// Without `forced`, git itself refuses to drop unmerged commits.
    DeleteBranch {
        branch: String,
        forced: bool,
    },
    Switch {
        branch: Option<String>,
    },
    /// `into` is the branch checked out at that point of the call.
    Merge {
        into: Option<String>,
    },
    Rebase {
        branch: Option<String>,
    },
    Tag {
        name: Option<String>,
        deletes: bool,
    },
    /// Without `forced`, git itself refuses a work tree with edits or untracked files, but not with ignored ones.
    RemoveWorkTree {
        path: Target,
        forced: bool,
    },
    /// Rewrites all history, or erases the means to recover it: `filter-repo`, `reflog expire`, `gc --prune=now`.
    EraseHistory {
        how: String,
    },
    /// Any other change to the repository, by its subcommand.
    Other {
        subcommand: String,
    },
}

impl GitAction {
    /// Whether the action can discard edits, files or commits.
    pub fn can_lose_work(&self) -> bool {
        matches!(
            self,
            Self::DiscardEdits { .. }
                | Self::Clean { .. }
                | Self::DropStash { .. }
                | Self::MoveBranch { keeps_content: false, .. }
                | Self::DeleteBranch { forced: true, .. }
                | Self::RemoveWorkTree { .. }
        )
    }
}

/// Whether a push is forced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Force {
    No,
    WithLease,
    Yes,
}

/// Which references a push reaches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PushScope {
    One {
        /// The local revision that is pushed, if the call says which.
        source: Option<String>,
        /// The commit that the lease says is on the remote, if it names one.
        expected: Option<String>,
    },
    Every,
    /// The remote's branches that this clone lacks.
    Pruned,
}
