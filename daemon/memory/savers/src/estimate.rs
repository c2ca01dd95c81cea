//! Prices a recorded session with and without savers.
//!
//! The recorded agent saw everything. Whenever it goes on to use words that a saver would have hidden by then, the
//! saver is charged a recall.

mod history;

use longhaul_effects::Call;
use longhaul_record::{Author, CallResult, Outcome, Report, ReportKind, Saver, ToolCall, Usage};

use self::history::{History, View};
use crate::{
    Cost, Log, Meter, SaverOptions, Settings, Shortening, choose_shortening, is_worth_it, placeholder,
    receipt, tokens_in,
};

/// The size of one answer of `longhaul_recall`, in bytes.
const PAGE_SIZE: usize = 8_000;
/// No host sends more tokens than this, so a recording that goes past it has compacted without saying so.
const LARGEST_CONTEXT: i64 = 2_000_000;

/// Plays a recorded session with no saver, with each saver alone, and with all of them.
pub struct Estimate {
    options: SaverOptions,
    baseline: Meter,
    scenarios: Vec<Scenario>,
    history: History,
    /// The calls of the latest request and of the one before: how many, and whether all were edits that succeeded.
    calls: [(u32, bool); 2],
}

/// The session as it would have gone with some savers on.
struct Scenario {
    options: SaverOptions,
    meter: Meter,
    view: View,
    /// The placeholders of the results that wait to be packed, by id.
    placeholders: Vec<(i64, String)>,
}

/// What one choice of savers would have saved.
#[derive(Debug, Clone, Copy)]
pub struct EstimatedSaving {
    /// `None` for all savers together.
    pub saver: Option<Saver>,
    /// Whether it assumes that we can edit the context, as on pi, whatever the recording's own host allows.
    pub as_on_pi: bool,
    pub times: u32,
    pub recalls: u32,
    pub saved: Cost,
}

impl Estimate {
    /// An estimate with these prices and limits. Which savers `options` switches on makes no difference.
    pub fn new(options: SaverOptions) -> Self {
        let scenario = |can_edit_context, switches| Scenario {
            options: SaverOptions {
                settings: Settings { switches, ..options.settings },
                can_edit_context,
                ..options
            },
            meter: Meter::default(),
            view: View::default(),
            placeholders: Vec::new(),
        };
        let switches =
            Saver::ALL.map(|only| Saver::ALL.map(|saver| saver == only)).into_iter().chain([[true; 4]]);
        let scenarios = switches
            .map(|switches| scenario(options.can_edit_context, switches))
            .chain((!options.can_edit_context).then(|| scenario(true, [true; 4])))
            .collect();
        let options = SaverOptions { settings: Settings::default(), ..options };
        Self {
            options,
            baseline: Meter::default(),
            scenarios,
            history: History::default(),
            calls: Default::default(),
        }
    }

    /// Takes the recording's next report. `shows_files` says whether a finished call asked for the content of files.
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
        self.baseline.observe(report, &self.options);
        for scenario in &mut self.scenarios {
            scenario.meter.observe(report, &scenario.options);
        }
        if let ReportKind::CallFinished { call, result } = &report.kind {
            let is_edit =
                call.call.parts().iter().all(|part| matches!(part, Call::Edit { .. } | Call::Write { .. }));
            self.calls[0].1 &= is_edit && result.outcome == Outcome::Succeeded;
            let id = self.add(&result.output[..result.output.floor_char_boundary(result.shown)]);
            for scenario in &mut self.scenarios {
                scenario.shorten(id, call, result, shows_files);
            }
        }
    }

    fn add(&mut self, text: &str) -> i64 {
        let id = self.history.add(text, self.baseline.context());
        for scenario in &mut self.scenarios {
            scenario.view.add(id, &self.history);
        }
        id
    }

    fn request(&mut self, report: &Report, usage: &Usage) {
        if !self.baseline.is_new(usage) {
            return;
        }
        for scenario in &mut self.scenarios {
            scenario.between_requests(&self.history, self.baseline.context());
        }
        self.baseline.observe(report, &self.options);
        for scenario in &mut self.scenarios {
            // The recording says where the host compacted, so the window is not needed to tell that.
            let input = u64::try_from(self.baseline.context() - scenario.meter.absent()).ok();
            let billed = ReportKind::Usage(Usage { input, window: None, ..usage.clone() });
            scenario.meter.observe(&Report { kind: billed, ..report.clone() }, &scenario.options);
        }
        self.calls = [(0, true), self.calls[0]];
        if self.baseline.context() > LARGEST_CONTEXT || self.history.is_full() {
            self.restart("");
        }
    }

    fn restart(&mut self, summary: &str) {
        self.baseline.note_compaction();
        self.history = History::default();
        for scenario in &mut self.scenarios {
            scenario.meter.note_compaction();
            (scenario.view, scenario.placeholders) = Default::default();
        }
        self.add(summary);
    }

    /// Counts a check that could have been fused. That is one which opens a request, after a request that held only
    /// edits.
    fn fuse(&mut self, call: &ToolCall) {
        let [(so_far, _), (before, were_edits)] = self.calls;
        let is_check = || matches!(&call.call, Call::Shell { command, .. } if !longhaul_runners::Commands::of(command).checks().is_empty());
        if so_far == 0 && before > 0 && were_edits && is_check() {
            for Scenario { meter, options, .. } in &mut self.scenarios {
                if options.can_edit_context && options.settings.has(Saver::Fuse) {
                    meter.note_fused(options);
                }
            }
        }
        self.calls[0].0 += 1;
    }

    fn uses(&mut self, text: &str) {
        let words = history::words_in(text);
        for scenario in &mut self.scenarios {
            while let Some((id, bytes)) = scenario.view.recall_for(&words, &self.history, PAGE_SIZE) {
                if scenario.meter.note_recall(Some(id), bytes, &scenario.options) {
                    scenario.meter.request(&scenario.options);
                    scenario.meter.grow(tokens_in(bytes));
                }
            }
        }
        self.add(text);
    }

    /// The session as it was.
    pub fn baseline(&self) -> &Meter {
        &self.baseline
    }

    /// The saving of each saver alone, and then of all together.
    pub fn savings(&self) -> Vec<EstimatedSaving> {
        let savings = |(position, scenario): (usize, &Scenario)| EstimatedSaving {
            saver: Saver::ALL.get(position).copied(),
            as_on_pi: scenario.options.can_edit_context,
            times: scenario.meter.accounts.iter().map(|account| account.times).sum(),
            recalls: scenario.meter.accounts.iter().map(|account| account.recalls).sum(),
            saved: scenario.meter.saved(),
        };
        self.scenarios.iter().enumerate().map(savings).collect()
    }
}

impl Scenario {
    fn shorten(&mut self, id: i64, call: &ToolCall, result: &CallResult, shows_files: bool) {
        let result = &CallResult {
            is_replaceable: result.is_replaceable || self.options.can_edit_context,
            ..result.clone()
        };
        let (saver, text) = match choose_shortening(call, result, shows_files, &self.options) {
            None => return,
            Some(Shortening::PackLater) => {
                self.placeholders.push((id, placeholder(id, &result.output)));
                return self.meter.hold(id, call, result.shown);
            }
            Some(Shortening::PackNow) => (Saver::Pack, Some(placeholder(id, &result.output))),
            Some(Shortening::Reduce { has_failed }) => {
                let CallResult { output, outcome, shown, .. } = result;
                (
                    Saver::Reduce,
                    receipt(&Log { id, text: output, outcome: *outcome, has_failed, shown: *shown }).ok(),
                )
            }
        };
        if let Some(text) = text.filter(|text| is_worth_it(text, result.shown)) {
            self.meter.note_cut(saver, id, result.shown - text.len());
            self.view.replace(id, &text);
        }
    }

    /// Compacts or packs, as a live session would between two requests.
    fn between_requests(&mut self, history: &History, recorded_size: i64) {
        if self.options.can_edit_context && self.meter.compaction_pays(&self.options) {
            self.meter.note_own_compaction(&self.options);
            self.placeholders.clear();
            return self
                .view
                .keep_from(recorded_size - i64::from(self.options.settings.keep_tokens), history);
        }
        for (id, _) in self.meter.due_for_packing(&self.options) {
            let text = self.placeholders.extract_if(.., |(held, _)| *held == id).next().map(|(_, text)| text);
            self.meter.note_packed(id, text.as_ref().map(String::len));
            if let Some(text) = text {
                self.view.replace(id, &text);
            }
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
