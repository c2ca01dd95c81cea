//! Keeps glibc's allocator from holding on to memory. Other systems' need no help.

/// Returns what has been freed to the system.
pub fn give_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only memory that is free, and takes the allocator's locks.
    unsafe {
        nix::libc::malloc_trim(0)
    };
}
