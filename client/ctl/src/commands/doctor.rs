//! `doctor`: checks each part of the installation, from the programs to the hosts' hooks, and says how to mend it.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use longhaul_config::Config;
use longhaul_hosts::{Problem, adapter};
use longhaul_proto::StatusRequest;
use longhaul_setup::{Installation, ServiceManager, Templates, probe, prove, reach_daemon};
use longhaul_system::{Folders, Program};
use serde_json::json;

use crate::health::{self, HostHealth};
use crate::link::Link;
use crate::screen::{counted, lines};
use crate::{Ending, Outcome, access};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const INSTALL: &str = "install Longhaul again";
const RESTART: &str = "run `longhaulctl daemon restart`";

/// The result of one check: a description of what is in order, or the problems.
type CheckResult = Result<String, Vec<Problem>>;

/// A check that passes with the description `seen`, unless there are problems.
fn unless(problems: Vec<Problem>, seen: impl ToString) -> CheckResult {
    if problems.is_empty() { Ok(seen.to_string()) } else { Err(problems) }
}

/// Turns an error into the problems of a failed check.
fn failing<E: ToString>(fix: &str) -> impl Fn(E) -> Vec<Problem> {
    move |error| vec![Problem::new(error, fix)]
}

pub(crate) fn doctor(link: &Link, templates: Templates) -> Outcome {
    let installation = link.installation()?;
    // The modes are checked before the daemon, since starting it tightens some of them.
    let mut results = vec![("programs", programs(&installation)), ("modes", modes(link.folders()))];
    let daemon = daemon(link);
    // Without a daemon, every check that needs one would only repeat its fault.
    let has_daemon = daemon.is_ok();
    results.extend([("daemon", daemon), ("configuration", configuration(link.folders()))]);
    let audit = if has_daemon {
        health::audit(link, &installation, true).map_err(failing(RESTART))
    } else {
        Err(vec![untried()])
    };
    let missed = audit.as_ref().ok().map(|audit| audit.missed.iter().map(health::missed_calls).collect());
    let databases = audit.and_then(|audit| unless(audit.damage.iter().map(damaged).collect(), "sound"));
    results.push(("databases", databases));
    if has_daemon {
        results.extend(daemons_access(link));
    }
    results.push(("tool server", tool_server(&installation)));
    results.push(("service", service(&installation, templates)));
    let hosts = health::of_hosts(&installation);
    if hosts.is_empty() {
        results.push(("agents", Err(vec![Problem::new("none is connected", "run `longhaulctl setup`")])));
    }
    let mut unconnected = installation.hosts_present();
    for health in hosts {
        unconnected.retain(|&host| host != health.host);
        results.push((health.host.name(), host(health, &installation, has_daemon)));
    }
    if let Some(missed) = missed {
        results.push(("transcripts", unless(missed, "every recent call reached Longhaul")));
    }

    let failures = results.iter().filter(|(_, result)| result.is_err()).count();
    let mut text: String = results.iter().map(|(name, result)| text_of(name, result)).collect();
    for host in &unconnected {
        text += &format!("-     {host:<14} is here, but not connected: longhaulctl setup {host}\n");
    }
    text += &match failures {
        0 => "\nEvery link holds.".to_owned(),
        _ => format!("\n{} failed.", counted(failures, "check")),
    };
    let checks: Vec<_> = results.iter().flat_map(|(name, result)| json_of(name, result)).collect();
    link.show(json!({ "ok": failures == 0, "checks": checks, "not_connected": unconnected }), &text)?;
    Ok(if failures == 0 { Ending::Done } else { Ending::No })
}

fn text_of(name: &str, result: &CheckResult) -> String {
    let failure = |Problem { what, fix }: &Problem| {
        format!("FAIL  {name:<14} {}\n{:21}Fix: {}.\n", lines(what), "", lines(fix))
    };
    match result {
        Ok(seen) => format!("ok    {name:<14} {}\n", lines(seen)),
        Err(problems) => problems.iter().map(failure).collect(),
    }
}

fn json_of(name: &str, result: &CheckResult) -> Vec<serde_json::Value> {
    match result {
        Ok(seen) => vec![json!({ "name": name, "ok": true, "detail": seen, "fix": null })],
        Err(problems) => problems
            .iter()
            .map(|problem| json!({ "name": name, "ok": false, "detail": problem.what, "fix": problem.fix }))
            .collect(),
    }
}

fn programs(installation: &Installation) -> CheckResult {
    let problem = |program: Program| {
        let path = installation.shim.with_file_name(program.name());
        let what = match probe::version_of(&path) {
            Ok(version) if version == VERSION => return None,
            Ok(version) => format!("{} is version {version}, and not {VERSION}", path.display()),
            Err(error) => format!("cannot run {}: {error}", path.display()),
        };
        Some(Problem::new(what, INSTALL))
    };
    unless(Program::ALL.into_iter().filter_map(problem).collect(), format!("all three are version {VERSION}"))
}

/// Checks that no other user can open Longhaul's folders and files.
fn modes(folders: &Folders) -> CheckResult {
    let inside = |folder: &PathBuf| {
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let own = [folders.data.clone(), folders.run.clone()];
    let mut paths = folders.roots().map(PathBuf::from).to_vec();
    paths.extend_from_slice(&own);
    paths.extend(own.iter().flat_map(inside));
    paths.dedup();
    let problem = |path: PathBuf| {
        let mode = path.metadata().ok()?.mode() & 0o777;
        let fix = format!("run `chmod go= {}`", longhaul_shell::quote(&path.to_string_lossy()));
        (mode & 0o077 != 0).then(|| {
            Problem::new(format!("{} has the mode {mode:o}, open to other users", path.display()), fix)
        })
    };
    unless(paths.into_iter().filter_map(problem).collect(), "folders, files and the socket are yours alone")
}

fn daemon(link: &Link) -> CheckResult {
    let status = link
        .call(async |mut client| client.get_status(StatusRequest { limit: 1 }).await)
        .map_err(failing("put that right, and run `longhaulctl daemon restart`"))?;
    let daemon = status.daemon.unwrap_or_default();
    if daemon.version != VERSION {
        return Err(vec![Problem::new(format!("it is version {}", daemon.version), RESTART)]);
    }
    Ok(format!("answers as process {}", daemon.pid))
}

fn daemons_access(link: &Link) -> Vec<(&'static str, CheckResult)> {
    let found = match access::ask(link) {
        Ok(found) => found,
        Err(error) => return vec![("folders", Err(failing(RESTART)(error)))],
    };
    let git = format!("the daemon runs {}, version {}", found.git_path, found.git_version);
    let folders = "the daemon can read this one, and those of live sessions";
    vec![
        ("git", unless(access::git_problems(&found), git)),
        ("folders", unless(access::folder_problems(&found), folders)),
    ]
}

fn configuration(folders: &Folders) -> CheckResult {
    let mend = "mend the file; until then its last good settings hold";
    let config = Config::read(folders).map_err(failing(mend))?;
    let project = std::env::current_dir()
        .map(|here| longhaul_facts::work_tree_root(&here).unwrap_or(here))
        .unwrap_or_default();
    longhaul_config::ProjectFile::read(&project).map_err(failing(mend))?;
    Ok(format!("loads, at the level {}", config.level))
}

fn untried() -> Problem {
    Problem::new("not tried, because the daemon does not answer", "fix the daemon first")
}

fn damaged(damage: &String) -> Problem {
    Problem::new(damage, "free some disk space if it is full, and run `longhaulctl daemon restart`")
}

fn tool_server(installation: &Installation) -> CheckResult {
    let tools =
        probe::tools_of(&installation.shim.with_file_name(Program::Ctl.name())).map_err(failing(INSTALL))?;
    if tools.is_empty() {
        return Err(vec![Problem::new("it offers no tool", INSTALL)]);
    }
    Ok(format!("offers {}", tools.join(", ")))
}

fn service(installation: &Installation, templates: Templates) -> CheckResult {
    let is_installed = ServiceManager::plan_removal(installation).is_ok_and(|plan| !plan.is_empty());
    let Some(manager) = ServiceManager::of(installation).filter(|_| is_installed) else {
        return Ok("none; hooks start the daemon themselves".to_owned());
    };
    let mut problems = Vec::new();
    if !manager.plan(installation, templates).is_ok_and(|plan| plan.is_empty()) {
        problems.push(Problem::new("its files are altered or out of date", "run `longhaulctl setup`"));
    }
    if !manager.is_listening() {
        problems.push(Problem::new("it is not listening", "run `longhaulctl setup`"));
    }
    unless(problems, format!("{manager} holds the socket"))
}

/// Checks that a connected host's hook reaches the daemon and gets the right answers.
fn host(health: HostHealth, installation: &Installation, has_daemon: bool) -> CheckResult {
    let HostHealth { host, mut problems, .. } = health;
    let try_hook = || reach_daemon(installation, host).and_then(|()| prove(&installation.shim, host, |_| {}));
    if !has_daemon {
        problems.push(untried());
    } else if let Err(error) = try_hook() {
        problems.push(Problem::new(error, INSTALL));
    }
    let program = installation.program(host);
    if let Some(program) = program.as_ref().filter(|_| problems.is_empty()) {
        let ask = |subcommand: &str, method: &str| probe::ask_host(program, subcommand, method);
        problems.extend(adapter(host).confirm_hooks(&ask).err());
    }
    let tested = adapter(host).profile().tested_version;
    let version = match program.map(|program| probe::version_of(&program)) {
        Some(Ok(version)) if version == tested => format!("version {version}"),
        Some(Ok(version)) => format!("version {version} (tested: {tested})"),
        Some(Err(_)) => "version not known".to_owned(),
        None => "not on the PATH".to_owned(),
    };
    unless(problems, format!("{version}; its hook passes, asks, denies and restores"))
}
