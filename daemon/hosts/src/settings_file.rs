//! Reads a host's settings, within a limit.

use std::io::{ErrorKind, Read};
use std::path::Path;

use serde_json::Value;

use crate::json;

const FILE_LIMIT: usize = 16 << 20;

pub(crate) enum Unusable {
    TooLarge,
    Broken,
}

/// A file that does not exist holds no settings.
pub(crate) fn load(file: &Path) -> Result<Value, Unusable> {
    bytes_of(file)?.map_or(Ok(Value::Null), |bytes| json::parse(&bytes).map_err(|_| Unusable::Broken))
}

/// Null when it cannot be read.
pub(crate) fn load_commented(file: &Path) -> Value {
    let (bytes, mut plain) = (bytes_of(file).ok().flatten().unwrap_or_default(), Vec::new());
    _ = json_comments::StripComments::new(bytes.as_slice()).read_to_end(&mut plain);
    json::parse(&plain).unwrap_or_default()
}

/// Null when it cannot be read.
pub(crate) fn load_toml(file: &Path) -> Value {
    toml::from_slice(&bytes_of(file).ok().flatten().unwrap_or_default()).unwrap_or_default()
}

fn bytes_of(file: &Path) -> Result<Option<Vec<u8>>, Unusable> {
    match longhaul_system::files::read(file, FILE_LIMIT) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(Unusable::TooLarge),
        Err(_) => Err(Unusable::Broken),
    }
}
