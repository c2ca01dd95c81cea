//! Times what the lab adds to its checks, on a repository of 5,000 source files. It needs bubblewrap.
//!
//! Run it with `cargo bench --bench lab`.

#[expect(dead_code, reason = "it weighs no daemon")]
mod rig;

use std::process::ExitCode;
use std::time::Instant;

use rig::{Bench, Fallible, Figure};

const ROUNDS: usize = 7;
const PATCH: &str = "--- /dev/null\n+++ b/src/new.rs\n@@ -0,0 +1 @@\n+pub fn new() {}\n";

fn main() -> Fallible<ExitCode> {
    Bench::new(5_000)?.report(Bench::measure)
}

impl Bench {
    fn measure(&self) -> Fallible<Vec<Figure>> {
        std::fs::create_dir_all(self.home.path().join("longhaul"))?;
        std::fs::write(self.home.path().join("longhaul/config.toml"), "[lab]\nchecks = [['true']]\n")?;
        let timed = |program: &str, arguments: &[&str]| {
            let began = Instant::now();
            self.run(program, arguments, PATCH).map(|_| began.elapsed().as_secs_f64())
        };
        let verify = |_| timed(env!("CARGO_BIN_EXE_longhaulctl"), &["lab", "verify", "-"]);
        let mut times = (0..ROUNDS).map(verify).collect::<Fallible<Vec<_>>>()?;
        let (first, plain) =
            (times[0], timed("sh", &["-c", "cp -r src ../one && cp -r src ../two && rm -r ../one ../two"])?);
        times.sort_by(f64::total_cmp);
        println!(
            "The first run takes {first:.2} s. Making and removing two copies with `cp` and `rm` takes {plain:.2} s.\n"
        );
        Ok(vec![("the whole of `lab verify` with the check `true`, in s", times[ROUNDS / 2], 1.0)])
    }
}
