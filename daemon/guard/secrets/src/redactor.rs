//! Removes the secrets that patterns find together with those seen before.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use parking_lot::{Mutex, RwLock};

use crate::colours::{ESCAPE, as_shown, spaced_out};
use crate::known::candidates::Candidates;
use crate::known::fingerprint::{Certainty, Fingerprint, Learned, Signature};
use crate::known::index::{Index, LIMIT};
use crate::known::ordinary;
use crate::secret_file::{is_unmistakable, sure_values};
use crate::{REDACTED, likely_hits, merged, pattern_hits, provider_keys_in, without_colours};

/// Removing one secret can uncover another, such as a short one that was glued to it.
const MOST_ROUNDS: usize = 4;

/// A redactor with a memory of its own. [`crate::redact`] and [`crate::known`] share one for the whole process.
#[derive(Default)]
pub struct Redactor {
    memory: RwLock<Memory>,
    /// The values that [`Self::take_learned`] has yet to collect. Where both locks are held, `memory` is taken first.
    uncollected: Mutex<VecDeque<Learned>>,
}

impl Redactor {
    /// Removes the secrets in `text`, and remembers the distinctive ones. See [`crate::redact`].
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !text.contains(ESCAPE) {
            return self.remove(text, self.hits_learned(text));
        }
        // Coloured text is read as it is written, with its codes as spaces, and as it is shown.
        let (mut written, shown) = (self.hits(text), without_colours(text));
        written.extend(spaced_out(text).iter().flat_map(|spaced| self.hits_learned(spaced)));
        let found = [as_shown(text, merged(written)), self.hits_learned(&shown)].concat();
        // Only a text that holds a secret loses its colours.
        if found.is_empty() { Cow::Borrowed(text) } else { self.remove(&shown, found).into_owned().into() }
    }

    /// Redacts the words of a rule. See [`crate::redact_sparing_names`].
    pub fn redact_sparing_names<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let redacted = self.redact(text);
        if redacted == text || text.contains(ESCAPE) {
            return redacted;
        }
        let mut known = Vec::new();
        self.memory.read().all.find(text, &mut known);
        let given = likely_hits(text);
        let given_values: HashSet<_> = given.iter().map(|range| &text[range.clone()]).collect();
        let (names, secrets): (Vec<_>, Vec<_>) = known.into_iter().partition(|range| {
            ordinary::stands_as_name(text, range.clone()) && !given_values.contains(&text[range.clone()])
        });
        if names.is_empty() { redacted } else { without(text, merged([given, secrets].concat())).into() }
    }

    fn remove<'a>(&self, text: &'a str, mut found: Vec<Range<usize>>) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for _ in 0..MOST_ROUNDS {
            if found.is_empty() {
                break;
            }
            text = Cow::Owned(without(&text, merged(found)));
            // Reading the changed lines first spares a long text a second pass that would find nothing.
            let changed: String = text.split_inclusive('\n').filter(|line| line.contains(REDACTED)).collect();
            found = if self.hits(&changed).is_empty() { Vec::new() } else { self.hits(&text) };
        }
        text
    }

    /// Starts from the fingerprints of an earlier run. See [`crate::known::restore`].
    pub fn restore(&self, salt: [u8; 16], fingerprints: impl IntoIterator<Item = Fingerprint>) {
        let mut restored = Memory { all: Index::new(salt), sure: Index::new(salt) };
        for (signature, certainty) in
            fingerprints.into_iter().filter_map(|stored| Signature::decoded(&stored))
        {
            restored.insert(signature, certainty);
        }
        let mut memory = self.memory.write();
        *memory = restored;
        for earlier in self.take_learned() {
            self.insert(&mut memory, &earlier.value, earlier.certainty);
        }
    }

    /// The values that are new since the last call.
    pub fn take_learned(&self) -> Vec<Learned> {
        std::mem::take(&mut *self.uncollected.lock()).into()
    }

    /// Remembers the secrets in what a secret file or a store printed.
    pub fn learn_output_of_secret_source(&self, text: &str) {
        let hits = pattern_hits(text);
        let candidates = Candidates::of_secret_source(text, &hits);
        let sure = sure_values(text, &candidates, hits);
        self.remember(candidates.values, |value| sure.contains(&value));
    }

    /// Remembers what a generator of random secrets printed.
    pub fn learn_output_of_generator(&self, text: &str) {
        self.remember(Candidates::of_generator(text).values, |_| false);
    }

    /// Remembers `value` whatever it looks like, if it has at least four bytes.
    pub fn learn(&self, value: &str) {
        self.remember(Candidates::of_named(value).values, is_unmistakable);
    }

    /// Whether `text` holds a value that is surely a secret. See [`crate::known::occurs_in`].
    pub fn occurs_in(&self, text: &str) -> bool {
        let mut found = Vec::new();
        self.memory.read().sure.find(text, &mut found);
        !found.is_empty()
    }

    fn hits(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = likely_hits(text);
        self.memory.read().all.find(text, &mut found);
        found
    }

    /// Like [`Self::hits`], but first remembers the distinctive secrets, so that their other occurrences are found too.
    fn hits_learned(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = likely_hits(text);
        self.remember(Candidates::of_secrets(text, &found).values, |value| {
            !provider_keys_in(value).is_empty()
        });
        self.memory.read().all.find(text, &mut found);
        found
    }

    fn remember(&self, values: Vec<&str>, is_sure: impl Fn(&str) -> bool) {
        for value in values {
            let certainty = if is_sure(value) { Certainty::Sure } else { Certainty::Likely };
            // The write lock waits for every scan under way, so it is taken only for something new.
            let is_new = self.memory.read().lacks(value, certainty);
            if is_new {
                self.insert(&mut self.memory.write(), value, certainty);
            }
        }
    }

    fn insert(&self, memory: &mut Memory, value: &str, certainty: Certainty) {
        if let Some(signature) = memory.all.signature(value)
            && memory.insert(signature, certainty)
        {
            let mut uncollected = self.uncollected.lock();
            if uncollected.len() == LIMIT {
                uncollected.pop_front();
            }
            let fingerprint = signature.encoded(certainty);
            uncollected.push_back(Learned { fingerprint, value: value.to_owned(), certainty });
        }
    }
}

#[derive(Default)]
struct Memory {
    all: Index,
    /// The values that are surely secrets. They are in `all` too.
    sure: Index,
}

impl Memory {
    fn lacks(&self, value: &str, certainty: Certainty) -> bool {
        let index = if certainty == Certainty::Sure { &self.sure } else { &self.all };
        index.signature(value).is_some_and(|signature| !index.contains(&signature))
    }

    /// Adds a fingerprint. Returns whether the value is new, or is now known more surely.
    fn insert(&mut self, signature: Signature, certainty: Certainty) -> bool {
        let is_newly_sure = certainty == Certainty::Sure && self.sure.insert(signature);
        self.all.insert(signature) || is_newly_sure
    }
}

/// The text with [`REDACTED`] in place of each of the ranges, which are sorted and do not overlap.
pub(crate) fn without(text: &str, secrets: Vec<Range<usize>>) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        redacted.push_str(text.get(copied..secret.start).unwrap_or_default());
        redacted.push_str(REDACTED);
        copied = secret.end;
    }
    redacted.push_str(text.get(copied..).unwrap_or_default());
    redacted
}
