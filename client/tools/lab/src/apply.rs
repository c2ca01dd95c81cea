//! Decides whether a patch may be applied or rolled back. The journal then does it.

use std::collections::BTreeSet;
use std::path::Path;

use crate::diff::Changes;
use crate::{Lab, Patch, PatchStatus, Result, VerificationStatus, refuse};

impl Lab<'_> {
    /// Checks that the patch could be brought to the `wanted` status. It changes nothing, and is called first so that
    /// the person is not asked in vain.
    pub fn may_change(&self, patch: &Patch, wanted: PatchStatus) -> Result<()> {
        self.checked_changes(patch, wanted, &self.lock()?.work).map(drop)
    }

    /// Checks everything again, and writes the change to the journal, which [`Self::recover`] then carries out. The caller
    /// must have had the person's consent to the patch as `seen`.
    pub fn begin_change(&self, seen: &Patch, wanted: PatchStatus) -> Result<()> {
        let lock = self.lock()?;
        let mut patch: Patch = self.record(&seen.id)?;
        if patch != *seen {
            return refuse("the patch's record changed while it was shown; run the command again");
        }
        let changes = self.checked_changes(&patch, wanted, &lock.work)?;
        if wanted == PatchStatus::Applied {
            let folders: BTreeSet<_> = changes
                .keys()
                .flat_map(|path| Path::new(path).ancestors().skip(1))
                .filter(|folder| !self.root.join(folder).exists())
                .collect();
            patch.new_folders =
                folders.into_iter().map(|folder| folder.to_string_lossy().into_owned()).collect();
            self.save(&patch)?;
        }
        self.write_journal(&patch.id, wanted, &changes)
    }

    fn checked_changes(&self, patch: &Patch, wanted: PatchStatus, work: &Path) -> Result<Changes> {
        let id = &patch.id;
        match (patch.status, wanted) {
            (PatchStatus::Applied, PatchStatus::Applied) => {
                return refuse(format!("patch {id} is applied already"));
            }
            (PatchStatus::Applied, _) => return patch.changes(self.root, work, true),
            (_, PatchStatus::Applied) => {}
            _ => return refuse(format!("patch {id} is not applied")),
        }
        if patch.run.as_ref().is_none_or(|run| run.status != VerificationStatus::Verified) {
            return refuse(format!("patch {id} is not verified; run `longhaulctl lab verify {id}`"));
        }
        if let Some(why) = self.objection(patch) {
            return refuse(format!("the lab does not apply this patch: {why}"));
        }
        let changes = patch.changes(self.root, work, false)?;
        match self.staleness(patch, &self.files_digest()?).as_slice() {
            [] => Ok(changes),
            parts => refuse(format!(
                "its run is stale, since these have changed: {}; run `longhaulctl lab verify {id}`",
                parts.join(", ")
            )),
        }
    }
}
