//! Recognises a key by how it starts.

use crate::name::words_of;
use crate::providers;
use crate::random::{is_hash_like, is_mixed_case, is_random};

/// The starts of keys whose form the general test of [`is_prefixed_key`] misses, each with the least length of
/// the whole key.
const ISSUED: &[(&str, usize)] = &[
    ("A3-", 40),                    // 1Password
    ("ABSK", 100),                  // Amazon Bedrock
    ("AKCp", 69),                   // Artifactory
    ("cmVmdGtu", 60),               // Artifactory's reference tokens
    ("LTAI", 20),                   // Alibaba Cloud
    ("EAAA", 60),                   // Square
    ("EAA", 90),                    // Meta
    ("AAAAAAAAAAAAAAAAAAAAA", 100), // X
    ("eyJrIjoi", 60),               // Grafana
    ("ZXlK", 80),                   // A signed web token, encoded once more
    ("EZAK", 58),                   // EasyPost
    ("SK", 34),                     // Twilio
    ("oy2", 46),                    // NuGet
    ("key-", 36),                   // Mailgun
    ("dp.", 40),                    // Doppler
    ("sl.", 130),                   // Dropbox
    ("sk.eyJ", 60),                 // Mapbox
    ("1//0", 40),                   // Google's refresh tokens
    ("sha256~", 50),                // OpenShift
    ("xoxe.", 40),                  // Slack
];
/// The starts of identifiers and of keys that are made to be published.
const PUBLIC: &str = "pk_ pk. pub_ pubkey phc_ sb_publishable_ sha1- sha256- sha384- sha512- md5- toolu_ srvtoolu_ call_ msg_ \
    req_ resp_ rs_ fc_ ws_ ctc_ run_ asst_ thread_ file- file_ chatcmpl- cmpl- org- org_ proj_ prj_ dpl_ team_ user_ usr_ \
    acct_ cus_ ch_ pi_ pm_ in_ sub_ si_ evt_ txn_ cs_ price_ prod_ seti_ id_ id- job_ task_ task- step_ batch_ session_ \
    ses_ order_ tmp. tmp- tmp_ test_ test- build_ build- cache_ cache- commit_ commit- ssh- age1 _";

/// Whether `word` starts as some provider's keys do, and goes on as a key.
pub(crate) fn is_issued(word: &str) -> bool {
    let has_start = |&(start, least): &(&str, usize)| {
        word.len() >= least
            && word.strip_prefix(start).is_some_and(|rest| is_random(rest) && !rest.contains("AAAAAA"))
    };
    ISSUED.iter().any(has_start)
        || providers::has_format(word)
        || has_mark_inside(word)
        || is_encoded_private_key(word)
}

/// Whether the word has a provider's mark further in. Microsoft's keys carry it after some random text, and Mailchimp's
/// end in a data centre.
fn has_mark_inside(word: &str) -> bool {
    word.len() >= 34
        && (word.get(4..6) == Some("Q~")
            || word.get(52..58) == Some("JQQJ99")
            || word.get(32..35) == Some("-us"))
        && is_random(&word[..32])
}

/// Whether it is Base64 for a PEM file whose label has `PRIVATE`, at any of the three alignments.
fn is_encoded_private_key(word: &str) -> bool {
    word.starts_with("LS0tLS1CRUdJTi")
        && ["UFJJVkFU", "BSSVZBVE", "UklWQVRF"].iter().any(|label| word[..word.len().min(60)].contains(label))
}

/// Whether it is a key that is made to be published, whatever its variable is called.
pub(crate) fn is_publishable(word: &str) -> bool {
    ["pk_live_", "pk_test_", "sb_publishable_"].iter().any(|start| word.starts_with(start))
}

pub(crate) fn is_public(word: &str) -> bool {
    PUBLIC.split_whitespace().any(|start| word.starts_with(start)) && !word.contains("secret")
}

/// Whether `word` is a short label, such as `acme_live_`, followed by enough random text to be a key.
pub(crate) fn is_prefixed_key(word: &str) -> bool {
    const LONGEST_LABEL: usize = 12;
    const MOST_LABELS: usize = 4;
    let (mut body, mut separator) = (word, None);
    for _ in 0..MOST_LABELS {
        let Some(end) = body.find(['_', '-', '.']) else { break };
        let label = &body[..end];
        let digits = label.bytes().filter(u8::is_ascii_digit).count();
        let is_word = label.starts_with(|c: char| c.is_ascii_alphabetic())
            && digits <= 3
            && !is_mixed_case(label)
            && (separator.is_some() || is_one_case(label));
        if label.len() > LONGEST_LABEL || !is_word || separator.is_none() && label.len() < 2 {
            break;
        }
        (separator, body) = (Some(body.as_bytes()[end]), &body[end + 1..]);
    }
    let Some(separator) = separator else { return false };
    let longest_run = body.split(['_', '-', '.']).map(str::len).max().unwrap_or(0);
    if !is_random(body) {
        return false;
    }
    let labels = &word[..word.len() - body.len()];
    let is_called_secret = words_of(labels).last().is_some_and(|last| {
        ["key", "apikey", "secret", "token", "pat", "sk", "api"].contains(&last.as_str())
    });
    let is_capitals = !labels.contains(char::is_lowercase);
    if is_called_secret || is_capitals && separator != b'.' {
        return body.len() >= 20 && (is_called_secret || longest_run >= 16);
    }
    if is_mixed_case(body) {
        return body.len() >= 24 && longest_run >= 14 && separator != b'.' || longest_run >= 32;
    }
    // Builds and containers are named by a word, a hyphen and a hash.
    let names_a_build =
        separator != b'_' && is_hash_like(body) && (labels.len() > 5 || [40, 64].contains(&longest_run));
    longest_run >= 30 && !names_a_build
}

fn is_one_case(label: &str) -> bool {
    !label.contains(char::is_lowercase) || !label.contains(char::is_uppercase)
}
