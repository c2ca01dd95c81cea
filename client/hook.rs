//! The shim that hosts run on every hook.
#![cfg_attr(target_env = "gnu", no_main)]

// With the unwinder linked in, the shim loads one library less.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static")]
unsafe extern "C" {}

/// Rust's own start prepares to report a stack overflow, which takes a twentieth of a hook's time.
/// Only glibc hands over the arguments without it.
#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    longhaul_hook::main().into()
}

#[cfg(not(target_env = "gnu"))]
fn main() -> std::process::ExitCode {
    longhaul_hook::main().into()
}
