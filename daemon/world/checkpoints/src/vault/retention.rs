//! Keeps the store within its bounds of age and size.

use std::collections::HashSet;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use longhaul_store::{HashName, ProjectRow};
use longhaul_system::clock;

use super::{Bounds, Vault};
use crate::error::Result;
use crate::history::RepositoryState;

/// How many names are deleted in one transaction.
const DELETIONS_AT_ONCE: usize = 256;
const PAUSE: Duration = Duration::from_millis(10);

impl Vault {
    /// Whether so much has been stored since the last expiry that the store may have outgrown its bound.
    pub fn may_be_too_large(&self) -> bool {
        self.unchecked_bytes.load(Ordering::Relaxed) > self.bounds.lock().max_size / 32
    }

    /// Deletes what is too old, and then the oldest of the rest until the store is small enough. The checkpoints that
    /// hold the only copy of lost work go last.
    ///
    /// Returns when the oldest thing that is left will be too old, in milliseconds since 1970.
    pub fn expire(&self) -> Result<Option<i64>> {
        let _sweeping = self.sweeping.lock();
        self.unchecked_bytes.store(0, Ordering::Relaxed);
        let Bounds { max_age, max_size } = *self.bounds.lock();
        let max_age = i64::try_from(max_age.as_millis()).unwrap_or(i64::MAX);
        let is_old = |time: i64| time.saturating_add(max_age) <= clock::now();
        let all_checkpoints = || [false, true].map(|is_open| self.store.checkpoint_times(is_open));

        let mut old = Vec::new();
        for times in all_checkpoints() {
            old.extend(times?.into_iter().filter(|&(_, at)| is_old(at)).map(|(id, _)| id));
        }
        let mut idle = self.idle_projects()?;
        idle.retain(|project| is_old(project.seen_at));
        if !old.is_empty() || !idle.is_empty() {
            self.delete_checkpoints(&old)?;
            self.delete_if_without_checkpoints(&idle)?;
            self.sweep()?;
        }
        if self.size()? > max_size / 10 * 9 {
            self.shrink_to(max_size / 4 * 3, false)?;
            if self.size()? > max_size / 4 * 3 {
                self.forget_present_files(&self.idle_projects()?)?;
            }
            self.shrink_to(max_size, true)?;
        }

        let mut times: Vec<_> = self.idle_projects()?.iter().map(|project| project.seen_at).collect();
        for checkpoints in all_checkpoints() {
            times.extend(checkpoints?.first().map(|&(_, at)| at));
        }
        Ok(times.into_iter().filter(|&time| !is_old(time)).min().map(|time| time.saturating_add(max_age)))
    }

    /// The projects that nobody tracks now.
    pub(super) fn idle_projects(&self) -> Result<Vec<ProjectRow>> {
        let mut projects = self.store.projects()?;
        projects.retain(|project| !self.tracked.lock().contains_key(&project.id));
        Ok(projects)
    }

    pub(super) fn delete_if_without_checkpoints(&self, projects: &[ProjectRow]) -> Result<()> {
        for project in projects {
            let has_checkpoints = !self.store.checkpoints(project.id, false)?.is_empty();
            // The lock keeps a tracker from opening the project meanwhile.
            let tracked = self.tracked.lock();
            if !has_checkpoints && !tracked.contains_key(&project.id) {
                self.store.delete_project(project.id)?;
            }
        }
        Ok(())
    }

    /// Drops the copies of the files that these projects had when they were last seen.
    fn forget_present_files(&self, projects: &[ProjectRow]) -> Result<()> {
        for project in projects {
            let tracked = self.tracked.lock();
            if !tracked.contains_key(&project.id) {
                self.store.set_baseline(project.id, None, project.baseline_step)?;
            }
        }
        self.sweep()
    }

    /// Deletes the oldest checkpoints until the store has this size. Those with open losses go only after all others.
    fn shrink_to(&self, size: u64, may_drop_losses: bool) -> Result<()> {
        // The list is read anew each time, since checkpoints go on being made.
        while self.size()? > size {
            let [others, open] = [false, true].map(|is_open| self.store.checkpoint_times(is_open));
            let (mut oldest_first, open) = (others?, open?);
            // The newest stays, so that the latest call can be taken back.
            oldest_first.pop();
            if oldest_first.is_empty() && may_drop_losses {
                oldest_first = open;
            }
            let ids: Vec<_> =
                oldest_first.iter().take(oldest_first.len().div_ceil(4)).map(|&(id, _)| id).collect();
            if ids.is_empty() {
                break;
            }
            self.delete_checkpoints(&ids)?;
            self.sweep()?;
        }
        Ok(())
    }

    /// Deletes checkpoints, once the baselines have taken in their steps.
    pub(super) fn delete_checkpoints(&self, ids: &[i64]) -> Result<()> {
        for project in self.store.projects()? {
            if !self.store.steps_after(project.id, project.baseline_step, 1)?.is_empty()
                && let Some((baseline, step)) = self.baseline(project.id)?
            {
                self.set_baseline(project.id, &baseline.listing, &baseline.memory, Some(step))?;
            }
        }
        Ok(self.store.delete_checkpoints(ids)?)
    }

    /// Deletes the contents and chunks that nothing refers to. Checkpoints can be made meanwhile.
    pub(super) fn sweep(&self) -> Result<()> {
        loop {
            if let Some(_nobody_writes) = self.writing.try_write() {
                *self.spared.lock() = Some(HashSet::new());
                break;
            }
            thread::sleep(PAUSE);
        }
        let swept = self.delete_unused();
        *self.spared.lock() = None;
        swept?;
        Ok(self.store.wipe()?)
    }

    fn delete_unused(&self) -> Result<()> {
        let used = self.contents_in_use()?;
        self.delete_others(self.store.content_names()?, &used, |names| self.store.delete_contents(names))?;
        let mut used = HashSet::new();
        for content in self.store.content_names()? {
            used.extend(self.store.content(&content)?.unwrap_or_default());
        }
        self.delete_others(self.store.chunk_names()?, &used, |names| self.store.delete_chunks(names))
    }

    fn contents_in_use(&self) -> Result<HashSet<HashName>> {
        let mut used = HashSet::new();
        for project in self.store.projects()? {
            used.extend(project.baseline);
            if let Some((baseline, _)) = self.baseline(project.id)? {
                let of_git = baseline.memory.repositories.iter().flat_map(RepositoryState::contents);
                used.extend(
                    baseline.listing.entries().map(|entry| entry.id).chain(of_git).map(|id| self.name_of(id)),
                );
            }
            self.for_steps(project.id, 0, |_, step| {
                used.extend(step.contents().map(|id| self.name_of(id)));
                Ok(())
            })?;
            for checkpoint in self.open_checkpoints(project.id)? {
                let entries = checkpoint.outside.iter().filter_map(|outside| outside.before);
                used.extend(entries.map(|entry| self.name_of(entry.id)));
            }
        }
        Ok(used)
    }

    fn delete_others(
        &self,
        mut all: Vec<HashName>,
        used: &HashSet<HashName>,
        delete: impl Fn(&[HashName]) -> Result<(), longhaul_store::StoreError>,
    ) -> Result<()> {
        all.retain(|name| !used.contains(name));
        for names in all.chunks(DELETIONS_AT_ONCE) {
            // While the lock is held, nobody can come to rely on one of these.
            let spared = self.spared.lock();
            let is_unused = |name: &HashName| spared.as_ref().is_none_or(|spared| !spared.contains(name));
            delete(&names.iter().copied().filter(is_unused).collect::<Vec<_>>())?;
            parking_lot::MutexGuard::unlock_fair(spared);
        }
        Ok(())
    }
}
