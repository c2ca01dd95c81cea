//! The three installed programs, and where they are: the files themselves, and paths to them that outlast an upgrade.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, io};

/// One of Longhaul's three programs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Daemon,
    Shim,
    Ctl,
}

impl Program {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Daemon, Self::Shim, Self::Ctl];

    /// The name of its file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Daemon => "longhauld",
            Self::Shim => "longhaul-hook",
            Self::Ctl => "longhaulctl",
        }
    }

    /// Its file beside the running program. `PATH` is never searched, since the agent can set it.
    pub fn path(self) -> io::Result<PathBuf> {
        Ok(this_program()?.with_file_name(self.name()))
    }

    /// Its file through the link that a package manager keeps across upgrades, where there is one.
    pub fn stable_path(self) -> io::Result<PathBuf> {
        Ok(stable_folder()?.join(self.name()))
    }
}

/// The running program's file. Unlike [`env::current_exe`], it needs no `/proc`.
pub fn this_program() -> io::Result<PathBuf> {
    env::current_exe().or_else(|error| started_as().ok_or(error)?.canonicalize())
}

/// The folder of the three programs, by a path that an upgrade keeps, if there is one.
///
/// Homebrew, Nix and mise install each version in a folder of its own, delete it later, and keep links to the newest.
fn stable_folder() -> io::Result<PathBuf> {
    let program = this_program()?;
    let folder = program.parent().unwrap_or(&program);
    let real = folder.join(Program::Shim.name()).canonicalize().unwrap_or_else(|_| program.clone());
    let real = real.parent().unwrap_or(folder);
    if versions_in(real) == 0 {
        return Ok(folder.to_owned());
    }
    let started_from =
        started_as().and_then(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned()));
    let leads_here = |other: &Path| {
        Program::ALL.iter().all(|program| {
            other.join(program.name()).canonicalize().is_ok_and(|file| file == real.join(program.name()))
        })
    };
    let mut candidates = started_from.into_iter().chain(managers_link(real));
    let stable = candidates.find(|other| versions_in(other) < versions_in(real) && leads_here(other));
    Ok(stable.unwrap_or_else(|| folder.to_owned()))
}

/// How many parts of a path name one version of a package.
fn versions_in(folder: &Path) -> usize {
    let has_number = |part: &&OsStr| {
        let is_dotted = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b'.', b'0'..=b'9']);
        part.as_encoded_bytes().windows(3).any(is_dotted)
    };
    // A version may also be a commit or a hash.
    let is_in_store = folder.starts_with("/nix/store")
        || folder.starts_with("/gnu/store")
        || folder.iter().any(|part| part == "Cellar");
    folder.iter().filter(has_number).count() + usize::from(is_in_store)
}

/// Homebrew's `opt/NAME` for `Cellar/NAME/VERSION`, and mise's `installs/NAME/latest` for `installs/NAME/VERSION`.
fn managers_link(folder: &Path) -> Option<PathBuf> {
    folder.ancestors().find_map(|version| {
        let (package, inside) = (version.parent()?, folder.strip_prefix(version).ok()?);
        let packages = package.parent()?;
        let link = match packages.file_name()?.to_str()? {
            "Cellar" => packages.with_file_name("opt").join(package.file_name()?),
            "installs" => package.join("latest"),
            _ => return None,
        };
        Some(link.join(inside))
    })
}

/// The path that was executed, with its links unresolved.
#[cfg(target_os = "linux")]
fn started_as() -> Option<PathBuf> {
    use std::ffi::{CStr, c_char};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: this only reads a table that the kernel gave the process.
    let name = unsafe { nix::libc::getauxval(nix::libc::AT_EXECFN) } as *const c_char;
    if name.is_null() {
        return None;
    }
    // SAFETY: the kernel ends the name with a zero, and it stays for the life of the process.
    Some(OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()).into())
}

/// The path that was executed. macOS leaves its links unresolved.
#[cfg(not(target_os = "linux"))]
fn started_as() -> Option<PathBuf> {
    env::current_exe().ok()
}
