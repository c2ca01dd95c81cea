//! What a message does to a session.
//!
//! A prompt may tighten at once, by setting a rule. It loosens, by lifting a rule or permitting a call, only once it
//! is known that a person typed it. Some hosts say that only in the transcript, a moment after the hook.

use longhaul_goals::Typed;
use longhaul_record::{
    Audience, Author, Detail, EventKind, Redacted, Report, ReportKind, Rule, RuleSource, Scope,
};
use longhaul_rules::{Lasts, MESSAGE_LIMIT, Reading};

use super::{Session, Source};
use crate::secrets::{redacted, redacted_prompt};
use crate::settings::Settings;
use crate::stored::Change;

/// Past this many prompts whose author the transcript has not shown, the oldest is given up on.
const UNCONFIRMED_LIMIT: usize = 8;

/// A prompt whose author the host has not written down yet.
pub(super) struct UnconfirmedPrompt {
    event: i64,
    /// What its words would loosen.
    reading: Reading,
    /// A call has waited for it once already.
    was_awaited: bool,
    is_goal_command: bool,
}

impl Session {
    /// Records a message of the agent's.
    pub(super) fn reply(&mut self, report: &Report, source: Source, text: &str) -> i64 {
        let words = redacted(text);
        let event =
            self.log.record(Some(report), EventKind::Message { author: Author::Agent }, words.clone());
        if report.subagent.is_none() {
            self.asked_for_secret = longhaul_secrets::asks_for_a_secret(text);
            self.state.note_reply(event, &words, matches!(report.kind, ReportKind::Stopping { .. }));
        }
        self.finish_message(report, source, event)
    }

    /// Records a prompt, and takes the rules, lifts and permissions in it.
    pub(super) fn prompt(
        &mut self,
        report: &Report,
        source: Source,
        author: Author,
        text: &str,
        settings: &Settings,
    ) -> i64 {
        if source == Source::Missed && author != Author::Machine {
            // The prompts that the transcript has yet to show were typed later, so the state must hear this one first.
            for later in self.unmatched.prompts() {
                self.state.postpone(later);
            }
        }
        // What an agent gives a subagent, or a host that it has started, is the agent's own text. A revisited prompt
        // is recorded in the same way: it has had its effect on the rules, and must not be quoted for a new one.
        let is_relayed = report.subagent.is_some() || self.is_driven_by_agent;
        if author == Author::Machine || is_relayed || source == Source::Revisited {
            let stored = redacted(text);
            let event =
                self.log.record(Some(report), EventKind::Message { author: Author::Machine }, stored.clone());
            // A host that an agent started has no other objective than its first prompt.
            let is_objective = report.subagent.is_none() && self.is_driven_by_agent && self.state.is_empty();
            if is_objective || source == Source::Revisited {
                self.state.hear(event, &stored);
            }
            return self.finish_message(report, source, event);
        }

        let stored = redacted_prompt(text, std::mem::take(&mut self.asked_for_secret));
        let event = self.log.record(Some(report), EventKind::Message { author }, stored.clone());
        let mut reading = read(text, &stored);
        if text.len() > MESSAGE_LIMIT {
            let notice = "Longhaul read only the first 4 MiB of that message. Every earlier rule stands; say any rule from further on again.";
            self.log.notify(Audience::Person, notice);
        }
        self.state.hear(event, &stored);
        for sentence in &reading.said {
            self.state.note_said(event, &Redacted::new(sentence));
        }
        self.rules.clear_permissions();
        for found in std::mem::take(&mut reading.rules) {
            self.rules.add_and_announce(&mut self.log, found, RuleSource::Message { event });
        }

        let command = Typed::read(text).filter(|_| source == Source::Live);
        if author == Author::Person {
            self.goal_commands.extend(command.map(|command| (event, command)));
            self.loosen(event, reading, source, settings);
        } else if source == Source::Live && !report.details.contains(&Detail::AuthorInDoubt) {
            if self.unconfirmed_prompts.len() == UNCONFIRMED_LIMIT {
                self.unconfirmed_prompts.remove(0);
            }
            let is_goal_command = command.is_some();
            self.unconfirmed_prompts.push(UnconfirmedPrompt {
                event,
                reading,
                was_awaited: false,
                is_goal_command,
            });
            if is_goal_command {
                let notice = "Longhaul: that message is a command for Longhaul. End your turn, and you will hear what follows.";
                self.log.notify(Audience::Agent, notice);
            }
        }
        self.finish_message(report, source, event)
    }

    fn finish_message(&mut self, report: &Report, source: Source, event: i64) -> i64 {
        if source != Source::Revisited {
            self.take_details(event, report, &Redacted::default());
        }
        if source == Source::Live {
            let needs_author = self.unconfirmed_prompts.iter().any(|prompt| prompt.event == event);
            self.unmatched.add(&mut self.log, report, event, needs_author);
        }
        event
    }

    /// Whether a hook has already reported this entry of the transcript. If so, it must not be applied again.
    ///
    /// The entry of a prompt may add who wrote it, which is taken here.
    pub fn confirm(&mut self, entry: &Report, settings: &Settings) -> bool {
        let Some(hooked) = self.unmatched.take_match(&mut self.log, entry) else { return false };
        if let ReportKind::Message { author, text } = &entry.kind
            && hooked.is_prompt()
        {
            self.state.resume(hooked.event);
            if hooked.needs_author {
                self.confirm_author(hooked.event, *author, text, settings);
            }
            self.take_details(hooked.event, entry, &Redacted::default());
        }
        true
    }

    fn confirm_author(&mut self, event: i64, author: Author, text: &str, settings: &Settings) {
        let prompt = self.unconfirmed_prompts.extract_if(.., |prompt| prompt.event == event).next();
        self.log.changes.push(Change::Author { event, author });
        match author {
            Author::Person => {
                // After a restart of the daemon the reading is gone, so the text is read again.
                let mut reading = prompt.map_or_else(|| read(text, &redacted(text)), |prompt| prompt.reading);
                if self.unmatched.prompts().all(|other| other < event) {
                    self.goal_commands.extend(Typed::read(text).map(|command| (event, command)));
                } else {
                    // A newer prompt has come, which would have ended these permissions.
                    reading.permits.clear();
                }
                self.loosen(event, reading, Source::Live, settings);
            }
            Author::Machine | Author::Agent => {
                if self.rules.delete(|rule| rule.source == RuleSource::Message { event }) {
                    self.log.notify(
                        Audience::Person,
                        "Longhaul: that prompt was not typed by you, so it set no rule.",
                    );
                }
                self.state.retract(event..event + 1);
            }
            Author::Unknown => {}
        }
    }

    /// Does what the message `event` loosens, now that it is known to be the person's.
    fn loosen(&mut self, event: i64, reading: Reading, source: Source, settings: &Settings) {
        // A missed prompt gets its id late. Those that the transcript has yet to show were still typed after it.
        let typed_later: Vec<_> = self.unmatched.prompts().filter(|_| source == Source::Missed).collect();
        let is_earlier = |rule: &Rule| rule.since < event && !typed_later.contains(&rule.since);
        self.rules.delete(|rule| rule.lasts == Lasts::ThisTurn && is_earlier(rule));
        for (number, effect) in self.rules.effects_of(&reading.withdrawals, event) {
            if self.rules.get(number).is_some_and(is_earlier) {
                self.rules.apply_lift(&mut self.log, number, effect, event);
            }
        }
        // Permissions and approvals are for the turn that follows, which for a missed prompt is over.
        if source == Source::Missed {
            return;
        }
        self.rules.permit(reading.permits, event);
        for id in reading.approvals {
            let Some(request) = self.approvals.requests().iter().find(|request| request.id == id) else {
                continue;
            };
            if request.allows_typed_approval && settings.typed_approvals {
                let lifetime = settings.grant_lifetime.as_millis().try_into().unwrap_or(i64::MAX);
                let expires_at = self.log.now().saturating_add(lifetime);
                self.approvals.approve(&mut self.log, id, Scope::Once, Some(expires_at));
            } else {
                let notice = format!(
                    "Longhaul: typed words cannot answer request {id}. In another terminal, run: longhaulctl approve {id}"
                );
                self.log.notify(Audience::Person, &notice);
            }
        }
    }

    /// Whether a goal command waits for the transcript to show that a person typed it.
    pub fn has_unconfirmed_goal_command(&self) -> bool {
        self.unconfirmed_prompts.iter().any(|prompt| prompt.is_goal_command)
    }

    /// The event of a prompt whose author could change a verdict, so that the next call should wait for the transcript.
    ///
    /// No prompt is waited for twice.
    pub fn prompt_to_await(&mut self) -> Option<i64> {
        let awaited = self
            .unconfirmed_prompts
            .iter()
            .rfind(|prompt| !prompt.was_awaited && self.author_matters(prompt));
        let awaited = awaited.map(|prompt| prompt.event);
        for prompt in &mut self.unconfirmed_prompts {
            prompt.was_awaited = true;
        }
        awaited
    }

    /// Whether the transcript has yet to show the prompt with this event.
    pub fn is_prompt_unmatched(&self, event: i64) -> bool {
        self.unmatched.prompts().any(|prompt| prompt == event)
    }

    fn author_matters(&self, prompt: &UnconfirmedPrompt) -> bool {
        let Reading { withdrawals, permits, approvals, .. } = &prompt.reading;
        // A person's prompt ends the limits of the last turn, and a program's prompt sets no rule.
        let could_end = |rule: &Rule| {
            rule.lasts == Lasts::ThisTurn || rule.source == RuleSource::Message { event: prompt.event }
        };
        prompt.is_goal_command
            || !withdrawals.is_empty()
            || !permits.is_empty()
            || !approvals.is_empty()
            || self.rules.in_force().any(could_end)
    }
}

/// Reads a prompt for its rules, lifts and permissions. `stored` is what the record keeps of `text`.
fn read(text: &str, stored: &Redacted) -> Reading {
    if text.len() > MESSAGE_LIMIT {
        // The unread end may take back whatever the start loosens, so only what tightens is taken.
        let Reading { rules, said, .. } = longhaul_rules::read(stored);
        Reading { rules, said, ..Reading::default() }
    } else if stored.contains(longhaul_secrets::REDACTED) {
        // A server's name that was once seen as a password must still reach the rule about that server.
        longhaul_rules::read(&Redacted::of_rule(text))
    } else {
        longhaul_rules::read(stored)
    }
}
