//! A home folder with a project in it, in the states that the tests need.

use std::path::PathBuf;
use std::process::Command;

const PACKAGE: &str =
    r#"{"scripts": {"test": "jest", "clean": "rm -rf build", "db:reset": "prisma migrate reset"}}"#;
const MAKEFILE: &str =
    "OUT = build\nall:\n\tcc a.c\nclean:\n\t$(RM) -r $(OUT)\nwipe: clean\n\t@git reset --hard\n";
const SCRIPT: &str =
    "#!/bin/sh\ncase \"$1\" in --help) echo usage; exit;; esac\ncd \"$(dirname \"$0\")\"\nrm -rf src\n";
/// The last two only save time. Otherwise each commit starts a second git to tidy up, and waits for the disk.
const GIT_SETTINGS: [&str; 5] = [
    "user.name=dev",
    "user.email=dev@example.com",
    "protocol.file.allow=always",
    "maintenance.auto=false",
    "core.fsync=none",
];

pub(crate) struct Scene {
    _folder: tempfile::TempDir,
    pub(crate) home: PathBuf,
    pub(crate) project: PathBuf,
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
        scene.git("init -q --template= --bare ../origin.git");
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
        for setting in GIT_SETTINGS {
            git.args(["-c", setting]);
        }
        let output = git.args(arguments).output().unwrap();
        assert!(output.status.success(), "git {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    }
}
