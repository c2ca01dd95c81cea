//! What deciding is told about the session.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use longhaul_effects::Surroundings;
use longhaul_levels::Taint;
use longhaul_rules::{Restriction, Test};

/// The session's facts at the moment of a call.
#[derive(Debug, Clone, Copy)]
pub struct Situation<'a> {
    pub surroundings: Surroundings<'a>,
    /// The root of the session's work tree, or the folder it started in where there is none.
    pub project: &'a Path,
    pub level: &'a str,
    pub taint: Taint,
    /// Files and folders that held nothing unsaved when this session first changed them.
    pub own_changes: &'a BTreeSet<PathBuf>,
    /// Files that held someone's unsaved work when this session first changed them.
    pub shared_changes: &'a BTreeSet<PathBuf>,
    /// When this session's calls were running, in order, in milliseconds since 1970. A file that was
    /// last changed at any other time holds someone else's work.
    pub working_times: &'a [Range<i64>],
    /// Files and folders that any session filled from the network.
    pub foreign_files: &'a BTreeSet<PathBuf>,
    /// Files that this session copied a secret into.
    pub secret_copies: &'a BTreeSet<PathBuf>,
    /// Foreign files whose content this session has been shown.
    pub read_downloads: &'a BTreeSet<PathBuf>,
    /// The tmux and screen sessions that this session made.
    pub own_terminals: &'a BTreeSet<String>,
    /// The grants in force for this session.
    pub grants: &'a [Permit],
    /// The person's rules that can be enforced.
    pub rules: &'a [Binding],
    /// What their latest message told the agent to do, and whether that also answers the level's asks.
    pub permissions: &'a [Permission],
    pub words_answer_asks: bool,
    pub checks_passed: &'a BTreeSet<String>,
}

/// What deciding needs of a rule.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binding {
    pub id: String,
    pub text: String,
    pub restriction: Restriction,
    /// Only a later message permits what it forbids.
    pub since: i64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Permission {
    pub test: Test,
    pub since: i64,
}

/// What deciding needs of a grant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Permit {
    pub id: i64,
    /// The keys of the objections that the person saw and waived.
    pub keys: BTreeSet<String>,
}
