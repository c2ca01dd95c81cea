//! What a catalogue rule says a call does, such as `prints operands; saves --output`.

use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use crate::programs::{Grammar, grammar_named};
use crate::queries::Language;
use crate::{Resource, WriteMode};

/// All that one rule says, in order.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Actions(pub(crate) Vec<Action>);

/// One thing that a program does. `docs/catalogue.md` lists the word for each.
#[derive(Debug, Clone)]
pub(crate) enum Action {
    /// Only prints facts that are no file's content.
    Looks,
    /// Makes ordinary changes that are not listed one by one, as a build does.
    Works,
    /// Prints the files, or its input when there are none, in some other form.
    Prints(Selector),
    /// Prints some or all of their lines unchanged.
    Selects(Selector),
    Decodes(Selector),
    /// Reads the files and prints none of their content.
    Uses(Selector),
    /// Prints the names of files below the folders.
    Lists(Selector),
    /// Writes what it would print to these files instead, if there are any.
    Saves(Selector),
    Writes(WriteMode, Selector),
    /// Opens a database file, which it changes if the queries before this do.
    Opens(Selector),
    Deletes(Selector),
    Destroys(Resource),
    /// Deletes what is in the folders.
    Empties(Selector),
    /// Empties the folders to put its output there, which is no loss where they are named as output is.
    Rebuilds(Selector),
    ErasesHistory,
    /// Makes the HTTP request that its arguments describe, to its own service.
    Requests,
    Publishes,
    /// Makes a thing of this kind public.
    Exposes(String),
    Deploys,
    Persists,
    Tampers,
    Reveals,
    /// Prints settings by name and value, some of which may be secrets.
    Dumps,
    /// Prints the settings in these files, which matters only if one of them is a secret.
    Renders(Selector),
    Ingests,
    Fetches,
    /// Sends its input, and the files, to the program's own service.
    Sends(Selector),
    Adds(Selector),
    /// Runs the values, and its input, as queries.
    Queries(Language, Selector),
    /// Runs the files as queries.
    QueriesFiles(Language, Selector),
    /// Does what the first verb among its operands says.
    Verbs,
    Grammar(Grammar),
}

/// Picks arguments. Operands count from after the subcommands that the rule's condition named.
#[derive(Debug, Clone)]
pub(crate) enum Selector {
    Nothing,
    Operands,
    First,
    AfterFirst,
    Last,
    Option(String),
    Path(String),
}

impl TryFrom<String> for Actions {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse = |action: &str| {
            let words: Vec<&str> = action.split_whitespace().collect();
            Action::parse(&words)
                .ok_or_else(|| format!("`{}` is no action; see docs/catalogue.md", action.trim()))
        };
        text.split(';').map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Action {
    fn parse(words: &[&str]) -> Option<Self> {
        Some(match *words {
            ["looks"] => Self::Looks,
            ["works"] => Self::Works,
            ["publishes"] => Self::Publishes,
            ["deploys"] => Self::Deploys,
            ["persists"] => Self::Persists,
            ["tampers"] => Self::Tampers,
            ["reveals"] => Self::Reveals,
            ["dumps"] => Self::Dumps,
            ["exposes", thing] => Self::Exposes(thing.to_owned()),
            ["ingests"] => Self::Ingests,
            ["fetches"] => Self::Fetches,
            ["verbs"] => Self::Verbs,
            ["requests"] => Self::Requests,
            ["erases", "history"] => Self::ErasesHistory,
            ["destroys", name] => {
                Self::Destroys(Resource::deserialize(StrDeserializer::<Error>::new(name)).ok()?)
            }
            ["grammar", name] => Self::Grammar(grammar_named(name)?),
            ["queries", language, "in", files] => {
                Self::QueriesFiles(Language::named(language)?, Selector::parse(&[files])?)
            }
            ["queries", language, ref rest @ ..] => {
                Self::Queries(Language::named(language)?, Selector::parse(rest)?)
            }
            [verb, ref rest @ ..] => Self::on_files(verb, Selector::parse(rest)?)?,
            [] => return None,
        })
    }

    fn on_files(verb: &str, files: Selector) -> Option<Self> {
        Some(match verb {
            "prints" => Self::Prints(files),
            "selects" => Self::Selects(files),
            "decodes" => Self::Decodes(files),
            "renders" => Self::Renders(files),
            "uses" => Self::Uses(files),
            "lists" => Self::Lists(files),
            "saves" => Self::Saves(files),
            "creates" => Self::Writes(WriteMode::Create, files),
            "appends" => Self::Writes(WriteMode::Append, files),
            "edits" => Self::Writes(WriteMode::Edit, files),
            "replaces" => Self::Writes(WriteMode::Replace, files),
            "marks" => Self::Writes(WriteMode::Metadata, files),
            "opens" => Self::Opens(files),
            "deletes" => Self::Deletes(files),
            "empties" => Self::Empties(files),
            "rebuilds" => Self::Rebuilds(files),
            "sends" => Self::Sends(files),
            "adds" => Self::Adds(files),
            _ => return None,
        })
    }

    /// Whether `--help` or `--dry-run` keeps the action from happening. BSD's file commands take a late one for one
    /// more file, and carry on.
    pub(crate) fn heeds_common_options(&self) -> bool {
        !matches!(
            self,
            Self::Writes(..)
                | Self::Deletes(_)
                | Self::Prints(_)
                | Self::Selects(_)
                | Self::Grammar(_)
                | Self::Tampers
        )
    }
}

impl Selector {
    fn parse(words: &[&str]) -> Option<Self> {
        Some(match *words {
            [] => Self::Nothing,
            ["operands"] => Self::Operands,
            ["first"] => Self::First,
            ["rest"] => Self::AfterFirst,
            ["last"] => Self::Last,
            [option] if option.starts_with('-') => Self::Option(option.to_owned()),
            [path] if path.starts_with(['.', '/', '~']) => Self::Path(path.to_owned()),
            _ => return None,
        })
    }
}
