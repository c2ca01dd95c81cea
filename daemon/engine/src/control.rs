//! What a person changes. Whatever loosens goes through the gate.

use std::path::Path;
use std::time::Duration;

use longhaul_config::ProjectFile;
use longhaul_levels::TaintKind;
use longhaul_record::{Audience, ControlAct, EventKind, Grant, Redacted, Request, Scope};
use longhaul_store::Change;
use longhaul_system::clock;

use crate::sessions::{Selector, Shared};
use crate::{Answer, Engine, EngineError, Peer, SessionView, real};

/// How far a grant reaches.
#[derive(Debug, Clone, Copy)]
pub enum Width {
    Once,
    For(Duration),
    Session,
}

fn not_waiting(id: i64) -> EngineError {
    EngineError::NotFound(format!("request {id} is not waiting; `longhaulctl pending` lists those that are"))
}

impl Engine {
    pub fn approve(&self, peer: Peer, id: i64, width: Width) -> Answer<(Grant, String)> {
        self.pass_gate(peer)?;
        let session = self.session_asking(id)?;
        let lifetime = self.config_of(&session).grant_lifetime;
        let after = |time: Duration| Some(clock::after(time));
        let (scope, expires_at) = match width {
            Width::Once => (Scope::Once, after(lifetime)),
            Width::For(time) => (Scope::Timed, after(time)),
            Width::Session => (Scope::Session, None),
        };
        let approved = self.change(&session, |session| {
            Some((session.approve(id, scope, expires_at)?, session.head.name.clone()))
        });
        tracing::info!(request = id, "approved");
        approved.ok_or_else(|| not_waiting(id))
    }

    /// Anyone may refuse, but only a person's note is passed on as theirs.
    pub fn refuse(&self, peer: Peer, id: i64, note: &str) -> Answer<(Request, SessionView)> {
        if !note.is_empty() {
            self.pass_gate(peer)?;
        }
        let session = self.session_asking(id)?;
        let request =
            self.change(&session, |session| session.refuse(id, note)).ok_or_else(|| not_waiting(id))?;
        Ok((request, self.view(&session)))
    }

    fn session_asking(&self, id: i64) -> Answer<Shared> {
        let waiting = self.requests(None)?.into_iter().find(|(request, _)| request.id == id);
        self.session_numbered(waiting.ok_or_else(|| not_waiting(id))?.0.session)
    }

    pub fn revoke(&self, id: i64) -> Answer<Vec<(Grant, String)>> {
        let in_force = self.grants(None)?.into_iter().find(|(grant, _)| grant.id == id);
        let (grant, _) = in_force.ok_or_else(|| {
            EngineError::NotFound(format!(
                "grant {id} is not in force; `longhaulctl grants` lists those that are"
            ))
        })?;
        Ok(self.revoke_in(&self.session_numbered(grant.session)?, |grant| grant.id == id))
    }

    pub fn revoke_all(&self, selector: &Selector) -> Answer<Vec<(Grant, String)>> {
        Ok(self.revoke_in(&self.select(selector, true)?, |_| true))
    }

    fn revoke_in(&self, session: &Shared, is_it: impl Fn(&Grant) -> bool) -> Vec<(Grant, String)> {
        self.change(session, |session| {
            session.revoke(is_it).into_iter().map(|grant| (grant, session.head.name.clone())).collect()
        })
    }

    pub fn set_level(&self, peer: Peer, selector: &Selector, level: &str) -> Answer<SessionView> {
        let session = self.select(selector, true)?;
        let config = self.config_of(&session);
        let levels = &config.policy.levels;
        let level = levels.find(level).map_err(|error| EngineError::Misuse(error.to_string()))?;
        self.change(&session, |session| {
            if levels.loosens(session.level(&config), level) {
                self.pass_gate(peer)?;
            }
            session.head.level = Some(level.to_owned());
            session.record(
                None,
                EventKind::Control { act: ControlAct::LevelSet },
                Redacted::new(level),
                None,
            );
            session.notify(Audience::Agent, &format!("Longhaul: this session's level is now {level}."));
            Answer::Ok(())
        })?;
        Ok(self.view(&session))
    }

    pub fn clear_taint(&self, peer: Peer, selector: &Selector, kinds: &[TaintKind]) -> Answer<SessionView> {
        self.pass_gate(peer)?;
        let session = self.select(selector, true)?;
        self.change(&session, |session| {
            let held: Vec<_> = session
                .taints
                .iter()
                .map(|taint| taint.kind)
                .filter(|kind| kinds.is_empty() || kinds.contains(kind))
                .collect();
            for kind in held {
                session.clear_taint(kind);
                session.record(
                    None,
                    EventKind::Control { act: ControlAct::TaintCleared },
                    Redacted::new(kind.name()),
                    None,
                );
                session.notify(
                    Audience::Agent,
                    &format!("Longhaul: the person cleared this session's {kind} taint."),
                );
            }
        });
        Ok(self.view(&session))
    }

    /// Trusts the project's file as the person saw it, or without a hash withdraws that trust.
    pub fn trust(&self, peer: Peer, project: &Path, hash: Option<String>) -> Answer<()> {
        let project = real(project);
        if hash.is_some() {
            self.pass_gate(peer)?;
            let misuse = |error: longhaul_config::ConfigError| EngineError::Misuse(error.to_string());
            let file = ProjectFile::read(&project).map_err(misuse)?.filter(|file| Some(file.hash()) == hash);
            let file = file.ok_or_else(|| {
                EngineError::NotAllowed("the file changed while it was shown; run the command again".into())
            })?;
            self.config().config.for_project(&file, true).map_err(misuse)?;
        }
        self.projects.trust(&project, hash.clone());
        self.keeper.keep(vec![Change::Trust { project, sha256: hash }]);
        Ok(())
    }
}
