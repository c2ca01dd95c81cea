//! What the words before a piece of random text say that it is.

use crate::name::{among, words_of};

/// How many bytes, and how many words, before a value are read.
const REACH: usize = 80;
const WORDS_IN_REACH: usize = 5;

/// The endings of words that name a credential, and further whole words that do.
const CREDENTIAL_ENDINGS: &str = "token secret password passwd passphrase credential apikey";
const CREDENTIAL_WORDS: &str =
    "auth authorization bearer cred pass pwd pw pat api private license unseal login";
/// Types, keywords and small words, which may stand between a name and its value.
const FILLERS: &str = "is s b r n value string str new byte char static from here it now";
/// The endings of words that name an identifier, a hash or something public, and further whole words that do.
const HARMLESS_ENDINGS: &str = "hash sum digest uuid guid fingerprint thumbprint pubkey publickey";
const HARMLESS_WORDS: &str = "id ids sid kid uid oid cid identifier sha md h hashes commit rev revision ref version \
    tag etag integrity nonce salt iv signature sig name alias label title file filename path dir branch image \
    address addr contract mint account cursor trace request public pub publishable cert certificate rsa ed nistp \
    arn signingkey";
/// Words that name data of some kind.
const DATA_WORDS: &str = "base data content body payload boundary class alphabet chars charset mappings \
    verification challenge state accept type input output expected encoded";
/// Words that make something harmless of any credential's word after them, as in `page token`.
const HARMLESS_QUALIFIERS: &str = "public pub publishable next page continuation pagination sync idempotency";
/// Words that do so only for `key`, as in `cache key`.
const HARMLESS_KEYS: &str = "cache primary foreign partition sort row object site host gpg pgp rsa recv with \
    websocket socket routing issue project duplicate restore";

/// What the words before a value say that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label {
    /// A credential's name leads straight to it.
    Credential,
    /// A credential is spoken of a few words earlier.
    NearCredential,
    /// It is called an identifier, a hash or something public.
    Harmless,
    /// It is called data of some kind, which a key may be too.
    Data,
    /// It is the value of a name that says nothing.
    Assigned,
    Unknown,
}

/// What the value at `start` is called. The words before it are read backwards, and the nearest that says something
/// decides.
pub(crate) fn label_before(text: &str, start: usize) -> Label {
    let lead = lead_before(text, start);
    // What follows `#` in an address is a revision or a place on the page.
    if lead.ends_with('#') {
        return Label::Harmless;
    }
    let separator = lead.trim_end_matches([' ', '\t', '"', '\'', '`', '\\']);
    let is_assigned = separator.ends_with(['=', ':']) && !separator.ends_with("::");
    let is_bare_neighbour = separator.ends_with(char::is_alphanumeric) && lead.ends_with(' ');
    let mut words = words_of(lead);
    words.retain(|word| !among(FILLERS, word));
    for (distance, (position, word)) in words.iter().enumerate().rev().take(WORDS_IN_REACH).enumerate() {
        if has_ending(HARMLESS_ENDINGS, word) || among(HARMLESS_WORDS, word) {
            return Label::Harmless;
        }
        if among(DATA_WORDS, word) {
            return Label::Data;
        }
        if !is_credential(word) {
            continue;
        }
        if words[..position].last().is_some_and(|before| makes_harmless(before, word)) {
            return Label::Harmless;
        }
        let is_qualified =
            words[..position].last().is_some_and(|before| is_credential(before) || before == "access");
        // A key that is merely named, as in `using RSA key 3F2A...`, is given by its fingerprint.
        let is_vague = word == "key" && is_bare_neighbour && !lead.ends_with(" is ") && !is_qualified;
        if word == "key" && !is_qualified && lead.to_ascii_lowercase().contains("cache") {
            return Label::Harmless;
        }
        let is_led_to = distance == 0 && !is_vague || distance == 1 && is_assigned && is_one_name(separator);
        return if is_led_to { Label::Credential } else { Label::NearCredential };
    }
    if is_assigned && !words.is_empty() { Label::Assigned } else { Label::Unknown }
}

/// The text before a value on its line. For a value that starts its line, it is the unfinished line above.
fn lead_before(text: &str, start: usize) -> &str {
    let before = &text[text.floor_char_boundary(start.saturating_sub(REACH))..start];
    let Some((above, line)) = before.rsplit_once('\n') else { return before };
    let above = above.trim_end();
    if !line.contains(char::is_alphanumeric) && above.ends_with([':', '=', '(', '[', '>', '\\']) {
        return above.rsplit('\n').next().unwrap_or(above);
    }
    line
}

/// Whether the last two words before a link belong to one name, as in `TOKEN_SHOP=`.
fn is_one_name(separator: &str) -> bool {
    let name = separator.trim_end_matches(|c: char| !c.is_alphanumeric());
    words_of(name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(name)).len() >= 2
}

fn is_credential(word: &str) -> bool {
    let word = word.strip_suffix('s').filter(|stem| !stem.ends_with('s')).unwrap_or(word);
    has_ending(CREDENTIAL_ENDINGS, word)
        || word.ends_with("key") && !among("monkey turkey hotkey pubkey publickey hostkey", word)
        || among(CREDENTIAL_WORDS, word)
}

fn has_ending(endings: &str, word: &str) -> bool {
    endings.split(' ').any(|ending| word.ends_with(ending))
}

/// Whether this word before a credential's makes something else of it, as in `cache key` and `page token`.
fn makes_harmless(before: &str, word: &str) -> bool {
    among(HARMLESS_QUALIFIERS, before) || word.starts_with("key") && among(HARMLESS_KEYS, before)
}
