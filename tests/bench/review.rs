//! Times whole runs of `longhaulctl review --all`, on copies of files of this project.
//!
//! Run it with `cargo bench --bench review`.

#[expect(dead_code, reason = "it weighs no daemon")]
mod rig;

use std::process::ExitCode;
use std::time::Instant;

use nix::sys::resource::{UsageWho, getrusage};
use rig::{Bench, Fallible, Figure};

const ROUNDS: usize = 7;
const SAMPLES: [(&str, &str); 4] = [
    ("rs", include_str!("../../daemon/world/system/src/private.rs")),
    ("rs", include_str!("../../daemon/engine/src/services/agents.rs")),
    ("ts", include_str!("../../client/setup/pi/tools.ts")),
    ("py", include_str!("../hosts/model_server.py")),
];

/// So that their imports resolve.
const BESIDE: [(&str, &str); 5] = [
    (
        "Cargo.toml",
        "[dependencies]\nnix = '1'\nlonghaul-store = '1'\nlonghaul-system = '1'\nparking_lot = '1'",
    ),
    ("package.json", "{}"),
    ("src/installation.ts", ""),
    ("src/link.ts", ""),
    ("src/apis.py", ""),
];

fn main() -> Fallible<ExitCode> {
    let [small, tenth, large] = [40, 150, 1500].map(project);
    let (small, tenth, large) = (small?, tenth?, large?);
    println!(
        "The mean file has {} bytes.\n",
        SAMPLES.iter().map(|(_, text)| text.len()).sum::<usize>() / SAMPLES.len()
    );
    large.report(|large| -> Fallible<Vec<Figure>> {
        let cold = |bench: &Bench| {
            bench.median(|| {
                _ = std::fs::remove_dir_all(bench.home.path().join("longhaul"));
                Ok(())
            })
        };
        let (of_small, of_tenth, of_large) = (cold(&small)?, cold(&tenth)?, cold(large)?);
        let changed = large.project.join("src/part0/file0.rs");
        let warm =
            large.median(|| Ok(std::fs::write(&changed, std::fs::read_to_string(&changed)? + "\n")?))?;
        let peak = getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() as f64
            * if cfg!(target_os = "macos") { 1e-6 } else { 1024e-6 };
        Ok(vec![
            ("40 files cold, in ms", of_small, 80.0),
            ("1,500 files cold, in ms", of_large, 1000.0),
            ("1,500 files after one change, in ms", warm, 100.0),
            ("1,500 files, in times 150", of_large / of_tenth, 12.0),
            ("the peak of memory, in MB", peak, 150.0),
        ])
    })
}

fn project(files: usize) -> Fallible<Bench> {
    let bench = Bench::new(1)?;
    for (number, (ending, text)) in SAMPLES.iter().cycle().take(files).enumerate() {
        let folder = bench.project.join(format!("src/part{}", number / 20));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("file{number}.{ending}")), renamed(text, number))?;
    }
    BESIDE.iter().try_for_each(|(path, text)| std::fs::write(bench.project.join(path), text))?;
    bench.commit()?;
    Ok(bench)
}

/// With names of its own for all that it calls, so that no file is a copy of another.
fn renamed(text: &str, number: usize) -> String {
    let piece = |piece: &str| match piece
        .strip_suffix('(')
        .filter(|start| start.ends_with(char::is_alphabetic) && !start.ends_with("pub"))
    {
        Some(start) => format!("{start}{number}("),
        None => piece.to_owned(),
    };
    text.split_inclusive('(').map(piece).collect::<String>().replace("\"./", "\"../")
}

impl Bench {
    /// In milliseconds.
    fn median(&self, prepare: impl Fn() -> Fallible<()>) -> Fallible<f64> {
        let mut times = Vec::new();
        for _ in 0..ROUNDS {
            prepare()?;
            let began = Instant::now();
            let output =
                self.output_of(env!("CARGO_BIN_EXE_longhaulctl"), &["review", "--all", "--json"], "")?;
            times.push(began.elapsed().as_secs_f64() * 1000.0);
            if !String::from_utf8(output.stdout)?.contains(r#""status": "complete""#) {
                return Err("the scan was not complete".into());
            }
        }
        times.sort_by(f64::total_cmp);
        Ok(times[ROUNDS / 2])
    }
}
