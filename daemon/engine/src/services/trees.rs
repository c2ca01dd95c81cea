//! The tracker of each project that a session is at work in, and the vault that they share.

pub(crate) mod losses;
mod tree;
mod upkeep;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use longhaul_checkpoints::{Checkpoint, Moment, Tracker, Vault, finish_interrupted_undo};
use longhaul_config::Config;
use longhaul_system::Folders;
use longhaul_system::files::real;
use longhaul_worktree::{Exclusions, View, ViewOptions};
use parking_lot::Mutex;
use tree::DISABLED;
pub(crate) use tree::{GAP_LIMIT, Tree, scratch_test};

use super::configs::Configs;
use super::sessions::Sessions;
use crate::error::{EngineError, Result};
use crate::threads::in_background;

/// How long the digest of a tree that nobody tracks may take.
const SCAN_TIME_LIMIT: Duration = Duration::from_secs(3);
/// A vault that could not be opened is tried again after this time.
const RETRY_PAUSE: Duration = Duration::from_secs(10);

pub(crate) struct Trees {
    pub(crate) folders: Folders,
    home: PathBuf,
    configs: Arc<Configs>,
    sessions: Arc<Sessions>,
    vault: Mutex<VaultSlot>,
    tracked: Mutex<HashMap<PathBuf, Tracked>>,
    /// Counts down, so that a command which uses a tracker has a number that no session has.
    last_guest: AtomicI64,
    upkeep: Mutex<upkeep::Upkeep>,
    /// What came of an undo that a crash had cut short.
    recovery: Option<String>,
}

#[derive(Default)]
enum VaultSlot {
    #[default]
    Unopened,
    Open(Arc<Vault>),
    Failed(Instant, String),
}

struct Tracked {
    tracker: Arc<Tracker>,
    /// The settings that the tracker was made with.
    has_vault: bool,
    exclusions: Exclusions,
    /// The sessions and commands that use it. It is closed when the last has left.
    users: BTreeSet<i64>,
}

impl Trees {
    /// Before anything else, it reverses an undo that a crash cut short.
    pub(crate) fn new(folders: &Folders, configs: &Arc<Configs>, sessions: &Arc<Sessions>) -> Arc<Self> {
        let recovery = match finish_interrupted_undo(folders) {
            Ok(false) => None,
            Ok(true) => {
                Some("An undo was cut short, and all that it had done was reversed. Run it again.".to_owned())
            }
            Err(error) => Some(format!(
                "An undo was cut short, and could not be reversed: {error}. Mend that, and run `longhaulctl daemon restart`."
            )),
        };
        Arc::new(Self {
            folders: folders.clone(),
            home: real(&folders.home),
            configs: configs.clone(),
            sessions: sessions.clone(),
            vault: Mutex::default(),
            tracked: Mutex::default(),
            last_guest: AtomicI64::new(0),
            upkeep: Mutex::default(),
            recovery,
        })
    }

    /// The vault, which is made if there is none. The error says why it cannot be opened.
    fn open_vault(&self, config: &Config) -> Result<Arc<Vault>, String> {
        let mut slot = self.vault.lock();
        match &*slot {
            VaultSlot::Open(vault) => return Ok(vault.clone()),
            VaultSlot::Failed(at, why) if at.elapsed() < RETRY_PAUSE => return Err(why.clone()),
            _ => {}
        }
        let opened = Vault::open(&self.folders, config.checkpoints.bounds)
            .map(Arc::new)
            .map_err(|error| error.to_string());
        *slot = opened.clone().map_or_else(|why| VaultSlot::Failed(Instant::now(), why), VaultSlot::Open);
        opened
    }

    /// The vault, if a checkpoint has ever been made.
    pub(crate) fn vault(&self) -> Result<Option<Arc<Vault>>> {
        if !matches!(*self.vault.lock(), VaultSlot::Open(_)) && !self.folders.checkpoints().exists() {
            return Ok(None);
        }
        let opened = self.open_vault(&self.configs.personal().config);
        opened
            .map(Some)
            .map_err(|why| EngineError::Failed(format!("the checkpoints cannot be opened: {why}")))
    }

    /// The tracker of this project, which stays open until this `user` and all others have left. The flag says that
    /// the user is new to it.
    pub(crate) fn join(&self, root: &Path, user: i64, config: &Config) -> (Tree, bool) {
        let vault = if config.checkpoints.is_enabled {
            self.open_vault(config).map_err(|why| format!("no checkpoint could be made, because {why}"))
        } else {
            Err(DISABLED.to_owned())
        };
        self.join_with(root, user, config, vault)
    }

    fn join_with(
        &self,
        root: &Path,
        user: i64,
        config: &Config,
        vault: Result<Arc<Vault>, String>,
    ) -> (Tree, bool) {
        let (exclusions, why_off) = (&config.checkpoints.exclusions, vault.as_ref().err().cloned());
        let mut tracked = self.tracked.lock();
        let is_fit =
            |known: &&mut Tracked| known.has_vault == vault.is_ok() && known.exclusions == *exclusions;
        if let Some(known) = tracked.get_mut(root).filter(is_fit) {
            return (Tree::new(known.tracker.clone(), why_off), known.users.insert(user));
        }
        let (sessions, project, has_vault) = (self.sessions.clone(), root.to_owned(), vault.is_ok());
        let on_loss = Box::new(move |checkpoint: &Checkpoint| losses::tell(&sessions, &project, checkpoint));
        let tracker = Tracker::new(root, self.options(config), vault.ok(), on_loss);
        let mut users = BTreeSet::from([user]);
        if let Some(outdated) = tracked.remove(root) {
            users.extend(outdated.users);
            tracker.succeed(outdated.tracker);
        }
        if let Some(closing) = self.upkeep.lock().closing.remove(root).and_then(|closing| closing.upgrade()) {
            tracker.succeed(closing);
        }
        tracked.insert(
            root.to_owned(),
            Tracked { tracker: tracker.clone(), has_vault, exclusions: exclusions.clone(), users },
        );
        (Tree::new(tracker, why_off), true)
    }

    /// Ends a user's calls in this project, and drops its watches if nobody else uses it.
    pub(crate) fn leave(&self, root: &Path, user: i64) {
        let tracker = self
            .tracked
            .lock()
            .get(root)
            .filter(|known| known.users.contains(&user))
            .map(|known| known.tracker.clone());
        let Some(tracker) = tracker else { return };
        // Nobody is left to tell of a failure, and the next look finds the same changes.
        _ = tracker.reach(Moment::Leave(user), None, None);
        let mut tracked = self.tracked.lock();
        if tracked.get_mut(root).is_some_and(|known| known.users.remove(&user) && known.users.is_empty()) {
            tracked.remove(root);
            self.upkeep.lock().closing.insert(root.to_owned(), Arc::downgrade(&tracker));
            // Closing waits for a copy that is under way. Without a thread, dropping the tracker closes it too.
            in_background("close", move || {
                tracker.close();
                drop(tracker);
                longhaul_system::heap::give_back();
            });
        }
    }

    /// Lets a command work with a project's tracker, once it has looked at every file.
    ///
    /// What was kept can be used though checkpoints have been switched off since.
    pub(crate) fn visit<T>(
        &self,
        root: &Path,
        vault: &Arc<Vault>,
        work: impl FnOnce(&Tracker) -> Result<T>,
    ) -> Result<T> {
        let guest = self.last_guest.fetch_sub(1, Ordering::Relaxed) - 1;
        let (tree, _) = self.join_with(root, guest, &self.configs.personal().config, Ok(vault.clone()));
        let outcome = tree.tracker.look_thoroughly().map_err(Into::into).and_then(|()| work(&tree.tracker));
        self.leave(root, guest);
        outcome
    }

    /// Closes the tracker of this project, or of every project. The next hook opens it again.
    pub(crate) fn close(&self, only: Option<&Path>) {
        let is_meant = |root: &PathBuf| only.is_none_or(|only| only == root);
        let mut trackers: Vec<_> = self
            .tracked
            .lock()
            .extract_if(|root, _| is_meant(root))
            .map(|(_, known)| known.tracker)
            .collect();
        trackers.extend(
            self.upkeep
                .lock()
                .closing
                .extract_if(|root, _| is_meant(root))
                .filter_map(|(_, closing)| closing.upgrade()),
        );
        for tracker in trackers {
            tracker.close();
        }
    }

    /// The sessions that are at work in this project.
    pub(crate) fn sessions_in(&self, root: &Path) -> Vec<i64> {
        self.tracked
            .lock()
            .get(root)
            .into_iter()
            .flat_map(|known| &known.users)
            .copied()
            .filter(|&user| user > 0)
            .collect()
    }

    /// The innermost tracked project that holds this folder, once its view has caught up.
    pub(crate) fn around(&self, folder: &Path) -> Option<Tree> {
        let tracked = self.tracked.lock();
        let known = folder
            .ancestors()
            .find_map(|root| tracked.get(root))
            .filter(|known| !known.tracker.is_too_wide())?;
        let tree = Tree::new(
            known.tracker.clone(),
            (!known.has_vault).then(|| "no checkpoints are being made".to_owned()),
        );
        drop(tracked);
        Some(tree.after(Moment::Look, None))
    }

    /// The digest of the files in the work tree or the project at `root`. `None` if it cannot be had in time.
    pub(crate) fn digest(&self, root: &Path) -> Option<String> {
        if let Some(tree) = self.around(root) {
            let digest = tree.view()?.try_lock_for(SCAN_TIME_LIMIT)?.digest(root);
            if digest.is_some() || tree.tracker.root() == root {
                return digest;
            }
        }
        let (options, root) = (self.options(&self.configs.personal().config), root.to_owned());
        if options.is_too_wide(&root) {
            return None;
        }
        let (found, digest) = mpsc::sync_channel(1);
        in_background("digest", move || _ = found.send(View::unwatched(&root, options).digest(&root)));
        digest.recv_timeout(SCAN_TIME_LIMIT).ok()?
    }

    /// What the person should know: what is not covered now, and what has gone wrong.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.recovery.clone());
        match &*self.vault.lock() {
            VaultSlot::Failed(_, why) => warnings.push(format!("No checkpoints are being made: {why}.")),
            VaultSlot::Open(vault) => warnings.extend(vault.set_aside.iter().map(|file| {
                format!(
                    "The earlier checkpoints were damaged or had lost their key, and were set aside as {}.",
                    file.display()
                )
            })),
            VaultSlot::Unopened => {}
        }
        let tracked = self.tracked.lock();
        let trackers: Vec<_> =
            tracked.values().filter(|known| known.has_vault).map(|known| known.tracker.clone()).collect();
        drop(tracked);
        for tracker in trackers {
            warnings.extend(losses::not_covered(&tracker, &tracker.present_gaps(GAP_LIMIT)));
        }
        warnings
    }

    fn options(&self, config: &Config) -> ViewOptions {
        let own_folders =
            self.folders.roots().into_iter().chain([self.folders.run.as_path()]).map(real).collect();
        ViewOptions {
            home: self.home.clone(),
            own_folders,
            exclusions: config.checkpoints.exclusions.clone(),
        }
    }
}
