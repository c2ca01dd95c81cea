//! Scores the state against the host's own summary, with no model as judge.
//!
//! At each compaction, it takes the paths, commands and values from before the cut that the agent used after it,
//! up to the next cut, and looks for each in both texts by the same rule.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use longhaul_effects::Call;
use longhaul_record::{Author, Report, ReportKind};
use longhaul_state::shapes::{Shape, mentions};

use super::Replay;
use crate::settings::Settings;

/// How much of each text is looked through.
const SCAN_LIMIT: usize = 256 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Path,
    Command,
    Value,
}

/// How many earlier items the agent used after a compaction, and how many of those each text held.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub used: usize,
    pub in_state: usize,
    pub in_summary: usize,
}

/// The score of one compaction.
#[derive(Debug, Clone, Default)]
pub struct Cut {
    pub paths: Tally,
    pub commands: Tally,
    pub values: Tally,
    /// In characters.
    pub state_size: usize,
    pub summary_size: usize,
}

/// Scores each compaction of a replay.
#[derive(Default)]
pub struct Scorer {
    pub cuts: Vec<Cut>,
    /// How many cuts there had been when each item first came up.
    first_seen: HashMap<u64, usize>,
    /// The items that have been counted since the latest cut.
    counted: HashSet<u64>,
    /// The state and the summary at the latest cut.
    held: Option<[Searchable; 2]>,
}

/// The state or a summary, prepared for looking items up in it.
struct Searchable {
    text: String,
    keys: HashSet<String>,
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, next| Self {
            used: sum.used + next.used,
            in_state: sum.in_state + next.in_state,
            in_summary: sum.in_summary + next.in_summary,
        })
    }
}

impl Cut {
    /// The tally over paths, commands and values.
    pub fn total(&self) -> Tally {
        [self.paths, self.commands, self.values].into_iter().sum()
    }
}

impl Searchable {
    fn new(text: &str) -> Self {
        let keys = mentions(text).into_iter().map(|mention| mention.key).collect();
        Self { text: text.split_whitespace().collect::<Vec<_>>().join(" "), keys }
    }

    fn holds(&self, item: Item, key: &str) -> bool {
        let is_inside = |c: char| c.is_alphanumeric() || c == '_';
        let stands = |words: &str| {
            self.text.match_indices(words).any(|(at, _)| {
                !self.text[..at].ends_with(is_inside) && !self.text[at + words.len()..].starts_with(is_inside)
            })
        };
        match item {
            Item::Value => self.keys.contains(key),
            Item::Command => stands(key),
            // Prose often gives a file's name alone, and that is enough to find it by.
            Item::Path => {
                stands(key) || key.rsplit('/').next().is_some_and(|name| name.contains('.') && stands(name))
            }
        }
    }
}

impl Scorer {
    /// Scores the next report. Call it before `replay` takes that report, so that the state at a compaction holds
    /// only what came before.
    pub fn take(&mut self, report: &Report, replay: &Replay, settings: &Settings) {
        let project = &replay.session.head().project;
        let (items, is_use) = match &report.kind {
            _ if report.subagent.is_some() => return,
            ReportKind::Compacted { summary } => return self.cut(&replay.state(settings), summary),
            ReportKind::CallProposed(call) => (items_of_call(&call.call, project), true),
            ReportKind::CallFinished { result, .. } => (items_in(&result.output, project), false),
            ReportKind::Message { author, text } => (items_in(text, project), *author == Author::Agent),
            ReportKind::Stopping { last_message } => (items_in(last_message, project), true),
            _ => return,
        };
        for (item, key) in items {
            let mut hasher = DefaultHasher::new();
            (item, &key).hash(&mut hasher);
            let is_old = *self.first_seen.entry(hasher.finish()).or_insert(self.cuts.len()) < self.cuts.len();
            if let (Some([state, summary]), Some(cut)) = (&self.held, self.cuts.last_mut())
                && is_use
                && is_old
                && self.counted.insert(hasher.finish())
            {
                let tally = match item {
                    Item::Path => &mut cut.paths,
                    Item::Command => &mut cut.commands,
                    Item::Value => &mut cut.values,
                };
                tally.used += 1;
                tally.in_state += usize::from(state.holds(item, &key));
                tally.in_summary += usize::from(summary.holds(item, &key));
            }
        }
    }

    fn cut(&mut self, state: &str, summary: &str) {
        self.counted.clear();
        // A host that hides its summary leaves nothing to compare with.
        self.held = (!summary.trim().is_empty()).then(|| [state, summary].map(Searchable::new));
        self.cuts.push(Cut {
            state_size: state.chars().count(),
            summary_size: summary.chars().count(),
            ..Cut::default()
        });
    }
}

fn relative(path: &str, project: &Path) -> String {
    Path::new(path)
        .strip_prefix(project)
        .map_or(path.trim_start_matches("./").to_owned(), |path| path.to_string_lossy().into_owned())
}

fn items_in(text: &str, project: &Path) -> Vec<(Item, String)> {
    let found = mentions(&text[..text.floor_char_boundary(SCAN_LIMIT)]).into_iter();
    let item = |mention: longhaul_state::shapes::Mention| match mention.shape {
        Shape::Path => (Item::Path, relative(&mention.key, project)),
        _ => (Item::Value, mention.key),
    };
    found.map(item).filter(|(_, key)| !key.is_empty()).collect()
}

fn items_of_call(call: &Call, project: &Path) -> Vec<(Item, String)> {
    match call {
        Call::Shell { command, .. } => {
            let commands = longhaul_runners::Commands::of(command);
            let parts = commands.main().into_iter().filter(|part| !part.only_looks);
            parts.map(|part| (Item::Command, part.text)).chain(items_in(command, project)).collect()
        }
        Call::Read { path } | Call::Write { path, .. } | Call::Edit { path, .. } => {
            vec![(Item::Path, relative(path, project))]
        }
        Call::Several(parts) => parts.iter().flat_map(|part| items_of_call(part, project)).collect(),
        _ => items_in(&call.text(), project),
    }
}
