//! Looks through programs that run another.

use super::invoke::program_name;
use super::shell::is_setting;
use super::{Machine, Process, Shell};
use crate::arguments::Arguments;
use crate::catalogue::{Place, Wrapper, WrapperEntry};
use crate::value::{SourceKind, Value};
use crate::{Effect, HostName, Target, host_of, programs};

impl Process<'_, '_> {
    /// Reads the command that this program wraps, and returns what that prints. `None` if it wraps none.
    pub(super) fn unwrap(&mut self) -> Option<Value> {
        let catalogue = self.reader.catalogue;
        catalogue.wrappers(self.name).iter().find_map(|wrapper| self.unwrap_as(wrapper))
    }

    fn unwrap_as(&mut self, wrapper: &Wrapper) -> Option<Value> {
        let entry = &wrapper.known.entry;
        let own = wrapper.subcommands.len() + entry.operands;
        let catalogue = self.reader.catalogue;
        // After an unknown option, a word that names no known program is taken for that option's value.
        let is_value = |arguments: &Arguments, position: usize| {
            let word = arguments.word(position);
            let is_expected =
                wrapper.subcommands.iter().any(|name| name == word) || catalogue.knows(&program_name(word));
            arguments.doubtful.contains(&position) && !is_expected && !word.contains(' ')
        };
        self.reader.affords(Value::size_of(self.words));
        // A lone dash is an option of `env` and of `su`.
        let mut words: Vec<_> = self.words.iter().skip_while(|word| word.text == "-").cloned().collect();
        let separator = words
            .iter_mut()
            .find(|word| !word.text.is_empty() && entry.after.split('|').any(|mark| mark == word.text));
        let waits_for_separator = separator.map(|word| *word = "--".into()).is_some();
        let parse = |skips_values: bool| {
            let counts = |arguments: &Arguments, position| !skips_values || !is_value(arguments, position);
            let mut counted = 0;
            let arguments = wrapper.known.options.parse_until(&words, |so_far| {
                counted += usize::from(counts(so_far, so_far.operands.len() - 1));
                !waits_for_separator && counted > own
            });
            let command_start =
                || (0..arguments.operands.len()).filter(|&at| counts(&arguments, at)).nth(own);
            let start = arguments.separator.filter(|_| waits_for_separator).or_else(command_start);
            (arguments, start)
        };
        let names_known = |(arguments, start): &(Arguments, Option<usize>)| {
            start.is_some_and(|start| catalogue.knows(&program_name(arguments.word(start))))
        };
        let (arguments, start) = Some(parse(true)).filter(names_known).unwrap_or_else(|| parse(false));

        let mut leading =
            (0..start.unwrap_or(arguments.operands.len())).filter(|&at| !is_value(&arguments, at));
        let is_named = wrapper
            .subcommands
            .iter()
            .all(|name| leading.next().is_some_and(|at| arguments.word(at) == name));
        let first_word = start.map_or("", |start| arguments.word(start));
        let is_own_command = !first_word.is_empty() && entry.unless.split('|').any(|word| word == first_word);
        if !is_named || is_own_command || arguments.has(&entry.unless) {
            return None;
        }
        if entry.place == Place::Device
            && self.words.iter().take(4).any(|word| word.text.starts_with("emulator-"))
        {
            return None;
        }
        let machine = arguments
            .operands
            .get(leading.next().unwrap_or(wrapper.subcommands.len()))
            .cloned()
            .unwrap_or_default();
        let mut shell = self.shell_for(entry, &arguments, &machine);
        let mut command = start.map(|start| arguments.operands_from(start)).unwrap_or_default();
        let settings = command
            .iter()
            .take_while(|word| is_setting(&word.text) || word.text == "--" || word.text == "-")
            .count();
        for setting in command.drain(..settings) {
            if let Some((name, text)) = setting.text.split_once('=') {
                shell.set(name, vec![setting.with_text(text)]);
            }
        }
        let script = arguments.value(&entry.script);
        if command.is_empty() && script.is_none() && entry.place != Place::Host {
            return None;
        }
        if let Some(open) = self.reader.listing.open.last_mut() {
            let holds = |names: &str| names.split('|').any(|name| name == self.name) || arguments.has(names);
            open.command.is_launched |= holds(&entry.detaches);
            open.command.has_time_limit |= holds(&entry.time_limit);
            open.hides_status |= holds(&entry.hides_status);
            // `env A=b make` is `A=b make`.
            let is_unnamed = holds(&entry.unnamed) || self.name == "env" && arguments.options.is_empty();
            open.take_wrapper(command.len(), !is_unnamed, script.as_ref());
            // The wrapper's words stay in the command's text, and they say where it runs.
            shell = self.shell.clone();
        }
        let is_given_secret =
            arguments.has("--env-file") || arguments.values("--env").iter().any(passes_secret);
        self.set_arguments(arguments);
        programs::note_installs(self);
        if entry.place != Place::Here {
            self.works();
        }
        let first_step = self.reader.steps.len();
        let mut output = self.run_wrapped(entry, script, &command, &shell, &machine);
        // A new container's environment has only what its image and the call put there.
        if entry.place == Place::NewContainer && !is_given_secret {
            output.keep_sources(|source| source.kind != SourceKind::Environment || source.step < first_step);
        }
        if entry.place == Place::Device {
            self.excuse_device_scratch(first_step);
        }
        Some(output)
    }

    /// Treats a device's scratch files as if they were in `/tmp`, which Android lacks. Tools leave their files in
    /// `/data/local/tmp`, and their captures at the top of `/sdcard`.
    fn excuse_device_scratch(&mut self, first_step: usize) {
        for step in &mut self.reader.steps[first_step..] {
            let (Effect::Delete { target } | Effect::Write { target, .. }) = &mut step.effect else {
                continue;
            };
            let Target::Elsewhere { path, .. } = target else { continue };
            let is_capture = |name: &&str| {
                !name.contains(['/', '*'])
                    && [".png", ".xml", ".mp4", ".log", ".apk"].iter().any(|ending| name.ends_with(ending))
            };
            let scratch =
                path.strip_prefix("/data/local/tmp/").or(path.strip_prefix("/sdcard/").filter(is_capture));
            if let Some(name) = scratch {
                *path = format!("/tmp/{name}");
            }
        }
    }

    fn run_wrapped(
        &mut self,
        entry: &WrapperEntry,
        script: Option<Value>,
        command: &[Value],
        shell: &Shell,
        machine: &Value,
    ) -> Value {
        let input = self.input;
        if entry.place == Place::Host {
            let mut sent = Value::join(command, "");
            sent.absorb(input);
            if !sent.origins().is_empty() {
                self.reader.send(&machine.text, &sent);
            } else {
                self.reader.disclose(host_of(&machine.text), &sent, super::Role::Posted);
            }
            // What the person's own machine answers is no text from strangers, so it is not followed.
            self.reader.fetch(&machine.text);
        }
        match script {
            Some(script) => {
                self.run_code(&Value::join([&script].into_iter().chain(command), " "), shell, input)
            }
            None if command.is_empty() => self.run_code(input, shell, &Value::default()),
            None if entry.joins => self.run_code(&Value::join(command, " "), shell, input),
            None => self.start(command, shell, input),
        }
    }

    fn shell_for(&self, entry: &WrapperEntry, arguments: &Arguments, machine: &Value) -> Shell {
        let mount = |value: &Value| {
            let (outside, inside) =
                value.text.split_once(':').filter(|(outside, _)| outside.starts_with(['/', '.']))?;
            Some((inside.split(':').next()?.to_owned(), self.shell.absolute(outside)))
        };
        let mounts = arguments.values(&entry.mounts).iter().filter_map(mount).collect();
        let shell = match (entry.place, host_of(&machine.text)) {
            (Place::Here, _) => self.shell.clone(),
            (Place::Host, HostName::Named(name)) if name == "localhost" || name == "127.0.0.1" => {
                Shell::in_folder(self.reader.surroundings.home)
            }
            (Place::Host, _) => Shell::on(Machine { name: machine.shown(), is_disposable: false, mounts }),
            (Place::Device, _) => {
                Shell::on(Machine { name: "the device".into(), is_disposable: false, mounts })
            }
            (place, _) => {
                let name = format!("the container {}", machine.shown());
                Shell::on(Machine { name, is_disposable: place == Place::NewContainer, mounts })
                    .moved_to("/workdir")
            }
        };
        arguments.value(&entry.folder).map_or_else(|| shell.clone(), |folder| shell.moved_to(&folder.text))
    }
}

/// Whether a container's `--env NAME` or `--env NAME=VALUE` hands it a secret that the call does not spell out.
fn passes_secret(setting: &Value) -> bool {
    !setting.sources.is_empty()
        || !setting.text.contains('=') && longhaul_secrets::names_a_credential(&setting.text)
}
