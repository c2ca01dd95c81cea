//! Which of the processes that a kill would hit the session started itself.

use std::ops::Range;

use longhaul_effects::{KilledProcess, RunningProcess};

use crate::place::Context;

/// The kernel counts a process's start in hundredths of a second.
const START_SLACK: i64 = 20;
/// The programs that adopt a process which its parent has left running, or keep one in a terminal of its own.
const ADOPTERS: [&str; 5] = ["systemd", "launchd", "init", "tmux", "screen"];
const ANCESTOR_LIMIT: usize = 64;

/// Those of `victims` that the session did not start.
pub(crate) fn not_started_by_session(victims: &[KilledProcess], ctx: &Context) -> Vec<KilledProcess> {
    let all = ctx.facts.processes().unwrap_or_default();
    let find =
        |pid: u32| all.binary_search_by_key(&pid, |process| process.pid).ok().map(|position| &all[position]);
    let is_own = |victim: &KilledProcess| {
        let lineage = std::iter::successors(find(victim.pid), |process| find(process.parent));
        was_started_by_session(&Vec::from_iter(lineage.take(ANCESTOR_LIMIT)), ctx)
    };
    victims.iter().filter(|victim| !is_own(victim)).cloned().collect()
}

/// Whether one of the session's calls started the process. `lineageage` is that process, its parent, and so on upwards.
fn was_started_by_session(lineage: &[&RunningProcess], ctx: &Context) -> bool {
    let situation = ctx.situation;
    let began_in = |process: &RunningProcess, spans: &[Range<i64>]| {
        spans.iter().any(|span| {
            span.start <= process.started + START_SLACK && process.started <= span.end + START_SLACK
        })
    };
    // The agent's own servers and helpers are below it too, but did not start during a call.
    if let Some(agent) = lineage.iter().position(|process| Some(process.pid) == situation.agent) {
        let began_in_a_call =
            |process: &&RunningProcess| situation.call_times.iter().any(|spans| began_in(process, spans));
        if lineage[..agent].iter().any(began_in_a_call) {
            return true;
        }
    }
    let is_adopter = |parent: &RunningProcess| {
        parent.pid == 1 || ADOPTERS.iter().any(|name| parent.name.to_lowercase().starts_with(name))
    };
    let below_agent = lineage.iter().take_while(|process| Some(process.pid) != situation.agent);
    below_agent
        .zip(lineage.iter().skip(1))
        .any(|(process, parent)| is_adopter(parent) && began_in(process, &situation.files.write_periods))
}
