//! `longhauld`: the gRPC service on the person's socket.
//!
//! Internal to Longhaul; not a public API.

mod authority;
mod client;
mod connections;
mod convert;
mod feed;
mod log;
mod manager;
mod service;
mod watch;
mod workers;

use std::io;
use std::os::unix::net::UnixListener;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use connections::Connections;
use longhaul_engine::Engine;
use longhaul_proto::{LonghaulServer, MESSAGE_LIMIT};
use longhaul_store::StoreError;
use longhaul_system::{Folders, FoldersError, Release, instance, search_path, socket};
use service::Service;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;
use workers::Workers;

const USAGE: &str =
    "Longhaul's daemon. It runs in the foreground; the hooks and longhaulctl start it when they need it.

Usage: longhauld [--help | --version]

LONGHAUL_HOME names one folder for its configuration, data and socket.";
/// How long calls that are under way may take to finish at a stop.
const STOP_GRACE: Duration = Duration::from_secs(4);

#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error(transparent)]
    Folders(#[from] FoldersError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("it is already running{}", .0.map(|pid| format!(" as process {pid}")).unwrap_or_default())]
    AlreadyRunning(Option<u32>),
    #[error("cannot {0}: {1}")]
    System(String, io::Error),
}

fn cannot(what: impl Into<String>) -> impl FnOnce(io::Error) -> StartError {
    |error| StartError::System(what.into(), error)
}

/// Runs the daemon until it is told to stop, or prints its help or its version.
pub fn main() -> ExitCode {
    match std::env::args_os().nth(1).as_ref().map(|argument| argument.to_string_lossy()).as_deref() {
        None => match run() {
            Ok(()) => return ExitCode::SUCCESS,
            Err(error) => {
                eprintln!("longhauld: {error}");
                return ExitCode::FAILURE;
            }
        },
        Some("--help" | "-h") => println!("{USAGE}"),
        Some("--version" | "-V") => println!("longhauld {}", env!("CARGO_PKG_VERSION")),
        Some(other) => {
            eprintln!("longhauld: unknown argument `{other}`\n\n{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}

fn run() -> Result<(), StartError> {
    // This edits the environment, so it comes before any thread.
    let given = manager::given_socket().map_err(cannot("take the socket that was handed over"))?;
    nix::sys::stat::umask(nix::sys::stat::Mode::from_bits_truncate(0o077));
    let folders = Folders::find(None)?;
    folders.create().map_err(cannot("make its folders"))?;
    let lock = folders.instance_lock();
    if !instance::claim(&lock).map_err(cannot(format!("lock {}", lock.display())))? {
        return Err(StartError::AlreadyRunning(instance::holder(&lock)));
    }
    folders.clear_spare_run();
    log::start(folders.log());
    search_path::use_recorded(folders.search_path());
    let engine = Engine::open(folders.clone())
        .inspect_err(|error| tracing::error!(%error, "cannot open the store"))?;

    let path = folders.socket();
    let owns_socket = given.is_none();
    let listener = given
        .map_or_else(|| socket::listen(&path), Ok)
        .map_err(cannot(format!("listen on {}", path.display())))?;
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_all().build().map_err(cannot("start its runtime"))?;
    tracing::info!(version = Release::installed().version, pid = std::process::id(), "started");
    let served = runtime.block_on(serve(listener, engine.clone(), &folders, owns_socket));
    drop(runtime);
    engine.close();
    tracing::info!("stopped");
    served
}

async fn serve(
    listener: UnixListener,
    engine: Arc<Engine>,
    folders: &Folders,
    owns_socket: bool,
) -> Result<(), StartError> {
    let listener = listener.set_nonblocking(true).and_then(|()| tokio::net::UnixListener::from_std(listener));
    let listener = listener.map_err(cannot("use its socket"))?;
    let stop = Arc::new(Notify::new());
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
        let (mut signals, stop) = (signal(kind).map_err(cannot("listen for signals"))?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            stop.notify_one();
        });
    }
    let _watcher = watch::start(folders, engine.clone(), stop.clone());

    let (feed, workers) = (feed::Feed::of(&engine), Workers::new());
    let service = Service::new(engine, workers.clone(), feed.clone(), stop.clone(), folders.socket());
    let service = LonghaulServer::new(service)
        .max_decoding_message_size(MESSAGE_LIMIT)
        .max_encoding_message_size(MESSAGE_LIMIT);
    let mut connections = Connections::new(service);
    manager::say_ready();
    tokio::select! {
        () = connections.take_from(listener) => {}
        () = stop.notified() => {}
    }
    feed.close();
    // The socket goes first, so that no new client waits on a daemon that is leaving.
    if owns_socket {
        _ = std::fs::remove_file(folders.socket());
    }
    _ = tokio::time::timeout(STOP_GRACE, connections.finish()).await;
    _ = tokio::time::timeout(STOP_GRACE, workers.finish()).await;
    Ok(())
}
