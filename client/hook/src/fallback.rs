//! The answer when there is none from the daemon: a tool call is refused, and the rest goes on with a warning.

use std::fmt;

use serde::de::{Deserializer as _, IgnoredAny, MapAccess, Visitor};

use crate::{Trouble, print, refuse};

/// Each host's name for the moment before a tool runs.
const TOOL_CALL_EVENTS: [&str; 3] = ["PreToolUse", "BeforeTool", "tool_call"];

pub(crate) fn answer(payload: &[u8], trouble: &Trouble) -> u8 {
    let Trouble { cause, fix } = trouble;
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
                // pi calls it `type`, a key that no other host has.
                if key == "hook_event_name" || key == "type" {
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
