//! Times whole `longhaul-hook` processes against an empty Rust program, and weighs the idle daemon.
//!
//! Run it with `cargo bench --bench hook`. Everything that is compared is run in turn within each round, so that a busy
//! machine slows all of it alike. It fails when a figure is over its budget.

mod rig;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Instant;

use rig::{Bench, Fallible, Figure, medians};
use serde_json::json;

const REPOSITORY_FILES: usize = 5000;
const ROUNDS: usize = 1000;
const GIT_ROUNDS: usize = 200;
const PIPELINE: &str = "git log --oneline | head -200 | grep -v Merge | cut -d' ' -f2- | tr A-Z a-z | sed 's/[^a-z ]//g' \
    | awk '{print $1}' | sort | uniq -c | sort -rn | head -20 | column -t | cat";

fn main() -> Fallible<ExitCode> {
    Bench::new(REPOSITORY_FILES)?.report(Bench::measure)
}

impl Bench {
    fn measure(&self) -> Fallible<Vec<Figure>> {
        let empty = self.empty_program()?;
        let [floor, status, pipeline] = medians(
            ROUNDS,
            [&|| self.run(&empty, &[], "{}"), &|| self.hook("git status"), &|| self.hook(PIPELINE)],
        )?;
        let [git, plain, reset] = medians(
            GIT_ROUNDS,
            [&|| self.run("git", &["status"], ""), &|| self.hook("git status"), &|| {
                self.hook("git reset --hard")
            }],
        )?;
        println!(
            "Medians: an empty program {floor:.2} ms, the hook {status:.2} ms, git status of {REPOSITORY_FILES} files {git:.2} ms\n"
        );
        self.prompt("bench", "Never push to main.")?;
        let resident = self.resident_megabytes()?;
        let mebibyte = "The parser drops a field when the row is short. Look at the loader, then fix it.\n"
            .repeat(12_900);
        let [short, long] = [self.prompt("long", &mebibyte)?, self.prompt("long", &mebibyte.repeat(4))?];
        println!("A message of 4 MiB takes {long:.2} s\n");
        Ok(vec![
            ("the hook on `git status`, in empty programs", status / floor, 2.5),
            ("the hook on a 13-command pipeline, in hooks on `git status`", pipeline / status, 1.2),
            ("what a verdict that needs git adds, in runs of `git status`", (reset - plain) / git, 2.0),
            ("the idle daemon afterwards, in MB resident", resident, 20.0),
            ("a message of 4 MiB, in messages of 1 MiB", long / short, 5.0),
        ])
    }

    fn empty_program(&self) -> Fallible<PathBuf> {
        let program = self.home.path().join("empty");
        std::fs::write(program.with_extension("rs"), "fn main() {}")?;
        let mut compiler = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        compiler
            .args(["-O", "-Clto", "-Cstrip=symbols", "-o"])
            .arg(&program)
            .arg(program.with_extension("rs"));
        if compiler.status()?.success() { Ok(program) } else { Err("cannot build the empty program".into()) }
    }

    /// Each command that is measured must pass, or the time would be that of a failure.
    fn hook(&self, command: &str) -> Fallible<String> {
        let call = json!({"session_id": "bench", "hook_event_name": "PreToolUse", "cwd": self.project, "tool_name": "Bash", "tool_input": {"command": command}});
        let answer = self.run(env!("CARGO_BIN_EXE_longhaul-hook"), &["claude-code"], &call.to_string())?;
        if answer.is_empty() { Ok(answer) } else { Err(answer.into()) }
    }

    /// Returns the seconds that it took.
    fn prompt(&self, session: &str, text: &str) -> Fallible<f64> {
        let event = json!({"session_id": session, "hook_event_name": "UserPromptSubmit", "cwd": self.project, "prompt": text}).to_string();
        let began = Instant::now();
        let answer = self.run(env!("CARGO_BIN_EXE_longhaul-hook"), &["claude-code"], &event)?;
        if answer.contains("missed this event") {
            Err(answer.into())
        } else {
            Ok(began.elapsed().as_secs_f64())
        }
    }
}
