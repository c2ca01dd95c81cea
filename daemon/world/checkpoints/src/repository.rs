//! Reads a repository's references and index, and says which of its objects must be kept.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use longhaul_git::index::Index;
use longhaul_git::{Git, NoAnswer, WorkTree, head_commit, history, objects, revisions};
use longhaul_system::files;
use longhaul_worktree::ContentId;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::history::RepositoryState;
use crate::vault::Vault;

/// The time that git has to answer questions about a repository, to make a pack, and to do its part of an undo.
const GIT_TIME_LIMIT: Duration = Duration::from_secs(10);
const PACKING_TIME_LIMIT: Duration = Duration::from_mins(2);
const UNDOING_TIME_LIMIT: Duration = Duration::from_mins(15);
/// With this many packs, the next one holds everything again.
const PACK_COUNT_LIMIT: usize = 64;
/// For a reference's log, and the list of a shallow clone.
const LIST_LIMIT: usize = 16 << 20;
pub(crate) const HEAD: &str = "HEAD";
/// What the value of a reference starts with if it names another one.
pub(crate) const SYMBOLIC: &str = "ref: ";

/// A repository's references. This is stored, field by field in order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct References {
    /// Each reference by its full name, `HEAD` among them, with an object's id or another reference's name.
    pub(crate) named: BTreeMap<String, String>,
    /// The id and the message of each stash, oldest first.
    pub(crate) stashes: Vec<(String, String)>,
}

/// An index without the times of its files, sorted by path and stage.
pub(crate) type IndexRows = Vec<IndexRow>;

/// One entry of an index. This is stored, field by field in order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct IndexRow {
    pub(crate) path: Vec<u8>,
    pub(crate) stage: u8,
    pub(crate) mode: u32,
    pub(crate) id: Vec<u8>,
    pub(crate) is_assumed_unchanged: bool,
    pub(crate) skips_work_tree: bool,
    pub(crate) is_only_intended: bool,
}

/// A pack that a state refers to, and that has yet to be made.
pub(crate) struct PackOrder {
    pub(crate) id: ContentId,
    /// The root of the work tree, from the project's root.
    pub(crate) root: PathBuf,
    /// It is to hold all that is reachable from `wanted` and not from `had`.
    wanted: BTreeSet<String>,
    had: BTreeSet<String>,
}

pub(crate) fn git_for<'g>(tree: &'g WorkTree, home: &'g Path) -> Git<'g> {
    Git { tree, home, deadline: Instant::now() + GIT_TIME_LIMIT }
}

/// Git in a scratch repository, where it may have to go through a whole history.
pub(crate) fn scratch_git_for<'g>(tree: &'g WorkTree, home: &'g Path) -> Git<'g> {
    Git { tree, home, deadline: Instant::now() + UNDOING_TIME_LIMIT }
}

/// Whether the reference only says what a remote has.
pub(crate) fn is_remote(name: &str) -> bool {
    name.starts_with("refs/remotes/") || name.starts_with("refs/prefetch/")
}

/// One line for each id, and one with a caret for each that is to be left out, as git reads them.
pub(crate) fn revision_lines<'i>(
    wanted: impl IntoIterator<Item = &'i String>,
    had: impl IntoIterator<Item = &'i String>,
) -> Vec<u8> {
    let lines =
        wanted.into_iter().map(|id| format!("{id}\n")).chain(had.into_iter().map(|id| format!("^{id}\n")));
    lines.collect::<String>().into_bytes()
}

/// Whether git can read the repository's index, references and latest commits. It cannot after `rm .git/objects/pack/*`,
/// or a `sed` over every file.
pub(crate) fn is_readable(git: Git<'_>) -> Result<bool, NoAnswer> {
    let has_index = || Index::read(git).is_ok() || git.succeeds(&["ls-files", "--", ".git"]) != Ok(false);
    Ok(git.succeeds(&["-c", "core.commitGraph=false", "rev-list", "--quiet", "--max-count=200", "--all"])?
        && has_index())
}

/// The remotes' branches that were pushed to between two states of a repository. Their logs tell that from a fetch.
pub(crate) fn pushes(vault: &Vault, before: &RepositoryState, after: &RepositoryState) -> Vec<String> {
    let [old, new] =
        [before, after].map(|state| vault.value::<References>(state.references).unwrap_or_default());
    let was_pushed = |name: &&String| {
        let log = || files::read(&after.common_folder.join("logs").join(name), LIST_LIMIT);
        old.named.get(*name) != new.named.get(*name)
            && log().is_ok_and(|log| log.ends_with(b"update by push\n"))
    };
    new.named
        .keys()
        .filter(was_pushed)
        .filter_map(|name| Some(format!("push to {}", name.strip_prefix("refs/remotes/")?)))
        .collect()
}

/// Those of these objects that the repository has.
pub(crate) fn present(
    git: Git<'_>,
    ids: impl IntoIterator<Item = String>,
) -> Result<BTreeSet<String>, NoAnswer> {
    let ids: Vec<_> = ids.into_iter().collect();
    let sizes = objects::sizes(git, &ids)?;
    Ok(ids.into_iter().zip(sizes).filter_map(|(id, size)| size.map(|_| id)).collect())
}

impl References {
    pub(crate) fn read(git: Git<'_>) -> Result<Self, NoAnswer> {
        let listing = git.run(&["for-each-ref", "--format=%(refname) %(objectname) %(symref)"])?;
        let mut named = BTreeMap::new();
        // A name that is not UTF-8 is left as it is.
        for line in listing.split(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok()) {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["refs/stash", ..] => None,
                [name, id, ""] => named.insert(name.to_owned(), id.to_owned()),
                [name, _, target] => named.insert(name.to_owned(), format!("{SYMBOLIC}{target}")),
                _ => None,
            };
        }
        let branch =
            git.tree.repository.branch.as_ref().map(|branch| format!("{SYMBOLIC}refs/heads/{branch}"));
        let head = branch.or_else(|| head_commit(&git.tree.repository.root));
        named.extend(head.map(|head| (HEAD.to_owned(), head)));
        let stashes =
            history::stashes(git)?.into_iter().rev().map(|stash| (stash.id, stash.subject)).collect();
        Ok(Self { named, stashes })
    }

    /// The objects that the references name: those of the remotes, or the others.
    pub(crate) fn tips(&self, of_remotes: bool) -> BTreeSet<String> {
        let named = self
            .named
            .iter()
            .filter(|(name, value)| is_remote(name) == of_remotes && !value.starts_with(SYMBOLIC));
        let stashes = self.stashes.iter().filter(|_| !of_remotes).map(|(id, _)| id);
        named.map(|(_, id)| id).chain(stashes).cloned().collect()
    }

    /// How `after` differs, each change in a few words. What is known of the remotes is left out.
    pub(crate) fn changes_to(&self, after: &Self) -> Vec<String> {
        let names: BTreeSet<_> =
            self.named.keys().chain(after.named.keys()).filter(|name| !is_remote(name)).collect();
        let describe = |name: &String| {
            let what = plain_name(name);
            match (self.named.get(name), after.named.get(name)) {
                (Some(old), Some(new)) if old != new => {
                    Some(format!("{what}: {} to {}", short(old), short(new)))
                }
                (None, Some(new)) => Some(format!("{what}: made at {}", short(new))),
                (Some(old), None) => Some(format!("{what}: deleted at {}", short(old))),
                _ => None,
            }
        };
        let made = after.stashes.iter().filter(|stash| !self.stashes.contains(stash));
        let dropped = self.stashes.iter().filter(|stash| !after.stashes.contains(stash));
        let made = made.map(|(_, message)| format!("stash \"{message}\": made"));
        let dropped = dropped.map(|(_, message)| format!("stash \"{message}\": dropped"));
        names.into_iter().filter_map(describe).chain(made).chain(dropped).collect()
    }
}

/// A reference as people call it, such as "branch main".
pub(crate) fn plain_name(name: &str) -> String {
    let as_branch = name.strip_prefix("refs/heads/").map(|branch| format!("branch {branch}"));
    as_branch
        .or_else(|| name.strip_prefix("refs/tags/").map(|tag| format!("tag {tag}")))
        .unwrap_or_else(|| name.into())
}

fn short(value: &str) -> &str {
    match value.strip_prefix(SYMBOLIC) {
        Some(name) => name.trim_start_matches("refs/heads/"),
        None => value.get(..9).unwrap_or(value),
    }
}

pub(crate) fn index_rows(git: Git<'_>) -> Result<IndexRows, NoAnswer> {
    let rows = Index::read_in_full(git)?
        .entries()
        .iter()
        .map(|entry| IndexRow {
            path: entry.path().as_os_str().as_encoded_bytes().to_vec(),
            stage: entry.stage,
            mode: entry.mode,
            id: entry.id.clone(),
            is_assumed_unchanged: entry.is_assumed_unchanged,
            skips_work_tree: entry.skips_work_tree,
            is_only_intended: entry.is_only_intended,
        })
        .collect();
    Ok(rows)
}

impl IndexRow {
    /// The id of the blob that the repository must have for this entry, if it is a file or a link.
    pub(crate) fn blob(&self) -> Option<String> {
        const FILE_OR_LINK: [u32; 2] = [0o10, 0o12];
        FILE_OR_LINK.contains(&(self.mode >> 12)).then(|| hex::encode(&self.id))
    }

    pub(crate) fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(&self.path))
    }
}

/// Stores the state of a repository, but for its objects. `earlier` is its last state, whose packs are built on.
pub(crate) fn capture(
    vault: &Vault,
    git: Git<'_>,
    root: &Path,
    earlier: Option<&RepositoryState>,
    is_readable: bool,
) -> Result<(RepositoryState, Option<PackOrder>)> {
    let (references, rows) = (References::read(git)?, index_rows(git)?);
    let differing = revisions::staged(git);
    let is_staged = |row: &&IndexRow| {
        let path = || git.tree.repository.root.join(row.path());
        row.is_only_intended
            || differing.as_ref().is_none_or(|paths| !paths.is_empty() && paths.contains(&path()))
    };
    let staged: BTreeSet<_> = rows.iter().filter(is_staged).filter_map(IndexRow::blob).collect();

    let mut had = references.tips(true);
    let mut packs = Vec::new();
    if let Some(earlier) = earlier.filter(|earlier| earlier.packs.len() < PACK_COUNT_LIMIT)
        && let Ok(earlier_references) = vault.value::<References>(earlier.references)
        && let Ok(earlier_staged) = vault.value::<BTreeSet<String>>(earlier.staged)
        // A remote may have dropped commits that the earlier packs leave out, or taken some that they hold.
        && earlier_references.tips(true) == had
    {
        had.extend(earlier_references.tips(false).into_iter().chain(earlier_staged));
        packs.clone_from(&earlier.packs);
    }
    let wanted: BTreeSet<_> =
        references.tips(false).union(&staged).filter(|id| !had.contains(*id)).cloned().collect();
    let order = (!wanted.is_empty()).then(|| {
        let id = ContentId::of(&[&b"pack\n"[..], &revision_lines(&wanted, &had)].concat());
        PackOrder { id, root: root.to_owned(), wanted, had }
    });
    packs.extend(order.as_ref().map(|order| order.id));

    let shallow = files::read(&git.tree.repository.common_folder.join("shallow"), LIST_LIMIT);
    let state = RepositoryState {
        root: root.to_owned(),
        git_folder: git.tree.git_folder.clone(),
        common_folder: git.tree.repository.common_folder.clone(),
        uses_sha256: git.tree.uses_sha256(),
        uses_reftable: git.tree.uses_reftable(),
        is_readable,
        remote_urls: git.tree.remote_urls(),
        references: vault.put_value(&references)?,
        index: vault.put_value(&rows)?,
        staged: vault.put_value(&staged)?,
        shallow: shallow.ok().map(|list| vault.put_value(&list)).transpose()?,
        packs,
    };
    Ok((state, order))
}

/// What differs between two states of a repository, each change in a few words.
pub(crate) fn summary(
    vault: &Vault,
    before: Option<&RepositoryState>,
    after: Option<&RepositoryState>,
) -> Vec<String> {
    let mut lines = match (before, after) {
        (Some(before), Some(after)) => {
            let read =
                |state: &RepositoryState| vault.value::<References>(state.references).unwrap_or_default();
            let mut lines = read(before).changes_to(&read(after));
            if before.index != after.index {
                lines.push("the index: changed".to_owned());
            }
            lines
        }
        (Some(_), None) => vec!["the repository: deleted or damaged".to_owned()],
        (None, _) => vec!["the repository: made".to_owned()],
    };
    if let Some(state) = before.or(after).filter(|state| !state.root.as_os_str().is_empty()) {
        for line in &mut lines {
            *line = format!("in {}, {line}", state.root.display());
        }
    }
    lines
}

impl PackOrder {
    /// Has git make the pack, in memory. It writes nothing to the repository.
    pub(crate) fn make(&self, git: Git<'_>, size_limit: usize) -> Result<Vec<u8>, NoAnswer> {
        let had = present(git, self.had.iter().cloned())?;
        let git = Git { deadline: Instant::now() + PACKING_TIME_LIMIT, ..git };
        // Git reuses the deltas that it has, and spends no time on finding more.
        let words =
            ["pack-objects", "--quiet", "--revs", "--stdout", "--window=1", "--threads=1", "--compression=1"];
        git.pipe(&words, &revision_lines(&self.wanted, &had), size_limit)
    }
}
