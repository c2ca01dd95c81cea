//! The conversation with the model: what is asked when, and how often it may try again.

use std::time::Instant;

use strum::VariantArray;

use super::answer::{self, Section};
use super::fit::{self, Chunk, ROOM};
use super::verify::Verifier;
use super::{Diff, Mode, Span, prompt};
use crate::{ChatMessage, Failure, Model};

/// The size of a chunk for a model whose context cannot hold a whole one.
const SMALL_ROOM: usize = ROOM / 4;
/// How much of its own answer a model is shown again.
const ECHOED_CHARACTERS: usize = 8000;

struct Plan {
    sections_per_turn: usize,
    repairs: usize,
    max_tokens: u32,
}

/// Asks `model` about `span`, and returns what passed. It fails only if no answer at all could be read.
///
/// `is_value` says whether a string has the shape of a value that is worth keeping.
pub fn propose(
    model: &dyn Model,
    span: &Span,
    mode: Mode,
    is_value: &dyn Fn(&str) -> bool,
) -> Result<Diff, Failure> {
    let plan = match mode {
        Mode::Diff => Plan { sections_per_turn: Section::VARIANTS.len(), repairs: 1, max_tokens: 3000 },
        Mode::Turns => Plan { sections_per_turn: 1, repairs: 2, max_tokens: 1000 },
    };
    let verifier = Verifier::new(span, is_value);
    let mut pass = Pass { model, span, plan, verifier, start: Instant::now(), calls: 0, has_answer: false };
    let mut result = pass.run(ROOM);
    if result.is_err_and(Failure::is_about_size) && !pass.has_answer {
        result = pass.run(SMALL_ROOM);
    }
    match result {
        Err(failure) if !pass.has_answer => Err(failure),
        _ => Ok(pass.verifier.diff),
    }
}

struct Pass<'p> {
    model: &'p dyn Model,
    span: &'p Span,
    plan: Plan,
    verifier: Verifier<'p>,
    start: Instant,
    calls: usize,
    has_answer: bool,
}

impl Pass<'_> {
    /// Asks about each chunk in turn. It goes on past a bad answer, stops when the endpoint fails, and returns the last
    /// failure.
    fn run(&mut self, room: usize) -> Result<(), Failure> {
        let mut result = Ok(());
        for chunk in fit::chunks(self.span, room) {
            let material = prompt::material(self.span, &chunk, self.verifier.diff.narrative.as_deref(), room);
            let needs_message = |section: &Section| matches!(section, Section::Labels | Section::DoneWhen);
            let sections: Vec<_> = Section::VARIANTS
                .iter()
                .copied()
                .filter(|section| !chunk.messages.is_empty() || !needs_message(section))
                .collect();
            let mut turns = Vec::new();
            for asked in sections.chunks(self.plan.sections_per_turn) {
                let opening = if turns.is_empty() { &material } else { "" };
                turns.push(ChatMessage::user(&format!("{opening}{}", prompt::question(asked, &chunk))));
                match self.ask_and_repair(&turns, asked, &chunk) {
                    Ok(answer) => turns.push(answer),
                    Err(failure) if failure.is_about_size() && !self.has_answer => return Err(failure),
                    Err(failure) if failure.is_about_one_question() => {
                        turns.pop();
                        result = Err(failure);
                    }
                    Err(failure) => return Err(failure),
                }
            }
        }
        result
    }

    /// Asks the last of `turns` and has its faults repaired. Only the last readable answer is returned, since a weak
    /// model that sees its mistakes again repeats them.
    fn ask_and_repair(
        &mut self,
        turns: &[ChatMessage],
        sections: &[Section],
        chunk: &Chunk,
    ) -> Result<ChatMessage, Failure> {
        let (mut repair, mut readable) = (Vec::new(), None);
        for _ in 0..=self.plan.repairs {
            let text = match self.ask(&[turns, &repair].concat()) {
                Ok(text) => text,
                Err(failure) => return readable.filter(|_| failure.is_about_one_question()).ok_or(failure),
            };
            let echo = echo(&text);
            let complaints = match answer::find(&text, sections) {
                Some(answer) => {
                    readable = Some(echo.clone());
                    self.has_answer = true;
                    self.verifier.take(&answer, sections, chunk)
                }
                None => vec![prompt::NO_JSON.to_owned()],
            };
            if complaints.is_empty() {
                break;
            }
            repair = vec![echo, ChatMessage::user(&prompt::repair(&complaints, sections))];
        }
        readable.ok_or(Failure::Unusable)
    }

    fn ask(&mut self, turns: &[ChatMessage]) -> Result<String, Failure> {
        if self.calls > 0 && self.start.elapsed() >= self.model.time_budget() {
            return Err(Failure::TimedOut);
        }
        self.calls += 1;
        self.model.complete(prompt::SYSTEM, turns, self.plan.max_tokens)
    }
}

fn echo(answer: &str) -> ChatMessage {
    let whole = ChatMessage::assistant(answer);
    ChatMessage { text: whole.text.one_line(ECHOED_CHARACTERS), ..whole }
}
