//! Keeps glibc's allocator from holding on to memory. Other systems' need no help.

/// Returns what has been freed to the system.
pub fn give_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only memory that is free, and takes the allocator's locks.
    unsafe {
        nix::libc::malloc_trim(0)
    };
}

/// Has each large block returned to the system as soon as it is freed.
///
/// By default, the first one that is freed makes glibc keep later ones, in a place that [`give_back`] does not reach.
pub fn keep_no_large_blocks() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it only sets one of the allocator's limits, under the allocator's lock.
    unsafe {
        nix::libc::mallopt(nix::libc::M_MMAP_THRESHOLD, 1 << 20)
    };
}
