//! The gRPC service. Each call has its peer checked, and then runs on a worker thread.

mod methods;

use std::path::PathBuf;
use std::sync::Arc;

use longhaul_engine::{Engine, EngineError, Peer};
use longhaul_proto as proto;
use longhaul_system::{Release, clock};
use tokio::sync::Notify;
use tonic::{Request, Response, Status};

use crate::client::peer_of;
use crate::convert;
use crate::feed::Feed;
use crate::workers::Workers;

type Reply<T> = Result<Response<T>, Status>;

pub(crate) struct Service {
    engine: Arc<Engine>,
    workers: Arc<Workers>,
    feed: Feed,
    stop: Arc<Notify>,
    release: Release,
    daemon: proto::Daemon,
}

impl Service {
    pub(crate) fn new(
        engine: Arc<Engine>,
        workers: Arc<Workers>,
        feed: Feed,
        stop: Arc<Notify>,
        socket: PathBuf,
    ) -> Self {
        let release = Release::installed();
        let (pid, version, socket) =
            (std::process::id(), release.version.clone(), socket.to_string_lossy().into());
        Self {
            engine,
            workers,
            feed,
            stop,
            release,
            daemon: proto::Daemon { pid, version, socket, started_at: clock::now() },
        }
    }

    /// Fails if the client is of a newer release, which then replaces this daemon.
    fn refuse_if_older_than(&self, client: Option<&proto::Release>) -> Result<(), Status> {
        let client = client
            .map(|client| Release { version: client.version.clone(), installed_at: client.installed_at });
        if client.is_some_and(|client| client.supersedes(&self.release)) {
            return Err(Status::failed_precondition("a newer release is installed"));
        }
        Ok(())
    }

    /// Runs `work` on a worker thread, with the request's peer and message.
    async fn run<In: Send + 'static, Out: Send + 'static>(
        &self,
        request: Request<In>,
        work: impl FnOnce(&Engine, Peer, In) -> Result<Out, EngineError> + Send + 'static,
    ) -> Reply<Out> {
        let (peer, engine) = (peer_of(&request)?, self.engine.clone());
        let answer = self.workers.run(move || work(&engine, peer, request.into_inner())).await?;
        // The client calls again, and the daemon that it starts sets the damaged file aside.
        if matches!(&answer, Err(EngineError::Store(error)) if error.is_damage())
            && self.engine.storage.suspect_damage()
        {
            self.stop.notify_one();
            tokio::task::yield_now().await;
            return Err(Status::unavailable("a database is damaged"));
        }
        answer.map(Response::new).map_err(convert::status)
    }

    /// Like [`Self::run`], for a command that must not claim success unless its change is on the disk.
    async fn change<In: Send + 'static, Out: Send + 'static>(
        &self,
        request: Request<In>,
        work: impl FnOnce(&Engine, Peer, In) -> Result<Out, EngineError> + Send + 'static,
    ) -> Reply<Out> {
        self.run(request, |engine, peer, asked| {
            let answer = work(engine, peer, asked)?;
            engine.storage.confirm_stored()?;
            Ok(answer)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use longhaul_proto::Longhaul;
    use longhaul_system::Folders;

    use super::*;
    use crate::client::Client;

    fn from_this_process<T>(message: T) -> Request<T> {
        let mut request = Request::new(message);
        request.extensions_mut().insert(Client::on(&tokio::net::UnixStream::pair().unwrap().0));
        request
    }

    #[tokio::test]
    async fn a_panic_costs_one_call_an_error_and_the_next_is_judged() {
        let home = tempfile::tempdir().unwrap();
        let folders = Folders::new(home.path().to_owned(), None);
        folders.create().unwrap();
        let engine = Engine::open(folders.clone()).unwrap();
        let service =
            Service::new(engine.clone(), Workers::new(), Feed::of(&engine), Arc::default(), folders.socket());

        let failed =
            service.run::<(), ()>(from_this_process(()), |_, _, ()| panic!("a secret")).await.unwrap_err();
        assert_eq!((failed.code(), failed.message().contains("secret")), (tonic::Code::Internal, false));

        let call = serde_json::json!({"session_id": "s", "hook_event_name": "PreToolUse", "cwd": home.path(), "tool_name": "Bash", "tool_input": {"command": "rm -rf ~"}});
        let call = proto::HookRequest {
            host: "claude-code".into(),
            payload: call.to_string().into(),
            ..Default::default()
        };
        let answer = service.hook(from_this_process(call)).await.unwrap().into_inner().stdout;
        assert!(String::from_utf8(answer).unwrap().contains("\"deny\""));
    }
}
