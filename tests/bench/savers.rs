//! Times packing and reducing, alone and as a part of the hook that reports a result.
//!
//! Run it with `cargo bench --bench savers`.

#[expect(dead_code, reason = "it weighs no daemon")]
mod rig;

use std::process::ExitCode;
use std::time::Instant;

use longhaul_record::Outcome;
use longhaul_savers::{Log, placeholder, receipt};
use rig::{Bench, Fallible, Figure, medians};
use serde_json::json;

const ROUNDS: usize = 20;
const CARGO_LOG: &str = include_str!("../../daemon/memory/savers/tests/logs/cargo-test.log");

fn main() -> Fallible<ExitCode> {
    Bench::new(10)?.report(Bench::measure)
}

fn log_of(mebibytes: usize) -> String {
    let size = mebibytes << 20;
    (0..size / CARGO_LOG.len()).map(|run| CARGO_LOG.replace("handles", &format!("run{run:04}"))).collect()
}

fn reduced(text: &str) -> Fallible<String> {
    Ok(receipt(&Log { id: 1, text, outcome: Outcome::Unknown, has_failed: true, shown: text.len() })?)
}

impl Bench {
    fn measure(&self) -> Fallible<Vec<Figure>> {
        let (small, large) = (log_of(1), log_of(64));
        let [pack, reduce] = medians(ROUNDS, [&|| Ok(placeholder(1, &small)), &|| reduced(&small)])?;
        let timed = |job: &dyn Fn() -> Fallible<String>| {
            let began = Instant::now();
            job().map(|_| began.elapsed().as_secs_f64() * 1000.0)
        };
        let (pack_large, reduce_large) =
            (timed(&|| Ok(placeholder(1, &large)))?, timed(&|| reduced(&large))?);
        let hooked = |command: &str, words: &str| {
            let event = json!({"session_id": "bench", "hook_event_name": "PostToolUse", "cwd": self.project, "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": small}});
            let answer =
                self.run(env!("CARGO_BIN_EXE_longhaul-hook"), &["claude-code"], &event.to_string())?;
            if answer.contains(words) { Ok(answer) } else { Err(answer.into()) }
        };
        let [stored, judged] = medians(ROUNDS, [&|| hooked("./list", ""), &|| hooked("cargo test", "")])?;
        std::fs::write(
            self.home.path().join("longhaul/config.toml"),
            "[savers]\npack = true\nreduce = true\n",
        )?;
        let [packed, with_receipt] = medians(
            ROUNDS,
            [&|| hooked("./list", "Longhaul packed"), &|| hooked("cargo test", "Longhaul receipt")],
        )?;
        println!(
            "The whole hook on 1 MiB takes {stored:.0} ms, or {packed:.0} with pack; on a log {judged:.0} ms, or {with_receipt:.0} with reduce.\n"
        );
        Ok(vec![
            ("packing 1 MiB, in ms", pack, 25.0),
            ("reducing 1 MiB, in ms", reduce, 25.0),
            ("packing 64 MiB, in times 1 MiB", pack_large / pack, 96.0),
            ("reducing 64 MiB, in times 1 MiB", reduce_large / reduce, 96.0),
        ])
    }
}
