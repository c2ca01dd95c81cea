//! Who is at the other end of a connection.

use std::sync::{Arc, OnceLock};

use longhaul_engine::Peer;
use tokio::net::UnixStream;
use tonic::{Request, Status};

/// The other end of a connection.
pub(crate) struct Client {
    /// `None` for another user.
    peer: Option<Peer>,
    first_event: OnceLock<FirstEvent>,
}

/// Whether a connection made its call first, or was closed first for being silent.
///
/// Only one of the two can win. A client that is hung up on calls again, so its call must not be begun here too.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FirstEvent {
    Called,
    HungUpOn,
}

/// The process that made a call. It fails for another user, and for a connection that has just been closed.
pub(crate) fn peer_of<T>(request: &Request<T>) -> Result<Peer, Status> {
    let caller =
        request.extensions().get::<Arc<Client>>().filter(|caller| caller.settle_on(FirstEvent::Called));
    let peer = caller.ok_or_else(|| Status::unavailable("the connection was closed"))?.peer;
    peer.ok_or_else(|| Status::permission_denied("this daemon serves only the user who started it"))
}

impl Client {
    pub(crate) fn on(stream: &UnixStream) -> Arc<Self> {
        let own = stream.peer_cred().ok().filter(|peer| peer.uid() == nix::unistd::geteuid().as_raw());
        let peer = own.map(|peer| Peer { pid: peer.pid().and_then(|pid| pid.try_into().ok()) });
        Arc::new(Self { peer, first_event: OnceLock::new() })
    }

    /// Makes this the first event unless another has come, and returns whether it is the first.
    pub(crate) fn settle_on(&self, first_event: FirstEvent) -> bool {
        *self.first_event.get_or_init(|| first_event) == first_event
    }
}
