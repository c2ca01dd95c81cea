//! Follows the size of a conversation, and counts what each saver has kept out of its requests.
//!
//! Costs are in fresh input tokens. A request is taken to read from the cache all that it shares with the one before.

mod timing;

use std::collections::BTreeMap;

use longhaul_effects::Call;
use longhaul_record::text::digest;
use longhaul_record::{Detail, Report, ReportKind, Saver, Usage};
use serde::{Deserialize, Serialize};

use self::timing::{PendingPack, Progress};
use crate::{Prices, Settings, tokens_in};

/// No provider's count above this is believed.
const LARGEST_WINDOW: i64 = 4_000_000;
const LARGEST_ANSWER: i64 = 200_000;
const CUTS_KEPT: usize = 64;
/// What the model writes to call `longhaul_recall`.
const RECALL_TOKENS: f64 = 60.0;
/// How many tokens each saver's tool (`then_run`, `update_plan`) adds to every request, in the order of `Saver::ALL`.
const DEFINITION_TOKENS: [i64; 4] = [0, 0, 100, 130];

/// All that the savers' arithmetic depends on, besides the session's past.
#[derive(Debug, Clone, Copy)]
pub struct SaverOptions {
    pub settings: Settings,
    pub prices: Prices,
    /// Whether we can change the host's tools and earlier messages, and start a compaction.
    pub can_edit_context: bool,
}

/// An amount that was sent to a model, or kept from it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Input tokens.
    pub tokens: i64,
    /// The price, in fresh input tokens.
    pub cost: f64,
}

/// How often one saver has acted, and what that has saved.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SaverStats {
    pub times: u32,
    pub recalls: u32,
    /// The saving, less what its recalls, tool definitions and broken caches cost. It can be negative.
    pub saved: Cost,
    /// How many tokens the saver keeps out of each request now.
    absent: i64,
    /// How many of those were never sent, so that the next request would have had to write them to the cache.
    unsent: i64,
}

/// The running totals of one session. This is a stored format: a new field needs a default.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub requests: u32,
    /// How many of the requests have a size that we estimated, because the host gave none that can be believed.
    pub estimated_requests: u32,
    /// What all requests have cost, with the model's output.
    pub sent: Cost,
    /// The totals of each saver, in the order of `Saver::ALL`.
    pub accounts: [SaverStats; 4],
    /// How often each reason left a result whole.
    pub left_whole: BTreeMap<String, u32>,
    /// The size of the next request, in tokens.
    context: i64,
    /// How many tokens at its start the cache holds.
    cached: i64,
    /// How many tokens at its start no compaction removes.
    prefix: i64,
    /// How many tokens we saw enter the conversation since the last compaction.
    seen: i64,
    window: Option<i64>,
    last_request: String,
    held: Vec<PendingPack>,
    /// The newest results that were cut, by id.
    cuts: Vec<(i64, Saver)>,
    #[serde(rename = "pace")]
    progress: Progress,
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
    /// Takes the session's next report.
    pub fn observe(&mut self, report: &Report, options: &SaverOptions) {
        match &report.kind {
            // A subagent has a conversation of its own.
            _ if report.subagent.is_some() => return,
            ReportKind::Usage(usage) => self.bill(usage, options),
            ReportKind::CallFinished { .. } if report.details.contains(&Detail::Fused) => {
                self.note_fused(options)
            }
            ReportKind::Moved(_) => self.held.clear(),
            _ => {}
        }
        self.grow(tokens_in(size_of(&report.kind)));
        self.track_progress(report);
    }

    pub(crate) fn grow(&mut self, tokens: i64) {
        self.context += tokens;
        self.seen += tokens;
    }

    /// The size of the next request, in tokens.
    pub fn context(&self) -> i64 {
        self.context
    }

    pub(crate) fn absent(&self) -> i64 {
        self.accounts.iter().map(|account| account.absent).sum()
    }

    pub(crate) fn is_new(&self, usage: &Usage) -> bool {
        self.last_request != digest(&usage.id)
    }

    fn bill(&mut self, usage: &Usage, options: &SaverOptions) {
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
        self.sent.cost +=
            within(usage.output, 0..=LARGEST_ANSWER).unwrap_or(0) as f64 * options.prices.output;
        self.request(options);
    }

    pub(crate) fn request(&mut self, options: &SaverOptions) {
        let (prices, cached) = (options.prices, self.cached.min(self.context));
        self.requests += 1;
        self.sent.tokens += self.context;
        self.sent.cost += cached as f64 * prices.read + (self.context - cached) as f64 * prices.write;
        self.cached = self.context;
        for ((saver, definition), account) in
            Saver::ALL.into_iter().zip(DEFINITION_TOKENS).zip(&mut self.accounts)
        {
            let is_defined = options.can_edit_context && options.settings.has(saver);
            let absent = account.absent - if is_defined { definition } else { 0 };
            account.saved.tokens += absent;
            account.saved.cost +=
                absent as f64 * prices.read + std::mem::take(&mut account.unsent) as f64 * prices.rewrite();
        }
        self.follow_hosts_compaction(options);
    }

    /// Notes that the result with this id reaches the model shorter by `bytes`.
    pub fn note_cut(&mut self, saver: Saver, id: i64, bytes: usize) {
        self.remove(saver, id, tokens_in(bytes));
        self.accounts[saver as usize].unsent += tokens_in(bytes);
    }

    fn remove(&mut self, saver: Saver, id: i64, tokens: i64) {
        self.grow(-tokens);
        let account = &mut self.accounts[saver as usize];
        account.times += 1;
        account.absent += tokens;
        self.cuts.drain(..(self.cuts.len() + 1).saturating_sub(CUTS_KEPT));
        self.cuts.push((id, saver));
    }

    /// Counts a result that a saver could not shorten, under the code of the reason.
    pub fn note_left_whole(&mut self, reason: &str) {
        *self.left_whole.entry(reason.to_owned()).or_default() += 1;
    }

    /// Counts a request that was not needed. It would have read the whole conversation once more.
    pub(crate) fn note_fused(&mut self, options: &SaverOptions) {
        let (tokens, account) = (self.context + self.absent(), &mut self.accounts[Saver::Fuse as usize]);
        account.times += 1;
        account.saved.tokens += tokens;
        account.saved.cost += tokens as f64 * options.prices.read;
    }

    /// Charges a recall to the saver that cut `id`, or else to the one that hides the most.
    ///
    /// It costs one more request, and its answer stays in the conversation. Returns whether any saver hides anything.
    pub fn note_recall(&mut self, id: Option<i64>, bytes: usize, options: &SaverOptions) -> bool {
        let by_id = self.cuts.iter().rfind(|(cut, _)| Some(*cut) == id).map(|(_, saver)| *saver);
        let hiding = Saver::ALL.into_iter().filter(|&saver| self.accounts[saver as usize].absent > 0);
        let Some(saver) = by_id.or_else(|| hiding.max_by_key(|&saver| self.accounts[saver as usize].absent))
        else {
            return false;
        };
        let (tokens, account) = (self.context + self.absent(), &mut self.accounts[saver as usize]);
        account.recalls += 1;
        account.saved.tokens -= tokens;
        account.saved.cost -= tokens as f64 * options.prices.read + RECALL_TOKENS * options.prices.output;
        account.absent -= tokens_in(bytes);
        account.unsent -= tokens_in(bytes);
        true
    }

    /// Notes that the host has compacted, as it would have with no saver.
    pub fn note_compaction(&mut self) {
        (self.context, self.cached, self.seen) = (self.prefix, self.prefix, 0);
        for account in &mut self.accounts {
            (account.absent, account.unsent) = (0, 0);
        }
        self.held.clear();
        self.progress.restart(self.requests);
    }

    /// What all savers together have saved.
    pub fn saved(&self) -> Cost {
        let add = |sum: Cost, account: &SaverStats| Cost {
            tokens: sum.tokens + account.saved.tokens,
            cost: sum.cost + account.saved.cost,
        };
        self.accounts.iter().fold(Cost::default(), add)
    }
}
