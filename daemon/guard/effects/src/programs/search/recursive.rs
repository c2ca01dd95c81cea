//! Which secret files a search would really print a line of, below a folder or named.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use regex::RegexBuilder;

use crate::reader::{Reader, Shell, with_holes};
use crate::value::{HOLE, Value};
use crate::{Entry, NoText, Target, wildcard};

const FILE_SIZE_LIMIT: usize = 1 << 20;
const PATTERN_SIZE_LIMIT: usize = 1 << 20;
const SECRET_NAMES: &str = "key token secret pass pw pin auth cred salt seed phrase code";
const PROFILES: [&str; 7] =
    [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zprofile", ".zshenv", "config.fish"];
/// Parts of the paths of files in which any value may be a secret.
const SETTINGS_FILES: [&str; 3] = [".env", ".aws/", ".kube/"];

/// What a search looks for, and in which files.
pub(super) struct Search {
    /// The regular expression. Without one, any line may be printed.
    pub(super) expression: Option<String>,
    pub(super) is_inverted: bool,
    /// Globs. If there are any, only the files that match are read, hidden and ignored ones too.
    pub(super) included: Vec<String>,
    pub(super) excluded: Vec<String>,
    pub(super) reads_hidden: bool,
    pub(super) reads_ignored: bool,
}

/// Reads a call of a host's search tool. Those run ripgrep on hidden files too, and leave out what git ignores.
pub(crate) fn search_by_tool(
    reader: &mut Reader,
    folder: &Value,
    glob: Option<&str>,
    pattern: Option<&str>,
    shell: &Shell,
) {
    let is_separator = |letter: char| {
        letter.is_whitespace() || letter == ',' && !glob.is_some_and(|glob| glob.contains('{'))
    };
    let globs = glob.into_iter().flat_map(|list| list.split(is_separator)).filter(|glob| !glob.is_empty());
    let (excluded, included): (Vec<_>, Vec<_>) = globs.partition(|glob| glob.starts_with('!'));
    let search = Search {
        expression: pattern.map(str::to_owned),
        is_inverted: false,
        included: included.into_iter().map(str::to_owned).collect(),
        excluded: excluded.into_iter().map(|glob| glob[1..].to_owned()).collect(),
        reads_hidden: true,
        reads_ignored: false,
    };
    let found = search.secret_files(reader, folder, shell);
    if !found.is_empty() {
        let exclusions: Vec<_> = names_of(&found).into_iter().map(|name| format!("!{name}")).collect();
        reader.suggest(format!("Search again with a glob that leaves that out: `{}`", exclusions.join(" ")));
    }
    for file in [folder].into_iter().chain(&found) {
        let content = reader.content(file, shell);
        reader.show(&content);
    }
}

pub(super) fn names_of(files: &[Value]) -> BTreeSet<String> {
    let names =
        files.iter().map(|file| file.shown().rsplit('/').next().unwrap_or_default().replace('…', "*"));
    names.filter(|name| !name.rsplit('.').next().is_some_and(longhaul_regions::is_template)).collect()
}

impl Search {
    /// The files below `folder` that may be secret, and of which the search would print a line. `folder` may also stand
    /// for some of the files below one, as `find` prints them.
    pub(super) fn secret_files(&self, reader: &Reader, folder: &Value, shell: &Shell) -> Vec<Value> {
        let (start, name) = match reader.target(folder, shell) {
            Target::Path { path, .. } => (path, None),
            Target::Within { folder, name } => (folder, Some(name.unwrap_or_else(|| "*".into()))),
            _ => return Vec::new(),
        };
        match reader.disk.entry(&start) {
            Entry::Folder => {}
            // Without the disk, only a glob can show that a secret file is meant.
            Entry::Unknown | Entry::Unreadable => {
                let below = |glob: &String| {
                    format!("{}/{}", folder.text, with_holes(&format!("*/{}", last_part(glob))))
                };
                return self.included.iter().map(|glob| below(glob).into()).collect();
            }
            _ => return Vec::new(),
        }
        // What is known only at run time is a name that is being looked for. If it finds a secret, that taints.
        if self.expression.as_ref().is_some_and(|expression| expression.contains(HOLE)) {
            return Vec::new();
        }
        let mut files = reader.disk.possible_secret_files(&start);
        files.retain(|file| {
            let below = file.strip_prefix(&start).unwrap_or(file);
            name.as_ref().is_none_or(|name| matches_glob(name, below)) && self.looks_at(below, name.is_some())
        });
        if files.is_empty() {
            return Vec::new();
        }
        let prints = self.line_test();
        let heeds_git = !self.reads_ignored && self.included.is_empty() && name.is_none();
        files.retain(|file| {
            let is_printed = match reader.disk.read_text(file, FILE_SIZE_LIMIT) {
                Ok(text) => text.lines().any(&prints),
                Err(why) => matches!(why, NoText::TooLarge | NoText::Unreadable),
            };
            is_printed && !(heeds_git && reader.disk.is_ignored(file))
        });
        files.into_iter().map(|file| Value::swept(file.to_string_lossy())).collect()
    }

    /// Whether `file` may hold secrets among its settings, and the search prints only others.
    pub(super) fn picks_only_plain_lines(&self, reader: &Reader, file: &Value, shell: &Shell) -> bool {
        let is_profile = PROFILES.iter().any(|name| file.text.ends_with(name));
        let is_settings = SETTINGS_FILES.iter().any(|name| file.text.contains(name));
        let is_known = self.expression.as_ref().is_some_and(|expression| !expression.contains(HOLE));
        if !(is_known && (is_profile || is_settings)) {
            return false;
        }
        let Target::Path { path, .. } = reader.target(file, shell) else { return false };
        let Ok(text) = reader.disk.read_text(&path, FILE_SIZE_LIMIT) else { return false };
        let prints = self.line_test();
        if is_settings {
            let mut printed = text.lines().filter(|line| prints(line)).peekable();
            return printed.peek().is_some() && printed.all(is_plain_setting);
        }
        let secrets = longhaul_secrets::secrets_in(&text);
        let is_printed = |secret: &Range<usize>| {
            let start = text[..secret.start].rfind('\n').map_or(0, |end| end + 1);
            let end = text[secret.end..].find('\n').map_or(text.len(), |end| secret.end + end);
            text[start..end].lines().any(&prints)
        };
        !secrets.is_empty() && !secrets.iter().any(is_printed)
    }

    /// Tells whether a line is printed. An expression that cannot be compiled here may match anything there.
    fn line_test(&self) -> impl Fn(&str) -> bool {
        let compiled = |text: &String| RegexBuilder::new(text).size_limit(PATTERN_SIZE_LIMIT).build().ok();
        let pattern = self.expression.as_ref().and_then(compiled);
        move |line| pattern.as_ref().is_none_or(|pattern| pattern.is_match(line) != self.is_inverted)
    }

    fn looks_at(&self, below: &Path, is_given_by_name: bool) -> bool {
        let is_hidden = below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_excluded =
            below.ancestors().any(|path| self.excluded.iter().any(|glob| matches_glob(glob, path)));
        let is_wanted = match self.included.as_slice() {
            [] => self.reads_hidden || is_given_by_name || !is_hidden,
            globs => globs.iter().any(|glob| matches_glob(glob, below)),
        };
        is_wanted && !is_excluded
    }
}

/// Whether a line is a section's heading, or gives a small number or plain words to a name that suggests no secret.
fn is_plain_setting(line: &str) -> bool {
    let line = line.trim();
    let Some((name, value)) = line.split_once(['=', ':']) else {
        return line.starts_with('[') && line.ends_with(']');
    };
    let (name, value) = (name.to_lowercase(), value.trim().trim_matches(['"', '\'']));
    let is_plain = |part: &str| {
        part.len() <= 5 && part.bytes().all(|byte| byte.is_ascii_digit())
            || part.len() <= 12 && part.bytes().all(|byte| byte.is_ascii_lowercase())
    };
    !SECRET_NAMES.split(' ').any(|hint| name.contains(hint))
        && value.len() <= 24
        && value.split(['-', '.']).all(is_plain)
}

fn last_part(glob: &str) -> &str {
    glob.trim_end_matches("/**").trim_end_matches('/').rsplit('/').next().unwrap_or(glob)
}

/// Compares the glob's last part, with one group of `{a,b}` in it, with the path's name.
fn matches_glob(glob: &str, path: &Path) -> bool {
    let (glob, name) = (last_part(glob), path.file_name().unwrap_or_default().to_string_lossy());
    match glob.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').any(|choice| wildcard::matches(&format!("{before}{choice}{after}"), &name))
        }
        None => !name.is_empty() && wildcard::matches(glob, &name),
    }
}
