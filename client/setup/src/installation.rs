//! Where this installation of Longhaul is, and which hosts are beside it.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{env, io};

use longhaul_hosts::{HookCommand, SettingsFolder, adapter};
use longhaul_record::Host;
use longhaul_system::{Folders, Program};

use crate::SetupError;
use crate::notes::Notes;

/// One person's installation of Longhaul.
#[derive(Debug, Clone)]
pub struct Installation {
    pub folders: Folders,
    /// The full path of `longhaul-hook`. The other two programs are beside it.
    pub shim: PathBuf,
}

impl Installation {
    /// The installation that the running program is part of.
    pub fn of_this_program(folders: Folders) -> io::Result<Self> {
        Ok(Self { folders, shim: Program::Shim.stable_path()? })
    }

    /// Where the host would read its settings if it were started with this process's variables.
    pub fn settings_folder(&self, host: Host) -> SettingsFolder {
        let profile = adapter(host).profile();
        let moved_to =
            env::var_os(profile.folder_variable).and_then(|folder| std::path::absolute(folder).ok());
        SettingsFolder::new(profile, &self.folders.home, moved_to.as_deref())
    }

    /// The host's program, if it is on the `PATH`.
    pub fn program(&self, host: Host) -> Option<PathBuf> {
        longhaul_system::search_path::find(adapter(host).profile().program)
    }

    /// The hosts that the person has installed or used.
    pub fn hosts_present(&self) -> Vec<Host> {
        Host::ALL
            .into_iter()
            .filter(|&host| self.settings_folder(host).path.is_dir() || self.program(host).is_some())
            .collect()
    }

    /// When `setup` last changed the host's settings, unless `uninstall` came after.
    pub fn connected_at(&self, host: Host) -> Option<SystemTime> {
        Notes::file(&self.folders, host.name()).metadata().and_then(|found| found.modified()).ok()
    }

    pub(crate) fn hook_command(&self, host: Host) -> Result<HookCommand, SetupError> {
        let (shim, longhaul_home) = (self.shim.clone(), self.folders.chosen.clone());
        // The paths must be absolute, since a hook runs in whatever folder the agent is in.
        if let Some(path) =
            longhaul_home.iter().chain([&shim]).find(|path| !path.is_absolute() || path.to_str().is_none())
        {
            return Err(SetupError::UnusablePath(path.clone()));
        }
        Ok(HookCommand { shim, host, longhaul_home })
    }
}
