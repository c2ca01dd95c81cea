//! `longhaulctl`, the command with which a person sets Longhaul up, answers it and looks at its record.

use longhaul_ctl::Templates;

fn main() -> std::process::ExitCode {
    // The unit files are included here because a packaged crate cannot include files from outside its own folder.
    longhaul_ctl::main(Templates {
        systemd_socket: include_str!("../systemd/longhaul.socket"),
        systemd_service: include_str!("../systemd/longhaul.service"),
        launchd_agent: include_str!("../launchd/longhaul.daemon.plist"),
    })
}
