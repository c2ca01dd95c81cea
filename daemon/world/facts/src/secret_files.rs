//! The files in a project that may hold secrets, and the values in them.

use std::collections::VecDeque;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use aho_corasick::AhoCorasick;
use longhaul_regions::{Disposable, FolderRole, is_example};

use crate::text;

/// How many entries of a folder are looked at for a search or a commit, nearest first.
pub(crate) const SEARCH_LIMIT: usize = 50_000;
/// How many entries are looked at to find the values that every output is compared with.
const WATCH_LIMIT: usize = 2000;
const FILE_SIZE_LIMIT: usize = 256 << 10;
const VALUE_LIMIT: usize = 1024;
/// A secret file that is new in a subfolder is noticed within this time. One that has changed is noticed at once.
const FRESH_FOR: Duration = Duration::from_secs(60);
const PROJECTS_KEPT: usize = 8;

const ENDINGS: [&str; 12] =
    ["env", "pem", "key", "tfvars", "tfstate", "backup", "ppk", "p8", "secret", "secrets", "token", "vars"];
const WORDS: [&str; 8] = ["secret", "credential", "token", "passw", "auth", "kubeconfig", "account", "id_"];
const SETTINGS_ENDINGS: [&str; 9] = ["", "json", "yml", "yaml", "toml", "txt", "ini", "conf", "properties"];
const IN_HOME: [&str; 7] = [
    ".aws/credentials",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".config/gh/hosts.yml",
];

/// The files below `folder` whose names suggest a secret, nearest first. It errs towards too many, since the regions
/// decide what is secret.
pub(crate) fn below(folder: &Path, limit: usize) -> Vec<PathBuf> {
    let lists = Disposable::built_in();
    let (mut waiting, mut files, mut room) =
        (VecDeque::from([(folder.to_owned(), false)]), Vec::new(), limit);
    while let Some((folder, is_in_store)) = waiting.pop_front() {
        for entry in folder.read_dir().into_iter().flatten().flatten().take(room) {
            room -= 1;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if is_in_store || may_be_secret(&name) {
                    files.push(entry.path());
                }
            } else if ![".git", ".cache"].contains(&&*name)
                && !FolderRole::NeverCommitted.has_name(&name)
                && !lists.installed.include(&name)
                && !lists.caches.include(&name)
            {
                let is_store = [".ssh", ".aws", ".kube", ".docker", ".gnupg", "gh", "secrets", ".secrets"]
                    .contains(&&*name);
                waiting.push_back((entry.path(), is_store));
            }
        }
        if room == 0 {
            break;
        }
    }
    files
}

fn may_be_secret(name: &str) -> bool {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    name.starts_with('.') && !name.ends_with("ignore")
        || ENDINGS.contains(&ending)
        || SETTINGS_ENDINGS.contains(&ending) && WORDS.iter().any(|word| name.contains(word))
}

/// Whether a file's values are taken for real secrets, with no region to ask.
fn is_store_of_secrets(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_in_store =
        path.parent().is_some_and(|folder| folder.ends_with("secrets") || folder.ends_with(".secrets"));
    name.starts_with(".env")
        || [".env", ".tfvars", ".dev.vars", ".netrc", ".npmrc", ".pgpass", ".pypirc"]
            .iter()
            .any(|ending| name.ends_with(ending))
        || ["secrets.", "credentials"].iter().any(|start| name.starts_with(start))
        || is_in_store && may_be_secret(&name)
}

/// The values in a project's secret files and in the person's usual credential files. They are only ever in memory.
pub struct SecretValues {
    root: PathBuf,
    read_at: Instant,
    /// The root and each file, with the version that was read.
    versions: Vec<(PathBuf, Option<i64>)>,
    values: Vec<SecretValue>,
    finder: Option<AhoCorasick>,
}

struct SecretValue {
    text: String,
    file: PathBuf,
    /// An example file has it too, so it is a default that the real file was copied from, or has leaked already.
    is_in_example: bool,
}

impl SecretValues {
    /// The values of the project at `root`. They are kept between calls, and read again once a file has changed.
    pub fn of(root: &Path, home: &Path) -> Arc<Self> {
        static KEPT: Mutex<Vec<Arc<SecretValues>>> = Mutex::new(Vec::new());
        let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = kept().iter().find(|values| values.root == root).cloned();
        if let Some(values) = earlier.filter(|values| values.is_fresh()) {
            return values;
        }
        let values = Arc::new(Self::read(root, home, WATCH_LIMIT));
        let mut kept = kept();
        kept.retain(|other| other.root != root);
        kept.insert(0, values.clone());
        kept.truncate(PROJECTS_KEPT);
        values
    }

    fn is_fresh(&self) -> bool {
        self.read_at.elapsed() < FRESH_FOR
            && self.versions.iter().all(|(path, version)| version_of(path) == *version)
    }

    pub(crate) fn read(root: &Path, home: &Path, limit: usize) -> Self {
        let mut versions = vec![(root.to_owned(), version_of(root))];
        let mut files = below(root, limit);
        files.retain(|file| is_store_of_secrets(file));
        files.extend(IN_HOME.iter().map(|name| home.join(name)));
        let (mut values, mut examples) = (Vec::new(), String::new());
        for file in files {
            let Ok(content) = text::read(&file, FILE_SIZE_LIMIT) else { continue };
            if file.strip_prefix(root).is_ok_and(is_example) {
                examples.push_str(&content);
                continue;
            }
            versions.push((file.clone(), version_of(&file)));
            let value =
                |text: &str| SecretValue { text: text.to_owned(), file: file.clone(), is_in_example: false };
            values.extend(longhaul_secrets::values_of_secret_file(&content).into_iter().map(value));
        }
        values.truncate(VALUE_LIMIT);
        for value in &mut values {
            value.is_in_example = examples.contains(&value.text);
        }
        let finder =
            AhoCorasick::new(values.iter().map(|value| &value.text)).ok().filter(|_| !values.is_empty());
        Self { root: root.into(), read_at: Instant::now(), versions, values, finder }
    }

    fn found_in<'s>(&'s self, text: &'s str) -> impl Iterator<Item = &'s SecretValue> {
        let matches = self.finder.iter().flat_map(move |finder| finder.find_overlapping_iter(text));
        matches.filter_map(|found| self.values.get(found.pattern().as_usize()))
    }

    /// Words such as "a value from .env", if `text` holds one. The redactor knows each such value from then on.
    pub fn describe_one_in(&self, text: &str) -> Option<String> {
        let mut found: Vec<&SecretValue> = Vec::new();
        for value in self.found_in(text).filter(|value| !value.is_in_example) {
            if !found.iter().any(|known| std::ptr::eq(*known, value)) {
                longhaul_secrets::known::learn(&value.text);
                found.push(value);
            }
        }
        let file = &found.first()?.file;
        let in_home = || IN_HOME.iter().map(Path::new).find(|name| file.ends_with(name));
        let name = file.strip_prefix(&self.root).ok().or_else(in_home);
        Some(format!("a value from {}", name.unwrap_or(file).display()))
    }

    pub(crate) fn source_of_one_in(&self, text: &str, except: &Path) -> Option<PathBuf> {
        self.found_in(text).find(|value| value.file != except).map(|value| value.file.clone())
    }
}

fn version_of(path: &Path) -> Option<i64> {
    let found = path.metadata().ok()?;
    Some(found.mtime_nsec() ^ (found.mtime() << 30) ^ found.len().cast_signed())
}
