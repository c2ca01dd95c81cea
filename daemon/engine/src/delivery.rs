//! Renders a session's state against the machine as it is now, and hands it to the agent.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use longhaul_facts::{content_digest, tree_summary};
use longhaul_hosts::{ContextReach, adapter};
use longhaul_record::{EventKind, Host, Redacted, Report};
use longhaul_state::{RenderInput, Tree, World};

use crate::Engine;
use crate::session::Session;
use crate::sessions::Shared;

/// Each costs a run of git.
const TREE_LIMIT: usize = 3;
const SHORT_ID: usize = 9;
/// The shim gives up after 8 seconds. A state that takes longer than this is given again at the next hook.
const SURELY_IN_TIME: Duration = Duration::from_secs(7);

pub(crate) fn state_limit(host: Host) -> usize {
    adapter(host).profile().context_limit
}

impl Session {
    pub(crate) fn render_state(&self, world: &World, limit: usize) -> String {
        let (rules, is_partial) = (self.rule_lines(), self.is_far_behind);
        let standing = RenderInput {
            rules: &rules,
            taints: &self.taints,
            open_requests: &self.open_requests,
            world,
            is_partial,
        };
        longhaul_state::render(&self.state, standing, limit)
    }

    pub(crate) fn render_brief(&self) -> String {
        longhaul_state::render_brief(&self.rule_lines(), &self.taints, state_limit(self.head.host) * 3 / 4)
    }

    pub(crate) fn has_state(&self) -> bool {
        !self.state.is_empty()
            || !self.rule_lines().is_empty()
            || !self.taints.is_empty()
            || !self.open_requests.is_empty()
    }
}

impl Engine {
    /// It asks git, so the session must not be held.
    pub(crate) fn world_of(&self, shared: &Shared) -> World {
        let (id, tree, roots) = {
            let session = shared.lock();
            let roots: Vec<PathBuf> =
                session.state.ledger().roots().into_iter().take(TREE_LIMIT).map(Path::to_owned).collect();
            (
                session.head.id,
                longhaul_facts::work_tree_root(&session.head.cwd)
                    .unwrap_or_else(|| session.head.project.clone()),
                roots,
            )
        };
        let home = &self.folders.home;
        let digests =
            || roots.iter().filter_map(|root| Some((root.clone(), content_digest(root, home)?))).collect();
        let (tree_summary, digests) = std::thread::scope(|scope| {
            let tree_summary = std::thread::Builder::new().spawn_scoped(scope, || tree_summary(&tree, home));
            let digests: std::collections::BTreeMap<_, _> = digests();
            (tree_summary.ok().and_then(|tree_summary| tree_summary.join().ok()?), digests)
        });
        let tree = tree_summary.map(|tree_summary| Tree {
            branch: tree_summary.branch.as_deref().map(Redacted::new),
            commit: tree_summary
                .commit
                .map(|(id, subject)| Redacted::new(&format!("{id:.SHORT_ID$} \"{subject}\""))),
            dirty: tree_summary.dirty.map(|paths| paths.iter().map(|path| Redacted::of_path(path)).collect()),
        });
        let goal = self.goals.of(id).map(|goal| {
            goal.state_lines(
                digests.get(&goal.project).cloned().or_else(|| self.content_for(&goal)).as_deref(),
            )
        });
        World { tree, digests, goal: goal.unwrap_or_default() }
    }

    /// The state, if the agent has not had it since the last compaction. `taken` is the room that notices need.
    pub(crate) fn deliver(
        &self,
        shared: &Shared,
        report: &Report,
        taken: usize,
        carried: ContextReach,
        asked_at: Instant,
    ) -> Option<String> {
        shared.lock().state.is_owed().then_some(())?;
        self.try_to_erase_new_secrets().then_some(())?;
        let world = self.world_of(shared);
        self.change(shared, |session| {
            // Another hook may have delivered it meanwhile.
            let is_owed = session.state.is_owed() && (session.has_state() || !world.goal.is_empty());
            let may_be_lost = carried == ContextReach::IntoOneRequest || asked_at.elapsed() > SURELY_IN_TIME;
            session.state.set_owed(is_owed && may_be_lost);
            let limit = state_limit(report.host);
            let state = is_owed.then(|| session.render_state(&world, limit - taken.min(limit / 3)))?;
            session.record(Some(report), EventKind::StateDelivered, Redacted::read_back(state.clone()), None);
            Some(state)
        })
    }
}
