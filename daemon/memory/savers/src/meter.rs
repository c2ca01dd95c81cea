//! Follows the size of a conversation, and counts what each saver has kept out of its requests.
//!
//! Costs are in fresh input tokens. A request is taken to read from the cache all that it shares with the one before.

mod timing;

use std::collections::BTreeMap;

use longhaul_effects::Call;
use longhaul_record::text::digest;
use longhaul_record::{Detail, Report, ReportKind, Saver, Usage};
use serde::{Deserialize, Serialize};

use self::timing::{Held, Pace};
use crate::{Prices, Settings, tokens_in};

/// No provider's count above this is believed.
const LARGEST_WINDOW: i64 = 4_000_000;
const LARGEST_ANSWER: i64 = 200_000;
const CUTS_KEPT: usize = 64;
/// What the model writes to call `longhaul_recall`.
const RECALL_TOKENS: f64 = 60.0;
/// What `then_run` and `update_plan` add to the definitions in every request.
const DEFINITION_TOKENS: [i64; 4] = [0, 0, 100, 130];

/// All that the arithmetic depends on, beside the session's past.
#[derive(Debug, Clone, Copy)]
pub struct SaverOptions {
    pub settings: Settings,
    pub prices: Prices,
    /// We can change the host's tools and earlier messages, and start a compaction.
    pub can_edit_context: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Of input.
    pub tokens: i64,
    pub cost: f64,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SaverStats {
    pub times: u32,
    pub recalls: u32,
    /// Less what its recalls, definitions and broken caches cost. It can be negative.
    pub saved: Cost,
    /// What it keeps out of each request now, and how much of that the next would have been the first to hold.
    absent: i64,
    unsent: i64,
}

/// This is a stored format: a new field needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub requests: u32,
    /// Of those, the ones whose size is our estimate, for want of a number that can be believed.
    pub estimated_requests: u32,
    /// With the cost of the model's output.
    pub sent: Cost,
    pub accounts: [SaverStats; 4],
    /// How often each reason left a result whole.
    pub left_whole: BTreeMap<String, u32>,
    /// The size of the next request, of its start that the cache holds, and of what no compaction removes.
    context: i64,
    cached: i64,
    prefix: i64,
    /// The text that we saw enter since the last compaction.
    seen: i64,
    window: Option<i64>,
    last_request: String,
    held: Vec<Held>,
    /// The newest results that were cut, by id.
    cuts: Vec<(i64, Saver)>,
    pace: Pace,
}

/// What a report adds to the conversation, in bytes.
fn size_of(kind: &ReportKind) -> usize {
    let written = |part: &Call| match part {
        Call::Write { content, .. } => content.len(),
        Call::Edit { replacements, .. } => {
            replacements.iter().map(|change| change.old.len() + change.new.len()).sum()
        }
        _ => 0,
    };
    match kind {
        ReportKind::Message { text, .. } | ReportKind::Stopping { last_message: text } => text.len(),
        ReportKind::CallProposed(call) => {
            call.call.text().len() + call.call.parts().iter().map(written).sum::<usize>()
        }
        ReportKind::CallFinished { result, .. } => result.shown,
        _ => 0,
    }
}

impl Meter {
    pub fn observe(&mut self, report: &Report, terms: &SaverOptions) {
        match &report.kind {
            // A subagent has a conversation of its own.
            _ if report.subagent.is_some() => return,
            ReportKind::Usage(usage) => self.bill(usage, terms),
            ReportKind::CallFinished { .. } if report.details.contains(&Detail::Fused) => {
                self.note_fused(terms)
            }
            ReportKind::Moved(_) => self.held.clear(),
            _ => {}
        }
        self.grow(tokens_in(size_of(&report.kind)));
        self.keep_pace(report);
    }

    pub(crate) fn grow(&mut self, tokens: i64) {
        self.context += tokens;
        self.seen += tokens;
    }

    pub fn context(&self) -> i64 {
        self.context
    }

    pub(crate) fn absent(&self) -> i64 {
        self.accounts.iter().map(|account| account.absent).sum()
    }

    pub(crate) fn is_new(&self, usage: &Usage) -> bool {
        self.last_request != digest(&usage.id)
    }

    fn bill(&mut self, usage: &Usage, terms: &SaverOptions) {
        if !self.is_new(usage) {
            return;
        }
        self.last_request = digest(&usage.id);
        let within = |count: Option<u64>, range: std::ops::RangeInclusive<i64>| {
            i64::try_from(count?).ok().filter(|count| range.contains(count))
        };
        self.window = within(usage.window, 4_096..=LARGEST_WINDOW).or(self.window);
        // Some hosts drop old results by themselves, so the floor is low.
        let believed = within(
            usage.input,
            (self.seen / 8).clamp(1, 8_000)..=self.window.map_or(LARGEST_WINDOW, |window| 2 * window),
        );
        self.estimated_requests += u32::from(believed.is_none());
        if self.requests == 0 {
            self.prefix = (believed.unwrap_or(0) - self.seen).clamp(0, 40_000);
        }
        self.context = believed.unwrap_or(self.context);
        self.sent.cost += within(usage.output, 0..=LARGEST_ANSWER).unwrap_or(0) as f64 * terms.prices.output;
        self.request(terms);
    }

    pub(crate) fn request(&mut self, terms: &SaverOptions) {
        let (prices, cached) = (terms.prices, self.cached.min(self.context));
        self.requests += 1;
        self.sent.tokens += self.context;
        self.sent.cost += cached as f64 * prices.read + (self.context - cached) as f64 * prices.write;
        self.cached = self.context;
        for (saver, account) in Saver::ALL.into_iter().zip(&mut self.accounts) {
            let absent = account.absent
                - if terms.can_edit_context && terms.settings.has(saver) {
                    DEFINITION_TOKENS[saver as usize]
                } else {
                    0
                };
            account.saved.tokens += absent;
            account.saved.cost +=
                absent as f64 * prices.read + std::mem::take(&mut account.unsent) as f64 * prices.rewrite();
        }
        self.follow_hosts_compaction(terms);
    }

    /// The result with this id reaches the model shorter by `bytes`.
    pub fn note_cut(&mut self, saver: Saver, id: i64, bytes: usize) {
        self.remove(saver, id, tokens_in(bytes));
        self.accounts[saver as usize].unsent += tokens_in(bytes);
    }

    fn remove(&mut self, saver: Saver, id: i64, tokens: i64) {
        self.grow(-tokens);
        let account = &mut self.accounts[saver as usize];
        (account.times, account.absent) = (account.times + 1, account.absent + tokens);
        self.cuts.drain(..(self.cuts.len() + 1).saturating_sub(CUTS_KEPT));
        self.cuts.push((id, saver));
    }

    pub fn note_left_whole(&mut self, reason: &str) {
        *self.left_whole.entry(reason.to_owned()).or_default() += 1;
    }

    /// A request that was not needed would have read the whole conversation once more.
    pub(crate) fn note_fused(&mut self, terms: &SaverOptions) {
        let (tokens, account) = (self.context + self.absent(), &mut self.accounts[Saver::Fuse as usize]);
        account.times += 1;
        account.saved.tokens += tokens;
        account.saved.cost += tokens as f64 * terms.prices.read;
    }

    /// Charges a recall to the saver that cut `id`, or else to the one that hides the most.
    ///
    /// It costs one more request, and its answer stays in the conversation. Returns whether any saver hides anything.
    pub fn note_recall(&mut self, id: Option<i64>, bytes: usize, terms: &SaverOptions) -> bool {
        let by_id = self.cuts.iter().rfind(|(cut, _)| Some(*cut) == id).map(|(_, saver)| *saver);
        let hiding = Saver::ALL.into_iter().filter(|&saver| self.accounts[saver as usize].absent > 0);
        let Some(saver) = by_id.or_else(|| hiding.max_by_key(|&saver| self.accounts[saver as usize].absent))
        else {
            return false;
        };
        let (tokens, account) = (self.context + self.absent(), &mut self.accounts[saver as usize]);
        account.recalls += 1;
        account.saved.tokens -= tokens;
        account.saved.cost -= tokens as f64 * terms.prices.read + RECALL_TOKENS * terms.prices.output;
        account.absent -= tokens_in(bytes);
        account.unsent -= tokens_in(bytes);
        true
    }

    /// The host has compacted, as it would have with no saver.
    pub fn note_compaction(&mut self) {
        (self.context, self.cached, self.seen) = (self.prefix, self.prefix, 0);
        self.accounts.iter_mut().for_each(|account| (account.absent, account.unsent) = (0, 0));
        self.held.clear();
        self.pace.restart(self.requests);
    }

    pub fn saved(&self) -> Cost {
        let add = |sum: Cost, account: &SaverStats| Cost {
            tokens: sum.tokens + account.saved.tokens,
            cost: sum.cost + account.saved.cost,
        };
        self.accounts.iter().fold(Cost::default(), add)
    }
}
