//! Times the state and recall on a session of 10,000 calls, and weighs the reading of a 1 GB transcript.
//!
//! Run it with `cargo bench --bench session`. Times are of whole processes.

mod rig;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use nix::sys::resource::{UsageWho, getrusage};
use rig::{Bench, Fallible, Figure, medians};
use serde_json::{Value, json};

const CALLS: usize = 10_000;
const ROUNDS: usize = 100;
const REPOSITORY_FILES: usize = 1000;
const LONG_TRANSCRIPT: u64 = 1_000_000_000;
const CTL: &str = env!("CARGO_BIN_EXE_longhaulctl");
const WORDS: [&str; 16] = [
    "parser", "returns", "the", "error", "value", "when", "config", "request", "stream", "is", "closed",
    "retry", "index", "for", "each", "file",
];

fn main() -> Fallible<ExitCode> {
    Bench::new(REPOSITORY_FILES)?.report(Bench::measure)
}

/// Seeded text with a few very common words and many rare ones, as in code and logs.
fn output(call: usize, lines: usize) -> String {
    let line = |line: usize| {
        let seed = (call * 31 + line).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20;
        let words: Vec<_> = (0..6).map(|place| WORDS[(seed >> (4 * place)) % WORDS.len()]).collect();
        format!(
            "src/part{}/file{}.rs:{line}: {} item_{} took {} ms\n",
            seed % 100,
            seed % 1000,
            words.join(" "),
            seed % 50_000,
            seed % 977
        )
    };
    (0..lines).map(line).collect()
}

impl Bench {
    fn measure(&self) -> Fallible<Vec<Figure>> {
        self.transcript("day", |calls, _| calls < CALLS, 24)?;
        let (seconds, _) = self.join("day")?;
        let check = json!({"tool_name": "Bash", "tool_input": {"command": "cargo test"}, "tool_response": {"stdout": ""}});
        self.event("day", "PreToolUse", check.clone())?;
        self.event("day", "PostToolUse", check)?;
        let holding = |answer: String, words: &str| {
            if answer.contains(words) { Ok(answer) } else { Err(answer.into()) }
        };
        let recall = |query, words| holding(self.run(CTL, &["recall", query], "")?, words);
        let [state, rare, common, none] = medians(
            ROUNDS,
            [
                &|| {
                    holding(
                        self.event("day", "SessionStart", json!({"source": "compact"}))?,
                        "as they are now",
                    )
                },
                &|| recall("step 4242", "step 4242"),
                &|| recall("the parser error", "parser"),
                &|| recall("zebrafinch", "Nothing"),
            ],
        )?;
        println!("Joining {CALLS} calls took {seconds:.1} s.");

        let file = self.transcript("long", |_, size| size < LONG_TRANSCRIPT, 240)?;
        let began = Instant::now();
        self.run(CTL, &["replay", &file.to_string_lossy()], "")?;
        let replayed = began.elapsed().as_secs_f64();
        let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() as f64
            / if cfg!(target_os = "macos") { 1e6 } else { 1e6 / 1024.0 };
        let (joined, daemon_peak) = self.join("long")?;
        println!("A transcript of 1 GB took {replayed:.0} s to replay, and {joined:.0} s to join.\n");
        Ok(vec![
            ("the hook that delivers the state, in ms", state, 20.0),
            ("recall of a rare phrase, in ms", rare, 50.0),
            ("recall of words that are in every output, in ms", common, 50.0),
            ("recall that finds nothing, in ms", none, 50.0),
            ("replay of 1 GB, in MB at its peak", peak, 100.0),
            ("the daemon while it joins that session, in MB at its peak", daemon_peak, 100.0),
        ])
    }

    fn transcript(
        &self,
        session: &str,
        wants_more: impl Fn(usize, u64) -> bool,
        lines: usize,
    ) -> Fallible<PathBuf> {
        let path = self.home.path().join(session);
        let (mut file, mut size) = (BufWriter::new(File::create(&path)?), 0);
        for call in 0.. {
            if !wants_more(call, size) {
                break;
            }
            let (id, command) =
                (format!("call{call}"), format!("./tools/scan step {call} > out/{}.txt", call % 300));
            let mut entries = vec![
                (
                    "assistant",
                    json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
                ),
                ("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output(call, lines)}])),
            ];
            if call % 250 == 0 {
                entries.push((
                    "user",
                    json!(format!("Now scan part {call}. Never edit vendor{}/.", call / 250 % 40)),
                ));
            }
            for (kind, content) in entries {
                let line = json!({"type": kind, "sessionId": session, "cwd": self.project, "message": {"content": content}}).to_string();
                size += line.len() as u64 + 1;
                writeln!(file, "{line}")?;
            }
        }
        file.flush()?;
        Ok(path)
    }

    /// Returns the seconds that it took, and the most megabytes that the daemon was seen to hold.
    fn join(&self, session: &str) -> Fallible<(f64, f64)> {
        let (began, mut peak) = (Instant::now(), 0.0_f64);
        self.event(session, "SessionStart", json!({"source": "resume"}))?;
        while self.run(CTL, &["state", "--session", session], "")?.contains("still reading") {
            peak = peak.max(self.resident_megabytes()?);
            std::thread::sleep(Duration::from_millis(200));
        }
        Ok((began.elapsed().as_secs_f64(), peak))
    }

    fn event(&self, session: &str, name: &str, mut fields: Value) -> Fallible<String> {
        (fields["session_id"], fields["hook_event_name"]) = (json!(session), json!(name));
        (fields["cwd"], fields["transcript_path"]) =
            (json!(self.project), json!(self.home.path().join(session)));
        self.run(env!("CARGO_BIN_EXE_longhaul-hook"), &["claude-code"], &fields.to_string())
    }
}
