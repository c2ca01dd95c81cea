//! The daemon is killed while it makes checkpoints and undos.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::differing;
use crate::rig::{Rig, wait_until};

const FILES: usize = 40;

/// Runs `work`, and kills the daemon once `is_time` says so. Returns whether that came before the work had ended.
fn kill_during(rig: &Rig, mut is_time: impl FnMut() -> bool + Send, work: impl FnOnce()) -> bool {
    let (daemon, has_ended) = (Pid::from_raw(rig.daemon_pid()), AtomicBool::new(false));
    let was_killed = std::thread::scope(|scope| {
        let killer = scope.spawn(|| {
            while !has_ended.load(Ordering::Relaxed) {
                if is_time() {
                    return kill(daemon, Signal::SIGKILL).is_ok();
                }
                std::thread::yield_now();
            }
            false
        });
        work();
        has_ended.store(true, Ordering::Relaxed);
        killer.join().unwrap()
    });
    if was_killed {
        wait_until("a new daemon", || rig.daemon_pid() != daemon.as_raw());
    }
    was_killed
}

/// `UNDO_KILLS=200` makes that many, as `.ci/run` does.
#[test]
fn kills_leave_no_half_restored_tree_and_lose_no_acknowledged_checkpoint() {
    let wanted: usize = std::env::var("UNDO_KILLS").map_or(12, |kills| kills.parse().unwrap());
    let (rig, mut random) = (Rig::new(), Rng::with_seed(18));
    let (project, journal) = (&rig.scene.project, rig.folder.join("undo/journal"));
    let note = |number: usize| project.join(format!("notes/{}/{number}.txt", number % 4));
    let log_stamp =
        || rig.folder.join("data/checkpoints.db-wal").metadata().and_then(|log| log.modified()).ok();
    let (mut kills, mut reversed) = (0, 0);
    rig.opaquely("true");
    for round in 0.. {
        if kills >= wanted && reversed > 0 {
            break;
        }
        assert!(round < 20 * wanted, "the kills keep missing");
        for number in 0..FILES {
            rig.scene
                .write(note(number).to_str().unwrap(), &format!("secret note {number} of round {round}\n"));
        }
        let (saved, saved_git) = (rig.files(), rig.git_state("."));

        // The checkpoint before the call, or the one after it, is cut short at one of its writes.
        let (call, is_before) = (rig.shell_call("s", "pytest"), random.bool());
        let (mut stamp, mut writes) = (log_stamp(), random.u8(1..3));
        let mut is_writing = || {
            writes -= u8::from(std::mem::replace(&mut stamp, log_stamp()) != stamp);
            writes == 0
        };
        kills += usize::from(is_before && kill_during(&rig, &mut is_writing, || drop(rig.hook(&call))));
        // A host goes ahead only once its hook has been answered.
        assert_eq!(rig.hook(&call).decision(), "pass");
        rig.sh("rm -r notes; echo broken > clean.txt; git commit -qam broken");
        kills += usize::from(!is_before && kill_during(&rig, &mut is_writing, || drop(rig.finish(&call))));
        rig.finish(&call);
        let (broken, broken_git) = (rig.files(), rig.git_state("."));
        let id = rig.latest_checkpoint();

        // The undo is cut short while it writes its hidden files, among its renames, or after them.
        let (stage, landmark) = (random.u8(..3), note(random.usize(..FILES)));
        let is_time = || match stage {
            0 => journal.exists() && fs::read_dir(project).unwrap().count() > 30,
            1 => landmark.exists(),
            _ => journal.with_file_name("done").exists(),
        };
        kills += usize::from(kill_during(&rig, is_time, || drop(rig.person(&["undo", "--yes", &id], ""))));
        reversed += usize::from(rig.ctl(&["status"]).stdout.contains("An undo was cut short"));
        let now = (rig.files(), rig.git_state("."));
        if now == (broken, broken_git) {
            rig.undo(&[&id]);
        }
        assert_eq!(differing(&saved, &rig.files()), [""; 0].map(std::path::PathBuf::from), "round {round}");
        assert_eq!(rig.git_state("."), saved_git, "round {round}");
        assert_eq!(rig.sh("find . -name '.longhaul-undo*'"), "", "round {round}");
    }
    assert_eq!(rig.files_holding("secret note"), [""; 0]);
}

#[test]
fn checkpoints_that_have_lost_their_key_are_set_aside_and_new_ones_are_made() {
    let rig = Rig::new();
    rig.opaquely("rm new.txt");
    rig.ctl(&["daemon", "stop"]);
    fs::remove_file(rig.folder.join("checkpoints.key")).unwrap();
    assert!(rig.opaquely("rm .env").context().contains("A copy is kept"));
    assert!(rig.ctl(&["status"]).stdout.contains("had lost their key, and were set aside"));
    rig.undo(&[]);
    assert!(rig.text_of(".env").is_some());
}

#[test]
fn a_damaged_store_is_set_aside_and_one_that_cannot_be_opened_is_told() {
    let rig = Rig::new();
    let store = rig.folder.join("data/checkpoints.db");
    rig.opaquely("true");
    rig.ctl(&["daemon", "stop"]);
    rig.sh(&format!("rm -f '{0}'*; mkdir '{0}'", store.display()));
    let answer = rig.bash("s", "ls");
    assert!(
        answer.decision() == "pass" && answer.told_person().contains("Work goes on, but"),
        "{}",
        answer.stdout
    );
    assert!(rig.ctl(&["status"]).stdout.contains("No checkpoints are being made"));
    assert!(rig.bash("s", "rm new.txt").reason().contains("It could not be undone"));

    rig.ctl(&["daemon", "stop"]);
    fs::remove_dir(&store).unwrap();
    fs::write(&store, "no database".repeat(1000)).unwrap();
    assert!(rig.opaquely("rm .env").context().contains("A copy is kept"));
    assert!(rig.ctl(&["status"]).stdout.contains("were set aside"));
}
