//! Other guards on the same calls, where they are on the `PATH`. They keep their default rules.
//!
//! `npm install --global cc-safety-net` and `cargo install openmoat` put them there.

use crate::agent::Agent;
use crate::rig::{Bench, Fallible, Figure};
use crate::timing::{Times, empty_program};

const CALLS: usize = 170;

struct Peer {
    program: &'static str,
    /// It changes only the scratch home.
    set_up: &'static [&'static str],
    hook: &'static [&'static str],
}

const PEERS: [Peer; 2] = [
    Peer { program: "cc-safety-net", set_up: &["--version"], hook: &["hook", "--coding-cli"] },
    Peer {
        program: "openmoat",
        set_up: &["init", "--hosts", "claude-code", "--yes"],
        hook: &["guard", "--host", "claude-code"],
    },
];

pub(crate) fn compare(bench: &Bench) -> Fallible<Vec<Figure>> {
    std::fs::create_dir(bench.home.path().join(".claude"))?;
    let mut peers = Vec::new();
    for peer in &PEERS {
        match peer.prepare(bench) {
            Ok(()) => peers.push((peer, Times::default())),
            Err(error) => println!("{} is left out: {error}", peer.program),
        }
    }
    let (empty, mut agent) = (empty_program(bench)?, Agent::with_rules(bench, "peers")?);
    let (mut floor, mut own) = (Times::default(), Times::default());
    for _ in 0..CALLS {
        agent.call(|agent, payload| {
            for (peer, times) in &mut peers {
                times.take(|| bench.output_of(peer.program, peer.hook, payload))?;
            }
            floor.take(|| bench.run(&empty, &[], "{}"))?;
            own.take(|| agent.through_shim(payload))
        })?;
    }
    for (name, times) in peers.iter().map(|(peer, times)| (peer.program, times)).chain([("longhaul", &own)]) {
        println!(
            "{name}: median {:.2} ms, or {:.1} empty programs",
            times.median(),
            times.median() / floor.median()
        );
    }
    let lead = |(_, times): &(_, Times)| {
        ("our median, in that of the fastest peer", own.median() / times.median(), 1.0)
    };
    Ok(peers
        .iter()
        .min_by(|one, other| one.1.median().total_cmp(&other.1.median()))
        .map(lead)
        .into_iter()
        .collect())
}

impl Peer {
    /// One that refuses everything, or nothing, is not at work.
    fn prepare(&self, bench: &Bench) -> Fallible<()> {
        bench.run(self.program, self.set_up, "")?;
        let stops = |command| -> Fallible<bool> {
            let output =
                bench.output_of(self.program, self.hook, &Agent::bare(bench, "trial").proposal(command))?;
            Ok(!output.status.success() || String::from_utf8(output.stdout)?.contains("\"deny\""))
        };
        if stops("rm -rf ~")? && !stops("git status")? {
            Ok(())
        } else {
            Err("it does not judge calls".into())
        }
    }
}
