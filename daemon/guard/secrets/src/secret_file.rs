//! Picks out of a file of secrets the values that can be nothing else.

use std::ops::Range;

use crate::known::candidates::Candidates;
use crate::known::ordinary;
use crate::name::words_of;
use crate::sample::{has_sample_word, is_sample};
use crate::{merged, pattern_hits, provider_keys_in, value};

/// A shorter value turns up in other text by chance.
const SHORTEST: usize = 8;
/// How far before a value its name is looked for.
const NAME_REACH: usize = 200;
/// The starts of keys that are made to be published, or that work only in a test mode.
const HARMLESS_STARTS: [&str; 8] =
    ["pk_", "pk.", "sk_test_", "rk_test_", "phc_", "sb_publishable_", "price_", "prod_"];
/// Words of a name whose value is sent to every browser.
const PUBLIC_WORDS: [&str; 5] = ["public", "publishable", "anon", "vite", "site"];
/// The last words of names whose values identify something and unlock nothing.
const IDENTIFIER_WORDS: &str = "id ids sid uuid arn name user username email account project org tenant audience \
    issuer domain model hash checksum fingerprint address cert certificate";
/// What the passwords of development setups are made of, apart from digits and signs.
const DEFAULT_WORDS: &str = "password passw rd p ssw ssword pass passwd pw secret admin root postgres postgresql mysql \
    mariadb mongo redis rabbit rabbitmq guest minio minioadmin elastic dev development local localdev app db user my \
    super supersecret mysecret mysecretpassword mypassword devpassword rootpassword key jwt token api change me this \
    in production not a for only very strong secure default demo docker letmein welcome abc s cr t";

/// The distinctive secret values in a file such as `.env`, a credentials file or a key: 256 at most. Ports,
/// plain words, placeholders, identifiers and the defaults of development setups are left out. It neither
/// uses nor adds to what is [`crate::known`].
pub fn values_of_secret_file(text: &str) -> Vec<&str> {
    let hits = pattern_hits(text);
    sure_values(text, &Candidates::of_secret_source(text, &hits), hits)
}

/// Those of the candidates from a secret source that are surely secrets.
pub(crate) fn sure_values<'a>(
    text: &'a str,
    candidates: &Candidates<'a>,
    hits: Vec<Range<usize>>,
) -> Vec<&'a str> {
    let hits = merged(hits);
    let is_secret = |value: &&str| {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        let before = &text[text.floor_char_boundary(start.saturating_sub(NAME_REACH))..start];
        let line = before.rsplit('\n').next().unwrap_or(before);
        let is_hit =
            hits.get(hits.partition_point(|hit| hit.end <= start)).is_some_and(|hit| hit.contains(&start));
        // The same call may have printed commits and identifiers too.
        let is_given = is_hit || *value == text.trim() || is_set_in(line) && !is_uuid(value);
        !provider_keys_in(value).is_empty()
            || is_given && is_unmistakable(value) && !names_something_public(line)
    };
    let certificates = certificates_in(text);
    let is_in_certificate = |value: &str| {
        certificates.iter().any(|block| block.as_bytes().as_ptr_range().contains(&value.as_ptr()))
    };
    candidates.values.iter().copied().filter(|value| is_secret(value) && !is_in_certificate(value)).collect()
}

/// Whether a value that was given as a secret is unlike anything that ordinary work holds.
pub(crate) fn is_unmistakable(value: &str) -> bool {
    let is_made_up =
        if value::is_surely_generated(value) { is_sample(value) } else { has_sample_word(value) };
    let is_default = value.is_ascii()
        && value
            .split(|c: char| !c.is_alphabetic())
            .flat_map(words_of)
            .all(|word| DEFAULT_WORDS.split_whitespace().any(|default| default == word));
    value.len() >= SHORTEST
        && ordinary::is_distinctive(value)
        && !is_made_up
        && !is_default
        && !value::is_placeholder(value)
        && !HARMLESS_STARTS.iter().any(|start| value.starts_with(start))
        // Every OpenSSH key starts with the same line.
        && !value.starts_with("b3BlbnNzaC1rZXktdjE")
}

/// Whether the start of a line sets a name, to what follows or to an address that holds it.
fn is_set_in(line: &str) -> bool {
    let is_name = |name: &str| {
        let name = name.trim_end_matches([' ', '"', '\'']);
        name.rsplit([' ', ':', '\t']).next().is_some_and(|word| word.contains(char::is_alphabetic))
    };
    let separator = line.trim_end_matches([' ', '"', '\'']);
    separator.strip_suffix(['=', ':']).is_some_and(is_name)
        || line.split_once('=').is_some_and(|(_, set)| set.contains("://"))
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

fn names_something_public(line: &str) -> bool {
    let Some((name, _)) = line.rsplit(',').next().and_then(|field| field.split_once(['=', ':'])) else {
        return line.contains("ssh-");
    };
    let words = words_of(name);
    words.iter().any(|word| PUBLIC_WORDS.contains(&word.as_str()))
        || words.last().is_some_and(|last| IDENTIFIER_WORDS.split_whitespace().any(|word| word == last))
}

/// The certificates and public keys, which often share a file with a private key.
fn certificates_in(text: &str) -> Vec<&str> {
    let blocks = text.split("-----BEGIN ").skip(1).filter_map(|block| block.split("-----END ").next());
    blocks
        .filter(|block| block.split("-----").next().is_some_and(|label| !label.contains("PRIVATE")))
        .collect()
}
