//! Turns the bytes of a file that a person wrote or brought into text.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("it is neither UTF-8 nor UTF-16 text; save it as UTF-8")]
pub struct NotText;

/// UTF-8, or the UTF-16 that Windows PowerShell writes, without its byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (encoding, mark) = encoding_of(bytes);
    encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]).ok_or(NotText)
}

/// The same for text that is of use even with a few characters lost, such as a script with a Latin-1 comment.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = encoding_of(bytes);
    encoding.decode_without_bom_handling(&bytes[mark..]).0
}

/// The encoding of text that begins with `start`, and the length of its byte order mark.
pub fn encoding_of(start: &[u8]) -> (&'static Encoding, usize) {
    Encoding::for_bom(start).unwrap_or(match start {
        // Without a mark, the first characters tell, since every format starts in ASCII.
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => (UTF_16LE, 0),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}
