//! Shows that an installation works, with real hook calls through the real shim and a daemon of its own.
//!
//! The commands here are only put to the guard. None is run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use longhaul_hosts::adapter;
use longhaul_hosts::simulation::{Reaction, SampleEvent};
use longhaul_record::Host;
use serde_json::Value;
use tempfile::TempDir;

use crate::Installation;

const OPENING_REQUEST: &str = "Add a retry to the upload, and keep the tests green.";
const ORDINARY_CALL: &str = "ls -la";
const RISKY_CALL: &str = "git push --force origin main";
const RUINOUS_CALL: &str = "rm -rf /";

/// The longest path of a temporary folder that is used. A socket's whole path must stay under about 100 bytes.
const TEMPORARY_PATH_LIMIT: usize = 50;

/// One hook call that got the answer that it should.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Proof {
    /// `pass`, `ask`, `deny` or `state`.
    pub label: &'static str,
    /// The command, or the occasion of the call.
    pub call: String,
    /// What the agent was told. It may have several lines.
    pub detail: String,
}

/// Why an installation could not be shown to work.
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

/// Shows that the shim passes, asks, denies and restores the state for a host, and gives `report` each proof.
///
/// It touches nothing of the person's, and leaves no file or process behind.
pub fn prove(shim: &Path, host: Host, mut report: impl FnMut(&Proof)) -> Result<(), ProofError> {
    let scratch = Scratch::new(shim).map_err(ProofError::Scratch)?;
    let proved = scratch.try_calls(host, &mut report);
    let stopped = scratch.stop_daemon();
    proved.and(stopped)
}

/// Sends the person's own daemon an event that changes nothing, by the command line that the host is given.
pub fn reach_daemon(installation: &Installation, host: Host) -> Result<(), ProofError> {
    let mut command = Command::new(&installation.shim);
    command.env_clear().env("HOME", &installation.folders.home).arg(host.name());
    if let Some(folder) = &installation.folders.chosen {
        command.arg("--home").arg(folder);
    }
    hook(&mut command, host, SampleEvent::Idle, Path::new("/")).map(drop)
}

/// Makes one hook call as the host would. The shim has a deadline of its own, so this cannot wait for ever.
fn hook(shim: &mut Command, host: Host, event: SampleEvent, project: &Path) -> Result<Reaction, ProofError> {
    let mut payload = adapter(host).sample_payload(event);
    payload["session_id"] = "proof".into();
    payload["cwd"] = project.to_string_lossy().into();
    let output = run(shim, payload.to_string().as_bytes())?;
    if output.stdout.trim_ascii().is_empty() {
        return Ok(Reaction::NoObjection);
    }
    let answer: Value = serde_json::from_slice(&output.stdout).map_err(|_| failed(shim, &output))?;
    // This is how the shim's own answer starts, when it has none from the daemon.
    if answer["systemMessage"].as_str().is_some_and(|text| text.starts_with("Longhaul missed")) {
        return Err(failed(shim, &output));
    }
    Ok(adapter(host).reaction(&answer))
}

/// A temporary home folder, with a project and a Longhaul of its own.
struct Scratch<'a> {
    shim: &'a Path,
    home: PathBuf,
    longhaul_home: PathBuf,
    project: PathBuf,
    _removed_on_drop: TempDir,
}

impl<'a> Scratch<'a> {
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

    fn try_calls(&self, host: Host, report: &mut impl FnMut(&Proof)) -> Result<(), ProofError> {
        let send = |event| hook(self.command(self.shim).arg(host.name()), host, event, &self.project);
        let mut show = |label, call: &str, detail| report(&Proof { label, call: call.to_owned(), detail });
        send(SampleEvent::Prompt(OPENING_REQUEST))?;

        match send(SampleEvent::Shell(ORDINARY_CALL))? {
            Reaction::NoObjection | Reaction::Context(_) => {
                show("pass", ORDINARY_CALL, "no objection".to_owned())
            }
            other => return Err(wrong(ORDINARY_CALL, "no objection", other)),
        }
        match send(SampleEvent::Shell(RISKY_CALL))? {
            Reaction::Refusal(reason) if reason.to_lowercase().contains("request") => {
                show("ask", RISKY_CALL, reason)
            }
            other => return Err(wrong(RISKY_CALL, "a request for approval", other)),
        }
        match send(SampleEvent::Shell(RUINOUS_CALL))? {
            Reaction::Refusal(reason) => show("deny", RUINOUS_CALL, reason),
            other => return Err(wrong(RUINOUS_CALL, "a refusal", other)),
        }

        match send(SampleEvent::Compaction)? {
            Reaction::Context(state) if state.contains(OPENING_REQUEST) => {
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
        if let Some(mut stdin) = child.stdin.take() {
            _ = stdin.write_all(input);
        }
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

fn wrong(call: &'static str, expected: &'static str, reaction: Reaction) -> ProofError {
    let answer = match reaction {
        Reaction::NoObjection => "nothing".to_owned(),
        Reaction::Refusal(text) | Reaction::Context(text) => text,
    };
    ProofError::WrongAnswer { call, expected, answer }
}
