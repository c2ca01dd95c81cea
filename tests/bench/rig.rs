//! A scratch home with a repository and a Longhaul of its own, for the benchmarks.

use std::error::Error;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};
use std::time::Instant;

pub(crate) type Fallible<T> = Result<T, Box<dyn Error>>;
/// Its name, what was measured, and its budget.
pub(crate) type Figure = (&'static str, f64, f64);

const WARM_UP: usize = 50;

pub(crate) struct Bench {
    pub(crate) home: tempfile::TempDir,
    pub(crate) project: PathBuf,
}

impl Bench {
    pub(crate) fn new(files: usize) -> Fallible<Self> {
        let home = tempfile::tempdir()?;
        let bench = Self { project: home.path().join("project"), home };
        for number in 0..files {
            let folder = bench.project.join(format!("src/part{}", number % 100));
            std::fs::create_dir_all(&folder)?;
            std::fs::write(folder.join(format!("file{number}.rs")), number.to_string())?;
        }
        bench.run("git", &["init", "-q"], "")?;
        bench.commit()?;
        Ok(bench)
    }

    pub(crate) fn commit(&self) -> Fallible<()> {
        ["add -A", "-c user.name=dev -c user.email=dev@example.com commit -qm files"].iter().try_for_each(
            |arguments| self.run("git", &arguments.split(' ').collect::<Vec<_>>(), "").map(drop),
        )
    }

    /// It fails when a figure is over its budget.
    pub(crate) fn report(&self, measure: impl FnOnce(&Self) -> Fallible<Vec<Figure>>) -> Fallible<ExitCode> {
        let figures = measure(self);
        self.run(env!("CARGO_BIN_EXE_longhaulctl"), &["daemon", "stop"], "")?;
        let mut is_within_budget = true;
        for (name, figure, budget) in figures? {
            println!("{name:<64} {figure:>6.2}   budget {budget}");
            is_within_budget &= figure <= budget;
        }
        Ok(if is_within_budget { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    pub(crate) fn resident_megabytes(&self) -> Fallible<f64> {
        let status: serde_json::Value =
            serde_json::from_str(&self.run(env!("CARGO_BIN_EXE_longhaulctl"), &["status", "--json"], "")?)?;
        let kibibytes: f64 = self
            .run("ps", &["-o", "rss=", "-p", &status["daemon"]["pid"].to_string()], "")?
            .trim()
            .parse()?;
        Ok(kibibytes * 1024.0 / 1e6)
    }

    pub(crate) fn run(
        &self,
        program: impl AsRef<OsStr>,
        arguments: &[&str],
        input: &str,
    ) -> Fallible<String> {
        let output = self.output_of(&program, arguments, input)?;
        match output.status.success() {
            true => Ok(String::from_utf8(output.stdout)?),
            false => Err(format!("{} ended with {}", Path::new(&program).display(), output.status).into()),
        }
    }

    pub(crate) fn output_of(
        &self,
        program: impl AsRef<OsStr>,
        arguments: &[&str],
        input: &str,
    ) -> Fallible<Output> {
        let mut command = Command::new(program);
        command
            .args(arguments)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", self.home.path())
            .env("LONGHAUL_HOME", self.home.path().join("longhaul"));
        let mut child =
            command.current_dir(&self.project).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        // The empty program ends without reading.
        _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        Ok(child.wait_with_output()?)
    }
}

/// In milliseconds.
pub(crate) fn medians<const N: usize>(
    rounds: usize,
    jobs: [&dyn Fn() -> Fallible<String>; N],
) -> Fallible<[f64; N]> {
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
