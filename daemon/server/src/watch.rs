//! Reloads the configuration when it is saved, and stops the daemon when its socket or its record is taken away.

use std::sync::Arc;

use longhaul_engine::Engine;
use longhaul_system::Folders;
use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

/// Starts watching. If that fails, a reload is only delayed, since each hook call looks at the file too.
pub(crate) fn start(folders: &Folders, engine: Arc<Engine>, stop: Arc<Notify>) -> Option<RecommendedWatcher> {
    let (config_file, socket, database) = (folders.config_file(), folders.socket(), folders.database());
    let write_ahead_log = database.with_extension("db-wal");
    let mut revision = 0;
    let on_event = move |event: notify::Result<Event>| {
        let names = |file: &std::path::Path| {
            event.iter().flat_map(|event| &event.paths).any(|path| path.file_name() == file.file_name())
        };
        if names(&config_file) {
            let loaded = engine.configs.personal();
            if std::mem::replace(&mut revision, loaded.revision) != loaded.revision {
                // A changed `[archive]` table must take effect though no session may be at work.
                engine.storage.wake_chores();
                match loaded.problem {
                    Some(problem) => {
                        tracing::warn!(file = %problem.path.display(), line = problem.line, "the configuration was refused")
                    }
                    None => tracing::info!("the configuration was reloaded"),
                }
            }
        }
        // With its data gone it would write to files that nobody can open again.
        let is_gone =
            [&socket, &database, &write_ahead_log].into_iter().any(|file| names(file) && !file.exists());
        let is_emptied = names(&database) && database.metadata().is_ok_and(|file| file.len() == 0);
        if is_gone || is_emptied {
            stop.notify_one();
        }
    };
    // The database may share the folder, and its writes must not wake this thread.
    let kinds = EventKindMask::CREATE
        | EventKindMask::REMOVE
        | EventKindMask::MODIFY_NAME
        | EventKindMask::ACCESS_CLOSE;
    let watching = RecommendedWatcher::new(on_event, Config::default().with_event_kinds(kinds)).and_then(
        |mut watcher| {
            // A watch on the file itself would go silent after a save by renaming.
            for file in [folders.config_file(), folders.socket(), folders.database()] {
                file.parent().map(|folder| watcher.watch(folder, RecursiveMode::NonRecursive)).transpose()?;
            }
            Ok(watcher)
        },
    );
    watching.inspect_err(|error| tracing::warn!(%error, "cannot watch the configuration")).ok()
}
