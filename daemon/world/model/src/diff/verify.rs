//! Builds the diff from a model's answers, one checked item at a time.

use std::collections::HashSet;

use longhaul_record::Redacted;
use longhaul_record::text::one_line;
use serde_json::Value;

use super::answer::{Section, field, items, text};
use super::fit::Chunk;
use super::labels::{Label, Messages, cited};
use super::prompt::{self, MOST_LABELS_ASKED};
use super::refusal::Refusal;
use super::values::named_value;
use super::words::{Keywords, sentence};
use super::{CitedNote, Diff, Span};

const LONGEST_NARRATIVE: usize = 300;
const LONGEST_SENTENCE: usize = 240;
const MOST_CLAIMS: usize = 12;
const MOST_STEPS: usize = 5;
const MOST_VALUES: usize = 16;
const MOST_LIFTS: usize = 16;
const MOST_REFUSALS: usize = 100;
/// How much of one list is looked at.
const MOST_ITEMS_READ: usize = 64;
const MOST_LABELS_READ: usize = 512;

pub(super) struct Verifier<'s> {
    span: &'s Span,
    is_value: &'s dyn Fn(&str) -> bool,
    messages: Messages<'s>,
    /// The lines of the state, and the claims accepted since.
    known: Vec<Keywords>,
    labelled: HashSet<i64>,
    /// A repaired answer repeats its good items, and each is judged only once.
    judged: HashSet<(Section, String)>,
    complaints: Vec<String>,
    pub(super) diff: Diff,
}

impl<'s> Verifier<'s> {
    pub(super) fn new(span: &'s Span, is_value: &'s dyn Fn(&str) -> bool) -> Self {
        Self {
            span,
            is_value,
            messages: Messages::of(span),
            known: span.state.lines().map(Keywords::of).collect(),
            labelled: HashSet::new(),
            judged: HashSet::new(),
            complaints: Vec::new(),
            diff: Diff::default(),
        }
    }

    /// Keeps what passes, and returns the faults that another answer could put right.
    pub(super) fn take(&mut self, answer: &Value, sections: &[Section], chunk: &Chunk) -> Vec<String> {
        for &section in sections {
            let given = field(answer, &[section.key()]).unwrap_or(&Value::Null);
            // A later chunk knows better what remains, even if that is nothing.
            if section == Section::Next && !given.is_null() {
                self.diff.next.clear();
            }
            if section == Section::Labels {
                self.messages.weigh(items(given).flat_map(Label::of), chunk.messages.len());
            }
            let most = if section == Section::Labels { MOST_LABELS_READ } else { MOST_ITEMS_READ };
            for item in items(given).take(most) {
                let is_new = self.judged.insert((section, item.to_string()));
                if (is_new || section == Section::Next)
                    && let Err(refusal) = self.take_item(section, item)
                    && is_new
                {
                    self.refuse(section, item, refusal);
                }
            }
            if let Some(item) = items(given).nth(most) {
                self.refuse(section, item, Refusal::TooMany);
            }
            let gap = self.gap(section, chunk);
            self.complaints.extend(gap);
        }
        std::mem::take(&mut self.complaints)
    }

    fn gap(&self, section: Section, chunk: &Chunk) -> Option<String> {
        match section {
            Section::Narrative if self.diff.narrative.is_none() => Some(prompt::NO_NARRATIVE.to_owned()),
            Section::Labels if chunk.messages.len() <= MOST_LABELS_ASKED => {
                let missing: Vec<_> =
                    chunk.messages.iter().copied().filter(|id| !self.labelled.contains(id)).collect();
                (!missing.is_empty()).then(|| prompt::unlabelled(&missing))
            }
            _ => None,
        }
    }

    fn refuse(&mut self, section: Section, item: &Value, refusal: Refusal) {
        if self.diff.refused.len() < MOST_REFUSALS {
            self.diff.refused.push(refusal.into());
        }
        if let Some(advice) = refusal.advice() {
            let item = one_line(&Redacted::new(&item.to_string()), 160);
            self.complaints.push(format!("In \"{}\", {item}: {advice}.", section.key()));
        }
    }

    fn take_item(&mut self, section: Section, item: &Value) -> Result<(), Refusal> {
        match section {
            Section::Narrative => self.diff.narrative = Some(prose(item, LONGEST_NARRATIVE)?),
            Section::Labels => self.take_label(item)?,
            Section::DoneWhen => self.diff.done_when = Some(self.messages.done_when(item)?),
            Section::Decisions | Section::DeadEnds => self.take_claim(section, item)?,
            Section::Next => {
                let step = prose(item, LONGEST_SENTENCE)?;
                let keywords = Keywords::of(&step);
                let is_known = self.diff.next.iter().any(|known| keywords.repeats(&Keywords::of(known)));
                add(&mut self.diff.next, step, is_known, MOST_STEPS)?;
            }
            Section::Values => {
                let named = named_value(item, self.span, self.is_value)?;
                let is_known = self.diff.values.iter().any(|known| known.value == named.value);
                add(&mut self.diff.values, named, is_known, MOST_VALUES)?;
            }
        }
        Ok(())
    }

    fn take_label(&mut self, item: &Value) -> Result<(), Refusal> {
        let label = Label::of(item)?;
        self.labelled.extend(label.message);
        for rule in label.lifts.iter().take(MOST_LIFTS) {
            let added = self.messages.lift(label.message, rule).and_then(|lift| {
                let is_known = self.diff.lifts.contains(&lift);
                add(&mut self.diff.lifts, lift, is_known, MOST_LIFTS)
            });
            if let Err(refusal) = added {
                self.refuse(Section::Labels, item, refusal);
            }
        }
        if label.is_rule {
            self.diff.rules.push(self.messages.rule(&label)?);
        }
        Ok(())
    }

    fn take_claim(&mut self, section: Section, item: &Value) -> Result<(), Refusal> {
        let text = prose(item, LONGEST_SENTENCE)?;
        let evidence = cited(item).filter(|&id| self.span.entries.iter().any(|entry| entry.id == id));
        let keywords = Keywords::of(&text);
        let is_known = self.known.iter().any(|known| keywords.repeats(known));
        let claims =
            if section == Section::Decisions { &mut self.diff.decisions } else { &mut self.diff.dead_ends };
        add(claims, CitedNote { text, evidence }, is_known, MOST_CLAIMS)?;
        self.known.push(keywords);
        Ok(())
    }
}

fn prose(item: &Value, limit: usize) -> Result<Redacted, Refusal> {
    sentence(text(item, &["text", "sentence", "decision", "step"]).ok_or(Refusal::BadShape)?, limit)
}

fn add<T>(list: &mut Vec<T>, item: T, is_known: bool, most: usize) -> Result<(), Refusal> {
    if is_known {
        return Err(Refusal::Duplicate);
    }
    if list.len() == most {
        return Err(Refusal::TooMany);
    }
    list.push(item);
    Ok(())
}
