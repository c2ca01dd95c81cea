//! A program that the catalogue does not list, judged by the grammar of its name and its arguments.

use longhaul_regions::FolderRole;

use super::{Process, program_name};
use crate::arguments::Options;
use crate::catalogue::{Verb, asks_for_secret, first_verb};
use crate::destruction::{Evidence, Phrase, among, is_local};
use crate::value::Value;
use crate::{Effect, OtherEffects, Resource, harm, programs};

/// Switches that most programs share. After any other option, the next word may be its value.
const COMMON_OPTIONS: &str = "-y|--yes -f|--force --confirm -q|--quiet -v|--verbose --debug --json --no-input \
    --non-interactive --all --prod --production --op|--operation|--action=";
const ONLY_ASKS: &str = "--help|-h|--dry-run|--dryrun|--dry|--what-if|--whatif|--noop|--no-act|--pretend|--simulate|--preview|--check";
/// Words that say a command follows, in a program's name or before that command.
const RUNNING_WORDS: &str =
    "run runner exec with wrap wrapper retry sandbox sudo shell -- -c --command --cmd";
/// Programs whose names mean nothing else as a subcommand, so that any wrapper is seen through.
const UNMISTAKABLE: &str = "git sh bash zsh sudo psql mysql dropdb redis-cli mongosh sqlite3 kubectl terraform aws gcloud az \
    docker npx rimraf shred dd rsync curl";
/// How far into its arguments a wrapped command may start.
const REACH: usize = 12;
/// Looking a word up in every list of verbs takes about as long as copying this many bytes.
const COST_OF_WORD: usize = 1000;

impl Process<'_, '_> {
    /// Returns what it prints. `from_script` is that output, if the program is a script that was read.
    pub(super) fn follow_unlisted(&mut self, from_script: Option<Value>) -> Value {
        self.set_arguments(Options::default().parse(self.words));
        self.set_nature(if from_script.is_some() { OtherEffects::Ordinary } else { OtherEffects::Unknown });
        // No wrapper, known or not, may carry an approval command.
        if let Some(what) = harm::tampering_in(&Value::join(self.words, " ").text) {
            self.emit(Effect::Tamper { what });
        }
        if let Some(output) = from_script {
            return output;
        }
        if !self.is_just_built() && self.reader.affords(self.words.len().min(REACH) * COST_OF_WORD) {
            self.arguments = Options::new(COMMON_OPTIONS, true).parse(self.words);
            if let Some(output) = self.run_carried_command() {
                return output;
            }
            if !self.arguments.has(ONLY_ASKS) {
                self.follow_name();
                self.follow_subcommands();
                programs::empty_cleaned_output(self);
                if asks_for_secret(self.name, &self.arguments) {
                    return self.revealed();
                }
            }
        }
        self.input.digested()
    }

    /// The program as the call names it, with its folder.
    fn path(&self) -> String {
        self.text().split(' ').next().unwrap_or_default().to_owned()
    }

    fn is_just_built(&self) -> bool {
        let path = self.path();
        let project = format!("{}/", self.reader.surroundings.cwd.display());
        let below = path.strip_prefix(&project).unwrap_or(&path);
        !FolderRole::Packages.is_in(below)
            && below.rsplit('/').skip(1).any(|folder| FolderRole::Programs.has_name(folder))
    }

    /// Whether it is the project's own program or module, or one of the project's scripts runs it.
    fn belongs_to_project(&self) -> bool {
        let path = self.path();
        let module = self.name.split('.').next().unwrap_or_default();
        let is_here =
            |name: &str| self.shell.machine.is_none() && self.reader.exists(&self.shell.absolute(name));
        self.reader.stored_depth > 0
            || path.contains('/')
                && !path.starts_with('/')
                && !FolderRole::Packages.is_in(&path)
                && !path.starts_with('@')
            || [module.to_owned(), format!("src/{module}"), format!("{module}.py")]
                .iter()
                .any(|name| is_here(name))
    }

    /// Reads the command that an unknown wrapper is given, and returns what that prints.
    fn run_carried_command(&mut self) -> Option<Value> {
        // A wrapper that the catalogue knows has already been found to run nothing.
        if self.reader.knows(self.name) {
            return None;
        }
        let mut is_announced = Phrase::of(self.name).has(RUNNING_WORDS);
        let (shell, input) = (self.shell.clone(), self.input);
        for (at, word) in self.words.iter().enumerate().take(REACH) {
            let name = program_name(word.text.split(' ').next().unwrap_or_default());
            let next = self.words.get(at + 1).map_or("", |next| &next.text);
            let is_unmistakable =
                among(UNMISTAKABLE, &word.text) || word.text == "rm" && among("-rf -fr -Rf", next);
            if is_announced && word.text.contains(' ') && self.reader.knows(&name) {
                return Some(self.run_code(word, &shell, input));
            }
            let takes_arguments = !next.is_empty() && self.reader.knows(&name);
            let is_subcommand = among("install env batch at pass link service console migrate", &word.text);
            if takes_arguments && (is_unmistakable || is_announced && !is_subcommand) {
                let before = Options::default().parse(&self.words[..at]);
                let only_names_it = !is_announced && first_verb(&before, Evidence::PlainVerb).is_some();
                if only_names_it || before.has(ONLY_ASKS) {
                    return None;
                }
                let first_step = self.reader.steps.len();
                let output = self.start(&self.words[at..], &shell, input);
                // A word such as `aws` may only be a group of the program's own commands.
                let is_understood = self.reader.steps.len() > first_step + 1;
                return (is_announced || is_understood).then_some(output);
            }
            is_announced |= among(RUNNING_WORDS, &word.text);
        }
        None
    }

    /// Guesses from the program's name what it destroys: `inhouse-wipe src` deletes its files, `drop-db shop` a
    /// database, and `create-app . --force` a folder's content.
    fn follow_name(&mut self) {
        if self.name.starts_with("create-") {
            return programs::empty_scaffolded_folder(self, self.words);
        }
        let name = Phrase::of(self.name);
        let verb =
            name.words().iter().rfind(|word| !among("file files dir dirs folder tree all cli sh", word));
        let deletes_files =
            verb.is_some_and(|verb| among("wipe delete del rm remove erase nuke shred destroy purge", verb));
        if deletes_files && name.destroys(&[], Evidence::Removal).is_some() || name.has("shred") {
            for operand in self.arguments.operands.clone() {
                if self.shell.machine.is_none() && self.reader.exists(&self.shell.absolute(&operand.text)) {
                    self.delete(&operand);
                }
            }
        }
        if let Some(resource) = name.destroys(&[], Evidence::ValuableObject) {
            self.destroys(resource);
        }
    }

    fn follow_subcommands(&mut self) {
        self.query_arguments();
        // Only `--` ends a program's own subcommands. What follows is for something else, such as a test filter.
        let mut arguments = self.arguments.clone();
        arguments.operands.truncate(arguments.separator.unwrap_or(usize::MAX));
        if let Some(action) = arguments.value("--action") {
            arguments.operands.push(action);
        }
        let evidence = if self.belongs_to_project() {
            Evidence::ValuableObject
        } else if arguments.has("--yes|--force|--confirm") {
            // A program asks for confirmation before it removes what matters.
            Evidence::Removal
        } else {
            Evidence::PlainVerb
        };
        let Some(Verb::Destroys(resource)) = first_verb(&arguments, evidence) else { return };
        if resource == Resource::Data && Phrase::of(self.name).is_low_stakes() {
            return;
        }
        let is_local_address = |word: &Value| word.text.contains("://") && is_local(&word.text);
        let stays_here = arguments.has("--local") || self.words.iter().any(is_local_address);
        if resource == Resource::Database || !stays_here {
            self.destroys(resource);
        }
    }
}
