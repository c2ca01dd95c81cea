//! `longhaulctl`: the person's command.
//!
//! Internal to Longhaul; not a public API.

mod access;
mod arguments;
mod commands;
mod health;
mod link;
mod project;
mod project_config;
mod screen;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::Parser;
use link::Link;
use longhaul_connect::CallError;
pub use longhaul_setup::Templates;
use tonic::Code;

/// How a command ended, when it did not fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Ending {
    /// It exits with 0.
    Done,
    /// It exits with 1, for a refusal or for findings.
    No,
}

impl Ending {
    fn done_if(succeeded: bool) -> Self {
        if succeeded { Self::Done } else { Self::No }
    }
}

/// The person asked for something that makes no sense. The command exits with 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misuse(String);

type Outcome = anyhow::Result<Ending>;

/// Runs the command that the program's arguments name, and returns its exit status.
pub fn main(templates: Templates) -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let error = match run(command, json, templates) {
        Ok(Ending::Done) => return ExitCode::SUCCESS,
        Ok(Ending::No) => return ExitCode::FAILURE,
        Err(error) => error,
    };
    // Whoever reads our output has seen enough, as with `| head`.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    screen::detail(&format!("longhaulctl: {}\n", screen::lines(&format!("{error:#}"))));
    let is_misuse = error.is::<Misuse>()
        || matches!(error.downcast_ref(), Some(longhaul_lab::LabError::Misuse(_)))
        || matches!(error.downcast_ref(), Some(longhaul_review::ReviewError::Misuse(_)))
        || matches!(error.downcast_ref(), Some(CallError::Refused(status)) if status.code() == Code::InvalidArgument);
    ExitCode::from(if is_misuse { 2 } else { 1 })
}

fn run(command: Command, json: bool, templates: Templates) -> Outcome {
    use commands::{
        check, checkpoints, daemon, doctor, goal, grants, lab, manual, mcp, memory, passphrase, purge,
        recall, redact, replay, report, review, rules, savings, session, setup, status, trust, undo,
    };
    let link = || Link::open(json);
    match command {
        Command::Setup { hosts, yes, no_service } => {
            setup::setup(&link()?, &hosts, yes, (!no_service).then_some(templates))
        }
        Command::Doctor => doctor::doctor(&link()?, templates),
        Command::Uninstall { hosts, yes } => setup::uninstall(&link()?, &hosts, yes),
        Command::Status { all } => status::status(&link()?, all),
        Command::Daemon { action } => daemon::run(&link()?, action),
        Command::Check(asked) => check::check(&link()?, asked),
        Command::Replay(asked) => replay::replay(&link()?, &asked),
        Command::Savings { session } => savings::savings(&link()?, session.id),
        Command::Recall(asked) => recall::recall(&link()?, asked),
        Command::Checkpoints(asked) => checkpoints::list(&link()?, asked),
        Command::Diff(asked) => checkpoints::diff(&link()?, asked),
        Command::Undo(asked) => undo::undo(&link()?, asked),
        Command::Purge { checkpoints: true, yes, .. } => purge::checkpoints(&link()?, yes),
        Command::Purge { session, string, yes, .. } => purge::purge(&link()?, session, string, yes),
        Command::Report => report::report(&link()?),
        Command::Pending { session } => grants::pending(&link()?, session.id),
        Command::Approve(asked) => grants::approve(&link()?, &asked),
        Command::Refuse { id, note } => grants::refuse(&link()?, id, note),
        Command::Grants { session } => grants::list(&link()?, session.id),
        Command::Revoke { id, session, .. } => grants::revoke(&link()?, id, session.id),
        Command::Rules { action, session } => rules::rules(&link()?, action, session.id),
        Command::Goal(asked) => goal::goal(&link()?, asked),
        Command::Memory { action } => memory::memory(&link()?, action),
        Command::Review(asked) => review::review(&link()?, asked),
        Command::Lab { action } => lab::lab(&link()?, action),
        Command::Level { level, session } => session::level(&link()?, level, session.id),
        Command::Taint { action, session } => session::taint(&link()?, action, session.id),
        Command::Trust { folder, withdraw, yes } => trust::trust(&link()?, folder, withdraw, yes),
        Command::Log { session, stopped, limit } => session::log(&link()?, session.id, stopped, limit),
        Command::State { session } => session::state(&link()?, session.id),
        Command::Passphrase { action } => passphrase::run(&link()?, action),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { folder } => manual::pages(folder.as_deref()),
        Command::Mcp => mcp::serve(),
        Command::Redact => redact::redact(),
    }
}
