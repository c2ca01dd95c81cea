//! Where each host keeps its settings: by a hook's variables, by its transcript, and by where `setup` wrote.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use longhaul_effects::AgentSettings;
use longhaul_record::Host;
use longhaul_verdict::{Hosts, ReadFile, SettingsEdit, SettingsScope};
use serde::de::IgnoredAny;

use crate::edits::Layer;
use crate::{Place, adapter, codex};

const NOTES_LIMIT: usize = 1 << 20;

/// The hosts' settings, as one call finds them.
#[derive(Debug, Clone, Copy)]
pub struct Locations<'a> {
    pub home: &'a Path,
    /// Those that the shim sends.
    pub variables: &'a BTreeMap<String, String>,
    /// The session's host and transcript.
    pub transcript: Option<(Host, &'a Path)>,
    /// The folder with the notes of `setup`.
    pub setup_records: Option<&'a Path>,
}

impl Locations<'_> {
    /// Every folder that may hold the host's settings, the usual one first.
    fn folders(&self, host: Host) -> Vec<PathBuf> {
        let profile = adapter(host).profile();
        let moved_to = self.variables.get(profile.moved_by.0).map(Path::new);
        let mut folders =
            vec![self.home.join(profile.folder), Place::new(profile, self.home, moved_to).folder];
        if let Some((_, transcript)) = self.transcript.filter(|(writer, _)| *writer == host) {
            let (name, depth) = profile.transcripts;
            let holder = transcript.ancestors().nth(depth + 1).filter(|holder| holder.ends_with(name));
            folders.extend(holder.and_then(Path::parent).map(Path::to_owned));
        }
        folders.extend(self.setup_records.into_iter().flat_map(|records| folders_set_up(records, host)));
        let mut distinct = Vec::new();
        for folder in folders {
            // A transcript that is kept in `/tmp` does not make the root a settings folder.
            if folder.is_absolute() && folder.parent().is_some() && !distinct.contains(&folder) {
                distinct.push(folder);
            }
        }
        distinct
    }

    fn layer_of(&self, name: &Path) -> Option<(Host, &'static Layer, SettingsScope)> {
        let lower_case = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let (folder, file) = (lower_case(name.parent()?), name.file_name()?.to_str()?.to_lowercase());
        for host in Host::ALL {
            let is_persons = folder == lower_case(&self.home.join(adapter(host).profile().folder));
            for layer in adapter(host).layers() {
                let is_named =
                    layer.name.strip_prefix('*').map_or(file == layer.name, |end| file.ends_with(end));
                if is_named && is_persons {
                    return Some((host, layer, SettingsScope::Person));
                }
                if is_named && layer.project_folder.is_some_and(|own| folder.ends_with(own)) {
                    return Some((host, layer, SettingsScope::Project));
                }
            }
        }
        None
    }
}

impl Hosts for Locations<'_> {
    fn moved(&self) -> Vec<(PathBuf, PathBuf)> {
        let mut moved = Vec::new();
        for host in Host::ALL {
            let profile = adapter(host).profile();
            for folder in self.folders(host).into_iter().skip(1) {
                moved.extend(profile.moved_along.map(|file| (folder.join(file), self.home.join(file))));
                moved.push((folder, self.home.join(profile.folder)));
            }
        }
        moved
    }

    fn scope_of(&self, name: &Path) -> Option<SettingsScope> {
        self.layer_of(name).map(|(.., scope)| scope)
    }

    fn judge_edit(&self, name: &Path, before: Option<&str>, after: Option<&str>) -> SettingsEdit {
        let Some((host, layer, _)) = self.layer_of(name) else { return SettingsEdit::Unknown };
        // A setting may name a file by its full path, which depends on where the folder is.
        let usual = self.home.join(adapter(host).profile().folder);
        let files = match name.strip_prefix(usual) {
            Ok(below) => self.folders(host).iter().map(|folder| folder.join(below)).collect(),
            Err(_) => vec![name.to_owned()],
        };
        files.iter().map(|file| layer.judge(host, file, before, after)).max().unwrap_or(SettingsEdit::Unknown)
    }

    fn fault_at_start(&self, program: &str, settings: &AgentSettings, read: &ReadFile) -> Option<String> {
        let host = Host::ALL.into_iter().find(|host| adapter(*host).profile().program == program)?;
        let layers = adapter(host).layers();
        let unknown =
            || Some("its settings cannot be known; give them in a file that is already there".to_owned());
        let of_text = |text: &str| match layers.first()?.judge(host, Path::new(""), None, Some(text)) {
            SettingsEdit::SwitchesOff(why) => Some(why),
            _ => None,
        };
        match settings {
            AgentSettings::Unknown => unknown(),
            AgentSettings::Text(text) => of_text(text),
            AgentSettings::File(file) => {
                read(file).ok().flatten().map_or_else(unknown, |text| of_text(&text))
            }
            AgentSettings::Profile(name) => {
                self.folders(host).iter().find_map(|folder| codex::fault_in_profile(folder, name, read))
            }
            AgentSettings::OfFolder(folder) => layers.iter().find_map(|layer| {
                let file = folder.join(layer.project_folder?).join(layer.name);
                let settings = layer.syntax.read(&read(&file).ok()??)?;
                let switch = (layer.switches)(&settings, &file).into_iter().next()?;
                Some(format!("in `{}`, {switch}", file.display()))
            }),
        }
    }
}

/// The settings folders that `setup` has connected, by its notes. They are read again only when they have changed.
pub fn folders_set_up(records: &Path, host: Host) -> Vec<PathBuf> {
    type Version = (u64, u64, i64, i64);
    static KNOWN: Mutex<BTreeMap<PathBuf, (Version, Vec<PathBuf>)>> = Mutex::new(BTreeMap::new());

    let notes = setup_notes(records, host.name());
    let Ok(found) = notes.metadata() else { return Vec::new() };
    let version = (found.ino(), found.len(), found.ctime(), found.ctime_nsec());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, folders)) = known.get(&notes).filter(|(known, _)| *known == version) {
        return folders.clone();
    }
    let bytes = longhaul_system::files::read(&notes, NOTES_LIMIT).unwrap_or_default();
    let files: BTreeMap<PathBuf, IgnoredAny> = serde_json::from_slice(&bytes).unwrap_or_default();
    let connection = Path::new(adapter(host).profile().connection);
    let connected = files.keys().filter(|file| file.ends_with(connection));
    let folders: Vec<_> = connected
        .filter_map(|file| file.ancestors().nth(connection.iter().count()))
        .map(Path::to_owned)
        .collect();
    known.insert(notes, (version, folders.clone()));
    folders
}

/// The file in which `setup` notes what it wrote for a host, or for the service.
pub fn setup_notes(records: &Path, subject: &str) -> PathBuf {
    records.join(format!("setup-{subject}.json"))
}
