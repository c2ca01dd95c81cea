//! Removes the secrets that patterns find together with those seen before.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use parking_lot::{Mutex, RwLock};

use crate::colours::{ESCAPE, as_shown, spaced_out};
use crate::known::fingerprint::Print;
use crate::known::index::Index;
use crate::known::lessons::Lessons;
use crate::known::{Fingerprint, LIMIT, Learned};
use crate::{REDACTED, merged, pattern_hits, without_colours};

/// Removing one secret can uncover another, such as a short one that was glued to it.
const MOST_ROUNDS: usize = 4;

/// A redactor with a memory of its own. [`crate::redact`] and [`crate::known`], which document its methods,
/// share one for the whole process.
#[derive(Default)]
pub struct Redactor {
    index: RwLock<Index>,
    /// Locked after `index` where both are held.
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
        let mut restored = Index::new(salt);
        for print in fingerprints.into_iter().filter_map(|fingerprint| Print::decoded(&fingerprint)) {
            restored.insert(print);
        }
        let mut index = self.index.write();
        *index = restored;
        for earlier in self.take_learned() {
            self.insert(&mut index, &earlier.value);
        }
    }

    pub fn take_learned(&self) -> Vec<Learned> {
        std::mem::take(&mut *self.untaken.lock()).into()
    }

    pub fn learn_output_of_secret_source(&self, text: &str) {
        self.remember(Lessons::of_secret_source(text, &pattern_hits(text)));
    }

    pub fn learn(&self, value: &str) {
        self.remember(Lessons::of_named(value));
    }

    fn hits(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = pattern_hits(text);
        self.index.read().find(text, &mut found);
        found
    }

    /// The same, after the distinctive ones have become known.
    fn hits_learned(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = pattern_hits(text);
        self.remember(Lessons::of_secrets(text, &found));
        self.index.read().find(text, &mut found);
        found
    }

    fn remember(&self, Lessons { mut values }: Lessons) {
        // A writer waits for every scan under way, so it is taken only for something new.
        values.retain(|value| {
            let index = self.index.read();
            index.print(value).is_some_and(|print| !index.contains(&print))
        });
        if !values.is_empty() {
            let mut index = self.index.write();
            values.into_iter().for_each(|value| self.insert(&mut index, value));
        }
    }

    fn insert(&self, index: &mut Index, value: &str) {
        if let Some(print) = index.print(value)
            && index.insert(print)
        {
            let mut untaken = self.untaken.lock();
            if untaken.len() == LIMIT {
                untaken.pop_front();
            }
            untaken.push_back(Learned { fingerprint: print.encoded(), value: value.to_owned() });
        }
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
