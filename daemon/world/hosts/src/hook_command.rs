//! The command line by which a host runs the shim, and the handlers in a host's settings that hold such lines.

use std::fmt;
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use serde_json::{Value, json};

use crate::json::{elements, text};

const SHIM_NAME: &str = "longhaul-hook";

/// `SHIM HOST [--home FOLDER]`. It displays as a shell reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HookCommand {
    /// The path of `longhaul-hook`.
    pub shim: PathBuf,
    pub host: Host,
    /// Longhaul's folder, if the person chose one with `LONGHAUL_HOME`.
    pub longhaul_home: Option<PathBuf>,
}

impl HookCommand {
    /// Reads a line that runs the shim and does nothing else: no pipe, redirect or expansion.
    pub fn parse(line: &str) -> Option<Self> {
        let words = literal_words(line)?;
        let (shim, host, longhaul_home) = match words.as_slice() {
            [shim, host] => (shim, host, None),
            [shim, host, flag, folder] if flag == "--home" => (shim, host, Some(folder.into())),
            _ => return None,
        };
        let host = Host::named(host)?;
        (Path::new(shim).file_name()? == SHIM_NAME).then(|| Self { shim: shim.into(), host, longhaul_home })
    }

    /// How a host starts the MCP server of the same installation.
    pub fn tool_server(&self) -> Value {
        let mut server =
            json!({"command": self.shim.with_file_name("longhaulctl").to_string_lossy(), "args": ["mcp"]});
        if let Some(folder) = &self.longhaul_home {
            server["env"] = json!({"LONGHAUL_HOME": folder.to_string_lossy()});
        }
        server
    }
}

impl fmt::Display for HookCommand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", quoted(&self.shim), self.host)?;
        match &self.longhaul_home {
            Some(folder) => write!(out, " --home {}", quoted(folder)),
            None => Ok(()),
        }
    }
}

/// One handler in a host's hook settings. Each event has a list of groups there, and each group a list of handlers.
pub struct Handler<'v> {
    /// The number of its group, and its own in that group.
    pub position: (usize, usize),
    pub group: &'v Value,
    pub value: &'v Value,
}

impl Handler<'_> {
    /// Its command line, if that runs the shim for this host.
    pub fn command_for(&self, host: Host) -> Option<HookCommand> {
        HookCommand::parse(text(self.value, "command")?).filter(|command| command.host == host)
    }
}

/// The handlers in one event's list of groups.
pub fn handlers(groups: &Value) -> impl Iterator<Item = Handler<'_>> {
    elements(groups).iter().enumerate().flat_map(|(number, group)| {
        let values = elements(&group["hooks"]).iter().enumerate();
        values.map(move |(position, value)| Handler { position: (number, position), group, value })
    })
}

fn needs_no_quotes(character: char) -> bool {
    character.is_alphanumeric() || "/._-+@:,".contains(character)
}

fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(needs_no_quotes) {
        text.into_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// The words of a command line, or `None` if a shell would do more with it than remove quotes.
fn literal_words(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            ' ' | '\t' => words.extend(word.take()),
            '\\' => word.get_or_insert_default().push(characters.next()?),
            quote @ ('\'' | '"') => loop {
                let word = word.get_or_insert_default();
                match characters.next()? {
                    closing if closing == quote => break,
                    '$' | '`' | '\\' if quote == '"' => return None,
                    inner => word.push(inner),
                }
            },
            plain if needs_no_quotes(plain) => word.get_or_insert_default().push(plain),
            _ => return None,
        }
    }
    words.extend(word);
    Some(words)
}
