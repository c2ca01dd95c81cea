//! The command line by which a host runs the shim.

use std::fmt;
use std::path::{Path, PathBuf};

use longhaul_record::Host;
use serde_json::json;

const SHIM_NAME: &str = "longhaul-hook";

/// `SHIM HOST [--home FOLDER]`. It displays as a shell reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HookCommand {
    pub shim: PathBuf,
    pub host: Host,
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

    /// How a host starts the tool server of the same installation.
    pub fn tool_server(&self) -> serde_json::Value {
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
