//! What a message does to a session. It may tighten at once, and loosens only when it is known to be a person's.

use longhaul_config::Config;
use longhaul_record::{Audience, Author, EventKind, Permit, Redacted, Report, RuleSource, Scope};
use longhaul_rules::{Lasts, MESSAGE_LIMIT, Reading};
use longhaul_state::State;
use longhaul_store::Change;
use longhaul_system::clock;

use super::{Session, redacted};

/// More prompts than this without a word from the transcript, and the oldest stays of unknown origin.
const UNSETTLED_LIMIT: usize = 8;
const PERMIT_LIMIT: usize = 64;

/// A prompt whose author the host has not yet written down.
pub(crate) struct Unsettled {
    pub(crate) event: i64,
    pub(crate) turn: Option<String>,
    /// Held in memory only, to find its entry by.
    pub(crate) text: String,
    reading: Reading,
    state_before: State,
    /// A call has already waited for it once.
    pub(crate) was_awaited: bool,
}

impl Session {
    pub(super) fn hear(&mut self, report: &Report, author: Author, text: &str, config: &Config) {
        // Whatever an agent gives a subagent, or a host that it starts, is the agent's own.
        let is_relayed = report.subagent.is_some() || self.is_driven_by_agent;
        let author = if is_relayed && author != Author::Agent { Author::Machine } else { author };
        let stored = redacted(text);
        let event = self.record(Some(report), EventKind::Message { author }, stored.clone(), None);
        if !matches!(author, Author::Person | Author::Unknown) {
            return;
        }
        let mut reading =
            longhaul_rules::read(&Redacted::new(&text[..text.floor_char_boundary(MESSAGE_LIMIT)]));
        if text.len() > MESSAGE_LIMIT {
            // Its end may take back whatever its start loosens.
            reading = Reading { rules: reading.rules, said: reading.said, ..Reading::default() };
            let notice = "Longhaul read only the first 4 MiB of that message. Every earlier rule stands; say any rule from further on again.";
            self.notify(Audience::Person, notice);
        }
        let state_before = self.state.clone();
        self.change_state(|state| {
            state.hear(author, &stored);
            reading.said.iter().for_each(|sentence| state.note_said(&Redacted::new(sentence)));
        });
        if !self.book.permits.is_empty() {
            self.change_book(|book| book.permits.clear());
        }
        for found in std::mem::take(&mut reading.rules) {
            self.pick_up(found, RuleSource::Message { event });
        }
        if author == Author::Person {
            return self.loosen(event, reading, config);
        }
        self.unsettled.drain(..(self.unsettled.len() + 1).saturating_sub(UNSETTLED_LIMIT));
        self.unsettled.push(Unsettled {
            event,
            turn: report.turn.clone(),
            text: text.to_owned(),
            reading,
            state_before,
            was_awaited: false,
        });
    }

    /// Whether knowing who wrote a prompt could change a verdict.
    pub(crate) fn turns_on(&self, prompt: &Unsettled) -> bool {
        let Reading { withdrawals, permits, approvals, .. } = &prompt.reading;
        let is_in_play = |rule: &longhaul_record::Rule| {
            rule.lasts == Lasts::ThisTurn || rule.source == RuleSource::Message { event: prompt.event }
        };
        !withdrawals.is_empty()
            || !permits.is_empty()
            || !approvals.is_empty()
            || self.active_rules().any(is_in_play)
    }

    pub(crate) fn settle(&mut self, event: i64, author: Author, config: &Config) {
        let Some(position) = self.unsettled.iter().position(|prompt| prompt.event == event) else { return };
        let prompt = self.unsettled.remove(position);
        let is_latest = position == self.unsettled.len();
        self.journal.push(Change::Author { event, author });
        match author {
            Author::Person if is_latest => self.loosen(event, prompt.reading, config),
            Author::Person => self.loosen(event, Reading { permits: Vec::new(), ..prompt.reading }, config),
            Author::Machine | Author::Agent => {
                if self.book.rules.iter().any(|rule| rule.source == RuleSource::Message { event }) {
                    self.change_book(|book| {
                        book.rules.retain(|rule| rule.source != RuleSource::Message { event })
                    });
                    self.notify(
                        Audience::Person,
                        "Longhaul: that prompt was not typed by you, so it set no rule.",
                    );
                }
                if is_latest {
                    self.change_state(|state| state.take_words_from(prompt.state_before));
                }
            }
            Author::Unknown => {}
        }
    }

    fn loosen(&mut self, event: i64, reading: Reading, config: &Config) {
        let has_ended = |rule: &longhaul_record::Rule| rule.lasts == Lasts::ThisTurn && rule.since < event;
        if self.book.rules.iter().any(has_ended) {
            self.change_book(|book| book.rules.retain(|rule| !has_ended(rule)));
        }
        for (number, effect) in self.effects_of(&reading.withdrawals, event) {
            self.apply_lift(number, effect, event);
        }
        if !reading.permits.is_empty() {
            self.change_book(|book| {
                for test in reading.permits.into_iter().take(PERMIT_LIMIT) {
                    // Saying it twice in one message permits it once.
                    if book.permits.iter().all(|permit| permit.test != test) {
                        book.permits.push(Permit { test, since: event, held_by: None });
                    }
                }
            });
        }
        for id in reading.approvals {
            let Some(request) = self.open_requests.iter().find(|request| request.id == id) else { continue };
            if request.words_may_answer && config.typed_approvals {
                self.approve(id, Scope::Once, Some(clock::after(config.grant_lifetime)));
            } else {
                self.notify(Audience::Person, &format!("Longhaul: typed words cannot answer request {id}. In another terminal, run: longhaulctl approve {id}"));
            }
        }
    }

    /// Takes the permits at these positions among the free ones, for the call with this fingerprint.
    pub(super) fn hold_permits(&mut self, positions: &[usize], call: &str) {
        if !positions.is_empty() {
            self.change_book(|book| {
                let free = book.permits.iter_mut().filter(|permit| permit.held_by.is_none());
                free.enumerate()
                    .filter(|(position, _)| positions.contains(position))
                    .for_each(|(_, permit)| permit.held_by = Some(call.to_owned()));
            });
        }
    }

    /// A permit lasts until its deed has once succeeded.
    pub(super) fn release_permits(&mut self, call: &str, is_spent: bool) {
        let is_held = |permit: &Permit| permit.held_by.as_deref() == Some(call);
        if self.book.permits.iter().any(is_held) {
            self.change_book(|book| {
                book.permits.retain(|permit| !(is_spent && is_held(permit)));
                book.permits
                    .iter_mut()
                    .filter(|permit| is_held(permit))
                    .for_each(|permit| permit.held_by = None);
            });
        }
    }
}
