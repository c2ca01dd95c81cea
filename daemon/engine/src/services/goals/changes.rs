//! What has changed in a project since its goal began.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use longhaul_facts::{NoAnswer, Project};
use longhaul_goals::{Baseline, Goal, Tally};
use longhaul_record::Redacted;
use longhaul_runners::{may_bear_on_tests, may_hold_tests};
use longhaul_system::text::decode_lossy;

/// How long git may take. It is short, because a hook may be waiting.
pub(super) const GIT_TIME_LIMIT: Duration = Duration::from_secs(3);
const FILE_LIMIT: usize = 500;
const SIZE_LIMIT: usize = 4 << 20;
const TESTS_NAMED: usize = 30;

#[derive(Default)]
pub(super) struct Changes {
    pub(super) files: Vec<Redacted>,
    /// For each test file that changed, its path and what happened to its tests.
    pub(super) tests: Vec<Redacted>,
}

fn tally_now(project: &Project, path: &str) -> Option<Tally> {
    project.file(Path::new(path), SIZE_LIMIT).ok().map(|bytes| Tally::of(path, &decode_lossy(&bytes)))
}

/// Sorts the paths, with tests first, since those must not be the ones that a limit leaves out.
fn in_order(paths: impl IntoIterator<Item = Redacted>) -> Vec<Redacted> {
    let mut paths = Vec::from_iter(BTreeSet::from_iter(paths));
    paths.sort_by_key(|path| !may_bear_on_tests(path));
    paths
}

/// What the project holds now, for a goal that begins.
pub(super) fn baseline_of(root: &Path, home: &Path) -> Baseline {
    let project = Project::open(root, home, GIT_TIME_LIMIT);
    let commit = project.head().unwrap_or_default();
    let unsaved = project.changed_since(commit.as_deref()).unwrap_or_default();
    let paths = in_order(unsaved.iter().map(|path| Redacted::of_path(path))).into_iter().take(FILE_LIMIT);
    Baseline { commit, files: paths.map(|path| (path.clone(), tally_now(&project, &path))).collect() }
}

/// What differs from the goal's baseline. If git cannot say, the list of tests says that it may be incomplete.
pub(super) fn changes_during(goal: &Goal, home: &Path) -> Changes {
    let project = Project::open(&goal.project, home, GIT_TIME_LIMIT);
    let mut changes = compare(&project, &goal.baseline).unwrap_or_else(|NoAnswer(why)| Changes {
        files: Vec::new(),
        tests: vec![Redacted::new(&format!("perhaps others, since {why}"))],
    });
    if changes.tests.len() > TESTS_NAMED {
        let more = changes.tests.drain(TESTS_NAMED..).count();
        changes.tests.push(Redacted::new(&format!("and {more} more")));
    }
    changes
}

fn compare(project: &Project, Baseline { commit, files }: &Baseline) -> Result<Changes, NoAnswer> {
    let differing = project.changed_since(commit.as_deref())?;
    let paths = in_order(differing.iter().map(|path| Redacted::of_path(path)).chain(files.keys().cloned()));
    let with_tests: Vec<_> = paths.iter().map(|path| &**path).filter(|path| may_hold_tests(path)).collect();
    let committed = match commit {
        Some(commit) => project.files_at(commit, &with_tests, SIZE_LIMIT)?,
        None => Default::default(),
    };
    let mut changes = Changes::default();
    for path in &paths {
        let as_committed = || committed.get(&**path).map(|bytes| Tally::of(path, &decode_lossy(bytes)));
        let Some(then) = files.get(path).cloned().unwrap_or_else(as_committed) else {
            changes.files.push(path.one_line(200));
            continue;
        };
        let now = tally_now(project, path);
        if let Some(change) = then.change_to(now.as_ref()) {
            changes.tests.push(Redacted::read_back(format!("{} ({change})", path.one_line(200))));
        }
        if now != Some(then) {
            changes.files.push(path.one_line(200));
        }
    }
    Ok(changes)
}
