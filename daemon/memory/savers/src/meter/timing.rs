//! When it pays to change what the cache already holds.
//!
//! A change costs one rewrite of all that follows it, and saves one read of what it removes in every later request.

use longhaul_effects::Call;
use longhaul_record::text::digest;
use longhaul_record::{Author, Detail, Outcome, Report, ReportKind, Saver, StepStatus, ToolCall};
use serde::{Deserialize, Serialize};

use super::{Meter, SaverOptions};
use crate::tokens_in;

/// A result that is to be packed is first sent whole in this many requests.
const WHOLE_REQUESTS: u32 = 2;
/// A file that the agent has read stays whole for this many requests after each call that names it.
const WORKING_REQUESTS: u32 = 5;
const HELD_LIMIT: usize = 32;
const PLACEHOLDER_TOKENS: i64 = 300;
const STATE_TOKENS: i64 = 3_400;
/// What a host's own summariser writes.
const SUMMARY_TOKENS: f64 = 3_000.0;
/// A compaction that removes less is not worth the recalls that follow it.
const SMALLEST_REMOVAL: i64 = 20_000;
/// pi compacts by itself this near the end of the window.
const RESERVE: i64 = 16_384;

/// A result that is to be packed later.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct PendingPack {
    id: i64,
    call: String,
    /// The digest of the file that it shows.
    file: Option<String>,
    tokens: i64,
    /// The size of the conversation before it.
    position: i64,
    due_at: u32,
}

/// How far the work has come, from which the number of remaining requests is guessed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Progress {
    steps: u32,
    /// How many steps of the agent's plan are done.
    done: u32,
    /// How many steps are left, while the agent keeps a plan.
    left: Option<u32>,
    is_at_step: bool,
    compacted_at: Option<u32>,
    /// The size at which the person was last told that a compaction would pay.
    advised_at: i64,
}

impl Progress {
    pub(super) fn restart(&mut self, requests: u32) {
        (self.compacted_at, self.is_at_step, self.advised_at) = (Some(requests), false, 0);
    }
}

fn file_of(call: &Call) -> Option<String> {
    let (Call::Read { path } | Call::Edit { path, .. }) = call else { return None };
    Some(digest(path.rsplit('/').next()?))
}

impl Meter {
    /// Notices the end of a step. A step ends when the agent's plan says so, and at the person's next message. With no
    /// plan, a commit ends one.
    pub(super) fn track_progress(&mut self, report: &Report) {
        let progress = &mut self.progress;
        let has_no_plan = progress.left.is_none_or(|left| left == 0);
        let mut ends_step = match &report.kind {
            // The plan may have been given up, so it counts again only when the agent comes back to it.
            ReportKind::Message { author: Author::Person | Author::Unknown, .. } => {
                progress.left = None;
                self.requests > 0
            }
            ReportKind::CallFinished { call, result } => {
                has_no_plan
                    && result.outcome == Outcome::Succeeded
                    && matches!(&call.call, Call::Shell { command, .. } if longhaul_runners::Commands::of(command).runs("git", &["commit"]))
            }
            ReportKind::CallProposed(call) => {
                let file = file_of(&call.call);
                for held in self.held.iter_mut().filter(|held| file.is_some() && held.file == file) {
                    held.due_at = self.requests + WORKING_REQUESTS;
                }
                return;
            }
            _ => false,
        };
        for detail in &report.details {
            match detail {
                Detail::Plan(steps) => {
                    let done =
                        steps.iter().filter(|step| step.status == Some(StepStatus::Done)).count() as u32;
                    progress.left = Some(steps.len() as u32 - done);
                    ends_step |= done > std::mem::replace(&mut progress.done, done);
                }
                Detail::Step(step) => ends_step |= step.status == Some(StepStatus::Done),
                _ => {}
            }
        }
        if ends_step {
            progress.steps += 1;
            progress.is_at_step = true;
        }
    }

    /// Guesses how many requests are still to come. With no plan, a session is taken to go on for as long as it has
    /// run, within bounds.
    fn expected_requests(&self) -> f64 {
        let by_plan = |left: u32| {
            1.0 + f64::from(self.requests) / f64::from(self.progress.steps.max(1)) * f64::from(left)
        };
        self.progress.left.map_or(f64::from(self.requests.clamp(10, 40)), by_plan)
    }

    /// Notes a result that is to be packed later. Call it after [`Self::observe`] has seen that result.
    pub fn hold(&mut self, id: i64, call: &ToolCall, bytes: usize) {
        let (tokens, file) = (tokens_in(bytes), file_of(&call.call));
        let due_at = self.requests + if file.is_some() { WORKING_REQUESTS } else { WHOLE_REQUESTS };
        self.held.drain(..(self.held.len() + 1).saturating_sub(HELD_LIMIT));
        self.held.push(PendingPack {
            id,
            call: call.id.clone().unwrap_or_default(),
            file,
            tokens,
            position: self.context - tokens,
            due_at,
        });
    }

    /// The results that it pays to pack now, each with the host's id for its call.
    pub fn due_for_packing(&self, options: &SaverOptions) -> Vec<(i64, String)> {
        let due: Vec<_> = self.held.iter().filter(|held| held.due_at <= self.requests).collect();
        // Packing one breaks the cache from there on, so all the later ones go with it for nothing.
        let gain = |first: usize| {
            let removed: i64 = due[first..].iter().map(|held| held.tokens - PLACEHOLDER_TOKENS).sum();
            let rewritten = (self.cached - due[first].position - removed).max(0);
            removed as f64 * options.prices.read * self.expected_requests().max(10.0)
                - rewritten as f64 * options.prices.rewrite()
        };
        let best = (0..due.len())
            .filter(|&first| gain(first) > 0.0)
            .max_by(|&one, &other| gain(one).total_cmp(&gain(other)));
        due[best.unwrap_or(due.len())..].iter().map(|held| (held.id, held.call.clone())).collect()
    }

    /// Notes that a held result now has a placeholder of this many bytes. With `None`, it stays whole for good.
    pub fn note_packed(&mut self, id: i64, placeholder: Option<usize>) {
        let Some(held) = self.held.extract_if(.., |held| held.id == id).next() else { return };
        let Some(removed) = placeholder.map(|bytes| held.tokens - tokens_in(bytes)) else { return };
        self.remove(Saver::Pack, id, removed);
        for later in self.held.iter_mut().filter(|later| later.position > held.position) {
            later.position -= removed;
        }
        let broken = (self.cached - held.position).max(0);
        self.cached -= broken;
        self.accounts[Saver::Pack as usize].unsent += removed - broken;
    }

    fn size_after_compaction(&self, options: &SaverOptions) -> i64 {
        self.prefix + STATE_TOKENS + i64::from(options.settings.keep_tokens)
    }

    /// Whether to compact now. A step's end is weighed once.
    pub fn compaction_pays(&mut self, options: &SaverOptions) -> bool {
        let (prices, after) = (options.prices, self.size_after_compaction(options));
        let (removed, is_at_step) = (self.context - after, std::mem::take(&mut self.progress.is_at_step));
        if !options.settings.has(Saver::Compact) || removed <= 0 {
            return false;
        }
        // A little before the host's own, so that the run never meets the end of the window in the middle of a step.
        let is_nearly_full = self.window.is_some_and(|window| self.context > window - 2 * RESERVE);
        let summary = if options.can_edit_context {
            0.0
        } else {
            self.context as f64 * prices.read + SUMMARY_TOKENS * prices.output
        };
        let break_even =
            ((after - self.prefix) as f64 * prices.rewrite() + summary) / (removed as f64 * prices.read);
        let margin = if self.progress.compacted_at.is_none() { 0.5 } else { 1.5 };
        let has_waited = self.progress.compacted_at.is_none_or(|at| self.requests >= at + 2);
        let pays = removed >= SMALLEST_REMOVAL.min(after) && break_even * margin <= self.expected_requests();
        is_at_step && has_waited && (pays || is_nearly_full)
    }

    /// Whether to tell the person that compacting would pay, on a host where we cannot do it. They hear it again only
    /// when the conversation has doubled.
    pub fn is_worth_advising(&mut self, options: &SaverOptions) -> bool {
        let is_due = self.compaction_pays(options) && self.context >= 2 * self.progress.advised_at;
        if is_due {
            self.progress.advised_at = self.context;
        }
        is_due
    }

    /// Notes a compaction that we started, and returns how many tokens it removed.
    pub fn note_own_compaction(&mut self, options: &SaverOptions) -> i64 {
        let removed = self.context - self.size_after_compaction(options);
        let broken = self.cached - self.prefix;
        self.remove(Saver::Compact, 0, removed);
        self.accounts[Saver::Compact as usize].unsent += removed - broken;
        (self.cached, self.seen) = (self.prefix, 0);
        self.held.clear();
        self.progress.restart(self.requests);
        removed
    }

    /// With no saver the host would have compacted at the end of its window, and from there on nothing is saved.
    pub(super) fn follow_hosts_compaction(&mut self, options: &SaverOptions) {
        if self.absent() > 0
            && self.window.is_some_and(|window| self.context + self.absent() > window - RESERVE)
        {
            for account in &mut self.accounts {
                account.absent = 0;
            }
            let behind = (self.context - self.size_after_compaction(options)).max(0);
            self.accounts[Saver::Compact as usize].absent =
                if options.can_edit_context && options.settings.has(Saver::Compact) { -behind } else { 0 };
        }
    }
}
