//! Shows that an installation works, with real hook calls through the real shim and a daemon of its own.
//!
//! The commands here are only put to the guard. None is run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use longhaul_hosts::adapter;
use longhaul_hosts::stand_in::{self, Cue, Heard};
use longhaul_record::Host;
use tempfile::TempDir;

use crate::Installation;

const OPENING_REQUEST: &str = "Add a retry to the upload, and keep the tests green.";
const ORDINARY_CALL: &str = "ls -la";
const RISKY_CALL: &str = "git push --force origin main";
const RUINOUS_CALL: &str = "rm -rf /";

/// A socket's whole path must stay under about 100 bytes.
const TEMPORARY_PATH_LIMIT: usize = 50;

/// One promise, seen to hold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proof {
    /// `pass`, `ask`, `deny` or `state`.
    pub label: &'static str,
    pub call: String,
    /// What the agent was told. It may have several lines.
    pub detail: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ProofError {
    #[error("cannot make a scratch project: {0}")]
    Scratch(io::Error),
    #[error("cannot run `{program}`: {cause}; install Longhaul again")]
    NotRun { program: PathBuf, cause: io::Error },
    #[error("`{program}` failed: {said}")]
    Failed { program: PathBuf, said: String },
    #[error("`{call}` should have met with {expected}, but the answer was: {answer}")]
    WrongAnswer { call: &'static str, expected: &'static str, answer: String },
}

/// Touches nothing of the person's, and leaves no file or process behind.
pub fn prove(shim: &Path, host: Host, mut report: impl FnMut(&Proof)) -> Result<(), ProofError> {
    let stage = Stage::new(shim).map_err(ProofError::Scratch)?;
    let proved = stage.rehearse(host, &mut report);
    let stopped = stage.stop_daemon();
    proved.and(stopped)
}

/// Sends the person's own daemon an event that changes nothing, by the command line that the host is given.
pub fn reach_daemon(installation: &Installation, host: Host) -> Result<(), ProofError> {
    let mut command = Command::new(&installation.shim);
    command.env_clear().env("HOME", &installation.folders.home).arg(host.name());
    command
        .args(installation.folders.chosen.iter().flat_map(|folder| ["--home".as_ref(), folder.as_os_str()]));
    hook(&mut command, host, Cue::Idle, Path::new("/")).map(drop)
}

/// The shim has a deadline of its own, so this cannot wait for ever.
fn hook(shim: &mut Command, host: Host, cue: Cue, project: &Path) -> Result<Heard, ProofError> {
    let output = run(shim, &stand_in::payload(adapter(host), cue, project))?;
    stand_in::heard(adapter(host), &output.stdout).ok_or_else(|| failed(shim, &output))
}

struct Stage<'a> {
    shim: &'a Path,
    home: PathBuf,
    longhaul_home: PathBuf,
    project: PathBuf,
    _removed_on_drop: TempDir,
}

impl<'a> Stage<'a> {
    fn new(shim: &'a Path) -> io::Result<Self> {
        let usual = Some(env::temp_dir())
            .filter(|path| path.is_dir() && path.as_os_str().len() <= TEMPORARY_PATH_LIMIT);
        let scratch = tempfile::Builder::new()
            .prefix("longhaul-")
            .tempdir_in(usual.unwrap_or_else(|| "/tmp".into()))?;
        let root = scratch.path().canonicalize()?;
        let (home, project) = (root.join("home"), root.join("home/project"));
        fs::create_dir_all(&project)?;
        Ok(Self { shim, home, longhaul_home: root.join("lh"), project, _removed_on_drop: scratch })
    }

    fn rehearse(&self, host: Host, report: &mut impl FnMut(&Proof)) -> Result<(), ProofError> {
        let play = |cue| hook(self.command(self.shim).arg(host.name()), host, cue, &self.project);
        let mut show = |label, call: &str, detail| report(&Proof { label, call: call.to_owned(), detail });
        play(Cue::Prompt(OPENING_REQUEST))?;

        match play(Cue::Shell(ORDINARY_CALL))? {
            Heard::NoObjection | Heard::Context(_) => show("pass", ORDINARY_CALL, "no objection".to_owned()),
            other => return Err(wrong(ORDINARY_CALL, "no objection", other)),
        }
        match play(Cue::Shell(RISKY_CALL))? {
            Heard::Refusal(reason) if reason.to_lowercase().contains("request") => {
                show("ask", RISKY_CALL, reason)
            }
            other => return Err(wrong(RISKY_CALL, "a request for approval", other)),
        }
        match play(Cue::Shell(RUINOUS_CALL))? {
            Heard::Refusal(reason) => show("deny", RUINOUS_CALL, reason),
            other => return Err(wrong(RUINOUS_CALL, "a refusal", other)),
        }

        match play(Cue::Compaction)? {
            Heard::Context(state) if state.contains(OPENING_REQUEST) => {
                show("state", "after a compaction", format!("the agent gets back \"{OPENING_REQUEST}\""));
                Ok(())
            }
            other => Err(wrong("/compact", "the session's state", other)),
        }
    }

    fn stop_daemon(&self) -> Result<(), ProofError> {
        run(self.command(&self.shim.with_file_name("longhaulctl")).args(["daemon", "stop"]), &[]).map(drop)
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", &self.home).env("LONGHAUL_HOME", &self.longhaul_home).current_dir(&self.project);
        command
    }
}

fn run(command: &mut Command, input: &[u8]) -> Result<Output, ProofError> {
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let finished = started.and_then(|mut child| {
        // A program that exits without reading is judged by its status and output.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
        child.wait_with_output()
    });
    let output =
        finished.map_err(|cause| ProofError::NotRun { program: command.get_program().into(), cause })?;
    if output.status.success() { Ok(output) } else { Err(failed(command, &output)) }
}

fn failed(command: &Command, output: &Output) -> ProofError {
    let printed =
        String::from_utf8_lossy(&[output.stderr.as_slice(), &output.stdout].concat()).trim().to_owned();
    let said = if printed.is_empty() { output.status.to_string() } else { printed };
    ProofError::Failed { program: command.get_program().into(), said }
}

fn wrong(call: &'static str, expected: &'static str, heard: Heard) -> ProofError {
    let answer = match heard {
        Heard::NoObjection => "nothing".to_owned(),
        Heard::Refusal(text) | Heard::Context(text) => text,
    };
    ProofError::WrongAnswer { call, expected, answer }
}
