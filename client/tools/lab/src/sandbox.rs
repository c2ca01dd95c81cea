//! Runs a command under bubblewrap. There is no other way to run one here.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use longhaul_record::Redacted;
use longhaul_system::runner::{Invocation, RunError};
use nix::poll::{PollFd, PollFlags, poll};
use serde::{Deserialize, Serialize};

use crate::toolchains::{CACHES_IN_MODULES, Toolchains};
use crate::{Lab, LabError, Result, refuse};

pub(crate) const HOME: &str = "/home/sandbox";
pub(crate) const SYSTEM: [&str; 6] = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
/// What programs need of `/etc` to start, and to find `localhost`.
const SETTINGS: [&str; 9] = [
    "alternatives",
    "group",
    "hosts",
    "ld.so.cache",
    "ld.so.conf",
    "ld.so.conf.d",
    "localtime",
    "nsswitch.conf",
    "passwd",
];
const ISOLATION: [&str; 7] = [
    "--unshare-all",
    "--unshare-user",
    "--die-with-parent",
    "--new-session",
    "--clearenv",
    "--cap-drop",
    "ALL",
];
const OUTPUT_LIMIT: usize = 16 << 20;
const PROBE_PATIENCE: Duration = Duration::from_secs(20);
const LOOK_EVERY_MILLISECONDS: u16 = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Passed,
    Failed,
    TimedOut,
    TooMuchOutput,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Ending,
    pub exit_code: Option<i32>,
    pub milliseconds: u64,
    /// Its end.
    pub output: Redacted,
}

impl Ending {
    pub fn name(self) -> &'static str {
        ["passed", "failed", "timed-out", "too-much-output"][self as usize]
    }
}

impl Lab<'_> {
    /// Why no sandbox can be had, if none can.
    pub(crate) fn obstacle(&self, empty: &Path) -> Result<Option<String>> {
        if !cfg!(target_os = "linux") {
            return Ok(Some("The sandbox needs Linux.".into()));
        }
        Ok(match self.probe(empty, &Toolchains::default()) {
            Ok(outcome) if outcome.status == Ending::Passed => None,
            Ok(outcome) => Some(format!(
                "Bubblewrap cannot make a sandbox here, which needs user namespaces: {}",
                outcome.output.one_line(300)
            )),
            Err(LabError::Refused(why)) => Some(why),
            Err(error) => return Err(error),
        })
    }

    /// Test runners make caches in `node_modules`. Where overlays work, those that are not there yet get a place too.
    pub(crate) fn make_room_for_caches(
        &self,
        tools: Toolchains,
        work: &Path,
        copy: &Path,
    ) -> Result<Toolchains> {
        let modules = tools.dependencies.iter().filter(|folder| folder.ends_with("node_modules"));
        let caches: Vec<_> =
            modules.flat_map(|folder| CACHES_IN_MODULES.map(|cache| folder.join(cache))).collect();
        if caches == tools.scratch {
            return Ok(tools);
        }
        let skeleton = work.join("skeleton");
        CACHES_IN_MODULES.iter().try_for_each(|cache| std::fs::create_dir_all(skeleton.join(cache)))?;
        let roomy = Toolchains { skeleton: Some(skeleton), scratch: caches, ..tools.clone() };
        Ok(if self.probe(copy, &roomy)?.status == Ending::Passed { roomy } else { tools })
    }

    fn probe(&self, copy: &Path, tools: &Toolchains) -> Result<Outcome> {
        self.run_within(&["/bin/sh", "-c", ":"].map(str::to_owned), copy, tools, PROBE_PATIENCE, 300)
    }

    /// `copy` is the only real folder that it can write, and stands at the project's own path.
    pub(crate) fn run_sandboxed(
        &self,
        command: &[String],
        copy: &Path,
        tools: &Toolchains,
        kept: usize,
    ) -> Result<Outcome> {
        self.run_within(command, copy, tools, self.config.lab.timeout, kept)
    }

    fn run_within(
        &self,
        command: &[String],
        copy: &Path,
        tools: &Toolchains,
        patience: Duration,
        kept: usize,
    ) -> Result<Outcome> {
        let (began, arguments) = (Instant::now(), self.arguments(command, copy, tools));
        let run = Invocation {
            program: "bwrap",
            arguments: &arguments.iter().map(OsString::as_os_str).collect::<Vec<_>>(),
            folder: Path::new("/"),
            variables: &[],
            deadline: began + patience,
            output_limit: OUTPUT_LIMIT,
        };
        let (mut running, pipes) = run.open().or_else(|error| match error {
            RunError::NotInstalled => refuse("Bubblewrap (`bwrap`) is not installed."),
            error => refuse(format!("Bubblewrap {error}.")),
        })?;
        drop(pipes.input);
        let (mut open, mut output, mut chunk) =
            (vec![pipes.output, pipes.errors], Vec::new(), vec![0; 64 << 10]);
        let (status, exit_code) = loop {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return Err(LabError::Cancelled);
            }
            if began.elapsed() > patience {
                break (Ending::TimedOut, None);
            }
            if output.len() > OUTPUT_LIMIT {
                break (Ending::TooMuchOutput, None);
            }
            if open.is_empty()
                && let Some(status) = running.ended()?
            {
                break (if status.success() { Ending::Passed } else { Ending::Failed }, status.code());
            }
            let mut watched: Vec<_> =
                open.iter().map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN)).collect();
            // A signal ends the wait early, and is seen at the top.
            _ = poll(&mut watched, if open.is_empty() { 1 } else { LOOK_EVERY_MILLISECONDS });
            if let Some(ready) = watched.iter().position(|pipe| pipe.any().unwrap_or(true)) {
                match open[ready].read(&mut chunk)? {
                    0 => drop(open.remove(ready)),
                    count => output.extend_from_slice(&chunk[..count]),
                }
            }
        };
        // The cut comes after the redaction, so that it cannot split a secret.
        let end = String::from_utf8_lossy(&output[output.len().saturating_sub(kept + (64 << 10))..]);
        let text = Redacted::new(&longhaul_record::text::without_colours(&end));
        Ok(Outcome {
            status,
            exit_code,
            milliseconds: began.elapsed().as_millis() as u64,
            output: text.part(text.len().saturating_sub(kept)..text.len()),
        })
    }

    fn arguments(&self, command: &[String], copy: &Path, tools: &Toolchains) -> Vec<OsString> {
        let mut words: Vec<OsString> = ISOLATION
            .into_iter()
            .chain([
                "--hostname",
                "lab",
                "--proc",
                "/proc",
                "--dev",
                "/dev",
                "--tmpfs",
                "/tmp",
                "--tmpfs",
                HOME,
            ])
            .map(OsString::from)
            .collect();
        let mut add = |option: &str, values: &[&dyn AsRef<OsStr>]| {
            words.extend(
                [option.into()].into_iter().chain(values.iter().map(|value| value.as_ref().to_owned())),
            )
        };
        for folder in SYSTEM {
            match Path::new(folder).read_link() {
                Ok(target) => add("--symlink", &[&target, &folder]),
                Err(_) => add("--ro-bind-try", &[&folder, &folder]),
            }
        }
        SETTINGS
            .map(|name| Path::new("/etc").join(name))
            .iter()
            .for_each(|file| add("--ro-bind-try", &[file, file]));
        tools.mounts.iter().for_each(|(place, source)| add("--ro-bind", &[source, place]));
        tools.links.iter().for_each(|(link, target)| add("--symlink", &[target, link]));
        let is_shown = |own: &Path| {
            tools
                .mounts
                .values()
                .map(|source| source.as_path())
                .chain(SYSTEM.map(Path::new))
                .any(|source| own.starts_with(source))
        };
        self.hidden.iter().filter(|own| own.exists() && is_shown(own)).for_each(|own| add("--tmpfs", &[own]));
        add("--bind", &[&copy, &self.root]);
        for folder in &tools.dependencies {
            match tools.skeleton.as_ref().filter(|_| folder.ends_with("node_modules")) {
                Some(skeleton) => {
                    add("--overlay-src", &[skeleton]);
                    add("--overlay-src", &[folder]);
                    add("--ro-overlay", &[folder]);
                }
                None => add("--ro-bind", &[folder, folder]),
            }
        }
        tools.scratch.iter().for_each(|folder| add("--tmpfs", &[folder]));
        add("--remount-ro", &[&"/"]);
        add("--chdir", &[&self.root]);
        let search_path = std::env::join_paths(&tools.search_path).unwrap_or_default();
        for (name, value) in
            [("HOME", HOME.into()), ("PATH", search_path), ("LANG", "C.UTF-8".into()), ("CI", "1".into())]
                .iter()
                .chain(&tools.variables)
        {
            add("--setenv", &[name, value]);
        }
        words.into_iter().chain(["--".into()]).chain(command.iter().map(OsString::from)).collect()
    }
}
