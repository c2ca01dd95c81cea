//! Gives the agent the session's state, with the first answer that can carry it after a compaction.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_facts::{Machine, TreeSummary, work_tree_root};
use longhaul_hosts::ContextReach;
use longhaul_record::{Action, EventKind, Redacted};
use longhaul_session::Applied;
use longhaul_state::{LiveFacts, TreeStatus};
use longhaul_verdict::loss::Commit;

use super::call::{Feature, HookCall};
use crate::engine::Engine;
use crate::services::sessions::SessionHandle;
use crate::services::trees::losses;

/// Checks are compared with the content of at most this many work trees, since one that nobody tracks costs a scan.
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
        let is_owed = session.state.is_owed()
            && (session.has_state() || !world.goal.is_empty() || !world.losses.is_empty());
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

/// What the state says of the project as it is now: its branch, its changed files, the goal and the losses. It
/// may run git.
pub(crate) fn look_at_project(engine: &Engine, session: &SessionHandle) -> LiveFacts {
    let home = &engine.folders.home;
    let tree = work_tree_root(&session.head().cwd).unwrap_or_else(|| session.project.clone());
    let roots: Vec<PathBuf> =
        session.lock().state.ledger().roots().into_iter().take(TREE_LIMIT).map(Path::to_owned).collect();
    let config = engine.configs.of(&session.project).config;
    let machine =
        engine.trees.around(&tree).map_or_else(|| Machine::new(home), |tree| tree.machine(home, &config));
    let with_digest = |root: &PathBuf| Some((root.clone(), engine.trees.digest(root)?));
    let digests: BTreeMap<_, _> = roots.iter().filter_map(with_digest).collect();
    let goal = engine.goals.of_session(session.id).map(|goal| {
        let content = digests.get(&goal.project).cloned().or_else(|| engine.goals.content_for(&goal));
        goal.state_lines(content.as_deref())
    });
    let tree = machine.summary(&tree).map(redacted_tree);
    LiveFacts { tree, digests, goal: goal.unwrap_or_default(), losses: losses_of(engine, session) }
}

/// One line for each call of the session, or of those that it came from, that has losses nobody has dealt with.
fn losses_of(engine: &Engine, session: &SessionHandle) -> Vec<String> {
    let mut open = match engine.trees.open_losses(&session.project) {
        Ok(open) => open,
        Err(error) => return vec![format!("Whether anything was lost is not known: {error}")],
    };
    if !open.is_empty() {
        let lineage = engine.sessions.lineage(session);
        open.retain(|checkpoint| lineage.iter().any(|head| checkpoint.is_of(head.id)));
    }
    open.iter().map(losses::line).collect()
}

fn redacted_tree(summary: TreeSummary) -> TreeStatus {
    TreeStatus {
        branch: summary.branch.as_deref().map(Redacted::new),
        commit: summary
            .commit
            .map(|Commit { id, subject }| Redacted::new(&format!("{id:.SHORT_ID$} \"{subject}\""))),
        dirty: summary.dirty.map(|paths| paths.iter().map(|path| Redacted::of_path(path)).collect()),
    }
}
