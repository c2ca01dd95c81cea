//! Checkpoints, losses and undo. The commands here do run, on the files that the test made.

mod bounds;
mod crashes;
mod notices;
mod random;
mod repositories;
mod undoing;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::rig::{Ran, Rig, run};

/// Every entry below a folder but the repositories' own, with its mode and its content or target.
type Files = BTreeMap<PathBuf, (u32, Vec<u8>)>;

fn files_in(root: &Path) -> Files {
    let (mut files, mut waiting) = (Files::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop() {
        for entry in
            fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git")
        {
            let (path, found) = (entry.path(), entry.metadata().unwrap());
            let content = match path.read_link() {
                Ok(target) => target.into_os_string().into_vec(),
                Err(_) if found.is_dir() => Vec::new(),
                Err(_) => fs::read(&path).unwrap(),
            };
            files.insert(path.strip_prefix(root).unwrap().to_owned(), (found.mode(), content));
            if found.is_dir() {
                waiting.push(path);
            }
        }
    }
    files
}

/// The paths in which two sets of files differ.
fn differing(one: &Files, other: &Files) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        one.keys().chain(other.keys()).filter(|path| one.get(*path) != other.get(*path)).cloned().collect();
    paths.sort();
    paths.dedup();
    paths
}

impl Rig {
    /// Runs a script in the project, as the person would, and returns what it prints.
    fn sh(&self, script: &str) -> String {
        let mut shell = self.command("sh");
        for role in ["AUTHOR", "COMMITTER"] {
            shell.env(format!("GIT_{role}_NAME"), "dev").env(format!("GIT_{role}_EMAIL"), "dev@example.com");
        }
        let ran = run(shell.args(["-ec", script]), b"");
        assert_eq!(ran.code, 0, "{script}: {}", ran.stderr);
        ran.stdout
    }

    /// A call of a program that the guard cannot see into, during which `work` happens. Returns the result's answer.
    fn during_call(&self, work: impl FnOnce()) -> Ran {
        let call = self.shell_call("s", "pytest");
        assert_eq!(self.hook(&call).decision(), "pass");
        work();
        self.finish(&call)
    }

    /// Has the agent run a program that does what this script does.
    fn opaquely(&self, script: &str) -> Ran {
        self.during_call(|| drop(self.sh(script)))
    }

    /// Has the agent run this very command, with the person's approval if it needs that.
    fn openly(&self, command: &str) -> Ran {
        let mut call = self.shell_call("s", command);
        if self.hook(&call).decision() != "pass" {
            self.approve_last(&[]);
            call = self.shell_call("s", command);
            assert_eq!(self.hook(&call).decision(), "pass");
        }
        self.sh(command);
        self.finish(&call)
    }

    fn checkpoints(&self) -> Vec<Value> {
        self.json(&["checkpoints"]).as_array().unwrap().clone()
    }

    fn latest_checkpoint(&self) -> String {
        self.checkpoints()[0]["id"].to_string()
    }

    /// Undoes without being asked, and returns what was shown.
    fn undo(&self, arguments: &[&str]) -> String {
        let ran = self.person(&[&["undo", "--yes"], arguments].concat(), "");
        assert_eq!(ran.code, 0, "{}", ran.stdout);
        ran.stdout
    }

    /// An undo that must change nothing. Returns what was shown.
    fn refused_undo(&self, arguments: &[&str]) -> String {
        let before = self.files();
        let ran = self.person(&[&["undo", "--yes"], arguments].concat(), "");
        assert_eq!((ran.code, differing(&before, &self.files())), (1, Vec::new()), "{}", ran.stdout);
        ran.stdout
    }

    fn files(&self) -> Files {
        files_in(&self.scene.project)
    }

    fn text_of(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.scene.project.join(name)).ok()
    }

    /// The index, `HEAD`, the branches, tags and stashes of the repository in this folder, once git has checked it.
    fn git_state(&self, folder: &str) -> String {
        self.sh(&format!(
            "cd '{folder}'; git fsck --connectivity-only --no-dangling; git ls-files -s -v; cat \"$(git rev-parse --git-path HEAD)\"
            git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'; git --no-optional-locks status --porcelain --branch"
        ))
    }
}
