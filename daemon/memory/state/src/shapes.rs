//! Finds the timings, counts, ports, hashes, versions and paths in a text.

use std::ops::Range;

const TOKEN_LIMIT: usize = 200;
const UNITS: &[&str] = &[
    "%", "x", "ns", "us", "µs", "ms", "s", "sec", "secs", "seconds", "m", "min", "minutes", "h", "b",
    "bytes", "k", "kb", "kib", "mb", "mib", "gb", "gib", "tb", "rps", "qps", "fps", "ns/op", "ops/s",
    "req/s", "mb/s",
];
/// After these, a number is a place in a file or an amount to show, and means nothing later.
const POINTING: &[&str] = &[
    "line", "lines", "row", "col", "column", "offset", "head", "tail", "sleep", "timeout", "chmod", "sed",
    "@@",
];
const NOT_COUNTED: &[&str] = &["and", "are", "for", "from", "has", "the", "then", "was", "were", "with"];

/// The kind of a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A timing, a size, a count or a port.
    Number,
    Hash,
    Version,
    Path,
}

/// One value in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mention {
    pub shape: Shape,
    pub range: Range<usize>,
    /// The same for every way of writing it: `v1.2.3` and `1.2.3`, or a hash and its start.
    pub key: String,
}

/// Whether all of `text` is one value.
pub fn is_value(text: &str) -> bool {
    let is_number = |word: &str| {
        word.len() <= 12 && word.replace(',', "").parse::<f64>().is_ok() && word.starts_with(char::is_numeric)
    };
    match text.split(' ').collect::<Vec<_>>()[..] {
        [word] => is_number(word) || mentions(word).last().is_some_and(|found| found.range.end == word.len()),
        [number, unit] => is_number(number) && UNITS.contains(&unit.to_lowercase().as_str()),
        _ => false,
    }
}

/// The values in `text`, in order.
pub fn mentions(text: &str) -> Vec<Mention> {
    let is_inside = |c: char| c.is_alphanumeric() || "_-./~%+".contains(c);
    let mut words: Vec<(usize, &str)> = Vec::new();
    let (mut start, mut quoted_end) = (None, 0);
    for (at, character) in text.char_indices().chain([(text.len(), ' ')]) {
        let is_thousands = character == ','
            && start.is_some_and(|start| is_thousands_mark(&text[start..at], &text[at + 1..]));
        if at >= quoted_end && start.is_none() && text[..at].ends_with(['"', '\'', '`']) {
            quoted_end = at + quoted_path_length(&text[at..], &text[at - 1..at]);
        }
        match (is_inside(character) || is_thousands || at < quoted_end, start) {
            (true, None) => start = Some(at),
            (false, Some(from)) => {
                let word = text[from..at].trim_end_matches(['.', '-']);
                // What follows a port in an address is no path of a file.
                let port = word
                    .split_once('/')
                    .map(|(port, _)| port)
                    .filter(|port| text[..from].ends_with(':') && port.parse::<u16>().is_ok());
                words.push((from, port.unwrap_or(word)));
                start = None;
            }
            _ => {}
        }
    }
    (0..words.len()).filter_map(|index| mention(text, &words, index)).collect()
}

/// The length of the path with spaces that runs up to `quote`, or 0. A quoted command is none.
fn quoted_path_length(text: &str, quote: &str) -> usize {
    let inside =
        text[..text.floor_char_boundary(TOKEN_LIMIT)].split_once(quote).map_or("", |(inside, _)| inside);
    let is_plain = inside.chars().all(|c| c.is_alphanumeric() || "_-./~ ".contains(c));
    let is_one = [" /", " -", " ./", " ~", ". "].iter().all(|gap| !inside.contains(gap));
    let starts_as_path = inside
        .split(' ')
        .next()
        .is_some_and(|first| first.contains('/') && !is_path(first) || first.starts_with(['/', '~']));
    if is_plain && is_one && starts_as_path && is_path(inside) { inside.len() } else { 0 }
}

fn is_thousands_mark(before: &str, after: &str) -> bool {
    before.len() < 12
        && before.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
        && after.bytes().take(5).take_while(u8::is_ascii_alphanumeric).count() == 3
        && after.bytes().take(3).all(|byte| byte.is_ascii_digit())
}

fn mention(text: &str, words: &[(usize, &str)], index: usize) -> Option<Mention> {
    let (start, word) = words[index];
    let found =
        |shape, key: &str| Some(Mention { shape, range: start..start + word.len(), key: key.to_owned() });
    if word.len() > TOKEN_LIMIT || !word.contains(|c: char| c.is_ascii_digit() || c == '/' || c == '.') {
        return None;
    }
    let is_hash = matches!(word.len(), 7..=16 | 20 | 24 | 32 | 40 | 56 | 64)
        && word.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
        && word.contains(char::is_alphabetic)
        && !text[..start].ends_with('#');
    let bare = word.strip_prefix('v').unwrap_or(word);
    let numbers = bare.split(['-', '+']).next().unwrap_or(bare);
    let is_dotted =
        numbers.split('.').all(|part| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit()));
    match numbers.split('.').count() {
        _ if is_hash => found(Shape::Hash, &word[..7]),
        _ if ["127.0.0.1", "0.0.0.0"].contains(&word) => None,
        parts if is_dotted && (parts >= 3 || parts == 2 && bare != word) => found(Shape::Version, bare),
        _ if is_path(word) => found(Shape::Path, word.trim_start_matches("./")),
        _ => number(text, words, index),
    }
}

fn is_path(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let has_ending = name.rsplit_once('.').is_some_and(|(stem, ending)| {
        !stem.is_empty()
            && (1..=6).contains(&ending.len())
            && ending.starts_with(|c: char| c.is_ascii_lowercase())
    });
    let is_rooted = word.starts_with(['/', '~'])
        && word.matches('/').count() >= 2
        && !["/dev/", "/bin/", "/usr/bin/"].iter().any(|common| word.starts_with(common));
    word.contains('/') && !word.starts_with("//") && !word.contains("...") && (has_ending || is_rooted)
}

fn number(text: &str, words: &[(usize, &str)], index: usize) -> Option<Mention> {
    let (start, word) = words[index];
    let (digits, glued) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit() && !",.".contains(c)).unwrap_or(word.len()));
    let plain = digits.replace(',', "");
    let amount: f64 =
        plain.parse().ok().filter(|_| plain.len() <= 12 && word.starts_with(char::is_numeric))?;
    let end = start + word.len();
    let before = index.checked_sub(1).map_or("", |previous| words[previous].1).to_lowercase();
    let after = words.get(index + 1).filter(|(next, _)| *next == end + 1 && text[end..].starts_with(' '));
    let after = after.map_or("", |(_, next)| next);
    let is_unit = |word: &str| word.len() < 8 && UNITS.contains(&word.to_lowercase().as_str());
    let has_unit = is_unit(glued) || glued.is_empty() && is_unit(after);

    let follows_colon = text[..start].ends_with(':');
    let is_host = before.ends_with("localhost")
        || before.starts_with("//")
        || before.ends_with(char::is_numeric) && before.contains('.');
    let is_port =
        before.ends_with("port") || follows_colon && (is_host || text[..start - 1].ends_with([' ', ']']));
    let starts_line =
        text[..start].trim_end_matches(' ').ends_with('\n') || text[..start].trim_end_matches(' ').is_empty();
    let is_line_number = starts_line && text[end..].starts_with(['→', '\t', ':'])
        || follows_colon && !text[..start - 1].ends_with('"');
    let is_pointer = is_line_number
        || POINTING.contains(&before.as_str())
        || before.len() == 2 && before.starts_with('-') && before != "-p"
        || text[end..].strip_prefix([',', ':']).is_some_and(|rest| rest.starts_with(char::is_numeric));
    if !glued.is_empty() && !has_unit || is_pointer && !is_port || amount == 0.0 {
        return None;
    }
    let length = if glued.is_empty() && has_unit { word.len() + 1 + after.len() } else { word.len() };
    let is_year = plain.len() == 4 && (1990.0..2100.0).contains(&amount);
    let is_telling = plain.trim_matches('0').replace('.', "").len() >= 3 && !is_year;
    let is_counted =
        after.len() >= 3 && after.chars().all(char::is_alphabetic) && !NOT_COUNTED.contains(&after);
    let stem = |word: &str, letters| word.to_lowercase().chars().take(letters).collect::<String>();
    let key = if is_telling || is_port && amount >= 80.0 || has_unit && plain.len() >= 3 {
        plain
    } else if has_unit && plain.len() == 2 {
        format!("{plain} {}", stem(if glued.is_empty() { after } else { glued }, 1))
    } else if is_counted && plain.len() >= 2 && !is_year {
        format!("{plain} {}", stem(after, 4))
    } else {
        return None;
    };
    Some(Mention { shape: Shape::Number, range: start..start + length, key })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        mentions(text).into_iter().map(|mention| &text[mention.range]).collect()
    }

    #[test]
    fn values_are_found_by_their_shape() {
        assert_eq!(
            found("took 12.4s, or 340 ms; 1,204 rows and 47 tests."),
            ["12.4s", "340 ms", "1,204", "47"]
        );
        assert_eq!(found("on http://localhost:8080/ and port 3000"), ["8080", "3000"]);
        assert_eq!(found("[main 3f2a9c1] node v20.1, serde 1.0.230"), ["3f2a9c1", "v20.1", "1.0.230"]);
        assert_eq!(
            found("cat 'out/run one/a b.csv' \"cat x/y.rs\" 9f86d081884c7d65"),
            ["out/run one/a b.csv", "x/y.rs", "9f86d081884c7d65"]
        );
        assert_eq!(found("wrote ./out/données.csv and /var/run/app"), ["./out/données.csv", "/var/run/app"]);
    }

    #[test]
    fn pointers_are_no_values() {
        for text in [
            "main.go:1234:56",
            "  1234→fn main",
            "sed -n 1234,1567p",
            "line 4821",
            "0x7ffe12ab",
            "in 2026 at 12:34:56",
            "grep -A 125 x",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn two_spellings_of_a_value_share_a_key() {
        for (one, other) in
            [("12.4s", "12.4 seconds"), ("1,204", "1204"), ("v1.2.3", "1.2.3"), ("3f2a9c1", "3f2a9c1d0e")]
        {
            assert_eq!(mentions(one)[0].key, mentions(other)[0].key);
        }
    }
}
