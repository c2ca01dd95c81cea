//! Work that goes on after a call has been answered.

/// The stack size of a thread that judges calls, in bytes. Reading a deeply nested command recurses.
pub const WORKER_STACK: usize = 16 << 20;

/// Runs `work` on a new thread. Returns false if the system had no thread to give.
pub(crate) fn in_background(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    std::thread::Builder::new().name(name.to_owned()).stack_size(WORKER_STACK).spawn(work).is_ok()
}
