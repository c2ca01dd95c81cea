//! Checkpoints, diffs and undos, to and from gRPC.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use longhaul_engine::commands::checkpoints::{
    Cause, Checkpoint, CheckpointView, FileChange, FileDiff, Listed, Listing, LossKind,
};
use longhaul_engine::commands::undo::{Action, Consent, UndoOrder, Undone, placed};
use longhaul_proto as proto;
use longhaul_proto::file_patch::Shown;
use longhaul_record::Redacted;

use super::selector;

/// One reply lists at most this many changed files, and has at most this many bytes of patches.
const CHANGED_LIMIT: usize = 250_000;
const PATCH_LIMIT: usize = 32 << 20;

pub(crate) fn listed(request: &proto::CheckpointsRequest) -> Listed {
    if request.only_open_losses {
        Listed::OpenLosses
    } else if request.with_between_calls {
        Listed::All
    } else {
        Listed::Attributed
    }
}

pub(crate) fn paths(folder: &Path, paths: Vec<Vec<u8>>) -> Vec<PathBuf> {
    paths.into_iter().map(|path| placed(folder, Path::new(&OsString::from_vec(path)))).collect()
}

pub(crate) fn undo_order(request: proto::UndoRequest) -> UndoOrder {
    let selector = selector(request.of);
    UndoOrder {
        id: request.id,
        with_all_since: request.with_all_since,
        paths: paths(&selector.cwd, request.paths),
        fetched: paths(&selector.cwd, request.fetched),
        consent: match request.fingerprint {
            _ if !request.make => Consent::None,
            Some(fingerprint) => Consent::ToPlan(fingerprint),
            None => Consent::Given,
        },
        selector,
    }
}

pub(crate) fn listing(listing: Listing) -> proto::Checkpoints {
    let mut room = CHANGED_LIMIT;
    let view = |CheckpointView { checkpoint: stored, files, git, open_losses }| {
        let changed: Vec<_> = files.iter().take(room).map(changed_file).collect();
        room -= changed.len();
        let more_changed = (files.len() - changed.len()) as u64;
        proto::Checkpoint { changed, more_changed, git: texts(&git), open_losses, ..checkpoint(&stored) }
    };
    proto::Checkpoints {
        project: listing.project.as_deref().map(path),
        checkpoints: listing.checkpoints.into_iter().map(view).collect(),
        between_calls: listing.between_calls as u32,
    }
}

pub(crate) fn diff((files, git): (Vec<FileDiff>, Vec<String>)) -> proto::Diff {
    let mut size = 0;
    let file = |FileDiff { change, patch }| {
        size += patch.as_ref().map_or(0, String::len);
        let patch =
            patch.and_then(
                |patch| if size > PATCH_LIMIT { Err("too large to show".to_owned()) } else { Ok(patch) },
            );
        proto::FilePatch {
            file: Some(changed_file(&change)),
            shown: Some(patch.map_or_else(Shown::Note, Shown::Patch)),
        }
    };
    let more_files = files.len().saturating_sub(CHANGED_LIMIT) as u64;
    proto::Diff {
        more_files,
        files: files.into_iter().take(CHANGED_LIMIT).map(file).collect(),
        git: texts(&git),
    }
}

pub(crate) fn undone(
    Undone { project, checkpoints, plan, cannot_be_undone, is_done }: Undone,
) -> proto::UndoReply {
    let notes = |notes: &[(PathBuf, String)]| {
        notes.iter().map(|(file, why)| proto::PathNote { path: path(file), why: text(why) }).collect()
    };
    let action = |action| match action {
        Action::Restore => "restore",
        Action::Revert => "revert",
        Action::Merge => "merge",
        Action::Remove => "remove",
    };
    let paths = plan.paths.iter().map(|planned| proto::UndonePath {
        path: path(&planned.path),
        action: action(planned.action).to_owned(),
        uncertain: planned.is_uncertain,
    });
    let remote = |(root, url): (PathBuf, String)| proto::RemoteToFetch {
        folder: project.join(root).to_string_lossy().into(),
        url,
    };
    proto::UndoReply {
        project: path(&project),
        checkpoints: checkpoints.iter().map(checkpoint).collect(),
        paths: paths.collect(),
        git: texts(&plan.git),
        left_alone: notes(&plan.left_alone),
        conflicts: notes(&plan.conflicts),
        to_fetch: plan.to_fetch.into_iter().map(remote).collect(),
        cannot_be_undone: texts(&cannot_be_undone),
        fingerprint: plan.fingerprint,
        done: is_done,
        checkpoint: plan.checkpoint,
    }
}

/// A checkpoint without its changes.
fn checkpoint(checkpoint: &Checkpoint) -> proto::Checkpoint {
    let (cause, call) = match &checkpoint.cause {
        Cause::Call(call) => ("call", call.as_str()),
        Cause::Undo(what) => ("undo", what.as_str()),
        Cause::BetweenCalls => ("between-calls", "(between calls)"),
    };
    let losses = |of_rules: bool| {
        let losses =
            checkpoint.losses.iter().filter(|loss| matches!(loss.kind, LossKind::Protected(_)) == of_rules);
        let mut paths: Vec<_> = losses.map(|loss| path(&loss.path)).collect();
        paths.dedup();
        paths
    };
    proto::Checkpoint {
        id: checkpoint.id,
        at: checkpoint.at,
        session: checkpoint.session.as_ref().map(|(_, name)| name.clone()),
        cause: cause.to_owned(),
        call: text(call),
        lost: losses(false),
        against_rules: losses(true),
        cannot_be_undone: texts(&checkpoint.cannot_be_undone),
        ..Default::default()
    }
}

fn changed_file(change: &FileChange) -> proto::ChangedFile {
    let kind = match (change.before, change.after) {
        (None, _) => "added",
        (_, None) => "deleted",
        _ => "modified",
    };
    proto::ChangedFile { path: path(&change.path), change: kind.to_owned(), uncertain: !change.is_named }
}

/// Stored text is redacted again, since a value may have turned out to be a secret since.
fn text(text: &str) -> String {
    Redacted::new(text).into_string()
}

fn texts(all: &[String]) -> Vec<String> {
    all.iter().map(|one| text(one)).collect()
}

fn path(path: &Path) -> String {
    Redacted::of_path(path).into_string()
}
