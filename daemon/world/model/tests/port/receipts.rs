//! Receipts whose quotes a model picks.

use longhaul_model::{ChatMessage, Failure, Model, receipt_by_model};
use longhaul_record::Outcome;
use longhaul_savers::Log;

fn failed(text: &str) -> Log<'_> {
    Log { id: 7, text, outcome: Outcome::Failed { exit_code: Some(1) }, has_failed: true, shown: text.len() }
}

/// A model with a fixed answer, in which `HASH` stands for the hash that the question gives.
struct Scripted(String);

impl Model for Scripted {
    fn complete(&self, _: &str, turns: &[ChatMessage], _: u32) -> Result<String, Failure> {
        let hash = &turns[0].text["sha256: ".len()..][..64];
        Ok(format!("Here you are: {}", self.0.replace("HASH", hash)))
    }
}

#[test]
fn a_models_quotes_count_only_when_every_check_holds() {
    let log = include_str!("../../../../memory/savers/tests/logs/gcc.log");
    let ask = |hash: &str, status: &str, quotes: &[&str]| {
        let answer = serde_json::json!({"sha256": hash, "status": status, "quotes": quotes});
        receipt_by_model(&Scripted(answer.to_string()), &failed(log))
    };
    let (number, error) = log.lines().enumerate().find(|(_, line)| line.contains("error")).unwrap();
    assert!(ask("HASH", "failed", &[error]).unwrap().contains(&format!("\n{}| {error}\n", number + 1)));
    assert_eq!(ask("00", "failed", &[error]), Err("wrong-hash"));
    assert_eq!(ask("HASH", "passed", &[error]), Err("wrong-status"));
    assert_eq!(ask("HASH", "failed", &[error, "all is well"]), Err("inexact-quote"));
    assert_eq!(ask("HASH", "failed", &["int spare"]), Err("no-failure-quote"));
    assert_eq!(ask("HASH", "failed", &[]), Err("wrong-number-of-quotes"));
    assert_eq!(receipt_by_model(&Scripted("No.".into()), &failed(log)), Err("unreadable-answer"));
}
