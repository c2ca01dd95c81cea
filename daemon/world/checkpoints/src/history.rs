//! What is stored of a project's past.
//!
//! These types are stored field by field in order, without names. A change to one needs a new format.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use longhaul_worktree::{ContentId, Entry, Listing, path_bytes};
use serde::{Deserialize, Serialize};

/// One call, one undo, or what happened between two calls.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// It is 0 until the checkpoint has been stored.
    #[serde(skip)]
    pub id: i64,
    /// When it began, in milliseconds since 1970.
    pub at: i64,
    /// Longhaul's number for the session, and the host's id for it.
    pub session: Option<(i64, String)>,
    pub cause: Cause,
    /// What the call did that no undo reaches, each in a few words.
    pub cannot_be_undone: Vec<String>,
    pub losses: Vec<Loss>,
    /// Until the call ends: the paths outside the view that it names, with what was at each before it.
    pub(crate) outside: Vec<OutsidePath>,
}

/// What made the changes of a checkpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// A call of the agent, with its redacted text.
    Call(String),
    /// An undo, or the agent's restoring of missing files, in a few words.
    Undo(String),
    /// The person, or a program that went on after its call.
    BetweenCalls,
}

/// Something that a call destroyed, or changed against a rule.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// The file, or for commits and stashes their repository's `.git`.
    #[serde(with = "path_bytes")]
    pub path: PathBuf,
    pub kind: LossKind,
    /// What the file held. It is `None` for history, and for a file that was made against a rule.
    pub(crate) content: Option<ContentId>,
    /// Whether an undo can bring it back.
    pub has_copy: bool,
    /// Nobody has restored it or accepted it.
    pub is_open: bool,
}

/// How something was lost.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum LossKind {
    Deleted,
    Overwritten,
    /// It was changed, though the rule with this id protects it.
    Protected(String),
    /// Commits, a stash or a whole repository, in a few words.
    History(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct OutsidePath {
    #[serde(with = "path_bytes")]
    pub(crate) path: PathBuf,
    pub(crate) before: Option<Entry>,
}

/// What one look at the project found changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Step {
    pub files: Vec<FileChange>,
    pub(crate) repositories: Vec<RepositoryChange>,
}

/// One path that is not as it was.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FileChange {
    /// The path from the project's root, or an absolute one for a file that the view does not follow.
    #[serde(with = "path_bytes")]
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
    /// The call named the path. Any other change may also be the person's, or another session's.
    pub is_named: bool,
    /// The last commit had what was there before.
    pub(crate) was_committed: bool,
    /// What was there before was in no commit, and was not this session's own.
    pub(crate) held_others_work: bool,
    /// The session whose work alone the file holds afterwards.
    pub(crate) owner: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RepositoryChange {
    pub(crate) before: Option<RepositoryState>,
    pub(crate) after: Option<RepositoryState>,
    /// What changed, each in a few words. It is empty if that was only what is known of the remotes.
    pub(crate) summary: Vec<String>,
}

/// One work tree's repository at one moment. The long lists are contents in the vault.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RepositoryState {
    /// The root of the work tree, from the project's root.
    #[serde(with = "path_bytes")]
    pub(crate) root: PathBuf,
    /// The absolute paths of the folder with its index, and of the one with its objects and branches.
    #[serde(with = "path_bytes")]
    pub(crate) git_folder: PathBuf,
    #[serde(with = "path_bytes")]
    pub(crate) common_folder: PathBuf,
    pub(crate) uses_sha256: bool,
    pub(crate) uses_reftable: bool,
    /// Git could read its index, its references and its latest commits.
    pub(crate) is_readable: bool,
    pub(crate) remote_urls: Vec<String>,
    pub(crate) references: ContentId,
    pub(crate) index: ContentId,
    /// The ids of the blobs that the index has and the last commit lacks.
    pub(crate) staged: ContentId,
    /// For a shallow clone: the list of the commits whose parents it lacks.
    pub(crate) shallow: Option<ContentId>,
    /// Together, these packs of git's hold every object above that no remote has.
    pub(crate) packs: Vec<ContentId>,
}

/// A whole project at one moment. With the steps that follow, it tells a restarted daemon what was last seen.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Baseline {
    pub(crate) listing: Listing,
    pub(crate) memory: Memory,
}

/// What must be remembered of a project beside its files.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    /// The files that hold only one session's work, by the bytes of their paths.
    owners: BTreeMap<Vec<u8>, i64>,
    pub(crate) repositories: Vec<RepositoryState>,
}

impl Checkpoint {
    pub(crate) fn new(at: i64, session: Option<(i64, String)>, cause: Cause) -> Self {
        let (cannot_be_undone, losses, outside) = Default::default();
        Self { id: 0, at, session, cause, cannot_be_undone, losses, outside }
    }

    /// The losses that nobody has dealt with.
    pub fn open_losses(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter().filter(|loss| loss.is_open)
    }

    /// Whether it belongs to the session with this number.
    pub fn is_of(&self, session: i64) -> bool {
        self.session.as_ref().is_some_and(|(id, _)| *id == session)
    }

    /// Whether an agent or an undo made its changes, or may have.
    pub fn is_attributed(&self) -> bool {
        self.cause != Cause::BetweenCalls || !self.losses.is_empty()
    }
}

impl Loss {
    /// Whether the file is as it was again, by whatever means. `root` is the project's.
    pub fn is_mended(&self, root: &Path) -> bool {
        let content = || Entry::at(&root.join(&self.path)).map(|now| now.map(|entry| entry.id));
        !matches!(self.kind, LossKind::History(_)) && content().is_ok_and(|now| now == self.content)
    }
}

impl Step {
    /// One step that leads from before the first of `steps` to after the last.
    pub fn joined<'s>(steps: impl IntoIterator<Item = &'s Self>) -> Self {
        let (mut files, mut repositories) =
            (BTreeMap::<&Path, FileChange>::new(), Vec::<RepositoryChange>::new());
        for step in steps {
            for change in &step.files {
                let joined = files.entry(&change.path).or_insert_with(|| change.clone());
                (joined.after, joined.owner) = (change.after, change.owner);
                joined.is_named &= change.is_named;
            }
            for change in &step.repositories {
                match repositories.iter_mut().find(|joined| joined.git_folder() == change.git_folder()) {
                    Some(joined) if change.after.is_some() || joined.before.is_some() => {
                        joined.after.clone_from(&change.after);
                        joined.summary.extend(change.summary.iter().cloned());
                    }
                    Some(_) => repositories.retain(|joined| joined.git_folder() != change.git_folder()),
                    None => repositories.push(change.clone()),
                }
            }
        }
        Self {
            files: files.into_values().filter(|change| change.before != change.after).collect(),
            repositories,
        }
    }

    /// What it did to repositories, each in a few words.
    pub fn git_summary(&self) -> impl Iterator<Item = &String> {
        self.repositories.iter().flat_map(|change| &change.summary)
    }

    /// Whether it changed a file, a branch, a stash or an index.
    pub fn changes_anything(&self) -> bool {
        !self.files.is_empty() || self.git_summary().next().is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.repositories.is_empty()
    }

    /// The states of repositories that it leads from or to.
    pub(crate) fn states(&self) -> impl Iterator<Item = &RepositoryState> {
        self.repositories.iter().flat_map(|change| change.before.iter().chain(&change.after))
    }

    /// Every content that it refers to.
    pub(crate) fn contents(&self) -> impl Iterator<Item = ContentId> {
        let entries = self.files.iter().flat_map(|change| change.before.iter().chain(&change.after));
        entries.map(|entry| entry.id).chain(self.states().flat_map(RepositoryState::contents))
    }
}

impl FileChange {
    /// Whether the path held something that the session had not made itself.
    pub fn was_there_before_session(&self) -> bool {
        self.was_committed || self.held_others_work
    }
}

impl RepositoryChange {
    /// A repository is known by this folder, which stays where it is when a submodule is moved.
    pub(crate) fn git_folder(&self) -> Option<&Path> {
        Some(&self.before.as_ref().or(self.after.as_ref())?.git_folder)
    }
}

impl RepositoryState {
    pub(crate) fn contents(&self) -> impl Iterator<Item = ContentId> {
        [self.references, self.index, self.staged]
            .into_iter()
            .chain(self.shallow)
            .chain(self.packs.iter().copied())
    }

    /// Whether it is a further work tree of another one's repository.
    pub(crate) fn is_linked(&self) -> bool {
        self.git_folder != self.common_folder
    }
}

impl Baseline {
    pub(crate) fn apply(&mut self, step: &Step) {
        for change in step.files.iter().filter(|change| change.path.is_relative()) {
            self.listing.set(&change.path, change.after);
        }
        self.memory.apply(step);
    }
}

impl Memory {
    /// The files that hold only some session's work.
    pub(crate) fn owned_paths(&self) -> impl Iterator<Item = &Path> {
        self.owners.keys().map(|path| Path::new(OsStr::from_bytes(path)))
    }

    pub(crate) fn owner_of(&self, path: &Path) -> Option<i64> {
        self.owners.get(path.as_os_str().as_encoded_bytes()).copied()
    }

    pub(crate) fn apply(&mut self, step: &Step) {
        for change in &step.files {
            let path = change.path.as_os_str().as_encoded_bytes();
            match change.owner {
                Some(owner) => self.owners.insert(path.to_vec(), owner),
                None => self.owners.remove(path),
            };
        }
        for change in &step.repositories {
            self.repositories.retain(|state| Some(state.git_folder.as_path()) != change.git_folder());
            self.repositories.extend(change.after.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repository::{IndexRow, References};

    /// Reads the stored bytes, and expects the same when they are written again.
    fn read<T: Serialize + serde::de::DeserializeOwned>(stored: &str) -> T {
        let stored = hex::decode(stored.replace(' ', "").replace("ID", &"07".repeat(20))).unwrap();
        let (value, rest) = postcard::take_from_bytes(&stored).unwrap();
        assert_eq!((postcard::to_stdvec(&value).unwrap(), rest.len()), (stored.clone(), 0));
        value
    }

    const ENTRY: &str = "00 a403 05 ID 09 00 01";
    const STATE: &str = "00 0167 0163 01 00 01 01 0175 ID ID ID 01 ID 01 ID";

    #[test]
    fn stored_bytes_keep_their_meaning() {
        let checkpoint: Checkpoint = read(&format!(
            "02 01 04 0173 00 026c73 01 0170 01 0166 02 025231 01 ID 01 00 01 016f 01 {ENTRY}"
        ));
        assert_eq!(
            (checkpoint.at, checkpoint.session, checkpoint.cause),
            (1, Some((2, "s".into())), Cause::Call("ls".into()))
        );
        let loss = &checkpoint.losses[0];
        assert_eq!(
            (&loss.kind, loss.has_copy, loss.is_open),
            (&LossKind::Protected("R1".into()), true, false)
        );

        let step: Step = read(&format!("01 01ff 01 {ENTRY} 00 01 00 01 01 06 01 00 01 {STATE} 01 0178"));
        let (file, state) = (&step.files[0], step.states().next().unwrap());
        assert_eq!(
            (file.is_named, file.was_committed, file.held_others_work, file.owner),
            (true, false, true, Some(3))
        );
        let entry = file.before.unwrap();
        assert_eq!(
            (entry.mode, entry.size, entry.is_disposable, entry.must_be_hashed_again()),
            (0o644, 5, true, false)
        );
        assert_eq!(
            (state.git_folder.to_str(), state.uses_sha256, state.uses_reftable),
            (Some("g"), true, false)
        );

        let baseline: Baseline = read(&format!("01 00 01 0161 {ENTRY} 01 01 0161 06 01 {STATE}"));
        assert_eq!(
            (baseline.listing.get(Path::new("a")), baseline.memory.owner_of(Path::new("a"))),
            (Some(&entry), Some(3))
        );
        let references: References = read("01 0161 0162 01 0163 0164");
        assert_eq!((references.named["a"].as_str(), references.stashes[0].1.as_str()), ("b", "d"));
        let row: IndexRow = read("0161 02 a48302 0107 01 00 00");
        assert_eq!(
            (row.stage, row.mode, row.is_assumed_unchanged, row.skips_work_tree),
            (2, 0o100_644, true, false)
        );
    }
}
