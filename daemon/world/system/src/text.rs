//! Turns bytes into text. Whatever reads a file or standard input as text comes here, so that no other code has to
//! know about encodings or byte order marks.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The byte order mark as a character, for code that has to write a file back exactly as it was.
pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// The bytes are not valid in their encoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("it is neither UTF-8 nor UTF-16 text; save it as UTF-8")]
pub struct NotText;

/// Decodes UTF-8, or the UTF-16 that Windows PowerShell writes, and drops the byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, had_errors) = encoding_without_mark(bytes).decode(bytes);
    if had_errors { Err(NotText) } else { Ok(text) }
}

/// Like [`decode`], but replaces invalid bytes. A script with a Latin-1 comment is still worth reading.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_without_mark(bytes).decode(bytes).0
}

/// Like [`decode_lossy`], for a file whose own reader knows only UTF-8, such as git's configuration or JSON.
pub fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_with_bom_removal(bytes).0
}

/// Like [`decode_lossy`], for input that is too large to hold at once. The reader yields UTF-8.
pub fn decode_stream(mut source: impl BufRead) -> io::Result<impl BufRead> {
    // With no encoding named, the library passes UTF-8 through untouched.
    let assumed = Some(encoding_without_mark(source.fill_buf()?)).filter(|&encoding| encoding != UTF_8);
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(BufReader::new(decoder.encoding(assumed).utf8_passthru(true).strip_bom(true).build(source)))
}

/// Whether the bytes start with the byte order mark of UTF-16, for a reader that has to refuse that encoding.
pub fn is_utf16(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8)
}

/// The encoding of text that has no byte order mark. Every format that we read starts in ASCII.
fn encoding_without_mark(start: &[u8]) -> &'static Encoding {
    if matches!(start, [1..=0x7F, 0, 1..=0x7F, 0, ..]) { UTF_16LE } else { UTF_8 }
}
