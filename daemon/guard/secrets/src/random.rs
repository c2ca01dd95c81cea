//! Tells random text from words and names, by how often its neighbouring characters would be neighbours in a word.

/// For each letter from `a` to `z`, the letters that commonly follow it in English and in code. These 260 pairs of
/// the 676 make up over 95% of the pairs in words.
const FOLLOWERS: [&str; 26] = [
    "bcdgiklmnprstuvwxy",
    "aeijlorsuy",
    "acehiklmorstu",
    "adeilorsu",
    "acdefgilmnopqrstvwxy",
    "aefilorstu",
    "aehilnrsu",
    "aeiort",
    "abcdefglmnoprstvxz",
    "",
    "eis",
    "adefilostuy",
    "abeimopsu",
    "acdefgiklnopstuv",
    "abcdfgiklmnoprstuvw",
    "aeiloprstuy",
    "u",
    "acdefgiklmnorstuy",
    "acehilopstuy",
    "acdefhilmoprstuy",
    "abcefilmnprst",
    "aei",
    "aehinor",
    "ceipt",
    "pst",
    "e",
];
/// So much of a text is enough to judge it by.
const JUDGED_LENGTH: usize = 256;

/// Whether at least two in five of its pairs of characters are unlike those of words. It works in any alphabet
/// from hexadecimal to Base64, from about twelve characters up.
pub(crate) fn is_random(text: &str) -> bool {
    let bytes = &text.as_bytes()[..text.len().min(JUDGED_LENGTH)];
    // Each pair has two points, so that the start of a word in `camelCase` can count half.
    let (mut odd, mut all) = (0, 0);
    for pair in bytes.windows(2) {
        let (first, second) = (pair[0], pair[1]);
        let is_number = first.is_ascii_digit() && second.is_ascii_digit();
        if is_number || !first.is_ascii_alphanumeric() || !second.is_ascii_alphanumeric() {
            continue;
        }
        all += 2;
        if first.is_ascii_lowercase() && second.is_ascii_uppercase() {
            odd += 1;
        } else if !is_common_pair(first, second) {
            odd += 2;
        }
    }
    let has_long_run = bytes.split(|byte| !byte.is_ascii_alphanumeric()).any(|run| run.len() >= 8);
    // Hexadecimal text may be nearly all digits.
    let is_long_hex = bytes.len() >= 32 && odd >= 4 && is_hash_like(text);
    is_long_hex || has_long_run && odd >= 8 && odd * 5 >= all * 2
}

fn is_common_pair(first: u8, second: u8) -> bool {
    first.is_ascii_alphabetic()
        && FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')]
            .as_bytes()
            .contains(&second.to_ascii_lowercase())
}

/// Whether capitals and small letters both have a fair share, as they have in Base62 and Base64.
pub(crate) fn is_mixed_case(text: &str) -> bool {
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    let small = text.bytes().filter(u8::is_ascii_lowercase).count();
    capitals.min(small) >= 2.max(text.len() / 8)
}

/// Whether it is written as commits, checksums and UUIDs are.
pub(crate) fn is_hash_like(text: &str) -> bool {
    text.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}
