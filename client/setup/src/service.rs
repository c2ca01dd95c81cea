//! The daemon as a service of systemd or launchd.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use longhaul_system::{HOME_VARIABLE, Program};

use crate::notes::Notes;
use crate::{Installation, SetupError, SetupPlan};

const SOCKET_UNIT: &str = "longhaul.socket";
const SERVICE_UNIT: &str = "longhaul.service";
const LABEL: &str = "longhaul.daemon";
const NOTES: &str = "service";

/// The project's unit files, whose paths are fitted to the installation.
#[derive(Debug, Clone, Copy)]
pub struct Templates {
    pub systemd_socket: &'static str,
    pub systemd_service: &'static str,
    pub launchd_agent: &'static str,
}

/// The system's service manager, which can hold the daemon's socket and start the daemon on demand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ServiceManager {
    Systemd,
    Launchd,
}

impl ServiceManager {
    /// The manager that runs for the installation's own home folder, if one does.
    pub fn of(installation: &Installation) -> Option<Self> {
        let folders = &installation.folders;
        // A unit cannot name a socket whose path is too long for an address.
        folders.socket().to_str().filter(|path| path.len() < 100 && !path.contains(char::is_control))?;
        if cfg!(target_os = "macos") {
            let runs = folders.is_accounts_home() && run("launchctl", &["print", &domain()]).is_ok();
            return runs.then_some(Self::Launchd);
        }
        let environment = run("systemctl", &["--user", "show-environment"]).ok()?;
        let home = environment.lines().find_map(|line| line.strip_prefix("HOME="))?;
        (Path::new(home.trim_start_matches("$'").trim_end_matches('\'')) == folders.home)
            .then_some(Self::Systemd)
    }

    /// Plans to write the service's files.
    pub fn plan(self, installation: &Installation, templates: Templates) -> Result<SetupPlan, SetupError> {
        let mut plan = SetupPlan::new(Notes::load(&installation.folders, NOTES));
        for (file, text) in self.files(installation, templates) {
            plan.replace_own_file(&file, Some(text))?;
        }
        Ok(plan)
    }

    /// Plans to delete the service's files. The plan is empty when setup installed no service.
    pub fn plan_removal(installation: &Installation) -> Result<SetupPlan, SetupError> {
        let mut plan = SetupPlan::new(Notes::load(&installation.folders, NOTES));
        for file in plan.notes.by_file.clone().keys() {
            plan.replace_own_file(file, None)?;
        }
        plan.notes.by_file.clear();
        Ok(plan)
    }

    fn files(self, installation: &Installation, templates: Templates) -> Vec<(PathBuf, String)> {
        let folders = &installation.folders;
        let (daemon, socket) = (installation.shim.with_file_name(Program::Daemon.name()), folders.socket());
        if self == Self::Launchd {
            let markup = |path: &Path| path.to_string_lossy().replace('&', "&amp;").replace('<', "&lt;");
            let chosen = folders.chosen.as_deref().map(markup).unwrap_or_default();
            let list = templates
                .launchd_agent
                .replace("@DAEMON@", &markup(&daemon))
                .replace("@SOCKET@", &markup(&socket));
            return vec![(agent_file(installation), list.replace("@LONGHAUL_HOME@", &chosen))];
        }
        let plain = |path: &Path| path.to_string_lossy().replace('%', "%%");
        let escaped = |path: &Path| plain(path).replace('\\', "\\\\").replace('"', "\\\"");
        let variable = folders
            .chosen
            .as_deref()
            .map(|folder| format!("\nEnvironment=\"{HOME_VARIABLE}={}\"", escaped(folder)));
        let start = format!("\"{}\"{}", escaped(&daemon), variable.unwrap_or_default());
        let units = folders.home.join(".config/systemd/user");
        let socket_unit = with_setting(templates.systemd_socket, "ListenStream=", &plain(&socket));
        let service_unit = with_setting(templates.systemd_service, "ExecStart=", &start);
        vec![(units.join(SOCKET_UNIT), socket_unit), (units.join(SERVICE_UNIT), service_unit)]
    }

    /// Whether the manager holds the socket.
    pub fn is_listening(self) -> bool {
        match self {
            Self::Systemd => run("systemctl", &["--user", "is-active", SOCKET_UNIT]),
            Self::Launchd => run("launchctl", &["print", &format!("{}/{LABEL}", domain())]),
        }
        .is_ok()
    }

    /// Has the manager take the socket. No daemon may be running, or it would keep the socket.
    pub fn start(self, installation: &Installation) -> Result<(), SetupError> {
        self.stop();
        match self {
            Self::Systemd => {
                run("systemctl", &["--user", "daemon-reload"])?;
                run("systemctl", &["--user", "enable", "--now", SOCKET_UNIT])
            }
            Self::Launchd => {
                run("launchctl", &["bootstrap", &domain(), &agent_file(installation).to_string_lossy()])
            }
        }
        .map(drop)
    }

    /// Has the manager stop the daemon and let go of the socket. A failure means only that there was nothing to stop.
    pub fn stop(self) {
        _ = match self {
            Self::Systemd => run("systemctl", &["--user", "disable", "--now", SOCKET_UNIT, SERVICE_UNIT]),
            Self::Launchd => run("launchctl", &["bootout", &format!("{}/{LABEL}", domain())]),
        };
    }
}

fn agent_file(installation: &Installation) -> PathBuf {
    installation.folders.home.join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

fn domain() -> String {
    format!("gui/{}", nix::unistd::geteuid())
}

fn with_setting(unit: &str, key: &str, value: &str) -> String {
    unit.lines()
        .map(|line| if line.starts_with(key) { format!("{key}{value}\n") } else { format!("{line}\n") })
        .collect()
}

/// Runs `systemctl` or `launchctl`, and returns its output. Both have time limits of their own.
fn run(program: &str, arguments: &[&str]) -> Result<String, SetupError> {
    let failed =
        |said: String| SetupError::Manager { command: format!("{program} {}", arguments.join(" ")), said };
    let output = Command::new(program)
        .args(arguments)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| failed(error.to_string()))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
