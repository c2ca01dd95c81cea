//! Tells who wrote a message in the user's role, in which the host and other programs write too.

use longhaul_record::Author;
use serde_json::Value;

use crate::json::{elements, text};

/// How the messages that the host writes itself begin. Older transcripts mark them in no other way.
const MACHINE_OPENINGS: [&str; 12] = [
    "# AGENTS.md instructions",
    "</image",
    "<codex_internal_context",
    "<environment_context",
    "<hook_prompt",
    "<image",
    "<skill",
    "<subagent_notification",
    "<turn_aborted",
    "<user_action",
    "<user_instructions",
    "<user_shell_command",
];
/// An editor puts the open files and the selection before this.
const REQUEST_HEADING: &str = "## My request for Codex:";

/// The author and the words of a message, or `None` if the host wrote all of it.
/// `typed_by` is the author of this turn's ordinary prompts.
pub(super) fn read(message: &Value, typed_by: Author) -> Option<(Author, String)> {
    let kinds = &message["internal_chat_message_metadata_passthrough"]["content_item_kinds"];
    let mut typed = Vec::new();
    for (position, block) in elements(&message["content"]).iter().enumerate() {
        let Some(words) = text(block, "text") else { continue };
        match kinds[position].as_str() {
            Some("user.goal") => return Some((Author::Person, objective(words)?)),
            Some("user.text") | None
                if !MACHINE_OPENINGS.iter().any(|opening| words.starts_with(opening)) =>
            {
                typed.push(words)
            }
            _ => {}
        }
    }
    (!typed.is_empty()).then(|| (typed_by, own_words(&typed.join("\n")).to_owned()))
}

/// The prompt without what an editor put before it.
pub(super) fn own_words(prompt: &str) -> &str {
    let request = prompt.rsplit_once(REQUEST_HEADING).filter(|_| prompt.trim_start().starts_with("# "));
    request.map_or(prompt, |(_, words)| words.trim_start())
}

/// What the person typed after `/goal`.
fn objective(notice: &str) -> Option<String> {
    let quoted = notice.lines().find_map(|line| line.strip_prefix("User set the goal: "))?;
    serde_json::from_str(quoted).ok()
}
