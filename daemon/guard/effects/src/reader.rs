//! Walks a shell command as the shell would, without running anything, and notes each effect.
//!
//! Where the shell could go either way, both ways are followed. What cannot be known is a hole in a
//! [`Value`], and reaches the verdict as an unknown target or an unreadable command.

mod actions;
mod arithmetic;
mod braces;
mod builtins;
mod compound;
mod expand;
mod files;
mod flow;
mod glob;
mod invoke;
mod listing;
mod network;
mod parameters;
mod process;
mod redirect;
mod secrets;
mod shell;
mod stored;
mod tracing;
mod unlisted;
mod world;
mod wrappers;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use actions::listing;
pub(crate) use glob::with_holes;
pub(crate) use invoke::{command_line, program_name};
pub(crate) use network::Role;
pub(crate) use process::Process;
pub(crate) use shell::{Machine, Shell, Tracing, tidy};
pub(crate) use stored::{file_of, is_from_build_tool};

use crate::value::{SourceKind, Value};
use crate::{Catalogue, Command, Disk, Effect, Step, Surroundings, Target, harm};

/// Roughly the commands, or hundreds of bytes expanded, that one call may take to read.
const EFFORT_LIMIT: usize = 60_000;
const BYTES_COPIED_PER_EFFORT: usize = 1000;
/// Commands within commands: wrappers, functions, scripts and substitutions together.
const DEPTH_LIMIT: usize = 48;

/// The state of one walk over one call.
pub(crate) struct Reader<'a> {
    catalogue: &'a Catalogue,
    pub(crate) disk: &'a dyn Disk,
    pub(crate) surroundings: &'a Surroundings<'a>,
    steps: Vec<Step>,
    /// The command that new steps belong to.
    command: Arc<Command>,
    /// The programs that are being read, outermost first.
    running: Vec<String>,
    /// The first step of the pipeline that is being read, all of whose commands start at once.
    pipeline_start: Option<usize>,
    made: Made,
    /// The call's commands and their statuses, when those are asked for in place of its effects.
    pub(crate) listing: listing::Listing,
    /// The branch that a work tree has been switched to by an earlier part of the call.
    pub(crate) branches: BTreeMap<PathBuf, Option<String>>,
    /// The addresses of the git remotes that an earlier part of the call has added.
    pub(crate) remotes: BTreeMap<String, String>,
    /// The git aliases that an earlier part of the call has set.
    pub(crate) git_aliases: BTreeMap<String, String>,
    /// The `core.hooksPath` that an earlier part of the call has set.
    pub(crate) git_hooks_folder: Option<String>,
    /// The package scripts that an earlier part of the call has set, by their folder and name.
    pub(crate) package_scripts: BTreeMap<(String, String), String>,
    /// The work done so far, in the units of [`EFFORT_LIMIT`].
    effort: usize,
    effort_limit: usize,
    depth: usize,
    /// How many of the project's own files the reader is inside of. Those are scripts, recipes and package scripts.
    pub(crate) stored_depth: usize,
    /// Hashes of the stored scripts that are being read, outermost first.
    stored_scripts: Vec<u64>,
    /// The reader is in a ready-made script, which is one that was installed or generated. It is read only as far as is
    /// cheap.
    is_in_ready_made: bool,
    /// The shell functions that such a script has defined.
    ready_made_functions: BTreeSet<String>,
    /// The bytes of the Python and JavaScript modules that have been read for an import.
    pub(crate) imported_bytes: usize,
    /// How deep the reader is in Python and JavaScript, through all the scripts that are being read.
    pub(crate) code_depth: usize,
    /// A limit was reached, so some of the call has not been read.
    gave_up: bool,
    /// The code of each trap, with the number of steps before it and the shell that it was set in.
    traps: Vec<(usize, Value, Shell)>,
    /// The call's text holds `kill`, so a list of processes may matter.
    speaks_of_killing: bool,
}

/// What earlier parts of the call have put on the disk.
#[derive(Default)]
struct Made {
    files: BTreeMap<PathBuf, Value>,
    folders: BTreeSet<PathBuf>,
    links: BTreeMap<PathBuf, PathBuf>,
    /// The archive that was unpacked in each folder, which any new file there may have come from.
    unpacked: BTreeMap<PathBuf, Value>,
    temporary_names: usize,
    /// The readers of `>(...)`, by the path that stands for them.
    pipes: BTreeMap<PathBuf, (longhaul_shell::Script, Shell)>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(
        catalogue: &'a Catalogue,
        disk: &'a dyn Disk,
        surroundings: &'a Surroundings<'a>,
    ) -> Self {
        Self {
            catalogue,
            disk,
            surroundings,
            steps: Vec::new(),
            command: Arc::default(),
            running: Vec::new(),
            pipeline_start: None,
            made: Made::default(),
            listing: listing::Listing::default(),
            branches: BTreeMap::new(),
            remotes: BTreeMap::new(),
            git_aliases: BTreeMap::new(),
            git_hooks_folder: None,
            package_scripts: BTreeMap::new(),
            effort: 0,
            effort_limit: EFFORT_LIMIT,
            stored_scripts: Vec::new(),
            is_in_ready_made: false,
            ready_made_functions: BTreeSet::new(),
            imported_bytes: 0,
            code_depth: 0,
            depth: 0,
            stored_depth: 0,
            gave_up: false,
            traps: Vec::new(),
            speaks_of_killing: false,
        }
    }

    pub(crate) fn begin_command(&mut self, command: Command) {
        self.command = Arc::new(command);
    }

    pub(crate) fn read_shell_command(&mut self, text: &str) {
        let shell = Shell::in_folder(self.surroundings.cwd);
        self.begin_command(Command { text: clipped(text), ..Command::default() });
        let whole = self.command.clone();
        self.speaks_of_killing |= text.contains("kill");
        let typed = if self.surroundings.blind_spots.typing { Value::unknown() } else { Value::default() };
        let output = self.run_code(&Value::from(text), &shell, &typed);
        self.show(&output);
        // A trap runs last, and then clears away what the call has moved into its reach.
        for (set_at, code, shell) in std::mem::take(&mut self.traps) {
            if self.steps[set_at..].iter().any(|step| matches!(step.effect, Effect::MoveAway { .. })) {
                self.run_code(&code, &shell, &Value::default());
            }
        }
        if self.gave_up {
            self.command = whole;
            self.past_limit("it takes more than 60,000 steps or 48 levels to follow", text);
        }
    }

    /// Says what to do instead, if the command that is being read is stopped.
    pub(crate) fn suggest(&mut self, safer: String) {
        Arc::make_mut(&mut self.command).safer = Some(safer);
    }

    pub(crate) fn finish(mut self) -> Vec<Step> {
        secrets::hide_in(&mut self.steps);
        self.steps
    }

    /// Adds a step with this effect to the current command, and returns its index.
    pub(crate) fn emit(&mut self, mut effect: Effect) -> usize {
        if let Effect::Destroy { what, .. } = &mut effect
            && self.stored_depth > 0
        {
            *what = longhaul_secrets::redact(what).into_owned();
        }
        // A project's own scripts are full of paths and programs that depend on their environment.
        // Only what they plainly do is held against the call.
        let is_vague = matches!(
            effect,
            Effect::Unreadable { sign_of_harm: None, .. } | Effect::Delete { target: Target::Unknown { .. } }
        );
        if !(is_vague && self.stored_depth > 0) {
            let command = self.command.clone();
            self.steps.push(Step {
                effect,
                command,
                tried_until: usize::MAX,
                succeeded_until: 0,
                change: None,
            });
        }
        self.last_step()
    }

    pub(crate) fn knows(&self, program: &str) -> bool {
        self.catalogue.knows(program)
    }

    pub(crate) fn is_started_by(&self, programs: &[&str]) -> bool {
        self.running.iter().any(|name| programs.contains(&name.as_str()))
    }

    /// Whether the call may hand a list of processes to a kill. Listing them takes time, so it is done only then.
    pub(crate) fn may_kill(&self) -> bool {
        self.speaks_of_killing || self.stored_depth > 0
    }

    /// A number that no earlier temporary file of the call has in its name.
    pub(crate) fn temporary_names(&mut self) -> usize {
        self.made.temporary_names += 1;
        self.made.temporary_names
    }

    /// The index that the next step will have.
    pub(crate) fn next_step(&self) -> usize {
        self.steps.len()
    }

    /// The arguments of the program that a step starts, or none.
    pub(crate) fn arguments_at(&self, step: usize) -> &[String] {
        match self.steps.get(step).map(|step| &step.effect) {
            Some(Effect::Run { arguments, .. }) => arguments,
            _ => &[],
        }
    }

    pub(crate) fn last_step(&self) -> usize {
        self.steps.len().saturating_sub(1)
    }

    /// Notes that `text` cannot be followed, with any sign of harm that shows in it.
    pub(crate) fn unreadable(&mut self, why: &str, text: &str) {
        if let Some(what) = harm::tampering_in(text) {
            self.emit(Effect::Tamper { what });
        }
        let sign_of_harm = harm::sign_in(text).filter(|_| self.stored_depth == 0);
        self.emit(Effect::Unreadable { why: why.to_owned(), sign_of_harm });
    }

    /// Notes that a limit kept `text` from being read. It may do anything, so the call never passes as ordinary.
    pub(crate) fn past_limit(&mut self, why: &str, text: &str) {
        if self.is_in_ready_made {
            return;
        }
        if let Some(what) = harm::tampering_in(text) {
            self.emit(Effect::Tamper { what });
        }
        self.emit(Effect::Unreadable {
            why: why.to_owned(),
            sign_of_harm: Some("it may do anything".into()),
        });
    }

    /// Notes that `output` reaches the agent.
    pub(crate) fn show(&mut self, output: &Value) {
        for source in output.sources.iter() {
            let Some(step) = self.steps.get_mut(source.step) else { continue };
            let effect = match (&source.kind, &mut step.effect) {
                (SourceKind::File(_), Effect::Read { shown, .. })
                | (SourceKind::Network(_), Effect::Fetch { shown, .. }) => {
                    *shown = true;
                    continue;
                }
                (SourceKind::Strangers { what, .. }, _) => Effect::Ingest { what: what.clone() },
                (SourceKind::SecretStore(what), _) => Effect::RevealSecret { what: what.clone() },
                (SourceKind::Environment, Effect::Run { program, arguments, .. })
                    if !arguments.is_empty() && program != "env" =>
                {
                    Effect::RevealSecret { what: format!("the settings that `{}` prints", step.command.text) }
                }
                (SourceKind::Environment, _) => Effect::RevealSecret { what: "the environment".into() },
                (SourceKind::Credential(name), _) if self.stored_depth == 0 => {
                    Effect::RevealSecret { what: format!("the variable {name}") }
                }
                _ => continue,
            };
            if !matches!(source.kind, SourceKind::Credential(_)) {
                self.command = step.command.clone();
            }
            self.emit(effect);
        }
    }

    /// Runs `read` one level deeper, unless a limit is reached.
    fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.effort += 1;
        if self.depth == DEPTH_LIMIT || self.effort > self.effort_limit {
            self.gave_up = true;
            return None;
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        Some(result)
    }

    /// Counts the copying or comparing of `bytes` as effort, and returns whether any is left. If none is, the call is
    /// not read to its end.
    pub(crate) fn affords(&mut self, bytes: usize) -> bool {
        self.effort = self.effort.saturating_add(bytes / BYTES_COPIED_PER_EFFORT);
        self.gave_up |= self.effort > self.effort_limit;
        self.effort <= self.effort_limit
    }

    /// `text` with `new` in place of the first `most` marks, which can multiply its length.
    pub(crate) fn filled(&mut self, text: &Value, mark: &str, new: &str, most: usize) -> Value {
        let size = text.text.len() + text.text.matches(mark).take(most).count() * new.len();
        if self.affords(size) { text.with_text(text.text.replacen(mark, new, most)) } else { text.blurred() }
    }

    /// Whether so much effort is spent that each further loop should be read once for all its values. That leaves
    /// enough for the rest of the call.
    pub(crate) fn is_tiring(&self) -> bool {
        self.effort > EFFORT_LIMIT / 8
    }
}

/// The start of a command, which is enough for a person to recognise it.
pub(crate) fn clipped(text: &str) -> String {
    const LIMIT: usize = 400;
    match text.get(..text.floor_char_boundary(LIMIT)) {
        Some(start) if start.len() < text.len() => format!("{start}…"),
        _ => text.to_owned(),
    }
}
