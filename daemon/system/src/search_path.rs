//! Finds programs as a shell does, except that no relative folder counts.

use std::env;
use std::path::PathBuf;

use nix::unistd::{AccessFlags, access};

/// The folders of our own `PATH`. A relative one would find programs in the project being examined.
pub fn folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

pub fn find(program: &str) -> Option<PathBuf> {
    find_in(&folders(), program)
}

pub fn find_in(folders: &[PathBuf], program: &str) -> Option<PathBuf> {
    let mut files = folders.iter().map(|folder| folder.join(program));
    files.find(|file| file.is_file() && access(file, AccessFlags::X_OK).is_ok())
}
