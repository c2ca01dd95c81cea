//! Reads the host's payload, within a size and a time.

use std::os::fd::AsFd;
use std::time::Instant;

use longhaul_proto::PAYLOAD_LIMIT;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// On failure, `payload` holds what had come so far.
pub(crate) fn read(payload: &mut Vec<u8>, deadline: Instant) -> Result<(), String> {
    let stdin = std::io::stdin();
    let mut chunk = vec![0; 64 << 10];
    while payload.len() <= PAYLOAD_LIMIT {
        let left = PollTimeout::try_from(deadline.saturating_duration_since(Instant::now()))
            .unwrap_or(PollTimeout::MAX);
        if poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], left) == Ok(0) {
            return Err("the hook's input never ended".into());
        }
        match nix::unistd::read(&stdin, &mut chunk) {
            Ok(0) => return Ok(()),
            Ok(count) => payload.extend_from_slice(&chunk[..count]),
            Err(Errno::EINTR | Errno::EAGAIN) => {}
            Err(error) => return Err(format!("the hook's input cannot be read ({error})")),
        }
    }
    Err(format!("the hook's input is larger than {} MiB", PAYLOAD_LIMIT >> 20))
}
