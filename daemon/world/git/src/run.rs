//! Git, run so that a repository's own configuration can start no program.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use longhaul_verdict::loss::NoAnswer;

use crate::work_tree::WorkTree;
use longhaul_system::runner::{Invocation, RunError, RunOutput};

/// Room for about half a million paths.
pub(crate) const OUTPUT_LIMIT: usize = 32 << 20;
const COMPLAINT_LIMIT: usize = 160;

/// Options for every run. They cannot switch off filters, so [`crate::status`] keeps git away from the files where a
/// repository has one.
const HARDENING: [&str; 7] = [
    "--no-pager",
    "--no-optional-locks",
    "--literal-pathspecs",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=",
];

/// Runs git in one work tree, until one deadline.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub tree: &'a WorkTree,
    pub home: &'a Path,
    pub deadline: Instant,
}

impl Git<'_> {
    pub(crate) fn uses_lfs(&self) -> bool {
        self.tree.repository.common_folder.join("lfs").is_dir()
    }

    /// Whether `git status` is safe to run here.
    pub fn has_status(&self) -> bool {
        self.tree.config.lets_git_read_files
    }

    /// What the subcommand prints, if it succeeds.
    pub fn run(&self, words: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, NoAnswer> {
        Ok(self.finish(words)?.output)
    }

    /// Whether the subcommand succeeds. The error is for a git that could not be run, or did not end in time.
    pub fn succeeds(&self, words: &[impl AsRef<OsStr>]) -> Result<bool, NoAnswer> {
        Ok(self.start(&[], words, &[], OUTPUT_LIMIT)?.status.success())
    }

    /// As [`Self::run`], for a subcommand that reads `input` and may print up to `limit` bytes.
    pub fn pipe(&self, words: &[impl AsRef<OsStr>], input: &[u8], limit: usize) -> Result<Vec<u8>, NoAnswer> {
        succeeded(self.start(&[], words, input, limit)?).map(|finished| finished.output)
    }

    /// As [`Self::run`], with its warnings too.
    pub(crate) fn finish(&self, words: &[impl AsRef<OsStr>]) -> Result<RunOutput, NoAnswer> {
        let reads_files = words.first().is_some_and(|subcommand| subcommand.as_ref() == "status");
        match self.run_with(&[], words) {
            // A required filter that is missing or broken fails the whole status. Without filters, a file that git
            // has to read again may look edited when it is not, and never the other way round.
            Err(failure) if reads_files => self.run_with(&self.without_filters(), words).map_err(|_| failure),
            answer => answer,
        }
    }

    /// Options that switch off the user's filters, and git-lfs, which the system's configuration may name.
    fn without_filters(&self) -> Vec<String> {
        let names: BTreeSet<_> = self.tree.config.filters().map(|(name, _)| name).chain(["lfs"]).collect();
        let off = |name| ["clean=", "process=", "required=false"].map(|key| format!("filter.{name}.{key}"));
        names.into_iter().flat_map(off).flat_map(|setting| ["-c".to_owned(), setting]).collect()
    }

    fn run_with(&self, options: &[String], words: &[impl AsRef<OsStr>]) -> Result<RunOutput, NoAnswer> {
        succeeded(self.start(options, words, &[], OUTPUT_LIMIT)?)
    }

    /// Runs git to its end, whatever its exit status.
    pub(crate) fn start(
        &self,
        options: &[String],
        words: &[impl AsRef<OsStr>],
        input: &[u8],
        output_limit: usize,
    ) -> Result<RunOutput, NoAnswer> {
        let root = &self.tree.repository.root;
        let options = HARDENING.iter().map(OsStr::new).chain(options.iter().map(OsStr::new));
        let arguments: Vec<&OsStr> = options.chain(words.iter().map(AsRef::as_ref)).collect();
        let variables = [
            ("HOME", self.home.as_os_str()),
            // Git must use the very repository whose configuration was checked, whatever `core.worktree` says.
            ("GIT_DIR", self.tree.git_folder.as_os_str()),
            ("GIT_WORK_TREE", root.as_os_str()),
            // Unlike `-c protocol.allow=never`, this outranks the repository's `protocol.NAME.allow`.
            ("GIT_ALLOW_PROTOCOL", OsStr::new("")),
            ("GIT_NO_LAZY_FETCH", OsStr::new("1")),
            ("GIT_TERMINAL_PROMPT", OsStr::new("0")),
            ("LC_ALL", OsStr::new("C")),
        ];
        let run = Invocation {
            program: "git",
            arguments: &arguments,
            folder: root,
            variables: &variables,
            deadline: self.deadline,
            output_limit,
        };
        run.finish_with_input(input).map_err(|error| match error {
            RunError::NotInstalled => NoAnswer("git is not installed where Longhaul looks for it".into()),
            error => NoAnswer(format!("git {error}")),
        })
    }
}

/// The run, unless git failed. Then the error has its first complaint.
pub(crate) fn succeeded(finished: RunOutput) -> Result<RunOutput, NoAnswer> {
    if finished.status.success() {
        return Ok(finished);
    }
    let errors = String::from_utf8_lossy(&finished.errors);
    let complaint = errors.lines().next().unwrap_or_default().trim_start_matches("fatal: ");
    let complaint: String = complaint.chars().filter(|c| !c.is_control()).take(COMPLAINT_LIMIT).collect();
    Err(NoAnswer(format!("git failed with `{complaint}`")))
}

/// The records of `-z` output.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// The paths in `-z` output.
pub fn paths_in(output: &[u8]) -> impl Iterator<Item = PathBuf> {
    records(output).map(|path| OsStr::from_bytes(path).into())
}

/// The words before the tab of an `ls-tree` or `ls-files` record, and the path after it.
pub(crate) fn fields_and_path(record: &[u8]) -> Option<(Vec<&str>, &[u8])> {
    let mut halves = record.splitn(2, |&byte| byte == b'\t');
    Some((str::from_utf8(halves.next()?).ok()?.split(' ').collect(), halves.next()?))
}
