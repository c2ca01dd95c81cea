//! The calls in a transcript that have no result yet.

use std::collections::VecDeque;

use longhaul_record::ToolCall;
use serde_json::Value;

/// Past either, the oldest is forgotten.
const CALLS_LIMIT: usize = 1024;
const BYTES_LIMIT: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Waiting {
    calls: VecDeque<Proposed>,
    bytes: usize,
}

pub(crate) struct Proposed {
    pub(crate) call: ToolCall,
    /// What the dialect will need of its arguments, beyond the call itself.
    pub(crate) input: Value,
    /// Where its line starts, and its share of that line.
    pub(crate) offset: u64,
    pub(crate) bytes: usize,
}

impl Waiting {
    pub(crate) fn add(&mut self, proposed: Proposed) {
        self.bytes += proposed.bytes;
        self.calls.push_back(proposed);
        while self.calls.len() > CALLS_LIMIT || self.bytes > BYTES_LIMIT {
            self.take_first(|_| true);
        }
    }

    pub(crate) fn take(&mut self, id: Option<&str>) -> Option<Proposed> {
        self.take_first(|proposed| proposed.call.id.as_deref() == id)
    }

    pub(crate) fn take_first(&mut self, is_it: impl Fn(&Proposed) -> bool) -> Option<Proposed> {
        self.calls.remove(self.calls.iter().position(is_it)?).inspect(|proposed| self.bytes -= proposed.bytes)
    }

    pub(crate) fn since(&self) -> Option<u64> {
        self.calls.front().map(|proposed| proposed.offset)
    }
}
