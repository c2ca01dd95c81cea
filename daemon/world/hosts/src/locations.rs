//! Finds each host's settings folders, from a hook's variables, its transcript's path and the folders that `setup` wrote to.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use longhaul_effects::AgentSettings;
use longhaul_record::Host;
use longhaul_verdict::{Hosts, ReadFile, SettingsEdit, SettingsScope};
use serde::de::IgnoredAny;

use crate::edits::{HarmlessKeys, SettingsLayer};
use crate::{Profile, SettingsFolder, adapter, adapters};

const NOTES_LIMIT: usize = 1 << 20;

/// What one hook call knows of where the hosts' settings are. The guard asks about them through [`Hosts`].
#[derive(Debug, Clone, Copy)]
pub struct Locations<'a> {
    pub home: &'a Path,
    /// The environment variables that the shim sent.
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
        let mut folders = vec![
            self.home.join(profile.folder),
            SettingsFolder::of_hook(profile, self.home, self.variables).path,
        ];
        if let Some((_, transcript)) = self.transcript.filter(|(writer, _)| *writer == host) {
            let holder = transcript.ancestors().nth(profile.transcript_depth + 1);
            let holder = holder.filter(|holder| holder.ends_with(profile.transcript_folder));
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

    /// The host and the kind of settings file that a path names, and whether it is the person's or a project's.
    fn layer_of(&self, name: &Path) -> Option<(Host, &'static SettingsLayer, SettingsScope)> {
        let lower_case = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
        let (folder, file) = (lower_case(name.parent()?), name.file_name()?.to_str()?.to_lowercase());
        for host in Host::ALL {
            let is_persons = folder == lower_case(&self.home.join(adapter(host).profile().folder));
            for layer in adapter(host).profile().layers {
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
        let harmless = HarmlessKeys::parse(adapter(host).profile().harmless_keys);
        files
            .iter()
            .map(|file| layer.judge(&harmless, file, before, after))
            .max()
            .unwrap_or(SettingsEdit::Unknown)
    }

    fn fault_at_start(&self, program: &str, settings: &AgentSettings, read: &ReadFile) -> Option<String> {
        let host = Host::ALL.into_iter().find(|host| adapter(*host).profile().program == program)?;
        let Profile { layers, harmless_keys, .. } = adapter(host).profile();
        let unknown =
            || Some("its settings cannot be known; give them in a file that is already there".to_owned());
        let of_text = |text: &str| match layers.first()?.judge(
            &HarmlessKeys::parse(harmless_keys),
            Path::new(""),
            None,
            Some(text),
        ) {
            SettingsEdit::SwitchesOff(why) => Some(why),
            _ => None,
        };
        match settings {
            AgentSettings::Unknown => unknown(),
            AgentSettings::Text(text) => of_text(text),
            AgentSettings::File(file) => {
                read(file).ok().flatten().map_or_else(unknown, |text| of_text(&text))
            }
            AgentSettings::Profile(name) => self
                .folders(host)
                .iter()
                .find_map(|folder| adapter(host).fault_in_named_settings(folder, name, read)),
            AgentSettings::OfFolder(folder) => layers.iter().find_map(|layer| {
                let file = folder.join(layer.project_folder?).join(layer.name);
                let settings = layer.syntax.read(&read(&file).ok()??)?;
                let switch = (layer.switches)(&settings, &file).into_iter().next()?;
                Some(format!("in `{}`, {switch}", file.display()))
            }),
        }
    }
}

/// The instruction files of all hosts, each once, in the order in which their rules are numbered.
///
/// The project's files come before the person's. In each group every host's main file comes before
/// any host's second one, and files of the same rank go by name.
pub fn instruction_files(project: &Path, home: &Path) -> Vec<PathBuf> {
    let below = |folder: &Path, names: fn(&Profile) -> &'static [&'static str]| {
        let mut ranked: Vec<_> =
            adapters().flat_map(|adapter| names(adapter.profile()).iter().enumerate()).collect();
        ranked.sort();
        let mut seen = BTreeSet::new();
        ranked.retain(|(_, name)| seen.insert(*name));
        ranked.iter().map(|(_, name)| folder.join(name)).collect::<Vec<_>>()
    };
    [below(project, |profile| profile.project_instructions), below(home, |profile| profile.home_instructions)]
        .concat()
}

/// The settings folders that `setup` has connected, according to its notes in `records`.
///
/// Every hook call asks, so the notes are read again only when they have changed.
pub fn folders_set_up(records: &Path, host: Host) -> Vec<PathBuf> {
    /// A file's inode, size and time of change.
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
    let setup_file = Path::new(adapter(host).profile().setup_file);
    let connected = files.keys().filter(|file| file.ends_with(setup_file));
    let folders: Vec<_> = connected
        .filter_map(|file| file.ancestors().nth(setup_file.iter().count()))
        .map(Path::to_owned)
        .collect();
    known.insert(notes, (version, folders.clone()));
    folders
}

/// The file in which `setup` notes what it wrote for a host, or for the service.
pub fn setup_notes(records: &Path, subject: &str) -> PathBuf {
    records.join(format!("setup-{subject}.json"))
}
