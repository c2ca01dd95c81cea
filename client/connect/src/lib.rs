//! Reaches the daemon: starts it when there is none, and replaces one that is hung or out of date.
//!
//! Internal to Longhaul; not a public API.

mod lifecycle;

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use longhaul_proto::{self as proto, FORWARDED_VARIABLES, LonghaulClient, MESSAGE_LIMIT};
use longhaul_system::socket::Address;
use longhaul_system::{Folders, Release};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Response, Status};

pub type Client = LonghaulClient<Channel>;

/// How long an answer may take before the daemon is asked whether it is alive, and how long it has to say so.
const PROBE_TIME: Duration = Duration::from_secs(1);
/// One more is made before the daemon is replaced.
const FAILED_PROBES: usize = 2;
/// A call that kills the daemon each time must not go on for ever.
const ATTEMPT_LIMIT: usize = 4;

pub struct Daemon {
    folders: Folders,
    release: Release,
    runtime: Runtime,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The daemon answered, and said no.
    #[error("{}", .0.message())]
    Refused(Status),
    #[error("the daemon gave no answer in {} seconds", .0.as_secs())]
    NoAnswer(Duration),
    #[error("the daemon cannot start: {0}")]
    CannotStart(String),
    #[error("the daemon keeps dropping the call")]
    Dropped,
    #[error("cannot reach the daemon: {0}")]
    System(#[from] io::Error),
}

impl Failure {
    pub fn wants_passphrase(&self) -> bool {
        matches!(self, Self::Refused(status) if status.code() == Code::Unauthenticated)
    }
}

/// The few variables that the daemon is told of.
pub fn forwarded_variables() -> HashMap<String, String> {
    FORWARDED_VARIABLES
        .iter()
        .filter_map(|&name| Some((name.to_owned(), std::env::var(name).ok()?)))
        .collect()
}

impl Daemon {
    pub fn new(folders: Folders) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { folders, release: Release::installed(), runtime })
    }

    pub fn folders(&self) -> &Folders {
        &self.folders
    }

    pub fn release(&self) -> proto::Release {
        proto::Release { version: self.release.version.clone(), installed_at: self.release.installed_at }
    }

    /// Makes one call within `limit` of awake time, whatever state the daemon is in.
    pub fn call<T>(
        &self,
        limit: Duration,
        call: impl AsyncFn(Client) -> Result<Response<T>, Status>,
    ) -> Result<T, Failure> {
        let attempts = async {
            for _ in 0..ATTEMPT_LIMIT {
                if let Some(client) = self.connect().await {
                    tokio::select! {
                        biased;
                        answer = call(client) => match answer {
                            Ok(reply) => return Ok(reply.into_inner()),
                            Err(status) if is_an_answer(&status) => return Err(Failure::Refused(status)),
                            Err(_) => {}
                        },
                        () = self.until_hung() => {}
                    }
                }
                self.put_right().await?;
            }
            Err(Failure::Dropped)
        };
        self.runtime
            .block_on(async { timeout(limit, attempts).await.unwrap_or(Err(Failure::NoAnswer(limit))) })
    }

    /// Hands each list of waiting requests to `take`, until that returns false or the daemon goes away.
    pub fn watch_requests(
        &self,
        limit: Duration,
        mut take: impl FnMut(Vec<proto::Request>) -> bool,
    ) -> Result<(), Failure> {
        let mut lists = self
            .call(limit, async |mut client| client.watch_requests(proto::SessionFilter::default()).await)?;
        while let Ok(Some(list)) = self.runtime.block_on(lists.message())
            && take(list.requests)
        {}
        Ok(())
    }

    /// The daemon, started or replaced if need be.
    pub fn ensure(&self, limit: Duration) -> Result<proto::Daemon, Failure> {
        self.call(limit, async |mut client| {
            client.ping(proto::PingRequest { release: Some(self.release()) }).await
        })
    }

    async fn connect(&self) -> Option<Client> {
        let address = Address::of(&self.folders.socket()).ok()?;
        let endpoint = Endpoint::from_shared(format!("unix://{}", address.path.to_str()?)).ok()?;
        // A stopped daemon's queue of connections fills up, and then connecting itself would wait.
        let channel = timeout(PROBE_TIME, endpoint.connect()).await.ok()?.ok()?;
        Some(
            Client::new(channel)
                .max_decoding_message_size(MESSAGE_LIMIT)
                .max_encoding_message_size(MESSAGE_LIMIT),
        )
    }

    async fn probe(&self) -> Health {
        let Some(mut client) = self.connect().await else { return Health::Absent };
        match timeout(PROBE_TIME, client.ping(proto::PingRequest { release: Some(self.release()) })).await {
            Ok(Ok(_)) => Health::Well,
            Ok(Err(status)) if status.code() == Code::FailedPrecondition => Health::Outdated,
            Ok(Err(status)) if is_an_answer(&status) => Health::Well,
            Ok(Err(_)) => Health::Absent,
            Err(_) => Health::Hung,
        }
    }

    /// A daemon that is only busy with a slow call still answers probes.
    async fn until_hung(&self) {
        let mut failures = 0;
        while failures < FAILED_PROBES {
            if failures == 0 {
                sleep(PROBE_TIME).await;
            }
            failures = if self.probe().await == Health::Hung { failures + 1 } else { 0 };
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Health {
    Well,
    Absent,
    Outdated,
    Hung,
}

/// A broken connection also comes as a status, which then carries its cause.
fn is_an_answer(status: &Status) -> bool {
    let is_passing = matches!(
        status.code(),
        Code::FailedPrecondition | Code::Unavailable | Code::Cancelled | Code::Unknown
    );
    !is_passing && std::error::Error::source(status).is_none()
}
