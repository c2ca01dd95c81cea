//! Converts between paths and the URIs of SARIF and of language servers.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn from_path(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}

/// A relative reference gives a relative path. Another scheme or another host gives nothing.
pub(crate) fn to_path(uri: &str) -> Option<String> {
    let path = match split_scheme(uri) {
        None => uri,
        Some((scheme, _)) if !scheme.eq_ignore_ascii_case("file") => return None,
        Some((_, rest)) => match rest.strip_prefix("//") {
            Some(rest) => {
                Some(rest.strip_prefix("localhost").unwrap_or(rest)).filter(|path| path.starts_with('/'))?
            }
            None => rest,
        },
    };
    Some(percent_decode_str(path).decode_utf8().ok()?.into_owned())
}

pub(crate) fn is_absolute(uri: &str) -> bool {
    uri.starts_with('/') || split_scheme(uri).is_some()
}

fn split_scheme(uri: &str) -> Option<(&str, &str)> {
    uri.split_once(':').filter(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    })
}
