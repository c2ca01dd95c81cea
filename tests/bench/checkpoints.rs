//! Times hooks with checkpoints on, in a project of 20,000 files and in one of 200,000, beside a shadow git repository.
//!
//! Run it with `cargo bench --bench checkpoints`.

#[expect(dead_code, reason = "its jobs need work before each round, which is not to be timed")]
mod rig;
#[path = "hook/timing.rs"]
mod timing;

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use fastrand::Rng;
use rig::{Bench, Fallible, Figure};
use serde_json::{Value, json};
use timing::{Times, empty_program};

const SHIM: &str = env!("CARGO_BIN_EXE_longhaul-hook");
const CTL: &str = env!("CARGO_BIN_EXE_longhaulctl");
const EDITS: usize = 1000;
const EDITED_SIZE: usize = 100_000;
/// The shadow repository is too slow to follow every edit of the larger project.
const SHADOWED_EDITS: usize = 40;
/// Real source, so that it compresses as source does.
const TEXT: &str = concat!(
    include_str!("../../docs/verdicts.md"),
    include_str!("../../docs/state.md"),
    include_str!("../../docs/hosts.md"),
    include_str!("../../docs/rules.md"),
    include_str!("../../docs/ways-round.md"),
    include_str!("../../proto/longhaul.proto"),
);

/// Medians in milliseconds, and sizes in megabytes.
struct Measured {
    empty: f64,
    unchanged: f64,
    after_edit: f64,
    stored: f64,
    resident: f64,
}

fn main() -> Fallible<ExitCode> {
    let small = Bench::new(20_000)?;
    small.report(|small| {
        let small = small.measure("20,000 files")?;
        let larger = Bench::new(200_000)?;
        let large = larger.measure("200,000 files");
        larger.run(CTL, &["daemon", "stop"], "")?;
        Ok(figures(&small, &large?))
    })
}

fn figures(small: &Measured, large: &Measured) -> Vec<Figure> {
    let ratio = |of: fn(&Measured) -> f64| (of(large) / large.empty) / (of(small) / small.empty);
    vec![
        ("a hook when nothing has changed, in empty programs", small.unchanged / small.empty, 2.0),
        ("a hook just after an edit, in empty programs", small.after_edit / small.empty, 4.0),
        ("the first at 200,000 files, against 20,000", ratio(|it| it.unchanged), 1.1),
        ("the second at 200,000 files, against 20,000", ratio(|it| it.after_edit), 1.1),
        ("stored for 1,000 edits of a 100 kB file, in MB", small.stored, 20.0),
        ("the daemon with 20,000 files open, in MB", small.resident, 40.0),
    ]
}

impl Bench {
    fn measure(&self, name: &str) -> Fallible<Measured> {
        let (empty, file) = (empty_program(self)?, self.project.join("src/part7/edited.md"));
        let mut text: Vec<u8> = TEXT.bytes().cycle().take(EDITED_SIZE).collect();
        fs::write(&file, &text)?;
        self.commit()?;
        // As in a clone, all is pushed. Otherwise the whole history would be copied once.
        self.run("git", &["update-ref", "refs/remotes/origin/main", "HEAD"], "")?;
        self.run(CTL, &["daemon", "start"], "")?;
        let began = Instant::now();
        self.hook("PreToolUse", 0, &mut Times::default())?;
        self.hook("PostToolUse", 0, &mut Times::default())?;
        self.run(CTL, &["checkpoints"], "")?;
        let (opening, stored_at_first) = (began.elapsed().as_secs_f64(), self.stored_megabytes()?);

        let mut random = Rng::with_seed(1);
        let mut edit = || {
            let line = format!("\nlet value = {};\n", random.u64(..));
            let at = random.usize(..EDITED_SIZE - line.len());
            text[at..][..line.len()].copy_from_slice(line.as_bytes());
            fs::write(&file, &text)
        };
        let [mut floor, mut unchanged, mut after_edit] = [(); 3].map(|()| Times::default());
        for call in 1..=EDITS {
            floor.take(|| self.run(&empty, &[], ""))?;
            self.hook("PreToolUse", call, &mut unchanged)?;
            edit()?;
            self.hook("PostToolUse", call, &mut after_edit)?;
        }
        let resident = self.resident_megabytes()?;
        let listed: Value = serde_json::from_str(&self.run(CTL, &["checkpoints", "--json"], "")?)?;
        if listed.as_array().map(Vec::len) != Some(EDITS) {
            return Err("not every edit has a checkpoint".into());
        }
        let measured = Measured {
            empty: floor.median(),
            unchanged: unchanged.median(),
            after_edit: after_edit.median(),
            stored: self.stored_megabytes()? - stored_at_first,
            resident,
        };
        let Measured { empty, unchanged, after_edit, stored, .. } = measured;
        println!("{name}, where an empty program takes {empty:.2} ms:");
        println!("                      first      unchanged    after an edit   first    each edit");
        let row = |name, first: f64, unchanged: f64, after_edit: f64, size: f64, growth: f64| {
            println!(
                "  {name:<16} {first:>6.2} s {unchanged:>10.2} ms {after_edit:>10.2} ms {size:>7.1} MB {growth:>6.1} kB"
            );
        };
        row(
            "Longhaul's hook",
            opening,
            unchanged,
            after_edit,
            stored_at_first,
            stored * 1000.0 / EDITS as f64,
        );
        let [first, unchanged, after_edit, size, growth] = self.measure_shadow(&mut edit)?;
        row("shadow git", first, unchanged, after_edit, size, growth);
        println!("  The daemon holds {resident:.1} MB.");
        println!("  A hook that has to look at every file takes {:.0} ms.\n", self.measure_scan()?);
        Ok(measured)
    }

    fn hook(&self, event: &str, call: usize, times: &mut Times) -> Fallible<()> {
        let payload = json!({
            "session_id": "bench", "hook_event_name": event, "cwd": self.project, "tool_use_id": call.to_string(),
            "tool_name": "Bash", "tool_input": {"command": "./generate"}, "tool_response": {"stdout": ""},
        });
        let payload = payload.to_string();
        let answer = times.take(|| self.run(SHIM, &["claude-code"], &payload))?;
        // The first call of a large project may be told that its checkpoint is late.
        if call == 0 || answer.is_empty() {
            Ok(())
        } else {
            Err(format!("the hook answered {answer}").into())
        }
    }

    /// The median time of a hook after more changes than the kernel reports, in milliseconds.
    fn measure_scan(&self) -> Fallible<f64> {
        const MORE_THAN_THE_QUEUE_HOLDS: usize = 10_000;
        let (names, mut times) = (["one", "other"].map(|name| self.project.join(name)), Times::default());
        fs::write(&names[0], "")?;
        for call in 1..=9 {
            for round in 0..MORE_THAN_THE_QUEUE_HOLDS {
                fs::rename(&names[round % 2], &names[1 - round % 2])?;
            }
            self.hook("PreToolUse", EDITS + call, &mut times)?;
            self.hook("PostToolUse", EDITS + call, &mut Times::default())?;
        }
        Ok(times.median())
    }

    fn stored_megabytes(&self) -> Fallible<f64> {
        let status: Value = serde_json::from_str(&self.run(CTL, &["status", "--json"], "")?)?;
        Ok(status["checkpoints"]["bytes"].as_f64().ok_or("checkpoints are off")? / 1e6)
    }

    /// A second repository for the same files, with `git add -A` and `git write-tree` as its checkpoint.
    ///
    /// Returns the first one's seconds, the two medians, the megabytes at first, and the kilobytes for each edit.
    fn measure_shadow(&self, edit: &mut dyn FnMut() -> std::io::Result<()>) -> Fallible<[f64; 5]> {
        let shadow = self.home.path().join("shadow.git");
        let folder = format!("--git-dir={}", shadow.display());
        self.run("git", &[&folder, "init", "-q", "--bare"], "")?;
        let checkpoint = || {
            self.run("git", &[&folder, "--work-tree=.", "add", "-A"], "")?;
            self.run("git", &[&folder, "write-tree"], "")
        };
        let [mut first, mut unchanged, mut after_edit] = [(); 3].map(|()| Times::default());
        first.take(checkpoint)?;
        let size = bytes_in(&shadow)?;
        for _ in 0..SHADOWED_EDITS {
            unchanged.take(checkpoint)?;
            edit()?;
            after_edit.take(checkpoint)?;
        }
        let growth = (bytes_in(&shadow)? - size) / SHADOWED_EDITS as f64;
        Ok([first.median() / 1000.0, unchanged.median(), after_edit.median(), size / 1e6, growth / 1e3])
    }
}

/// The sum of the sizes of the files below a folder. The blocks that they take on the disk are more.
fn bytes_in(path: &Path) -> Fallible<f64> {
    if path.is_dir() {
        fs::read_dir(path)?.map(|entry| bytes_in(&entry?.path())).sum()
    } else {
        Ok(path.metadata()?.len() as f64)
    }
}
