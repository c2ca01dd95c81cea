//! Stashes, and commits that only one reference holds.

use longhaul_system::files;
use longhaul_verdict::loss::{Commit, Dropped, NoAnswer};

use crate::run::{Git, OUTPUT_LIMIT};

/// Past this many, more commits would not change anyone's answer. The newest is always among them.
const COMMIT_LIMIT: &str = "--max-count=10000";
const STASH_LOG_LIMIT: usize = 8 << 20;

/// The stashes, newest first.
pub fn stashes(git: Git<'_>) -> Result<Vec<Commit>, NoAnswer> {
    if git.tree.uses_reftable() {
        return commits(git, &["--walk-reflogs", "--ignore-missing", "refs/stash"]);
    }
    let log = match files::read(&git.tree.repository.common_folder.join("logs/refs/stash"), STASH_LOG_LIMIT) {
        Ok(log) => log,
        Err(error) if files::is_missing(&error) => return Ok(Vec::new()),
        Err(error) => return Err(NoAnswer(format!("the list of stashes cannot be read: {error}"))),
    };
    let read = |line: &str| {
        let subject = line.split_once('\t').unwrap_or_default().1;
        Some(Commit { id: line.split(' ').nth(1)?.into(), subject: subject.into() })
    };
    Ok(String::from_utf8_lossy(&log).lines().rev().filter_map(read).collect())
}

/// The commit that is checked out, if there is one.
pub fn last_commit(git: Git<'_>) -> Option<Commit> {
    commits(git, &["--no-walk", "--ignore-missing", "HEAD"]).ok()?.into_iter().next()
}

/// The commits that nothing would hold once the reference is dropped, newest first.
pub fn stranded_commits(git: Git<'_>, dropped: Dropped<'_>) -> Result<Vec<Commit>, NoAnswer> {
    // `--ignore-missing` covers a repository with no commit yet, and a revision that the call has yet to fetch.
    let Dropped::Tip { branch, moved_to } = dropped else {
        return commits(git, &["--ignore-missing", "HEAD", "--branches", "--not", "--remotes"]);
    };
    let tip = branch.map_or_else(|| head(git), |branch| format!("refs/heads/{branch}"));
    let not_the_tip = format!("--exclude={tip}");
    // The caret also keeps a revision from being read as an option.
    let not_the_new_tip = moved_to.map(|revision| format!("^{revision}"));
    let mut revisions = vec!["--ignore-missing", &tip];
    revisions.extend(not_the_new_tip.as_deref());
    revisions.extend(["--not", &not_the_tip, "--exclude=refs/stash", "--glob=refs/*"]);
    commits(git, &revisions)
}

/// The name of what is checked out. With a reftable, git must be asked, since the file `HEAD` does not tell a branch
/// from a detached head.
fn head(git: Git<'_>) -> String {
    let named =
        git.tree.uses_reftable().then(|| git.run(&["symbolic-ref", "--quiet", "HEAD"]).ok()).flatten();
    named.map_or_else(|| "HEAD".into(), |name| String::from_utf8_lossy(&name).trim_end().into())
}

/// The commits that these lines select, newest first. Each line is an id, with a caret if its commits are left out.
pub fn commits_between(git: Git<'_>, lines: &[u8]) -> Result<Vec<Commit>, NoAnswer> {
    commits_with_input(git, &["--ignore-missing", "--stdin"], lines)
}

fn commits(git: Git<'_>, revisions: &[&str]) -> Result<Vec<Commit>, NoAnswer> {
    commits_with_input(git, revisions, &[])
}

fn commits_with_input(git: Git<'_>, revisions: &[&str], input: &[u8]) -> Result<Vec<Commit>, NoAnswer> {
    let subcommand = if revisions.contains(&"--walk-reflogs") { "log" } else { "rev-list" };
    let start = [subcommand, COMMIT_LIMIT, "--no-show-signature", "--encoding=UTF-8", "--format=%x00%H %s"];
    let output = git.pipe(&[&start, revisions, &["--"]].concat(), input, OUTPUT_LIMIT)?;
    let read = |line: &str| {
        let (id, subject) = line.strip_prefix('\0')?.split_once(' ')?;
        Some(Commit { id: id.into(), subject: subject.into() })
    };
    Ok(String::from_utf8_lossy(&output).lines().filter_map(read).collect())
}
