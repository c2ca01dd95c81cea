//! Tells who wrote a message in the user's role, in which the host and other programs write too.

use longhaul_record::Author;
use serde_json::Value;

use crate::json::{text, texts};

/// How the messages that the host writes itself begin. Older transcripts mark them in no other way.
const MACHINE_OPENINGS: &[&str] = &[
    "<task-notification>",
    "<agent-notification>",
    "<bash-notification>",
    "<teammate-message",
    "<channel source=",
    "<command-name>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-prompt-submit-hook>",
    "<session-start-hook>",
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    SUMMARY_OPENING,
];

pub(super) const SUMMARY_OPENING: &str = "This session is being continued from a previous conversation";

/// Notes that the host or an editor puts in front of what a person typed.
const NOTE_TAGS: [&str; 4] = ["system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"];

pub(super) fn is_machine_text(text: &str) -> bool {
    let text = without_notes(text).trim_start();
    MACHINE_OPENINGS.iter().any(|opening| text.starts_with(opening))
}

/// The author and words of a transcript's message. `marks` is the object that holds its origin.
pub(super) fn message(marks: &Value, content: &Value) -> Option<(Author, String)> {
    let pieces: Vec<_> = texts(content).map(without_notes).filter(|piece| !piece.trim().is_empty()).collect();
    if pieces.is_empty() {
        return None;
    }
    let words = pieces.join("\n");
    let author = if is_machine_text(&words) { Author::Machine } else { marked_author(marks) };
    Some((author, typed_command(&words).unwrap_or(words)))
}

/// The author according to the fields in which the host notes a message's origin.
fn marked_author(marks: &Value) -> Author {
    let from_elsewhere = text(&marks["origin"], "kind").is_some_and(|kind| kind != "human")
        || text(marks, "commandMode").is_some_and(|mode| mode != "prompt")
        || matches!(text(marks, "turnOrigin"), Some("scheduled" | "task_notification"))
        || matches!(text(marks, "rowSource"), Some("hook" | "harness"));
    if from_elsewhere || marks["isMeta"] == true {
        return Author::Machine;
    }
    // The host wrapped a plan that the model wrote and a person only accepted.
    if marks.get("planContent").is_some() {
        return Author::Unknown;
    }
    match text(marks, "promptSource") {
        None | Some("typed" | "queued" | "sdk") => Author::Person,
        Some("system") => Author::Machine,
        Some(_) if marks["origin"]["kind"] == "human" => Author::Person,
        Some(_) => Author::Unknown,
    }
}

/// The text without the notes that the host or an editor put in front of it.
pub(super) fn without_notes(mut text: &str) -> &str {
    let after_note = |text: &'_ str, tag: &str| {
        text.trim_start().strip_prefix('<')?.strip_prefix(tag)?;
        let closing = format!("</{tag}>");
        text.find(&closing).map(|at| at + closing.len())
    };
    while let Some(rest) = NOTE_TAGS.iter().find_map(|tag| text.get(after_note(text, tag)?..)) {
        text = rest.trim_start();
    }
    text
}

/// Restores a slash command that prompts the model to the way in which the person typed it.
/// The host's built-in commands open with another tag, and give `None`.
fn typed_command(words: &str) -> Option<String> {
    let inside =
        |tag: &str| Some(words.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0);
    words.strip_prefix("<command-message>")?;
    Some(
        format!("{} {}", inside("command-name")?, inside("command-args").unwrap_or_default())
            .trim()
            .to_owned(),
    )
}
