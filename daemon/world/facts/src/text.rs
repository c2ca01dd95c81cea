//! The text of a file that a call runs or names.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use longhaul_effects::NoText;
use longhaul_system::{files, text};

/// A shell looks no further than the first line to tell a program from a script, and nor do we.
const FIRST_LINE_LIMIT: usize = 128;

pub(crate) fn read(path: &Path, limit: usize) -> Result<String, NoText> {
    let mut start = Vec::new();
    let (file, _) = files::open(path).map_err(reason)?;
    file.take(FIRST_LINE_LIMIT as u64).read_to_end(&mut start).map_err(reason)?;
    if decode(&start).lines().next().is_some_and(|line| line.contains('\0')) {
        return Err(NoText::Binary);
    }
    // A shell skips the zero bytes that come later, as in an installer with an archive at its end.
    Ok(decode(&files::read(path, limit).map_err(reason)?).replace('\0', ""))
}

/// A script may start with the two bytes that mark UTF-16, and a shell still runs the rest of it. Real UTF-16 has
/// zero bytes, so anything without one is read as the shell would read it.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    if bytes.contains(&0) { text::decode_lossy(bytes) } else { text::decode_utf8(bytes) }
}

fn reason(error: io::Error) -> NoText {
    match error.kind() {
        ErrorKind::FileTooLarge => NoText::TooLarge,
        ErrorKind::InvalidInput => NoText::Missing,
        _ if files::is_missing(&error) => NoText::Missing,
        _ => NoText::Unreadable,
    }
}
