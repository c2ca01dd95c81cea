//! Experiments, with their results on record.

use std::path::Path;

use longhaul_experiments::{Comparison, Experiment, read_alive2};
use longhaul_record::Redacted;
use longhaul_system::clock;
use serde::{Deserialize, Serialize};

use crate::diff::content_at;
use crate::digests::{sha256, sha256_of};
use crate::records::Record;
use crate::{CheckStatus, InputDigests, Lab, LabError, Result, refuse};

const OUTPUT_KEPT: usize = 1 << 20;

/// What an experiment compares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ExperimentInput {
    Expressions {
        left: String,
        right: String,
        domain: Vec<String>,
        by_solver: bool,
    },
    /// Whether the second file of LLVM IR refines the first. Both are from the project's root.
    Alive2 {
        files: [String; 2],
    },
}

/// The stored result of an experiment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evaluation {
    pub id: String,
    pub created_at: i64,
    pub question: ExperimentInput,
    /// verified, refuted, inconclusive or abstained.
    pub status: String,
    pub words: String,
    pub result: serde_json::Value,
    pub binding: InputDigests,
}

impl Record for Evaluation {
    const KIND: &str = "evaluations";

    fn id(&self) -> &str {
        &self.id
    }
}

impl Lab<'_> {
    /// Runs an experiment, and stores its result.
    pub fn evaluate(&self, question: ExperimentInput) -> Result<Evaluation> {
        let binding = self.digests_of(&question)?;
        let (result, words) = match self.answer(&question) {
            Ok(comparison) => (serde_json::json!(comparison), comparison.to_string()),
            Err(LabError::Refused(why)) => {
                (serde_json::json!({"status": "abstained", "reason": why}), format!("abstained. {why}"))
            }
            Err(error) => return Err(error),
        };
        let status = result["status"].as_str().unwrap_or_default().to_owned();
        let evaluation = Evaluation {
            id: format!("x{}", &binding.subject[..9]),
            created_at: clock::now(),
            words: Redacted::new(&words).into_string(),
            question,
            status,
            result,
            binding,
        };
        self.save(&evaluation).map(|()| evaluation)
    }

    /// The digests of an experiment's inputs as they are now.
    pub fn digests_of(&self, question: &ExperimentInput) -> Result<InputDigests> {
        let texts = self.inputs(question)?.iter().map(|bytes| sha256(bytes)).collect::<Vec<_>>();
        Ok(self.digests(question, sha256_of(&texts)))
    }

    fn inputs(&self, question: &ExperimentInput) -> Result<Vec<Vec<u8>>> {
        let ExperimentInput::Alive2 { files } = question else { return Ok(Vec::new()) };
        files
            .iter()
            .map(|path| Ok(content_at(self.root, path)?.map(|content| content.bytes).unwrap_or_default()))
            .collect()
    }

    fn answer(&self, question: &ExperimentInput) -> Result<Comparison> {
        let settings = &self.config.lab;
        let ExperimentInput::Expressions { left, right, domain, by_solver } = question else {
            let inputs = ["source.ll", "target.ll"].into_iter().zip(self.inputs(question)?);
            return Ok(read_alive2(&self.ask_tool("alive2", &settings.alive2, inputs)?));
        };
        let experiment =
            Experiment::read(left, right, domain).map_err(|error| LabError::Misuse(error.to_string()))?;
        if !by_solver {
            return Ok(experiment.compare());
        }
        self.ask_tool("smt", &settings.smt, [("query.smt2", experiment.smt_script().into_bytes())])
            .map(|output| experiment.read_solver(&output))
    }

    /// Runs the configured solver or Alive2 in the sandbox. The command gets no argument from us: its inputs lie in its
    /// folder, under fixed names.
    fn ask_tool<'n>(
        &self,
        key: &str,
        command: &[String],
        inputs: impl IntoIterator<Item = (&'n str, Vec<u8>)>,
    ) -> Result<Redacted> {
        if command.is_empty() {
            return refuse(format!(
                "There is no `{key}` command under [lab] in your configuration, or in a trusted project's."
            ));
        }
        let lock = self.lock()?;
        for (name, bytes) in inputs {
            std::fs::write(lock.work.join(name), bytes)?;
        }
        self.require_sandbox(&lock.work)?;
        let tools = self
            .toolchains(&[command.to_vec()], &[] as &[&Path])
            .or_else(|program| refuse(format!("`{program}` is not installed.")))?;
        let outcome = self.run_sandboxed(command, &lock.work, &tools, OUTPUT_KEPT)?;
        // What was cut off may have been an error.
        if matches!(outcome.status, CheckStatus::Passed | CheckStatus::Failed)
            && outcome.output.len() < OUTPUT_KEPT
        {
            Ok(outcome.output)
        } else {
            refuse("The tool ran out of time, or printed too much.")
        }
    }
}
