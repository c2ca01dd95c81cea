//! What a push with `--force-with-lease` would replace.

use std::collections::HashSet;

use longhaul_verdict::loss::{LeasedPush, NoAnswer};

use crate::run::Git;

/// Whether the push goes to another branch than the remote's default, over only commits that this clone made.
pub fn replaces_only_own_commits(git: Git<'_>, push: &LeasedPush<'_>) -> Result<bool, NoAnswer> {
    let LeasedPush { remote, branch, expected, kept, is_renewed } = *push;
    let tracking = format!("refs/remotes/{remote}/{branch}");
    let Some(default) = default_branch(git, remote)? else { return Ok(false) };
    let is_plain = |revision: &str| !revision.starts_with(['-', '^']) && !revision.contains(['…', ' ']);
    if default == tracking
        || is_renewed && expected.is_none()
        || !expected.into_iter().chain(kept).all(is_plain)
    {
        return Ok(false);
    }
    // With nothing fetched, the lease holds only if the remote has no such branch.
    let tip = match expected {
        Some(commit) => vec![commit],
        None => vec!["--ignore-missing", &tracking],
    };
    // Commits that the default branch has are not lost, whoever made them.
    let replaced =
        git.run(&[&["rev-list"], &tip[..], &["--not", &default], kept.as_slice(), &["--"]].concat())?;
    if replaced.is_empty() {
        return Ok(true);
    }
    let made_here = made_here(git)?;
    Ok(String::from_utf8_lossy(&replaced).lines().all(|id| made_here.contains(id)))
}

/// The reference that follows the remote's default branch. Only a clone records which that is, so the usual
/// names stand in.
fn default_branch(git: Git<'_>, remote: &str) -> Result<Option<String>, NoAnswer> {
    let names = ["HEAD", "main", "master", "trunk"].map(|name| format!("refs/remotes/{remote}/{name}"));
    let mut words = vec!["for-each-ref", "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)"];
    words.extend(names.iter().map(String::as_str));
    Ok(String::from_utf8_lossy(&git.run(&words)?).lines().next().map(str::to_owned))
}

/// The commits that the reflogs show being made, and not merely arriving.
fn made_here(git: Git<'_>) -> Result<HashSet<String>, NoAnswer> {
    let words =
        ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--branches", "--"];
    let log = git.run(&words)?;
    let log = String::from_utf8_lossy(&log);
    let entries = log.lines().filter_map(|line| line.split_once(' '));
    Ok(entries.filter(|(_, entry)| makes_a_commit(entry)).map(|(id, _)| id.to_owned()).collect())
}

fn makes_a_commit(entry: &str) -> bool {
    const REBASE_STEPS: [&str; 7] =
        ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)", "(merge)"];
    let (action, message) = entry.split_once(": ").unwrap_or((entry, ""));
    match action.split(' ').next().unwrap_or(action) {
        _ if message.eq_ignore_ascii_case("fast-forward") => false,
        "commit" | "cherry-pick" | "revert" | "am" => true,
        "merge" | "pull" | "rebase" => {
            message.starts_with("Merge made by") || REBASE_STEPS.iter().any(|step| action.ends_with(step))
        }
        _ => false,
    }
}
