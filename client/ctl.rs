//! The person's command.

fn main() -> std::process::ExitCode {
    longhaul_ctl::main()
}
