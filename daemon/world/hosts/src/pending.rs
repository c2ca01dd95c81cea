//! The calls in a transcript that have no result yet.

use std::collections::VecDeque;

use longhaul_record::ToolCall;
use serde_json::Value;

/// When there are more calls than this, or they take more bytes than the next limit, the oldest is forgotten.
const CALLS_LIMIT: usize = 1024;
const BYTES_LIMIT: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct PendingCalls {
    calls: VecDeque<PendingCall>,
    bytes: usize,
}

pub(crate) struct PendingCall {
    pub(crate) call: ToolCall,
    /// What the parser will need of its arguments when the result comes, beyond the call itself.
    pub(crate) input: Value,
    /// Where its line starts in the transcript.
    pub(crate) offset: u64,
    /// Its share of the length of that line.
    pub(crate) bytes: usize,
}

impl PendingCalls {
    pub(crate) fn add(&mut self, pending: PendingCall) {
        self.bytes += pending.bytes;
        self.calls.push_back(pending);
        while self.calls.len() > CALLS_LIMIT || self.bytes > BYTES_LIMIT {
            self.take_first(|_| true);
        }
    }

    pub(crate) fn take(&mut self, id: Option<&str>) -> Option<PendingCall> {
        self.take_first(|pending| pending.call.id.as_deref() == id)
    }

    pub(crate) fn take_first(&mut self, is_wanted: impl Fn(&PendingCall) -> bool) -> Option<PendingCall> {
        self.calls
            .remove(self.calls.iter().position(is_wanted)?)
            .inspect(|pending| self.bytes -= pending.bytes)
    }

    /// The offset of the line of the oldest call.
    pub(crate) fn since(&self) -> Option<u64> {
        self.calls.front().map(|pending| pending.offset)
    }
}
