//! What has been said of a project's findings: verdicts, the person's feedback, and suppressions.
//!
//! It is one JSON file, so that a review needs no daemon. This is a stored format: a new field needs a default.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use longhaul_record::Redacted;
use longhaul_system::{clock, private};
use serde::{Deserialize, Serialize};

use crate::{Authority, Finding, ReviewError, Scan, Settings, text_at};

const FORMAT: u32 = 1;
const SIZE_LIMIT: usize = 64 << 20;
const REASON_LIMIT: usize = 1000;
const SHORTEST_QUOTE: usize = 6;
/// A rule's health is judged only from this many pieces of feedback on.
const FEWEST_SAMPLES: usize = 20;
/// A rule is healthy if its precision is at least this, with 95% confidence.
const HEALTHY_PRECISION: f64 = 0.9;

/// Everything that has been said of a project's findings. Each map is keyed by the finding's id.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    format: u32,
    pub verdicts: BTreeMap<String, LedgerEntry<AgentVerdict>>,
    pub feedback: BTreeMap<String, LedgerEntry<Feedback>>,
    pub suppressions: BTreeMap<String, LedgerEntry<Suppression>>,
}

/// One verdict, piece of feedback or suppression, with the finding as it was then.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LedgerEntry<T> {
    pub said: T,
    pub reason: Redacted,
    pub rule: String,
    pub path: Redacted,
    pub source_hash: String,
    pub at: i64,
}

/// The agent's judgement of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AgentVerdict {
    Confirmed,
    Dismissed,
    NeedsContext,
}

/// The person's judgement of a finding, from which its rule's health is worked out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feedback {
    Useful,
    Wrong,
    /// Acting on it would have done harm.
    Unsafe,
}

/// The person's order to stop reporting a finding.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Suppression {
    /// When it ends, in milliseconds since 1970.
    pub until: Option<i64>,
    /// Whether it ends when the finding's code changes.
    pub is_bound: bool,
}

/// How well a rule has done in this project, by the person's feedback.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Health {
    pub samples: usize,
    pub useful: usize,
    /// The lower end of Wilson's 95% interval for the share of useful findings.
    pub lower_bound: f64,
    /// unproven, healthy, doubtful or unsafe.
    pub state: &'static str,
}

impl<T> LedgerEntry<T> {
    /// An entry about `finding`. It fails if the reason is empty or too long.
    pub fn new(finding: &Finding, said: T, reason: &str) -> Result<Self, ReviewError> {
        if !reason.contains(char::is_alphanumeric) || reason.chars().count() > REASON_LIMIT {
            return Err(ReviewError::Misuse(format!("give a reason, of at most {REASON_LIMIT} characters")));
        }
        Ok(Self {
            said,
            reason: Redacted::new(reason).one_line(REASON_LIMIT),
            rule: finding.rule.clone(),
            path: Redacted::new(&finding.path),
            source_hash: finding.source_hash.clone(),
            at: clock::now(),
        })
    }

    /// `same` or `stale`, by whether the finding's code has changed, or `resolved` if the finding is gone.
    pub fn status(&self, finding: Option<&Finding>) -> &'static str {
        finding.map_or(
            "resolved",
            |finding| if finding.source_hash == self.source_hash { "same" } else { "stale" },
        )
    }
}

impl LedgerEntry<AgentVerdict> {
    /// A verdict's entry. To confirm or dismiss a finding, the agent must quote code from the finding's file, or from
    /// `other` if that is given.
    pub fn checked(
        scan: &Scan,
        finding: &Finding,
        verdict: AgentVerdict,
        reason: &str,
        quote: &str,
        other: Option<&str>,
    ) -> Result<Self, ReviewError> {
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        let path = other.unwrap_or(&finding.path);
        let is_quoted = || {
            scan.files.sources.contains_key(path)
                && text_at(scan.root(), path).is_some_and(|text| squeezed(&text).contains(&squeezed(quote)))
        };
        if verdict != AgentVerdict::NeedsContext && (squeezed(quote).len() < SHORTEST_QUOTE || !is_quoted()) {
            return Err(ReviewError::Refused(format!(
                "quote the code that shows it, exactly as {path} has it"
            )));
        }
        Self::new(finding, verdict, reason)
    }
}

impl Ledger {
    /// Reads the ledger. A missing file is an empty ledger, and a damaged or newer one is an error.
    pub fn load(file: &Path) -> Result<Self, ReviewError> {
        let unusable = |why: String| {
            ReviewError::Refused(format!(
                "the review ledger `{}` {why}; it was left as it is",
                file.display()
            ))
        };
        let ledger: Self = match longhaul_system::files::read(file, SIZE_LIMIT) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Self::default()
            }
            Err(error) => return Err(unusable(format!("cannot be read ({error})"))),
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|error| unusable(format!("is damaged ({error})")))?
            }
        };
        if ledger.format > FORMAT { Err(unusable("is from a newer Longhaul".into())) } else { Ok(ledger) }
    }

    /// Reads, changes and writes the ledger under a lock, since the person and an agent may both be at it.
    pub fn change<T>(file: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, ReviewError> {
        file.parent().map(private::create_folder).transpose()?;
        let lock = private::open(&file.with_extension("lock"))?;
        lock.lock()?;
        let mut ledger = Self { format: FORMAT, ..Self::load(file)? };
        let result = change(&mut ledger);
        private::replace(file, &serde_json::to_vec(&ledger).map_err(std::io::Error::other)?)?;
        Ok(result)
    }

    /// The health of the rule with this id.
    pub fn health(&self, rule: &str) -> Health {
        const Z: f64 = 1.96;
        let count = |is_it: fn(Feedback) -> bool| {
            self.feedback.values().filter(|entry| entry.rule == rule && is_it(entry.said)).count()
        };
        let (samples, useful) = (count(|_| true), count(|said| said == Feedback::Useful));
        let (n, p) = (samples.max(1) as f64, useful as f64 / samples.max(1) as f64);
        let lower_bound = ((p + Z * Z / (2.0 * n) - Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt())
            / (1.0 + Z * Z / n))
            .max(0.0);
        let state = match samples {
            _ if count(|said| said == Feedback::Unsafe) > 0 => "unsafe",
            FEWEST_SAMPLES.. if lower_bound >= HEALTHY_PRECISION => "healthy",
            FEWEST_SAMPLES.. if p < HEALTHY_PRECISION => "doubtful",
            _ => "unproven",
        };
        Health { samples, useful, lower_bound, state }
    }

    /// Takes the suppressed findings out of `scan`, and weighs the rest. Only the person's suppression hides a finding;
    /// an agent's dismissal only lowers it.
    pub fn apply(&self, scan: &mut Scan, settings: &Settings) {
        let (now, before) = (clock::now(), scan.findings.len());
        scan.findings.retain(|finding| {
            let holds = |entry: &LedgerEntry<Suppression>| {
                entry.said.until.is_none_or(|until| now < until)
                    && (!entry.said.is_bound || entry.source_hash == finding.source_hash)
            };
            !self.suppressions.get(&finding.id).is_some_and(holds)
                && !settings.suppress.iter().any(|entry| entry.covers(&finding.id, &finding.source_hash))
        });
        scan.suppressed += before - scan.findings.len();
        self.weigh(scan);
    }

    /// Adds the verdicts and the feedback to the findings in `scan`, and hides none.
    pub fn weigh(&self, scan: &mut Scan) {
        let mut states = BTreeMap::new();
        for finding in &mut scan.findings {
            if let Some(entry) = self.verdicts.get(&finding.id) {
                (finding.status, finding.verdict) = (entry.status(Some(finding)), Some(entry.said));
                if finding.status == "same" && entry.said == AgentVerdict::Dismissed {
                    finding.doubt(format!("The agent dismissed it: {}", entry.reason));
                }
            }
            if self.feedback.get(&finding.id).is_some_and(|entry| entry.said != Feedback::Useful) {
                finding.doubt("You marked it as wrong.");
            }
            match *states.entry(finding.rule.clone()).or_insert_with(|| self.health(&finding.rule).state) {
                "unsafe" => finding.lower(Authority::Report),
                "doubtful" => finding.doubt("By your feedback, this rule is often wrong here."),
                _ => {}
            }
        }
    }
}
