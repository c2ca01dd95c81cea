//! What the words before a piece of random text say that it is.

use crate::name::words_of;

/// How many bytes, and how many words, before a value are read.
const REACH: usize = 80;
const WORDS_IN_REACH: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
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

/// Reads back from `start`. The nearest word that says something decides.
pub(crate) fn meaning_before(text: &str, start: usize) -> Meaning {
    let lead = lead_before(text, start);
    // What follows `#` in an address is a revision or a place on the page.
    if lead.ends_with('#') {
        return Meaning::Harmless;
    }
    let link = lead.trim_end_matches([' ', '\t', '"', '\'', '`', '\\']);
    let is_assigned = link.ends_with(['=', ':']) && !link.ends_with("::");
    let is_bare_neighbour = link.ends_with(char::is_alphanumeric) && lead.ends_with(' ');
    let mut words = words_of(lead);
    words.retain(|word| !is_filler(word));
    for (distance, (position, word)) in words.iter().enumerate().rev().take(WORDS_IN_REACH).enumerate() {
        if is_harmless(word) {
            return Meaning::Harmless;
        }
        if is_data(word) {
            return Meaning::Data;
        }
        if !is_credential(word) {
            continue;
        }
        if words[..position].last().is_some_and(|before| makes_harmless(before, word)) {
            return Meaning::Harmless;
        }
        let is_qualified =
            words[..position].last().is_some_and(|before| is_credential(before) || before == "access");
        // A key that is merely named, as in `using RSA key 3F2A...`, is given by its fingerprint.
        let is_vague = word == "key" && is_bare_neighbour && !lead.ends_with(" is ") && !is_qualified;
        if word == "key" && !is_qualified && lead.to_ascii_lowercase().contains("cache") {
            return Meaning::Harmless;
        }
        let is_led_to = distance == 0 && !is_vague || distance == 1 && is_assigned && is_one_name(link);
        return if is_led_to { Meaning::Credential } else { Meaning::NearCredential };
    }
    if is_assigned && !words.is_empty() { Meaning::Assigned } else { Meaning::Unknown }
}

/// The text before a value on its line. A value that starts its line is led in by an unfinished line above.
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
fn is_one_name(link: &str) -> bool {
    let name = link.trim_end_matches(|c: char| !c.is_alphanumeric());
    words_of(name.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or(name)).len() >= 2
}

fn is_credential(word: &str) -> bool {
    let word = word.strip_suffix('s').filter(|stem| !stem.ends_with('s')).unwrap_or(word);
    ["token", "secret", "password", "passwd", "passphrase", "credential", "apikey"]
        .iter()
        .any(|end| word.ends_with(end))
        || word.ends_with("key")
            && !matches!(word, "monkey" | "turkey" | "hotkey" | "pubkey" | "publickey" | "hostkey")
        || matches!(
            word,
            "auth"
                | "authorization"
                | "bearer"
                | "cred"
                | "pass"
                | "pwd"
                | "pw"
                | "pat"
                | "api"
                | "private"
                | "license"
                | "unseal"
                | "login"
        )
}

/// Types, keywords and small words, which may stand between a name and its value.
fn is_filler(word: &str) -> bool {
    matches!(
        word,
        "is" | "s"
            | "b"
            | "r"
            | "n"
            | "value"
            | "string"
            | "str"
            | "new"
            | "byte"
            | "char"
            | "static"
            | "from"
            | "here"
            | "it"
            | "now"
    )
}

fn is_harmless(word: &str) -> bool {
    ["hash", "sum", "digest", "uuid", "guid", "fingerprint", "thumbprint", "pubkey", "publickey"]
        .iter()
        .any(|end| word.ends_with(end))
        || matches!(
            word,
            "id" | "ids"
                | "sid"
                | "kid"
                | "uid"
                | "oid"
                | "cid"
                | "identifier"
                | "sha"
                | "md"
                | "h"
                | "hashes"
                | "commit"
                | "rev"
                | "revision"
                | "ref"
                | "version"
                | "tag"
                | "etag"
                | "integrity"
                | "nonce"
                | "salt"
                | "iv"
                | "signature"
                | "sig"
                | "name"
                | "alias"
                | "label"
                | "title"
                | "file"
                | "filename"
                | "path"
                | "dir"
                | "branch"
                | "image"
                | "address"
                | "addr"
                | "contract"
                | "mint"
                | "account"
                | "cursor"
                | "trace"
                | "request"
                | "public"
                | "pub"
                | "publishable"
                | "cert"
                | "certificate"
                | "rsa"
                | "ed"
                | "nistp"
                | "arn"
                | "signingkey"
        )
}

fn is_data(word: &str) -> bool {
    matches!(
        word,
        "base"
            | "data"
            | "content"
            | "body"
            | "payload"
            | "boundary"
            | "class"
            | "alphabet"
            | "chars"
            | "charset"
            | "mappings"
            | "verification"
            | "challenge"
            | "state"
            | "accept"
            | "type"
            | "input"
            | "output"
            | "expected"
            | "encoded"
    )
}

/// Whether this word before a credential's makes something else of it, as in `cache key` and `page token`.
fn makes_harmless(before: &str, word: &str) -> bool {
    matches!(
        before,
        "public"
            | "pub"
            | "publishable"
            | "next"
            | "page"
            | "continuation"
            | "pagination"
            | "sync"
            | "idempotency"
    ) || word.starts_with("key")
        && matches!(
            before,
            "cache"
                | "primary"
                | "foreign"
                | "partition"
                | "sort"
                | "row"
                | "object"
                | "site"
                | "host"
                | "gpg"
                | "pgp"
                | "rsa"
                | "recv"
                | "with"
                | "websocket"
                | "socket"
                | "routing"
                | "issue"
                | "project"
                | "duplicate"
                | "restore"
        )
}
