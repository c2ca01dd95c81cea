//! What becomes true of the session if a call goes ahead.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use longhaul_effects::{Effect, Entry, HostName, Origin, OtherEffects, Step, Target, WriteMode};
use longhaul_levels::TaintKind;
use longhaul_regions::{FOREIGN, FolderRole, KNOWN, LOCAL, PROJECT, SECRETS};

use crate::loss::LossTracker;
use crate::paths::{below, is_under_any, local_path};
use crate::place::{Context, Placement};
use crate::{Consequences, wording};

/// Collects the [`Consequences`] of one call, step by step.
pub(crate) struct ConsequenceTracker<'a> {
    ctx: Context<'a>,
    consequences: Consequences,
    /// The files that this call fills from the network.
    downloads: BTreeSet<PathBuf>,
    /// The earlier downloads that this call deletes or writes over.
    replaced_downloads: BTreeSet<PathBuf>,
    /// The folders that this call clones a stranger's repository into.
    clones: BTreeSet<PathBuf>,
    /// The files that this call writes. Later steps will find them, though they are not on the disk yet.
    written: BTreeSet<PathBuf>,
    deleted: BTreeSet<PathBuf>,
}

impl<'a> ConsequenceTracker<'a> {
    pub(crate) fn new(ctx: Context<'a>) -> Self {
        Self {
            ctx,
            consequences: Consequences::default(),
            downloads: BTreeSet::new(),
            replaced_downloads: BTreeSet::new(),
            clones: BTreeSet::new(),
            written: BTreeSet::new(),
            deleted: BTreeSet::new(),
        }
    }

    pub(crate) fn finish(self) -> Consequences {
        Consequences {
            foreign_files: Vec::from_iter(self.downloads),
            no_longer_foreign: Vec::from_iter(self.replaced_downloads),
            ..self.consequences
        }
    }

    /// The regions of what a read would show. A settings file that the project does not have shows nothing.
    pub(crate) fn place_of_content(&self, target: &Target) -> Placement<'a> {
        let mut place = self.ctx.target(target);
        if let Target::Path { path, .. } = target
            && place.is(SECRETS)
            && place.is(PROJECT)
            && matches!(self.ctx.facts.entry(path), Entry::Missing | Entry::File { size: 0 })
            && !self.written.contains(path)
        {
            place.overlays.retain(|region| *region != SECRETS);
        }
        place
    }

    /// Whether sending `target` would send a secret, as a folder with keys in it would.
    pub(crate) fn is_secret(&self, target: &Target) -> bool {
        self.ctx.target(target).is(SECRETS) || self.ctx.reaches(target, SECRETS)
    }

    /// Whether the code comes from a stranger, and the session has not been shown it.
    pub(crate) fn is_unread_download(&self, code: &Origin) -> bool {
        match code {
            Origin::Network { host } => !self.ctx.host(host).is(LOCAL),
            Origin::File { target } => {
                let Some(path) = local_path(target) else { return self.ctx.target(target).is(FOREIGN) };
                let is_foreign = self.ctx.target(target).is(FOREIGN) || is_under_any(&self.clones, path);
                is_foreign
                    && !is_under_any(self.ctx.situation.read_downloads, path)
                    && !self.is_made_in_clone(path)
            }
            Origin::SecretStore { .. } | Origin::ForeignToken { .. } => false,
        }
    }

    /// Whether a file in a stranger's clone was built, installed or written there, and so did not come with it.
    fn is_made_in_clone(&self, path: &Path) -> bool {
        if let Some(clone) = path.ancestors().find(|folder| self.clones.contains(*folder)) {
            // The clone is not on the disk yet, so git cannot be asked what came with it.
            return self.written.contains(path)
                || FolderRole::NeverCommitted.is_in(path.strip_prefix(clone).unwrap_or(path));
        }
        let foreign = self.ctx.situation.foreign_files;
        let Some(repository) = self.ctx.facts.repository(path) else { return false };
        let mut inside = path.ancestors().take_while(|folder| *folder != repository.root);
        foreign.contains(&repository.root)
            && !inside.any(|folder| foreign.contains(folder))
            && self.ctx.facts.is_tracked(path) == Ok(false)
    }

    /// Whether the host is this machine, a registry or one that the person lists. The project's forge is not enough,
    /// since anyone can keep code there.
    pub(crate) fn is_listed_host(&self, host: &HostName) -> bool {
        let HostName::Named(name) = host else { return false };
        self.ctx.regions.of_host(name).iter().any(|region| [LOCAL, KNOWN].contains(region))
    }

    /// Whether a post to `repository` may carry what a private one held. No forge is asked, so a repository counts
    /// as perhaps private when the call quotes it, or it has the owner of the project or of `repository`.
    pub(crate) fn may_cross_post(&self, repository: &str, quoted: &[String], own_owners: &[String]) -> bool {
        let is_related = |other: &&String| {
            let owner = other.split('/').next().unwrap_or_default();
            repository.split('/').next() == Some(owner) || own_owners.iter().any(|own| own == owner)
        };
        let read = self.ctx.situation.read_repositories.iter().chain(&self.consequences.read_repositories);
        read.filter(is_related).chain(quoted).any(|other| other != repository)
    }

    /// Whether the session opened this terminal. An own name that ends in a slash stands for a whole tmux server.
    pub(crate) fn owns_terminal(&self, name: &str) -> bool {
        let is_it = |own: &String| own == name || own.ends_with('/') && name.starts_with(own.as_str());
        self.ctx.situation.own_terminals.iter().chain(&self.consequences.own_terminals).any(is_it)
    }

    /// Takes in what the step does, once it has been judged.
    pub(crate) fn note(&mut self, step: &Step, losses: &LossTracker) {
        let (mut untrusted, mut secret) = (false, false);
        self.consequences.makes_unnamed_files |= self.may_make_unnamed_files(step);
        match &step.effect {
            Effect::Read { target, shown: true } => {
                let place = self.place_of_content(target);
                let is_in_new_clone = local_path(target).is_some_and(|path| is_under_any(&self.clones, path));
                (untrusted, secret) = (place.is(FOREIGN) || is_in_new_clone, place.is(SECRETS));
                match target {
                    Target::Path { path, swept: false } => self.consequences.shown_files.push(path.clone()),
                    Target::Path { path, swept: true } => {
                        self.consequences.shown_by_pattern.push(path.clone())
                    }
                    _ => {}
                }
                if let Some(path) =
                    local_path(target).filter(|path| untrusted || self.downloads.contains(*path))
                {
                    self.consequences.read_downloads.push(path.to_owned());
                }
            }
            Effect::Fetch { host, shown: true } => untrusted = !self.ctx.host(host).is(LOCAL),
            Effect::Ingest { .. } => untrusted = true,
            Effect::RevealSecret { .. } => secret = true,
            Effect::Mcp { server, tool } => {
                let (regions, _) = self.ctx.regions.of_tool(server, tool);
                (untrusted, secret) = (regions.contains(&FOREIGN), regions.contains(&SECRETS));
            }
            Effect::ReadRepository { repository } => {
                self.consequences.read_repositories.push(repository.clone())
            }
            Effect::OpenTerminal { name } => self.consequences.own_terminals.push(name.clone()),
            Effect::Write { target: Target::Path { path, .. }, mode, from } => {
                if *mode == WriteMode::Replace && from.is_empty() {
                    self.note_replaced(step, path);
                }
                self.note_write(path, *mode, from, losses);
                self.note_clone(step, path, from);
            }
            Effect::Delete { target: Target::Path { path, .. } } => {
                self.note_replaced(step, path);
                self.deleted.insert(path.clone());
                self.note_change(path);
            }
            Effect::MoveAway { target: Target::Path { path, .. }, .. } => self.note_change(path),
            _ => {}
        }
        for (kind, holds) in [(TaintKind::Untrusted, untrusted), (TaintKind::Secret, secret)] {
            if holds {
                self.consequences.taints.push((kind, wording::summary(&step.effect, &self.ctx)));
            }
        }
    }

    fn may_make_unnamed_files(&self, step: &Step) -> bool {
        let is_folder = |origin: &Origin| matches!(origin, Origin::File { target } if local_path(target).is_some_and(|path| self.ctx.facts.is_folder(path)));
        match &step.effect {
            Effect::Run { other_effects, .. } => *other_effects != OtherEffects::None,
            // A folder that is made may be filled, as by a clone or from an archive.
            Effect::Write { target: Target::Path { .. }, mode, from } => {
                *mode == WriteMode::Create || from.iter().any(is_folder)
            }
            Effect::Mcp { server, .. } => server != "longhaul",
            Effect::Write { .. }
            | Effect::Execute { .. }
            | Effect::Git { .. }
            | Effect::Unreadable { .. } => true,
            _ => false,
        }
    }

    fn note_write(&mut self, path: &Path, mode: WriteMode, from: &[Origin], losses: &LossTracker) {
        if mode == WriteMode::Metadata || path == Path::new("/dev/null") {
            return;
        }
        let is_new = self.ctx.facts.entry(path) == Entry::Missing;
        self.consequences.writes_secrets |= self.ctx.path(path).is(SECRETS);
        let is_source = |origin: &Origin| {
            matches!(origin, Origin::File { target } if self.is_secret(target))
                || matches!(origin, Origin::SecretStore { .. })
        };
        let is_download = |origin: &Origin| match origin {
            Origin::Network { host } => !self.ctx.host(host).is(LOCAL),
            Origin::File { target } => self.ctx.target(target).is(FOREIGN),
            Origin::SecretStore { .. } | Origin::ForeignToken { .. } => false,
        };
        // A folder that was already there does not become a download because one lands in it.
        let is_filled = is_new || !self.ctx.facts.is_folder(path);
        let (is_secret, is_foreign) = (from.iter().any(is_source), from.iter().any(is_download));
        let is_own = losses.was_saved(path)
            || losses.is_own_product(path) && self.ctx.facts.is_tracked(path) != Ok(true);
        // The agent's own edit of a file that it has read leaves nothing there that it has not seen.
        let is_known = mode == WriteMode::Rewrite || from.is_empty() && losses.knows_content(path);
        let Consequences { secret_copies, own_changes, shared_changes, known_files, .. } =
            &mut self.consequences;
        if is_filled {
            let changes = if is_own { own_changes } else { shared_changes };
            changes.push(path.to_owned());
        }
        if is_filled && is_secret {
            secret_copies.push(path.to_owned());
        }
        if is_filled && is_foreign {
            self.downloads.insert(path.to_owned());
        }
        if is_known {
            known_files.push(path.to_owned());
        }
        self.written.insert(path.to_owned());
        if mode != WriteMode::Create || !from.is_empty() {
            self.note_change(path);
        }
    }

    /// A clone is a download too, even into a folder that is there already, unless that is the session's project.
    fn note_clone(&mut self, step: &Step, path: &Path, from: &[Origin]) {
        let is_clone = step.command.operands.iter().take(2).any(|word| word == "clone");
        let is_from_stranger = matches!(from, [Origin::Network { host }] if !self.ctx.host(host).is(LOCAL));
        // Git refuses a folder that has anything in it.
        let is_free =
            || self.ctx.facts.list(path).is_none_or(|names| names.is_empty()) || self.deleted.contains(path);
        if is_clone && is_from_stranger && !self.ctx.situation.project.starts_with(path) && is_free() {
            self.downloads.insert(path.to_owned());
            self.clones.insert(path.to_owned());
        }
    }

    /// Notes that the downloads at `path` are gone. Only a step that is sure to run counts, or `false && rm x` would
    /// make the download `x` look like the person's own file.
    fn note_replaced(&mut self, step: &Step, path: &Path) {
        if step.tried_until == usize::MAX {
            for download in below(&self.downloads, path) {
                self.downloads.remove(&download);
            }
            self.replaced_downloads.extend(below(self.ctx.situation.foreign_files, path));
        }
    }

    fn note_change(&mut self, path: &Path) {
        if self.ctx.path(path).is(PROJECT) {
            self.consequences.changed_files.push(path.to_owned());
        }
    }
}
