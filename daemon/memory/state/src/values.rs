//! Learned values: those that a local tool printed, and that the agent then used.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::Arc;

use longhaul_record::Redacted;
use longhaul_record::text::{one_line, without_colours};
use serde::{Deserialize, Serialize};

use crate::part::{push_newest, take_where};
use crate::shapes::{Shape, mentions};

const VALUES_KEPT: usize = 60;
const OFFERS_KEPT: usize = 1024;
const OFFERS_OF_ONE_END: usize = 96;
/// How much is read from each end of an output, and from the start of what the agent wrote.
const SCAN_LIMIT: usize = 16 << 10;
const CONTEXT_BEFORE: usize = 48;
const CONTEXT_AFTER: usize = 28;
const ORIGIN_LENGTH: usize = 50;

/// The learned values, newest first.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Values(pub(crate) Vec<Value>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Value {
    pub(crate) value: Redacted,
    /// The value with the words around it, or with the name that a model gave it.
    pub(crate) shown: Redacted,
    /// The call that printed it, and that call's result.
    pub(crate) origin: Redacted,
    pub(crate) event: i64,
}

/// The values in recent output. One is learned if the agent goes on to use it. These are never stored.
#[derive(Debug, Clone, Default)]
pub(crate) struct Offers {
    by_key: HashMap<u64, Offer>,
    order: VecDeque<u64>,
}

#[derive(Debug, Clone)]
struct Offer {
    shown: Box<str>,
    value: Range<usize>,
    origin: Arc<str>,
    event: i64,
}

fn hashed(key: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(key)
}

impl Value {
    pub(crate) fn line(&self) -> String {
        // A path explains itself, so it is shown without the call that printed it.
        if self.origin.is_empty() || self.value.contains('/') && self.shown == self.value {
            format!("{} (#{})", self.shown, self.event)
        } else {
            format!("{} (#{}, from `{}`)", self.shown, self.event, self.origin)
        }
    }
}

impl Values {
    /// Adds a value, and returns whether it is new.
    pub(crate) fn learn(&mut self, value: Value) -> bool {
        let is_new = take_where(&mut self.0, |known| known.value == value.value).is_none();
        // One line often holds several values.
        let is_shown =
            self.0.iter().any(|known| known.event == value.event && known.shown.contains(&*value.value));
        if !is_shown {
            push_newest(&mut self.0, value, VALUES_KEPT);
        }
        is_new && !is_shown
    }
}

impl Offers {
    pub(crate) fn take_output(&mut self, event: i64, call: &Redacted, output: &Redacted) {
        let head = output.floor_char_boundary(SCAN_LIMIT);
        let tail = output.ceil_char_boundary(output.len().saturating_sub(SCAN_LIMIT)).max(head);
        let text = without_colours(&format!("{}\n{}", &output[..head], &output[tail..]));
        let given: HashSet<_> = mentions(&call[..call.floor_char_boundary(SCAN_LIMIT)])
            .into_iter()
            .map(|found| found.key)
            .collect();
        let mut found = mentions(&text);
        found.retain(|mention| !given.contains(&mention.key));
        if found.len() > 2 * OFFERS_OF_ONE_END {
            found.drain(OFFERS_OF_ONE_END..found.len() - OFFERS_OF_ONE_END);
        }
        let origin: Arc<str> = one_line(call, ORIGIN_LENGTH).into();
        for mention in found {
            let (before, value, after) =
                (&text[..mention.range.start], &text[mention.range.clone()], &text[mention.range.end..]);
            let (before, after) =
                if mention.shape == Shape::Path { ("", "") } else { (end_of(before), start_of(after)) };
            let shown = format!("{before}{value}{after}");
            // A line with a secret on it may hold another that was not recognised.
            let is_beside_secret = shown.contains("[reda") || shown.contains("cted]");
            let is_one_of_many_numbers = !shown.contains(char::is_alphabetic) && text.trim() != shown.trim();
            if is_beside_secret || is_one_of_many_numbers && mention.shape == Shape::Number {
                continue;
            }
            let key = hashed(&mention.key);
            let value = before.len()..before.len() + value.len();
            let offer = Offer { shown: shown.into(), value, origin: origin.clone(), event };
            if self.by_key.insert(key, offer).is_none() {
                self.order.push_back(key);
            }
        }
        for key in self.order.drain(..self.order.len().saturating_sub(OFFERS_KEPT)) {
            self.by_key.remove(&key);
        }
    }

    /// The offered values that the agent's own text uses.
    pub(crate) fn used_in(&self, text: &str) -> Vec<Value> {
        if self.by_key.is_empty() {
            return Vec::new();
        }
        let used = mentions(&text[..text.floor_char_boundary(SCAN_LIMIT)]);
        let value = |offer: &Offer| {
            // Since it was offered, it may have turned out to be a secret.
            let shown = Some(Redacted::new(&offer.shown)).filter(|shown| **shown == *offer.shown)?;
            let origin = Redacted::new(&offer.origin);
            Some(Value {
                value: shown.part(offer.value.clone()),
                shown: shown.one_line(240),
                origin,
                event: offer.event,
            })
        };
        used.iter()
            .filter_map(|mention| value(self.by_key.get(&hashed(&mention.key))?))
            .take(VALUES_KEPT / 4)
            .collect()
    }
}

/// The last words of the last line.
fn end_of(text: &str) -> &str {
    let start = text.ceil_char_boundary(text.len().saturating_sub(CONTEXT_BEFORE));
    match text[start..].rsplit_once('\n') {
        Some((_, line)) => line,
        None if start == 0 => text,
        None => text[start..].split_once(' ').map_or(&text[start..], |(_, words)| words),
    }
}

/// The first words of the first line.
fn start_of(text: &str) -> &str {
    let near = &text[..text.floor_char_boundary(CONTEXT_AFTER)];
    near.split_once('\n')
        .or_else(|| near.rsplit_once(' ').filter(|_| near.len() < text.len()))
        .map_or(near, |(words, _)| words)
}
