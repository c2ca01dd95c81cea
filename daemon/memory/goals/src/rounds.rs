//! The keep-going loop: what happens when an agent wants to end its turn.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Goal, Move, Now, Phase, Settings, Status};

/// No more than this is counted between two hooks. After a longer silence the session was left, and not at work.
const LONGEST_GAP: Duration = Duration::from_secs(30 * 60);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Rounds {
    all: u32,
    /// How many rounds in a row made no progress. Progress is a move, or more checks passing at once than before.
    pub(crate) idle: u32,
    pub(crate) most_passed: usize,
    awake_milliseconds: u64,
}

/// What the agent may be right to stop for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Blocker {
    Task,
    Request(i64),
    Answer,
}

/// What happens when the agent wants to end its turn.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StopOutcome {
    /// The turn may end. The goal may have moved to another phase.
    Ends,
    /// The turn may end, and the goal blocker for this.
    Yields(Blocker),
    /// The agent is sent back to work.
    KeepsGoing,
}

impl Goal {
    /// Completes the work if its checks have passed. Otherwise it decides whether the agent must go on.
    pub fn at_stop(&mut self, blocker: Option<Blocker>, now: &Now) -> StopOutcome {
        if !self.phase.is_working() {
            return StopOutcome::Ends;
        }
        let evidence = self.checks.first().filter(|_| {
            self.phase == Phase::Executing
                && self.current_step().is_none()
                && self.defects.is_empty()
                && self.feedback.is_none()
                || self.is_short
        });
        let done = evidence.map(|check| Move::Done { evidence: check.command.to_string() });
        if done.is_some_and(|done| self.apply(&done, now).is_ok()) {
            return StopOutcome::Ends;
        }
        if let Some(blocker) = blocker {
            return StopOutcome::Yields(blocker);
        }
        if self.count_round(now) { StopOutcome::KeepsGoing } else { StopOutcome::Ends }
    }

    /// Counts one more round of work. Returns whether the caps allow it; if not, the goal now needs attention.
    pub fn count_round(&mut self, now: &Now) -> bool {
        let passed = self.checks.iter().filter(|check| check.status(now.content) == Status::Passed).count();
        let (rounds, settings) = (&mut self.rounds, now.settings);
        rounds.idle = if passed > rounds.most_passed { 1 } else { rounds.idle + 1 };
        (rounds.all, rounds.most_passed) = (rounds.all + 1, rounds.most_passed.max(passed));
        let reason = match now.drifted {
            [source, ..] => format!("The source {source} has changed since it was pinned."),
            [] if rounds.idle > settings.idle_rounds => {
                format!("There was no progress in {} rounds.", settings.idle_rounds)
            }
            [] if rounds.all > settings.rounds => format!("It has had its {} rounds.", settings.rounds),
            [] if self.is_out_of_time(settings) => {
                format!("It has had its {} minutes.", settings.time.as_secs() / 60)
            }
            [] => return true,
        };
        let failing = self
            .prove_all(now)
            .err()
            .filter(|_| self.has_approved_checks())
            .map(|refusal| format!(" {refusal}"));
        _ = self.apply(&Move::Stuck(reason + &failing.unwrap_or_default()), now);
        false
    }

    /// Adds to its working time. The time for which the machine slept is not part of `time`.
    pub fn spend(&mut self, time: Duration) {
        if self.phase.is_working() {
            self.rounds.awake_milliseconds += time.min(LONGEST_GAP).as_millis() as u64;
        }
    }

    /// Whether its agents have worked for longer than the cap.
    pub fn is_out_of_time(&self, settings: &Settings) -> bool {
        self.phase.is_working() && Duration::from_millis(self.rounds.awake_milliseconds) > settings.time
    }
}

impl Blocker {
    /// [`Self::Answer`], if the agent's last message ends with a question.
    pub fn for_answer_to(last_message: &str) -> Option<Self> {
        let is_item =
            |line: &&str| line.trim_start().starts_with(|c: char| "-*•".contains(c) || c.is_ascii_digit());
        let asks = |line: &str| {
            line.trim_end_matches(|c: char| c.is_whitespace() || "*_\"')".contains(c))
                .ends_with(['?', '？', '؟'])
        };
        // A question may be followed by its choices.
        let mut lines = last_message.lines().rev().filter(|line| !line.trim().is_empty());
        lines.find(|line| asks(line) || !is_item(line)).is_some_and(asks).then_some(Self::Answer)
    }
}
