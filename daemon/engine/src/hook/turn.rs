//! One hook call, with all that its answer depends on.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use longhaul_config::Config;
use longhaul_hosts::{Adapter, ContextReach, Hook};
use longhaul_record::{Action, Audience, Report, ReportKind};

use crate::Engine;
use crate::projects::InForce;
use crate::session::Session;
use crate::sessions::Shared;

pub(super) struct Turn<'t> {
    pub(super) engine: &'t Engine,
    pub(super) session: i64,
    pub(super) adapter: &'static dyn Adapter,
    pub(super) hook: &'t Hook,
    pub(super) report: &'t Report,
    pub(super) variables: &'t BTreeMap<String, String>,
    pub(super) home: PathBuf,
    pub(super) project: PathBuf,
    pub(super) in_force: InForce,
    pub(super) asked_at: Instant,
    revision: u64,
}

impl<'t> Turn<'t> {
    pub(super) fn new(
        engine: &'t Engine,
        shared: &Shared,
        adapter: &'static dyn Adapter,
        hook: &'t Hook,
        variables: &'t BTreeMap<String, String>,
        home: PathBuf,
        asked_at: Instant,
    ) -> Self {
        let (session, project) = {
            let session = shared.lock();
            (session.head.id, session.head.project.clone())
        };
        let personal = engine.config();
        let (in_force, revision) = (engine.projects.in_force(&project, &personal), personal.revision);
        Self {
            engine,
            session,
            adapter,
            hook,
            report: &hook.report,
            variables,
            home,
            project,
            in_force,
            asked_at,
            revision,
        }
    }

    pub(super) fn config(&self) -> &Config {
        &self.in_force.config
    }

    /// Records the report, and adds the notices that this answer can carry.
    pub(super) fn answer(
        &self,
        shared: &Shared,
        work: impl FnOnce(&mut Session) -> Vec<Action>,
    ) -> Vec<Action> {
        self.engine.change(shared, |session| {
            if let Some(event) = session.observe(self.report, self.config()) {
                session.sight(self.report, event);
            }
            self.warn(session);
            let waiting = self.notices(session);
            let mut actions = work(session);
            actions.extend(waiting);
            // What a call brings in is told with its result, so that a plain pass prints nothing.
            if !matches!(self.report.kind, ReportKind::CallProposed(_)) {
                actions.extend(self.notices(session));
            }
            actions
        })
    }

    /// What rides along with the answer: a goal's next move, and the state if the agent is owed it.
    pub(super) fn add_goal_and_state(&self, shared: &Shared, actions: &mut Vec<Action>) {
        if !shared.lock().goal_commands.is_empty() {
            actions.extend(self.attend_to_goal(shared));
            actions.extend(self.engine.change(shared, |session| self.notices(session)));
        }
        actions.extend(self.for_goal(shared, actions));
        if matches!(self.report.kind, ReportKind::Started(_) | ReportKind::Message { .. }) {
            actions.extend(self.extras());
        }
        let carried = self.adapter.context_reach(self.hook);
        let is_taken = !self.adapter.replaces_beside_context()
            && actions.iter().any(|action| matches!(action, Action::ReplaceOutput(_)));
        if self.report.subagent.is_none() && carried != ContextReach::Nowhere && !is_taken {
            let length = |action: &Action| {
                if let Action::AddContext(text) = action { text.encode_utf16().count() + 2 } else { 0 }
            };
            let state = self.engine.deliver(
                shared,
                self.report,
                actions.iter().map(length).sum(),
                carried,
                self.asked_at,
            );
            actions.splice(..0, state.map(Action::AddContext));
        }
    }

    /// Tells the person, once in each session, of what is wrong and of a new configuration.
    fn warn(&self, session: &mut Session) {
        let warnings: Vec<_> = self.in_force.warnings.iter().cloned().chain(self.engine.warnings()).collect();
        if session.revision.replace(self.revision).is_some_and(|heard| heard != self.revision)
            && self.in_force.warnings.is_empty()
        {
            let level = session.level(self.config()).to_owned();
            session.notify(
                Audience::Person,
                &format!("Longhaul reloaded its configuration. This session's level is {level}."),
            );
        }
        session.warned.retain(|warning| warnings.contains(warning));
        for warning in warnings {
            if session.warned.insert(warning.clone()) {
                session.notify(Audience::Person, &warning);
            }
        }
    }

    pub(super) fn notices(&self, session: &mut Session) -> Vec<Action> {
        let mut actions = Vec::new();
        // What a subagent hears, its parent does not.
        if self.adapter.context_reach(self.hook) == ContextReach::IntoConversation
            && self.report.subagent.is_none()
        {
            actions.extend(session.take_notices(Audience::Agent).into_iter().map(Action::AddContext));
        }
        if self.adapter.reaches_person(self.hook) {
            let notices = session.take_notices(Audience::Person);
            actions.extend(
                notices.iter().map(|notice| Action::TellPerson(longhaul_record::text::visible(notice))),
            );
        }
        actions
    }
}
