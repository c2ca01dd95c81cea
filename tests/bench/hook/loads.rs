//! The hook, while other sessions keep the daemon busy.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::json;

use crate::agent::{Agent, stored};
use crate::rig::{Bench, Fallible, Figure};
use crate::timing::Times;

const QUIET_CALLS: usize = 250;
const SESSIONS: usize = 32;
const CALLS_OF_EACH: usize = 100;
const LOOK_AGAIN: Duration = Duration::from_millis(250);

/// Slow work. It returns when the daemon has finished it.
type Load = fn(&Bench) -> Fallible<()>;

pub(crate) fn beside_slow_work(bench: &Bench) -> Fallible<Vec<Figure>> {
    let mut agent = Agent::with_rules(bench, "timed")?;
    write_long_transcript(&Agent::bare(bench, "long"))?;
    let loads: [(&str, Load); 4] = [
        ("beside the indexing of 64 MiB, in quiet hooks", index),
        ("beside the reading of a 100 MB transcript, in quiet hooks", catch_up),
        ("beside a wait for git, in quiet hooks", wait_for_git),
        ("beside a wait for a model, in quiet hooks", wait_for_model),
    ];
    let mut figures = Vec::new();
    for (name, load) in loads {
        let (mut quiet, mut busy) = (Times::default(), Times::default());
        (0..QUIET_CALLS).try_for_each(|_| agent.timed_call(&mut quiet))?;
        std::thread::scope(|scope| -> Fallible<()> {
            let load = scope.spawn(|| load(bench).map_err(|error| error.to_string()));
            while !load.is_finished() {
                agent.timed_call(&mut busy)?;
            }
            Ok(load.join().map_err(|_| "the load failed")??)
        })?;
        (0..QUIET_CALLS).try_for_each(|_| agent.timed_call(&mut quiet))?;
        println!(
            "{} calls: median {:.2} ms, p99 {:.1}, slowest {:.0}",
            busy.0.len(),
            busy.median(),
            busy.percentile(99),
            busy.percentile(100)
        );
        figures.push((name, busy.median() / quiet.median(), 1.5));
    }
    Ok(figures)
}

fn log_lines(lines: std::ops::Range<usize>) -> String {
    let line = |line: usize| {
        format!(
            "worker {:02} took item_{:05} from the queue and was done in {:03} ms\n",
            line % 16,
            line * 7919 % 50_000,
            line % 977
        )
    };
    lines.map(line).collect()
}

fn until_indexed(bench: &Bench) -> Fallible<()> {
    let waiting = "SELECT (SELECT max(id) FROM pieces) - up_to FROM indexed";
    // The timed session adds a few pieces all the time.
    while stored(bench, "archive.db", waiting)? > 1000 {
        std::thread::sleep(LOOK_AGAIN);
    }
    Ok(())
}

fn index(bench: &Bench) -> Fallible<()> {
    let (agent, mut output) = (Agent::bare(bench, "output"), log_lines(0..1 << 20));
    output.truncate(64 << 20);
    let result = json!({"tool_name": "Bash", "tool_input": {"command": "./serve"}, "tool_response": {"stdout": output}});
    agent.past_shim(&agent.payload("PostToolUse", result))?;
    until_indexed(bench)
}

fn write_long_transcript(agent: &Agent) -> Fallible<()> {
    (0..7500).try_for_each(|call| {
        let (id, input) = (format!("call{call}"), json!({"command": format!("./scan step {call}")}));
        agent.write_down(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": "Bash", "input": input}]}}))?;
        let output = log_lines(call..call + 200);
        agent.write_down(json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": id, "content": output}]}}))
    })
}

fn catch_up(bench: &Bench) -> Fallible<()> {
    let agent = Agent::bare(bench, "long");
    agent.through_shim(&agent.payload("SessionStart", json!({"source": "resume"})))?;
    let read = "SELECT bookmark ->> 'offset' FROM sessions WHERE name = 'long'";
    while stored(bench, "longhaul.db", read)?.unsigned_abs() < agent.transcript.metadata()?.len() {
        std::thread::sleep(LOOK_AGAIN);
    }
    until_indexed(bench)
}

/// Git waits for ever to read its list of ignored files from a pipe.
fn wait_for_git(bench: &Bench) -> Fallible<()> {
    let mut agent = Agent::bare(bench, "git");
    agent.cwd = bench.home.path().join("stuck");
    bench.run("git", &["clone", "-q", "--template=", ".", "../stuck"], "")?;
    std::fs::create_dir_all(agent.cwd.join(".git/info"))?;
    nix::unistd::mkfifo(&agent.cwd.join(".git/info/exclude"), nix::sys::stat::Mode::S_IRWXU)?;
    let answer = agent.through_shim(&agent.proposal("git clean -fd"))?;
    if answer.contains("did not answer in time") {
        Ok(())
    } else {
        Err(format!("git did not hang: {answer}").into())
    }
}

fn wait_for_model(bench: &Bench) -> Fallible<()> {
    let server = TcpListener::bind("127.0.0.1:0")?;
    let settings = format!("[model]\nurl = \"http://{}/v1\"\n", server.local_addr()?);
    std::fs::write(bench.home.path().join("longhaul/config.toml"), settings)?;
    let agent = Agent::bare(bench, "model");
    agent.hears("Find out why the loader drops a field.")?;
    agent.through_shim(&agent.payload("PreCompact", json!({"trigger": "auto"})))?;
    let _unanswered = server.accept()?;
    std::thread::sleep(Duration::from_secs(3));
    Ok(())
}

pub(crate) fn crowd(bench: &Bench) -> Fallible<Vec<Figure>> {
    let agents = (0..SESSIONS).map(|number| Agent::with_rules(bench, &format!("crowd-{number}-")));
    let mut agents = agents.collect::<Fallible<Vec<_>>>()?;
    let work = |agent: &mut Agent| {
        let mut times = Times::default();
        let failed = (0..CALLS_OF_EACH).filter(|_| agent.timed_call(&mut times).is_err()).count();
        (times, failed)
    };
    let (mut times, mut failed) = (Times::default(), 0);
    std::thread::scope(|scope| -> Fallible<()> {
        for thread in agents.iter_mut().map(|agent| scope.spawn(|| work(agent))).collect::<Vec<_>>() {
            let (own_times, own_failed) = thread.join().map_err(|_| "a session failed")?;
            times.0.extend(own_times.0);
            failed += own_failed;
        }
        Ok(())
    })?;
    let resident = bench.resident_megabytes()?;
    let sent: usize = agents.iter().map(|agent| 2 * agent.calls - agent.stopped).sum();
    let recorded = stored(
        bench,
        "longhaul.db",
        "SELECT count(*) FROM events WHERE detail ->> 'kind' IN ('call', 'result')",
    )?;
    println!(
        "{SESSIONS} sessions, {sent} events: median {:.0} ms, slowest {:.0} ms; {resident:.1} MB resident",
        times.median(),
        times.percentile(100)
    );
    Ok(vec![
        ("events lost, or recorded twice", (sent as f64 - recorded as f64).abs(), 0.0),
        ("calls with no answer in time", failed as f64, 0.0),
    ])
}
