//! Takes connections, and keeps those that stall from using up the daemon.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http2::Builder;
use hyper_util::rt::{TokioExecutor, TokioIo};
use longhaul_proto::LonghaulServer;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tonic::codegen::Service as _;

use crate::authority::Connection;
use crate::client::{Client, FirstEvent};
use crate::service::Service;

/// With more open than this, the oldest that has yet to make a call is closed. macOS gives a process 256 files.
const CONNECTION_LIMIT: usize = 96;
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(50);

pub(crate) struct Connections {
    service: LonghaulServer<Service>,
    open: VecDeque<(Arc<Client>, JoinHandle<()>)>,
    is_stopping: watch::Sender<bool>,
}

impl Connections {
    pub(crate) fn new(service: LonghaulServer<Service>) -> Self {
        Self { service, open: VecDeque::new(), is_stopping: watch::Sender::new(false) }
    }

    /// Accepts and serves connections, until the future is dropped.
    pub(crate) async fn take_from(&mut self, listener: UnixListener) {
        loop {
            let accepted = listener.accept().await;
            self.open.retain(|(_, task)| !task.is_finished());
            let silent = || self.open.iter().position(|(caller, _)| caller.settle_on(FirstEvent::HungUpOn));
            match accepted {
                Ok((stream, _)) => {
                    if self.open.len() >= CONNECTION_LIMIT
                        && let Some(oldest) = silent()
                    {
                        self.hang_up(oldest);
                        // This lets its descriptor be closed, and other connections be served, before one more is opened.
                        tokio::task::yield_now().await;
                    }
                    self.serve(stream);
                }
                // The daemon has run out of file descriptors.
                Err(_) => {
                    self.hang_up(silent().unwrap_or(0));
                    tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        }
    }

    /// Waits for the calls that are under way to be answered.
    pub(crate) async fn finish(self) {
        self.is_stopping.send_replace(true);
        for (client, task) in &self.open {
            if client.settle_on(FirstEvent::HungUpOn) {
                task.abort();
            }
        }
        for (_, task) in self.open {
            _ = task.await;
        }
    }

    fn hang_up(&mut self, position: usize) {
        if let Some((_, task)) = self.open.remove(position) {
            task.abort();
        }
    }

    fn serve(&mut self, stream: UnixStream) {
        let (caller, service) = (Client::on(&stream), self.service.clone());
        let (known, mut is_stopping) = (caller.clone(), self.is_stopping.subscribe());
        let service =
            hyper::service::service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
                request.extensions_mut().insert(known.clone());
                service.clone().call(request)
            });
        let task = tokio::spawn(async move {
            let serving = Builder::new(TokioExecutor::new())
                .auto_date_header(false)
                .serve_connection(TokioIo::new(Connection::new(stream)), service);
            let mut serving = std::pin::pin!(serving);
            tokio::select! {
                // An error here only means that the client has hung up.
                _ = &mut serving => return,
                _ = is_stopping.changed() => serving.as_mut().graceful_shutdown(),
            }
            _ = serving.await;
        });
        self.open.push_back((caller, task));
    }
}
