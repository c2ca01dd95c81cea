//! What deciding is told about the session.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use longhaul_effects::Surroundings;
use longhaul_levels::Taint;
use longhaul_rules::{Matcher, Restriction};

use crate::Hosts;

/// The session's facts at the moment of a call.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    pub surroundings: Surroundings<'a>,
    /// The root of the session's work tree, or the folder it started in where there is none.
    pub project: &'a Path,
    /// Where the hosts keep their settings, and what those mean.
    pub hosts: &'a dyn Hosts,
    pub level: &'a str,
    pub taint: Taint,
    pub files: &'a FileHistory,
    /// The host's process, and when the calls that are over and those that are open were running.
    pub agent: Option<u32>,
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
    /// What their latest message told the agent to do, and whether that also answers the level's asks.
    pub permissions: &'a [Permission],
    pub typed_approvals: bool,
    pub checks_passed: &'a BTreeSet<String>,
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
    /// When only its own programs were at work, in order and apart, in milliseconds since 1970. A file that
    /// it did not name, and that was changed at any other time, is someone else's.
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
    /// Only a later message permits what it forbids.
    pub since: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Permission {
    pub matcher: Matcher,
    pub since: i64,
}

/// What deciding needs of a grant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ActiveGrant {
    pub id: i64,
    /// The keys of the objections that the person saw and waived.
    pub keys: BTreeSet<String>,
}
