//! A tool call in no host's dialect, and where it is made.

use std::collections::BTreeMap;
use std::path::Path;

/// What the agent asks its host to do. Paths are as the model wrote them.
#[derive(Debug, Clone, PartialEq)]
pub enum Call {
    Shell {
        command: String,
        background: bool,
    },
    Read {
        path: String,
    },
    /// A listing, or with `shows_content` a search that prints the matching lines.
    Search {
        path: Option<String>,
        glob: Option<String>,
        shows_content: bool,
        /// The regular expression that a line must match. Without one, every line is printed.
        pattern: Option<String>,
    },
    Write {
        path: String,
        content: String,
    },
    Edit {
        path: String,
        replacements: Vec<Replacement>,
    },
    Remove {
        path: String,
    },
    Rename {
        path: String,
        to: String,
    },
    /// Removes the linked work tree that the session is in, with its branch. Without `discards_changes`, the
    /// host refuses one with edits or commits of its own.
    RemoveWorkTree {
        discards_changes: bool,
    },
    /// One call that does all of these, such as a patch of several files.
    Several(Vec<Call>),
    Fetch {
        url: String,
    },
    WebSearch {
        query: String,
    },
    /// Gives one of the host's own services these local files, or with none, only what the call itself holds.
    Upload {
        service: String,
        paths: Vec<String>,
    },
    Mcp {
        server: String,
        tool: String,
        arguments: serde_json::Value,
    },
    /// The host's own bookkeeping, such as a to-do list or starting a subagent.
    Internal {
        tool: String,
    },
    /// A tool that the host's adapter has never heard of.
    Unknown {
        tool: String,
        arguments: serde_json::Value,
    },
}

/// One change that an edit tool makes to a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
}

/// Where a call is made.
#[derive(Debug, Clone, Copy)]
pub struct Surroundings<'a> {
    /// The folder that the call starts in.
    pub cwd: &'a Path,
    pub home: &'a Path,
    /// The few variables that the shim sends, such as `TMPDIR` and `USER`. Any other is unknown, not empty.
    pub variables: &'a BTreeMap<String, String>,
    /// What the host does not tell about the call.
    pub blind_spots: BlindSpots,
}

/// What a host keeps from its hooks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BlindSpots {
    /// The call may start in any folder, and the one given is only likely.
    pub folder: bool,
    /// The agent may go on to type into the call's standard input.
    pub typing: bool,
    /// How the host goes from a file tool's path to a file, after the hook.
    pub paths: PathLookup,
}

/// How a host finds the file that a file tool's path stands for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PathLookup {
    /// The host takes the path as it is.
    #[default]
    AsWritten,
    /// The host drops a leading `@` that names nothing, and percent-decodes. For an edit of a file that is not there,
    /// it takes a file whose path ends with the given one.
    Decoded,
    /// The host may or may not drop a leading `@` and straighten odd spaces, and it tries look-alikes of a missing
    /// name.
    Respelled,
}

impl Call {
    /// The single calls that this call is made of.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Several(parts) => parts,
            single => std::slice::from_ref(single),
        }
    }
}
