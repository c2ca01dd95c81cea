//! The answer when there is none from the daemon: a tool call is refused, and the rest goes on with a warning.

use std::fmt;

use longhaul_connect::hosts::{EVENT_KEYS, TOOL_CALL_EVENTS};
use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};

use crate::output::{print, refuse};

/// Why there is no verdict, and what the person can do about it.
pub(crate) struct NoVerdict {
    cause: String,
    fix: &'static str,
}

impl NoVerdict {
    pub(crate) fn new(cause: impl ToString, fix: &'static str) -> Self {
        Self { cause: cause.to_string(), fix }
    }
}

/// Answers the host and returns the exit status. A payload whose event cannot be told may be a tool call.
pub(crate) fn answer(payload: &[u8], NoVerdict { cause, fix }: &NoVerdict) -> u8 {
    let cause = cause.replace(char::is_control, " ");
    if event_of(payload).is_none_or(|event| TOOL_CALL_EVENTS.contains(&event.as_str())) {
        return refuse(&format!(
            "Longhaul could not judge this call, so it is refused: {cause}.\nFor the person: {fix}."
        ));
    }
    let warning = format!("Longhaul missed this event: {cause}. {fix}.");
    print(format!("{}\n", serde_json::json!({ "systemMessage": warning })).as_bytes())
}

/// The event's name, even in a payload that is cut short after it.
fn event_of(payload: &[u8]) -> Option<String> {
    struct Finder<'f>(&'f mut Option<String>);

    impl<'de> Visitor<'de> for Finder<'_> {
        type Value = ();

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("an object")
        }

        fn visit_map<M: MapAccess<'de>>(self, mut fields: M) -> Result<(), M::Error> {
            while let Some(key) = fields.next_key::<String>()? {
                if EVENT_KEYS.contains(&key.as_str()) {
                    *self.0 = Some(fields.next_value()?);
                    break;
                }
                fields.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut event = None;
    _ = serde_json::Deserializer::from_slice(payload).deserialize_map(Finder(&mut event));
    event
}
