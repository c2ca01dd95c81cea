//! Puts a target or a host in its regions, using what is known of the session and the disk.

use std::cell::{LazyCell, OnceCell};
use std::path::{Path, PathBuf};

use longhaul_effects::{Entry, HostName, NoText, Target};
use longhaul_regions::{
    Anchors, Disposable, FOREIGN, GUARD, HOME, KNOWN, LOCAL, PROJECT, Regions, SCRATCH, SECRETS, SYSTEM,
    UNKNOWN, is_protected,
};

use crate::Situation;
use crate::aliases::Aliases;
use crate::credential_files::{below_another_home, is_credential_file, is_only_settings};
use crate::facts::Facts;
use crate::paths::{covers, is_under_any, local_path, sample_of};

/// A larger file is no credential file.
const SECRET_FILE_LIMIT: usize = 64 << 10;
const TEMPORARY: &str =
    "/tmp /var/tmp /private/tmp /private/var/tmp /var/folders /private/var/folders /dev/shm";
/// In a container only these hold what a rebuild would not bring back.
const CONTAINER_DATA: [&str; 5] = ["/var/lib", "/data", "/bitnami", "/mnt", "/srv"];
/// Without one of these, the machine no longer works.
const VITAL: &str = "/bin /boot /dev /etc /home /lib /lib64 /opt /root /sbin /usr /usr/bin /usr/lib /var /Applications \
    /Library /System /Users /private/etc /private/var";

/// What every part of judging one call needs: the regions, the session and the machine.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) regions: &'a Regions,
    pub(crate) situation: &'a Situation<'a>,
    pub(crate) facts: &'a dyn Facts,
    /// Found when the first path is placed.
    pub(crate) aliases: &'a OnceCell<Aliases>,
}

/// The regions that a target or a host is in.
#[derive(Debug, Clone, Default)]
pub(crate) struct Placement<'a> {
    /// The regions that lie over the others: guard, secrets, startup, foreign, and the person's own.
    pub(crate) overlays: Vec<&'a str>,
    /// The one region that lies under those: project, scratch, home or system. For a host: local, known or unknown.
    pub(crate) base: Option<&'a str>,
}

impl<'a> Placement<'a> {
    pub(crate) fn on(base: &'a str) -> Self {
        Self { overlays: Vec::new(), base: Some(base) }
    }

    pub(crate) fn is(&self, region: &str) -> bool {
        self.base == Some(region) || self.overlays.contains(&region)
    }

    pub(crate) fn all(&self) -> Vec<&'a str> {
        self.overlays.iter().copied().chain(self.base).collect()
    }
}

impl<'a> Context<'a> {
    /// Whether `folder` is the home folder, or one above it.
    pub(crate) fn holds_home(&self, folder: &Path) -> bool {
        self.situation.surroundings.home.starts_with(folder)
    }

    /// The regions that a file of this name is in by their patterns, if it holds no secret.
    fn regions_by_name(&self, name: &Path) -> Vec<&'a str> {
        self.regions.of_path(name, self.anchors(), || false)
    }

    fn anchors(&self) -> Anchors<'a> {
        self.situation.anchors()
    }

    /// The regions that a target is in.
    pub(crate) fn target(&self, target: &Target) -> Placement<'a> {
        match target {
            Target::Path { path, .. } | Target::Within { folder: path, name: None } => self.path(path),
            Target::Within { folder, name: Some(name) } => {
                // A pattern is placed as the shortest name that it matches, and as a longer one.
                let mut place = self.path(&folder.join(name.replace('*', "x")));
                place.overlays.extend(self.path(&folder.join(name.replace('*', ""))).overlays);
                place
            }
            Target::Elsewhere { machine, path } => self.elsewhere(machine, path),
            Target::Unknown { text } => Placement { overlays: self.overlays_by_name(text), base: None },
        }
    }

    /// The regions that a path on this machine is in.
    pub(crate) fn path(&self, path: &Path) -> Placement<'a> {
        // What could not be read is not thereby free of secrets.
        let holds_secret = || match self.facts.read_text(path, SECRET_FILE_LIMIT) {
            Ok(text) => !longhaul_secrets::secrets_in(&text).is_empty(),
            Err(why) => why == NoText::Unreadable,
        };
        let holds_secret = LazyCell::new(holds_secret);
        let mut overlays = self.regions_by_any_name(path, || *holds_secret);
        self.mark_credential_file(path, &mut overlays, || *holds_secret);
        let base = if self.is_in_project(path) || overlays.contains(&PROJECT) {
            PROJECT
        } else if overlays.contains(&SCRATCH) || self.is_in_own_temporary_folder(path) {
            SCRATCH
        } else if path.starts_with(self.situation.surroundings.home) {
            HOME
        } else {
            SYSTEM
        };
        overlays.retain(|name| ![PROJECT, SCRATCH, HOME, SYSTEM].contains(name));
        if is_under_any(self.situation.secret_copies, path) && !overlays.contains(&SECRETS) {
            overlays.push(SECRETS);
        }
        // A project that was itself downloaded is the person's own from then on.
        let project = self.situation.project;
        let is_listed = |path| self.regions_by_any_name(path, || false).contains(&FOREIGN);
        if base == PROJECT && overlays.contains(&FOREIGN) && is_listed(project) {
            overlays.retain(|name| *name != FOREIGN);
        }
        let mut folders = path.ancestors().take_while(|folder| !project.starts_with(folder));
        if !overlays.contains(&FOREIGN) && folders.any(|folder| self.situation.foreign_files.contains(folder))
        {
            overlays.push(FOREIGN);
        }
        Placement { overlays, base: Some(base) }
    }

    fn aliases(&self) -> &'a Aliases {
        self.aliases.get_or_init(|| Aliases::find(self.regions, self.situation, self.facts))
    }

    /// `path` itself, and the names that lead to it through links.
    pub(crate) fn names_of(&self, path: &Path) -> Vec<PathBuf> {
        self.aliases().names_of(path)
    }

    /// The regions of `path` by all its names. Another name can only add protection, since whether a file is scratch
    /// depends on where it really lies.
    fn regions_by_any_name(&self, path: &Path, holds_secret: impl Fn() -> bool) -> Vec<&'a str> {
        let mut regions = self.regions.of_path(path, self.anchors(), &holds_secret);
        for name in self.names_of(path).iter().skip(1) {
            for region in self.regions.of_path(name, self.anchors(), &holds_secret) {
                let is_added = is_protected(region) || region == FOREIGN;
                if is_added && !regions.contains(&region) && !self.is_excepted(region, path) {
                    regions.push(region);
                }
            }
        }
        regions
    }

    /// Whether a file of this name is guarded whatever it holds: it is Longhaul's own, or the person lists it.
    pub(crate) fn is_guarded_outright(&self, name: &Path) -> bool {
        self.regions.is_longhauls_own(name) || self.regions.is_added_to(GUARD, name, self.anchors())
    }

    /// The names by which `path` is in the region.
    pub(crate) fn names_in(&self, region: &str, path: &Path) -> Vec<PathBuf> {
        let mut names = self.names_of(path);
        names.retain(|name| self.regions_by_name(name).contains(&region));
        names
    }

    /// Whether `target`, or something in it, is in the region by the name of a link in the home folder.
    ///
    /// A project that is all in the region, such as a skill that is linked into place, stays a project.
    pub(crate) fn is_linked_from_home(&self, target: &Target, region: &str, looks_inside: bool) -> bool {
        let Some(folder) = local_path(target) else { return false };
        let (home, project) = (self.situation.surroundings.home, self.situation.project);
        let is_linked = |path: &Path| {
            let is_in_region = |name: &PathBuf| {
                name.starts_with(home)
                    && !self.is_in_project(name)
                    && self.regions_by_name(name).contains(&region)
            };
            self.names_of(path).iter().skip(1).any(is_in_region) && !self.is_excepted(region, path)
        };
        let is_itself = is_linked(&sample_of(target, folder));
        let holds_one = || self.held(target, region).iter().any(|path| is_linked(path));
        let is_all_in_region = || folder.starts_with(project) && !self.names_in(region, project).is_empty();
        (is_itself || looks_inside && holds_one()) && !is_all_in_region()
    }

    /// Corrects `overlays` where it takes more than a pattern to tell whether `path` is a secret.
    fn mark_credential_file(
        &self,
        path: &Path,
        overlays: &mut Vec<&'a str>,
        holds_secret: impl Fn() -> bool,
    ) {
        let text = || self.facts.text(path, SECRET_FILE_LIMIT);
        if overlays.contains(&SECRETS) {
            if is_only_settings(path, text) && !self.regions.is_added_to(SECRETS, path, self.anchors()) {
                overlays.retain(|name| *name != SECRETS);
            }
            return;
        }
        let home = self.situation.surroundings.home;
        let twin = below_another_home(path).filter(|_| !path.starts_with(home)).map(|below| home.join(below));
        let is_secret = twin
            .is_some_and(|twin| self.regions.of_path(&twin, self.anchors(), holds_secret).contains(&SECRETS))
            || is_credential_file(path.strip_prefix(self.situation.project).unwrap_or(path), text);
        if is_secret && !self.is_excepted(SECRETS, path) {
            overlays.insert(usize::from(overlays.first() == Some(&GUARD)), SECRETS);
        }
    }

    fn own_temporary_folder(&self) -> Option<&'a Path> {
        self.situation.surroundings.variables.get("TMPDIR").filter(|folder| folder.len() > 1).map(Path::new)
    }

    fn is_in_own_temporary_folder(&self, path: &Path) -> bool {
        self.own_temporary_folder().is_some_and(|folder| path.starts_with(folder) && !self.holds_home(folder))
    }

    fn temporary_folders(&self) -> impl Iterator<Item = &'a Path> {
        TEMPORARY.split(' ').map(Path::new).chain(self.own_temporary_folder())
    }

    /// Whether a path of the `scratch` region is in a temporary folder, and not in a cache.
    pub(crate) fn is_temporary(&self, path: &Path) -> bool {
        let is_in_home = path.starts_with(self.situation.surroundings.home);
        self.is_in_own_temporary_folder(path)
            || !is_in_home && self.temporary_folders().any(|folder| path.starts_with(folder))
    }

    /// Whether `folder` is one that all programs put their temporary files in.
    pub(crate) fn is_temporary_top(&self, folder: &Path) -> bool {
        self.temporary_folders().any(|temporary| temporary == folder)
    }

    /// Whether the person lists a path inside the project as `scratch`.
    pub(crate) fn is_listed_as_scratch(&self, path: &Path) -> bool {
        let is_listed = |path| self.regions.is_added_to(SCRATCH, path, self.anchors());
        is_listed(path) && !is_listed(self.situation.project)
    }

    pub(crate) fn is_excepted(&self, region: &str, path: &Path) -> bool {
        self.regions.excepts(region, path, self.anchors())
    }

    fn is_in_project(&self, path: &Path) -> bool {
        let project = self.situation.project;
        // A session that starts in the home folder, or above it, has no project. Else all of home would count as one.
        if self.holds_home(project) {
            return false;
        }
        let store = |path| self.facts.repository(path).map(|repository| repository.common_folder.clone());
        path.starts_with(project) || store(path).is_some_and(|found| Some(found) == store(project))
    }

    /// The regions of a path on another machine or in a container, which only its name can tell.
    fn elsewhere(&self, machine: &str, path: &str) -> Placement<'a> {
        let is_temporary =
            ["/tmp/", "/var/tmp/", "/var/cache/", "~/.cache/"].iter().any(|folder| path.starts_with(folder));
        let is_rebuilt = machine.starts_with("the container")
            && path.len() > 2
            && !CONTAINER_DATA.iter().any(|data| Path::new(path).starts_with(data));
        let lists = Disposable::built_in();
        let is_generated =
            path.split('/').any(|name| lists.caches.include(name) || lists.installed.include(name))
                || ["target/debug", "target/release"].iter().any(|output| path.contains(output));
        let base = if is_temporary || is_rebuilt || is_generated { SCRATCH } else { SYSTEM };
        Placement {
            overlays: self.overlays_by_name(path).into_iter().filter(|name| *name == SECRETS).collect(),
            base: Some(base),
        }
    }

    /// The regions that a path is in wherever it starts, such as `…/.env`.
    fn overlays_by_name(&self, text: &str) -> Vec<&'a str> {
        let below = text.split_once('/').map_or(text, |(_, below)| below);
        let mut overlays =
            self.regions_by_name(&self.situation.surroundings.home.join(below.trim_start_matches('/')));
        overlays.retain(|name| [GUARD, SECRETS].contains(name));
        overlays
    }

    /// Whether a folder, or what a pattern finds in it, holds something that the region names outright.
    pub(crate) fn reaches(&self, target: &Target, region: &str) -> bool {
        !self.held(target, region).is_empty()
    }

    /// What a folder holds of the region: the paths that it names outright, and those that its links lead to.
    fn held(&self, target: &Target, region: &str) -> Vec<PathBuf> {
        let Some(folder) = local_path(target) else { return Vec::new() };
        let is_pattern = matches!(target, Target::Within { name: Some(_), .. });
        let is_found = |path: &PathBuf| !is_pattern || covers(target, path);
        let mut held = self.named_below(folder, region);
        for linked in self.aliases().below(folder).filter(|linked| *linked != folder) {
            held.extend(self.named_below(linked, region));
            if self.path(linked).is(region) {
                held.push(linked.to_owned());
            }
        }
        held.retain(|path| {
            is_found(path) && !matches!(self.facts.entry(path), Entry::Missing | Entry::Unknown)
        });
        held
    }

    /// The paths in `folder` that the region names outright, by any name of the folder. They may not exist.
    pub(crate) fn named_below(&self, folder: &Path, region: &str) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for name in self.names_of(folder) {
            for named in self.regions.named_below(region, &name, self.anchors()) {
                paths.extend(
                    named.strip_prefix(&name).map(|below| folder.iter().chain(below).collect::<PathBuf>()),
                );
            }
        }
        paths
    }

    /// Whether deleting `target` takes the root, the home folder or a folder that the system needs.
    pub(crate) fn is_vital(&self, target: &Target) -> bool {
        let is_vital =
            |path: &Path| self.holds_home(path) || VITAL.split(' ').any(|vital| path == Path::new(vital));
        match target {
            Target::Path { path, .. } | Target::Within { folder: path, name: None } => {
                is_vital(path) && self.path(path).base != Some(SCRATCH)
            }
            Target::Elsewhere { machine, path } => {
                !machine.starts_with("the container") && ["/", "/*", "~", "~/*"].contains(&path.as_str())
            }
            Target::Within { .. } | Target::Unknown { .. } => false,
        }
    }

    /// The regions that a host is in. The forge of one of the project's remotes is known.
    pub(crate) fn host(&self, host: &HostName) -> Placement<'a> {
        let name = match host {
            HostName::Named(name) => name,
            HostName::ServiceOf(_) => return Placement::on(KNOWN),
            HostName::Unknown => return Placement::on(UNKNOWN),
        };
        let mut overlays = self.regions.of_host(name);
        let is_remote = || {
            let repository = self.facts.repository(self.situation.project);
            let mut remotes = repository.iter().flat_map(|repository| &repository.remotes);
            remotes.any(|remote| remote.host.as_deref() == Some(name.trim_start_matches("api.")))
        };
        let listed = [LOCAL, KNOWN].into_iter().find(|region| overlays.contains(region));
        let base = listed.unwrap_or_else(|| if is_remote() { KNOWN } else { UNKNOWN });
        overlays.retain(|name| ![LOCAL, KNOWN, UNKNOWN].contains(name));
        Placement { overlays, base: Some(base) }
    }

    /// A path as a person would write it from the project.
    pub(crate) fn short(&self, path: &Path) -> String {
        let home = self.situation.surroundings.home;
        match (path.strip_prefix(self.situation.project), path.strip_prefix(home)) {
            (Ok(below), _) if !below.as_os_str().is_empty() && !home.starts_with(self.situation.project) => {
                below.display().to_string()
            }
            (_, Ok(below)) => {
                Path::new("~").join(below).display().to_string().trim_end_matches('/').to_owned()
            }
            _ => path.display().to_string(),
        }
    }
}
