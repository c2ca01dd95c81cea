//! A daemon that has been at work for weeks.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::REPOSITORY_FILES;
use crate::agent::{Agent, CTL};
use crate::rig::{Bench, Fallible, Figure};
use crate::timing::Times;

const CALLS: usize = 100_000;
const SESSIONS: usize = 100;
const TURN_LENGTH: usize = 50;
const DATABASE_SIZE: u64 = 1_000_000_000;
const STARTS: usize = 21;
/// Longer than the daemon waits before it gives memory back.
const SETTLING_TIME: Duration = Duration::from_secs(4);
const IDLE_MINUTES: u32 = 2;

/// Most of the time for these calls would be git's, for their checks, so they are made in an empty folder.
fn age(bench: &Bench, agent: &mut Agent, calls: usize) -> Fallible<()> {
    let elsewhere = bench.home.path().join("elsewhere");
    std::fs::create_dir_all(&elsewhere)?;
    agent.cwd = elsewhere;
    for _ in 0..calls / TURN_LENGTH {
        agent.hears(&format!("Now look at part {}.", agent.calls))?;
        agent.work(TURN_LENGTH)?;
    }
    agent.cwd.clone_from(&bench.project);
    Ok(())
}

pub(crate) fn old_session(bench: &Bench) -> Fallible<Vec<Figure>> {
    let mut old = Agent::with_rules(bench, "old")?;
    age(bench, &mut old, CALLS)?;
    let (mut late, mut early, fresh) = (Times::default(), Times::default(), Bench::new(REPOSITORY_FILES)?);
    fresh.report(|fresh| {
        for number in 0..10 {
            let mut young = Agent::with_rules(fresh, &format!("young-{number}"))?;
            // Both then come to the same command.
            young.calls = old.calls - 100;
            age(fresh, &mut young, 100)?;
            for _ in 0..100 {
                young.timed_call(&mut early)?;
                old.timed_call(&mut late)?;
            }
        }
        Ok(Vec::new())
    })?;
    println!(
        "Medians: {:.2} ms from call 100, and {:.2} ms from call {CALLS}",
        early.median(),
        late.median()
    );
    Ok(vec![
        ("the hook at call 100,000, in hooks at call 100", late.median() / early.median(), 1.1),
        ("from no daemon to a verdict, with a 1 GB record, in ms", cold_start(bench, &old)?, 100.0),
    ])
}

fn cold_start(bench: &Bench, agent: &Agent) -> Fallible<f64> {
    bench.run(CTL, &["daemon", "stop"], "")?;
    let file = bench.home.path().join("longhaul/data/longhaul.db");
    let record = rusqlite::Connection::open(&file)?;
    record.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA synchronous = OFF")?;
    while file.metadata()?.len() < DATABASE_SIZE {
        record.execute_batch(
            "INSERT INTO events SELECT NULL, session, parent, at, subagent, turn, is_stop, detail FROM events LIMIT 200000",
        )?;
    }
    record.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    drop(record);
    std::fs::File::open(&file)?.sync_all()?;
    let (mut times, payload) = (Times::default(), agent.proposal("git push origin main"));
    for _ in 0..STARTS {
        if !times.take(|| agent.through_shim(&payload))?.contains("Never push to main") {
            return Err("the session's rule was not enforced".into());
        }
        bench.run(CTL, &["daemon", "stop"], "")?;
    }
    Ok(times.median())
}

pub(crate) fn many_sessions(bench: &Bench) -> Fallible<Vec<Figure>> {
    let mut resident = Vec::new();
    for number in 1..=SESSIONS {
        let mut agent = Agent::with_rules(bench, &format!("many-{number}-"))?;
        age(bench, &mut agent, CALLS / SESSIONS - 100)?;
        agent.work(100)?;
        if number % (SESSIONS / 4) == 0 {
            let at_work = bench.resident_megabytes()?;
            std::thread::sleep(SETTLING_TIME);
            resident.push((at_work, bench.resident_megabytes()?));
        }
    }
    println!("MB resident after each quarter, at work and at rest: {resident:.1?}");
    let mut figures = vec![
        ("resident after 100,000 calls in 100 sessions, in MB", resident[3].0, 30.0),
        ("the same, in what it was halfway", resident[3].0 / resident[1].0, 1.1),
    ];
    match cfg!(target_os = "linux") {
        true => figures.push(("wake-ups of the idle daemon in a minute", wake_ups(bench)?, 1.0)),
        false => println!("Only on Linux are wake-ups counted."),
    }
    Ok(figures)
}

fn wake_ups(bench: &Bench) -> Fallible<f64> {
    let status: serde_json::Value = serde_json::from_str(&bench.run(CTL, &["status", "--json"], "")?)?;
    let switches = || -> Fallible<BTreeMap<_, u64>> {
        let mut of_threads = BTreeMap::new();
        for thread in std::fs::read_dir(format!("/proc/{}/task", status["daemon"]["pid"]))? {
            let folder = thread?.path();
            let text = std::fs::read_to_string(folder.join("status"))?;
            let count = text.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
            of_threads.insert(folder, count.ok_or("the kernel counts no switches")?.trim().parse()?);
        }
        Ok(of_threads)
    };
    std::thread::sleep(SETTLING_TIME);
    let before = switches()?;
    std::thread::sleep(Duration::from_mins(1) * IDLE_MINUTES);
    // A spare thread that ends does so once.
    let woken: u64 = switches()?.iter().map(|(thread, count)| count - before.get(thread).unwrap_or(&0)).sum();
    Ok(woken as f64 / f64::from(IDLE_MINUTES))
}
