//! How much is kept and for how long, purging, and letting go of a project.

use fastrand::Rng;
use serde_json::json;

use crate::rig::{Rig, wait_until};

impl Rig {
    fn stored_bytes(&self) -> u64 {
        self.json(&["status"])["checkpoints"]["bytes"].as_u64().unwrap()
    }

    /// Writes a file that does not compress.
    fn write_noise(&self, name: &str, size: usize, random: &mut Rng) -> Vec<u8> {
        let noise: Vec<u8> = (0..size).map(|_| random.u8(..)).collect();
        std::fs::write(self.scene.project.join(name), &noise).unwrap();
        noise
    }
}

#[test]
fn an_edit_stores_little_more_than_what_changed() {
    let (rig, mut random) = (Rig::new(), Rng::with_seed(1));
    let mut content = rig.write_noise("large.bin", 100_000, &mut random);
    rig.opaquely("true");
    let before = rig.stored_bytes();
    for _ in 0..20 {
        content.insert(random.usize(..content.len()), b'x');
        rig.during_call(|| std::fs::write(rig.scene.project.join("large.bin"), &content).unwrap());
    }
    assert!(rig.stored_bytes() - before < 20 * 20_000, "{}", rig.stored_bytes() - before);
}

#[test]
fn the_only_copy_of_lost_work_goes_last() {
    let (rig, mut random) = (Rig::new(), Rng::with_seed(2));
    rig.configure("[checkpoints]\nmax_size = \"1MB\"\n");
    let thesis = rig.write_noise("thesis.bin", 100_000, &mut random);
    rig.opaquely("rm thesis.bin");
    let loss = rig.latest_checkpoint();
    for _ in 0..15 {
        rig.during_call(|| drop(rig.write_noise("output.bin", 100_000, &mut random)));
    }
    wait_until("the store to shrink", || rig.stored_bytes() <= 1 << 20);
    assert!(rig.checkpoints().len() < 12);
    rig.undo(&[&loss]);
    assert_eq!(std::fs::read(rig.scene.project.join("thesis.bin")).unwrap(), thesis);

    rig.write_noise("too-much.bin", 900_000, &mut random);
    assert!(
        rig.bash("s", "ls").told_person().contains("too-much.bin: `checkpoints.max_size` has no room for it")
    );
}

#[test]
fn old_checkpoints_expire_and_present_files_keep_their_copies() {
    let rig = Rig::new();
    rig.opaquely("echo mine >> clean.txt; git commit -qam mine");
    rig.configure("[checkpoints]\nmax_age = \"1s\"\n");
    wait_until("the expiry", || rig.checkpoints().is_empty());
    rig.configure("");
    let before = (rig.files(), rig.git_state("."));
    rig.opaquely("rm -rf .git .env clean.txt");
    rig.undo(&[]);
    assert_eq!((rig.files(), rig.git_state(".")), before);
}

#[test]
fn a_large_file_is_copied_in_pieces_and_comes_back() {
    let (rig, mut random) = (Rig::new(), Rng::with_seed(3));
    let content = rig.write_noise("model.bin", 1_200_000, &mut random);
    rig.opaquely("true");
    wait_until("its copy", || rig.bash("s", "rm model.bin").reason().contains("It could be undone"));
    rig.opaquely("rm model.bin");
    rig.undo(&[]);
    assert!(std::fs::read(rig.scene.project.join("model.bin")).unwrap() == content);
}

#[test]
fn purge_reaches_copies_names_and_unpushed_commits() {
    const WORD: &str = "wombat-harbour";
    let rig = Rig::new();
    rig.sh(&format!("echo {WORD} > held.txt; echo plain > {WORD}.txt; echo {WORD} > committed.txt; git add committed.txt; git commit -qm one"));
    rig.opaquely(&format!("rm held.txt {WORD}.txt new.txt; git reset -q --keep HEAD~1"));
    rig.sh("git reflog expire --expire=now HEAD main; rm .git/ORIG_HEAD; git gc -q --prune=now");
    assert_eq!(rig.ctl(&["diff"]).stdout.matches(WORD).count(), 4);
    assert_eq!(rig.person(&["purge", "--string", WORD, "--yes"], "").code, 0);

    let shown = rig.undo(&[]);
    assert!(
        shown.contains("held.txt: no copy is kept") && shown.contains("committed.txt: no copy is kept"),
        "{shown}"
    );
    assert_eq!(
        rig.sh(&format!("ls | grep -c {WORD} || true; grep -rl {WORD} . || true; cat new.txt")),
        "0\nNAME=unsaved\n"
    );

    rig.opaquely("rm .env");
    assert_eq!(rig.person(&["purge", "--session", "s", "--yes"], "").code, 0);
    assert_eq!(rig.json(&["checkpoints", "--all"]), json!([]));
    rig.opaquely("rm new.txt");
    assert_eq!(rig.person(&["purge", "--checkpoints", "--yes"], "").code, 0);
    assert!(rig.refused_undo(&[]).contains("there are no checkpoints of"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_projects_watches_are_dropped_when_its_last_session_ends() {
    let rig = Rig::new();
    let daemon = rig.daemon_pid();
    let watches = || rig.sh(&format!("cat /proc/{daemon}/fdinfo/* 2>/dev/null | grep -c '^inotify' || true"));
    let idle = watches();
    for session in ["s", "other"] {
        rig.bash(session, "ls");
    }
    rig.event("s", "SessionEnd", json!({"reason": "other"}));
    assert_ne!(watches(), idle);
    rig.event("other", "SessionEnd", json!({"reason": "other"}));
    wait_until("the watches to go", || watches() == idle);
}
