//! What has changed in a project since its goal began.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use longhaul_facts::Project;
use longhaul_goals::{Baseline, Goal, Tally};
use longhaul_record::Redacted;
use longhaul_runners::may_bear_on_tests;

use crate::Engine;

/// It may be part of a hook's answer.
const PATIENCE: Duration = Duration::from_secs(3);
const FILE_LIMIT: usize = 500;
const SIZE_LIMIT: usize = 4 << 20;
const TESTS_NAMED: usize = 30;

#[derive(Default)]
pub(super) struct Changes {
    pub(super) files: Vec<Redacted>,
    pub(super) tests: Vec<Redacted>,
}

fn tally_now(project: &Project, path: &str) -> Option<Tally> {
    project
        .file(Path::new(path), SIZE_LIMIT)
        .ok()
        .map(|bytes| Tally::of(path, &String::from_utf8_lossy(&bytes)))
}

/// Tests first, since they must not be the ones left out.
fn in_order(paths: impl IntoIterator<Item = Redacted>) -> Vec<Redacted> {
    let mut paths = Vec::from_iter(BTreeSet::from_iter(paths));
    paths.sort_by_key(|path| !may_bear_on_tests(path));
    paths
}

impl Engine {
    pub(super) fn open_project<'a>(&'a self, root: &'a Path) -> Project<'a> {
        Project::open(root, &self.folders.home, PATIENCE)
    }

    pub(super) fn baseline_of(&self, root: &Path) -> Baseline {
        let project = self.open_project(root);
        let commit = project.head().unwrap_or_default();
        let unsaved = project.changed_since(commit.as_deref()).unwrap_or_default();
        let paths = in_order(unsaved.iter().map(|path| Redacted::of_path(path))).into_iter().take(FILE_LIMIT);
        Baseline { commit, files: paths.map(|path| (path.clone(), tally_now(&project, &path))).collect() }
    }

    pub(super) fn changes_during(&self, goal: &Goal) -> Changes {
        let (project, Baseline { commit, files }) = (self.open_project(&goal.project), &goal.baseline);
        let mut changes = Changes::default();
        let mut compare = || {
            let differing = project.changed_since(commit.as_deref())?;
            let paths =
                in_order(differing.iter().map(|path| Redacted::of_path(path)).chain(files.keys().cloned()));
            let with_tests: Vec<_> = paths
                .iter()
                .map(|path| &**path)
                .filter(|path| may_bear_on_tests(path) || path.ends_with(".rs"))
                .collect();
            let committed = commit
                .as_ref()
                .map(|commit| project.files_at(commit, &with_tests, SIZE_LIMIT))
                .transpose()?
                .unwrap_or_default();
            for path in paths {
                let then = files.get(&path).cloned().unwrap_or_else(|| {
                    committed.get(&*path).map(|bytes| Tally::of(&path, &String::from_utf8_lossy(bytes)))
                });
                let now = then.as_ref().and_then(|_| tally_now(&project, &path));
                let change = then.as_ref().and_then(|then| then.change_to(now.as_ref()));
                changes.tests.extend(
                    change.map(|change| Redacted::read_back(format!("{} ({change})", path.one_line(200)))),
                );
                changes.files.extend((then.is_none() || then != now).then(|| path.one_line(200)));
            }
            Ok(())
        };
        let gap = compare()
            .err()
            .map(|longhaul_verdict::loss::NoAnswer(why)| format!("perhaps others, since {why}"));
        let more =
            changes.tests.len().checked_sub(TESTS_NAMED + 1).map(|count| format!("and {} more", count + 1));
        changes.tests.truncate(TESTS_NAMED);
        changes.tests.extend(more.into_iter().chain(gap).map(|line| Redacted::new(&line)));
        changes
    }
}
