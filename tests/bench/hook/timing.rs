//! Times, and the empty program that they are held against.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use crate::rig::{Bench, Fallible};

/// In milliseconds.
#[derive(Default)]
pub(crate) struct Times(pub(crate) Vec<f64>);

impl Times {
    pub(crate) fn take<T>(&mut self, job: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
        let began = Instant::now();
        let result = job();
        self.0.push(began.elapsed().as_secs_f64() * 1000.0);
        result
    }

    pub(crate) fn median(&self) -> f64 {
        self.percentile(50)
    }

    /// Not a number, and so over any budget, if nothing was timed.
    pub(crate) fn percentile(&self, rank: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len().saturating_sub(1) * rank / 100).copied().unwrap_or(f64::NAN)
    }
}

pub(crate) fn empty_program(bench: &Bench) -> Fallible<PathBuf> {
    let program = bench.home.path().join("empty");
    std::fs::write(program.with_extension("rs"), "fn main() {}")?;
    let mut compiler = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    compiler.args(["-O", "-Clto", "-Cstrip=symbols", "-o"]).arg(&program).arg(program.with_extension("rs"));
    if compiler.status()?.success() { Ok(program) } else { Err("cannot build the empty program".into()) }
}
