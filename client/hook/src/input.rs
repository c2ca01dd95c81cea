//! Reads the host's payload, within a size and a time.

use std::os::fd::AsFd;

use longhaul_connect::TimeBudget;
use longhaul_proto::PAYLOAD_LIMIT;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

const CHUNK_LIMIT: usize = 64 << 10;

/// Reads standard input to its end. On failure, `payload` holds what had come so far.
pub(crate) fn read(payload: &mut Vec<u8>, time: &TimeBudget) -> Result<(), String> {
    let stdin = std::io::stdin();
    // The buffer starts small and grows, since most payloads are small and each page that is touched costs a page
    // fault.
    let mut chunk = vec![0; 2 << 10];
    while payload.len() <= PAYLOAD_LIMIT {
        let wait = time.next_wait().map_err(|_| "the hook's input never ended")?;
        let wait = PollTimeout::try_from(wait).unwrap_or(PollTimeout::MAX);
        let ready = poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], wait);
        if matches!(ready, Ok(0) | Err(Errno::EINTR)) {
            continue;
        }
        match nix::unistd::read(&stdin, &mut chunk) {
            Ok(0) => return Ok(()),
            Ok(count) => {
                payload.extend_from_slice(&chunk[..count]);
                chunk.resize(chunk.len().max(2 * count).min(CHUNK_LIMIT), 0);
            }
            Err(Errno::EINTR | Errno::EAGAIN) => {}
            Err(error) => return Err(format!("the hook's input cannot be read ({error})")),
        }
    }
    Err(format!("the hook's input is larger than {} MiB", PAYLOAD_LIMIT >> 20))
}
