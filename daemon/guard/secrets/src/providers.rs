//! Finds the keys that are recognised for certain by their provider's format.
//!
//! A hit stops a commit and taints a session, so this errs towards no, where the redactor errs towards yes.

use std::ops::Range;

use crate::sample::is_sample;
use crate::words::long_words;

/// A key, and who issues keys of its format.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProviderKey {
    /// Where the key stands in the text, in bytes.
    pub range: Range<usize>,
    /// A lower-case name such as `github`, or `private key`.
    pub provider: &'static str,
}

/// No format is shorter.
const SHORTEST_KEY: usize = 20;
/// The body of the smallest private key, an Ed25519 one, has this many characters.
const SHORTEST_KEY_BODY: usize = 64;
/// How much of a private key is read. A key of 16,384 bits fits.
const KEY_BLOCK_LIMIT: usize = 16 << 10;

/// Google's API keys have one format, whether they pay for a model or stand in every copy of a page or an app.
/// One of these words near the key marks the second kind.
const SIGNS_OF_A_PUBLIC_KEY: &str = "firebase authdomain auth_domain current_key gcm_sender_id googleapis.com/maps \
    maps.google android.geo innertube youtube <script <iframe _public_ vite_ react_app_";
/// How many bytes on each side of a key are near it.
const NEARBY: usize = 400;

/// The characters that follow a prefix.
#[derive(Clone, Copy)]
enum Alphabet {
    Hex,
    Base32,
    Capitals,
    Alphanumeric,
    /// Letters, digits, `_` and `-`.
    UrlSafe,
    /// As `UrlSafe`, in parts that dots divide.
    Dotted,
}
use Alphabet::{Alphanumeric, Base32, Capitals, Dotted, Hex, UrlSafe};

/// The provider, its prefixes, and the alphabet, least length and greatest length of what follows them.
/// `tests/providers.rs` has an example of each provider.
const FORMATS: &[(&str, &[&str], Alphabet, usize, usize)] = &[
    ("1password", &["ops_eyJ"], UrlSafe, 200, 2000),
    ("age", &["AGE-SECRET-KEY-1"], Capitals, 58, 58),
    ("anthropic", &["sk-ant-"], UrlSafe, 80, 140),
    ("atlassian", &["ATATT3"], UrlSafe, 150, 250),
    // `ASIA` is left out: it names a temporary key, and stands in every presigned address.
    ("aws", &["AKIA"], Base32, 16, 16),
    ("brevo", &["xkeysib-"], UrlSafe, 81, 81),
    ("databricks", &["dapi"], Hex, 32, 32),
    ("digitalocean", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64, 64),
    ("docker", &["dckr_pat_", "dckr_oat_"], UrlSafe, 27, 36),
    ("doppler", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], Dotted, 40, 80),
    ("figma", &["figd_"], UrlSafe, 40, 44),
    ("github", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alphanumeric, 36, 76),
    ("github", &["github_pat_"], UrlSafe, 82, 82),
    ("gitlab", &["glpat-", "glrt-", "gldt-", "glptt-", "gloas-"], Dotted, 20, 320),
    ("google", &["AIza"], UrlSafe, 35, 35),
    ("google", &["GOCSPX-"], UrlSafe, 28, 28),
    ("google", &["ya29."], Dotted, 60, 2000),
    ("grafana", &["glsa_"], UrlSafe, 41, 41),
    ("groq", &["gsk_"], Alphanumeric, 52, 52),
    ("hugging face", &["hf_"], Alphanumeric, 34, 34),
    ("linear", &["lin_api_"], Alphanumeric, 40, 40),
    ("netlify", &["nfp_"], Alphanumeric, 36, 36),
    ("notion", &["ntn_"], Alphanumeric, 46, 46),
    ("npm", &["npm_"], Alphanumeric, 36, 36),
    ("openai", &["sk-proj-", "sk-svcacct-", "sk-admin-"], UrlSafe, 48, 200),
    ("openai", &["sk-"], Alphanumeric, 48, 48),
    ("openrouter", &["sk-or-v1-"], Hex, 64, 64),
    ("perplexity", &["pplx-"], Alphanumeric, 48, 48),
    ("planetscale", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], UrlSafe, 32, 64),
    ("postman", &["PMAK-"], UrlSafe, 59, 59),
    ("pulumi", &["pul-"], Hex, 40, 40),
    ("pypi", &["pypi-AgE"], UrlSafe, 60, 1000),
    ("replicate", &["r8_"], Alphanumeric, 37, 37),
    ("rubygems", &["rubygems_"], Hex, 48, 48),
    ("sendgrid", &["SG."], Dotted, 66, 66),
    ("sentry", &["sntryu_"], Hex, 64, 64),
    ("shopify", &["shpat_", "shpss_", "shpca_", "shppa_"], Hex, 32, 32),
    ("slack", &["xoxb-", "xoxp-", "xoxe-", "xapp-"], UrlSafe, 40, 250),
    ("square", &["sq0atp-", "sq0csp-"], UrlSafe, 22, 43),
    ("stripe", &["sk_live_"], Alphanumeric, 24, 250),
    ("stripe", &["rk_live_"], Alphanumeric, 24, 250),
    ("supabase", &["sbp_"], Hex, 40, 40),
    ("supabase", &["sb_secret_"], UrlSafe, 31, 40),
    ("tailscale", &["tskey-"], UrlSafe, 36, 100),
    ("vault", &["hvs.", "hvb."], UrlSafe, 24, 400),
    ("xai", &["xai-"], Alphanumeric, 80, 80),
];

/// For each byte, whether some prefix starts with it.
const STARTS_A_PREFIX: [bool; 256] = {
    let (mut starts, mut format) = ([false; 256], 0);
    while format < FORMATS.len() {
        // The prefixes of one format all start alike.
        starts[FORMATS[format].1[0].as_bytes()[0] as usize] = true;
        format += 1;
    }
    starts
};

/// The keys in `text` that have a provider's format, in order. Samples, publishable keys and keys for a test mode are
/// left out. It neither uses nor adds to what is [`crate::known`].
pub fn provider_keys_in(text: &str) -> Vec<ProviderKey> {
    let mut keys = private_keys_in(text);
    let blocks = keys.len();
    for word in long_words(text.as_bytes(), SHORTEST_KEY, |byte| Dotted.has(byte)) {
        let next_block = keys[..blocks].partition_point(|block| block.range.end <= word.start);
        if !keys[next_block..blocks].first().is_some_and(|block| block.range.contains(&word.start)) {
            keys.extend(key_in_word(text, word));
        }
    }
    keys.sort_by_key(|key| key.range.start);
    keys
}

/// Whether `word` starts with a key in some provider's format.
pub(crate) fn has_format(word: &str) -> bool {
    let length = word.bytes().take_while(|&byte| Dotted.has(byte)).count();
    length >= SHORTEST_KEY && key_in_word(word, 0..length).is_some()
}

fn key_in_word(text: &str, Range { mut start, end }: Range<usize>) -> Option<ProviderKey> {
    let before = &text[..start];
    if before.ends_with('\\') && text[start..].starts_with(['n', 'r', 't']) {
        start += 1;
    } else if before.ends_with("\x1b[") {
        start += text[start..end].find('m')? + 1;
    } else if before.ends_with('%') {
        start += 2;
    }
    // Base64 holds every short prefix by chance.
    if before.ends_with('+') && before.trim_end_matches('+').ends_with(char::is_alphanumeric) {
        return None;
    }
    let word = text[start..end].trim_start_matches(['-', '.']);
    let start = end - word.len();
    if !word.bytes().next().is_some_and(|first| STARTS_A_PREFIX[usize::from(first)]) {
        return None;
    }
    FORMATS.iter().find_map(|&(provider, prefixes, alphabet, least, greatest)| {
        let rest = prefixes.iter().find_map(|prefix| word.strip_prefix(prefix))?;
        let body = rest[..rest.bytes().take_while(|&byte| alphabet.has(byte)).count()].trim_end_matches('.');
        let goes_on =
            rest[body.len()..].starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_');
        // The name of an AWS key is no secret in a signed request, which holds it before a date.
        let is_signed =
            provider == "aws" && (text[end..].starts_with("/20") || text[end..].starts_with("%2F"));
        let is_key = (least..=greatest).contains(&body.len()) && !goes_on && !is_signed && !is_sample(body);
        let range = start..end - rest.len() + body.len();
        (is_key && !is_public_google_key(text, &range)).then_some(ProviderKey { range, provider })
    })
}

fn is_public_google_key(text: &str, key: &Range<usize>) -> bool {
    if !text[key.start..].starts_with("AIza") {
        return false;
    }
    let start = text.floor_char_boundary(key.start.saturating_sub(NEARBY));
    let nearby = text[start..text.floor_char_boundary(key.end + NEARBY)].to_lowercase();
    let name = nearby.split("aiza").next().and_then(|before| before.rsplit('\n').next()).unwrap_or_default();
    !name.contains("gemini") && SIGNS_OF_A_PUBLIC_KEY.split_whitespace().any(|sign| nearby.contains(sign))
}

fn private_keys_in(text: &str) -> Vec<ProviderKey> {
    let mut keys = Vec::new();
    if !text.contains("PRIVATE KEY") {
        return keys;
    }
    for (start, opening) in text.match_indices("-----BEGIN ") {
        let rest = &text[start + opening.len()..text.floor_char_boundary(start + KEY_BLOCK_LIMIT)];
        let Some((label, rest)) = rest.split_once("-----") else { continue };
        if !label.trim_end_matches(" BLOCK").ends_with("PRIVATE KEY") || label.contains('\n') {
            continue;
        }
        let block = rest.split("-----").next().unwrap_or(rest);
        let runs = block.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
        let mut lines = runs.filter(|run| run.len() >= 40).peekable();
        let offset = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
        // Only headers, such as those of an encrypted key, stand between the label and the body.
        if lines.peek().is_none_or(|first| offset(first) - offset(block) > 200) {
            continue;
        }
        let lines: Vec<_> = lines.collect();
        let is_whole = lines.iter().map(|line| line.len()).sum::<usize>() >= SHORTEST_KEY_BODY;
        let is_abridged = block.contains("...") || block.contains('…');
        if let Some(last) = lines.last()
            && is_whole
            && !is_abridged
            && lines.iter().any(|line| !is_sample(line))
        {
            keys.push(ProviderKey { range: start..offset(last) + last.len(), provider: "private key" });
        }
    }
    keys
}

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hex => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
            Base32 => matches!(byte, b'A'..=b'Z' | b'2'..=b'7'),
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            UrlSafe => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'),
            Dotted => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'),
        }
    }
}
