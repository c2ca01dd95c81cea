//! Git's configuration and index, a language server's frames, and an experiment's expressions and answers.
#![no_main]

// Their crates keep these readers private, so they are built in here.
#[path = "../../../daemon/world/git/src/config_syntax.rs"]
mod config_syntax;
#[path = "../../../client/tools/evidence/src"]
#[expect(dead_code)]
mod evidence {
    pub mod diagnostic;
}
#[path = "../../../client/tools/evidence/src/server/frames.rs"]
mod frames;
#[path = "../../../client/tools/evidence/src/server/error.rs"]
#[expect(dead_code)]
mod server_error;
use evidence::diagnostic;
use server_error::ServerError;

use std::fs;
use std::sync::LazyLock;
use std::time::Instant;

use longhaul_experiments::{ComparisonStatus, Experiment, read_alive2};
use longhaul_fuzz::{parts, scratch, with_text};
use longhaul_git::index::Index;
use longhaul_git::{Git, WorkTree};

static TREE: LazyLock<WorkTree> = LazyLock::new(|| {
    let git = std::process::Command::new("git").args(["init", "-q"]).arg(scratch()).status();
    assert!(git.unwrap().success());
    WorkTree::open(scratch(), scratch()).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, |text| {
    config_syntax::parse(text);
    check_frame(input);
    check_experiment(text);
    if input.starts_with(b"DIRC") {
        let git = Git { tree: &TREE, home: scratch(), deadline: Instant::now() };
        fs::write(scratch().join(".git/index"), input).unwrap();
        // With no time left, git is not waited for when our own reading fails.
        _ = Index::read(git);
    }
}));

fn check_frame(bytes: &[u8]) {
    if let Ok(Some((message, length))) = frames::first(bytes) {
        assert!(matches!(frames::first(&bytes[..length - 1]), Ok(None)), "a part was taken for the whole");
        assert!(frames::first(&frames::frame(&message)).unwrap().is_some());
    }
}

fn check_experiment(text: &str) {
    let [left, right, domain, answer] = parts(text);
    read_alive2(answer);
    let words = |domain: &str| domain.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    if let Ok(experiment) = Experiment::read(left, right, &words(domain)) {
        experiment.smt_script();
        experiment.read_solver(answer);
    }
    // A large domain is slow by design, so only this one is searched.
    if let Ok(same) = Experiment::read(left, left, &words("x=-9223372036854775808,-1,0,64 y=-2..2 p=bool")) {
        assert_eq!(same.compare().status, ComparisonStatus::Verified);
    }
}
