//! What deciding is told about the session.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use longhaul_effects::Surroundings;
use longhaul_levels::Taint;
use longhaul_regions::Anchors;
use longhaul_rules::{Matcher, Restriction};

use crate::Hosts;

/// Asks the session's ledger whether a check has passed on the present files. The argument tells from a check's
/// command line whether it is the one that is meant. The answer may take a reading of the whole work tree.
pub type HasPassed<'a> = &'a dyn Fn(&dyn Fn(&str) -> bool) -> bool;

/// The session's facts at the moment of a call.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub surroundings: Surroundings<'a>,
    /// The root of the session's work tree, or the folder it started in where there is none.
    pub project: &'a Path,
    /// Where the hosts keep their settings, and what those mean.
    pub hosts: &'a dyn Hosts,
    /// The name of the session's level.
    pub level: &'a str,
    pub taint: Taint,
    pub files: &'a FileHistory,
    /// The id of the host's process.
    pub agent: Option<u32>,
    /// When the session's calls were running: first those that are over, then those that are still open.
    pub call_times: [&'a [Range<i64>]; 2],
    /// The places that any session moved unsaved work to.
    pub moved_work: &'a BTreeSet<PathBuf>,
    /// Files and folders that any session filled from the network.
    pub foreign_files: &'a BTreeSet<PathBuf>,
    /// Files that this session copied a secret into.
    pub secret_copies: &'a BTreeSet<PathBuf>,
    /// Foreign files whose content this session has been shown.
    pub read_downloads: &'a BTreeSet<PathBuf>,
    /// The tmux and screen sessions that this session made.
    pub own_terminals: &'a BTreeSet<String>,
    /// The repositories whose files this session has read through a forge.
    pub read_repositories: &'a BTreeSet<String>,
    /// The grants in force for this session.
    pub grants: &'a [ActiveGrant],
    /// The person's rules that can be enforced.
    pub rules: &'a [ActiveRule],
    /// What the person's latest message told the agent to do.
    pub permissions: &'a [Permission],
    /// Whether those permissions also answer the level's asks, and not only the person's own rules.
    pub typed_approvals: bool,
    /// It is asked only when a rule that requires a check is about to decide.
    pub has_passed: HasPassed<'a>,
}

impl<'a> Situation<'a> {
    /// The folders from which the regions' patterns start.
    pub(crate) fn anchors(&self) -> Anchors<'a> {
        Anchors { home: self.surroundings.home, project: self.project }
    }
}

/// What a session has made, changed and read. A version is a [`crate::loss::Times::version`].
#[derive(Debug, Clone, Default)]
pub struct FileHistory {
    /// Files and folders that held nothing unsaved when it first changed them, with the version that it left.
    pub own: BTreeMap<PathBuf, Option<i64>>,
    /// Files that held someone's unsaved work when it first changed them.
    pub shared: BTreeSet<PathBuf>,
    /// Files of which it has read or written all, with that version.
    pub known: BTreeMap<PathBuf, i64>,
    /// The periods in which only the session's own programs were at work, sorted and without overlap, in milliseconds
    /// since 1970. A file that it did not name, and that was changed at any other time, is someone else's.
    pub write_periods: Vec<Range<i64>>,
}

impl FileHistory {
    pub(crate) fn was_writing_at(&self, time: i64) -> bool {
        let spans = &self.write_periods;
        spans.get(spans.partition_point(|span| span.end < time)).is_some_and(|span| span.start <= time)
    }
}

/// What deciding needs of a rule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ActiveRule {
    pub id: String,
    pub text: String,
    pub restriction: Restriction,
    /// Where in the record the rule was given. Only a later message can permit what it forbids.
    pub since: i64,
}

/// Something that the person's latest message told the agent to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Permission {
    pub matcher: Matcher,
    /// Where in the record it was given, to compare with [`ActiveRule::since`].
    pub since: i64,
}

/// What deciding needs of a grant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ActiveGrant {
    pub id: i64,
    /// The keys of the objections that the person saw and waived.
    pub keys: BTreeSet<String>,
}
