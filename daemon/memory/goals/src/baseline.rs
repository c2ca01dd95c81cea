//! What the project held when a goal began, and what became of its tests since.

use std::collections::BTreeMap;

use longhaul_record::Redacted;
use longhaul_record::text::digest;
use longhaul_runners::{TestCounts, test_code};
use serde::{Deserialize, Serialize};

/// The project's files at the start of a goal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    /// The commit that was checked out, if there was one.
    pub commit: Option<String>,
    /// The files that differed from that commit. A file that had been deleted has no tally.
    pub files: BTreeMap<Redacted, Option<Tally>>,
}

/// What a goal keeps of a file in place of its text. The counts are rough; the verifier reads the change itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tally {
    /// The digest of the whole file.
    pub whole: String,
    /// The digest of the part that is tests, if any is.
    of_tests: Option<String>,
    #[serde(flatten)]
    counts: TestCounts,
}

/// Two tallies of the same content are equal, even if an earlier release counted one of them by other signs.
impl PartialEq for Tally {
    fn eq(&self, other: &Self) -> bool {
        self.whole == other.whole
    }
}

impl Tally {
    /// Measures the file at `path`, which holds `text`.
    pub fn of(path: &str, text: &str) -> Self {
        let text = text.replace("\r\n", "\n");
        let tests = test_code(path, &text);
        let counts = tests.map(|tests| TestCounts::of_text(path, tests)).unwrap_or_default();
        Self { whole: digest(&text), of_tests: tests.map(digest), counts }
    }

    /// Says in words what happened to the file's tests. It is `None` if the file had none, or they are unchanged.
    pub fn change_to(&self, now: Option<&Self>) -> Option<String> {
        self.of_tests.as_ref()?;
        let Some(now) = now else { return Some("deleted".to_owned()) };
        let weakenings: String =
            self.counts.weakenings(now.counts).map(|found| format!("; {found}")).collect();
        (now.of_tests != self.of_tests).then(|| format!("changed{weakenings}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_tally_opens_and_compares() {
        let text = "def test_a():\n    assert a  # assert twice\n";
        // The first release also counted the word in the comment.
        let json = serde_json::json!({
            "whole": digest(text), "of_tests": digest(text), "tests": 1, "skips": 0, "assertions": 2,
        });
        let stored: Tally = serde_json::from_value(json.clone()).unwrap();
        assert_eq!(serde_json::json!(stored), json);

        let unchanged = Tally::of("test_a.py", text);
        assert_eq!((&stored, stored.change_to(Some(&unchanged))), (&unchanged, None));
        let skipped = Tally::of("test_a.py", &format!("@pytest.mark.skip\n{text}    assert b\n"));
        assert_eq!(stored.change_to(Some(&skipped)).unwrap(), "changed; skips added: 1");
    }
}
