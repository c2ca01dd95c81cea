//! Runs the checks on a copy without the patch and on one with it.

use std::path::{Path, PathBuf};

use longhaul_record::Redacted;
use longhaul_review::{Base, Request, Rule, Surface, Texts};
use longhaul_system::clock;
use serde::{Deserialize, Serialize};

use crate::diff::{Changes, content_at};
use crate::{Binding, Ending, Lab, LabError, Outcome, Patch, Result, refuse};

const OUTPUT_KEPT: usize = 4 << 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub status: Status,
    pub reason: Redacted,
    pub at: i64,
    pub checks: Vec<CheckResult>,
    /// What it changes that the checks rest on.
    pub edited_tests: Vec<String>,
    pub edited_checks: Vec<String>,
    pub surface: Surface,
    pub findings: Vec<NewFinding>,
    pub binding: Binding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Verified,
    Rejected,
    Abstained,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub command: Vec<Redacted>,
    pub effect: Effect,
    pub baseline: Outcome,
    pub candidate: Outcome,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    KeepsPassing,
    Fixes,
    Breaks,
    StillFails,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NewFinding {
    pub rule: String,
    pub path: String,
    pub line: u32,
    pub message: String,
    pub high_risk: bool,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["verified", "rejected", "abstained"][self as usize]
    }
}

impl Effect {
    pub fn name(self) -> &'static str {
        ["keeps passing", "fixes", "breaks", "still fails"][self as usize]
    }
}

impl CheckResult {
    pub fn shown(&self) -> String {
        self.command.iter().map(|word| &**word).collect::<Vec<_>>().join(" ")
    }
}

impl Lab<'_> {
    /// `progress` is told of each step as it begins.
    pub fn verify(&self, id: &str, progress: &dyn Fn(&str)) -> Result<Patch> {
        let turn = self.turn()?;
        let mut patch: Patch = self.record(id)?;
        let changes = patch.changes(self.root, &turn.work, false)?;
        let (review, tried) = std::thread::scope(|scope| {
            let review = scope.spawn(|| self.review(&changes));
            // Bubblewrap dies with the thread that started it, so that is this one.
            let tried = self.try_out(&changes, &turn.work, progress);
            (review.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), tried)
        });
        let ((surface, findings), (checks, files)) = (
            review?,
            match tried {
                Ok((checks, files)) => (Ok(checks), files),
                Err(LabError::Refused(why)) => (Err(why), self.files_digest().unwrap_or_default()),
                Err(error) => return Err(error),
            },
        );
        let (status, reason) =
            checks.as_deref().map_or_else(|why| (Status::Abstained, why.clone()), conclusion);
        patch.critiques.clear();
        patch.run = Some(Run {
            status,
            reason: Redacted::new(&reason),
            at: clock::now(),
            checks: checks.unwrap_or_default(),
            edited_tests: crate::marks::edited_tests(&changes),
            edited_checks: self.edited_checks(&changes),
            binding: self.binding(&patch.diff, files),
            surface,
            findings,
        });
        self.keep(&patch).map(|()| patch)
    }

    /// A refusal here is a reason to abstain. It also returns the digest of the files that were tried.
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
        self.obstacle(&work.join("stage"))?.map_or(Ok(()), refuse)?;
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
            let effect = match [&baseline, &candidate].map(|outcome| outcome.status == Ending::Passed) {
                [true, true] => Effect::KeepsPassing,
                [false, true] => Effect::Fixes,
                [true, false] => Effect::Breaks,
                [false, false] if candidate.output.starts_with("bwrap: ") => {
                    return refuse(format!(
                        "A check cannot start in the sandbox: {}",
                        candidate.output.one_line(300)
                    ));
                }
                [false, false] => Effect::StillFails,
            };
            checks.push(CheckResult { command, effect, baseline, candidate });
        }
        Ok((checks, files))
    }

    fn review(&self, changes: &Changes) -> Result<(Surface, Vec<NewFinding>)> {
        let [before, after] = [0, 1].map(|side| {
            changes
                .iter()
                .map(|(path, sides)| (path.clone(), sides[side].clone().map(|content| content.bytes)))
                .collect::<Texts>()
        });
        let request = Request {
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
            side.iter().try_for_each(|content| content.write(&copy.join(path)))?;
        }
    }
    Ok(())
}

fn conclusion(checks: &[CheckResult]) -> (Status, String) {
    let with = |effect| checks.iter().find(|check| check.effect == effect).map(CheckResult::shown);
    match [Effect::Breaks, Effect::StillFails, Effect::Fixes].map(with) {
        [Some(check), ..] => (Status::Rejected, format!("It breaks `{check}`.")),
        [_, Some(check), _] => (Status::Rejected, format!("`{check}` fails with it, as it does without.")),
        [.., Some(check)] => (Status::Verified, format!("It fixes `{check}`, and every check passes.")),
        _ => (Status::Verified, "Every check keeps passing.".to_owned()),
    }
}
