//! What passes between the daemon and systemd or launchd, when one of them starts it.

use std::io;
use std::os::unix::net::UnixListener;

#[cfg(not(target_os = "macos"))]
pub(crate) fn given_socket() -> io::Result<Option<UnixListener>> {
    listenfd::ListenFd::from_env().take_unix_listener(0)
}

#[cfg(target_os = "macos")]
pub(crate) fn given_socket() -> io::Result<Option<UnixListener>> {
    use std::os::fd::FromRawFd;
    // It fails when launchd did not start this process. The name is the one in the property list.
    let descriptor = raunch::activate_socket("Listener").ok().and_then(|mut descriptors| descriptors.pop());
    // SAFETY: launchd has just given this process the descriptor, and nothing else owns it.
    Ok(descriptor.map(|descriptor| unsafe { UnixListener::from_raw_fd(descriptor) }))
}

/// Tells systemd that the daemon is ready. Without systemd it does nothing.
pub(crate) fn say_ready() {
    _ = sd_notify::notify(&[sd_notify::NotifyState::Ready])
        .inspect_err(|error| tracing::warn!(%error, "cannot tell systemd"));
}
