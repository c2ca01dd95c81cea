//! `checkpoints` and `diff`

use std::time::Duration;

use longhaul_proto::file_patch::Shown;
use longhaul_proto::{
    AcceptLossesRequest, ChangedFile, Checkpoint, CheckpointsRequest, DiffRequest, FilePatch,
};
use longhaul_record::text::visible;
use serde_json::{Value, json};

use crate::Outcome;
use crate::arguments::checkpoints::{Checkpoints, Diff};
use crate::link::{Link, selector};
use crate::screen::{self, cell, counted, short_id, timestamp, when};

/// A project that nobody is at work in is read first, which takes long if it is large.
pub(super) const TIME_LIMIT: Duration = Duration::from_mins(30);
const CHECKPOINTS_SHOWN: u32 = 20;
const FILES_SHOWN: usize = 8;

pub(crate) fn list(link: &Link, asked: Checkpoints) -> Outcome {
    let of = Some(selector(asked.session)?);
    if let Some(id) = asked.accept {
        let request = AcceptLossesRequest { of, id };
        let count = link.call(async |mut client| client.accept_losses(request.clone()).await)?.count;
        let text = match count {
            0 => "There was no open loss.".to_owned(),
            _ => format!(
                "Accepted the loss of {}. The copies are kept as long as any other.",
                counted(count as usize, "thing")
            ),
        };
        return link.show(json!({ "accepted": count }), &text);
    }
    let limit = asked.limit.unwrap_or(if link.json { 0 } else { CHECKPOINTS_SHOWN });
    let request = CheckpointsRequest { of, limit, with_between_calls: asked.all, only_open_losses: false };
    let listing =
        link.call_within(TIME_LIMIT, async |mut client| client.list_checkpoints(request.clone()).await)?;

    let mut text: String = listing.checkpoints.iter().map(checkpoint_text).collect();
    text += match (&listing.project, listing.checkpoints.is_empty()) {
        (None, _) => {
            "There are no checkpoints of this folder. They begin when an agent works here.\nFor a project whose folder is gone, name its session with --session; `longhaulctl status` lists them."
        }
        (_, true) => "No call has changed anything.",
        _ => "To see one: longhaulctl diff ID. To take it back: longhaulctl undo ID",
    };
    if listing.checkpoints.iter().flat_map(|checkpoint| &checkpoint.changed).any(|file| file.uncertain) {
        text += "\nA ? marks a file that the call did not name. You or another session may have changed it meanwhile.";
    }
    if listing.between_calls > 0 {
        text += &format!(
            "\n--all also lists {} between calls.",
            counted(listing.between_calls as usize, "change")
        );
    }
    link.show(listing.checkpoints.iter().map(checkpoint_json).collect(), &text)
}

fn checkpoint_text(checkpoint: &Checkpoint) -> String {
    let session =
        checkpoint.session.as_deref().map(|id| format!(", session {}", short_id(id))).unwrap_or_default();
    let mut text =
        format!("{}  {}  ({}{session})\n", checkpoint.id, cell(&checkpoint.call, 100), when(checkpoint.at));
    let is_lost = |file: &&ChangedFile| {
        checkpoint.lost.contains(&file.path) || checkpoint.against_rules.contains(&file.path)
    };
    let (lost, others) =
        (checkpoint.changed.iter().filter(is_lost), checkpoint.changed.iter().filter(|file| !is_lost(file)));
    for file in lost.chain(others).take(FILES_SHOWN) {
        let doubt = if file.uncertain { "?" } else { " " };
        text += &format!("    {:<8} {doubt} {}\n", file.change, visible(&file.path));
    }
    let more = checkpoint.changed.len().saturating_sub(FILES_SHOWN) + checkpoint.more_changed as usize;
    if more > 0 {
        text += &format!("    and {more} more\n");
    }
    text.extend(
        checkpoint.git.iter().take(FILES_SHOWN).map(|line| format!("    git        {}\n", cell(line, 200))),
    );
    text.extend(
        checkpoint.cannot_be_undone.iter().map(|what| format!("    no undo    {}\n", cell(what, 200))),
    );
    text.extend(checkpoint.open_losses.iter().map(|line| format!("    LOST       {}\n", cell(line, 1000))));
    text + "\n"
}

fn checkpoint_json(checkpoint: &Checkpoint) -> Value {
    json!({
        "id": checkpoint.id,
        "at": timestamp(checkpoint.at),
        "session": checkpoint.session,
        "cause": checkpoint.cause,
        "call": checkpoint.call,
        "changed": checkpoint.changed.iter().map(file_json).collect::<Value>(),
        "more_changed": checkpoint.more_changed,
        "git": checkpoint.git,
        "lost": checkpoint.lost,
        "against_rules": checkpoint.against_rules,
        "open": checkpoint.open_losses.is_some(),
        "cannot_be_undone": checkpoint.cannot_be_undone,
    })
}

fn file_json(file: &ChangedFile) -> Value {
    json!({ "path": file.path, "change": file.change, "uncertain": file.uncertain })
}

pub(crate) fn diff(link: &Link, asked: Diff) -> Outcome {
    let (id, paths) = asked.chosen.id_and_paths()?;
    let nothing = if paths.is_empty() { "Nothing changed." } else { "Nothing changed at those paths." };
    let request = DiffRequest { of: Some(selector(asked.session)?), id, paths };
    let diff = link.call_within(TIME_LIMIT, async |mut client| client.get_diff(request.clone()).await)?;
    let (mut text, mut files) = (String::new(), Vec::new());
    for FilePatch { file, shown } in diff.files {
        let file = file.unwrap_or_default();
        let (path, mut json) = (visible(&file.path), file_json(&file));
        let doubt = if file.uncertain { " (uncertain: the call did not name it)" } else { "" };
        text += &format!("{} {path}{doubt}\n", file.change);
        match shown {
            Some(Shown::Patch(patch)) => {
                let side = |prefix, lacks| {
                    if file.change == lacks {
                        "/dev/null".to_owned()
                    } else {
                        format!("{prefix}/{}", path.trim_start_matches('/'))
                    }
                };
                // A carriage return at a line's end is the file's way of ending lines, and no sign to be shown.
                text += &format!(
                    "--- {}\n+++ {}\n{}",
                    side("a", "added"),
                    side("b", "deleted"),
                    screen::code(&patch.replace("\r\n", "\n"))
                );
                json["patch"] = json!(patch);
            }
            Some(Shown::Note(note)) => {
                text += &format!("({})\n", cell(&note, 200));
                json["note"] = json!(note);
            }
            None => {}
        }
        text.push('\n');
        files.push(json);
    }
    if diff.more_files > 0 {
        text += &format!("And {} more files. Name a folder to see its part.\n", diff.more_files);
    }
    text.extend(diff.git.iter().map(|line| format!("git: {}\n", cell(line, 200))));
    link.show(
        json!({ "files": files, "more_files": diff.more_files, "git": diff.git }),
        if text.is_empty() { nothing } else { &text },
    )
}

/// The checkpoints of this project, or of one session, that have losses which nobody has dealt with.
pub(super) fn open_losses(link: &Link, session: Option<String>) -> anyhow::Result<Vec<Checkpoint>> {
    // Where no checkpoint has ever been made, no daemon is started to find that out.
    if !link.folders().checkpoints().exists() {
        return Ok(Vec::new());
    }
    let request =
        CheckpointsRequest { of: Some(selector(session)?), only_open_losses: true, ..Default::default() };
    Ok(link.call(async |mut client| client.list_checkpoints(request.clone()).await)?.checkpoints)
}
