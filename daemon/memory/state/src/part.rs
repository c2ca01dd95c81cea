//! The state is stored in parts, so that a call rewrites only what it changed.

use std::ops::Deref;

use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Debug, Clone, Default)]
pub(crate) struct Part<T> {
    value: T,
    is_changed: bool,
}

impl<T> Part<T> {
    pub(crate) fn change(&mut self) -> &mut T {
        self.is_changed = true;
        &mut self.value
    }
}

impl<T> Deref for Part<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

pub(crate) trait Stored {
    fn json(&self) -> String;
    fn is_changed(&mut self) -> &mut bool;
    fn load(&mut self, json: &str) -> serde_json::Result<()>;
}

impl<T: Serialize + DeserializeOwned> Stored for Part<T> {
    fn json(&self) -> String {
        serde_json::to_string(&self.value).unwrap_or_default()
    }

    fn is_changed(&mut self) -> &mut bool {
        &mut self.is_changed
    }

    fn load(&mut self, json: &str) -> serde_json::Result<()> {
        serde_json::from_str(json).map(|value| self.value = value)
    }
}

/// Adds to a list that is kept newest first.
pub(crate) fn push_newest<T>(list: &mut Vec<T>, item: T, kept: usize) {
    list.insert(0, item);
    list.truncate(kept);
}

/// Takes out the item that is about to be replaced.
pub(crate) fn take_where<T>(list: &mut Vec<T>, is_it: impl Fn(&T) -> bool) -> Option<T> {
    list.iter().position(is_it).map(|position| list.remove(position))
}
