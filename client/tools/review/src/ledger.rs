//! What has been said of a project's findings: verdicts, the person's feedback, and suppressions.
//!
//! It is one JSON file, so that a review needs no daemon. This is a stored format: a new field needs a default.

use std::collections::BTreeMap;
use std::path::Path;

use longhaul_record::Redacted;
use longhaul_system::{clock, private};
use serde::{Deserialize, Serialize};

use crate::{Authority, Finding, ReviewError, Scan, Settings, text_at};

const FORMAT: u32 = 1;
const SIZE_LIMIT: usize = 64 << 20;
const REASON_LIMIT: usize = 1000;
const SHORTEST_QUOTE: usize = 6;
/// A rule is healthy from this many samples on, if its precision is at least this with 95% confidence.
const HEALTHY: (usize, f64) = (20, 0.9);

/// Each by the finding's id.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    format: u32,
    pub verdicts: BTreeMap<String, Entry<Verdict>>,
    pub feedback: BTreeMap<String, Entry<Feedback>>,
    pub suppressions: BTreeMap<String, Entry<Suppression>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry<T> {
    pub said: T,
    pub reason: Redacted,
    pub rule: String,
    pub path: Redacted,
    pub source_hash: String,
    pub at: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Confirmed,
    Dismissed,
    NeedsContext,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Feedback {
    Useful,
    Wrong,
    /// Acting on it would have done harm.
    Unsafe,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Suppression {
    pub until: Option<i64>,
    /// It ends when the code changes.
    pub is_bound: bool,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Health {
    pub samples: usize,
    pub useful: usize,
    /// Wilson's, at 95%.
    pub lower_bound: f64,
    /// unproven, healthy, doubtful or unsafe.
    pub state: &'static str,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["confirmed", "dismissed", "needs-context"][self as usize]
    }
}

impl<T> Entry<T> {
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

    /// same, stale, or resolved where there is no such finding any more.
    pub fn status(&self, finding: Option<&Finding>) -> &'static str {
        finding.map_or(
            "resolved",
            |finding| if finding.source_hash == self.source_hash { "same" } else { "stale" },
        )
    }
}

impl Entry<Verdict> {
    /// To confirm or dismiss a finding, one must quote the project's code: its own file, or else `other`.
    pub fn checked(
        scan: &Scan,
        finding: &Finding,
        verdict: Verdict,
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
        if verdict != Verdict::NeedsContext && (squeezed(quote).len() < SHORTEST_QUOTE || !is_quoted()) {
            return Err(ReviewError::Refused(format!(
                "quote the code that shows it, exactly as {path} has it"
            )));
        }
        Self::new(finding, verdict, reason)
    }
}

impl Ledger {
    pub fn load(file: &Path) -> Result<Self, ReviewError> {
        let unusable = |why: String| {
            ReviewError::Refused(format!(
                "the review ledger `{}` {why}; it was left as it is",
                file.display()
            ))
        };
        let ledger: Self = match longhaul_system::files::read(file, SIZE_LIMIT) {
            Err(error)
                if matches!(
                    error.kind(),
                    std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory
                ) =>
            {
                Self::default()
            }
            Err(error) => return Err(unusable(format!("cannot be read ({error})"))),
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|error| unusable(format!("is damaged ({error})")))?
            }
        };
        if ledger.format > FORMAT { Err(unusable("is from a newer Longhaul".into())) } else { Ok(ledger) }
    }

    /// Under a lock, since the person and an agent may both be at it.
    pub fn change<T>(file: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T, ReviewError> {
        file.parent().map(private::create_folder).transpose()?;
        let lock = private::open(&file.with_extension("lock"))?;
        lock.lock()?;
        let mut ledger = Self { format: FORMAT, ..Self::load(file)? };
        let result = change(&mut ledger);
        private::replace(file, &serde_json::to_vec(&ledger).map_err(std::io::Error::other)?)?;
        Ok(result)
    }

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
        let state = match samples >= HEALTHY.0 {
            _ if count(|said| said == Feedback::Unsafe) > 0 => "unsafe",
            true if lower_bound >= HEALTHY.1 => "healthy",
            true if p < HEALTHY.1 => "doubtful",
            _ => "unproven",
        };
        Health { samples, useful, lower_bound, state }
    }

    /// An agent's dismissal lowers a finding, and only the person's suppression hides one.
    pub fn apply(&self, scan: &mut Scan, settings: &Settings) {
        let (now, before) = (clock::now(), scan.findings.len());
        scan.findings.retain(|finding| {
            let holds = |entry: &Entry<Suppression>| {
                entry.said.until.is_none_or(|until| now < until)
                    && (!entry.said.is_bound || entry.source_hash == finding.source_hash)
            };
            !self.suppressions.get(&finding.id).is_some_and(holds)
                && !settings.suppress.iter().any(|entry| entry.covers(&finding.id, &finding.source_hash))
        });
        scan.suppressed += before - scan.findings.len();
        self.weigh(scan);
    }

    /// Without the suppressions.
    pub fn weigh(&self, scan: &mut Scan) {
        let mut states = BTreeMap::new();
        for finding in &mut scan.findings {
            if let Some(entry) = self.verdicts.get(&finding.id) {
                (finding.status, finding.verdict) = (entry.status(Some(finding)), Some(entry.said));
                if finding.status == "same" && entry.said == Verdict::Dismissed {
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
