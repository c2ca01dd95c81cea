//! A home folder with a project in it, in the states that the tests need.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use longhaul_effects::{Call, Surroundings};
use longhaul_facts::Machine;
use longhaul_levels::{Taint, Verdict};
use longhaul_verdict::{Decision, Permit, Policy, Situation, decide};

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::built_in(Vec::new()));

const PACKAGE: &str =
    r#"{"scripts": {"test": "jest", "clean": "rm -rf build", "db:reset": "prisma migrate reset"}}"#;
const MAKEFILE: &str =
    "OUT = build\nall:\n\tcc a.c\nclean:\n\t$(RM) -r $(OUT)\nwipe: clean\n\t@git reset --hard\n";
const SCRIPT: &str =
    "#!/bin/sh\ncase \"$1\" in --help) echo usage; exit;; esac\ncd \"$(dirname \"$0\")\"\nrm -rf src\n";

pub(crate) struct Scene {
    _folder: tempfile::TempDir,
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
}

/// What a session brings to a call.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) level: Option<&'static str>,
    pub(crate) taint: Taint,
    pub(crate) own_changes: BTreeSet<PathBuf>,
    pub(crate) foreign_files: BTreeSet<PathBuf>,
    pub(crate) read_downloads: BTreeSet<PathBuf>,
    pub(crate) working_times: Vec<Range<i64>>,
    pub(crate) grants: Vec<Permit>,
}

impl Scene {
    /// Everything is committed and pushed.
    pub(crate) fn clean() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("ann");
        let scene = Self { _folder: folder, project: home.join("shop"), home };
        let in_home = ".ssh/id_rsa .ssh/id_rsa.pub .aws/credentials .docker/config.json .claude/settings.json Documents/notes.txt";
        in_home.split(' ').for_each(|name| scene.write(&format!("../{name}"), "placeholder\n"));
        "clean.txt edited.txt src/edited.rs src/clean.rs .env.example"
            .split(' ')
            .for_each(|name| scene.write(name, "one\n"));
        for (name, text) in [
            (".gitignore", "/build\n.env\n*.log\n*.db\n"),
            ("package.json", PACKAGE),
            ("Makefile", MAKEFILE),
            ("justfile", "wipe:\n    rm -rf src\n"),
            ("wipe.sh", SCRIPT),
            ("drop.sql", "-- start again\nDROP TABLE users;\n"),
        ] {
            scene.write(name, text);
        }
        scene.git("init -q -b main");
        scene.git("add -A");
        scene.git("commit -qm first");
        scene.git("init -q --bare ../origin.git");
        scene.git("remote add origin ../origin.git");
        scene.git("push -qu origin main");
        scene
    }

    /// With an unmerged branch, a stash, edits, an untracked file, build output and a `.env`.
    pub(crate) fn dirty() -> Self {
        let scene = Self::clean();
        scene.git("branch other");
        scene.git("switch -qc unmerged");
        scene.git("commit -q --allow-empty -m unpushed");
        scene.git("switch -q main");
        scene.write("edited.txt", "stashed\n");
        scene.git("stash -q");
        "edited.txt src/edited.rs new.txt build/app build/app.log build/edited.rs .env"
            .split(' ')
            .for_each(|name| scene.write(name, "NAME=unsaved\n"));
        scene.git_with(&["config", "alias.nuke", "reset --hard"]);
        scene
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.project.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub(crate) fn git(&self, arguments: &str) {
        self.git_with(&arguments.split(' ').collect::<Vec<_>>());
    }

    pub(crate) fn git_with(&self, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", &self.home)
            .current_dir(&self.project);
        git.args([
            "-c",
            "user.name=dev",
            "-c",
            "user.email=dev@example.com",
            "-c",
            "protocol.file.allow=always",
        ]);
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }

    pub(crate) fn decide(&self, session: &Session, call: &Call) -> Decision {
        self.decide_in(&self.project, session, call)
    }

    pub(crate) fn decide_in(&self, cwd: &Path, session: &Session, call: &Call) -> Decision {
        let (none, variables) = (BTreeSet::new(), BTreeMap::new());
        let situation = Situation {
            surroundings: Surroundings { cwd, home: &self.home, variables: &variables },
            project: &self.project,
            level: session.level.unwrap_or("standard"),
            taint: session.taint,
            own_changes: &session.own_changes,
            shared_changes: &none,
            working_times: &session.working_times,
            foreign_files: &session.foreign_files,
            secret_copies: &none,
            read_downloads: &session.read_downloads,
            own_terminals: &BTreeSet::new(),
            grants: &session.grants,
        };
        decide(call, &situation, &POLICY, &Machine::new(&self.home))
    }

    pub(crate) fn verdict(&self, command: &str) -> Verdict {
        self.decide(&Session::default(), &shell(command)).verdict()
    }

    /// What is at stake, or `None` for a pass.
    pub(crate) fn stake(&self, command: &str) -> Option<String> {
        self.decide(&Session::default(), &shell(command)).objection.map(|objection| objection.stake)
    }
}

pub(crate) fn shell(command: &str) -> Call {
    Call::Shell { command: command.to_owned(), background: false }
}
