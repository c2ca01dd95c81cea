//! The keys that describe one endpoint, as the person wrote them.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Deserialize;

/// Keeps every sum of times far from overflow.
const LONGEST_TIME: Duration = Duration::from_secs(24 * 60 * 60);

/// A mistake in the settings: a word by which to find its line, and what is wrong there.
pub(crate) type Problem = (String, String);

/// One endpoint: an entry of `[model.routes]`, or the keys at the top of `[model]`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Route {
    pub(crate) enabled: Option<bool>,
    pub(crate) url: Option<Hidden>,
    pub(crate) api: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) key_file: Option<Hidden>,
    pub(crate) key_variable: Option<Hidden>,
    pub(crate) headers: BTreeMap<String, Hidden>,
    pub(crate) mode: Option<String>,
    pub(crate) timeout: Option<String>,
}

/// Text that holds a credential, or where one is easily pasted by mistake.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
pub(crate) struct Hidden(pub(crate) String);

impl fmt::Debug for Hidden {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("[hidden]")
    }
}

impl Route {
    pub(crate) fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }
}

pub(crate) fn length_of_time(key: &str, text: &str) -> Result<Duration, Problem> {
    let time = humantime::parse_duration(&text.to_lowercase()).ok();
    let advice = || format!("`{key}` must be a length of time up to a day, such as \"90s\" or \"2m\"");
    time.filter(|time| !time.is_zero() && *time <= LONGEST_TIME)
        .ok_or_else(|| (word_for(key, text), advice()))
}

/// The word by which to find a setting's line. Several tables may have the same key, so the value is better, unless it
/// is too short.
pub(crate) fn word_for(key: &str, value: &str) -> String {
    if value.trim().len() > 1 { value } else { key }.to_owned()
}
