//! Removes the secrets that patterns find together with those seen before.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::ops::Range;

use parking_lot::{Mutex, RwLock};

use crate::colours::{ESCAPE, as_shown, spaced_out};
use crate::known::fingerprint::{Certainty, Print};
use crate::known::index::Index;
use crate::known::lessons::Lessons;
use crate::known::{Fingerprint, LIMIT, Learned, ordinary};
use crate::secret_file::{is_unmistakable, sure_values};
use crate::{REDACTED, likely_hits, merged, pattern_hits, provider_keys_in, without_colours};

/// Removing one secret can uncover another, such as a short one that was glued to it.
const MOST_ROUNDS: usize = 4;

/// A redactor with a memory of its own. [`crate::redact`] and [`crate::known`], which document its methods,
/// share one for the whole process.
#[derive(Default)]
pub struct Redactor {
    memory: RwLock<Memory>,
    /// Locked after `memory` where both are held.
    untaken: Mutex<VecDeque<Learned>>,
}

impl Redactor {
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

    pub fn restore(&self, salt: [u8; 16], fingerprints: impl IntoIterator<Item = Fingerprint>) {
        let mut restored = Memory { all: Index::new(salt), sure: Index::new(salt) };
        for (print, certainty) in fingerprints.into_iter().filter_map(|stored| Print::decoded(&stored)) {
            restored.insert(print, certainty);
        }
        let mut memory = self.memory.write();
        *memory = restored;
        for earlier in self.take_learned() {
            self.insert(&mut memory, &earlier.value, earlier.certainty);
        }
    }

    pub fn take_learned(&self) -> Vec<Learned> {
        std::mem::take(&mut *self.untaken.lock()).into()
    }

    pub fn learn_output_of_secret_source(&self, text: &str) {
        let hits = pattern_hits(text);
        let lessons = Lessons::of_secret_source(text, &hits);
        let sure = sure_values(text, &lessons, hits);
        self.remember(lessons.values, |value| sure.contains(&value));
    }

    pub fn learn_output_of_generator(&self, text: &str) {
        self.remember(Lessons::of_generator(text).values, |_| false);
    }

    pub fn learn(&self, value: &str) {
        self.remember(Lessons::of_named(value).values, is_unmistakable);
    }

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

    /// The same, after the distinctive ones have become known.
    fn hits_learned(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = likely_hits(text);
        self.remember(Lessons::of_secrets(text, &found).values, |value| !provider_keys_in(value).is_empty());
        self.memory.read().all.find(text, &mut found);
        found
    }

    fn remember(&self, values: Vec<&str>, is_sure: impl Fn(&str) -> bool) {
        for value in values {
            let certainty = if is_sure(value) { Certainty::Sure } else { Certainty::Likely };
            // A writer waits for every scan under way, so it is taken only for something new.
            let is_new = self.memory.read().lacks(value, certainty);
            if is_new {
                self.insert(&mut self.memory.write(), value, certainty);
            }
        }
    }

    fn insert(&self, memory: &mut Memory, value: &str, certainty: Certainty) {
        if let Some(print) = memory.all.print(value)
            && memory.insert(print, certainty)
        {
            let mut untaken = self.untaken.lock();
            if untaken.len() == LIMIT {
                untaken.pop_front();
            }
            untaken.push_back(Learned {
                fingerprint: print.encoded(certainty),
                value: value.to_owned(),
                certainty,
            });
        }
    }
}

#[derive(Default)]
struct Memory {
    all: Index,
    /// Those that are surely secrets, once more.
    sure: Index,
}

impl Memory {
    fn lacks(&self, value: &str, certainty: Certainty) -> bool {
        let index = if certainty == Certainty::Sure { &self.sure } else { &self.all };
        index.print(value).is_some_and(|print| !index.contains(&print))
    }

    /// Whether the value is new, or is now known more surely.
    fn insert(&mut self, print: Print, certainty: Certainty) -> bool {
        let is_newly_sure = certainty == Certainty::Sure && self.sure.insert(print);
        self.all.insert(print) || is_newly_sure
    }
}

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
