//! Streams the waiting requests to whoever watches them.

use std::sync::Arc;

use longhaul_engine::Engine;
use longhaul_engine::commands::approvals;
use longhaul_proto as proto;
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::convert;
use crate::workers::Workers;

pub(crate) type Lists = ReceiverStream<Result<proto::Requests, Status>>;

/// A channel whose value says whether the daemon is stopping. It is also sent to whenever a request changes.
#[derive(Clone)]
pub(crate) struct Feed(watch::Sender<bool>);

impl Feed {
    pub(crate) fn of(engine: &Engine) -> Self {
        let feed = Self(watch::Sender::new(false));
        let touched = feed.0.clone();
        engine.storage.on_requests_changed(move || touched.send_modify(|_| {}));
        feed
    }

    /// Ends every stream, since an open one would keep the daemon from stopping.
    pub(crate) fn close(&self) {
        self.0.send_replace(true);
    }

    pub(crate) fn follow(&self, engine: Arc<Engine>, workers: Arc<Workers>, only: Option<String>) -> Lists {
        let ((sender, receiver), mut changes) = (mpsc::channel(1), self.0.subscribe());
        tokio::spawn(async move {
            while !*changes.borrow_and_update() {
                let (engine, only) = (engine.clone(), only.clone());
                let list = move || {
                    approvals::requests(&engine, only.as_deref())
                        .map(convert::requests)
                        .map_err(convert::status)
                };
                let Ok(list) = workers.run(list).await else { return };
                _ = sender.send(list).await;
                tokio::select! {
                    _ = changes.changed() => {}
                    () = sender.closed() => return,
                }
            }
        });
        ReceiverStream::new(receiver)
    }
}
