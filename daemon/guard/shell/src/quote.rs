//! Writing text as one shell word.

use std::borrow::Cow;

/// Quotes `text` so that a shell reads it as one word with exactly that value.
pub fn quote(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+./:@%,=".contains(&byte);
    // zsh expands a leading `=`, and a leading `name=` would be an assignment in first place.
    let assigns = text.split_once('=').is_some_and(|(name, _)| !name.starts_with('-'));
    if !text.is_empty() && !assigns && text.bytes().all(is_plain) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
    }
}
