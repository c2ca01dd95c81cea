//! Finds programs as a shell does, except that no relative folder counts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, io};

use nix::unistd::{AccessFlags, access};

use crate::{files, private};

/// Folders that are always searched, since a service manager may have left our own `PATH` nearly empty.
const USUAL: [&str; 4] = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"];
/// Where Nix, MacPorts and Homebrew on Linux install for the whole machine.
const LAST_RESORTS: [&str; 4] = [
    "/run/current-system/sw/bin",
    "/nix/var/nix/profiles/default/bin",
    "/opt/local/bin",
    "/home/linuxbrew/.linuxbrew/bin",
];
const RECORDED_SIZE_LIMIT: usize = 1 << 20;

static RECORDED_FILE: OnceLock<PathBuf> = OnceLock::new();

/// Has this process also search the folders that [`record`] writes to `file`, now or later.
pub fn use_recorded(file: PathBuf) {
    _ = RECORDED_FILE.set(file);
}

/// Writes down the person's own `PATH`.
pub fn record(file: &Path, folders: &[PathBuf]) -> io::Result<()> {
    private::replace(file, env::join_paths(folders).map_err(io::Error::other)?.as_bytes())
}

/// The folders in which the runner looks for a program, in order.
///
/// The person's git comes before the system's, which may be too old for their repositories. Their other folders come
/// after, so that a file which is put there later replaces no program of the system.
pub fn for_running() -> Vec<PathBuf> {
    let recorded = recorded();
    let of_git = find_in(&recorded, "git").and_then(|git| git.parent().map(PathBuf::from));
    let (usual, last_resorts) = (USUAL.map(PathBuf::from), LAST_RESORTS.map(PathBuf::from));
    let first = folders().into_iter().chain(of_git).filter(|folder| !usual.contains(folder));
    let mut found = Vec::new();
    for folder in first.chain(usual.clone()).chain(recorded).chain(last_resorts) {
        if !found.contains(&folder) {
            found.push(folder);
        }
    }
    found
}

fn recorded() -> Vec<PathBuf> {
    let bytes = RECORDED_FILE.get().and_then(|file| files::read(file, RECORDED_SIZE_LIMIT).ok());
    absolute_in(OsStr::from_bytes(&bytes.unwrap_or_default()))
}

fn absolute_in(list: &OsStr) -> Vec<PathBuf> {
    env::split_paths(list).filter(|folder| folder.is_absolute()).collect()
}

/// The folders of our own `PATH`. A relative one would find programs in the project being examined.
pub fn folders() -> Vec<PathBuf> {
    absolute_in(&env::var_os("PATH").unwrap_or_default())
}

/// The executable file of this name on our own `PATH`.
pub fn find(program: &str) -> Option<PathBuf> {
    find_in(&folders(), program)
}

/// The executable file of this name in the first of `folders` that has one.
pub fn find_in(folders: &[PathBuf], program: &str) -> Option<PathBuf> {
    let mut files = folders.iter().map(|folder| folder.join(program));
    files.find(|file| file.is_file() && access(file, AccessFlags::X_OK).is_ok())
}
