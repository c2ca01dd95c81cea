//! Notes what the work tree held when a check began and when it ended, so that the ledger knows what was checked.
//!
//! The first reading takes a run of git and a look at every file, so the check does not wait for it. A file that
//! changes before it has been read counts as changed while the check ran.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use longhaul_effects::Call;
use longhaul_facts::{content_digest, content_digest_as_of, work_tree_root};
use longhaul_record::{Action, ReportKind};
use longhaul_runners::Commands;
use longhaul_session::{Applied, fingerprint};
use longhaul_state::Content;
use longhaul_system::files::real;
use parking_lot::Mutex;

use super::call::{Feature, HookCall};
use crate::threads::in_background;

pub(super) struct Checks;

/// For each session: the watch of each open call that runs a check, by the call's fingerprint.
#[derive(Default)]
struct Watches(Mutex<HashMap<String, Arc<Watch>>>);

/// The content of one work tree at the moment when a check began.
struct Watch {
    root: PathBuf,
    home: PathBuf,
    began: SystemTime,
    digest_before: OnceLock<Option<String>>,
}

impl Feature for Checks {
    fn before(&self, call: &mut HookCall) {
        let ReportKind::CallFinished { call: tool_call, .. } = &call.report.kind else { return };
        let fingerprint = fingerprint(tool_call);
        let mut watch = call.session.extension::<Watches>().0.lock().remove(&fingerprint);
        // A restart of the daemon loses the open call and its watch, but a goal's check must not be lost with them.
        if let Some(root) = &call.tree_to_watch
            && !call.session.lock().open_calls.has_fingerprint(&fingerprint)
        {
            watch.get_or_insert_with(|| Watch::begin(root.clone(), &call.engine.folders.home));
        }
        call.content = watch.and_then(|watch| watch.before_and_after());
    }

    fn after(&self, call: &mut HookCall, applied: &Applied) {
        let (ReportKind::CallProposed(tool_call), Some(decision)) = (&call.report.kind, &applied.decision)
        else {
            return;
        };
        if applied.stop.iter().any(|action| matches!(action, Action::Refuse(_))) {
            return;
        }
        let is_required = decision.consequences.runs_required_check;
        let root = call.tree_to_watch.clone().or_else(|| tree_checked_by(&tool_call.call, is_required, call));
        let changes_files = !decision.consequences.changed_files.is_empty();
        if root.is_none() && !changes_files {
            return;
        }

        let new_watch = root.map(|root| Watch::begin(root, &call.engine.folders.home));
        let open_watches: Vec<_> = {
            let session = call.session.lock();
            let watches = call.session.extension::<Watches>();
            let mut watches = watches.0.lock();
            watches.retain(|call, _| session.open_calls.has_fingerprint(call));
            watches.extend(new_watch.clone().map(|watch| (fingerprint(tool_call), watch)));
            watches.values().cloned().collect()
        };
        if changes_files {
            // The call must not change files under a reading that is still under way.
            for watch in open_watches {
                watch.before();
            }
        } else if let Some(watch) = new_watch {
            // If there is no thread to spare, the tree is read when the result comes.
            in_background("watch", move || _ = watch.before());
        }
    }
}

/// The work tree whose content the call's checks are about, if it runs any. `is_required` says that a rule names one.
fn tree_checked_by(call: &Call, is_required: bool, hook: &HookCall) -> Option<PathBuf> {
    let Call::Shell { command, background: false } = call else { return None };
    let commands = Commands::read(command, &hook.settings.policy.catalogue);
    let folder = match commands.checks().first() {
        Some(check) => &check.folder,
        None => &commands.all().last().filter(|_| is_required)?.folder,
    };
    let (folder, project) = (real(&hook.report.cwd.join(folder)), &hook.session.project);
    work_tree_root(&folder)
        .or_else(|| Some(if folder.starts_with(project) { project.to_owned() } else { folder }))
}

impl Watch {
    fn begin(root: PathBuf, home: &Path) -> Arc<Self> {
        Arc::new(Self {
            root,
            home: home.to_owned(),
            began: SystemTime::now(),
            digest_before: OnceLock::new(),
        })
    }

    /// Reads the tree as it was when the watch began, or waits for the thread that is reading it.
    fn before(&self) -> Option<&str> {
        self.digest_before.get_or_init(|| content_digest_as_of(&self.root, &self.home, self.began)).as_deref()
    }

    fn before_and_after(&self) -> Option<(Content, Content)> {
        let content = |digest| Content { root: self.root.clone(), digest };
        Some((content(self.before()?.to_owned()), content(content_digest(&self.root, &self.home)?)))
    }
}
