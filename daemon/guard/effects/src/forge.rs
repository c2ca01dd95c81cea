//! Repositories on a forge: their names, and the clones that a call makes of them.

use std::path::Path;

use crate::reader::{Reader, Shell};
use crate::value::{HOLE, Value};
use crate::{Effect, HostName, Origin, WriteMode};

/// A larger file is no git configuration.
pub(crate) const CONFIG_LIMIT: usize = 1 << 20;

/// `owner/name` in lower case, from that itself or from an address such as `git@host:owner/name.git#main`.
pub(crate) fn repository_in(address: &str) -> Option<String> {
    let path = match address.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => address.split_once(':').map_or(address, |(_, path)| path),
    };
    let mut parts = path.split(['#', '?', '@']).next()?.split('/');
    let (owner, name) = (parts.next()?, parts.next()?.trim_end_matches(".git"));
    let is_name =
        |part: &str| !part.is_empty() && !part.contains([HOLE, ' ', '{']) && part != "." && part != "..";
    (is_name(owner) && is_name(name)).then(|| format!("{owner}/{name}").to_lowercase())
}

/// The values of `key` in any section of a file in the syntax of git's configuration.
pub(crate) fn values_in_git_config<'t>(config: &'t str, key: &str) -> impl Iterator<Item = &'t str> {
    let settings = config.lines().filter_map(|line| line.split_once('='));
    settings.filter(move |(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

impl Reader<'_> {
    /// The addresses of the remotes of the work tree around `folder`.
    fn remote_addresses(&self, folder: &Path) -> Vec<String> {
        let Some(repository) = self.disk.repository(folder) else { return Vec::new() };
        let config =
            self.disk.text(&repository.common_folder.join("config"), CONFIG_LIMIT).unwrap_or_default();
        values_in_git_config(&config, "url").map(str::to_owned).collect()
    }

    /// The repositories that the work tree around `folder` has as remotes.
    pub(crate) fn remote_repositories(&self, folder: &Path) -> Vec<String> {
        self.remote_addresses(folder).iter().filter_map(|address| repository_in(address)).collect()
    }

    /// Whether `address` is a remote of the project. A bare `owner/name` is one on whichever forge.
    pub(crate) fn is_own_remote(&self, address: &str) -> bool {
        let Some(name) = repository_in(address) else { return false };
        let is_it = |own: &String| {
            repository_in(own).as_ref() == Some(&name)
                && (!address.contains(':') || crate::host_of(own) == crate::host_of(address))
        };
        self.remote_addresses(self.surroundings.cwd).iter().any(is_it)
    }

    /// Notes a clone of `address`, which is a download unless it comes from this machine (`host` is `None`) or from
    /// the project's own remote.
    pub(crate) fn note_clone(
        &mut self,
        address: &str,
        host: Option<HostName>,
        folder: Option<&Value>,
        shell: &Shell,
    ) {
        let name = address.trim_end_matches('/').trim_end_matches(".git").rsplit(['/', ':']).next();
        let folder = folder.cloned().unwrap_or_else(|| format!("./{}", name.unwrap_or_default()).into());
        match host.filter(|_| !self.is_own_remote(address)) {
            Some(host) => {
                let (target, from) = (self.target(&folder, shell), vec![Origin::Network { host }]);
                self.emit(Effect::Write { target, mode: WriteMode::Create, from });
            }
            None => self.write(&folder, WriteMode::Create, &Value::default(), shell),
        }
        self.note_folder(&folder, shell);
    }

    /// Notes a post to `repository`, made from `folder`.
    pub(crate) fn note_post(&mut self, repository: String, quoted: Vec<String>, folder: &Path) {
        let remotes = self.remote_repositories(folder);
        let own_owners = remotes.iter().filter_map(|name| Some(name.split_once('/')?.0.to_owned())).collect();
        self.emit(Effect::PostToRepository { repository, quoted, own_owners });
    }

    /// Notes that the files of `repository` are read, unless it is the project's own, whose files the session has
    /// anyway.
    pub(crate) fn note_read_of(&mut self, repository: String) {
        if !self.is_own_remote(&repository) {
            self.emit(Effect::ReadRepository { repository });
        }
    }
}
