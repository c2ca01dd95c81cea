//! Instructions outside the kernel, which other work on the machine does not change. It needs valgrind.

use std::path::Path;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::agent::{Agent, CTL, MIX, SHIM};
use crate::rig::{Bench, Fallible, Figure};
use crate::timing::empty_program;

const DAEMON: &str = env!("CARGO_BIN_EXE_longhauld");

pub(crate) fn count(bench: &Bench) -> Fallible<Vec<Figure>> {
    if let Err(error) = bench.run("valgrind", &["--version"], "") {
        println!("Nothing is counted without valgrind: {error}");
        return Ok(Vec::new());
    }
    let floor = counted(bench, &empty_program(bench)?, &[], "{}")?;
    let agent = Agent::with_rules(bench, "shim")?;
    let shim = counted(bench, Path::new(SHIM), &["claude-code"], &agent.proposal("git status"))?;
    // The difference of two runs leaves out the start, and whatever is done only once.
    let daemon = (in_daemon(bench, "twice", 2)? - in_daemon(bench, "once", 1)?) / MIX.len() as f64;
    println!("Thousands of instructions: an empty program {floor:.0}, the shim {shim:.0}");
    println!("The daemon, for a call's verdict, result, transcript and text together: {daemon:.0}");
    Ok(vec![("the shim's instructions, in empty programs", shim / floor, 1.25)])
}

fn in_daemon(bench: &Bench, session: &str, rounds: usize) -> Fallible<f64> {
    let mut agent = Agent::with_rules(bench, session)?;
    bench.run(CTL, &["daemon", "stop"], "")?;
    std::thread::scope(|scope| {
        let daemon =
            scope.spawn(|| counted(bench, Path::new(DAEMON), &[], "").map_err(|error| error.to_string()));
        while !bench.home.path().join("longhaul/run/longhaul.sock").exists() && !daemon.is_finished() {
            std::thread::sleep(Duration::from_millis(20));
        }
        let worked = agent.work(rounds * MIX.len());
        // `daemon stop` would lose patience with it.
        kill(
            Pid::from_raw(agent.daemon.running().ok_or("the daemon has gone")?.cast_signed()),
            Signal::SIGTERM,
        )?;
        worked.and(Ok(daemon.join().map_err(|_| "the count failed")??))
    })
}

/// In thousands.
fn counted(bench: &Bench, program: &Path, arguments: &[&str], input: &str) -> Fallible<f64> {
    let file = bench.home.path().join("counted");
    let output = format!("--callgrind-out-file={}", file.display());
    let valgrind = ["--quiet", "--tool=callgrind", "--fair-sched=yes", &output, &program.to_string_lossy()];
    bench.run("valgrind", &[&valgrind, arguments].concat(), input)?;
    let profile = std::fs::read_to_string(file)?;
    let total =
        profile.lines().find_map(|line| line.strip_prefix("summary: ")).ok_or("valgrind gave no sum")?;
    Ok(total.parse::<f64>()? / 1000.0)
}
