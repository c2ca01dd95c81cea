//! The path from a hook call to its answer.

mod parent;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use longhaul_config::{Stamp, stamp};
use longhaul_facts::Machine;
use longhaul_hosts::{adapter, instruction_files};
use longhaul_record::{Host, Report, ReportKind};
use longhaul_session::Source;
use parking_lot::Mutex;

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::features::{FEATURES, HookCall};
use crate::services::agents::{Peer, id_of};
use crate::services::sessions::SessionHandle;
use crate::world::{Place, home_of_caller, with_world};

/// Takes what the host gave `longhaul-hook`, and returns what that program is to print.
pub fn answer(
    engine: &Engine,
    host: &str,
    payload: &[u8],
    variables: &BTreeMap<String, String>,
    peer: Peer,
) -> Result<Vec<u8>> {
    // Translate the host's payload into a report in no host's dialect.
    let asked_at = Instant::now();
    let unknown_host = || EngineError::Invalid(format!("this release does not serve the host `{host}`"));
    let adapter = adapter(Host::named(host).ok_or_else(unknown_host)?);
    let hook = adapter.read_hook(payload, variables).map_err(EngineError::invalid)?;
    let report = &hook.report;
    if report.kind == ReportKind::Other {
        return Ok(Vec::new());
    }

    // Find the session, and bring it up to date with whatever the hooks did not report.
    let home = &home_of_caller(variables, &engine.folders.home, &report.cwd)?;
    let session = &session_for(engine, report, peer, home)?;
    if let ReportKind::OffersModel(answer) = &report.kind {
        return Ok(adapter.answer(&hook, engine.models.relay(session, answer.clone()).as_slice()));
    }
    engine.transcripts.catch_up_for(session, report);

    let config = engine.configs.of(&session.project);
    let mut call = HookCall::new(engine, session, &hook, &config, variables, home, asked_at);
    for feature in FEATURES {
        feature.before(&mut call);
    }

    // Judge the event with the session unlocked, since that may run git. Then apply it, and store what has changed.
    let transcript = session.lock().head().transcript.clone();
    let transcript = transcript.as_deref().map(|file| (report.host, file));
    let place = Place {
        project: &session.project,
        home,
        variables,
        transcript,
        trees: Some(&engine.trees),
        tree: call.tree.as_ref(),
    };
    let applied = loop {
        let mut snapshot = session.lock().snapshot_for(report, Source::Live, &call.settings);
        snapshot.phase_limit.clone_from(&call.phase_limit);
        snapshot.content.clone_from(&call.content);
        snapshot.goal_checks.clone_from(&call.goal_checks);
        let evidence =
            with_world(place, call.config, |world| snapshot.examine(report, world, &call.settings));
        // The loop goes round again only if a racing call has used a permission that the verdict counted on.
        if let Some(applied) =
            session.change(|session| session.apply(report, Source::Live, evidence, &call.settings))
        {
            break applied;
        }
    };
    call.actions.extend(applied.stop.iter().cloned());

    for feature in FEATURES {
        feature.after(&mut call, &applied);
    }
    Ok(adapter.answer(&hook, &call.actions))
}

/// For each session: the version of each instruction file when it was last looked at.
#[derive(Default)]
struct InstructionStamps(Mutex<Vec<Stamp>>);

/// The report's session, with its parent, its agent, its transcript and the project's rules as they are now.
fn session_for(engine: &Engine, report: &Report, peer: Peer, home: &Path) -> Result<Arc<SessionHandle>> {
    let (handle, is_new) = engine.sessions.find_or_begin(report)?;
    let agent = peer.agent_behind_hook();
    parent::link(engine, &handle, report, is_new, agent.as_ref())?;

    let project_rules = || engine.storage.record().project_rules(&handle.project);
    let mut guard = handle.lock();
    let session = &mut *guard;
    if is_new {
        session.rules.add_project_rules(&session.log, &project_rules()?);
    }
    let files = instruction_files(&handle.project, home);
    let stamps = handle.extension::<InstructionStamps>();
    let mut stamps = stamps.0.lock();
    stamps.resize(files.len(), None);
    for (file, known) in files.iter().zip(stamps.iter_mut()) {
        let now = stamp(file);
        if std::mem::replace(known, now) != now && now.is_some() {
            session.read_instructions(file, &Machine::new(home), &project_rules().unwrap_or_default());
        }
    }

    // At a resume a host may name an empty file as the transcript, and then go back to the old one.
    let head = &mut session.log.head;
    let keeps_transcript = matches!(report.kind, ReportKind::Started(_) | ReportKind::Ended { .. })
        && head.transcript.as_ref().is_some_and(|known| known.exists());
    if report.subagent.is_none() && report.transcript.is_some() && !keeps_transcript {
        head.transcript.clone_from(&report.transcript);
    }
    if let Some(agent) = agent {
        if head.agent.replace(id_of(&agent)) != Some(id_of(&agent)) {
            session.is_driven_by_agent = engine.agents.above(&agent).is_some()
                || engine.goals.driving(&agent, &engine.agents).is_some();
        }
        engine.agents.add(id_of(&agent));
    }
    drop(guard);
    Ok(handle)
}
