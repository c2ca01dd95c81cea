//! Prices a recorded session with and without savers.
//!
//! The recorded agent saw everything. Whenever it goes on to use words that a saver would have hidden by then, the
//! saver is charged a recall.

mod evidence;

use longhaul_effects::Call;
use longhaul_record::{Author, CallResult, Outcome, Report, ReportKind, Saver, ToolCall, Usage};

use self::evidence::{Evidence, View};
use crate::{
    Cost, Log, Meter, SaverOptions, Settings, Shortening, choose_shortening, is_worth_it, placeholder,
    receipt, tokens_in,
};

/// A recall's answer, in bytes.
const PAGE_SIZE: usize = 8_000;
/// No host sends more, so a recording that goes past this has compacted without saying so.
const LARGEST_CONTEXT: i64 = 2_000_000;

pub struct Estimate {
    terms: SaverOptions,
    baseline: Meter,
    arms: Vec<Arm>,
    evidence: Evidence,
    /// The calls of the latest request and of the one before: how many, and whether all were edits that succeeded.
    calls: [(u32, bool); 2],
}

/// The session with some savers on.
struct Arm {
    terms: SaverOptions,
    meter: Meter,
    view: View,
    /// The placeholders of the results that are held.
    placeholders: Vec<(i64, String)>,
}

#[derive(Debug, Clone, Copy)]
pub struct EstimatedSaving {
    /// None for all together.
    pub saver: Option<Saver>,
    /// With all that pi allows, whatever the recording's own host does.
    pub as_on_pi: bool,
    pub times: u32,
    pub recalls: u32,
    pub saved: Cost,
}

impl Estimate {
    pub fn new(terms: SaverOptions) -> Self {
        let arm = |can_edit_context, switches| Arm {
            terms: SaverOptions {
                settings: Settings { switches, ..terms.settings },
                can_edit_context,
                ..terms
            },
            meter: Meter::default(),
            view: View::default(),
            placeholders: Vec::new(),
        };
        let switches =
            Saver::ALL.map(|only| Saver::ALL.map(|saver| saver == only)).into_iter().chain([[true; 4]]);
        let arms = switches
            .map(|switches| arm(terms.can_edit_context, switches))
            .chain((!terms.can_edit_context).then(|| arm(true, [true; 4])))
            .collect();
        let terms = SaverOptions { settings: Settings::default(), ..terms };
        Self {
            terms,
            baseline: Meter::default(),
            arms,
            evidence: Evidence::default(),
            calls: Default::default(),
        }
    }

    /// `shows_files` says whether a finished call was asked for the content of files.
    pub fn observe(&mut self, report: &Report, shows_files: bool) {
        match &report.kind {
            _ if report.subagent.is_some() => return,
            ReportKind::Usage(usage) => return self.request(report, usage),
            ReportKind::Compacted { summary } => return self.restart(summary),
            ReportKind::CallProposed(call) => {
                self.fuse(call);
                self.uses(&words_of(&call.call));
            }
            ReportKind::Message { author: Author::Agent, text }
            | ReportKind::Stopping { last_message: text } => self.uses(text),
            ReportKind::Message { text, .. } => _ = self.add(text),
            _ => {}
        }
        self.baseline.observe(report, &self.terms);
        self.arms.iter_mut().for_each(|arm| arm.meter.observe(report, &arm.terms));
        if let ReportKind::CallFinished { call, result } = &report.kind {
            let is_edit =
                call.call.parts().iter().all(|part| matches!(part, Call::Edit { .. } | Call::Write { .. }));
            self.calls[0].1 &= is_edit && result.outcome == Outcome::Succeeded;
            let id = self.add(&result.output[..result.output.floor_char_boundary(result.shown)]);
            self.arms.iter_mut().for_each(|arm| arm.shorten(id, call, result, shows_files));
        }
    }

    fn add(&mut self, text: &str) -> i64 {
        let id = self.evidence.add(text, self.baseline.context());
        self.arms.iter_mut().for_each(|arm| arm.view.add(id, &self.evidence));
        id
    }

    fn request(&mut self, report: &Report, usage: &Usage) {
        if !self.baseline.is_new(usage) {
            return;
        }
        self.arms.iter_mut().for_each(|arm| arm.pause(&self.evidence, self.baseline.context()));
        self.baseline.observe(report, &self.terms);
        for arm in &mut self.arms {
            // The recording says where the host compacted, so the window is not needed to tell that.
            let input = u64::try_from(self.baseline.context() - arm.meter.absent()).ok();
            let billed = ReportKind::Usage(Usage { input, window: None, ..usage.clone() });
            arm.meter.observe(&Report { kind: billed, ..report.clone() }, &arm.terms);
        }
        self.calls = [(0, true), self.calls[0]];
        if self.baseline.context() > LARGEST_CONTEXT || self.evidence.is_full() {
            self.restart("");
        }
    }

    fn restart(&mut self, summary: &str) {
        self.baseline.note_compaction();
        self.evidence = Evidence::default();
        for arm in &mut self.arms {
            arm.meter.note_compaction();
            (arm.view, arm.placeholders) = Default::default();
        }
        self.add(summary);
    }

    /// A check that opens the request after nothing but edits could have come with the last of them.
    fn fuse(&mut self, call: &ToolCall) {
        let [(so_far, _), (before, were_edits)] = self.calls;
        let is_check = || matches!(&call.call, Call::Shell { command, .. } if !longhaul_runners::Commands::of(command).checks().is_empty());
        if so_far == 0 && before > 0 && were_edits && is_check() {
            let fusing = self
                .arms
                .iter_mut()
                .filter(|arm| arm.terms.can_edit_context && arm.terms.settings.has(Saver::Fuse));
            fusing.for_each(|arm| arm.meter.note_fused(&arm.terms));
        }
        self.calls[0].0 += 1;
    }

    fn uses(&mut self, text: &str) {
        let words = evidence::words_in(text);
        for arm in &mut self.arms {
            while let Some((id, bytes)) = arm.view.recall_for(&words, &self.evidence, PAGE_SIZE) {
                if arm.meter.note_recall(Some(id), bytes, &arm.terms) {
                    arm.meter.request(&arm.terms);
                    arm.meter.grow(tokens_in(bytes));
                }
            }
        }
        self.add(text);
    }

    /// The session as it was.
    pub fn baseline(&self) -> &Meter {
        &self.baseline
    }

    pub fn priced(&self) -> Vec<EstimatedSaving> {
        let priced = |(position, arm): (usize, &Arm)| EstimatedSaving {
            saver: Saver::ALL.get(position).copied(),
            as_on_pi: arm.terms.can_edit_context,
            times: arm.meter.accounts.iter().map(|account| account.times).sum(),
            recalls: arm.meter.accounts.iter().map(|account| account.recalls).sum(),
            saved: arm.meter.saved(),
        };
        self.arms.iter().enumerate().map(priced).collect()
    }
}

impl Arm {
    fn shorten(&mut self, id: i64, call: &ToolCall, result: &CallResult, shows_files: bool) {
        let result = &CallResult {
            is_replaceable: result.is_replaceable || self.terms.can_edit_context,
            ..result.clone()
        };
        let (saver, text) = match choose_shortening(call, result, shows_files, &self.terms) {
            None => return,
            Some(Shortening::PackLater) => {
                self.placeholders.push((id, placeholder(id, &result.output)));
                return self.meter.hold(id, call, result.shown);
            }
            Some(Shortening::PackNow) => (Saver::Pack, Some(placeholder(id, &result.output))),
            Some(Shortening::Reduce { has_failed }) => (
                Saver::Reduce,
                receipt(&Log {
                    id,
                    text: &result.output,
                    outcome: result.outcome,
                    has_failed,
                    shown: result.shown,
                })
                .ok(),
            ),
        };
        if let Some(text) = text.filter(|text| is_worth_it(text, result.shown)) {
            self.meter.note_cut(saver, id, result.shown - text.len());
            self.view.replace(id, &text);
        }
    }

    /// What a live session does between two requests.
    fn pause(&mut self, evidence: &Evidence, recorded_size: i64) {
        if self.terms.can_edit_context && self.meter.compaction_pays(&self.terms) {
            self.meter.note_own_compaction(&self.terms);
            self.placeholders.clear();
            return self.view.keep_from(recorded_size - i64::from(self.terms.settings.keep_tokens), evidence);
        }
        for (id, _) in self.meter.due_for_packing(&self.terms) {
            let text = self.placeholders.extract_if(.., |(held, _)| *held == id).next().map(|(_, text)| text);
            self.meter.note_packed(id, text.as_ref().map(String::len));
            text.into_iter().for_each(|text| self.view.replace(id, &text));
        }
    }
}

/// All that the agent wrote in a call.
fn words_of(call: &Call) -> String {
    let written = |part: &Call| match part {
        Call::Write { content, .. } => format!("\n{content}"),
        Call::Edit { replacements, .. } => {
            replacements.iter().map(|change| format!("\n{}\n{}", change.old, change.new)).collect()
        }
        _ => String::new(),
    };
    call.text() + &call.parts().iter().map(written).collect::<String>()
}
