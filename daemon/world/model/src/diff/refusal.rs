//! Why an item was dropped.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Refusal {
    BadShape,
    TooMany,
    Duplicate,
    UnknownMessage,
    NotOwnWords,
    NeedsWords,
    QuoteTooShort,
    QuoteTooLong,
    Question,
    NotLasting,
    Withdrawn,
    UnknownRule,
    ValueNotFound,
    NotAValue,
    Secret,
}

impl Refusal {
    /// What to tell the model, where another answer could put it right.
    pub(super) fn advice(self) -> Option<&'static str> {
        Some(match self {
            Self::BadShape => "it does not have the form that was asked for",
            Self::UnknownMessage => "the id is not that of a PERSON entry",
            Self::NotOwnWords => "the person did not write these words, or only pasted or quoted them",
            Self::NeedsWords => "copy the exact sentence from the message into \"words\"",
            Self::QuoteTooShort => "the words are too few; copy the whole sentence",
            Self::QuoteTooLong => "the words are too many; copy only the sentence that matters",
            Self::UnknownRule => "no rule in force has that id",
            Self::ValueNotFound => "no entry but an OUTSIDE one has exactly that value",
            Self::TooMany
            | Self::Duplicate
            | Self::Question
            | Self::NotLasting
            | Self::Withdrawn
            | Self::NotAValue
            | Self::Secret => return None,
        })
    }
}
