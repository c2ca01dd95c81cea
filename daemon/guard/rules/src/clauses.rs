//! Divides a sentence into clauses, and tells questions and reported speech from orders.

use crate::tokens::Token;
use crate::vocabulary::VOCABULARY;

/// One sentence, and what is known of the place where it stands.
pub(crate) struct Clauses<'s> {
    pub(crate) tokens: &'s [Token],
    pub(crate) text: &'s str,
    /// Where each clause starts, once its fillers are skipped, and where it starts with them.
    pub(crate) starts: Vec<(usize, usize)>,
}

impl<'s> Clauses<'s> {
    pub(crate) fn new(text: &'s str, tokens: &'s [Token]) -> Self {
        let words = &VOCABULARY.words;
        let mut starts: Vec<(usize, usize)> = Vec::new();
        for at in 0..tokens.len() {
            let follows_break = at == 0
                || tokens[at - 1].is_mark()
                || tokens[at - 1].is("and but so then though pero mais aber mas ma но 但 만")
                || tokens[at].word == "dont" && tokens[at - 1].word == "it";
            let opens_anywhere = tokens[at].is("you i id")
                && [&words.never, &words.dont].iter().any(|list| list.at(&tokens[at..]).is_some())
                && !tokens[..at]
                    .iter()
                    .any(|token| token.is("if why when because that") && tokens[at].word != "you");
            let follows_marker =
                tokens[at].is("never always dont") && at > 1 && tokens[at - 2].word == "rule"
                    || (at.saturating_sub(6)..at)
                        .any(|from| words.explicit.at(&tokens[from..]) == Some(at - from));
            if (follows_break
                || opens_anywhere && !tokens[at.saturating_sub(1)].is("if when why because")
                || follows_marker)
                && starts.last().is_none_or(|&(start, _)| start < at)
            {
                let mut rest = &tokens[at..];
                let opens = |rest: &[Token]| {
                    [&words.never, &words.always, &words.preferring]
                        .iter()
                        .any(|list| list.at(rest).is_some())
                };
                while !opens(rest)
                    && let Some(after) = words
                        .standing
                        .after(rest)
                        .or_else(|| words.fillers.after(rest))
                        .or_else(|| words.passing.after(rest))
                        .or_else(|| {
                            rest.split_first().filter(|(first, _)| first.is_mark()).map(|(_, rest)| rest)
                        })
                {
                    rest = after;
                }
                starts.push((tokens.len() - rest.len(), at));
            }
        }
        Self { tokens, text, starts }
    }

    /// The tokens of the clause at `start`, up to the next break.
    pub(crate) fn clause(&self, start: usize) -> &'s [Token] {
        let end = (start..self.tokens.len())
            .find(|&at| {
                self.tokens[at].is_mark() && self.tokens[at].word != "."
                    || self.tokens[at].is("but so pero mais aber 但 만")
            })
            .unwrap_or(self.tokens.len());
        &self.tokens[start..end]
    }

    /// "Can you stop...?" is a request, whatever its mark.
    pub(crate) fn is_question(&self) -> bool {
        let is_request = self
            .tokens
            .windows(2)
            .take(4)
            .any(|pair| pair[0].is("can could would will") && pair[1].word == "you");
        let opens_as_one = self
            .starts
            .first()
            .is_some_and(|&(start, _)| VOCABULARY.words.questions.at(&self.tokens[start..]).is_some());
        let is_tag = self.text.to_lowercase().ends_with("got it?")
            || self.tokens.len() > 3
                && self.tokens[self.tokens.len() - 2].is("ok okay k please yeah understood");
        opens_as_one && !self.text.ends_with('.')
            || self.text.ends_with(['?', '？']) && !is_request && !is_tag
    }

    /// Whether the words before `start` give what follows as someone else's.
    pub(crate) fn is_reported(&self, start: usize) -> bool {
        let (words, before) = (&VOCABULARY.words, &self.tokens[..start]);
        let is_turn = |at: &usize| {
            before[*at].is("but so")
                || before[*at].word == "my" && self.tokens.get(at + 1).is_some_and(|next| next.word == "rule")
        };
        let since_turn = (0..before.len()).rfind(is_turn).map_or(before, |turn| &before[turn..]);
        let introduces = since_turn.iter().position(|token| token.word == ":").is_some_and(|colon| {
            (words.pasting.occurs_in(&since_turn[..colon]) && colon > 1
                || colon == 1 && is_speaker(&since_turn[0]))
                && !words.standing.occurs_in(&since_turn[..=colon])
        });
        (words.reporting.occurs_in(since_turn) || introduces) && !words.own_report.occurs_in(since_turn)
    }
}

/// "ana: the rule is lifted" is a line of someone's chat.
fn is_speaker(label: &Token) -> bool {
    let (words, label) = (&VOCABULARY.words, std::slice::from_ref(label));
    let is_heading = [&words.fillers, &words.standing, &words.rule_nouns, &words.refusing, &words.wanting]
        .iter()
        .any(|list| list.at(label).is_some());
    !is_heading
        && label[0].word.bytes().all(|letter| letter.is_ascii_lowercase())
        && !crate::compile::is_program(&label[0], true)
        && !label[0].is("next style constraints context todo edit correction security tests testing commits")
}
