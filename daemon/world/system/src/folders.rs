//! Where the configuration, the data and the socket live.

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::{env, io};

use fnv::FnvHasher;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use crate::{Program, files, instance, private};

/// The environment variable that names one folder for all of Longhaul's files.
pub const HOME_VARIABLE: &str = "LONGHAUL_HOME";

/// Longhaul's folders, and the path of each file in them.
///
/// The default places depend on `HOME` alone, and not on the XDG variables, because some hosts pass on little else and
/// every client must find the same daemon.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Folders {
    /// The person's home folder.
    pub home: PathBuf,
    /// The folder that was named in place of the defaults, if one was.
    pub chosen: Option<PathBuf>,
    /// Holds `config.toml`.
    pub config: PathBuf,
    /// Holds the databases and the log.
    pub data: PathBuf,
    /// Holds the socket and the locks.
    pub run: PathBuf,
}

/// Why the folders cannot be found.
#[derive(Debug, thiserror::Error)]
pub enum FoldersError {
    #[error("cannot tell the home folder; set `HOME`")]
    NoHome,
    #[error("`{HOME_VARIABLE}` must be an absolute path, not `{}`", .0.display())]
    Relative(PathBuf),
}

impl Folders {
    /// The folders under `chosen`, else under `LONGHAUL_HOME`, else in the platform's usual places.
    pub fn find(chosen: Option<PathBuf>) -> Result<Self, FoldersError> {
        let home = env::home_dir().filter(|home| home.is_absolute()).ok_or(FoldersError::NoHome)?;
        let from_environment =
            || env::var_os(HOME_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        match chosen.or_else(from_environment) {
            Some(folder) if folder.is_relative() => Err(FoldersError::Relative(folder)),
            chosen => Ok(Self::new(home, chosen).or_spare_run()),
        }
    }

    /// The folders under `chosen`, or else in the platform's usual places under `home`.
    pub fn new(home: PathBuf, chosen: Option<PathBuf>) -> Self {
        let (config, base) = match &chosen {
            Some(folder) => (folder.clone(), folder.clone()),
            None if cfg!(target_os = "macos") => {
                let folder = home.join("Library/Application Support/longhaul");
                (folder.clone(), folder)
            }
            None => (home.join(".config/longhaul"), home.join(".local/state/longhaul")),
        };
        Self { home, chosen, config, data: base.join("data"), run: base.join("run") }
    }

    /// On a read-only disk no socket can be made, so a daemon that has yet to start gets a folder elsewhere.
    fn or_spare_run(self) -> Self {
        let is_read_only = |folder: &Path| access(folder, AccessFlags::W_OK) == Err(Errno::EROFS);
        if !is_read_only(&self.run) || instance::is_held(&self.instance_lock()) {
            return self;
        }
        let spare = self.spare_run();
        // Another user may have made a folder or a link of that name in `/tmp` first.
        let is_own = private::create_folder(&spare).is_ok() && !spare.is_symlink();
        if is_own { Self { run: spare, ..self } } else { self }
    }

    fn spare_run(&self) -> PathBuf {
        let mut hash = FnvHasher::default();
        hash.write(self.data.as_os_str().as_encoded_bytes());
        format!("/tmp/longhaul-{}-{:016x}", nix::unistd::geteuid(), hash.finish()).into()
    }

    /// Removes the folder that served while the disk was read-only, which stops the daemon that is still there.
    pub fn clear_spare_run(&self) {
        if self.run != self.spare_run() {
            _ = std::fs::remove_dir_all(self.spare_run());
        }
    }

    /// Makes every folder, and closes each to other users.
    pub fn create(&self) -> io::Result<()> {
        self.roots().into_iter().chain([self.data.as_path(), &self.run]).try_for_each(private::create_folder)
    }

    /// The folders that hold all of Longhaul's files.
    pub fn roots(&self) -> [&Path; 2] {
        [&self.config, self.data.parent().unwrap_or(&self.data)]
    }

    /// Longhaul's folders and programs, both by their usual names and without symlinks. No agent may change these.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.roots().map(PathBuf::from).into();
        if !paths.iter().any(|root| self.run.starts_with(root)) {
            paths.push(self.run.clone());
        }
        // The hooks may run the programs through links, which must not be replaced either.
        paths.extend(Program::ALL.into_iter().filter_map(|program| program.stable_path().ok()));
        let paths: BTreeSet<_> = paths.into_iter().flat_map(|path| [files::real(&path), path]).collect();
        paths.into_iter().collect()
    }

    /// The person's configuration.
    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// A copy of the last configuration that loaded, for a start while the real one is broken.
    pub fn last_good_config(&self) -> PathBuf {
        self.data.join("last-good-config.toml")
    }

    /// The database of the sessions' records.
    pub fn database(&self) -> PathBuf {
        self.data.join("longhaul.db")
    }

    /// The database of the events' text, with its index.
    pub fn archive(&self) -> PathBuf {
        self.data.join("archive.db")
    }

    /// The database of checkpoints, in which all content is encrypted.
    pub fn checkpoints(&self) -> PathBuf {
        self.data.join("checkpoints.db")
    }

    /// The key to the checkpoints. It is outside `data`, so that a copy of that folder shows nothing of them.
    pub fn checkpoint_key(&self) -> PathBuf {
        self.data.with_file_name("checkpoints.key")
    }

    /// Holds the journal and the working files of an undo, for as long as it is under way.
    pub fn undo(&self) -> PathBuf {
        self.data.with_file_name("undo")
    }

    /// A second copy of rules and levels. It is outside `data`, so that it outlives the record.
    pub fn backup(&self) -> PathBuf {
        self.data.with_file_name("backup")
    }

    /// The file with the `PATH` of the shell in which the person last ran `setup`.
    pub fn search_path(&self) -> PathBuf {
        self.data.with_file_name("search-path")
    }

    /// The damaged databases that were kept, with their logs.
    pub fn set_aside(&self) -> Vec<PathBuf> {
        let files = std::fs::read_dir(&self.data).into_iter().flatten().flatten();
        let damaged = files.filter(|file| file.file_name().to_string_lossy().contains(".db.damaged-"));
        damaged.map(|file| file.path()).collect()
    }

    /// A file that a daemon makes when it meets damage in a database. The next daemon checks the databases, and removes
    /// it.
    pub fn suspect_mark(&self) -> PathBuf {
        self.run.join("suspect")
    }

    /// The daemon's log.
    pub fn log(&self) -> PathBuf {
        self.data.join("longhauld.log")
    }

    /// What review and the lab keep for one project. `key` stands for its path.
    pub fn of_project(&self, key: &str) -> PathBuf {
        self.projects().join(key)
    }

    /// The folder that holds each project's folder.
    pub fn projects(&self) -> PathBuf {
        self.data.join("projects")
    }

    /// The file with a hash of the passphrase. It exists only while one is required.
    pub fn passphrase(&self) -> PathBuf {
        self.data.join("passphrase")
    }

    /// Whether the home folder is the account's own. Its desktop and its services belong to that one alone.
    pub fn is_accounts_home(&self) -> bool {
        let account = nix::unistd::User::from_uid(nix::unistd::geteuid()).ok().flatten();
        account.is_some_and(|account| account.dir.canonicalize().ok() == self.home.canonicalize().ok())
    }

    /// What `setup` noted of its own changes.
    pub fn setup_records(&self) -> PathBuf {
        self.data.join("setup")
    }

    /// A file that exists from `uninstall` to the next `setup`, so that the daemon does not put the host's hooks back.
    pub fn uninstalled_mark(&self, host: &str) -> PathBuf {
        self.data.join(format!("uninstalled-{host}"))
    }

    /// The daemon's socket.
    pub fn socket(&self) -> PathBuf {
        self.run.join("longhaul.sock")
    }

    /// The lock that the daemon holds for as long as it runs.
    pub fn instance_lock(&self) -> PathBuf {
        self.run.join("instance.lock")
    }

    /// The lock of the one client that is starting or replacing the daemon.
    pub fn start_lock(&self) -> PathBuf {
        self.run.join("start.lock")
    }

    /// The standard error of the daemon that a client last started.
    pub fn start_errors(&self) -> PathBuf {
        self.run.join("start.err")
    }
}
