//! The person's command.

use longhaul_ctl::Templates;

fn main() -> std::process::ExitCode {
    // Only the root package can reach these folders.
    longhaul_ctl::main(Templates {
        systemd_socket: include_str!("../systemd/longhaul.socket"),
        systemd_service: include_str!("../systemd/longhaul.service"),
        launchd_agent: include_str!("../launchd/longhaul.daemon.plist"),
    })
}
