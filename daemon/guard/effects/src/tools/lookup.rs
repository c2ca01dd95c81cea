//! The files that a host may open for the path in a file tool's call.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::reader::{Reader, Shell};
use crate::value::HOLE;
use crate::{Call, Entry, PathLookup};

/// A host decodes a path at each of its steps, and an edit has three.
const DECODINGS: usize = 3;
/// How many entries are looked at in the search for a file by its ending.
const SEARCH_LIMIT: usize = 20_000;
/// The host looks in at most this many folders, so it finds no more files of one name.
const MATCH_LIMIT: usize = 50;

/// The call once for each file that the host may open, or `None` if that can only be the one that it names.
pub(super) fn readings(reader: &Reader, call: &Call, shell: &Shell) -> Option<Vec<Call>> {
    let (written, must_exist) = match call {
        Call::Write { path, .. } => (path, false),
        Call::Read { path, .. } | Call::Edit { path, .. } | Call::Search { path: Some(path), .. } => {
            (path, true)
        }
        _ => return None,
    };
    let mut paths = candidates(reader, written, must_exist, shell);
    // An edit with no old text makes its file.
    if matches!(call, Call::Edit { replacements, .. } if replacements.iter().any(|edit| !edit.old.is_empty()))
    {
        let found: Vec<_> = paths.iter().flat_map(|path| by_ending(reader, path, shell)).collect();
        paths.extend(found);
    }
    let with_path = |new: String| {
        let mut call = call.clone();
        if let Call::Write { path, .. }
        | Call::Read { path, .. }
        | Call::Edit { path, .. }
        | Call::Search { path: Some(path), .. } = &mut call
        {
            *path = new;
        }
        call
    };
    (paths != std::slice::from_ref(written)).then(|| paths.into_iter().map(with_path).collect())
}

/// Each path that the host may take `path` for. `must_exist` is false for a call that can make the file.
fn candidates(reader: &Reader, path: &str, must_exist: bool, shell: &Shell) -> Vec<String> {
    let exists = |path: &str| reader.exists(&shell.absolute(path));
    let mut found = vec![path.to_owned()];
    match reader.surroundings.blind_spots.paths {
        PathLookup::AsWritten => {}
        PathLookup::Decoded => {
            let mut path = path.replace('\0', "");
            let first_name = path.split(['/', '\\']).next().unwrap_or_default();
            if let Some(rest) = path.strip_prefix('@').filter(|_| !exists(&path))
                && (first_name == "@" || !exists(first_name))
            {
                path = rest.trim_start_matches(['/', '\\']).to_owned();
            }
            found = vec![path.clone()];
            for _ in 0..DECODINGS {
                let Ok(decoded) = percent_decode_str(&path).decode_utf8() else { break };
                path = decoded.into_owned();
                found.push(path.clone());
            }
        }
        PathLookup::Respelled => {
            let is_odd_space = |letter| {
                matches!(letter, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}')
            };
            let plain = path.strip_prefix('@').unwrap_or(path).replace(is_odd_space, " ");
            // macOS gives screenshots a narrow space before AM or PM, and a curly apostrophe.
            let narrow = plain.replace(" AM.", "\u{202f}AM.").replace(" PM.", "\u{202f}PM.");
            let variants = [narrow, plain.replace('\'', "\u{2019}")];
            found.extend(
                variants.into_iter().filter(|variant| must_exist && !exists(path) && exists(variant)),
            );
            found.push(plain);
        }
    }
    found.sort();
    found.dedup();
    found
}

/// The files that an edit of `path` may reach when no file is there, since the host then searches for one whose
/// path ends so.
fn by_ending(reader: &Reader, path: &str, shell: &Shell) -> Vec<String> {
    let is_searched_for = reader.surroundings.blind_spots.paths == PathLookup::Decoded
        && !path.starts_with(['/', '~'])
        && !reader.exists(&shell.absolute(path));
    let Some(name) = Path::new(path).file_name().and_then(|name| name.to_str()).filter(|_| is_searched_for)
    else {
        return Vec::new();
    };
    let (mut found, mut seen) = (Vec::new(), 0);
    let mut folders = VecDeque::from([PathBuf::from(reader.surroundings.cwd)]);
    while let Some(folder) = folders.pop_front() {
        for entry in reader.disk.list(&folder).unwrap_or_default() {
            seen += 1;
            if seen > SEARCH_LIMIT {
                // The host skips what git ignores, so it may look further than we did.
                return if found.is_empty() { vec![format!("./{HOLE}/{name}")] } else { found };
            }
            let whole = folder.join(&entry);
            match reader.disk.entry(&whole) {
                // The host's file tools refuse these two folders.
                Entry::Folder if entry != ".git" && entry != "node_modules" => folders.push_back(whole),
                Entry::File { .. } if entry == name && whole.to_string_lossy().ends_with(path) => {
                    found.push(whole.to_string_lossy().into_owned());
                    // The host refuses an ending that several files have, but it does not see ignored ones.
                    if found.len() == MATCH_LIMIT {
                        return found;
                    }
                }
                _ => {}
            }
        }
    }
    found
}
