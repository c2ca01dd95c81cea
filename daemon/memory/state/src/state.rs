//! The state and its stored parts. It has a bounded size however long the session runs.

mod branches;
mod calls;
mod compactions;
mod learning;
mod messages;

pub use calls::FinishedCall;
use longhaul_record::{NoteKind, Redacted};
use longhaul_savers::Meter;

use crate::files::Files;
use crate::ledger::Ledger;
use crate::notes::{Notes, Plan};
use crate::part::{Part, Stored};
use crate::progress::Progress;
use crate::requests::{Request, Requests};
use crate::values::{Offers, Values};

/// What a session has been asked, has done and has learned. Each part is stored, so a new field in one needs a default.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub(crate) requests: Part<Requests>,
    pub(crate) progress: Part<Progress>,
    pub(crate) files: Part<Files>,
    pub(crate) ledger: Part<Ledger>,
    pub(crate) values: Part<Values>,
    pub(crate) notes: Part<Notes>,
    pub(crate) plan: Part<Plan>,
    savings: Part<Meter>,
    offers: Offers,
    /// The requests that [`Self::postpone`] has taken out.
    postponed: Vec<Request>,
    /// The project's root, with a slash at its end.
    project: String,
    /// New lines, which must go to the archive so that they can be recalled once they are retired.
    to_archive: Vec<(NoteKind, Redacted)>,
}

impl State {
    fn parts(&mut self) -> [(&'static str, &mut dyn Stored); 8] {
        [
            ("requests", &mut self.requests),
            ("progress", &mut self.progress),
            ("files", &mut self.files),
            ("ledger", &mut self.ledger),
            ("values", &mut self.values),
            ("notes", &mut self.notes),
            ("plan", &mut self.plan),
            ("savings", &mut self.savings),
        ]
    }

    /// Sets the project's root, from which paths are shown.
    pub fn set_project(&mut self, project: &std::path::Path) {
        self.project = format!("{}/", project.display());
    }

    /// Restores the stored part with this name. An unknown name is ignored.
    pub fn load_part(&mut self, name: &str, json: &str) -> serde_json::Result<()> {
        self.parts().into_iter().filter(|(own, _)| *own == name).try_for_each(|(_, part)| part.load(json))
    }

    /// The name and JSON of each part that has changed since it was last taken.
    pub fn take_changed_parts(&mut self) -> Vec<(&'static str, String)> {
        let changed = self.parts().into_iter();
        changed
            .filter_map(|(name, part)| std::mem::take(part.is_changed()).then(|| (name, part.json())))
            .collect()
    }

    /// Puts each part's JSON through `edit`, which returns the versions to try, best first.
    pub fn rewrite(&mut self, edit: impl Fn(&str) -> Vec<String>) {
        for (_, part) in self.parts() {
            *part.is_changed() |= edit(&part.json()).iter().any(|json| part.load(json).is_ok());
        }
    }

    /// The notes that were added since the last call, for the archive.
    pub fn take_notes(&mut self) -> Vec<(NoteKind, Redacted)> {
        std::mem::take(&mut self.to_archive)
    }

    /// The commands and checks that the session has run.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// What the savers have saved so far.
    pub fn savings(&self) -> &Meter {
        &self.savings
    }

    /// The savers' meter, for changing it.
    pub fn meter(&mut self) -> &mut Meter {
        self.savings.change()
    }

    /// The files that the session changed, newest first.
    pub fn changed_files(&self) -> impl Iterator<Item = &Redacted> {
        self.files.changed.iter().map(|file| &file.path)
    }

    /// The files that the session changed, and then those that it read.
    pub fn files(&self) -> impl Iterator<Item = &Redacted> {
        self.changed_files().chain(self.files.read.iter().map(|file| &file.path))
    }

    /// What the person has asked for, first and lately.
    pub fn requests(&self) -> impl Iterator<Item = &Redacted> {
        self.requests
            .opening
            .iter()
            .map(|opening| &opening.text)
            .chain(self.requests.recent.iter().map(|request| &request.text))
    }

    /// The event of the agent's latest message.
    pub fn last_reply(&self) -> Option<i64> {
        self.progress.last_words.as_ref().map(|words| words.event)
    }

    /// Whether nothing has been asked or done yet.
    pub fn is_empty(&self) -> bool {
        self.requests.opening.is_none() && self.progress.stretch.calls == 0 && self.notes.log.is_empty()
    }
}
