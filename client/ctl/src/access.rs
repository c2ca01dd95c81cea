//! Asks the daemon whether it can run git and read the projects. `setup` and `doctor` say what it cannot.

use longhaul_hosts::Problem;
use longhaul_proto::{Access, AccessRequest, FolderProblem, SetSearchPathRequest};
use longhaul_system::{Program, search_path};

use crate::link::{Link, here};

const SETUP: &str = "run `longhaulctl setup` in a terminal of your own, which gives the daemon your PATH";

/// Asks what the daemon can run and read, in this folder and those of the live sessions.
pub(crate) fn ask(link: &Link) -> anyhow::Result<Access> {
    let request = AccessRequest { cwd: here()? };
    Ok(link.call(async |mut client| client.get_access(request.clone()).await)?)
}

/// Gives the daemon this shell's `PATH`, so that it finds the git and the filters that the person uses.
pub(crate) fn share_search_path(link: &Link) -> anyhow::Result<()> {
    let folders =
        search_path::folders().iter().filter_map(|folder| folder.to_str().map(str::to_owned)).collect();
    let request = SetSearchPathRequest { folders, cwd: here()? };
    link.call(async |mut client| client.set_search_path(request.clone()).await)?;
    Ok(())
}

/// What keeps the daemon from asking git about the projects.
pub(crate) fn git_problems(access: &Access) -> Vec<Problem> {
    let mut problems = Vec::new();
    let install = format!("install a current git if you have none, and {SETUP}");
    if let Some(problem) = &access.git_problem {
        problems.push(Problem::new(format!("the daemon cannot use git: {problem}"), &install));
    }
    for FolderProblem { folder, cause } in &access.refused_by_git {
        let what = format!("the daemon's git, version {}, cannot read {folder}: {cause}", access.git_version);
        problems.push(Problem::new(what, &install));
    }
    // Only a filter that the person can run is reported. One that they lack too is left over from an earlier
    // install, and no repository of theirs can be using it.
    for program in access.missing_filters.iter().filter_map(|name| search_path::find(name)) {
        let what = format!("the daemon does not find your git filter {}", program.display());
        problems.push(Problem::new(what, SETUP));
    }
    problems
}

/// The projects that the daemon is not allowed to read.
pub(crate) fn folder_problems(access: &Access) -> Vec<Problem> {
    let daemon = Program::Daemon.path().unwrap_or_else(|_| Program::Daemon.name().into());
    let fix = if cfg!(target_os = "macos") {
        format!(
            "give {} Full Disk Access under Privacy & Security in System Settings, or move the project out of \
             Documents, Desktop and Downloads; then run `longhaulctl daemon restart`",
            daemon.display()
        )
    } else {
        format!(
            "let {} read it (look at the folder's permissions, and at any sandbox or security policy around the \
             daemon); then run `longhaulctl daemon restart`",
            daemon.display()
        )
    };
    let problem = |FolderProblem { folder, cause }: &FolderProblem| {
        let what = format!("the daemon may not read {folder}, so it cannot see what a call there would lose");
        Problem::new(format!("{what}: {cause}"), &fix)
    };
    access.unreadable.iter().map(problem).collect()
}
