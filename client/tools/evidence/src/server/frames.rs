//! Frames messages. `lsp-server` is not used for it, since that allocates whatever length a header claims.

use serde_json::Value;

use super::ServerError;

const LARGEST_MESSAGE: usize = 16 << 20;
const LARGEST_HEADER: usize = 8 << 10;
const HEADER_END: &[u8] = b"\r\n\r\n";

pub(super) fn frame(message: &Value) -> Vec<u8> {
    let body = message.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes()
}

/// The first message and the number of bytes it takes up, once all of it is there.
pub(super) fn first(bytes: &[u8]) -> Result<Option<(Value, usize)>, ServerError> {
    let start = &bytes[..bytes.len().min(LARGEST_HEADER)];
    let no_length = || ServerError::malformed("a message has no Content-Length");
    let Some(end) = start.windows(HEADER_END.len()).position(|window| window == HEADER_END) else {
        return if start.len() < LARGEST_HEADER { Ok(None) } else { Err(no_length()) };
    };
    // Other lines are passed over, and with them any banner that a launcher printed.
    let header = String::from_utf8_lossy(&start[..end]).to_ascii_lowercase();
    let length = header.lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let length: usize = length.ok_or_else(no_length)?;
    if length > LARGEST_MESSAGE {
        return Err(ServerError::TooMuchOutput);
    }
    let body = end + HEADER_END.len();
    let Some(text) = bytes.get(body..body + length) else { return Ok(None) };
    Ok(Some((serde_json::from_slice(text).map_err(ServerError::malformed)?, body + length)))
}
