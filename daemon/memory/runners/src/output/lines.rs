//! Splits output into lines as a person would see them.

use std::borrow::Cow;

use longhaul_secrets::without_colours;

/// Of a longer line only the start is read, in bytes.
const LONGEST_LINE: usize = 2000;
const LONGEST_LABEL: usize = 40;
const ESCAPE: char = '\x1b';

/// Each line, trimmed, without colours or the `[task]` label of a task runner.
pub(crate) fn lines(output: &str) -> impl Iterator<Item = Cow<'_, str>> + Clone {
    indented_lines(output).map(|(_, line)| line)
}

/// Like [`lines`], and says of each line whether it was indented.
pub(super) fn indented_lines(output: &str) -> impl Iterator<Item = (bool, Cow<'_, str>)> + Clone {
    // A progress bar ends its line with a bare carriage return.
    output.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')).map(|line| {
        let line = &line[..line.floor_char_boundary(LONGEST_LINE)];
        if line.contains(ESCAPE) {
            let plain = without_colours(line);
            let (indented, text) = trimmed(&plain);
            (indented, Cow::Owned(text.to_owned()))
        } else {
            let (indented, text) = trimmed(line);
            (indented, Cow::Borrowed(text))
        }
    })
}

fn trimmed(line: &str) -> (bool, &str) {
    let is_label = |label: &str| {
        label.len() <= LONGEST_LABEL
            && label.starts_with(|first: char| first.is_ascii_lowercase())
            && !label.contains(' ')
            && label != "error"
    };
    let labelled = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
    let line = labelled.filter(|(label, _)| is_label(label)).map_or(line, |(_, rest)| rest);
    (line.starts_with([' ', '\t']), line.trim())
}
