//! Calls to the daemon through the generated gRPC client. The shim uses none of this.

use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use hyper_util::rt::TokioIo;
use longhaul_proto::{self as proto, LonghaulClient, MESSAGE_LIMIT};
use longhaul_system::socket::Address;
use tokio::net::UnixStream;
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;
use tonic::codegen::{BoxFuture, Service};
use tonic::transport::{Channel, Endpoint, Uri};
use tonic::{Response, Status};

use crate::{CallError, Daemon, TimeBudget};

/// The generated gRPC client, on a connection to the daemon.
pub type Client = LonghaulClient<Channel>;

impl Daemon {
    /// Makes one call within `limit` of awake time, whatever state the daemon is in.
    pub fn call<T>(
        &self,
        limit: Duration,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, CallError> {
        self.call_on(&runtime()?, limit, call)
    }

    /// Hands each list of waiting requests to `take`, until that returns false or the daemon goes away.
    pub fn watch_requests(
        &self,
        limit: Duration,
        mut take: impl FnMut(Vec<proto::Request>) -> bool,
    ) -> Result<(), CallError> {
        let runtime = runtime()?;
        let mut lists = self.call_on(&runtime, limit, async |mut client| {
            client.watch_requests(proto::SessionFilter::default()).await
        })?;
        while let Ok(Some(list)) = runtime.block_on(lists.message())
            && take(list.requests)
        {}
        Ok(())
    }

    fn call_on<T>(
        &self,
        runtime: &Runtime,
        limit: Duration,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, CallError> {
        self.call_with_retries(&TimeBudget::of(limit), || {
            let mut answer = Box::pin(async {
                let client = self.client().await.ok_or_else(|| Status::unavailable("no connection"))?;
                call(client).await.map(Response::into_inner)
            });
            Some(move |time| runtime.block_on(async { timeout(time, &mut answer).await.ok() }))
        })
    }

    async fn client(&self) -> Option<Client> {
        let address = Address::of(&self.folders.socket()).ok()?;
        let endpoint = Endpoint::from_static("http://localhost");
        let client = Client::new(endpoint.connect_with_connector(Connector(Arc::new(address))).await.ok()?);
        Some(client.max_decoding_message_size(MESSAGE_LIMIT).max_encoding_message_size(MESSAGE_LIMIT))
    }
}

/// Opens the socket by its path. tonic's own connector needs a path that is UTF-8.
struct Connector(Arc<Address>);

impl Service<Uri> for Connector {
    type Response = TokioIo<UnixStream>;
    type Error = io::Error;
    type Future = BoxFuture<Self::Response, io::Error>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: Uri) -> Self::Future {
        let address = self.0.clone();
        Box::pin(async move { UnixStream::connect(&address.path).await.map(TokioIo::new) })
    }
}

fn runtime() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}
