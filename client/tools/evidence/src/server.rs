//! Asks a language server for diagnostics and references.
//!
//! A server can run the project's code, so the caller starts one only in a trusted project.

mod connection;
mod error;
mod frames;
mod pipes;
mod protocol;

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};

use self::connection::Connection;
pub use self::error::ServerError;
use self::pipes::Process;
pub(crate) use self::protocol::Range;
use self::protocol::{Location, Problem, parse, position};
use crate::diagnostic::{MOST_DIAGNOSTICS, brief};
use crate::root::Root;
use crate::{Diagnostic, uri};

/// A running language server. Dropping it ends the server and whatever that started in its process group.
pub struct LanguageServer {
    connection: Connection,
    root: Root,
    name: String,
    capabilities: Value,
}

impl LanguageServer {
    /// Starts a server and initialises it. The deadline is for the server's whole life. A relative path to its program
    /// starts at `root`.
    pub fn start(command: &[String], root: &Path, deadline: Instant) -> Result<Self, ServerError> {
        let (program, arguments) = command.split_first().ok_or(ServerError::NoCommand)?;
        let root = Root::new(root).map_err(ServerError::NoRoot)?;
        let process = Process::start(program, arguments, &root.folder, deadline)?;
        let mut connection = Connection::new(process, &root.folder);
        let mut answer = connection.ask("initialize", &protocol::initialize_params(&root.folder))?;
        connection.tell("initialized", &json!({}))?;
        let name = answer["serverInfo"]["name"].as_str().or(program.rsplit('/').next()).unwrap_or_default();
        let name = brief(name).to_lowercase();
        let capabilities = answer.get_mut("capabilities").map(Value::take).unwrap_or_default();
        Ok(Self { connection, root, name, capabilities })
    }

    /// The server's diagnostics for a file that holds `text`. Hints, which an editor only greys out, are not included.
    pub fn diagnostics(
        &mut self,
        path: &str,
        language_id: &str,
        text: &str,
    ) -> Result<Vec<Diagnostic>, ServerError> {
        let (path, uri) = self.show(path, language_id, text)?;
        let items = if self.offers("diagnosticProvider") {
            let question = json!({ "textDocument": { "uri": uri } });
            let mut answer = self.connection.ask("textDocument/diagnostic", &question)?;
            answer.get_mut("items").map(Value::take).unwrap_or_default()
        } else {
            self.connection.published(&uri)?
        };
        let problems = parse::<Vec<Problem>>(items)?.into_iter();
        let diagnostics = problems.filter_map(|problem| problem.diagnostic(&self.name, &path));
        Ok(diagnostics.take(MOST_DIAGNOSTICS).collect())
    }

    /// The lines in the project that use the name at `byte_offset`, in order and each once.
    pub fn references(
        &mut self,
        path: &str,
        language_id: &str,
        text: &str,
        byte_offset: usize,
    ) -> Result<Vec<(String, u32)>, ServerError> {
        if !self.offers("referencesProvider") {
            return Err(ServerError::NoReferences);
        }
        let position = position(text, byte_offset).ok_or(ServerError::BadOffset(byte_offset))?;
        let (_, uri) = self.show(path, language_id, text)?;
        // A server that is still reading the project would answer from the part it has seen.
        if !self.offers("diagnosticProvider") {
            self.connection.await_first_analysis()?;
        }
        self.connection.settle()?;
        let question = json!({
            "textDocument": { "uri": uri },
            "position": position,
            "context": { "includeDeclaration": false },
        });
        let found: Option<Vec<Location>> = parse(self.connection.ask("textDocument/references", &question)?)?;
        let inside = |location: Location| {
            Some((self.root.locate(&uri::to_path(&location.uri)?)?, location.range.line()))
        };
        Ok(found.into_iter().flatten().filter_map(inside).collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// Gives the file's path from the root, and its URI.
    fn show(&mut self, path: &str, language_id: &str, text: &str) -> Result<(String, String), ServerError> {
        let path = self.root.locate(path).ok_or_else(|| ServerError::OutsideRoot(brief(path)))?;
        let uri = uri::from_path(&self.root.folder.join(&path));
        self.connection.show(&uri, language_id, text)?;
        Ok((path, uri))
    }

    fn offers(&self, capability: &str) -> bool {
        !matches!(self.capabilities[capability], Value::Null | Value::Bool(false))
    }
}
