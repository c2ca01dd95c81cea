//! What the adapters share in wording an answer.

use longhaul_record::{Action, Extra, ModelChoice, Question};
use serde_json::{Map, Value};

const CUT_MARK: &str = "\n[cut to fit]";

/// The actions of one answer, grouped by kind. Several texts of one kind are joined as paragraphs.
#[derive(Default)]
pub(crate) struct GroupedActions<'a> {
    pub(crate) refusal: Option<String>,
    pub(crate) ask: Option<String>,
    pub(crate) context: Option<String>,
    pub(crate) for_summariser: Option<String>,
    pub(crate) summary: Option<String>,
    pub(crate) output: Option<String>,
    pub(crate) for_person: Option<String>,
    pub(crate) keep_going: Option<String>,
    /// The outer option says that the daemon wants the session's model, and the inner holds its next question.
    pub(crate) question: Option<Option<&'a Question>>,
    /// The id of an earlier call, and the shorter text for its output.
    pub(crate) shortened: Vec<(&'a str, &'a str)>,
    pub(crate) compaction_keeps: Option<u64>,
    pub(crate) extras: Vec<Extra>,
    /// The model, and the prompt of a fresh session if one is to be started.
    pub(crate) model_switch: Option<(&'a ModelChoice, Option<&'a str>)>,
}

impl<'a> GroupedActions<'a> {
    pub(crate) fn of(actions: &'a [Action]) -> Self {
        let mut grouped = Self::default();
        for action in actions {
            match action {
                Action::Refuse(text) => add(&mut grouped.refusal, text),
                Action::Ask(text) => add(&mut grouped.ask, text),
                Action::AddContext(text) => add(&mut grouped.context, text),
                Action::GuideSummary(text) => add(&mut grouped.for_summariser, text),
                Action::Summary(text) => add(&mut grouped.summary, text),
                Action::ReplaceOutput(text) => add(&mut grouped.output, text),
                Action::TellPerson(text) => add(&mut grouped.for_person, text),
                Action::KeepGoing(text) => add(&mut grouped.keep_going, text),
                Action::AskModel(question) => grouped.question = Some(question.as_ref()),
                Action::Shorten { call, text } => grouped.shortened.push((call, text)),
                Action::Compact { keeps } => grouped.compaction_keeps = Some(*keeps),
                Action::SwitchModel { choice, prompt } => grouped.model_switch = Some((choice, *prompt)),
                Action::Offer(extra) => grouped.extras.push(*extra),
            }
        }
        grouped
    }

    /// The reason of a refusal, or else of an ask. A host that cannot safely prompt the person refuses on either.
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

/// The `hookSpecificOutput` of an answer: an [`object`] whose first field is the event's name.
pub(crate) fn specific<const N: usize>(event: &str, fields: [(&str, Value); N]) -> Value {
    let mut specific = object(fields);
    if let Some(fields) = specific.as_object_mut() {
        fields.shift_insert(0, "hookEventName".into(), event.into());
    }
    specific
}

/// The answer as the shim prints it. A null answer lets the call pass, and prints nothing.
pub(crate) fn printed(answer: &Value) -> Vec<u8> {
    if answer.is_null() { Vec::new() } else { format!("{answer}\n").into_bytes() }
}

/// The text, cut with a mark to at most `cap` UTF-16 units, which is how a JavaScript host counts.
pub(crate) fn truncated(text: Option<&str>, cap: usize) -> Value {
    let Some(text) = text.filter(|text| text.encode_utf16().count() > cap) else { return text.into() };
    let mut units = CUT_MARK.len();
    let fits = |character: &char| {
        units += character.len_utf16();
        units <= cap
    };
    text.chars().take_while(fits).chain(CUT_MARK.chars()).collect::<String>().into()
}
