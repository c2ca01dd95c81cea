//! Takes apart a message in the user's role, in which the host and hooks write too.

use longhaul_record::Author;

/// How the messages begin that the host or Longhaul writes.
const MACHINE_OPENINGS: [&str; 6] = [
    "<session_context>",
    "This is the Gemini CLI.",
    "Please continue.",
    "System: ",
    "I ran the following shell command:",
    "Longhaul: ",
];
/// The files that the person named with `@` follow this.
const FILES_HEADING: &str = "--- Content from referenced files ---";

/// The words without what hooks and the host put around them, and their author as far as the words tell.
pub(super) fn read(message: &str) -> (Author, String) {
    let mut pieces = message.split(FILES_HEADING).next().unwrap_or(message).split("<hook_context>");
    let mut words = pieces.next().unwrap_or_default().to_owned();
    words.extend(pieces.filter_map(|piece| Some(piece.split_once("</hook_context>")?.1)));
    let is_machines = MACHINE_OPENINGS.iter().any(|opening| words.trim_start().starts_with(opening));
    (if is_machines { Author::Machine } else { Author::Person }, words.trim().to_owned())
}

/// The summary, if this is the message that the host puts in place of what it compressed.
pub(super) fn snapshot(message: &str) -> Option<&str> {
    let own = message.rsplit_once("</session_context>").map_or(message, |(_, after)| after).trim_start();
    let is_snapshot =
        own.starts_with("<state_snapshot>") || own.starts_with("<scratchpad>") || own.starts_with("```xml");
    let (_, inside) = own.split_once("<state_snapshot>").filter(|_| is_snapshot)?;
    Some(inside.rsplit_once("</state_snapshot>").map_or(inside, |(summary, _)| summary).trim())
}
