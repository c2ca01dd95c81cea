//! C-style backslash escapes, as `$'...'`, `printf` and `echo -e` read them.

use std::iter::Peekable;
use std::str::Chars;

/// Decodes the escapes in `text`. One that means nothing stays as written.
pub fn decode_escapes(text: &str) -> String {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.chars().peekable();
    while let Some(next) = rest.next() {
        match next {
            '\\' => decode_one(&mut rest, &mut bytes),
            plain => push(plain, &mut bytes),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn decode_one(rest: &mut Peekable<Chars>, bytes: &mut Vec<u8>) {
    if let Some(octal) = number(rest, 8, 3) {
        return bytes.push(octal as u8);
    }
    let Some(letter) = rest.next() else { return bytes.push(b'\\') };
    let decoded = match letter {
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'e' | 'E' => Some('\x1b'),
        'f' => Some('\x0c'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0b'),
        '\\' | '\'' | '"' | '?' => Some(letter),
        'c' => rest.next_if(char::is_ascii).map(|key| char::from(key as u8 & 0x1f)),
        'u' => number(rest, 16, 4).and_then(char::from_u32),
        'U' => number(rest, 16, 8).and_then(char::from_u32),
        'x' => match number(rest, 16, 2) {
            Some(byte) => return bytes.push(byte as u8),
            None => None,
        },
        _ => None,
    };
    if decoded.is_none() {
        bytes.push(b'\\');
    }
    push(decoded.unwrap_or(letter), bytes);
}

fn number(rest: &mut Peekable<Chars>, radix: u32, most_digits: usize) -> Option<u32> {
    std::iter::from_fn(|| rest.next_if(|digit| digit.is_digit(radix))?.to_digit(radix))
        .take(most_digits)
        .reduce(|value, digit| value * radix + digit)
}

fn push(character: char, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}
