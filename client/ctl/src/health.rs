//! What may be keeping a host from Longhaul. `status` warns of it, and `doctor` goes further.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_facts::work_tree_root;
use longhaul_hosts::{Problem, adapter, folders_set_up, transcript};
use longhaul_proto::{AuditReply, AuditRequest, MissedCalls, Transcript};
use longhaul_record::Host;
use longhaul_setup::{Connection, Installation, connection};

use crate::link::Link;
use crate::screen::{counted, short_id};

/// How many of each host's transcripts are audited, newest first.
const TRANSCRIPTS: usize = 10;
/// A transcript that has not been written to for this long is not audited.
const RECENT: Duration = Duration::from_hours(24);
const AUDIT_TIME: Duration = Duration::from_mins(10);

/// How one connected host stands.
pub(crate) struct HostHealth {
    pub(crate) host: Host,
    /// Whether its settings are just as `setup` wrote them. Other problems may still keep it from Longhaul.
    pub(crate) is_connected: bool,
    pub(crate) problems: Vec<Problem>,
}

/// The problem of calls that a transcript shows and that no hook reported.
pub(crate) fn missed_calls(MissedCalls { host, session, count }: &MissedCalls) -> Problem {
    let calls = counted(*count as usize, "call");
    Problem::new(
        format!("{calls} of {host}'s session {} never reached Longhaul", short_id(session)),
        format!("start {host} again, without any option or setting that switches hooks or extensions off"),
    )
}

/// The health of each host that `setup` has connected, for a session in the current folder.
pub(crate) fn of_hosts(installation: &Installation) -> Vec<HostHealth> {
    let here = std::env::current_dir().unwrap_or_else(|_| installation.folders.home.clone());
    let project = work_tree_root(&here).unwrap_or(here);
    Host::ALL.into_iter().filter_map(|host| of_host(host, installation, &project)).collect()
}

fn of_host(host: Host, installation: &Installation, project: &Path) -> Option<HostHealth> {
    let again = format!("run `longhaulctl setup {host}`");
    let mut problems = match connection(host, installation) {
        Connection::Absent => return None,
        Connection::Whole => Vec::new(),
        Connection::Unreadable(error) => vec![Problem::new(error, format!("mend that file, and {again}"))],
        Connection::Altered(_) if let Some(problem) = moved_since_setup(host, installation) => vec![problem],
        Connection::Altered(files) => {
            let files = files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join(" and ");
            let what = format!("{host}'s connection is altered, untrusted or out of date in {files}");
            vec![Problem::new(what, again)]
        }
    };
    let is_connected = problems.is_empty();
    if !is_executable(&installation.shim) {
        let what = format!("{host} is unguarded: {} cannot be run", installation.shim.display());
        problems.push(Problem::new(what, "install Longhaul again"));
    }
    for Problem { what, fix } in adapter(host).problems(&installation.settings_folder(host), project) {
        problems.push(Problem::new(format!("{host} is unguarded here: {what}"), fix));
    }
    Some(HostHealth { host, is_connected, problems })
}

fn is_executable(program: &Path) -> bool {
    program.metadata().is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0)
}

/// The problem of a host that would read its settings from a folder that `setup` never wrote to.
fn moved_since_setup(host: Host, installation: &Installation) -> Option<Problem> {
    let folder = installation.settings_folder(host).path;
    let connected = folders_set_up(&installation.folders.setup_records(), host);
    let other = connected.first().filter(|_| !connected.contains(&folder))?.display();
    let variable = adapter(host).profile().folder_variable;
    Some(Problem::new(
        format!("{host} reads its settings from {} here, but was connected in {other}", folder.display()),
        format!("set {variable} as it was then, or run `longhaulctl setup {host}`"),
    ))
}

/// Has the daemon look in the recent transcripts for calls that no hook reported, and perhaps check its databases.
pub(crate) fn audit(
    link: &Link,
    installation: &Installation,
    checks_databases: bool,
) -> anyhow::Result<AuditReply> {
    let transcripts = Host::ALL.into_iter().flat_map(|host| recent_transcripts(host, installation)).collect();
    let request = AuditRequest { transcripts, checks_databases };
    Ok(link.call_within(AUDIT_TIME, async |mut client| client.audit(request.clone()).await)?)
}

fn recent_transcripts(host: Host, installation: &Installation) -> Vec<Transcript> {
    let Some(connected_at) = installation.connected_at(host) else { return Vec::new() };
    let recent = |path: PathBuf| {
        let found = path.metadata().ok()?;
        let written = found.modified().ok()?;
        if written <= connected_at || written.elapsed().unwrap_or_default() >= RECENT {
            return None;
        }
        // Where the file system keeps no time of birth, the file counts as new. That may bring a needless warning,
        // which is better than a missing one.
        let predates_setup = found.created().is_ok_and(|born| born < connected_at);
        let path = path.to_str()?.to_owned();
        Some((Reverse(written), Transcript { host: host.to_string(), path, predates_setup }))
    };
    // A session that was started without the variable that moves the folder writes to the usual one.
    let profile = adapter(host).profile();
    let usual = installation.folders.home.join(profile.folder);
    let mut folders = vec![installation.settings_folder(host).path, usual];
    folders.extend(folders_set_up(&installation.folders.setup_records(), host));
    let mut seen = BTreeSet::new();
    folders.retain(|folder| folder.canonicalize().is_ok_and(|real| seen.insert(real)));
    let files = folders.iter().flat_map(|folder| transcript::files_in(folder, profile));
    let mut found: Vec<_> = files.filter_map(recent).collect();
    found.sort_by_key(|(written, _)| *written);
    found.into_iter().take(TRANSCRIPTS).map(|(_, transcript)| transcript).collect()
}
