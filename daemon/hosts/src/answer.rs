//! Sorts actions by kind, for an adapter to word.

use longhaul_record::{Action, Question};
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
}

impl<'a> Sorted<'a> {
    pub(crate) fn of(actions: &'a [Action]) -> Self {
        let mut sorted = Self::default();
        for action in actions {
            let (slot, text) = match action {
                Action::Refuse(text) => (&mut sorted.refusal, text),
                Action::Ask(text) => (&mut sorted.ask, text),
                Action::AddContext(text) => (&mut sorted.context, text),
                Action::GuideSummary(text) => (&mut sorted.for_summariser, text),
                Action::Summary(text) => (&mut sorted.summary, text),
                Action::ReplaceOutput(text) => (&mut sorted.output, text),
                Action::TellPerson(text) => (&mut sorted.for_person, text),
                Action::KeepGoing(text) => (&mut sorted.keep_going, text),
                Action::BorrowModel(question) => {
                    sorted.question = Some(question.as_ref());
                    continue;
                }
            };
            *slot = Some(slot.take().map_or_else(|| text.clone(), |earlier| format!("{earlier}\n\n{text}")));
        }
        sorted
    }

    /// For a host with no prompt that is safe to open.
    pub(crate) fn objection(&self) -> Option<&str> {
        self.refusal.as_deref().or(self.ask.as_deref())
    }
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
