//! The state, and how each event changes it. It has a bounded size however long the session runs.

use longhaul_record::{Author, Outcome, Redacted};
use serde::{Deserialize, Serialize};

const REQUEST_LENGTH: usize = 1_500;
const COMMAND_LENGTH: usize = 240;
const PATH_LENGTH: usize = 240;
const SAID_KEPT: usize = 40;
const FILES_KEPT: usize = 120;
const COMMANDS_KEPT: usize = 25;

/// This is the stored format: a new field needs a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub(crate) opening_request: Option<Redacted>,
    pub(crate) latest_request: Option<Redacted>,
    /// Sentences that may still bind, though they were not recognised as rules. Newest first.
    pub(crate) said: Vec<Redacted>,
    /// Newest first.
    pub(crate) changed_files: Vec<Redacted>,
    /// Newest first.
    pub(crate) commands: Vec<CommandRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct CommandRun {
    pub(crate) command: Redacted,
    pub(crate) runs: u32,
    /// Of the latest run.
    pub(crate) outcome: Outcome,
}

impl State {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Puts what a fork has seen so far on top of its parent's state.
    pub fn continue_from(&mut self, parent: Self) {
        let own = std::mem::replace(self, parent);
        let requests = own.opening_request.iter().chain(&own.latest_request);
        requests.for_each(|request| self.hear(Author::Person, request));
        own.said.iter().rev().for_each(|sentence| self.note_said(sentence));
        own.changed_files.iter().rev().for_each(|path| self.file_changed(path));
        own.commands.iter().rev().for_each(|run| self.command_ran(&run.command, run.outcome));
    }

    pub fn hear(&mut self, author: Author, message: &Redacted) {
        let request = message.one_line(REQUEST_LENGTH);
        if matches!(author, Author::Person | Author::Unknown) && !request.is_empty() {
            self.opening_request.get_or_insert_with(|| request.clone());
            self.latest_request = Some(request);
        }
    }

    pub fn note_said(&mut self, sentence: &Redacted) {
        self.said.retain(|known| known != sentence);
        self.said.insert(0, sentence.one_line(REQUEST_LENGTH));
        self.said.truncate(SAID_KEPT);
    }

    /// Goes back to an earlier state's words, when the latest turn out not to be the person's.
    pub fn take_words_from(&mut self, earlier: Self) {
        (self.opening_request, self.latest_request, self.said) =
            (earlier.opening_request, earlier.latest_request, earlier.said);
    }

    pub fn file_changed(&mut self, path: &Redacted) {
        let path = path.one_line(PATH_LENGTH);
        self.changed_files.retain(|known| *known != path);
        self.changed_files.insert(0, path);
        self.changed_files.truncate(FILES_KEPT);
    }

    pub fn command_ran(&mut self, command: &Redacted, outcome: Outcome) {
        let command = command.one_line(COMMAND_LENGTH);
        let earlier = self.commands.iter().position(|run| run.command == command);
        let runs = earlier.map_or(0, |index| self.commands.remove(index).runs).saturating_add(1);
        self.commands.insert(0, CommandRun { command, runs, outcome });
        self.commands.truncate(COMMANDS_KEPT);
    }
}
