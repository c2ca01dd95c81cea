//! Gives the agent the session's state, with the first answer that can carry it after a compaction.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_facts::{TreeSummary, content_digest, tree_summary, work_tree_root};
use longhaul_hosts::ContextReach;
use longhaul_record::{Action, EventKind, Redacted};
use longhaul_session::Applied;
use longhaul_state::{LiveFacts, TreeStatus};

use super::call::{Feature, HookCall};
use crate::engine::Engine;
use crate::services::sessions::SessionHandle;

/// Checks are compared with the content of at most this many work trees, since each costs a run of git.
const TREE_LIMIT: usize = 3;
/// How many characters of a commit's id are shown.
const SHORT_ID: usize = 9;
/// The hook gives up after 8 seconds. A state that took longer than this may be lost, and is given again next time.
const SURELY_IN_TIME: Duration = Duration::from_secs(7);

pub(super) struct StateDelivery;

impl Feature for StateDelivery {
    fn after(&self, call: &mut HookCall, _: &Applied) {
        let replaces_output = call.actions.iter().any(|action| matches!(action, Action::ReplaceOutput(_)));
        if call.context_reach == ContextReach::Nowhere
            || replaces_output && !call.adapter.replaces_beside_context()
        {
            return;
        }
        // Hosts measure context in UTF-16 units, and a blank line stands between its parts.
        let length = |action: &Action| match action {
            Action::AddContext(text) => text.encode_utf16().count() + 2,
            _ => 0,
        };
        if let Some(state) = take_owed_state(call, call.actions.iter().map(length).sum(), call.context_reach)
        {
            call.actions.insert(0, Action::AddContext(state));
        }
    }
}

/// The state, if the agent has not had it since the last compaction. Other context takes `used` characters of the answer.
pub(super) fn take_owed_state(call: &HookCall, used: usize, reach: ContextReach) -> Option<String> {
    let is_owed = call.session.lock().state.is_owed();
    if !is_owed || !call.engine.eraser.try_to_erase_new_secrets() {
        return None;
    }
    let world = look_at_project(call.engine, call.session);
    call.session.change(|session| {
        // Another hook may have delivered it meanwhile.
        let is_owed = session.state.is_owed() && (session.has_state() || !world.goal.is_empty());
        let may_be_lost = reach == ContextReach::IntoOneRequest || call.asked_at.elapsed() > SURELY_IN_TIME;
        session.state.set_owed(is_owed && may_be_lost);
        if !is_owed {
            return None;
        }
        let limit = call.settings.context_limit;
        let state = session.render_state(&world, limit - used.min(limit / 3));
        session.log.record(Some(call.report), EventKind::StateDelivered, Redacted::read_back(state.clone()));
        Some(state)
    })
}

/// What the state says of the project as it is now: its branch, its changed files, and the goal. It runs git.
pub(crate) fn look_at_project(engine: &Engine, session: &SessionHandle) -> LiveFacts {
    let home = &engine.folders.home;
    let tree = work_tree_root(&session.head().cwd).unwrap_or_else(|| session.project.clone());
    let roots: Vec<PathBuf> =
        session.lock().state.ledger().roots().into_iter().take(TREE_LIMIT).map(Path::to_owned).collect();
    let (summary, digests) = std::thread::scope(|scope| {
        let summary = std::thread::Builder::new().spawn_scoped(scope, || tree_summary(&tree, home));
        let with_digest = |root: &PathBuf| Some((root.clone(), content_digest(root, home)?));
        let digests: BTreeMap<_, _> = roots.iter().filter_map(with_digest).collect();
        (summary.ok().and_then(|thread| thread.join().ok()?), digests)
    });
    let goal = engine.goals.of_session(session.id).map(|goal| {
        let content = digests.get(&goal.project).cloned().or_else(|| engine.goals.content_for(&goal));
        goal.state_lines(content.as_deref())
    });
    LiveFacts { tree: summary.map(redacted_tree), digests, goal: goal.unwrap_or_default() }
}

fn redacted_tree(summary: TreeSummary) -> TreeStatus {
    TreeStatus {
        branch: summary.branch.as_deref().map(Redacted::new),
        commit: summary.commit.map(|(id, subject)| Redacted::new(&format!("{id:.SHORT_ID$} \"{subject}\""))),
        dirty: summary.dirty.map(|paths| paths.iter().map(|path| Redacted::of_path(path)).collect()),
    }
}
