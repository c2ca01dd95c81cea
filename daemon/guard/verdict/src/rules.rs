//! The person's own rules, and what their latest message permits.

use std::sync::Arc;

use longhaul_effects::{Call, Catalogue, HostName, Step, Surroundings};
use longhaul_levels::Act;
use longhaul_regions::{LOCAL, SCRATCH};
use longhaul_rules::{MatchContext, Mode, Operation, Restriction};

use crate::place::Context;
use crate::{ActiveRule, Permission};

/// Tests the steps of one call against the person's rules and permissions.
pub(crate) struct Rulings<'a> {
    pub(crate) ctx: Context<'a>,
    pub(crate) catalogue: &'a Catalogue,
    pub(crate) steps: &'a [Step],
}

/// A rule that one step would break.
pub(crate) enum Breach<'a> {
    /// The rule is broken, which the level judges as this act.
    Of(&'a ActiveRule, Act),
    /// The permission at this position waives it.
    Permitted(usize),
}

impl<'a> Rulings<'a> {
    fn with_context<T>(&self, test: impl FnOnce(&MatchContext) -> T) -> T {
        let situation = self.ctx.situation;
        test(&MatchContext {
            project: situation.project,
            home: situation.surroundings.home,
            catalogue: self.catalogue,
            disk: self.ctx.facts,
            is_scratch: &|path| self.ctx.path(path).is(SCRATCH),
            is_local: &|host: &HostName| self.ctx.host(host).is(LOCAL),
        })
    }

    /// The rules that the step at `index` would break.
    pub(crate) fn breaches(&self, index: usize) -> Vec<Breach<'a>> {
        let step = &self.steps[index];
        let breach = |rule: &'a ActiveRule| {
            let met = rule
                .restriction
                .matchers
                .iter()
                .find(|test| self.with_context(|context| test.is_met_by(step, context)))?;
            let act = match &rule.restriction.mode {
                Mode::Never => Act::BreakRule,
                Mode::AskFirst => Act::AskFirst,
                // "Commit this" does not mean "and skip the tests".
                Mode::After(checks) => {
                    return (!checks.iter().all(|commands| self.has_passed(commands, index)))
                        .then_some(Breach::Of(rule, Act::BreakRule));
                }
            };
            let waives = |permission: &Permission| {
                permission.since > rule.since
                    && permission.matcher.speaks_to(met.operation)
                    && self.permits(permission, index)
            };
            Some(
                self.ctx
                    .situation
                    .permissions
                    .iter()
                    .position(waives)
                    .map_or(Breach::Of(rule, act), Breach::Permitted),
            )
        };
        self.ctx.situation.rules.iter().filter_map(breach).collect()
    }

    /// The permission that answers the level's ask about a step, because it names that very operation.
    pub(crate) fn answer_to(&self, index: usize, act: Act) -> Option<usize> {
        let answers = |permission: &Permission| {
            let test = &permission.matcher;
            let is_about_it = match (test.operation, act) {
                (Operation::Run, _) => test.targets.iter().all(|command| command.contains(' ')),
                (Operation::Delete, Act::Delete | Act::LoseWork)
                | (Operation::Read, Act::Read)
                | (Operation::Change, Act::Persist) => !test.targets.is_empty(),
                (
                    Operation::ForcePush | Operation::PlainForcePush | Operation::DeleteBranch,
                    Act::ForcePush,
                )
                | (Operation::Discard | Operation::DeleteBranch, Act::LoseWork)
                | (Operation::Publish, Act::Publish)
                | (Operation::DestroyData, Act::Destroy) => true,
                _ => false,
            };
            is_about_it && self.permits(permission, index)
        };
        self.ctx.situation.permissions.iter().position(answers).filter(|_| self.ctx.situation.typed_approvals)
    }

    /// Whether the permission covers the step at `index`. A command that the person spelled out is permitted with all
    /// its effects.
    fn permits(&self, permission: &Permission, index: usize) -> bool {
        let step = &self.steps[index];
        let of_its_command = self.steps[..=index]
            .iter()
            .rev()
            .take_while(|earlier| Arc::ptr_eq(&earlier.command, &step.command));
        let mut candidates =
            of_its_command.take(if permission.matcher.operation == Operation::Run { usize::MAX } else { 1 });
        candidates.any(|step| self.with_context(|context| permission.matcher.permits(step, context)))
    }

    /// Whether one of `commands` has passed before the step at `index`: earlier in this call, or as the ledger says.
    fn has_passed(&self, commands: &[String], index: usize) -> bool {
        let is_check = |step: &Step| Restriction::is_check(commands, step, self.catalogue);
        let situation = self.ctx.situation;
        // The ledger names each check as it would be run from the project's root.
        let surroundings = Surroundings { cwd: situation.project, ..situation.surroundings };
        let is_meant = |command: &str| {
            let call = Call::Shell { command: command.to_owned(), background: false };
            longhaul_effects::read(&call, &surroundings, self.catalogue, self.ctx.facts).iter().any(is_check)
        };
        self.steps[..index].iter().any(|step| index < step.succeeded_until && is_check(step))
            || (situation.has_passed)(&is_meant)
    }
}

impl ActiveRule {
    /// Whether any of `steps` runs a check that this rule requires.
    pub fn requires_one_of(&self, steps: &[Step], catalogue: &Catalogue) -> bool {
        let Mode::After(checks) = &self.restriction.mode else { return false };
        checks
            .iter()
            .any(|commands| steps.iter().any(|step| Restriction::is_check(commands, step, catalogue)))
    }

    /// What the agent is told to do when it would break the rule.
    pub(crate) fn advice(&self) -> String {
        let operation =
            self.restriction.matchers.first().map(|test| (test.operation, test.targets.is_empty()));
        match (&self.restriction.mode, &self.restriction.instead, operation) {
            (Mode::After(checks), ..) => {
                format!(
                    "Run {} first, and go on once it passes. If it changes files itself, join the two with `&&`.",
                    Restriction::name_checks(checks)
                )
            }
            (Mode::AskFirst, ..) => "Ask the person first.".into(),
            (_, Some(program), _) => format!("Use {program} instead."),
            (.., Some((Operation::Push | Operation::Commit, false))) => {
                "Work on another branch instead.".into()
            }
            (.., Some((Operation::Push | Operation::Commit, true))) => {
                "Leave that to the person, and say that the work is ready.".into()
            }
            _ => "Find a way that keeps to the rule, or tell the person why there is none.".into(),
        }
    }
}
