//! Shows changes as patches.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_worktree::{Entry, EntryKind};
use similar::TextDiff;

use crate::error::Result;
use crate::history::FileChange;
use crate::sources::Sources;
use crate::vault::Vault;

/// A larger file is shown by its sizes alone, and so are all files once this much text has been compared.
const FILE_SIZE_LIMIT: u64 = 2 << 20;
const TOTAL_SIZE_LIMIT: u64 = 64 << 20;
/// After this time, the patch of one file may be longer than it need be.
const TIME_LIMIT: Duration = Duration::from_millis(500);

/// One changed file or link.
#[derive(Debug)]
pub struct FileDiff {
    pub change: FileChange,
    /// The hunks of a unified diff, or why there are none, in a few words.
    pub patch: std::result::Result<String, String>,
}

/// The patches for these changes of a project. Folders are left out.
///
/// `censor` is given each version's text with the file's path. It returns what may be shown, or `None` if nothing may.
pub fn diff(
    vault: &Vault,
    project: i64,
    root: &Path,
    mut changes: Vec<FileChange>,
    censor: &dyn Fn(&Path, &str) -> Option<String>,
) -> Result<Vec<FileDiff>> {
    let sides = |change: &FileChange| {
        [change.before, change.after].map(|side| side.filter(|entry| !entry.is_folder()))
    };
    changes.retain(|change| sides(change) != [None, None]);
    let mut total = 0;
    let small = changes.iter().flat_map(sides).flatten().filter(|entry| entry.size <= FILE_SIZE_LIMIT);
    let wanted = small.take_while(|entry| {
        total += entry.size;
        total <= TOTAL_SIZE_LIMIT
    });
    let baseline = vault.baseline(project)?.map(|(baseline, _)| baseline).unwrap_or_default();
    let present = &baseline.memory.repositories;
    let contents = Sources::new(vault, project, root, present, &[]).read(wanted)?;

    // A copy of a secret file is as secret, under whichever name.
    let changed = changes
        .iter()
        .flat_map(|change| sides(change).into_iter().flatten().map(|entry| (change.path.clone(), entry.id)));
    let holders = changed.chain(baseline.listing.below(Path::new("")).map(|(path, entry)| (path, entry.id)));
    let is_secret = |(path, id): &(PathBuf, _)| {
        contents
            .get(id)
            .is_some_and(|bytes| !bytes.is_empty() && censor(path, &String::from_utf8_lossy(bytes)).is_none())
    };
    let secrets: HashSet<_> = holders.filter(is_secret).map(|(_, id)| id).collect();

    let patch = |change: &FileChange| {
        let text = |side: Option<Entry>| {
            let Some(entry) = side else { return Ok(String::new()) };
            let bytes = contents.get(&entry.id);
            let text = bytes.and_then(|bytes| str::from_utf8(bytes).ok()).filter(|text| !text.contains('\0'));
            let shown = censor(&change.path, text.unwrap_or_default())
                .filter(|_| !secrets.contains(&entry.id))
                .ok_or("a secret file, so only its name is shown")?;
            match (bytes, text) {
                (_, Some(_)) if entry.kind == EntryKind::Link => Ok(format!("a link to {shown}\n")),
                (_, Some(_)) => Ok(shown),
                (Some(_), None) => Err("not UTF-8 text"),
                (None, _) if entry.size > FILE_SIZE_LIMIT || total > TOTAL_SIZE_LIMIT => {
                    Err("too large to show")
                }
                (None, _) => Err("no copy is kept"),
            }
        };
        let [before, after] = sides(change).map(text);
        let (before, after) = (before?, after?);
        let lines = TextDiff::configure().timeout(TIME_LIMIT).diff_lines(&before, &after);
        let hunks = lines.unified_diff().to_string();
        match sides(change) {
            _ if !hunks.is_empty() => Ok(hunks),
            [Some(old), Some(new)] if old.id == new.id => {
                Err(format!("mode {:o} to {:o}", old.mode, new.mode))
            }
            [Some(_), Some(_)] => Err("only a secret in it differs".to_owned()),
            _ => Err("an empty file".to_owned()),
        }
    };
    Ok(changes.into_iter().map(|change| FileDiff { patch: patch(&change), change }).collect())
}
