//! Times whole `longhaul-hook` processes against an empty Rust program, and weighs the idle daemon.
//!
//! Run it with `cargo bench --bench hook`. Everything that is compared is run in turn within each round, so that a busy
//! machine slows all of it alike. It fails when a figure is over its budget.

use std::error::Error;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use serde_json::json;

type Fallible<T> = Result<T, Box<dyn Error>>;

const WARM_UP: usize = 50;
const ROUNDS: usize = 1000;
const GIT_ROUNDS: usize = 200;
const REPOSITORY_FILES: usize = 5000;
const PIPELINE: &str = "git log --oneline | head -200 | grep -v Merge | cut -d' ' -f2- | tr A-Z a-z | sed 's/[^a-z ]//g' \
    | awk '{print $1}' | sort | uniq -c | sort -rn | head -20 | column -t | cat";

struct Bench {
    home: tempfile::TempDir,
    project: PathBuf,
}

fn main() -> Fallible<ExitCode> {
    let bench = Bench::new()?;
    let figures = bench.measure();
    bench.run(env!("CARGO_BIN_EXE_longhaulctl"), &["daemon", "stop"], "")?;
    let mut is_within_budget = true;
    for (name, figure, budget) in figures? {
        println!("{name:<58} {figure:>6.2}   budget {budget}");
        is_within_budget &= figure <= budget;
    }
    Ok(if is_within_budget { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

impl Bench {
    fn new() -> Fallible<Self> {
        let home = tempfile::tempdir()?;
        let bench = Self { project: home.path().join("project"), home };
        for number in 0..REPOSITORY_FILES {
            let folder = bench.project.join(format!("src/part{}", number % 100));
            std::fs::create_dir_all(&folder)?;
            std::fs::write(folder.join(format!("file{number}.rs")), number.to_string())?;
        }
        for arguments in
            ["init -q", "add -A", "-c user.name=dev -c user.email=dev@example.com commit -qm first"]
        {
            bench.run("git", &arguments.split(' ').collect::<Vec<_>>(), "")?;
        }
        Ok(bench)
    }

    fn measure(&self) -> Fallible<Vec<(&'static str, f64, f64)>> {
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

    fn resident_megabytes(&self) -> Fallible<f64> {
        let status: serde_json::Value =
            serde_json::from_str(&self.run(env!("CARGO_BIN_EXE_longhaulctl"), &["status", "--json"], "")?)?;
        let kibibytes: f64 = self
            .run("ps", &["-o", "rss=", "-p", &status["daemon"]["pid"].to_string()], "")?
            .trim()
            .parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }

    fn run(&self, program: impl AsRef<OsStr>, arguments: &[&str], input: &str) -> Fallible<String> {
        let mut command = Command::new(&program);
        command
            .args(arguments)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.home.path());
        let mut child =
            command.current_dir(&self.project).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // The empty program ends without reading.
        _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output()?;
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout)?),
            false => Err(format!("{} ended with {}", Path::new(&program).display(), output.status).into()),
        }
    }
}

/// In milliseconds.
fn medians<const N: usize>(rounds: usize, jobs: [&dyn Fn() -> Fallible<String>; N]) -> Fallible<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..WARM_UP + rounds {
        for (job, times) in jobs.iter().zip(&mut times) {
            let began = Instant::now();
            job()?;
            times.push(began.elapsed().as_secs_f64() * 1000.0);
        }
    }
    Ok(times.map(|mut times| {
        times[WARM_UP..].sort_by(f64::total_cmp);
        times[WARM_UP + rounds / 2]
    }))
}
