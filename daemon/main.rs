//! The daemon.

fn main() -> std::process::ExitCode {
    longhaul_server::main()
}
