//! Removes from an error what differs between two occurrences of it.

use std::sync::LazyLock;

use longhaul_record::text::one_line;
use regex::bytes::Regex;

use super::patterns::compile;

const LONGEST_SIGNATURE: usize = 200;

/// Each pattern with what takes its place, in the order of use.
const VARYING: [(&str, &str); 8] = [
    (r#"(?:/private)?(?:/tmp|/var/folders/[\w+-]+/[\w+-]+/T|/var/tmp)/(?:pytest-of-\w+/)?[\w.+-]+"#, "<tmp>"),
    (r"\.tmp\w{4,}|\btmp[._-]?\w{6,}", "<tmp>"),
    (
        r"\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d[:_]\d\d[:_]\d\d(?:[._]\d+)?Z?)?|\b\d\d:\d\d:\d\d(?:\.\d+)?",
        "<time>",
    ),
    (r"\b\d+(?:\.\d+)? ?(?:ns|µs|us|ms|s|m|seconds?)\b", "<time>"),
    (r"\b0x[0-9a-fA-F]{4,}|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{7,}\b", "<hex>"),
    (r"([A-Za-z>)]|\d+\.\d+\.\d+\.\d+)(?::\d+)+|\(\d+,\d+\)|^\d+:\d+", "$1"),
    (r"\b(line|pid|goroutine|not ok) \d+", "$1"),
    (r"' \(\d+\) panicked", "' panicked"),
];

static PATTERNS: LazyLock<[Regex; VARYING.len()]> =
    LazyLock::new(|| VARYING.map(|(source, _)| compile(source)));

pub(super) fn signature(error: &str) -> String {
    let mut text = error.as_bytes().to_vec();
    for (pattern, (_, replacement)) in PATTERNS.iter().zip(VARYING) {
        if let std::borrow::Cow::Owned(replaced) = pattern.replace_all(&text, replacement.as_bytes()) {
            text = replaced;
        }
    }
    one_line(&String::from_utf8_lossy(&text), LONGEST_SIGNATURE)
}
