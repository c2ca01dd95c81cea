//! Answers one hook call.

mod compaction;
mod goal;
mod savers;
mod settings;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_effects::{Call, Surroundings};
use longhaul_facts::{Machine, content_digest};
use longhaul_hosts::{Adapter, Carried, Hook, adapter};
use longhaul_record::{
    Action, Aside, Audience, CallResult, Happening, Host, Redacted, Report, Start, ToolCall,
};
use longhaul_state::Content;
use longhaul_store::Change;

use longhaul_verdict::{Consequences, Decision};

use crate::agents::agent_behind;
use crate::goals::phases::{READ_ONLY, within_phase};

use crate::projects::InForce;
use crate::session::{Ending, Session, Snapshot, content_root};
use crate::sessions::Shared;
use crate::{Answer, Engine, EngineError, Peer, real};

/// One hook call, with all that its answer depends on.
struct Turn<'t> {
    engine: &'t Engine,
    session: i64,
    adapter: &'static dyn Adapter,
    hook: &'t Hook,
    report: &'t Report,
    variables: &'t BTreeMap<String, String>,
    home: PathBuf,
    project: PathBuf,
    in_force: InForce,
    revision: u64,
}

impl Engine {
    /// What the shim prints.
    pub fn hook(
        &self,
        host: &str,
        payload: &[u8],
        variables: &BTreeMap<String, String>,
        peer: Peer,
    ) -> Answer<Vec<u8>> {
        let adapter = Host::named(host)
            .map(adapter)
            .ok_or_else(|| EngineError::Misuse(format!("this release does not serve the host `{host}`")))?;
        let hook =
            adapter.read_hook(payload, variables).map_err(|error| EngineError::Misuse(error.to_string()))?;
        if hook.report.happening == Happening::Other {
            return Ok(Vec::new());
        }
        let (session, is_new) = self.session_for(&hook.report)?;
        let agent = agent_behind(peer);
        self.trace_descent(&session, &hook.report, is_new, agent.as_ref(), adapter)?;

        let (id, project) = {
            let mut session = session.lock();
            if is_new {
                self.take_project_rules(&mut session)?;
            }
            if let Some(agent) = agent.as_ref().filter(|agent| session.head.agent != Some(agent.identity)) {
                session.is_driven_by_agent =
                    self.agents.above(agent.clone()).is_some() || self.goal_driving(Some(agent)).is_some();
            }
            let project = session.head.project.clone();
            session.reload_instructions(&self.home_in(variables), || self.dropped_in(&project));
            // At a resume Gemini CLI names an empty file, and then goes back to the old one.
            let keeps_transcript =
                matches!(hook.report.happening, Happening::Started(_) | Happening::Ended { .. })
                    && session.head.transcript.as_ref().is_some_and(|known| known.exists());
            if hook.report.subagent.is_none() && hook.report.transcript.is_some() && !keeps_transcript {
                session.head.transcript.clone_from(&hook.report.transcript);
            }
            session.head.agent = agent.as_ref().map(|agent| agent.identity).or(session.head.agent);
            (session.head.id, project)
        };
        self.keeper.keep(agent.map(|agent| self.agents.note(agent.identity)).unwrap_or_default());

        match hook.report.happening {
            Happening::CallProposed(_) => self.catch_up_before_call(&session, Some(&hook.report)),
            Happening::Stopping { .. } if session.lock().awaits_goal_command() => {
                self.catch_up_before_call(&session, Some(&hook.report))
            }
            // The reply that it follows has yet to have its own hook.
            Happening::Billed(_) | Happening::Pausing { .. } => {}
            Happening::LendsModel(ref answer) => {
                return Ok(adapter.answer(&hook, crate::models::borrow(&session, answer.clone()).as_slice()));
            }

            // The hook goes first, so that the model's diff covers what came before the cut.
            Happening::Summarised { ref summary } if !session.lock().state.knows_summary(summary) => {}
            // A fresh session has no past, and the host gives an ending one no time.
            Happening::Started(Start::Fresh) | Happening::Ended { .. } => {}
            _ => self.catch_up(&session, Some(&hook.report)),
        }

        let personal = self.config();
        let in_force = self.projects.in_force(&project, &personal);
        let turn = Turn {
            engine: self,
            session: id,
            adapter,
            hook: &hook,
            report: &hook.report,
            variables,
            home: self.home_in(variables),
            in_force,
            revision: personal.revision,
            project,
        };
        Ok(adapter.answer(&hook, &turn.actions(&session)))
    }

    /// Applies what follows from a call that goes ahead.
    pub(crate) fn go_ahead(&self, session: &mut Session, consequences: &Consequences, config: &Config) {
        session.go_ahead(consequences, config);
        let changes = [(&consequences.no_longer_foreign, false), (&consequences.foreign_files, true)];
        for (path, is_foreign) in changes
            .into_iter()
            .flat_map(|(paths, is_foreign)| paths.iter().map(move |path| (path, is_foreign)))
        {
            let mut shared = self.foreign_files.write();
            let files = Arc::make_mut(&mut shared);
            if if is_foreign { files.insert(path.clone()) } else { files.remove(path) } {
                self.keeper.keep(vec![Change::Foreign { path: Redacted::of_path(path), is_foreign }]);
            }
        }
    }

    pub(crate) fn home_in(&self, variables: &BTreeMap<String, String>) -> PathBuf {
        real(
            variables
                .get("HOME")
                .map(Path::new)
                .filter(|home| home.is_absolute())
                .unwrap_or(&self.folders.home),
        )
    }

    pub(crate) fn decide(
        &self,
        snapshot: &Snapshot,
        call: &Call,
        surroundings: Surroundings,
        config: &Config,
    ) -> Decision {
        let foreign_files = self.foreign_files.read().clone();
        let machine = Machine::new(surroundings.home);
        let decide =
            |snapshot: &Snapshot| snapshot.decide(call, surroundings, &foreign_files, config, &machine);
        let Some(goal) = snapshot.session.and_then(|session| self.goals.of(session)) else {
            return decide(snapshot);
        };
        within_phase(&goal, call, surroundings.cwd, decide(snapshot), || {
            let mut read_only = snapshot.clone();
            read_only.level = READ_ONLY.to_owned();
            decide(&read_only)
        })
    }
}

impl Turn<'_> {
    fn config(&self) -> &Config {
        &self.in_force.config
    }

    fn actions(&self, shared: &Shared) -> Vec<Action> {
        let is_own = self.report.subagent.is_none();
        let is_judged =
            |aside: &Aside| matches!(aside, Aside::PartOf(whole) if shared.lock().is_running_call(whole));
        let mut actions = self.attend_to_goal(shared);
        actions.extend(match &self.report.happening {
            _ if self.report.asides.iter().any(is_judged) => Vec::new(),
            Happening::CallProposed(call) => self.call_proposed(shared, call),
            Happening::CallFinished { call, result } => self.call_finished(shared, call, result),
            Happening::Compacting if is_own => self.compacting(shared),
            Happening::Pausing { goes_on } => self.pausing(shared, *goes_on),
            Happening::WantsSummary => self.write_summary(shared),
            Happening::Summarised { summary } => self.summarised(shared, summary),
            _ => self.answer(shared, |session| self.other(session)),
        });
        if !shared.lock().goal_commands.is_empty() {
            actions.extend(self.attend_to_goal(shared));
            actions.extend(self.engine.change(shared, |session| self.notices(session)));
        }
        actions.extend(self.for_goal(shared, &actions));
        if matches!(self.report.happening, Happening::Started(_) | Happening::Message { .. }) {
            actions.extend(self.extras());
        }
        let carried = self.adapter.context_carried(self.hook);
        let is_taken = !self.adapter.replaces_beside_context()
            && actions.iter().any(|action| matches!(action, Action::ReplaceOutput(_)));
        if is_own && carried != Carried::Nowhere && !is_taken {
            let length = |action: &Action| {
                if let Action::AddContext(text) = action { text.encode_utf16().count() + 2 } else { 0 }
            };
            let state = self.engine.deliver(shared, self.report, actions.iter().map(length).sum(), carried);
            actions.splice(..0, state.map(Action::AddContext));
        }
        actions
    }

    /// Records the report, and adds the notices that this answer can carry.
    fn answer(&self, shared: &Shared, work: impl FnOnce(&mut Session) -> Vec<Action>) -> Vec<Action> {
        self.engine.change(shared, |session| {
            if let Some(event) = session.observe(self.report, self.config()) {
                session.sight(self.report, event);
            }
            self.warn(session);
            let waiting = self.notices(session);
            let mut actions = work(session);
            actions.extend(waiting);
            // What a call brings in is told with its result, so that a plain pass prints nothing.
            if !matches!(self.report.happening, Happening::CallProposed(_)) {
                actions.extend(self.notices(session));
            }
            actions
        })
    }

    fn other(&self, session: &mut Session) -> Vec<Action> {
        match &self.report.happening {
            Happening::CallDeclined(call) => session.decline(self.report, call),
            Happening::Started(how) if self.report.subagent.is_none() => return self.started(session, *how),
            Happening::Started(_) | Happening::SubagentStarted if !session.rule_lines().is_empty() => {
                return vec![Action::AddContext(session.render_brief())];
            }
            Happening::Moved(place) => {
                self.engine.move_to(session, self.report, place, self.config());
                self.brief(session);
            }
            Happening::SettingsChanged { path } => return self.settings_changed(session, path.as_deref()),
            Happening::Stopping { last_message }
                if self.report.subagent.is_none() && !session.has_unheard_approval() =>
            {
                session.doubt_claims(last_message)
            }
            Happening::Stopping { .. }
                if self.report.subagent.is_none() && session.has_unheard_approval() =>
            {
                return vec![Action::KeepGoing(session.take_notices(Audience::Agent).join("\n"))];
            }
            _ => {}
        }
        Vec::new()
    }

    fn decide(&self, snapshot: Snapshot, call: &ToolCall) -> Decision {
        let surroundings = Surroundings {
            cwd: &self.report.cwd,
            home: &self.home,
            variables: self.variables,
            blind_spots: self.report.blind_spots,
        };
        self.engine.decide(&snapshot, &call.call, surroundings, self.config())
    }

    fn content_of(&self, root: PathBuf) -> Option<Content> {
        Some(Content { digest: content_digest(&root, &self.engine.folders.home)?, root })
    }

    fn call_proposed(&self, shared: &Shared, call: &ToolCall) -> Vec<Action> {
        // Both may ask git, so they come before the session is taken.
        let snapshot = shared.lock().snapshot(self.config());
        let mut decision = self.decide(snapshot, call);
        let root = self.goal_checked_by(call).map(|(goal, _)| goal.project.clone());
        let content = root
            .or_else(|| content_root(&call.call, &self.report.cwd, &self.project))
            .and_then(|root| self.content_of(root));
        self.answer(shared, |session| {
            // A racing call may have taken the permission that this decision counted on.
            if !decision.permissions_used.is_empty() {
                decision = self.decide(session.snapshot(self.config()), call);
            }
            let actions = session.propose(self.report, call, &decision, content, self.config());
            if actions.is_empty() {
                self.engine.go_ahead(session, &decision.consequences, self.config());
            } else if self.config().notify && matches!(actions[0], Action::Refuse(_)) {
                session.request_opened_by(call).into_iter().for_each(|request| self.engine.announce(request));
            }
            actions
        })
    }

    fn call_finished(&self, shared: &Shared, call: &ToolCall, result: &CallResult) -> Vec<Action> {
        let expected = shared.lock().expectation(call);
        let (consequences, before) = expected.unwrap_or_else(|| {
            let snapshot = shared.lock().snapshot(self.config());
            // The daemon was restarted meanwhile, and a goal's check must not be lost with it.
            let content =
                self.goal_checked_by(call).and_then(|(goal, _)| self.content_of(goal.project.clone()));
            (self.decide(snapshot, call).consequences, content)
        });
        let mut ending = Ending::new(&call.call, result, consequences);
        ending.content = before.and_then(|before| Some((before.clone(), self.content_of(before.root)?)));
        let content = ending.content.clone();
        let (candidate, mut recorded) = (self.candidate(shared, call, result, &ending), 0);
        let mut actions = self.answer(shared, |session| {
            let (event, late) = session.finish(self.report, call, result, ending, self.config());
            session.sight(self.report, event);
            self.engine.go_ahead(session, &late, self.config());
            self.weigh_result(session, call, result);
            recorded = event;
            Vec::new()
        });
        self.note_for_goal(shared, call, result.outcome, recorded, content);
        if let Some(candidate) = candidate {
            actions.extend(self.shorten(shared, recorded, candidate, &actions));
        }
        actions
    }

    fn started(&self, session: &mut Session, how: Start) -> Vec<Action> {
        if how == Start::AfterCompaction {
            session.state.set_owed(true);
            return Vec::new();
        }
        self.survey_settings(session);
        let own_rules = session.own_rule_count();
        if how == Start::AfterClear && own_rules > 0 {
            session.notify(Audience::Person, &format!("Longhaul carried your rules forward ({own_rules}). To see or lift them: longhaulctl rules"));
        }
        self.brief(session);
        Vec::new()
    }

    /// The rules and the taint, for an agent whose conversation may not show them.
    fn brief(&self, session: &mut Session) {
        if (session.own_rule_count() > 0 || !session.taints.is_empty()) && !session.state.is_owed() {
            session.notify(Audience::Agent, &session.render_brief());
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

    fn notices(&self, session: &mut Session) -> Vec<Action> {
        let mut actions = Vec::new();
        // What a subagent hears, its parent does not.
        if self.adapter.context_carried(self.hook) == Carried::IntoConversation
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
