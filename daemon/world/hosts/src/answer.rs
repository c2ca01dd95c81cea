//! Sorts actions by kind, for an adapter to word.

use longhaul_record::{Action, Extra, ModelChoice, Question};
use serde_json::{Map, Value};

const CUT_MARK: &str = "\n[cut to fit]";

/// Several texts of one kind are paragraphs of one.
#[derive(Default)]
pub(crate) struct Sorted<'a> {
    pub(crate) refusal: Option<String>,
    pub(crate) ask: Option<String>,
    pub(crate) context: Option<String>,
    pub(crate) for_summariser: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) output: Option<String>,
    pub(crate) for_person: Option<String>,
    pub(crate) keep_going: Option<String>,
    pub(crate) question: Option<Option<&'a Question>>,
    pub(crate) shortened: Vec<(&'a str, &'a str)>,
    pub(crate) compaction_keeps: Option<u64>,
    pub(crate) extras: Vec<Extra>,
    pub(crate) recast: Option<(&'a ModelChoice, Option<&'a str>)>,
}

impl<'a> Sorted<'a> {
    pub(crate) fn of(actions: &'a [Action]) -> Self {
        let mut sorted = Self::default();
        for action in actions {
            match action {
                Action::Refuse(text) => add(&mut sorted.refusal, text),
                Action::Ask(text) => add(&mut sorted.ask, text),
                Action::AddContext(text) => add(&mut sorted.context, text),
                Action::GuideSummary(text) => add(&mut sorted.for_summariser, text),
                Action::Summary(text) => add(&mut sorted.summary, text),
                Action::ReplaceOutput(text) => add(&mut sorted.output, text),
                Action::TellPerson(text) => add(&mut sorted.for_person, text),
                Action::KeepGoing(text) => add(&mut sorted.keep_going, text),
                Action::AskModel(question) => sorted.question = Some(question.as_ref()),
                Action::Shorten { call, text } => sorted.shortened.push((call, text)),
                Action::Compact { keeps } => sorted.compaction_keeps = Some(*keeps),
                Action::SwitchModel { casting, prompt } => sorted.recast = Some((casting, *prompt)),
                Action::Offer(extra) => sorted.extras.push(*extra),
            }
        }
        sorted
    }

    /// For a host with no prompt that is safe to open.
    pub(crate) fn objection(&self) -> Option<&str> {
        self.refusal.as_deref().or(self.ask.as_deref())
    }
}

fn add(slot: &mut Option<String>, text: &str) {
    *slot = Some(slot.take().map_or_else(|| text.to_owned(), |earlier| format!("{earlier}\n\n{text}")));
}

/// A list, or null if it would be empty.
pub(crate) fn listed(items: impl Iterator<Item = Value>) -> Value {
    Some(items.collect::<Vec<_>>()).filter(|items| !items.is_empty()).into()
}

/// An object of the fields that have a value, or null if none has.
pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let present = fields.into_iter().filter(|(_, value)| !value.is_null());
    let present: Map<_, _> = present.map(|(key, value)| (key.to_owned(), value)).collect();
    if present.is_empty() { Value::Null } else { present.into() }
}

/// As [`object`], headed by the event's name.
pub(crate) fn specific<const N: usize>(event: &str, fields: [(&str, Value); N]) -> Value {
    let mut specific = object(fields);
    specific.as_object_mut().map(|fields| fields.shift_insert(0, "hookEventName".into(), event.into()));
    specific
}

/// Null is a pass, and prints nothing.
pub(crate) fn printed(answer: &Value) -> Vec<u8> {
    if answer.is_null() { Vec::new() } else { format!("{answer}\n").into_bytes() }
}

/// At most `cap` UTF-16 units.
pub(crate) fn fitted(text: Option<&str>, cap: usize) -> Value {
    let Some(text) = text.filter(|text| text.encode_utf16().count() > cap) else { return text.into() };
    let mut units = CUT_MARK.len();
    let fits = |character: &char| {
        units += character.len_utf16();
        units <= cap
    };
    text.chars().take_while(fits).chain(CUT_MARK.chars()).collect::<String>().into()
}
