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

use crate::toolchains::{CACHES_IN_MODULES, HOME, SYSTEM, Toolchains};
use crate::{Lab, LabError, Result, refuse};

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

/// How a command in the sandbox ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CheckStatus {
    Passed,
    Failed,
    TimedOut,
    TooMuchOutput,
}

/// One run of a command in the sandbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckOutput {
    pub status: CheckStatus,
    pub exit_code: Option<i32>,
    pub milliseconds: u64,
    /// The end of what it printed.
    pub output: Redacted,
}

impl Lab<'_> {
    /// Refuses, with the reason, if no sandbox can be made here. It tries one out on the folder `empty`.
    pub(crate) fn require_sandbox(&self, empty: &Path) -> Result<()> {
        if !cfg!(target_os = "linux") {
            return refuse("The sandbox needs Linux.");
        }
        let outcome = self.probe(empty, &Toolchains::default())?;
        if outcome.status != CheckStatus::Passed {
            let why = outcome.output.one_line(300);
            return refuse(format!(
                "Bubblewrap cannot make a sandbox here, which needs user namespaces: {why}"
            ));
        }
        Ok(())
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
        Ok(if self.probe(copy, &roomy)?.status == CheckStatus::Passed { roomy } else { tools })
    }

    fn probe(&self, copy: &Path, tools: &Toolchains) -> Result<CheckOutput> {
        self.run_within(&["/bin/sh", "-c", ":"].map(str::to_owned), copy, tools, PROBE_PATIENCE, 300)
    }

    /// Runs a command, and keeps the last `kept` bytes of its output. `copy` is mounted at the project's own path, and
    /// is the only real folder that it can write.
    pub(crate) fn run_sandboxed(
        &self,
        command: &[String],
        copy: &Path,
        tools: &Toolchains,
        kept: usize,
    ) -> Result<CheckOutput> {
        self.run_within(command, copy, tools, self.config.lab.timeout, kept)
    }

    fn run_within(
        &self,
        command: &[String],
        copy: &Path,
        tools: &Toolchains,
        patience: Duration,
        kept: usize,
    ) -> Result<CheckOutput> {
        let began = Instant::now();
        let arguments = self.arguments(command, copy, tools);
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
        let mut open = vec![pipes.output, pipes.errors];
        let (mut output, mut chunk) = (Vec::new(), vec![0; 64 << 10]);
        let (status, exit_code) = loop {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return Err(LabError::Cancelled);
            }
            if began.elapsed() > patience {
                break (CheckStatus::TimedOut, None);
            }
            if output.len() > OUTPUT_LIMIT {
                break (CheckStatus::TooMuchOutput, None);
            }
            if open.is_empty()
                && let Some(status) = running.ended()?
            {
                break (
                    if status.success() { CheckStatus::Passed } else { CheckStatus::Failed },
                    status.code(),
                );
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
        Ok(CheckOutput {
            status,
            exit_code,
            milliseconds: began.elapsed().as_millis() as u64,
            output: text.part(text.len().saturating_sub(kept)..text.len()),
        })
    }

    fn arguments(&self, command: &[String], copy: &Path, tools: &Toolchains) -> Vec<OsString> {
        let mut words = Vec::from(ISOLATION.map(OsString::from));
        let mut add = |option: &str, values: &[&dyn AsRef<OsStr>]| {
            words.push(option.into());
            words.extend(values.iter().map(|value| value.as_ref().to_owned()));
        };
        add("--hostname", &[&"lab"]);
        add("--proc", &[&"/proc"]);
        add("--dev", &[&"/dev"]);
        add("--tmpfs", &[&"/tmp"]);
        add("--tmpfs", &[&HOME]);
        for folder in SYSTEM {
            match Path::new(folder).read_link() {
                Ok(target) => add("--symlink", &[&target, &folder]),
                Err(_) => add("--ro-bind-try", &[&folder, &folder]),
            }
        }
        for file in SETTINGS.map(|name| Path::new("/etc").join(name)) {
            add("--ro-bind-try", &[&file, &file]);
        }
        for (place, source) in &tools.mounts {
            add("--ro-bind", &[source, place]);
        }
        for (link, target) in &tools.links {
            add("--symlink", &[target, link]);
        }
        let is_shown = |own: &Path| {
            tools.mounts.values().any(|source| own.starts_with(source))
                || SYSTEM.iter().any(|folder| own.starts_with(folder))
        };
        for own in self.hidden.iter().filter(|own| own.exists() && is_shown(own)) {
            add("--tmpfs", &[own]);
        }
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
        for folder in &tools.scratch {
            add("--tmpfs", &[folder]);
        }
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
