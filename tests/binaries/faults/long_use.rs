//! What weeks of use bring: upgrades, and the chance to leak.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::rig::{DAEMON, Rig, SHIM, run};

#[test]
fn an_upgrade_under_a_running_session_loses_nothing() {
    const CALLS: usize = 40;
    let rig = Rig::in_use();
    rig.bash("s", "npm publish");
    rig.bash("s", "git push -f");
    rig.approve_last(&[]);
    let underway = rig.shell_call("s", "./build --all");
    rig.hook(&underway);
    let (old, new_shim) = (rig.daemon_pid(), rig.scene.home.join("longhaul-hook"));
    assert_eq!(run(rig.command("cp").args([SHIM, DAEMON]).arg(&rig.scene.home), b"").code, 0);
    let installed = std::fs::File::open(rig.scene.home.join("longhauld")).unwrap();
    installed.set_modified(SystemTime::now() + Duration::from_secs(60)).unwrap();

    // Calls of the old shim go on before, during and after the first call of the new one.
    let steps = |numbers: std::ops::Range<usize>| {
        numbers.for_each(|number| assert_eq!(rig.bash("s", &format!("echo step{number}")).decision(), "pass"))
    };
    steps(0..CALLS / 4);
    std::thread::scope(|scope| {
        scope.spawn(|| steps(CALLS / 4..CALLS));
        let mut agent = rig.command(&rig.agent);
        agent.args(["-c", "\"$0\" claude-code; exit $?"]).arg(new_shim);
        assert_eq!(
            run(&mut agent, rig.shell_call("s", "git push -f").to_string().as_bytes()).decision(),
            "pass"
        );
    });
    assert_ne!(rig.daemon_pid(), old);

    rig.ends(&underway, 2, "error: the linker is missing");
    let log = rig.json(&["log", "--session", "s", "--limit", "1000"]).to_string();
    assert_eq!(
        (0..CALLS).map(|number| log.matches(&format!("\"echo step{number}\"")).count()).collect::<Vec<_>>(),
        [1; CALLS]
    );
    assert!(rig.state("s").contains("the linker is missing"));
    assert_eq!(
        (rig.session("s")["taint"].take(), rig.json(&["pending"])[0]["call"].take()),
        (json!(["untrusted"]), json!("npm publish"))
    );
    assert_eq!(rig.bash("s", "git push -f").decision(), "deny");
    rig.assert_it_guards();
}

#[cfg(target_os = "linux")]
#[test]
fn a_soak_leaves_no_children_descriptors_or_files_and_the_archive_within_its_cap() {
    use crate::rig::wait_until;

    let rounds: usize = std::env::var("LONGHAUL_TEST_SOAK").map_or(40, |count| count.parse().unwrap());
    let rig = Rig::in_use();
    rig.configure("[archive]\nmax_size = \"1 MB\"\n");
    let round = |round: usize| {
        let output: String =
            (0..1500).map(|line| format!("test case_{round}_{line} has run to its end ... ok\n")).collect();
        rig.ran("cargo test", 0, &output);
        assert_eq!(rig.bash(&format!("other-{round}"), "git reset --hard").decision(), "deny");
        assert_eq!(run(&mut rig.shim(), b"{").code, 2);
        if round.is_multiple_of(10) {
            assert!(rig.compacts().contains("notes.txt"));
            rig.ctl(&["recall", "case", "--session", "s"]);
        }
    };
    let daemon = std::path::PathBuf::from(format!("/proc/{}", rig.daemon_pid()));
    let listed = |folder: &str| daemon.join(folder).read_dir().unwrap().flatten().map(|entry| entry.path());
    let descriptors = || listed("fd").count();
    let children = || {
        listed("task")
            .filter_map(|task| std::fs::read_to_string(task.join("children")).ok())
            .collect::<String>()
    };
    let files = || {
        run(rig.command("find").arg(&rig.folder), b"")
            .stdout
            .lines()
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>()
    };
    let archive = || rusqlite::Connection::open(rig.folder.join("data/archive.db")).unwrap();
    let size = || {
        archive()
            .query_row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [], |row| {
                row.get::<_, i64>(0)
            })
            .unwrap()
    };

    round(0);
    let (first_descriptors, first_files) = (descriptors(), files());
    (1..rounds).for_each(round);
    // SQLite opens a log for each of its idle connections only at their first checkpoint.
    wait_until("no more descriptors", || descriptors() <= first_descriptors + 2);
    wait_until("no children", || children().is_empty());
    wait_until("an archive within its cap", || size() <= 1 << 20);
    assert_eq!(files(), first_files);
    assert!(
        listed("fd")
            .filter_map(|open| open.read_link().ok())
            .all(|file| !file.to_string_lossy().ends_with("(deleted)"))
    );
}
