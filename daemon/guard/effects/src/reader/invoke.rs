//! Finds out what a simple command names: a function, a builtin, a wrapper, a known program or a script.

use std::path::Path;
use std::rc::Rc;

use longhaul_shell::{Assignment, SimpleCommand, WordPart, quote};

use super::world::{Outcome, Status};
use super::{Process, Reader, Shell, clipped};
use crate::arguments::Arguments;
use crate::value::{HOLE, Source, SourceKind, Value};
use crate::{Command, Effect, OtherEffects, OutputTarget, Target, programs};

impl Reader<'_> {
    pub(super) fn simple_command(
        &mut self,
        command: &SimpleCommand,
        shell: &Shell,
        input: &Value,
    ) -> Outcome {
        // Setting one variable copies them all, though quickly.
        self.affords(Value::size_of(shell.variables.values().flatten()) / 10);
        if let Some(outcome) = self.declaration(command, shell) {
            return outcome;
        }
        let words = self.expand_all(&command.words, shell);
        let mut own = shell.clone();
        for assignment in &command.assignments {
            self.assign(assignment, &mut own);
        }
        self.trace(&words, shell);
        let Some(name) = words.first() else { return Outcome::silent(&own) };

        let mut outcome = if let Some(text) = shell.aliases.get(&name.text) {
            own.aliases.remove_mut(&name.text);
            let code =
                Value::join(&words[1..], "").with_text(format!("{text} {}", command_line(&words[1..])));
            self.evaluate(&code, &own, input)
        } else if let Some(body) = shell.functions.get(&name.text) {
            self.function(&name.text, body, &words[1..], &own, input)
        } else {
            self.builtin_or_program(&words, &own, input)
        };
        for world in &mut outcome.worlds {
            for name in command.assignments.iter().map(|assignment| &assignment.name) {
                match shell.variables.get(name) {
                    Some(before) => world.shell.set(name, before.clone()),
                    None => _ = world.shell.variables.remove_mut(name),
                }
            }
        }
        outcome
    }

    /// Reads a call of a shell function. It is hidden from its own body, so that one which calls itself is read once.
    fn function(
        &mut self,
        name: &str,
        body: &Rc<longhaul_shell::Command>,
        arguments: &[Value],
        shell: &Shell,
        input: &Value,
    ) -> Outcome {
        if let Some(open) = self.listing.open.last_mut() {
            // The body was listed with its definition, and a function named `make` is not that program.
            open.hides_status = true;
            return Outcome::silent(shell);
        }
        let mut inner = shell.clone();
        inner.functions.remove_mut(name);
        let is_ready_made = self.ready_made_functions.contains(name);
        let outside = if is_ready_made { self.begin_ready_made() } else { None };
        self.stored_depth += usize::from(is_ready_made);
        let mut outcome = self.call_function(body, arguments, &inner, input);
        self.stored_depth -= usize::from(is_ready_made);
        self.end_ready_made(outside);
        for world in &mut outcome.worlds {
            world.shell.keep_function(name, body);
        }
        outcome
    }

    pub(super) fn assign(&mut self, assignment: &Assignment, shell: &mut Shell) {
        if let Some(index) = &assignment.index {
            self.expand_to_one(index, shell);
        }
        let first = self.listing.next();
        let is_array = matches!(assignment.value.parts.as_slice(), [WordPart::Array(_)]);
        let new = match assignment.value.parts.as_slice() {
            [WordPart::Array(elements)] => self.expand_all(elements, shell),
            _ => vec![self.expand_to_one(&assignment.value, shell)],
        };
        self.listing.divert(
            first,
            &OutputTarget::Substituted,
            &OutputTarget::Saved(format!("${}", assignment.name)),
        );
        self.trace(&new, shell);
        let keeps_old = assignment.append || assignment.index.is_some();
        let old = shell.variables.get(&assignment.name).filter(|_| keeps_old).cloned().unwrap_or_default();
        let all = [old, new].concat();
        let is_list = is_array || assignment.index.is_some();
        self.set_variable(&assignment.name, if is_list { all } else { vec![Value::join(&all, "")] }, shell);
    }

    /// Sets a variable. A credential that a file on the disk assigns stays unknown, so that no step can quote it.
    pub(super) fn set_variable(&self, name: &str, values: Vec<Value>, shell: &mut Shell) {
        let is_secret = self.stored_depth > 0 && longhaul_secrets::names_a_credential(name);
        shell.set(name, if is_secret { vec![self.unknown_variable(name)] } else { values });
    }

    pub(super) fn builtin_or_program(&mut self, words: &[Value], shell: &Shell, input: &Value) -> Outcome {
        self.builtin(words, shell, input).unwrap_or_else(|| {
            let output = self.start(words, shell, input);
            let is_known = output.known().is_some_and(|text| !text.is_empty()) && !output.swept;
            Outcome::of(
                shell.clone(),
                if is_known && words[0].text != "grep" { Status::Success } else { Status::Either },
                output,
            )
        })
    }

    /// Reads the start of a program, and returns what it prints.
    pub(crate) fn start(&mut self, words: &[Value], shell: &Shell, input: &Value) -> Value {
        self.listing.enter(words);
        let Some((program, words)) = words.split_first() else { return Value::default() };
        let outer = self.running.len();
        let step = self.next_step();
        let output = self.apart(|reader| {
            reader.listing.is_tested = false;
            reader.deeper(|reader| reader.start_program(program, words, shell, input))
        });
        if !self.listing.is_on {
            self.disclose_in_addresses(step, words);
        }
        self.running.truncate(outer);
        output.unwrap_or_else(Value::unknown)
    }

    fn start_program(&mut self, program: &Value, words: &[Value], shell: &Shell, input: &Value) -> Value {
        let name = self.true_name(program, shell).unwrap_or_else(|| program_name(&program.text));
        let step = self.begin_program(program, &name, words, shell);
        let planted = self.planted(program, shell).filter(|_| !self.running.contains(&name));
        self.running.push(name.clone());
        if name.contains(HOLE) || name.starts_with('{') {
            self.note_code(program);
            self.unreadable(
                "the program's name is made at run time",
                &format!("{HOLE} {}", command_line(words)),
            );
            self.start_likely_program(program, words, shell, input);
            return input.digested();
        }
        // Words are split at blanks only, so a name that another `IFS` would split is not what runs.
        let separators = shell.variables.get("IFS").and_then(|values| values.first());
        if let Some(separators) = separators.filter(|_| !self.knows(&name))
            && let split = program.text.replace(|c| separators.text.contains(c), " ")
            && split != program.text
        {
            self.unreadable("`IFS` splits the program's name", &format!("{split} {}", command_line(words)));
        }
        let arguments = Arguments::default();
        let mut process =
            Process { reader: self, shell: shell.inherited(), name: &name, words, arguments, input, step };
        let catalogue = process.reader.catalogue;
        if process.reader.listing.is_on {
            let interpreter = catalogue.program(&name).filter(|known| known.entry.interprets);
            if process.unwrap().is_none()
                && let Some(interpreter) = interpreter
            {
                process.follow(interpreter);
            }
            return Value::unknown();
        }
        let from_file = match planted {
            Some(file) => programs::run_script(&mut process, &file),
            None => programs::run_file(&mut process, program),
        };
        programs::run_escapes(&mut process);
        if let Some(output) = process.unwrap() {
            return output;
        }
        if let Some(known) = catalogue.program(&name) {
            let output = process.follow(known);
            return Value::join(from_file.iter().chain([&output]), "");
        }
        process.follow_unlisted(from_file)
    }

    /// Reads a program whose name, and perhaps first arguments, come from a file or from what a script prints.
    fn start_likely_program(&mut self, program: &Value, words: &[Value], shell: &Shell, input: &Value) {
        let Some(text) = self.likely_text(program) else { return };
        // Any other text is no command, and may be a secret.
        if text.split_whitespace().next().is_some_and(|first| self.knows(&program_name(first))) {
            let line = Value::from(format!("{} {}", text.replace('\n', " "), command_line(words)));
            self.perhaps(|reader| {
                reader.in_stored_script(&line, shell, |reader| reader.run_code(&line, shell, input))
            });
        }
    }

    /// The file that a bare name runs, if the call has put its folder in `PATH` or has put it in a `bin` folder.
    fn planted(&mut self, program: &Value, shell: &Shell) -> Option<Value> {
        const FOLDER_LIMIT: usize = 16;
        let name = program.known().filter(|name| !name.is_empty() && !name.contains('/'))?;
        let path =
            shell.variables.get("PATH").and_then(|values| values.first()).map_or("", |path| &path.text);
        let folders = path.split(':').filter(|folder| !folder.is_empty() && !folder.contains(HOLE));
        let mut files = folders.take(FOLDER_LIMIT).map(|folder| format!("{folder}/{name}"));
        let is_own = |file: &String| {
            self.has_file(file, shell) && !self.is_ready_made(Path::new(&shell.absolute(file)))
        };
        let written = || {
            let home = self.surroundings.home;
            let usual =
                [home.join(".local/bin"), home.join("bin"), home.join(".cargo/bin"), "/usr/local/bin".into()];
            let file = usual
                .into_iter()
                .map(|folder| folder.join(name))
                .find(|file| self.made.files.contains_key(file))?;
            Some(file.to_string_lossy().into_owned())
        };
        files.find(is_own).or_else(written).map(Value::from)
    }

    /// The installed program that an unknown one is a link to, or that the call has copied.
    fn true_name(&self, program: &Value, shell: &Shell) -> Option<String> {
        if !program.text.contains('/') || self.knows(&program_name(&program.text)) {
            return None;
        }
        let Target::Path { path, .. } = self.target(program, shell) else { return None };
        let original = match self.made.files.get(&path).and_then(|copy| copy.sources.first()) {
            Some(Source { kind: SourceKind::File(Target::Path { path, .. }), .. }) => path,
            _ => &path,
        };
        let name = program_name(&original.to_string_lossy());
        (original.parent()?.ends_with("bin") && self.catalogue.program(&name).is_some()).then_some(name)
    }

    /// Starts a new command with its [`Effect::Run`], and returns that step.
    pub(super) fn begin_program(
        &mut self,
        program: &Value,
        name: &str,
        words: &[Value],
        shell: &Shell,
    ) -> usize {
        let line = command_line([program].into_iter().chain(words.iter().take(100)));
        self.begin_command(Command {
            text: clipped(&line).replace(HOLE, "…"),
            setting: shell.setting(),
            folder: shell.folder.to_string(),
            started_by: self.running.clone(),
            is_stored: self.stored_depth > 0,
            ..Command::default()
        });
        let arguments = words.iter().map(Value::shown).collect();
        self.emit(Effect::Run {
            program: name.replace(HOLE, "…"),
            arguments,
            other_effects: OtherEffects::None,
        })
    }
}

/// Words as a shell would need them written.
pub(crate) fn command_line<'v>(words: impl IntoIterator<Item = &'v Value>) -> String {
    let written = |word: &Value| {
        // A hole alone is no reason for quotes.
        let is_plain =
            word.text.contains(HOLE) && quote(&word.text.replace(HOLE, "x")).len() <= word.text.len();
        if is_plain { word.text.clone() } else { quote(&word.text).into_owned() }
    };
    words.into_iter().map(written).collect::<Vec<_>>().join(" ")
}

/// A program's plain name, without folder, version or letter case: `/bin/RM`, zsh's `=rm` and npx's `rm@5` are all
/// `rm`.
pub(crate) fn program_name(word: &str) -> String {
    let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches('=');
    let name = name.split_once('@').map_or(name, |(name, _)| name);
    name.trim_end_matches(".exe").trim_end_matches('\r').to_lowercase()
}
