//! The hook, with nothing else going on.

use serde_json::json;

use crate::agent::{Agent, MIX};
use crate::rig::{Bench, Fallible, Figure, medians};
use crate::timing::{Times, empty_program};

const CALLS: usize = 3000;
const PIPELINE: &str = "git log --oneline | head -200 | grep -v Merge | cut -d' ' -f2- | tr A-Z a-z | sed 's/[^a-z ]//g' \
                        | awk '{print $1}' | sort | uniq -c | sort -rn | head -20 | column -t | cat";

pub(crate) fn mix(bench: &Bench) -> Fallible<Vec<Figure>> {
    let (empty, mut agent) = (empty_program(bench)?, Agent::with_rules(bench, "mix")?);
    let (mut floor, mut hook) = (Times::default(), Times::default());
    agent.work(100)?;
    for _ in 0..CALLS {
        floor.take(|| bench.run(&empty, &[], "{}"))?;
        agent.timed_call(&mut hook)?;
    }
    println!("{} commands; {} of {} calls were stopped", MIX.len(), agent.stopped, agent.calls);
    for (name, times) in [("an empty program", &floor), ("the hook", &hook)] {
        println!(
            "{name}: median {:.2} ms, p90 {:.2}, p99 {:.2}",
            times.median(),
            times.percentile(90),
            times.percentile(99)
        );
    }
    println!("The hook's p99 is {:.1} median empty programs", hook.percentile(99) / floor.median());
    Ok(vec![
        ("the hook's median, in empty programs", hook.median() / floor.median(), 2.0),
        ("the hook's p99, in that of the empty program", hook.percentile(99) / floor.percentile(99), 4.0),
    ])
}

/// What a long command, a question for git and a long message add.
pub(crate) fn sizes(bench: &Bench) -> Fallible<Vec<Figure>> {
    let agent = Agent::bare(bench, "sizes");
    let passing = |command| {
        let answer = agent.through_shim(&agent.proposal(command))?;
        if answer.is_empty() { Ok(answer) } else { Err(answer.into()) }
    };
    let [plain, pipeline] = medians(500, [&|| passing("git status"), &|| passing(PIPELINE)])?;
    let [git, alone, reset] = medians(
        200,
        [&|| bench.run("git", &["status"], ""), &|| passing("git status"), &|| passing("git reset --hard")],
    )?;
    let mebibyte =
        "The parser drops a field when the row is short. Look at the loader, then fix it.\n".repeat(12_900);
    let mut messages = Times::default();
    for prompt in [mebibyte.clone(), mebibyte.repeat(4)] {
        let payload = agent.payload("UserPromptSubmit", json!({"prompt": prompt}));
        messages.take(|| agent.past_shim(&payload))?;
    }
    Ok(vec![
        ("a 13-command pipeline, in hooks on `git status`", pipeline / plain, 1.2),
        ("what a verdict that needs git adds, in runs of `git status`", (reset - alone) / git, 2.0),
        ("a message of 4 MiB of prose, in seconds", messages.0[1] / 1000.0, 8.0),
        ("the same, in messages of 1 MiB", messages.0[1] / messages.0[0], 5.0),
    ])
}
