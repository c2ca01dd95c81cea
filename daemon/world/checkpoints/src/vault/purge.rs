//! Erases a session's checkpoints, a project's, or all that holds a string.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use longhaul_record::Needle;
use longhaul_store::HashName;

use super::Vault;
use crate::error::Result;
use crate::history::{Cause, Checkpoint, RepositoryState, Step};
use crate::sources;

impl Vault {
    /// Erases a session's checkpoints, and all of a project that nobody tracks and that has no others.
    pub fn purge_session(&self, session: i64, root: &Path) -> Result<()> {
        let _sweeping = self.sweeping.lock();
        let Some(project) = self.project_at(root)? else { return Ok(()) };
        let rows = self.store.checkpoints(project, false)?;
        let is_only_session = rows.iter().all(|row| row.session.is_none_or(|other| other == session));
        let own = rows.iter().filter(|row| is_only_session || row.session == Some(session));
        self.delete_checkpoints(&own.filter_map(|row| row.id).collect::<Vec<_>>())?;
        let mut idle = self.idle_projects()?;
        idle.retain(|idle| idle.id == project);
        self.delete_if_without_checkpoints(&idle)?;
        self.sweep()
    }

    /// Erases all that is kept of a project, which nobody may be tracking. Returns how many checkpoints it had.
    pub fn purge_project(&self, root: &Path) -> Result<usize> {
        let _sweeping = self.sweeping.lock();
        let Some(project) = self.project_at(root)? else { return Ok(0) };
        let count = self.store.checkpoints(project, false)?.len();
        self.store.delete_project(project)?;
        self.sweep()?;
        Ok(count)
    }

    /// Erases every copy, name and text that holds the string. No project may be tracked meanwhile.
    ///
    /// Returns how many there were.
    pub fn purge_string(&self, needle: &Needle) -> Result<usize> {
        let _sweeping = self.sweeping.lock();
        // Each baseline takes in its steps, so that it can be judged alone.
        self.delete_checkpoints(&[])?;
        let mut packs = HashMap::new();
        let mut note_packs = |state: &RepositoryState| {
            packs.extend(state.packs.iter().map(|&pack| (self.name_of(pack), (pack, state.uses_sha256))));
        };
        for project in self.store.projects()? {
            let baseline = self.baseline(project.id)?;
            for state in baseline.iter().flat_map(|(baseline, _)| &baseline.memory.repositories) {
                note_packs(state);
            }
            self.for_steps(project.id, 0, |_, step| {
                for state in step.states() {
                    note_packs(state);
                }
                Ok(())
            })?;
        }
        let mut holders = HashSet::new();
        for name in self.store.content_names()? {
            let holds_it = match packs.get(&name) {
                // A pack that cannot be searched is not thereby clean.
                Some(&(pack, uses_sha256)) => sources::objects_in_pack(self, pack, uses_sha256)
                    .map_or(true, |bytes| holds(&bytes, needle)),
                None => self.content_holds(&name, needle)?,
            };
            if holds_it {
                holders.insert(name);
            }
        }

        let mut count = holders.len();
        for project in self.store.projects()? {
            count += self.erase_from_project(project.id, needle, &holders)?;
            if project.baseline.is_some_and(|name| holders.contains(&name)) {
                self.store.set_baseline(project.id, None, project.baseline_step)?;
            }
        }
        self.store.delete_contents(&holders.into_iter().collect::<Vec<_>>())?;
        self.sweep()?;
        Ok(count)
    }

    fn content_holds(&self, name: &HashName, needle: &Needle) -> Result<bool> {
        let (mut window, mut is_found) = (Vec::new(), false);
        self.read_chunks(name, &mut |chunk| {
            // The string may lie across two chunks.
            window.drain(..window.len().saturating_sub(needle.longest()));
            window.extend_from_slice(chunk);
            is_found |= holds(&window, needle);
            Ok(())
        })?;
        Ok(is_found)
    }

    fn erase_from_project(&self, project: i64, needle: &Needle, erased: &HashSet<HashName>) -> Result<usize> {
        let mut count = 0;
        let names_it = |path: &Path| needle.is_in(&path.to_string_lossy());
        let is_spoiled = |state: &RepositoryState| {
            [state.references, state.index].iter().any(|&list| erased.contains(&self.name_of(list)))
                || state.remote_urls.iter().any(|url| needle.is_in(url))
                || names_it(&state.root)
        };
        self.for_steps(project, 0, |id, mut step: Step| {
            let size = step.files.len() + step.repositories.len();
            step.files.retain(|change| !names_it(&change.path));
            step.repositories.retain(|change| {
                !change.before.iter().chain(&change.after).any(is_spoiled)
                    && !change.summary.iter().any(|text| needle.is_in(text))
            });
            if step.files.len() + step.repositories.len() < size {
                count += 1;
                self.replace_step(id, &step)?;
            }
            Ok(())
        })?;
        for mut checkpoint in self.checkpoints(project)? {
            let before = super::cipher::encode(&checkpoint)?;
            self.erase_from_checkpoint(&mut checkpoint, needle, erased)?;
            if super::cipher::encode(&checkpoint)? != before {
                count += 1;
                self.save(project, &mut checkpoint, None)?;
            }
        }
        Ok(count)
    }

    fn erase_from_checkpoint(
        &self,
        checkpoint: &mut Checkpoint,
        needle: &Needle,
        erased: &HashSet<HashName>,
    ) -> Result<()> {
        if let Cause::Call(text) | Cause::Undo(text) = &mut checkpoint.cause {
            *text = needle.erased(text).into_owned();
        }
        for text in &mut checkpoint.cannot_be_undone {
            *text = needle.erased(text).into_owned();
        }
        checkpoint.outside.retain(|outside| !needle.is_in(&outside.path.to_string_lossy()));
        checkpoint.losses.retain(|loss| !needle.is_in(&format!("{} {:?}", loss.path.display(), loss.kind)));
        if checkpoint.losses.is_empty() {
            return Ok(());
        }
        for change in Step::joined(&self.steps_of([&*checkpoint])?).files {
            if change.before.is_some_and(|before| erased.contains(&self.name_of(before.id))) {
                for loss in checkpoint.losses.iter_mut().filter(|loss| loss.path == change.path) {
                    loss.has_copy = false;
                }
            }
        }
        Ok(())
    }
}

fn holds(bytes: &[u8], needle: &Needle) -> bool {
    needle.is_in(&String::from_utf8_lossy(bytes))
}
