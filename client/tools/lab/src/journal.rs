//! Changes the work tree, all or nothing. Whoever next holds the lab finishes a change that was cut short.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use longhaul_system::private;
use serde::{Deserialize, Serialize};

use crate::diff::{Changes, content_at};
use crate::patch::version_of;
use crate::records::remove_tree;
use crate::{Lab, Patch, PatchStatus, Result, refuse};

/// The change that is under way. Each version of each file is stored beside the journal, named by its hash.
#[derive(Serialize, Deserialize)]
struct Journal {
    patch: String,
    wanted: PatchStatus,
}

fn write_durably(file: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let mut written = File::options().write(true).create_new(true).mode(0o600).open(file)?;
    written.write_all(bytes)?;
    written.set_permissions(fs::Permissions::from_mode(mode))?;
    written.sync_all()
}

impl Lab<'_> {
    pub(crate) fn journal_file(&self) -> PathBuf {
        self.folder.join("journal/intent.json")
    }

    pub(crate) fn write_journal(&self, patch: &str, wanted: PatchStatus, changes: &Changes) -> Result<()> {
        let (file, folder) = (self.journal_file(), self.folder.join("journal"));
        private::create_folder(&folder)?;
        for content in changes.values().flatten().flatten() {
            let copy = folder.join(version_of(content).sha256);
            if !copy.exists() {
                write_durably(&copy, &content.bytes, 0o600)?;
            }
        }
        let journal =
            serde_json::to_vec(&Journal { patch: patch.to_owned(), wanted }).map_err(io::Error::other)?;
        write_durably(&file.with_extension("new"), &journal, 0o600)?;
        fs::rename(file.with_extension("new"), file)?;
        Ok(File::open(folder)?.sync_all()?)
    }

    /// Carries out the change in the journal, if there is one. If that fails, it puts every file back.
    pub(crate) fn finish_journal(&self) -> Result<()> {
        let mut outcome = Ok(());
        if self.journal_file().exists() {
            let Journal { patch, wanted } =
                serde_json::from_slice(&fs::read(self.journal_file())?).map_err(io::Error::other)?;
            let mut patch: Patch = self.record(&patch)?;
            let side = usize::from(wanted == PatchStatus::Applied);
            match self.bring_to(&patch, side, false) {
                Ok(()) => {
                    patch.status = wanted;
                    self.save(&patch)?;
                }
                Err(error) => {
                    self.bring_to(&patch, 1 - side, true)?;
                    outcome = refuse(format!(
                        "patch {} was left as it was, and no file is changed: {error}",
                        patch.id
                    ));
                }
            }
            fs::remove_file(self.journal_file())?;
        }
        remove_tree(&self.folder.join("journal"));
        outcome
    }

    /// Gives each file its version before (`side` 0) or after (`side` 1) the patch. A file that holds neither is
    /// someone's newer work, and is never written.
    fn bring_to(&self, patch: &Patch, side: usize, passes_over_newer: bool) -> Result<()> {
        let draft_of = |path: &str| {
            self.root.join(path).with_file_name(format!(".longhaul-{}", longhaul_record::text::digest(path)))
        };
        let mut due = Vec::new();
        for (path, sides) in &patch.files {
            _ = fs::remove_file(draft_of(path));
            match content_at(self.root, path).map(|content| content.as_ref().map(version_of)) {
                Ok(now) if now == sides[side] => {}
                Ok(now) if now == sides[1 - side] => due.push((path, &sides[side])),
                _ if passes_over_newer => {}
                _ => return refuse(format!("`{path}` has changed")),
            }
        }
        // All that can fail for lack of room or permission comes before the first rename.
        for (path, version) in due.iter().filter_map(|(path, version)| Some((path, version.as_ref()?))) {
            let draft = draft_of(path);
            draft.parent().map(fs::create_dir_all).transpose()?;
            let bytes = fs::read(self.folder.join("journal").join(&version.sha256))?;
            write_durably(&draft, &bytes, version.mode)?;
        }
        for (path, version) in due {
            if version.is_some() {
                fs::rename(draft_of(path), self.root.join(path))?;
            } else {
                fs::remove_file(self.root.join(path))?;
            }
        }
        // Removing a folder fails if it has been given other files since, and it then stays.
        if side == 0 {
            for folder in patch.new_folders.iter().rev() {
                _ = fs::remove_dir(self.root.join(folder));
            }
        }
        Ok(())
    }
}
