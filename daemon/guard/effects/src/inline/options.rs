//! The script's command line, as argparse, click, typer, commander, yargs and their kin would parse it.

mod commands;

use std::collections::BTreeMap;
use std::rc::Rc;

use super::calls::Call;
use super::functions::name_of;
use super::symbolic::{Closure, Kind, Symbolic};
use super::{Flow, Script};
use crate::arguments::{Arguments, Options};
use crate::value::Value;

const PARSERS: [&str; 9] =
    ["argparse", "optparse", "click", "typer", "commander", "yargs", "cac", "sade", "@commander-js"];
/// The name of what click's decorators give, and of a typer application.
const APPLICATION: &str = "typer.Typer()";

#[derive(Default)]
pub(super) struct CommandLine {
    declared: Vec<Declared>,
    /// What the script has set itself, by its plain name.
    values: BTreeMap<String, Symbolic>,
    /// Python's decorated commands, with their names and their own options.
    commands: Vec<(String, Rc<Closure>, Vec<Declared>)>,
    /// JavaScript's handlers, which run once the line is parsed.
    actions: Vec<Symbolic>,
}

/// An option, or without `flags` an operand.
#[derive(Clone, Default)]
struct Declared {
    name: String,
    flags: Vec<String>,
    /// What a switch stands for when it is given. An option that takes a value has none.
    constant: Option<Symbolic>,
    default: Option<Symbolic>,
    is_list: bool,
    is_path: bool,
}

/// One spelling for `--dry-run`, `dry_run` and `dryRun`.
fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl CommandLine {
    pub(super) fn declared_count(&self) -> usize {
        self.declared.len()
    }

    pub(super) fn set(&mut self, name: &str, value: Symbolic) {
        self.values.insert(plain(name), value);
    }

    fn add_operand(&mut self, name: &str) {
        let is_list = name.contains("...");
        self.declared.push(Declared { name: plain(name), is_list, ..Declared::default() });
    }
}

impl Script<'_, '_, '_> {
    fn words(&self) -> &[Value] {
        self.arguments.get(1..).unwrap_or_default()
    }

    fn is_given(&self, word: &str) -> bool {
        self.words().iter().any(|given| given.text == word)
    }

    /// The value of `sys.argv`, `process.argv` or the like, by that name.
    pub(super) fn argument_list(&mut self, name: &str) -> Symbolic {
        let own = match name {
            "sys.argv" => vec![self.arguments.first().cloned().map(Symbolic::of).unwrap_or_default()],
            "Deno.args" => Vec::new(),
            _ => ["node"].into_iter().chain(self.main_file()).map(Symbolic::of).collect(),
        };
        let words: Vec<_> = own.into_iter().chain(self.words().iter().cloned().map(Symbolic::of)).collect();
        if self.has_unknown_word() { self.open_list(words) } else { self.list(words) }
    }

    fn has_unknown_word(&self) -> bool {
        self.words().iter().any(|word| word.is_unknown())
    }

    /// A call that declares or parses options.
    pub(super) fn option_call(&mut self, call: &Call) -> Option<Symbolic> {
        let (first, function) = (call.at(0), call.function.as_str());
        let library = call.name.split(['.', '(']).next().unwrap_or_default();
        if call.name == APPLICATION || ["typer.run", "fire.Fire"].contains(&&*call.name) {
            return Some(self.run_command(&first));
        } else if ["minimist", "mri", "yargs-parser"].contains(&library) || function == "parseArgs" {
            self.declare_table(&self.setting(call, "options").unwrap_or_default());
            return Some(self.parse_command_line());
        } else if call.receiver.kind == Kind::Subcommand(false) {
            return Some(call.receiver.clone());
        }
        let is_parser = PARSERS.contains(&library) || matches!(call.receiver.kind, Kind::Subcommand(_));
        match function {
            "add_argument" | "add_option" => self.declare(call),
            "parse_args" | "parse_known_args" => {
                let options = self.parse_command_line();
                let gives_pair = function == "parse_known_args" || library == "optparse";
                return Some(if gives_pair { self.list([options, Symbolic::default()]) } else { options });
            }
            _ if !is_parser => return None,
            "Option" | "Argument" if library == "typer" => {
                return Some(call.named("default").cloned().unwrap_or(first));
            }
            "option" | "requiredOption" | "argument" => self.declare(call),
            "add_subparsers" => {
                self.command_line.add_operand(&call.named("dest").unwrap_or(&first).text().text)
            }
            "set_defaults" => {
                for (name, value) in &call.named {
                    self.command_line.set(name, value.clone());
                }
            }
            "add_parser" => {
                let aliases = call.named("aliases").map(|aliases| self.items_of(aliases)).unwrap_or_default();
                let is_chosen = aliases.iter().chain([&first]).any(|name| self.is_given(&name.text().text));
                return Some(Kind::Subcommand(is_chosen).into());
            }
            "command" if self.is_python() => {
                return Some(Symbolic { name: format!("{}()", call.name), ..first });
            }
            "command" => return Some(self.javascript_command(call)),
            "action" => self.command_line.actions.push(first),
            "parse" | "parseAsync" | "parseSync" | "opts" => return Some(self.parse_command_line()),
            _ if matches!(call.receiver.kind, Kind::Subcommand(_)) => {}
            _ => return None,
        }
        Some(call.receiver.clone())
    }

    fn javascript_command(&mut self, call: &Call) -> Symbolic {
        let usage = call.at(0).text().text;
        let name = usage.split(' ').next().filter(|name| name.starts_with(char::is_alphabetic));
        let is_chosen = name.is_none_or(|name| self.is_given(name));
        let handler = call.positional.iter().rfind(|val| matches!(val.kind, Kind::Function(_)));
        if is_chosen {
            for word in usage.split_whitespace().filter(|word| *word != "$0") {
                self.command_line.add_operand(if word.starts_with(['<', '[']) { word } else { "" });
            }
            self.command_line.actions.extend(handler.cloned());
        }
        // Yargs goes on with the whole parser, and the others with the subcommand's.
        if call.name.starts_with("yargs") {
            call.receiver.clone()
        } else {
            Kind::Subcommand(is_chosen).into()
        }
    }

    fn declare(&mut self, call: &Call) {
        let spellings = call.positional.iter().take(if self.is_python() { usize::MAX } else { 1 });
        let usage = spellings.map(|spelling| spelling.text().text).collect::<Vec<_>>().join(" ");
        let words: Vec<_> = usage.split([' ', ',', '|', '/']).filter(|word| !word.is_empty()).collect();
        let mut flags: Vec<_> =
            words.iter().filter(|word| word.starts_with('-')).map(|flag| (*flag).to_owned()).collect();
        let text_of = |name: &str| self.setting(call, name).map(|val| val.text().text).unwrap_or_default();
        if flags.is_empty() && call.function == "option" {
            flags = vec![format!("--{usage}"), format!("-{}", text_of("alias"))];
        }
        let long = flags.iter().find(|flag| flag.starts_with("--")).or(flags.first());
        let own_name = words.iter().find(|word| self.is_python() && word.starts_with(char::is_alphabetic));
        let mut name =
            own_name.map(|name| (*name).to_owned()).or(long.cloned()).unwrap_or_else(|| usage.clone());
        let (action, mut default) = (text_of("action"), self.setting(call, "default"));
        let mut is_switch = if self.is_python() {
            action.starts_with("store_")
                || action == "count"
                || call.named("is_flag").is_some()
                || usage.contains('/')
        } else {
            let takes_value = usage.contains(['<', '[']) || ["string", "number"].contains(&&*text_of("type"));
            !flags.is_empty() && !takes_value
        };
        is_switch |=
            call.named("action").is_some_and(|action| action.name.ends_with("BooleanOptionalAction"));
        let mut is_negation = action == "store_false";
        if !self.is_python() {
            default = default.or_else(|| call.positional.get(2).filter(|val| val.has_text()).cloned());
            if let Some(positive) = name.strip_prefix("--no-") {
                (name, is_negation) = (positive.to_owned(), true);
            }
        }
        self.command_line.declared.push(Declared {
            name: plain(&call.named("dest").map_or(name, |name| name.text().text)),
            flags,
            constant: is_switch
                .then(|| call.named("const").cloned().unwrap_or_else(|| Kind::Truth(!is_negation).into())),
            default: default.or_else(|| is_switch.then(|| Kind::Truth(is_negation).into())),
            is_list: action == "append"
                || ["*", "+", "-1"].contains(&&*text_of("nargs"))
                || usage.contains("..."),
            is_path: call.named("type").is_some_and(|kind| kind.name.ends_with("Path")),
        });
    }

    /// Declares the options in the table that Node's `parseArgs` takes.
    fn declare_table(&mut self, table: &Symbolic) {
        let Kind::Object(id) = table.kind else { return };
        for (name, option) in self.heap.objects[id].fields.clone() {
            let [kind, short, default] = ["type", "short", "default"].map(|key| self.member(&option, key));
            let short = short.known().map(|short| format!("-{short}"));
            self.command_line.declared.push(Declared {
                name: plain(&name),
                flags: short.into_iter().chain([format!("--{name}")]).collect(),
                constant: (kind.known() == Some("boolean")).then(|| Kind::Truth(true).into()),
                default: Some(default),
                ..Declared::default()
            });
        }
    }

    pub(super) fn parse_command_line(&mut self) -> Symbolic {
        if self.is_given("--help") {
            self.leave(Flow::Exit);
        }
        for action in std::mem::take(&mut self.command_line.actions) {
            let operands = self.command_line.declared.iter().filter(|option| option.flags.is_empty());
            let names: Vec<_> =
                operands.map(|operand| operand.name.clone()).filter(|name| !name.is_empty()).collect();
            let mut arguments: Vec<_> = names.iter().map(|name| self.option(name)).collect();
            // A handler of yargs takes only the parsed line, by convention as `argv`.
            if let Kind::Function(closure) = &action.kind
                && closure.function.parameters.first().map(name_of) == Some("argv")
            {
                arguments.clear();
            }
            arguments.push(Kind::Options.into());
            self.call_with(&action, arguments);
        }
        Kind::Options.into()
    }

    fn parsed(&mut self) -> Arguments {
        self.spend(Value::size_of(self.words()) + self.command_line.declared.len() * size_of::<Declared>());
        let spelled = |option: &Declared| {
            let mark = if option.constant.is_some() { "" } else { "=" };
            option.flags.iter().map(|flag| format!("{flag}{mark} ")).collect::<String>()
        };
        Options::new(&self.command_line.declared.iter().map(spelled).collect::<String>(), false)
            .parse(self.words())
    }

    /// A member of the parsed command line.
    pub(super) fn option(&mut self, name: &str) -> Symbolic {
        let (parsed, wanted) = (self.parsed(), plain(name));
        if !self.is_python() && ["values", "flags", "options"].contains(&name) {
            return Kind::Options.into();
        } else if !self.is_python() && ["_", "positionals", "args"].contains(&name) {
            return self.list(parsed.operands.into_iter().map(Symbolic::of));
        }
        let declared: Vec<_> =
            self.command_line.declared.iter().filter(|option| option.name == wanted).cloned().collect();
        let given = declared.iter().find_map(|option| self.given(option, &parsed));
        let set = self.command_line.values.get(&wanted).cloned();
        let default = declared.iter().find_map(|option| option.default.clone());
        let val = given.or(set).or(default).unwrap_or_else(|| {
            match parsed.options.iter().find(|(flag, _)| plain(flag) == wanted) {
                Some((_, Some(value))) => Symbolic::of(value.clone()),
                // The next word may be its value.
                Some((flag, None)) => {
                    let next = self.words().iter().skip_while(|word| word.text != *flag).nth(1);
                    let value = next.filter(|next| !next.text.starts_with('-'));
                    value.cloned().map_or(Kind::Truth(true).into(), Symbolic::of)
                }
                None if declared.is_empty() && self.is_python() => Symbolic::default(),
                None => Kind::Nothing.into(),
            }
        });
        let is_path = val.kind == Kind::Text && declared.iter().any(|option| option.is_path);
        let val = if is_path { val.with_kind(Kind::Path) } else { val };
        Symbolic { is_uncertain: val.is_uncertain || self.has_unknown_word(), ..val }
    }

    fn given(&mut self, option: &Declared, parsed: &Arguments) -> Option<Symbolic> {
        let flags = option.flags.join("|");
        let values = match &option.constant {
            Some(constant) => return parsed.has(&flags).then(|| constant.clone()),
            None if flags.is_empty() => {
                let mut operands = self.command_line.declared.iter().filter(|other| other.flags.is_empty());
                let mut values = parsed.operands_from(operands.position(|other| other.name == option.name)?);
                values.truncate(if option.is_list { usize::MAX } else { 1 });
                values
            }
            None => parsed.values(&flags),
        };
        let last = Symbolic::of(values.last()?.clone());
        let kind = if option.is_path { Kind::Path } else { Kind::Text };
        let vals = values.into_iter().map(|value| Symbolic::of(value).with_kind(kind.clone()));
        Some(if option.is_list { self.list(vals) } else { last })
    }
}
