//! Runs the checks on a copy without the patch and on one with it.

use std::path::{Path, PathBuf};

use longhaul_record::Redacted;
use longhaul_review::{Base, ExportChanges, Rule, ScanRequest, Texts};
use longhaul_system::clock;
use serde::{Deserialize, Serialize};

use crate::diff::{Changes, content_at};
use crate::{CheckOutput, CheckStatus, InputDigests, Lab, LabError, Patch, Result, refuse};

const OUTPUT_KEPT: usize = 4 << 10;

/// The result of trying a patch in the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verification {
    pub status: VerificationStatus,
    pub reason: Redacted,
    pub at: i64,
    pub checks: Vec<CheckResult>,
    /// The files whose tests the patch changes.
    pub edited_tests: Vec<String>,
    /// The files that it changes which define what the checks do.
    pub edited_checks: Vec<String>,
    pub surface: ExportChanges,
    pub findings: Vec<NewFinding>,
    pub binding: InputDigests,
}

/// What a run says of the patch. `Abstained` means that the checks could not be run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum VerificationStatus {
    Verified,
    Rejected,
    Abstained,
}

/// One check, run without the patch (`baseline`) and with it (`candidate`).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub command: Vec<Redacted>,
    pub effect: CheckEffect,
    pub baseline: CheckOutput,
    pub candidate: CheckOutput,
}

/// What the patch does to one check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum CheckEffect {
    #[strum(to_string = "keeps passing")]
    KeepsPassing,
    Fixes,
    Breaks,
    #[strum(to_string = "still fails")]
    StillFails,
}

/// A finding of review's that the patch would bring in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewFinding {
    pub rule: String,
    pub path: String,
    pub line: u32,
    pub message: String,
    pub high_risk: bool,
}

impl CheckResult {
    /// The check's command on one line.
    pub fn shown(&self) -> String {
        self.command.iter().map(|word| &**word).collect::<Vec<_>>().join(" ")
    }
}

impl Lab<'_> {
    /// Runs the checks without and with a patch, reviews it, and stores the result. `progress` is told of each step as
    /// it begins.
    pub fn verify(&self, id: &str, progress: &dyn Fn(&str)) -> Result<Patch> {
        let lock = self.lock()?;
        let mut patch: Patch = self.record(id)?;
        let changes = patch.changes(self.root, &lock.work, false)?;
        let (review, tried) = std::thread::scope(|scope| {
            let review = scope.spawn(|| self.review(&changes));
            // Bubblewrap dies with the thread that started it, so that is this one.
            let tried = self.try_out(&changes, &lock.work, progress);
            (review.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), tried)
        });
        let (surface, findings) = review?;
        let (checks, files) = match tried {
            Ok((checks, files)) => (Ok(checks), files),
            Err(LabError::Refused(why)) => (Err(why), self.files_digest().unwrap_or_default()),
            Err(error) => return Err(error),
        };
        let (status, reason) =
            checks.as_deref().map_or_else(|why| (VerificationStatus::Abstained, why.clone()), conclusion);
        patch.critiques.clear();
        patch.run = Some(Verification {
            status,
            reason: Redacted::new(&reason),
            at: clock::now(),
            checks: checks.unwrap_or_default(),
            edited_tests: crate::risks::edited_tests(&changes),
            edited_checks: self.edited_checks(&changes),
            binding: self.digests(&patch.diff, files),
            surface,
            findings,
        });
        self.save(&patch).map(|()| patch)
    }

    /// Runs the checks, and returns them with the digest of the files that were tried. A refusal from here is a reason
    /// to abstain.
    fn try_out(
        &self,
        changes: &Changes,
        work: &Path,
        progress: &dyn Fn(&str),
    ) -> Result<(Vec<CheckResult>, String)> {
        let commands = &self.config.lab.checks;
        if commands.is_empty() {
            return refuse(if self.awaits_trust {
                "The project's checks are not trusted. To read and accept them: longhaulctl trust"
            } else {
                "No check is configured. Add one, such as: [lab] checks = [[\"cargo\", \"test\"]]"
            });
        }
        self.require_sandbox(&work.join("stage"))?;
        let listing = self.listing()?;
        let paths: Vec<_> =
            listing.iter().map(|(path, _)| path.as_path()).chain(changes.keys().map(Path::new)).collect();
        let tools = self
            .toolchains(commands, &paths)
            .or_else(|program| refuse(format!("`{program}` is not installed.")))?;

        progress(&format!("Copying {} files", listing.len()));
        let copies = ["baseline", "candidate"].map(|side| work.join(side));
        let files = self.copy(&listing, &copies)?;
        lay_over(changes, &copies)?;
        let tools = self.make_room_for_caches(tools, work, &copies[0])?;

        let mut checks = Vec::new();
        for words in commands {
            let command: Vec<_> = words.iter().map(|word| Redacted::new(word)).collect();
            let run = |side: &str, copy| {
                progress(&format!("{side}: {}", Redacted::new(&words.join(" "))));
                self.run_sandboxed(words, copy, &tools, OUTPUT_KEPT)
            };
            let (baseline, candidate) = (run("Baseline", &copies[0])?, run("Candidate", &copies[1])?);
            let effect = match [&baseline, &candidate].map(|outcome| outcome.status == CheckStatus::Passed) {
                [true, true] => CheckEffect::KeepsPassing,
                [false, true] => CheckEffect::Fixes,
                [true, false] => CheckEffect::Breaks,
                [false, false] if candidate.output.starts_with("bwrap: ") => {
                    return refuse(format!(
                        "A check cannot start in the sandbox: {}",
                        candidate.output.one_line(300)
                    ));
                }
                [false, false] => CheckEffect::StillFails,
            };
            checks.push(CheckResult { command, effect, baseline, candidate });
        }
        Ok((checks, files))
    }

    fn review(&self, changes: &Changes) -> Result<(ExportChanges, Vec<NewFinding>)> {
        let [before, after] = [0, 1].map(|side| {
            changes
                .iter()
                .map(|(path, sides)| (path.clone(), sides[side].clone().map(|content| content.bytes)))
                .collect::<Texts>()
        });
        let request = ScanRequest {
            root: self.root,
            home: self.home,
            cache: Some(&self.review_cache),
            base: Base::Patch(&before, &after),
            within: None,
            changed: Some(&|_| true),
            rules: &Rule::by_default(),
            settings: &self.config.review,
            lists_packages: false,
        };
        let scan = longhaul_review::scan(&request).or_else(|error| refuse(error.to_string()))?;
        let new = |finding: longhaul_review::Finding| NewFinding {
            high_risk: finding.risk == longhaul_review::Grade::High,
            rule: finding.rule,
            path: finding.path,
            line: finding.line,
            message: finding.message,
        };
        Ok((scan.surface, scan.findings.into_iter().map(new).collect()))
    }
}

/// Gives each copy its side of the patch, which may also be about files that git ignores.
fn lay_over(changes: &Changes, copies: &[PathBuf; 2]) -> Result<()> {
    for (path, sides) in changes {
        for (copy, side) in copies.iter().zip(sides) {
            if content_at(copy, path)?.is_some() {
                std::fs::remove_file(copy.join(path))?;
            }
            if let Some(content) = side {
                content.write(&copy.join(path))?;
            }
        }
    }
    Ok(())
}

fn conclusion(checks: &[CheckResult]) -> (VerificationStatus, String) {
    let with = |effect| checks.iter().find(|check| check.effect == effect).map(CheckResult::shown);
    match [CheckEffect::Breaks, CheckEffect::StillFails, CheckEffect::Fixes].map(with) {
        [Some(check), ..] => (VerificationStatus::Rejected, format!("It breaks `{check}`.")),
        [_, Some(check), _] => {
            (VerificationStatus::Rejected, format!("`{check}` fails with it, as it does without."))
        }
        [.., Some(check)] => {
            (VerificationStatus::Verified, format!("It fixes `{check}`, and every check passes."))
        }
        _ => (VerificationStatus::Verified, "Every check keeps passing.".to_owned()),
    }
}
