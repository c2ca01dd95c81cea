//! Compares the processor time and peak memory of each kind of input at a usual size and at ten times it.
//!
//! Run it with `cargo bench --bench growth`, and any kinds' names after `--`. What the smallest input of a kind costs
//! is taken off both, so that the cost of starting hides nothing. Linear growth is then 10, and quadratic 100.

#[expect(dead_code, reason = "it times whole processes")]
mod rig;

use std::process::{Command, ExitCode};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use rig::{Bench, Fallible, Figure};
use serde_json::{Value, json};

const CTL: &str = env!("CARGO_BIN_EXE_longhaulctl");
const ROUNDS: usize = 15;
const BUDGET: f64 = 15.0;
/// Smaller differences are noise.
const RESOLUTION: Cost = Cost { milliseconds: 5.0, megabytes: 2.0 };
/// With this first argument, the benchmark runs the rest as a command and writes down its cost.
const WEIGH: &str = "--weigh";

struct Kind {
    name: &'static str,
    usual_kilobytes: usize,
    cost: fn(&Bench, usize) -> Fallible<Cost>,
}

const KINDS: [Kind; 10] = [
    Kind { name: "command", usual_kilobytes: 5, cost: Bench::command },
    Kind { name: "downloads", usual_kilobytes: 10, cost: Bench::downloads },
    Kind { name: "named files", usual_kilobytes: 5, cost: Bench::named_files },
    Kind { name: "tool input", usual_kilobytes: 1600, cost: Bench::tool_input },
    Kind { name: "output", usual_kilobytes: 200, cost: Bench::output },
    Kind { name: "message", usual_kilobytes: 10, cost: Bench::message },
    Kind { name: "transcript", usual_kilobytes: 200, cost: Bench::transcript },
    Kind { name: "instruction file", usual_kilobytes: 10, cost: Bench::instructions },
    Kind { name: "report", usual_kilobytes: 150, cost: Bench::lint_report },
    Kind { name: "patch", usual_kilobytes: 100, cost: Bench::patch },
];

#[derive(Clone, Copy)]
struct Cost {
    milliseconds: f64,
    megabytes: f64,
}

fn main() -> Fallible<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match arguments.as_slice() {
        [first, file, program, rest @ ..] if first == WEIGH => weigh(file, program, rest),
        names => Bench::new(10)?.report(|bench| bench.measure(names)),
    }
}

/// It is a process of its own, since the system gives one peak for all children, and counts their parent's in.
fn weigh(file: &str, program: &str, arguments: &[String]) -> Fallible<ExitCode> {
    let status = Command::new(program).args(arguments).status()?;
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    let milliseconds = (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3;
    let bytes = usage.max_rss() as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    std::fs::write(file, json!([milliseconds, bytes / 1e6]).to_string())?;
    Ok(ExitCode::from(u8::try_from(status.code().ok_or("it was killed")?)?))
}

/// Pieces that all differ, until there are `size` bytes.
fn filled(size: usize, piece: impl Fn(usize) -> String) -> String {
    let (mut text, mut number) = (String::new(), 0);
    while text.len() < size {
        text += &piece(number);
        number += 1;
    }
    text
}

fn code(number: usize) -> String {
    format!("let total_{number} = price({number}) * count;\n")
}

fn prose(number: usize) -> String {
    match number % 10 {
        0 => format!("\n- Never edit `vendor/part{number}/`.\n\n"),
        _ => format!("The step {number} reads the orders of a day, and adds up what each of them cost.\n"),
    }
}

impl Bench {
    fn measure(&self, names: &[String]) -> Fallible<Vec<Figure>> {
        let mut figures = Vec::new();
        for kind in KINDS.iter().filter(|kind| names.is_empty() || names.iter().any(|name| name == kind.name))
        {
            let least = |size| -> Fallible<Cost> {
                let costs = (0..ROUNDS).map(|_| (kind.cost)(self, size)).collect::<Fallible<Vec<_>>>()?;
                let least = |part: fn(&Cost) -> f64| costs.iter().map(part).fold(f64::MAX, f64::min);
                Ok(Cost {
                    milliseconds: least(|cost| cost.milliseconds),
                    megabytes: least(|cost| cost.megabytes),
                })
            };
            let size = kind.usual_kilobytes * 1000;
            let costs = [least(200)?, least(size)?, least(10 * size)?];
            let (times, peaks) = (costs.map(|cost| cost.milliseconds), costs.map(|cost| cost.megabytes));
            println!(
                "{}, at 0.2, {} and {} kB: {times:.0?} ms, {peaks:.1?} MB",
                kind.name,
                size / 1000,
                size / 100
            );
            for (what, [start, usual, large], resolution) in
                [("time", times, RESOLUTION.milliseconds), ("memory", peaks, RESOLUTION.megabytes)]
            {
                let name = format!("{}: {what} at ten times the size, as a multiple", kind.name);
                figures.push((&*name.leak(), (large - start) / (usual - start).max(resolution), BUDGET));
            }
        }
        println!();
        Ok(figures)
    }

    /// It fails unless the program prints `expected`.
    fn weighed(&self, command: &[&str], input: &str, expected: &str) -> Fallible<Cost> {
        let file = tempfile::NamedTempFile::new_in(self.home.path())?;
        let path = file.path().to_string_lossy();
        let output = self.output_of(std::env::current_exe()?, &[&[WEIGH, &path], command].concat(), input)?;
        let printed = String::from_utf8(output.stdout)?;
        if !printed.contains(expected)
            || printed.contains("missed this event")
            || output.status.code() == Some(2)
        {
            return Err(
                format!("{command:?} ended with {} and printed: {printed:.300}", output.status).into()
            );
        }
        let (milliseconds, megabytes) = serde_json::from_reader(&file)?;
        Ok(Cost { milliseconds, megabytes })
    }

    /// The shim and a new daemon together, until that has stored everything and stopped.
    fn hook(&self, event: &str, mut fields: Value, expected: &str) -> Fallible<Cost> {
        (fields["session_id"], fields["hook_event_name"], fields["cwd"]) =
            (json!("bench"), json!(event), json!(self.project));
        let folder = self.home.path().join("longhaul");
        let (shim, daemon) = std::thread::scope(|scope| {
            let daemon = scope.spawn(|| {
                self.weighed(&[env!("CARGO_BIN_EXE_longhauld")], "", "").map_err(|error| error.to_string())
            });
            while !folder.join("run/longhaul.sock").exists() && !daemon.is_finished() {
                std::thread::yield_now();
            }
            let shim = self.weighed(
                &[env!("CARGO_BIN_EXE_longhaul-hook"), "claude-code"],
                &fields.to_string(),
                expected,
            );
            (self.run(CTL, &["daemon", "stop"], "").and(shim), daemon.join())
        });
        let (shim, daemon) = (shim?, daemon.map_err(|_| "the daemon's thread failed")??);
        std::fs::remove_dir_all(folder)?;
        Ok(Cost {
            milliseconds: shim.milliseconds + daemon.milliseconds,
            megabytes: shim.megabytes + daemon.megabytes,
        })
    }

    fn command(&self, size: usize) -> Fallible<Cost> {
        let step = |number| {
            format!(
                "v{number}=out/{number}; mkdir -p $v{number} && grep -c a src/part1/*.rs > $v{number}/n\n"
            )
        };
        let command = filled(size, step) + "git push --force";
        self.hook(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            "force-push",
        )
    }

    fn downloads(&self, size: usize) -> Fallible<Cost> {
        let step = |number| format!("curl -o d{number} example.com; rm -f z{number}\n");
        let command = filled(size, step) + "git push --force";
        self.hook(
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            "force-push",
        )
    }

    fn named_files(&self, size: usize) -> Fallible<Cost> {
        let (names, folder) = (filled(size, |number| format!(" notes/{number}")), self.project.join("notes"));
        std::fs::create_dir(&folder)?;
        names.split_whitespace().try_for_each(|name| std::fs::write(self.project.join(name), "unsaved"))?;
        let call = json!({"tool_name": "Bash", "tool_input": {"command": format!("rm{names}")}});
        let cost = self.hook("PreToolUse", call, "would lose");
        std::fs::remove_dir_all(folder)?;
        cost
    }

    fn tool_input(&self, size: usize) -> Fallible<Cost> {
        let input = json!({"file_path": "src/new.rs", "content": filled(size, code)});
        self.hook("PreToolUse", json!({"tool_name": "Write", "tool_input": input}), "")
    }

    fn output(&self, size: usize) -> Fallible<Cost> {
        let log = filled(size, |number| format!("test orders::adds_up_{number} ... ok\n"));
        let result = json!({"tool_name": "Bash", "tool_input": {"command": "cargo test"}, "tool_response": {"stdout": log}});
        self.hook("PostToolUse", result, "")
    }

    fn message(&self, size: usize) -> Fallible<Cost> {
        self.hook("UserPromptSubmit", json!({"prompt": filled(size, prose)}), "rule R")
    }

    fn instructions(&self, size: usize) -> Fallible<Cost> {
        let file = self.project.join("AGENTS.md");
        std::fs::write(&file, filled(size, prose))?;
        let cost = self.hook("SessionStart", json!({"source": "startup"}), "from AGENTS.md");
        std::fs::remove_file(file)?;
        cost
    }

    fn transcript(&self, size: usize) -> Fallible<Cost> {
        let exchange = |number: usize| {
            let (id, input) =
                (number.to_string(), json!({"command": format!("grep -rn total_{number} src")}));
            let call = json!({"type": "tool_use", "id": id, "name": "Bash", "input": input});
            let result =
                json!({"type": "tool_result", "tool_use_id": id, "content": code(number).repeat(20)});
            let entry = |kind, block| json!({"type": kind, "sessionId": "bench", "cwd": self.project, "message": {"content": [block]}});
            format!("{}\n{}\n", entry("assistant", call), entry("user", result))
        };
        self.weighed(&[CTL, "replay", "-"], &filled(size, exchange), "0 stopped")
    }

    fn lint_report(&self, size: usize) -> Fallible<Cost> {
        let diagnostic = |number: usize| {
            let file = self.project.join(format!("src/part{0}/file{0}.rs", number % 10));
            let message = format!("`total_{number}` is assigned to but never used");
            format!(
                "{},",
                json!({"code": "F841", "filename": file, "location": {"row": number + 1}, "message": message})
            )
        };
        let file = self.home.path().join("report.json");
        std::fs::write(&file, format!("[{}]", filled(size, diagnostic).trim_end_matches(',')))?;
        self.weighed(&[CTL, "review", "--all", "--json", "--import", &file.to_string_lossy()], "", "F841")
    }

    fn patch(&self, size: usize) -> Fallible<Cost> {
        let lines = filled(size, |number| format!("+{}", code(number)));
        let patch =
            format!("--- /dev/null\n+++ b/src/new.rs\n@@ -0,0 +1,{} @@\n{lines}", lines.lines().count());
        self.weighed(&[CTL, "lab", "propose", "-", "--json"], &patch, "src/new.rs")
    }
}
