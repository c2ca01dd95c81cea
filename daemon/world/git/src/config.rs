//! A work tree's git configuration, read from its files with their includes.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use longhaul_system::{files, text};

use crate::config_syntax::{Setting, parse};
use longhaul_system::paths;

const FILE_SIZE_LIMIT: usize = 1 << 20;
/// The most files that are read for the user, and again for the repository. It also ends a loop of includes.
const FILE_COUNT_LIMIT: usize = 64;

#[derive(Clone)]
pub(crate) struct Config {
    /// The settings in force, the user's first. The last of a name wins.
    pub(crate) settings: Vec<Setting>,
    /// The repository's own files could all be read, and name no filter and no remote to fetch objects from.
    pub(crate) lets_git_read_files: bool,
}

/// What an `includeIf` may ask about.
#[derive(Clone, Copy)]
pub(crate) struct IncludeContext<'a> {
    pub(crate) home: &'a Path,
    pub(crate) git_folder: &'a Path,
    pub(crate) common_folder: &'a Path,
    pub(crate) branch: Option<&'a str>,
}

impl Config {
    pub(crate) fn read(context: IncludeContext<'_>) -> Self {
        let read = |files: [PathBuf; 2]| {
            let mut reader = Reader { context, settings: Vec::new(), harmless: true, files_read: 0 };
            for file in &files {
                reader.read(file, true);
            }
            reader
        };
        let mut user = read([context.home.join(".config/git/config"), context.home.join(".gitconfig")]);
        let own = read([context.common_folder.join("config"), context.git_folder.join("config.worktree")]);
        user.settings.extend(own.settings);
        Self { settings: user.settings, lets_git_read_files: own.harmless }
    }

    /// The user's own settings, as they hold outside any repository.
    pub(crate) fn of_user(home: &Path) -> Self {
        let nowhere = Path::new("/dev/null");
        Self::read(IncludeContext { home, git_folder: nowhere, common_folder: nowhere, branch: None })
    }

    pub(crate) fn all<'a>(&'a self, section: &'a str, key: &'a str) -> impl Iterator<Item = &'a Setting> {
        self.settings.iter().filter(move |setting| setting.section == section && setting.key == key)
    }

    /// The name of each filter that git runs on a file's way in, with its command.
    pub(crate) fn filters(&self) -> impl Iterator<Item = (&str, &str)> {
        let commands = self.all("filter", "process").chain(self.all("filter", "clean"));
        commands.map(|setting| (setting.subsection.as_str(), setting.value.as_str()))
    }

    pub(crate) fn is(&self, section: &str, key: &str, value: &str) -> bool {
        self.all(section, key).last().is_some_and(|setting| setting.value == value)
    }
}

struct Reader<'a> {
    context: IncludeContext<'a>,
    settings: Vec<Setting>,
    harmless: bool,
    files_read: usize,
}

impl Reader<'_> {
    /// Reads one file, and those that it includes. One that is not `in_force` is still searched for harmful settings,
    /// in case git reads its condition otherwise.
    fn read(&mut self, file: &Path, in_force: bool) {
        self.files_read += 1;
        if self.files_read > FILE_COUNT_LIMIT {
            self.harmless = false;
            return;
        }
        let parsed = match files::read(file, FILE_SIZE_LIMIT) {
            Err(error) if files::is_missing(&error) => return,
            read => read.ok().and_then(|bytes| parse(&text::decode_utf8(&bytes))),
        };
        self.harmless &= parsed.is_some();
        let folder = file.parent().unwrap_or(file);
        for setting in parsed.unwrap_or_default() {
            self.harmless &= !can_start_a_program(&setting);
            if setting.key == "path" && matches!(setting.section.as_str(), "include" | "includeif") {
                let holds = setting.section == "include" || self.holds(&setting.subsection, folder);
                match self.included_file(&setting.value, folder) {
                    Some(included) => self.read(&included, in_force && holds),
                    None => self.harmless = false,
                }
            } else if in_force {
                self.settings.push(setting);
            }
        }
    }

    fn included_file(&self, path: &str, folder: &Path) -> Option<PathBuf> {
        match path.strip_prefix("~/") {
            _ if path.contains(char::REPLACEMENT_CHARACTER) => None,
            Some(rest) => Some(self.context.home.join(rest.trim_start_matches('/'))),
            None if path.starts_with(['~', '%', ':']) => None,
            None => Some(folder.join(path)),
        }
    }

    fn holds(&self, condition: &str, folder: &Path) -> bool {
        let Some((kind, pattern)) = condition.split_once(':') else { return false };
        let (subject, mut pattern) = match (kind, pattern.split_once('/')) {
            ("onbranch", _) => (self.context.branch.map(Path::new), pattern.to_owned()),
            ("gitdir" | "gitdir/i", start) => {
                let pattern = match start {
                    Some(("~", rest)) => format!("{}/{rest}", paths::resolve(self.context.home).display()),
                    Some((".", rest)) => format!("{}/{rest}", paths::resolve(folder).display()),
                    Some(("", _)) => pattern.to_owned(),
                    _ => format!("**/{pattern}"),
                };
                (Some(self.context.git_folder), pattern)
            }
            _ => return true,
        };
        if pattern.ends_with('/') {
            pattern.push_str("**");
        }
        let glob =
            GlobBuilder::new(&pattern).literal_separator(true).case_insensitive(kind == "gitdir/i").build();
        glob.is_ok_and(|glob| subject.is_some_and(|subject| glob.compile_matcher().is_match(subject)))
    }
}

/// Whether the setting could make `git status` start a program, despite the options that we give git.
fn can_start_a_program(setting: &Setting) -> bool {
    match setting.section.as_str() {
        "filter" => true,
        // The user's own git-lfs runs the extensions that a repository names.
        "lfs" => matches!(setting.key.as_str(), "clean" | "smudge"),
        "extensions" => setting.key == "partialclone",
        "remote" => matches!(setting.key.as_str(), "promisor" | "partialclonefilter"),
        _ => false,
    }
}
