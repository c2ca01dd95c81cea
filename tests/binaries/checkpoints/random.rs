//! Random changes by random means, undone to a random point.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use nix::sys::signal::Signal;

use super::{Files, differing};
use crate::rig::Rig;

const NAMES: [&[u8]; 12] = [
    b"a",
    b"b.txt",
    b"C",
    b"c",
    b"with space",
    b"new\nline",
    b"-rf",
    b":(glob)*",
    b"\xff\xfe",
    "n\u{303}.md".as_bytes(),
    b"x.tmp",
    b".env",
];
/// Each may fail, as it may for an agent.
const GIT_COMMANDS: [&str; 18] = [
    "git add -A",
    "git add -u",
    "git commit -qam edit",
    "git add -A && git commit -qm all",
    "git commit -q --amend -am again",
    "git stash -q",
    "git stash -qu",
    "git stash pop -q",
    "git stash drop -q",
    "git reset -q --hard",
    "git reset -q --hard HEAD~1",
    "git reset -q HEAD~1",
    "git clean -qffdx",
    "git switch -qC topic",
    "git checkout -q -f other",
    "git merge -q main",
    "git rm -rq --cached src",
    "git reflog expire --expire=now HEAD main; git gc -q --prune=now",
];
const CALLS: usize = 7;

/// The files, and the state of each repository by its root.
type Project = (Files, Vec<(PathBuf, String)>);

fn project(rig: &Rig) -> Project {
    let files = rig.files();
    let roots = [Path::new(".")].into_iter().chain(files.keys().map(PathBuf::as_path));
    let roots = roots.filter(|root| {
        rig.scene.project.join(root).join(".git").exists() && !rig.scene.project.join(root).is_symlink()
    });
    let state = |root: &Path| {
        // The shell is given a name that it can spell.
        let link = rig.scene.home.join("repository");
        _ = fs::remove_file(&link);
        symlink(rig.scene.project.join(root), &link).unwrap();
        (root.to_owned(), rig.git_state(link.to_str().unwrap()))
    };
    let states = roots.map(state).collect();
    (files, states)
}

/// Makes one change. One that the disk refuses, such as a file in place of a full folder, is simply not made.
fn change(rig: &Rig, random: &mut Rng) {
    let root = &rig.scene.project;
    let existing: Vec<_> =
        rig.files().into_iter().map(|(path, (mode, _))| (root.join(path), mode >> 12)).collect();
    let mut one_of = |kinds: &[u32]| {
        let fitting: Vec<_> = existing.iter().filter(|(_, kind)| kinds.contains(kind)).collect();
        random.choice(fitting).map(|(path, _)| path.clone())
    };
    let (file, any, folder) = (one_of(&[0o10]), one_of(&[0o4, 0o10, 0o12]), one_of(&[0o4]));
    let folder = folder.filter(|_| random.bool()).unwrap_or_else(|| root.clone());
    let new = folder.join(OsStr::from_bytes(NAMES[random.usize(..NAMES.len())]));
    let (file, any) = (file.unwrap_or_else(|| root.join("first")), any.unwrap_or_else(|| root.join("first")));
    let size = [0, 9, 20_000][random.usize(..3)];
    let content: Vec<u8> = (0..size).map(|_| random.u8(..)).collect();
    let remove = |path: &Path| fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    _ = match random.u8(..15) {
        0 | 1 if !new.is_symlink() => fs::write(new, content),
        2 => fs::write(file, content),
        3 => fs::create_dir(new),
        4 | 5 => fs::rename(any, new),
        6 => remove(&any),
        7 => symlink(
            [Path::new("nowhere"), &rig.scene.home.join("Documents"), Path::new("..")][random.usize(..3)],
            new,
        ),
        8 => {
            fs::set_permissions(file, Permissions::from_mode([0o600, 0o755, 0o644, 0o664][random.usize(..4)]))
        }
        9 => fs::hard_link(file, new),
        10 => remove(&any)
            .and_then(|()| if random.bool() { fs::create_dir(&any) } else { fs::write(&any, content) }),
        11 => {
            let name = format!("nested{}", random.u8(..2));
            rig.sh(&format!("(git init -q {name} && cd {name} && date +%N > made && git add -A && git commit -qm nested) >/dev/null 2>&1 || true"));
            Ok(())
        }
        _ => {
            rig.sh(&format!(
                "({}) >/dev/null 2>&1 || true",
                GIT_COMMANDS[random.usize(..GIT_COMMANDS.len())]
            ));
            Ok(())
        }
    };
}

/// Makes more events than the kernel's queue holds, and no change.
fn overflow_the_watcher(rig: &Rig) {
    let room = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events")
        .map_or(0, |room| room.trim().parse().unwrap());
    let names = ["flood-one", "flood-other"].map(|name| rig.scene.project.join(name));
    fs::write(&names[0], "").unwrap();
    for _ in 0..room / 4 + 1 {
        fs::rename(&names[0], &names[1]).unwrap();
        fs::rename(&names[1], &names[0]).unwrap();
    }
    fs::remove_file(&names[0]).unwrap();
}

fn undo_to_a_random_point(seed: u64) {
    let (rig, mut random) = (Rig::new(), Rng::with_seed(seed));
    rig.sh("rm -r build");
    let mut points = Vec::new();
    for call in 0..CALLS {
        let before = project(&rig);
        let ids_before = if call == 0 { 0 } else { rig.checkpoints().len() };
        rig.during_call(|| {
            match random.u8(..8) {
                0 => overflow_the_watcher(&rig),
                1 => rig.signal_daemon(Signal::SIGKILL),
                _ => {}
            }
            for _ in 0..random.usize(1..6) {
                change(&rig, &mut random);
            }
        });
        let listed = rig.checkpoints();
        if listed.len() > ids_before {
            points.push((listed[0]["id"].to_string(), before));
        }
    }
    let end = project(&rig);
    let (id, expected) = random.choice(points).unwrap();
    let expect = |arguments: &[&str], (files, repositories): &Project| {
        let shown = rig.person(&[&["undo", "--yes"], arguments].concat(), "").stdout;
        let (found_files, found_repositories) = project(&rig);
        assert_eq!(differing(files, &found_files), [""; 0].map(PathBuf::from), "seed {seed}: {shown}");
        assert_eq!(&found_repositories, repositories, "seed {seed}: {shown}");
    };
    expect(&["--to", &id], &expected);
    if expected != end {
        expect(&[], &end);
    }
}

/// `UNDO_SEEDS=100..400` tries others.
#[test]
fn the_tree_and_the_index_are_as_they_were() {
    let seeds = std::env::var("UNDO_SEEDS").unwrap_or_else(|_| "0..10".to_owned());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        undo_to_a_random_point(seed);
    }
}
