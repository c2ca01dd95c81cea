//! The shim that hosts run on every hook.
#![cfg_attr(target_env = "gnu", no_main)]

// With the unwinder linked in, the shim loads one library less.
#[cfg(target_env = "gnu")]
#[link(name = "gcc_eh", kind = "static")]
unsafe extern "C" {}

/// The C entry point, in place of Rust's. Rust's runtime prepares to report a stack overflow before `main`, which takes
/// a twentieth of a hook's time. It can be skipped only with glibc, where `std::env::args` works without it.
#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    longhaul_hook::main().into()
}

#[cfg(not(target_env = "gnu"))]
fn main() -> std::process::ExitCode {
    longhaul_hook::main().into()
}
