//! `check`: judges a shell command, and neither runs nor records it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use longhaul_effects::{BlindSpots, Call};
use longhaul_facts::project_of;
use longhaul_levels::TaintKind;
use longhaul_record::{Host, ToolCall};
use longhaul_session::Snapshot;
use longhaul_verdict::Decision;

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::features::goals::phases::limit_for;
use crate::world::{Place, home_of_caller, with_world};

/// A command, and the circumstances in which it is to be judged.
pub struct Question {
    pub command: String,
    pub cwd: PathBuf,
    pub variables: BTreeMap<String, String>,
    /// The session whose facts count. Without one, the command is judged as the first of a new session.
    pub session: Option<String>,
    /// A level in place of the session's.
    pub level: Option<String>,
    /// Taint in addition to the session's.
    pub taint: Vec<TaintKind>,
}

/// The decision, the level that it was made at, and what is wrong with the configuration.
pub struct Checked {
    pub decision: Decision,
    pub level: String,
    pub warnings: Vec<String>,
}

/// Decides as a hook would.
pub fn check(engine: &Engine, question: Question) -> Result<Checked> {
    let Question { command, cwd, variables, session, level, taint } = question;
    let session = session.map(|id| engine.sessions.select_by_id(&id)).transpose()?;
    let head = session.as_ref().map(|session| session.head());
    let project = head.as_ref().map_or_else(|| project_of(&cwd), |head| head.project.clone());
    let loaded = engine.configs.of(&project);
    // No verdict depends on the host, so any will do where there is no session.
    let settings = loaded.config.for_session(head.as_ref().map_or(Host::ALL[0], |head| head.host));
    let call = ToolCall { id: None, tool: String::new(), call: Call::Shell { command, background: false } };

    let mut snapshot = match &session {
        Some(session) => session.lock().snapshot(&settings),
        None => Snapshot::of_new_session(project.clone(), engine.sessions.common(), settings.level),
    };
    if let Some(level) = level {
        snapshot.level = settings.policy.levels.find(&level).map_err(EngineError::invalid)?.to_owned();
    }
    snapshot.taint.untrusted |= taint.contains(&TaintKind::Untrusted);
    snapshot.taint.secret |= taint.contains(&TaintKind::Secret);
    snapshot.phase_limit =
        session.and_then(|session| limit_for(&*engine.goals.of_session(session.id)?, &call, &cwd));

    let home = home_of_caller(&variables, &engine.folders.home, &cwd)?;
    let transcript = head.as_ref().and_then(|head| Some((head.host, head.transcript.as_deref()?)));
    let tree = engine.trees.around(&project);
    let place = Place {
        project: &project,
        home: &home,
        variables: &variables,
        transcript,
        trees: Some(&engine.trees),
        tree: tree.as_ref(),
    };
    let decision = with_world(place, &loaded.config, |world| {
        snapshot.decide(&call.call, &cwd, BlindSpots::default(), world, &settings)
    });
    Ok(Checked { decision, level: snapshot.level, warnings: loaded.warnings.clone() })
}
