//! Reads an endpoint's key. It is read for each job, so a new one needs no restart.

use std::path::Path;

use crate::Failure;
use crate::locality::under_home;
use crate::route::{Hidden, Problem};

const KEY_LIMIT: usize = 16 << 10;

pub(crate) struct KeySource {
    file: Option<String>,
    variable: Option<String>,
}

impl KeySource {
    pub(crate) fn new(file: Option<Hidden>, variable: Option<Hidden>) -> Result<Self, Problem> {
        let (file, variable) = (file.map(|file| file.0), variable.map(|variable| variable.0));
        if file.as_ref().is_some_and(|file| !file.starts_with("~/") && !Path::new(file).is_absolute()) {
            return Err(("key_file".into(), "`key_file` must be a path that starts with `/` or `~/`".into()));
        }
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        if variable.as_ref().is_some_and(|name| !is_name(name)) {
            return Err(("key_variable".into(), "`key_variable` must be the name of a variable".into()));
        }
        Ok(Self { file, variable })
    }

    /// Reads the key from its file, or else from its variable. Returns `None` when the endpoint takes no key.
    pub(crate) fn read(&self, home: &Path) -> Result<Option<String>, Failure> {
        if self.file.is_none() && self.variable.is_none() {
            return Ok(None);
        }
        let from_file = self.file.as_ref().and_then(|file| key_in(&small_file(&under_home(file, home))?));
        let from_variable = || key_in(&std::env::var(self.variable.as_ref()?).ok()?);
        from_file.or_else(from_variable).map(Some).ok_or(Failure::NoKey)
    }
}

fn small_file(path: &Path) -> Option<String> {
    Some(
        longhaul_system::text::decode(&longhaul_system::files::read(path, KEY_LIMIT).ok()?)
            .ok()?
            .into_owned(),
    )
}

fn key_in(text: &str) -> Option<String> {
    let key = text.trim();
    (!key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic())).then(|| key.to_owned())
}
