//! Reads a host's settings, within a limit.

use std::io::{ErrorKind, Read};
use std::path::Path;

use longhaul_system::text::decode_utf8;
use serde_json::{Map, Value, json};

use crate::json;

const FILE_LIMIT: usize = 16 << 20;

/// Why a settings file that exists cannot be read.
pub(crate) enum Unusable {
    TooLarge,
    Broken,
}

/// How a host reads the text of a settings file.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Syntax {
    /// JSON that may start with a byte order mark or be blank. Of two equal keys, the later counts.
    Json,
    /// JSON with comments, and with no byte order mark. Of two equal keys, the later counts.
    CommentedJson,
    /// JSON with no byte order mark, and no key twice.
    StrictJson,
    Toml,
    /// Lines of `NAME=VALUE`, which are read as a table named `env`.
    Variables,
}

impl Syntax {
    /// The table of settings, or `None` when the host would not take the text.
    pub(crate) fn read(self, text: &str) -> Option<Value> {
        let settings: Value = match self {
            Self::Json if decode_utf8(text.as_bytes()).trim().is_empty() => json!({}),
            Self::Json => json::parse(text.as_bytes()).ok()?,
            Self::CommentedJson => {
                // The comments of a JavaScript host do not start with `#`, as the library's also may.
                let stripper = json_comments::CommentSettings::c_style().strip_comments(text.as_bytes());
                serde_json::from_reader(stripper).ok()?
            }
            Self::StrictJson => {
                // Each colon follows a key, so there are more colons than parsed keys if a key is repeated.
                let colons = json::count_punctuation(text.as_bytes(), b":");
                serde_json::from_str(text).ok().filter(|value| keys_in(value) == colons)?
            }
            Self::Toml => toml::from_str(text).ok()?,
            Self::Variables => {
                json!({"env": decode_utf8(text.as_bytes()).lines().filter_map(assignment).collect::<Map<_, _>>()})
            }
        };
        settings.is_object().then_some(settings)
    }

    /// The settings in a file, which has none if it is missing. `None` when the host would not take it.
    pub(crate) fn load(self, file: &Path) -> Option<Value> {
        bytes_of(file).ok()?.map_or(Some(Value::Null), |bytes| self.read(&String::from_utf8_lossy(&bytes)))
    }
}

fn assignment(line: &str) -> Option<(String, Value)> {
    let (name, value) = line.split_once(['=', ':']).filter(|_| !line.trim_start().starts_with('#'))?;
    let value = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
    Some((name.split_whitespace().last()?.to_owned(), value.into()))
}

fn keys_in(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.len() + fields.values().map(keys_in).sum::<usize>(),
        Value::Array(elements) => elements.iter().map(keys_in).sum(),
        _ => 0,
    }
}

/// Reads a JSON file. One that does not exist holds no settings, and gives null.
pub(crate) fn load(file: &Path) -> Result<Value, Unusable> {
    bytes_of(file)?.map_or(Ok(Value::Null), |bytes| json::parse(&bytes).map_err(|_| Unusable::Broken))
}

/// Reads a JSON file that may have comments. One that cannot be read gives null.
pub(crate) fn load_commented(file: &Path) -> Value {
    let (bytes, mut plain) = (bytes_of(file).ok().flatten().unwrap_or_default(), Vec::new());
    _ = json_comments::StripComments::new(bytes.as_slice()).read_to_end(&mut plain);
    json::parse(&plain).unwrap_or_default()
}

fn bytes_of(file: &Path) -> Result<Option<Vec<u8>>, Unusable> {
    match longhaul_system::files::read(file, FILE_LIMIT) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(Unusable::TooLarge),
        Err(_) => Err(Unusable::Broken),
    }
}
