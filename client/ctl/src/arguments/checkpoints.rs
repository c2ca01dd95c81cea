//! The arguments of `checkpoints`, `diff` and `undo`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use clap::Args;

use crate::Misuse;

#[derive(Args)]
pub(crate) struct Checkpoints {
    /// Only this session's: its id, or its first characters [default: all in this project]
    #[arg(long, value_name = "ID")]
    pub(crate) session: Option<String>,
    /// Also list what changed between calls
    #[arg(long)]
    pub(crate) all: bool,
    /// How many of the newest; 0 for all [default: 20, or all with --json]
    #[arg(long, short = 'n', value_name = "COUNT")]
    pub(crate) limit: Option<u32>,
    /// Say that this checkpoint's losses were meant, or without an id all; the state and the review then leave them out
    #[arg(long, value_name = "ID", conflicts_with_all = ["all", "limit"])]
    pub(crate) accept: Option<Option<i64>>,
}

#[derive(Args)]
pub(crate) struct Diff {
    #[command(flatten)]
    pub(crate) chosen: Chosen,
    /// The session's id, or its first characters [default: the one that last changed something here]
    #[arg(long, value_name = "ID")]
    pub(crate) session: Option<String>,
}

#[derive(Args)]
pub(crate) struct Undo {
    #[command(flatten)]
    pub(crate) chosen: Chosen,
    /// Take back this checkpoint and every call since
    #[arg(long, value_name = "ID")]
    pub(crate) to: Option<i64>,
    /// Only this session's calls: its id, or its first characters
    #[arg(long, value_name = "ID")]
    pub(crate) session: Option<String>,
    /// Do not ask, not even before fetching a remote
    #[arg(long, short)]
    pub(crate) yes: bool,
}

#[derive(Args)]
pub(crate) struct Chosen {
    /// A checkpoint's id from `checkpoints`, and then any files or folders to keep to; write a file named 12 as ./12
    #[arg(value_name = "[ID] [PATH]")]
    words: Vec<OsString>,
}

impl Chosen {
    /// The id, if the first word is one, and the bytes of the paths.
    pub(crate) fn id_and_paths(self) -> Result<(Option<i64>, Vec<Vec<u8>>), Misuse> {
        // A shell variable that is not set must not come to mean the whole project.
        if self.words.iter().any(|word| word.is_empty()) {
            return Err(Misuse("an empty word is no id and no path".into()));
        }
        let id = self.words.first().and_then(|word| word.to_str()?.parse::<u32>().ok()).map(i64::from);
        Ok((id, self.words.into_iter().skip(usize::from(id.is_some())).map(OsString::into_vec).collect()))
    }
}
