//! The shim that hosts run on every hook.

fn main() -> std::process::ExitCode {
    longhaul_hook::main()
}
