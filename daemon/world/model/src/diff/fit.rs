//! Fits a span of any size into a few chunks.

use longhaul_record::text::one_line;

use super::{Entry, Span, Speaker};

/// How many bytes of entries one chunk holds. Every other size limit of a prompt is a share of this.
pub(super) const ROOM: usize = 24_000;
const MOST_CHUNKS: usize = 4;
/// The least that is shown of a message, however many there are.
const LEAST_OF_A_MESSAGE: usize = 400;
/// Room for an entry's id and speaker, and for the mark of a cut.
const LINE_OVERHEAD: usize = 48;

#[derive(Default)]
pub(super) struct Chunk {
    /// One line for each entry, so that no text can pose as another entry.
    pub(super) lines: String,
    /// The ids of the person's messages in it.
    pub(super) messages: Vec<i64>,
}

/// Cuts the span into chunks of `room` bytes. Where not everything fits, the person's messages are kept first, and
/// newer entries before older ones.
pub(super) fn chunks(span: &Span, room: usize) -> Vec<Chunk> {
    let longest = room / 6;
    // A chunk is closed with less than one line to spare, so this much always fits.
    let mut left = MOST_CHUNKS * (room - longest - LINE_OVERHEAD);
    let message_limit = (left / 2 / span.messages().count().max(1)).max(LEAST_OF_A_MESSAGE).min(longest);
    let mut shown: Vec<(usize, String)> = Vec::new();
    for wants_messages in [true, false] {
        let wanted = |(_, entry): &(usize, &Entry)| (entry.speaker == Speaker::Person) == wants_messages;
        for (position, entry) in span.entries.iter().enumerate().rev().filter(wanted) {
            let (tag, limit) = match entry.speaker {
                Speaker::Person => ("PERSON", message_limit),
                Speaker::Agent => ("AGENT", room / 16),
                Speaker::Command => ("COMMAND", room / 48),
                Speaker::LocalOutput => ("OUTPUT", room / 24),
                Speaker::OutsideOutput => ("OUTSIDE", room / 48),
            };
            let line = format!("[{}] {tag}: {}\n", entry.id, ends(&entry.text, limit));
            let Some(after) = left.checked_sub(line.len()) else { break };
            left = after;
            shown.push((position, line));
        }
    }
    shown.sort_unstable_by_key(|&(position, _)| position);

    let (mut chunks, mut current) = (Vec::new(), Chunk::default());
    for (position, line) in shown {
        if current.lines.len() + line.len() > room {
            chunks.push(std::mem::take(&mut current));
        }
        current.lines.push_str(&line);
        let entry = &span.entries[position];
        if entry.speaker == Speaker::Person {
            current.messages.push(entry.id);
        }
    }
    if !current.lines.is_empty() {
        chunks.push(current);
    }
    chunks
}

/// One line of about `limit` bytes at most, from the start and the end of the text.
pub(super) fn ends(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return one_line(text, limit);
    }
    let head = &text[..text.floor_char_boundary(limit / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - limit / 2)..];
    format!("{} […] {}", one_line(head, limit), one_line(tail, limit))
}
