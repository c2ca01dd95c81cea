//! Finds the files that a pattern names.

use std::path::Path;

use super::shell::PATH_LIMIT;
use super::{Reader, Shell};
use crate::value::HOLE;
use crate::{Entry, wildcard};

/// More matches than this are described by the pattern, and not listed.
const MATCH_LIMIT: usize = 200;

impl Reader<'_> {
    /// The paths that `pattern` matches, or `None` if it is no pattern. Where they cannot be listed, or
    /// there are none yet, the answer is one path with holes for the wildcards.
    pub(crate) fn glob(&mut self, pattern: &str, shell: &Shell) -> Option<Vec<String>> {
        let pattern = without_groups(pattern);
        if !wildcard::has_wildcard(&pattern) || pattern.starts_with('-') || pattern.contains("://") {
            return None;
        }
        let can_list =
            shell.machine.is_none() && !shell.absolute(&pattern).contains(HOLE) && !pattern.contains("**");
        match can_list.then(|| self.matches_of(&pattern, shell)).flatten() {
            Some(paths) if !paths.is_empty() => Some(paths),
            // The shell passes it on as it is, and it may be no path at all: `git tag -l v*`.
            Some(_) if !pattern.contains('/') && self.made.files.is_empty() => None,
            _ => Some(vec![with_holes(&pattern)]),
        }
    }

    fn matches_of(&mut self, pattern: &str, shell: &Shell) -> Option<Vec<String>> {
        let mut paths = vec![String::new()];
        let mut names = pattern.split('/').peekable();
        while let Some(name) = names.next() {
            let slash = if names.peek().is_some() { "/" } else { "" };
            if !wildcard::has_wildcard(name) {
                for path in paths.iter_mut() {
                    path.extend([wildcard::unescape(name).as_str(), slash]);
                }
                continue;
            }
            let mut found = Vec::new();
            for folder in &paths {
                let listed = self.names_in(&shell.absolute(folder))?;
                self.effort += listed.len() / 50;
                // No disk takes a name this long, and comparing two of them is slow.
                if name.len() > PATH_LIMIT || listed.iter().any(|entry| entry.len() > PATH_LIMIT) {
                    return None;
                }
                let is_visible = |entry: &str| {
                    !entry.starts_with('.') || name.starts_with('.') || shell.globs_hidden_files
                };
                let matching =
                    listed.iter().filter(|entry| is_visible(entry) && wildcard::matches(name, entry));
                found.extend(matching.map(|entry| format!("{folder}{entry}{slash}")));
                if found.len() > MATCH_LIMIT {
                    return None;
                }
            }
            paths = found;
        }
        paths.retain(|path| {
            let absolute = shell.absolute(path);
            if path.ends_with('/') { self.is_folder(&absolute) } else { self.exists(&absolute) }
        });
        Some(paths)
    }

    /// What is in a folder, in order, with what the call has put there. `None` if the disk cannot say.
    pub(crate) fn names_in(&self, folder: &str) -> Option<Vec<String>> {
        let folder = self.resolved(Path::new(folder));
        let mut names = match self.disk.entry(&folder) {
            Entry::Unknown | Entry::Unreadable => return None,
            Entry::Folder => self.disk.list(&folder)?,
            _ => Vec::new(),
        };
        let made =
            self.made.files.keys().chain(&self.made.folders).filter(|path| path.parent() == Some(&folder));
        names.extend(made.filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned())));
        names.sort();
        names.dedup();
        Some(names)
    }
}

/// Widens `@(a|b)` and its kin to `*`.
fn without_groups(pattern: &str) -> String {
    let (mut widened, mut depth) = (String::new(), 0_usize);
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if depth == 0 => widened.extend([Some(letter), letters.next()].into_iter().flatten()),
            '(' if depth > 0 => depth += 1,
            '(' if widened.ends_with(['?', '*', '+', '@', '!']) => {
                widened.pop();
                widened.push('*');
                depth = 1;
            }
            ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => widened.push(letter),
            _ => {}
        }
    }
    widened
}

/// The path that `pattern` stands for, with a hole for each wildcard. A relative one gets `./`, since a path that
/// starts with a hole could be anywhere.
pub(crate) fn with_holes(pattern: &str) -> String {
    let mut path = String::new();
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => path.extend(letters.next()),
            '*' | '?' | '[' => {
                if letter == '[' {
                    letters.find(|&later| later == ']');
                }
                if path.is_empty() {
                    path.push_str("./");
                }
                if !path.ends_with(HOLE) {
                    path.push(HOLE);
                }
            }
            plain => path.push(plain),
        }
    }
    path
}
