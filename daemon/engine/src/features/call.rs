//! What a feature is, and what it is given of the hook call that is being answered.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use longhaul_config::Config;
use longhaul_hosts::{Adapter, ContextReach, Hook, adapter};
use longhaul_record::{Action, Notice, Redacted, Report};
use longhaul_session::{Applied, PhaseLimit, Settings};
use longhaul_state::Content;

use crate::engine::Engine;
use crate::services::configs::ProjectConfig;
use crate::services::sessions::SessionHandle;
use crate::services::trees::Tree;

/// Something that Longhaul does at hooks. Both methods are called for every hook, with no lock held.
///
/// What a feature must remember between hooks goes in [`SessionHandle::extension`], unless it must survive a
/// restart of the daemon. `docs/extending.md` says where that goes.
pub(crate) trait Feature: Sync {
    /// Called before the event is judged and applied. It may set the fields of `call` that bear on that.
    fn before(&self, _call: &mut HookCall) {}

    /// Called once the event has been applied and stored. It may add to the answer, in [`HookCall::actions`].
    fn after(&self, _call: &mut HookCall, _applied: &Applied) {}
}

/// One hook call, from its arrival until it is answered.
pub(crate) struct HookCall<'c> {
    pub(crate) engine: &'c Engine,
    pub(crate) session: &'c Arc<SessionHandle>,
    pub(crate) adapter: &'static dyn Adapter,
    pub(crate) report: &'c Report,
    pub(crate) project_config: &'c ProjectConfig,
    pub(crate) config: &'c Arc<Config>,
    pub(crate) settings: Settings<'c>,
    /// The agent's variables that the hook has sent, and its home folder.
    pub(crate) variables: &'c BTreeMap<String, String>,
    pub(crate) home: &'c Path,
    pub(crate) asked_at: Instant,
    /// What becomes of context that is added to this answer. A subagent's answer reaches the main agent nowhere.
    pub(crate) context_reach: ContextReach,
    /// Whether the host shows the person a message in this answer.
    pub(crate) reaches_person: bool,
    /// The session's project, as its tracker last saw it.
    pub(crate) tree: Option<Tree>,
    /// For a call: a further limit on its verdict.
    pub(crate) phase_limit: Option<PhaseLimit>,
    /// For a call: a work tree to watch while it runs, in place of the one that its command suggests.
    pub(crate) tree_to_watch: Option<PathBuf>,
    /// For a call: the goal's checks that it consists of, each with its position and its name in the ledger.
    pub(crate) goal_checks: Vec<(usize, Redacted)>,
    /// For a result: what the watched work tree held before and after the call.
    pub(crate) content: Option<(Content, Content)>,
    /// The only notices that the answer may carry, if it may not carry all that wait.
    pub(crate) only_notices: Option<Vec<Notice>>,
    /// The answer so far. With no action at all, the hook prints nothing and the call passes.
    pub(crate) actions: Vec<Action>,
}

impl<'c> HookCall<'c> {
    pub(crate) fn new(
        engine: &'c Engine,
        session: &'c Arc<SessionHandle>,
        hook: &'c Hook,
        project_config: &'c ProjectConfig,
        variables: &'c BTreeMap<String, String>,
        home: &'c Path,
        asked_at: Instant,
    ) -> Self {
        let adapter = adapter(session.host);
        Self {
            engine,
            session,
            adapter,
            report: &hook.report,
            project_config,
            config: &project_config.config,
            settings: project_config.config.for_session(session.host),
            variables,
            home,
            asked_at,
            context_reach: if hook.report.subagent.is_none() {
                adapter.context_reach(hook)
            } else {
                ContextReach::Nowhere
            },
            reaches_person: adapter.reaches_person(hook),
            tree: None,
            phase_limit: None,
            tree_to_watch: None,
            goal_checks: Vec::new(),
            content: None,
            only_notices: None,
            actions: Vec::new(),
        }
    }

    /// Whether the event is the main agent's, and not a subagent's.
    pub(crate) fn is_main_agent(&self) -> bool {
        self.report.subagent.is_none()
    }
}
