//! What a message does to a session. It may tighten at once, and loosens only when it is known to be a person's.

use longhaul_config::Config;
use longhaul_goals::Typed;
use longhaul_record::{Audience, Author, Detail, EventKind, Permit, Redacted, Report, RuleSource, Scope};
use longhaul_rules::{Lasts, MESSAGE_LIMIT, Reading};

use longhaul_store::Change;
use longhaul_system::clock;

use super::{Session, redacted};

/// More prompts than this without a word from the transcript, and the oldest stays of unknown origin.
const UNSETTLED_LIMIT: usize = 8;
const PERMIT_LIMIT: usize = 64;

/// How a message came.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Heard {
    Live,
    /// From the transcript, after its moment has passed.
    Late,
}

/// A prompt whose author the host has not yet written down.
pub(crate) struct Unsettled {
    event: i64,
    reading: Reading,
    /// A call has already waited for it once.
    was_awaited: bool,
    is_goal_command: bool,
}

/// `stored` is what is kept of `text`.
fn reading_of(text: &str, stored: &Redacted) -> Reading {
    // A host's name that was once seen as a password must still reach the rule about it.
    let has_lost_words = text.len() <= MESSAGE_LIMIT && stored.contains(longhaul_secrets::REDACTED);
    let reading = match has_lost_words {
        true => longhaul_rules::read(&Redacted::of_rule(text)),
        false => longhaul_rules::read(stored),
    };
    match text.len() > MESSAGE_LIMIT {
        // Its end may take back whatever its start loosens.
        true => Reading { rules: reading.rules, said: reading.said, ..Reading::default() },
        false => reading,
    }
}

impl Session {
    pub(super) fn hear(
        &mut self,
        report: &Report,
        author: Author,
        text: &str,
        heard: Heard,
        config: &Config,
    ) -> i64 {
        // Whatever an agent gives a subagent, or a host that it starts, is the agent's own.
        let is_relayed = report.subagent.is_some() || self.is_driven_by_agent;
        let author = if is_relayed { Author::Machine } else { author };
        let stored = if author == Author::Machine { redacted(text) } else { self.redacted_answer(text) };
        let event = self.record(Some(report), EventKind::Message { author }, stored.clone(), None);
        if author == Author::Machine {
            // A host that an agent started has no other objective.
            if report.subagent.is_none() && self.is_driven_by_agent && self.state.is_empty() {
                self.state.hear(event, &stored);
            }
            return event;
        }
        let mut reading = reading_of(text, &stored);
        if text.len() > MESSAGE_LIMIT {
            let notice = "Longhaul read only the first 4 MiB of that message. Every earlier rule stands; say any rule from further on again.";
            self.notify(Audience::Person, notice);
        }
        self.state.hear(event, &stored);
        reading.said.iter().for_each(|sentence| self.state.note_said(event, &Redacted::new(sentence)));
        if !self.book.permits.is_empty() {
            self.change_book(|book| book.permits.clear());
        }
        for found in std::mem::take(&mut reading.rules) {
            self.pick_up(found, RuleSource::Message { event });
        }
        let command = Typed::read(text).filter(|_| heard == Heard::Live);
        match (author, heard) {
            (Author::Person, _) => {
                self.goal_commands.extend(command.map(|command| (event, command)));
                self.loosen(event, reading, heard, config);
            }
            (_, Heard::Late) => {}
            _ if report.details.contains(&Detail::AuthorInDoubt) => {}
            (_, Heard::Live) => {
                self.unsettled.drain(..(self.unsettled.len() + 1).saturating_sub(UNSETTLED_LIMIT));
                self.unsettled.push(Unsettled {
                    event,
                    reading,
                    was_awaited: false,
                    is_goal_command: command.is_some(),
                });
                if command.is_some() {
                    self.notify(Audience::Agent, "Longhaul: that message is a command for Longhaul. End your turn, and you will hear what follows.");
                }
            }
        }
        event
    }

    pub(super) fn is_unsettled(&self, event: i64) -> bool {
        self.unsettled.iter().any(|prompt| prompt.event == event)
    }

    pub(crate) fn awaits_goal_command(&self) -> bool {
        self.unsettled.iter().any(|prompt| prompt.is_goal_command)
    }

    /// The prompt that a call should wait for, since knowing who wrote it could change a verdict. None does twice.
    pub(crate) fn prompt_to_await(&mut self) -> Option<i64> {
        let awaited = self
            .unsettled
            .iter()
            .rfind(|prompt| !prompt.was_awaited && self.turns_on(prompt))
            .map(|prompt| prompt.event);
        self.unsettled.iter_mut().for_each(|prompt| prompt.was_awaited = true);
        awaited
    }

    fn turns_on(&self, prompt: &Unsettled) -> bool {
        let Reading { withdrawals, permits, approvals, .. } = &prompt.reading;
        let is_in_play = |rule: &longhaul_record::Rule| {
            rule.lasts == Lasts::ThisTurn || rule.source == RuleSource::Message { event: prompt.event }
        };
        prompt.is_goal_command
            || !withdrawals.is_empty()
            || !permits.is_empty()
            || !approvals.is_empty()
            || self.active_rules().any(is_in_play)
    }

    /// `text` is the prompt again, since its reading does not outlive a restart.
    pub(super) fn settle(
        &mut self,
        event: i64,
        author: Author,
        text: &str,
        is_latest: bool,
        config: &Config,
    ) {
        let held = self.unsettled.extract_if(.., |prompt| prompt.event == event).next();
        self.journal.push(Change::Author { event, author });
        match author {
            Author::Person => {
                let mut reading =
                    held.map_or_else(|| reading_of(text, &redacted(text)), |prompt| prompt.reading);
                reading.permits.retain(|_| is_latest);
                self.goal_commands
                    .extend(Typed::read(text).filter(|_| is_latest).map(|command| (event, command)));
                self.loosen(event, reading, Heard::Live, config);
            }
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
                self.state.retract(event..event + 1);
            }
            Author::Unknown => {}
        }
    }

    fn loosen(&mut self, event: i64, reading: Reading, heard: Heard, config: &Config) {
        // A prompt that the transcript has yet to show was typed after any that it shows late.
        let later: Vec<_> = self.sighted_prompts().filter(|_| heard == Heard::Late).collect();
        let is_earlier = |rule: &longhaul_record::Rule| rule.since < event && !later.contains(&rule.since);
        let has_ended = |rule: &longhaul_record::Rule| rule.lasts == Lasts::ThisTurn && is_earlier(rule);
        if self.book.rules.iter().any(has_ended) {
            self.change_book(|book| book.rules.retain(|rule| !has_ended(rule)));
        }
        for (number, effect) in self.effects_of(&reading.withdrawals, event) {
            if self.rule_numbered(number).is_some_and(is_earlier) {
                self.apply_lift(number, effect, event);
            }
        }
        if heard == Heard::Late {
            return;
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
