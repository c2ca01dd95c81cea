//! The rules, and what one of them has found.

use longhaul_record::text::digest;
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Low,
    Medium,
    High,
}

/// The most that may come of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Authority {
    Observe,
    Report,
    Propose,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub id: &'static str,
    pub summary: &'static str,
    risk: Grade,
    confidence: Grade,
}

const fn rule(id: &'static str, summary: &'static str, risk: Grade, confidence: Grade) -> Rule {
    Rule { id, summary, risk, confidence }
}

impl Rule {
    pub const UNRESOLVED_IMPORT: Self =
        rule("unresolved-import", "An import that nothing provides", Grade::Medium, Grade::High);
    pub const WRAPPER: Self = rule(
        "pass-through-wrapper",
        "A private function that only forwards its arguments",
        Grade::Medium,
        Grade::Medium,
    );
    pub const SWALLOWED_ERROR: Self =
        rule("swallowed-error", "A handler that is empty or only logs", Grade::Medium, Grade::Medium);
    pub const HIDDEN_FALLBACK: Self = rule(
        "hidden-fallback",
        "A handler that returns a harmless-looking value",
        Grade::High,
        Grade::Medium,
    );
    pub const DUPLICATE: Self =
        rule("duplicate-function", "The same body again, under other names", Grade::Medium, Grade::Low);
    pub const UNTESTED: Self =
        rule("untested-export", "A changed export that no test reaches", Grade::Medium, Grade::Low);
    pub const LAYER: Self =
        rule("layer-violation", "An import across configured layers", Grade::High, Grade::Medium);
    pub const WEAKENED_TEST: Self = rule(
        "weakened-test",
        "A test that was skipped or deleted, or lost assertions",
        Grade::High,
        Grade::Medium,
    );
    pub const STUB: Self =
        rule("stub-left", "A placeholder body presented as finished", Grade::High, Grade::Medium);
    pub const ALL: [&Self; 9] = [
        &Self::UNRESOLVED_IMPORT,
        &Self::WRAPPER,
        &Self::SWALLOWED_ERROR,
        &Self::HIDDEN_FALLBACK,
        &Self::DUPLICATE,
        &Self::UNTESTED,
        &Self::LAYER,
        &Self::WEAKENED_TEST,
        &Self::STUB,
    ];
    /// What an imported report, a language server or a registry says.
    pub(crate) const OUTSIDE: Self = rule("outside", "", Grade::Medium, Grade::Low);

    /// All but the one that is mostly noise.
    pub fn by_default() -> Vec<&'static Self> {
        Self::ALL.into_iter().filter(|rule| **rule != Self::UNTESTED).collect()
    }

    pub fn named(id: &str) -> Option<&'static Self> {
        Self::ALL.into_iter().find(|rule| rule.id.eq_ignore_ascii_case(&id.trim().replace('_', "-")))
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub id: String,
    pub rule: String,
    pub path: String,
    pub line: u32,
    pub message: String,
    pub risk: Grade,
    // Nothing outside this file can raise these.
    confidence: Grade,
    authority: Authority,
    pub evidence: Vec<String>,
    pub counter_evidence: Vec<String>,
    pub unknowns: Vec<String>,
    /// Of the code that it is about, so that a verdict or a suppression goes stale with that.
    pub source_hash: String,
    /// new, same or stale: how it stands to the verdict on it.
    pub status: &'static str,
    pub verdict: Option<crate::Verdict>,
    /// The function, import or test that it is about.
    #[serde(skip)]
    pub subject: String,
    /// Its line is one of the file as it was.
    #[serde(skip)]
    pub(crate) is_in_base: bool,
}

impl Finding {
    pub(crate) fn new(
        rule: &Rule,
        path: &str,
        line: u32,
        subject: &str,
        source: u64,
        message: String,
    ) -> Self {
        Self {
            id: String::new(),
            rule: rule.id.to_owned(),
            path: path.to_owned(),
            line,
            message,
            risk: rule.risk,
            confidence: rule.confidence,
            authority: if *rule == Rule::WRAPPER { Authority::Propose } else { Authority::Report },
            evidence: Vec::new(),
            counter_evidence: Vec::new(),
            unknowns: Vec::new(),
            source_hash: format!("{source:016x}"),
            status: "new",
            verdict: None,
            subject: subject.to_owned(),
            is_in_base: false,
        }
    }

    pub(crate) fn because(mut self, evidence: impl Into<String>) -> Self {
        self.evidence.push(evidence.into());
        self
    }

    pub(crate) fn unless(mut self, unknown: &str) -> Self {
        self.unknowns.push(unknown.to_owned());
        self
    }

    /// Each doubt costs a grade of confidence, and any at all the right to propose a patch.
    pub(crate) fn doubt(&mut self, counter_evidence: impl Into<String>) {
        self.counter_evidence.push(counter_evidence.into());
        self.lower(if self.confidence == Grade::Low { Authority::Observe } else { Authority::Report });
        self.confidence = if self.confidence == Grade::High { Grade::Medium } else { Grade::Low };
    }

    pub(crate) fn lower(&mut self, most: Authority) {
        self.authority = self.authority.min(most);
    }

    pub fn confidence(&self) -> Grade {
        self.confidence
    }

    pub(crate) fn authority(&self) -> Authority {
        self.authority
    }

    /// `ordinal` counts the findings before it with the same rule, path and subject. No line goes into it.
    pub(crate) fn identify(&mut self, ordinal: usize) {
        self.id =
            digest(&format!("{}\n{}\n{}\n{ordinal}", self.rule, self.path, self.subject))[..10].to_owned();
    }
}

impl Grade {
    pub fn name(self) -> &'static str {
        ["low", "medium", "high"][self as usize]
    }
}
