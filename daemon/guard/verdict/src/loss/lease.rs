//! Whether a push with `--force-with-lease` puts anything at stake.

use std::path::Path;

use longhaul_effects::{Entry, Force, GitAction, PushScope, Step};

use super::{LeasedPush, Loss, LossTracker};

/// Branches that a team builds on, whichever of them the remote calls its default.
const SHARED_BRANCHES: [&str; 8] =
    ["main", "master", "trunk", "develop", "dev", "production", "staging", "stable"];

impl LossTracker<'_> {
    /// The loss of a harmless forced push: one with a lease, to a side branch, over only commits that this clone made.
    /// `None` for any other step.
    pub(crate) fn of_own_lease(&self, folder: &Path, action: &GitAction, step: &Step) -> Option<Loss> {
        let GitAction::Push {
            remote,
            branch: Some(branch),
            is_tag: false,
            force: Force::WithLease,
            deletes: false,
            scope: PushScope::One { source: Some(source), expected },
            ..
        } = action
        else {
            return None;
        };
        if SHARED_BRANCHES.contains(&branch.as_str()) {
            return None;
        }
        if self.ctx.facts.entry(folder) == Entry::Unknown {
            return Some(Loss::Unseen);
        }
        let root = &self.ctx.facts.repository(folder)?.root;
        let (mut is_amended, mut is_rewritten) = (false, false);
        for (earlier, ..) in self.saved.git_actions(root) {
            match earlier {
                GitAction::Commit { amend, .. } => is_amended |= amend,
                GitAction::Stage { .. } | GitAction::Push { .. } => {}
                _ => is_rewritten = true,
            }
        }
        let kept = if is_amended { format!("{source}^@") } else { source.clone() };
        let push = LeasedPush {
            remote,
            branch,
            expected: expected.as_deref(),
            kept: (!is_rewritten).then_some(&kept),
            is_renewed: self.saved.may_have_fetched(branch)
                && !step.command.flags.contains("--force-if-includes"),
        };
        (self.ctx.facts.replaces_only_own_commits(root, &push) == Ok(true)).then_some(Loss::Nothing)
    }
}
