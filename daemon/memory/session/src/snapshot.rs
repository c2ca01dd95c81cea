//! A copy of what judging needs of a session, so that the session is not locked while git runs.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::{BlindSpots, Call, Surroundings};
use longhaul_levels::Taint;
use longhaul_record::{Redacted, Report, ReportKind};
use longhaul_runners::Commands;
use longhaul_state::{Content, Ledger};
use longhaul_verdict::{
    ActiveGrant, ActiveRule, Consequences, Decision, Objection, Permission, Situation, decide,
};

use crate::approvals::PHASE_KEY;
use crate::common::{Common, SharedFiles};
use crate::evidence::{Evidence, Found, ResultEvidence, World};
use crate::marks::Marks;
use crate::secrets::redacted;
use crate::settings::Settings;

const READ_ONLY: &str = "read-only";

/// A session's facts at one moment. The caller may change the public fields before it judges with them.
#[derive(Default)]
pub struct Snapshot {
    pub level: String,
    pub taint: Taint,
    /// What the phase of the session's goal adds to the verdict.
    pub phase_limit: Option<PhaseLimit>,
    /// For a result: what the work tree held before and after the call, if the caller has watched it.
    pub content: Option<(Content, Content)>,
    /// For a result: the goal's checks that the call consists of, each with its position and its name in the ledger.
    pub goal_checks: Vec<(usize, Redacted)>,
    pub(crate) project: PathBuf,
    pub(crate) marks: Arc<Marks>,
    pub(crate) shared_files: Arc<SharedFiles>,
    pub(crate) agent: Option<u32>,
    pub(crate) open_calls: Vec<Range<i64>>,
    pub(crate) grants: Vec<ActiveGrant>,
    pub(crate) rules: Arc<[ActiveRule]>,
    pub(crate) permissions: Vec<Permission>,
    /// A copy of the ledger, if a rule requires a check. Otherwise it is empty.
    pub(crate) ledger: Ledger,
    /// For a result: the consequences that were worked out when its call was proposed.
    pub(crate) expected: Option<Consequences>,
    /// The session will ignore the event, so there is no need to examine it.
    pub(crate) is_ignored: bool,
}

/// How a goal's phase restricts a call. It never loosens the session's own level.
#[derive(Debug, Clone)]
pub enum PhaseLimit {
    /// The call is refused with this objection.
    Refuse(Objection),
    /// The call must also pass at the level `read-only`. If it does not, the agent gets this advice.
    ReadOnly { advice: String },
}

impl Snapshot {
    /// The facts of a session that has done nothing yet.
    pub fn of_new_session(project: PathBuf, common: &Common, level: &str) -> Self {
        Self { project, level: level.to_owned(), shared_files: common.files(), ..Self::default() }
    }

    /// Does the slow work on an event: it decides a proposed call, or redacts a result and looks at its files.
    pub fn examine(mut self, report: &Report, world: &World, settings: &Settings) -> Evidence {
        let expected = self.expected.take();
        let decide = |call| self.decide(call, &report.cwd, report.blind_spots, world, settings);
        Evidence(match &report.kind {
            _ if self.is_ignored => Found::Nothing,
            ReportKind::CallProposed(call) => Found::Decision(Box::new(decide(&call.call)), self.permissions),
            ReportKind::CallFinished { call, result } => {
                // Nothing was expected if the hooks missed the call's start, or the daemon was restarted meanwhile.
                let consequences = expected.unwrap_or_else(|| decide(&call.call).consequences);
                let found = ResultEvidence::gather(&call.call, result, &report.cwd, consequences, world);
                let commands =
                    self.commands_in(&call.call, &report.cwd, &found.consequences, world, settings);
                let (content, goal_checks) = (self.content, self.goal_checks);
                Found::Result(Box::new(ResultEvidence { commands, content, goal_checks, ..found }))
            }
            _ => Found::Nothing,
        })
    }

    /// The commands of a shell call, without its secrets. Those that a rule requires count among its checks.
    fn commands_in(
        &self,
        call: &Call,
        cwd: &Path,
        consequences: &Consequences,
        world: &World,
        settings: &Settings,
    ) -> Option<Commands> {
        let Call::Shell { command, .. } = call else { return None };
        let catalogue = &settings.policy.catalogue;
        let mut commands = Commands::read(&redacted(command), catalogue);
        if consequences.runs_required_check {
            let surroundings = Surroundings {
                cwd,
                home: world.home,
                variables: world.variables,
                blind_spots: BlindSpots::default(),
            };
            commands.add_checks(|command| {
                let alone = Call::Shell { command: command.placed_text(), background: false };
                let steps = longhaul_effects::read(&alone, &surroundings, catalogue, world.facts);
                self.rules.iter().any(|rule| rule.requires_one_of(&steps, catalogue))
            });
        }
        Some(commands)
    }

    /// Judges a call that starts in `cwd`. It changes nothing.
    pub fn decide(
        &self,
        call: &Call,
        cwd: &Path,
        blind_spots: BlindSpots,
        world: &World,
        settings: &Settings,
    ) -> Decision {
        let situation = Situation {
            hosts: world.hosts,
            surroundings: Surroundings { cwd, home: world.home, variables: world.variables, blind_spots },
            project: &self.project,
            level: &self.level,
            taint: self.taint,
            files: &self.marks.files,
            agent: self.agent,
            call_times: [&self.marks.working_times, &self.open_calls],
            moved_work: &self.shared_files.moved_work,
            foreign_files: &self.shared_files.foreign,
            secret_copies: &self.marks.secret_copies,
            read_downloads: &self.marks.read_downloads,
            own_terminals: &self.marks.own_terminals,
            read_repositories: &self.marks.read_repositories,
            grants: &self.grants,
            rules: &self.rules,
            permissions: &self.permissions,
            typed_approvals: settings.typed_approvals,
            has_passed: &|is_meant| self.ledger.has_passed(is_meant, world.digest_of),
        };
        let decision = decide(call, &situation, settings.policy, world.facts);
        match &self.phase_limit {
            None => decision,
            Some(PhaseLimit::Refuse(objection)) => {
                Decision { objection: Some(objection.clone()), granted_by: None, ..decision }
            }
            Some(PhaseLimit::ReadOnly { advice }) => {
                let read_only =
                    decide(call, &Situation { level: READ_ONLY, ..situation }, settings.policy, world.facts);
                stricter(decision, read_only, advice)
            }
        }
    }
}

/// The session's `own` decision, unless the `read_only` one is stricter. A grant must then cover the keys of both.
fn stricter(own: Decision, mut read_only: Decision, advice: &str) -> Decision {
    match &mut read_only.objection {
        Some(objection) if own.objection.as_ref().is_none_or(|own| objection.verdict > own.verdict) => {
            objection.keys.extend(own.objection.into_iter().flat_map(|own| own.keys));
            objection.keys.insert(PHASE_KEY.to_owned());
            objection.advice = advice.to_owned();
            read_only
        }
        _ => own,
    }
}
