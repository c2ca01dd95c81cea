//! For `doctor` and `setup`: tries what verdicts need of the machine: reading the projects, and running git.
//!
//! Only the daemon can tell, since it has other rights and another `PATH` than the person's shell.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_facts::{GitProgram, Project, missing_filters, project_of};
use longhaul_system::files::real;
use longhaul_system::{files, search_path};

use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::agents::Peer;
use crate::services::sessions::is_live;

/// How many recent sessions are looked at. The projects of the live ones are tried.
const SESSION_LIMIT: u32 = 20;
/// How many of a folder's entries are looked at.
const ENTRY_LIMIT: usize = 16;
const GIT_TIME_LIMIT: Duration = Duration::from_secs(3);

/// What the daemon can and cannot do.
pub struct Access {
    /// The git that it runs, or why it has none that will do.
    pub git: Result<GitProgram, String>,
    /// The programs of the user's git filters that it does not find.
    pub missing_filters: BTreeSet<String>,
    /// The folders that it cannot read, each with the system's error.
    pub unreadable: Vec<(PathBuf, String)>,
    /// The repositories that its git refuses, each with the complaint.
    pub refused_by_git: Vec<(PathBuf, String)>,
}

/// Tries git, and tries to read `folder` and the projects of the live sessions.
pub fn access(engine: &Engine, folder: &Path) -> Result<Access> {
    let home = &engine.folders.home;
    let live = engine.storage.record().sessions(SESSION_LIMIT)?.into_iter().filter(is_live);
    let folders: BTreeSet<_> =
        live.map(|head| head.project).chain([real(folder), project_of(folder)]).collect();
    let mut access = Access {
        git: GitProgram::find(home).map_err(|why| why.0),
        missing_filters: missing_filters(home),
        unreadable: Vec::new(),
        refused_by_git: Vec::new(),
    };
    for folder in folders {
        match try_reading(&folder) {
            Err(error) if files::is_missing(&error) => {}
            Err(error) => access.unreadable.push((folder, error.to_string())),
            Ok(()) if access.git.is_err() => {}
            Ok(()) => {
                if let Err(why) = Project::open(&folder, home, GIT_TIME_LIMIT).try_git() {
                    access.refused_by_git.push((folder, why.0));
                }
            }
        }
    }
    Ok(access)
}

/// Has the daemon look for git and its filters in `folders`, the `PATH` of a shell in `cwd`.
///
/// It needs no terminal, so that a script can set Longhaul up. An agent's `PATH` is refused.
pub fn set_search_path(engine: &Engine, peer: Peer, mut folders: Vec<PathBuf>, cwd: &Path) -> Result<()> {
    let objection = match peer.process() {
        Some(process) => engine.gate.sign_of_agent(&process),
        None => Some("the daemon cannot see this process.".to_owned()),
    };
    if let Some(why) = objection {
        return Err(EngineError::NotAllowed(format!("the daemon did not take this shell's `PATH`: {why}")));
    }
    // Tools such as direnv put a project's own folders on the `PATH`, and a repository must not choose what runs.
    let project = project_of(cwd);
    let is_project = project.join(".git").exists() && !real(&engine.folders.home).starts_with(&project);
    let is_open_to_all = |folder: &Path| folder.metadata().is_ok_and(|found| found.mode() & 0o002 != 0);
    folders.retain(|folder| folder.is_absolute() && !is_open_to_all(folder));
    folders.retain(|folder| !is_project || !real(folder).starts_with(&project));
    Ok(search_path::record(&engine.folders.search_path(), &folders)?)
}

/// Lists the folder, looks at some entries, and opens a file. It is enough that one file opens, since the
/// person may have closed a few on purpose.
fn try_reading(folder: &Path) -> io::Result<()> {
    folder.metadata()?;
    let mut refusal = None;
    for entry in folder.read_dir()?.take(ENTRY_LIMIT) {
        let path = entry?.path();
        let opened = match path.symlink_metadata() {
            Ok(found) if !found.is_file() => continue,
            found => found.and_then(|_| files::open(&path)),
        };
        match opened {
            Ok(_) => return Ok(()),
            Err(error) if files::is_missing(&error) => {}
            Err(error) => refusal = Some(error),
        }
    }
    refusal.map_or(Ok(()), Err)
}
