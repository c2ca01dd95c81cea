//! Turns what the catalogue says of a program into effects.

use super::Process;
use crate::catalogue::{Action, Known, Selector, Verb, asks_for_secret, first_verb};
use crate::destruction::{Evidence, Phrase, among, destruction_in_possible_sql, in_code};
use crate::queries::Language;
use crate::value::{HOLE, SourceKind, Value};
use crate::{Effect, GitAction, ProgramEntry, Resource, WriteMode, programs};

/// Subcommands and options after which SQL stands, in a program that has no rule for it.
const BEFORE_QUERIES: &str = "query sql exec execute shell -e -c -q --query --sql --execute --command --statement \
    --query-string --ddl --querytext";

impl Process<'_, '_> {
    /// Returns what the program prints.
    pub(super) fn follow(&mut self, known: &Known<ProgramEntry>) -> Value {
        let entry = &known.entry;
        self.set_arguments(known.options.parse(self.words));
        if let Some(safer) = &entry.safer {
            self.suggest(safer);
        }
        let matched =
            entry.rules.iter().find_map(|(when, actions)| Some((when.holds(&self.arguments)?, actions)));
        let (subcommands, actions) = matched.unwrap_or((0, &entry.does));

        let asks_only = matches!(self.words, [only] if only.text == "--help" || only.text == "--version");
        let asks_for_help = self.arguments.has("--help|--dry-run|--dryrun")
            || self.words.iter().any(|word| word.text == "-help")
            || self.words.last().is_some_and(|last| last.text == "-h")
            || self.arguments.word(0) == "help"
            || self.name == "aws" && self.words.last().is_some_and(|last| last.text == "help");
        if asks_only
            || self.arguments.has(&entry.dry_run)
            || asks_for_help && actions.0.iter().all(Action::heeds_common_options)
        {
            return Value::unknown();
        }
        if actions.0.is_empty() {
            self.works();
        }
        let mut output = None;
        for action in &actions.0 {
            self.act(action, subcommands, &mut output);
        }
        programs::show_traced_request(self);
        programs::note_installs(self);
        programs::note_repositories(self);
        output.unwrap_or_else(|| self.input.digested())
    }

    fn act(&mut self, action: &Action, subcommands: usize, output: &mut Option<Value>) {
        let pick = |process: &Self, selector| process.pick(selector, subcommands);
        let mut print = |value: Value| output.get_or_insert_default().append(&value);
        match action {
            Action::Looks => print(Value::unknown()),
            Action::Works => self.works(),
            Action::Prints(files) => print(self.contents(&pick(self, files)).blurred()),
            Action::Selects(files) => print(self.contents(&pick(self, files))),
            Action::Decodes(files) => {
                print(self.contents(&pick(self, files)).with_text(""));
                print(self.output_of(SourceKind::Decoded));
            }
            Action::Uses(files) => _ = self.contents(&pick(self, files)),
            Action::Lists(folders) => print(listing(&pick(self, folders))),
            Action::Saves(files) => {
                let files: Vec<_> = pick(self, files).into_iter().filter(|file| file.text != "-").collect();
                if !files.is_empty() {
                    let content = output.replace(Value::default()).unwrap_or_else(Value::unknown);
                    for file in files.iter() {
                        self.write(file, WriteMode::Replace, &content);
                    }
                }
            }
            Action::Writes(mode, files) => {
                let content = output.clone().unwrap_or_else(|| self.input.clone());
                for file in pick(self, files) {
                    self.reader.write_from_the_start(&file, *mode, content.clone(), self.step, &self.shell);
                }
                output.get_or_insert_default();
            }
            Action::Opens(files) if self.is_plain() => _ = self.contents(&pick(self, files)),
            Action::Opens(files) => {
                for file in &pick(self, files) {
                    self.write(file, WriteMode::Edit, &Value::unknown());
                }
            }
            Action::Deletes(files) => {
                for file in &pick(self, files) {
                    self.delete(file);
                }
                print(Value::default());
            }
            Action::Destroys(resource) => self.destroys(*resource),
            Action::Empties(folders) => {
                for folder in &pick(self, folders) {
                    programs::empty_folder(self, folder);
                }
            }
            Action::Rebuilds(folders) => {
                for folder in &pick(self, folders) {
                    programs::empty_output_folder(self, folder);
                }
                self.works();
            }
            Action::ErasesHistory => {
                let action = GitAction::EraseHistory { how: self.text() };
                self.emit(Effect::Git { folder: self.shell.folder.to_string().into(), action });
            }
            Action::Requests => programs::service_request(self),
            Action::Publishes => _ = self.emit(Effect::Publish { what: self.text() }),
            Action::Deploys => _ = self.emit(Effect::Deploy { what: self.text() }),
            Action::Persists => _ = self.emit(Effect::Persist { what: self.text() }),
            Action::Tampers => _ = self.emit(Effect::Tamper { what: self.text() }),
            Action::Exposes(thing) => self.exposes(thing),
            Action::Reveals => print(self.revealed()),
            Action::Dumps => print(self.dumped()),
            Action::Renders(files) => {
                let holds_secret =
                    pick(self, files).iter().any(|file| programs::holds_secret(self, &file.text));
                print(if holds_secret { self.dumped() } else { Value::unknown() });
            }
            Action::Ingests => {
                self.emit(Effect::Fetch { host: self.service(), shown: false });
                print(
                    self.output_of(SourceKind::Strangers {
                        program: self.name.to_owned(),
                        what: self.text(),
                    }),
                );
            }
            Action::Fetches => _ = self.emit(Effect::Fetch { host: self.service(), shown: false }),
            Action::Sends(files) => self.send_to_service(&pick(self, files)),
            Action::Adds(packages) => {
                let packages: Vec<_> = pick(self, packages).iter().map(Value::shown).collect();
                if !packages.is_empty() {
                    self.emit(Effect::AddDependency { packages });
                }
                self.works();
            }
            Action::Queries(language, texts) => {
                let separator = if *language == Language::Redis { " " } else { ";\n" };
                self.query(*language, &Value::join(&pick(self, texts), separator));
                self.query(*language, self.input);
            }
            Action::QueriesFiles(language, files) => {
                for file in pick(self, files) {
                    let content = self.content(&file);
                    self.query(*language, &content);
                }
            }
            Action::Verbs if asks_for_secret(self.name, &self.arguments) => {
                self.follow_verbs();
                print(self.revealed());
            }
            Action::Verbs => self.follow_verbs(),
            Action::Grammar(read) => print(read(self)),
        }
    }

    /// Output that is a secret.
    pub(crate) fn revealed(&mut self) -> Value {
        self.suggest("Pass the value straight to the program that needs it, without printing it.");
        self.output_of(SourceKind::SecretStore(format!("what `{}` prints", self.text())))
    }

    /// Output that is a list of settings with secrets among them. A filter may still pick harmless ones.
    pub(crate) fn dumped(&mut self) -> Value {
        self.suggest(
            "Pick out only the settings that you need, with the program's own filter, `grep` or `jq`.",
        );
        self.output_of(SourceKind::Environment)
    }

    /// Says that it makes a thing of this kind public.
    pub(crate) fn exposes(&mut self, thing: &str) {
        self.emit(Effect::MakePublic { thing: thing.to_owned(), what: self.text() });
    }

    /// Whether it stands in one of the project's own scripts, and not in the call.
    pub(crate) fn is_in_stored_script(&self) -> bool {
        self.reader.stored_depth > 0
    }

    fn follow_verbs(&mut self) {
        self.query_arguments();
        match first_verb(&self.arguments, Evidence::AnyRemoval) {
            Some(Verb::Destroys(Resource::Data)) => self.destroys(Resource::Cloud),
            Some(Verb::Destroys(resource)) => self.destroys(resource),
            Some(Verb::Deploys) => _ = self.emit(Effect::Deploy { what: self.text() }),
            Some(Verb::Looks) => _ = self.emit(Effect::Fetch { host: self.service(), shown: false }),
            Some(Verb::Changes) | None => self.works(),
        }
    }

    /// Finds destroying SQL among the arguments and the input of a program whose options for it are not known.
    pub(super) fn query_arguments(&mut self) {
        if ["format", "fmt", "lint", "grep", "parse"].iter().any(|word| self.name.contains(word)) {
            return;
        }
        let mut takes_queries =
            self.name.ends_with("sql") || self.name == "sqlplus" || Phrase::of(self.name).has("db sql");
        for word in self.words.iter().chain([self.input]) {
            let attached = word.text.split_once('=').filter(|(option, _)| option.starts_with("--"));
            let (option, text) = attached.unwrap_or((&word.text, &word.text));
            takes_queries |= among(BEFORE_QUERIES, option);
            if takes_queries
                && self.reader.affords(text.len())
                && let Some(what) = destruction_in_possible_sql(text)
            {
                self.emit(Effect::Destroy { resource: Resource::Database, what: what.replace(HOLE, "…") });
            }
        }
    }

    fn query(&mut self, language: Language, text: &Value) {
        let text = self.reader.stored_code(text).unwrap_or_else(|| text.text.clone());
        let destruction = match language {
            Language::Mongo => in_code(&text),
            _ => language.destruction_in(&text).map(|what| (Resource::Database, what)),
        };
        if let Some((resource, what)) = destruction {
            self.emit(Effect::Destroy { resource, what: what.replace(HOLE, "…") });
        } else if !language.only_reads(&text) {
            self.works();
        }
    }

    fn pick(&self, selector: &Selector, subcommands: usize) -> Vec<Value> {
        let operands = self.arguments.operands.get(subcommands..).unwrap_or_default();
        match selector {
            Selector::Nothing => Vec::new(),
            Selector::Operands => operands.to_vec(),
            Selector::First => operands.first().cloned().into_iter().collect(),
            Selector::AfterFirst => operands.get(1..).unwrap_or_default().to_vec(),
            Selector::Last => operands.last().cloned().into_iter().collect(),
            Selector::Option(names) => self.arguments.values(names),
            Selector::Path(path) => match path.strip_prefix('~') {
                Some(below) => vec![format!("{}{below}", self.reader.surroundings.home.display()).into()],
                None => vec![path.into()],
            },
        }
    }
}

/// A line for each of `folders`, or for the current one, that stands for any file below it.
pub(crate) fn listing(folders: &[Value]) -> Value {
    let here = [Value::from(".")];
    let folders = if folders.is_empty() { &here } else { folders };
    Value {
        swept: true,
        ..folders.iter().map(|folder| format!("{}/{HOLE}\n", folder.text)).collect::<String>().into()
    }
}
