//! Is it a daemon that nobody notices? Times whole hook processes against an empty Rust program, in a quiet,
//! an old, a busy, a crowded and a cold daemon, and weighs the daemon at rest.
//!
//! `cargo bench --bench hook [-- PART...]` runs every part, or those that are named. What is compared is run in
//! turn within each round, so that a busy machine slows all of it alike. It fails when a figure is over its budget.

mod agent;
mod instructions;
mod lasting;
mod loads;
mod peers;
mod quiet;
#[path = "../rig.rs"]
mod rig;
mod timing;

use std::process::ExitCode;

use rig::{Bench, Fallible, Figure};

const REPOSITORY_FILES: usize = 500;

type Part = fn(&Bench) -> Fallible<Vec<Figure>>;

const PARTS: [(&str, Part); 8] = [
    ("mix", quiet::mix),
    ("sizes", quiet::sizes),
    ("peers", peers::compare),
    ("instructions", instructions::count),
    ("loads", loads::beside_slow_work),
    ("crowd", loads::crowd),
    ("age", lasting::old_session),
    ("rest", lasting::many_sessions),
];

fn main() -> Fallible<ExitCode> {
    let named: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let Some(unknown) = named.iter().find(|name| PARTS.iter().all(|part| part.0 != *name)) {
        return Err(
            format!("there is no part {unknown}; the parts are {:?}", PARTS.map(|part| part.0)).into()
        );
    }
    let mut outcome = ExitCode::SUCCESS;
    for (name, part) in
        PARTS.iter().filter(|part| named.is_empty() || named.iter().any(|name| name == part.0))
    {
        println!("\n== {name}");
        let reported =
            Bench::new(REPOSITORY_FILES)?.report(part).inspect_err(|error| println!("It failed: {error}"));
        if reported.ok() != Some(ExitCode::SUCCESS) {
            outcome = ExitCode::FAILURE;
        }
    }
    Ok(outcome)
}
