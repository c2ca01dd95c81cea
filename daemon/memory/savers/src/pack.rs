//! The placeholder of a packed result.

/// How many bytes of each end of the result are shown.
const END_SIZE: usize = 512;

/// The text that stands for a packed result: its two ends, and how to recall the rest. It depends on nothing but its
/// arguments, so a provider's cache keeps it.
pub fn placeholder(id: i64, text: &str) -> String {
    let text_lines = text.trim_end_matches('\n');
    // A line that is longer than its room is cut, and marked so.
    let head = &text_lines[..text_lines.floor_char_boundary(END_SIZE)];
    let (head, head_mark) = head.rsplit_once('\n').map_or((head, "…"), |(whole, _)| (whole, ""));
    let tail = &text_lines
        [text_lines.ceil_char_boundary(text_lines.len().saturating_sub(END_SIZE)).max(head.len())..];
    let (tail, tail_mark) = tail.split_once('\n').map_or((tail, "…"), |(_, whole)| (whole, ""));
    let count = |text: &str| text.bytes().filter(|&byte| byte == b'\n').count() + 1;
    let lines = count(text_lines);
    let left_out = lines.saturating_sub(count(head) + count(tail));
    format!(
        "[Longhaul packed this result as #{id}: {} bytes, {lines} lines. The call succeeded. For the rest, call longhaul_recall with id \"#{id}\" and a query or a line.]\n{head}{head_mark}\n[{left_out} lines left out]\n{tail_mark}{tail}",
        text.len()
    )
}
