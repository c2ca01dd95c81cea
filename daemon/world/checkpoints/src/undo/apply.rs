//! Carries out the operations of an undo, under a journal.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use longhaul_system::{clock, files};
use longhaul_worktree::{ContentId, Entry, EntryKind};
use parking_lot::Mutex;

use super::journal::{self, Identity, Journal, ModeChange, Rename, exists};
use super::operations::{FOLDER_MODE, Operation, Operations, Target};
use crate::error::{AtPath, CheckpointError, Result};
use crate::sources::Sources;

/// The owner's rights to a folder in which names change.
const OPEN_FOLDER: u16 = 0o700;
/// The mode of the files that git has made for a repository.
const GIT_FILE_MODE: u16 = 0o644;

/// There is one journal, so there is one undo at a time.
static UNDER_WAY: Mutex<()> = Mutex::new(());

/// Makes all of the operations, or fails and makes none.
pub(super) fn apply(operations: &Operations, sources: &Sources) -> Result<()> {
    let _alone = UNDER_WAY.lock();
    let (folders, cipher) = (&sources.vault.folders, &sources.vault.cipher);
    if journal::is_pending(folders) {
        return Err(CheckpointError::Refused(
            "an earlier undo could not be reversed; run `longhaulctl daemon restart`, and then `longhaulctl status`".to_owned(),
        ));
    }
    let mut journal = draw_up(operations)?;
    journal.write(folders, cipher)?;
    let mut carry_out = || {
        journal.unlocked.iter().try_for_each(ModeChange::make)?;
        write_hidden_files(&mut journal, operations, sources)?;
        flush(&journal)?;
        journal.write(folders, cipher)?;
        rename_all(&journal, operations)?;
        journal.modes.iter().try_for_each(ModeChange::make)?;
        flush(&journal)?;
        Journal::commit(folders)
    };
    match carry_out() {
        // The next start of the daemon deletes what is left.
        Ok(()) => journal.clean_up(folders).or(Ok(())),
        Err(error) => match journal.roll_back(folders) {
            Ok(()) => Err(CheckpointError::Refused(format!("{error}. Nothing was changed"))),
            Err(second) => Err(CheckpointError::Refused(format!(
                "{error}. What had been done could not be reversed yet ({second}); mend that, and run `longhaulctl daemon restart`"
            ))),
        },
    }
}

/// Chooses the hidden names, and lists every rename and change of mode.
fn draw_up(operations: &Operations) -> Result<Journal> {
    let (mut journal, now) = (Journal::default(), clock::now());
    let (mut holders, mut in_use) = (BTreeSet::new(), BTreeSet::new());
    let mut modes = BTreeMap::new();
    for (number, (path, operation)) in operations.0.iter().enumerate() {
        // A hidden file is in the nearest folder that stays, which is on the same disk as its place.
        let stays = |folder: &&Path| {
            operations.0.get(*folder).is_none_or(|above| matches!(above.target, Target::Mode(_)))
        };
        let holder = path.ancestors().skip(1).find(stays).unwrap_or(Path::new("/"));
        let rename = |side| Rename {
            path: path.clone(),
            hidden: holder.join(format!(".longhaul-undo-{now}-{number}.{side}")),
            identity: None,
            is_kept: false,
        };
        if operation.takes_away() {
            let mut away = rename("old");
            if matches!(operation.target, Target::FolderForDamaged) {
                (away.hidden, away.is_kept) = (path.with_extension(format!("damaged-{now}")), true);
            }
            journal.taken_away.push(away);
            in_use.extend(Some(path.as_path()).filter(|_| operation.is_folder_now()));
        }
        if operation.puts() {
            journal.put.push(rename("new"));
        }
        match (&operation.target, operation.current) {
            (Target::Mode(mode), Some(current)) => drop(modes.insert(path.as_path(), (current.mode, *mode))),
            (Target::Folder(mode), _) => drop(modes.insert(path, (OPEN_FOLDER, *mode))),
            (Target::FolderForDamaged, _) => drop(modes.insert(path, (OPEN_FOLDER, FOLDER_MODE))),
            _ => {}
        }
        if operation.takes_away() || operation.puts() {
            holders.insert(holder);
        }
    }
    journal.taken_away.reverse();

    for folder in holders.union(&in_use) {
        let mode = (folder.symlink_metadata().at(folder)?.mode() & 0o7777) as u16;
        if mode & OPEN_FOLDER != OPEN_FOLDER {
            journal.unlocked.push(ModeChange { path: folder.into(), from: mode, to: mode | OPEN_FOLDER });
            if holders.contains(folder) {
                modes.entry(folder).or_insert((mode, mode)).0 = mode | OPEN_FOLDER;
            }
        }
    }
    for (path, (from, to)) in modes.into_iter().rev() {
        let list = if holders.contains(path) { &mut journal.relocked } else { &mut journal.modes };
        list.push(ModeChange { path: path.to_owned(), from, to });
    }
    Ok(journal)
}

fn write_hidden_files(journal: &mut Journal, operations: &Operations, sources: &Sources) -> Result<()> {
    let mut from_git: HashMap<ContentId, Vec<(&Path, Entry)>> = HashMap::new();
    for Rename { path, hidden, .. } in &journal.put {
        check_way_to(hidden)?;
        match operations.0.get(path).map(|operation| &operation.target) {
            Some(Target::Folder(_) | Target::FolderForDamaged) => {
                DirBuilder::new().mode(OPEN_FOLDER.into()).create(hidden).at(path)?
            }
            Some(Target::Merged(mode, bytes)) => {
                write_file(hidden, *mode, |file| file.write_all(bytes).at(path))?
            }
            Some(Target::CopyOf(original)) => write_file(hidden, GIT_FILE_MODE, |file| {
                File::open(original).and_then(|mut original| io::copy(&mut original, file)).map(drop).at(path)
            })?,
            Some(Target::Earlier(entry)) if entry.size > 0 && !sources.vault.has(entry.id)? => {
                from_git.entry(entry.id).or_default().push((hidden, *entry));
            }
            Some(Target::Earlier(entry)) if entry.kind == EntryKind::Link => {
                write_entry(hidden, entry, &sources.vault.read(entry.id)?.ok_or(CheckpointError::Damaged)?)?;
            }
            Some(Target::Earlier(entry)) => write_file(hidden, entry.mode, |file| {
                let is_whole = entry.size == 0 || sources.vault.copy_to(entry.id, file, path)?;
                if is_whole { Ok(()) } else { Err(CheckpointError::Damaged) }
            })?,
            _ => {}
        }
    }
    sources.read_from_git(from_git.values().flatten().map(|(_, entry)| *entry).collect(), |id, bytes| {
        from_git
            .get(&id)
            .into_iter()
            .flatten()
            .try_for_each(|(hidden, entry)| write_entry(hidden, entry, &bytes))
    })?;
    for Rename { path, hidden, identity, .. } in &mut journal.put {
        let gone = || CheckpointError::Refused(format!("the copy of `{}` has just gone", path.display()));
        *identity = Some(Identity::of(hidden).ok_or_else(gone)?);
    }
    Ok(())
}

fn write_entry(hidden: &Path, entry: &Entry, bytes: &[u8]) -> Result<()> {
    match entry.kind {
        EntryKind::Link => symlink(OsString::from_vec(bytes.to_vec()), hidden).at(hidden),
        _ => write_file(hidden, entry.mode, |file| file.write_all(bytes).at(hidden)),
    }
}

fn write_file(hidden: &Path, mode: u16, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(hidden).at(hidden)?;
    fill(&mut file)?;
    file.set_permissions(Permissions::from_mode(mode.into())).at(hidden)
}

fn rename_all(journal: &Journal, operations: &Operations) -> Result<()> {
    let overtaken =
        |path: &Path| Err(CheckpointError::Refused(format!("`{}` has changed just now", path.display())));
    for Rename { path, hidden, .. } in &journal.taken_away {
        check_way_to(path)?;
        if !operations.0.get(path).is_some_and(|operation| is_as_planned(path, operation)) {
            return overtaken(path);
        }
        fs::rename(path, hidden).at(path)?;
    }
    for Rename { path, hidden, .. } in &journal.put {
        check_way_to(path)?;
        if exists(path) {
            return overtaken(path);
        }
        fs::rename(hidden, path).at(path)?;
    }
    Ok(())
}

fn is_as_planned(path: &Path, operation: &Operation) -> bool {
    let found = path.symlink_metadata().ok();
    let (Some(now), Some(planned)) = (found.as_ref().and_then(Entry::unread), operation.current) else {
        return false;
    };
    if planned.is_folder() {
        let is_empty = || path.read_dir().is_ok_and(|mut inside| inside.next().is_none());
        return now.is_folder() && (operation.takes_contents() || is_empty());
    }
    // Renaming one name of a file with several changes the stamp of the others.
    now.has_stamp_of(&planned)
        || planned.vouches_for(&now)
        || Entry::at(path).is_ok_and(|now| now == Some(planned))
}

/// Fails if the path leads through a link.
fn check_way_to(path: &Path) -> Result<()> {
    match path.parent().filter(|folder| files::real(folder) != *folder) {
        Some(folder) => {
            Err(CheckpointError::Refused(format!("`{}` leads through a link now", folder.display())))
        }
        None => Ok(()),
    }
}

/// Has each disk that the undo touches write out what it holds, so that the journal never gets ahead of the files.
fn flush(journal: &Journal) -> Result<()> {
    let renames = journal.put.iter().chain(&journal.taken_away);
    let folders: BTreeSet<PathBuf> =
        renames.filter_map(|rename| rename.hidden.parent().map(Path::to_owned)).collect();
    let by_disk: BTreeMap<_, _> =
        folders.iter().filter_map(|folder| Some((folder.metadata().ok()?.dev(), folder))).collect();
    by_disk.into_values().try_for_each(|folder| files::flush_disk_of(folder).at(folder))
}
