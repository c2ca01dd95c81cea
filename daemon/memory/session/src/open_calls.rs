//! The calls that were let through and have no result yet.

use std::collections::HashMap;
use std::ops::Range;

use longhaul_record::text::digest;
use longhaul_record::{Detail, Report, ToolCall};
use longhaul_verdict::Consequences;

use crate::writers::Writing;

/// How long a host may take to report a call that has ended, in milliseconds.
const REPORTING_DELAY: i64 = 500;
/// The delay that is allowed after a prompt. It is short because the person was there until the call began.
const REPORTING_DELAY_AFTER_PROMPT: i64 = 100;

/// A session's open calls, by their [`fingerprint`].
#[derive(Default)]
pub struct OpenCalls(pub(crate) HashMap<String, OpenCall>);

pub(crate) struct OpenCall {
    /// The host's id for the call, on hosts that give one.
    pub(crate) id: Option<String>,
    pub(crate) subagent: Option<String>,
    /// The event that proposed it.
    pub(crate) event: i64,
    pub(crate) started: i64,
    pub(crate) consequences: Consequences,
    /// Longhaul put it to the host's prompt. Its consequences apply only once a result shows that it ran.
    pub(crate) was_asked: bool,
    /// The host opened a prompt of its own while the call was open.
    pub(crate) was_prompted: bool,
    /// While this is held, other sessions see that the call may be changing files.
    pub(crate) _writing: Option<Writing>,
}

/// A name that pairs a result with its call, whether or not the host gives calls an id.
pub fn fingerprint(call: &ToolCall) -> String {
    digest(&format!("{:?} {}", call.id, call.call.text()))
}

impl OpenCalls {
    /// Whether every call has had its result.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the call with this [`fingerprint`] is open.
    pub fn has_fingerprint(&self, fingerprint: &str) -> bool {
        self.0.contains_key(fingerprint)
    }

    /// Whether the call that the host knows by this id is open.
    pub fn has_id(&self, id: &str) -> bool {
        self.with_id(id).is_some()
    }

    /// The subagent that made the open call with this id, if a subagent did.
    pub fn subagent_calling(&self, id: &str) -> Option<String> {
        self.with_id(id)?.subagent.clone()
    }

    fn with_id(&self, id: &str) -> Option<&OpenCall> {
        self.0.values().find(|call| call.id.as_deref() == Some(id))
    }
}

impl OpenCall {
    /// When the call really ran, given the `report` of its result at `now`, if that can be told.
    ///
    /// A prompt may have been open long before the call ran, while the person went on editing files.
    pub(crate) fn running_time(&self, report: &Report, now: i64) -> Option<Range<i64>> {
        let has_waited = self.was_asked || self.was_prompted;
        let delay = if has_waited { REPORTING_DELAY_AFTER_PROMPT } else { REPORTING_DELAY };
        let duration = report.details.iter().find_map(|detail| match detail {
            Detail::RanFor { milliseconds } => Some(*milliseconds),
            _ => None,
        });
        match duration {
            Some(duration) => Some(self.started.max((now - delay).saturating_sub(duration))..now),
            None if has_waited => None,
            None => Some(self.started..now),
        }
    }
}
