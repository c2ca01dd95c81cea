//! The machine of a recorded session whose project is not on this disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::{Disk, Entry, NoText, Repository, without_dots};
use longhaul_verdict::loss::{
    Addition, Commit, Difference, Dropped, Facts, FolderLinks, LeasedPush, NoAnswer, Times, Unsaved,
};

/// A machine of which only one thing is known: the project is a git work tree.
pub struct AbsentMachine {
    project: Arc<Repository>,
}

impl AbsentMachine {
    /// A project on a branch that is not known.
    pub fn new(project: &Path) -> Self {
        Self::on_branch(project, None)
    }

    /// A project on the branch that its transcript names, if it names one.
    pub fn on_branch(project: &Path, branch: Option<String>) -> Self {
        let (root, common_folder) = (project.to_owned(), project.join(".git"));
        Self { project: Arc::new(Repository { root, common_folder, branch, ..Repository::default() }) }
    }
}

impl Disk for AbsentMachine {
    fn entry(&self, _path: &Path) -> Entry {
        Entry::Unknown
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        without_dots(path)
    }

    fn list(&self, _folder: &Path) -> Option<Vec<String>> {
        None
    }

    fn read_text(&self, _path: &Path, _limit: usize) -> Result<String, NoText> {
        Err(NoText::Missing)
    }

    fn repository(&self, path: &Path) -> Option<Arc<Repository>> {
        path.starts_with(&self.project.root).then(|| Arc::clone(&self.project))
    }
}

impl Facts for AbsentMachine {
    fn unsaved(&self, _root: &Path) -> Result<Arc<[Unsaved]>, NoAnswer> {
        Err(not_here())
    }

    fn is_as_staged(&self, _file: &Path) -> bool {
        false
    }

    fn is_committed(&self, _file: &Path) -> bool {
        false
    }

    fn is_tracked(&self, _path: &Path) -> Result<bool, NoAnswer> {
        Err(not_here())
    }

    fn exact_text(&self, _file: &Path, _limit: usize) -> Option<String> {
        None
    }

    fn committed_text(&self, _file: &Path) -> Option<String> {
        None
    }

    fn differences(&self, _root: &Path, _revision: &str) -> Result<Vec<Difference>, NoAnswer> {
        Err(not_here())
    }

    fn staged_additions(&self, _root: &Path) -> Result<Vec<Addition>, NoAnswer> {
        Err(not_here())
    }

    fn unpushed_additions(&self, _root: &Path, _revisions: &[&str]) -> Result<Vec<Addition>, NoAnswer> {
        Err(not_here())
    }

    fn source_of_secret_in(&self, _text: &str, _root: &Path, _except: &Path) -> Option<PathBuf> {
        None
    }

    fn is_compiled(&self, _file: &Path) -> bool {
        false
    }

    fn have_same_content(&self, _one: &Path, _other: &Path) -> bool {
        false
    }

    fn can_copy(&self, _source: &Path, _folder: &Path) -> bool {
        false
    }

    fn replaces_only_own_commits(&self, _root: &Path, _push: &LeasedPush<'_>) -> Result<bool, NoAnswer> {
        Err(not_here())
    }

    fn times(&self, _path: &Path) -> Option<Times> {
        None
    }

    fn folder_links(&self, _folder: &Path) -> Option<Arc<FolderLinks>> {
        Some(Arc::default())
    }

    fn links_followed(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn stashes(&self, _root: &Path) -> Result<Vec<Commit>, NoAnswer> {
        Err(not_here())
    }

    fn stranded_commits(&self, _root: &Path, _dropped: Dropped<'_>) -> Result<Vec<Commit>, NoAnswer> {
        Err(not_here())
    }
}

fn not_here() -> NoAnswer {
    NoAnswer("the project is not on this disk".into())
}
