//! The rules, and what one of them has found.

use longhaul_record::text::digest;
use serde::Serialize;

/// How great a finding's risk is, or how sure review is of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Grade {
    Low,
    Medium,
    High,
}

/// The most that review may do about a finding: note it, report it, or propose a patch for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Authority {
    Observe,
    Report,
    Propose,
}

/// One kind of fault that review looks for.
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
    /// Finds imports that no file, manifest or standard library provides.
    pub const UNRESOLVED_IMPORT: Self =
        rule("unresolved-import", "An import that nothing provides", Grade::Medium, Grade::High);
    /// Finds functions that add nothing to the one that they call. It is the only rule that can write a patch.
    pub const WRAPPER: Self = rule(
        "pass-through-wrapper",
        "A private function that only forwards its arguments",
        Grade::Medium,
        Grade::Medium,
    );
    /// Finds handlers that let the code go on as if nothing had failed.
    pub const SWALLOWED_ERROR: Self =
        rule("swallowed-error", "A handler that is empty or only logs", Grade::Medium, Grade::Medium);
    /// Finds handlers that turn an error into a value such as `[]` or `true`.
    pub const HIDDEN_FALLBACK: Self = rule(
        "hidden-fallback",
        "A handler that returns a harmless-looking value",
        Grade::High,
        Grade::Medium,
    );
    /// Finds functions in one package that differ only in the names of their locals.
    pub const DUPLICATE: Self =
        rule("duplicate-function", "The same body again, under other names", Grade::Medium, Grade::Low);
    /// Finds exports that no test names, even indirectly. It is off by default.
    pub const UNTESTED: Self =
        rule("untested-export", "A changed export that no test reaches", Grade::Medium, Grade::Low);
    /// Finds imports that the project's `[review]` layers forbid.
    pub const LAYER: Self =
        rule("layer-violation", "An import across configured layers", Grade::High, Grade::Medium);
    /// Finds the tests that a change has weakened.
    pub const WEAKENED_TEST: Self = rule(
        "weakened-test",
        "A test that was skipped or deleted, or lost assertions",
        Grade::High,
        Grade::Medium,
    );
    /// Finds functions whose body is `todo!()` or its like.
    pub const STUB: Self =
        rule("stub-left", "A placeholder body presented as finished", Grade::High, Grade::Medium);
    /// Every rule, in the order in which they are listed.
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
    pub(crate) const EXTERNAL: Self = rule("outside", "", Grade::Medium, Grade::Low);

    /// The rules that run unless others are named. That is all but `untested-export`, which is mostly noise.
    pub fn by_default() -> Vec<&'static Self> {
        Self::ALL.into_iter().filter(|rule| **rule != Self::UNTESTED).collect()
    }

    /// The rule with this id, in any letter case and with `_` or `-`.
    pub fn named(id: &str) -> Option<&'static Self> {
        Self::ALL.into_iter().find(|rule| rule.id.eq_ignore_ascii_case(&id.trim().replace('_', "-")))
    }
}

/// One place in the code that a rule or another tool objects to.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub id: String,
    pub rule: String,
    pub path: String,
    pub line: u32,
    pub message: String,
    pub risk: Grade,
    // These two are private so that other code can only lower them.
    confidence: Grade,
    authority: Authority,
    pub evidence: Vec<String>,
    pub counter_evidence: Vec<String>,
    pub unknowns: Vec<String>,
    /// A hash of the code that the finding is about. A verdict or a suppression goes stale when it changes.
    pub source_hash: String,
    /// `new` if there is no verdict on it, `same` if there is one on this very code, and `stale` if the code has
    /// changed since.
    pub status: &'static str,
    pub verdict: Option<crate::AgentVerdict>,
    /// The function, import or test that it is about.
    #[serde(skip)]
    pub subject: String,
    /// Whether `line` is a line of the file as it was before the change, as for a deleted test.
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

    /// Adds evidence for the finding.
    pub(crate) fn because(mut self, evidence: impl Into<String>) -> Self {
        self.evidence.push(evidence.into());
        self
    }

    /// Adds something that review cannot know, and that could make the finding wrong.
    pub(crate) fn unless(mut self, unknown: &str) -> Self {
        self.unknowns.push(unknown.to_owned());
        self
    }

    /// Adds evidence against the finding. Each doubt costs one grade of confidence, and the first also the right to
    /// propose a patch.
    pub(crate) fn doubt(&mut self, counter_evidence: impl Into<String>) {
        self.counter_evidence.push(counter_evidence.into());
        self.lower(if self.confidence == Grade::Low { Authority::Observe } else { Authority::Report });
        self.confidence = if self.confidence == Grade::High { Grade::Medium } else { Grade::Low };
    }

    pub(crate) fn lower(&mut self, most: Authority) {
        self.authority = self.authority.min(most);
    }

    /// How sure review is of the finding, after any doubts.
    pub fn confidence(&self) -> Grade {
        self.confidence
    }

    /// What speaks for the finding, what speaks against it and what is unknown, each with its label.
    pub(crate) fn notes(&self) -> [(&str, &[String]); 3] {
        [("For", &self.evidence), ("Against", &self.counter_evidence), ("Unknown", &self.unknowns)]
    }

    pub(crate) fn authority(&self) -> Authority {
        self.authority
    }

    /// Sets the id. `ordinal` counts the earlier findings with the same rule, path and subject. The line is left out,
    /// so that the id survives edits above it.
    pub(crate) fn identify(&mut self, ordinal: usize) {
        self.id =
            digest(&format!("{}\n{}\n{}\n{ordinal}", self.rule, self.path, self.subject))[..10].to_owned();
    }
}
