//! Finds a work tree, and reads what its own files say, without running git.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_effects::{Remote, Repository};
use longhaul_system::files;

use crate::config::{Config, IncludeContext};
use crate::reftable::{self, Target};
use longhaul_system::paths;

/// For files that hold one path or one reference.
const POINTER_LIMIT: usize = 8 << 10;

/// A work tree, with what its own files say.
#[derive(Clone)]
pub struct WorkTree {
    pub repository: Arc<Repository>,
    /// Holds this work tree's `HEAD` and index.
    pub git_folder: PathBuf,
    pub(crate) config: Config,
}

impl WorkTree {
    /// The work tree whose root is exactly `root`.
    pub fn open(root: &Path, home: &Path) -> Option<Self> {
        let git_folder = git_folder(root)?;
        let common_folder = common_folder(&git_folder);
        let branch = branch(&git_folder);
        let context = IncludeContext {
            home,
            git_folder: &git_folder,
            common_folder: &common_folder,
            branch: branch.as_deref(),
        };
        let config = Config::read(context);
        let repository = Repository {
            root: root.into(),
            common_folder,
            branch,
            upstreams: upstreams(&config),
            remotes: remotes(&config),
            aliases: aliases(&config),
            recurses_into_submodules: config.all("submodule", "recurse").last().is_some_and(|setting| {
                !["false", "no", "off", "0", ""].contains(&setting.value.to_lowercase().as_str())
            }),
        };
        Some(Self { repository: Arc::new(repository), git_folder, config })
    }

    /// Whether the ids of its objects are SHA-256 hashes, and not SHA-1.
    pub fn uses_sha256(&self) -> bool {
        self.config.is("extensions", "objectformat", "sha256")
    }

    /// Whether its references are in a reftable, and not in files of their own.
    pub fn uses_reftable(&self) -> bool {
        self.config.is("extensions", "refstorage", "reftable")
    }

    /// Whether a setting outside the work tree could make a checked-out file differ from its blob.
    pub fn has_conversion_settings(&self, home: &Path) -> bool {
        let lists =
            [self.repository.common_folder.join("info/attributes"), home.join(".config/git/attributes")];
        ["autocrlf", "attributesfile"].iter().any(|key| self.config.all("core", key).next().is_some())
            || lists.iter().any(|list| list.exists())
    }

    /// The files outside the work tree that bear on what git ignores and on what it counts as edited.
    pub fn settings_files(&self, home: &Path) -> Vec<PathBuf> {
        let named = self.config.all("core", "excludesfile").last().map(|setting| {
            let below_home = setting.value.strip_prefix("~/").map(|rest| home.join(rest));
            below_home.unwrap_or_else(|| self.repository.root.join(&setting.value))
        });
        let own = ["config", "info/exclude"].map(|name| self.repository.common_folder.join(name));
        let users = [".gitconfig", ".config/git/config", ".config/git/ignore"].map(|name| home.join(name));
        own.into_iter().chain(users).chain(named).collect()
    }

    /// The address that each remote is fetched from, as the configuration has it.
    pub fn remote_urls(&self) -> Vec<String> {
        by_subsection(&self.config, "remote", "url").into_values().map(str::to_owned).collect()
    }
}

/// The project that a folder belongs to: the work tree that holds it, or else the folder itself, without symlinks.
pub fn project_of(folder: &Path) -> PathBuf {
    let folder = files::real(folder);
    work_tree_root(&folder).unwrap_or(folder)
}

/// The root of the innermost git work tree that holds the absolute `path`.
pub fn work_tree_root(path: &Path) -> Option<PathBuf> {
    paths::resolve(path).ancestors().find(|folder| git_folder(folder).is_some()).map(PathBuf::from)
}

/// The commit that is checked out, where the files say so without git.
pub fn head_commit(root: &Path) -> Option<String> {
    const PACKED_LIMIT: usize = 16 << 20;
    let git_folder = git_folder(root)?;
    let (common_folder, head) = (common_folder(&git_folder), git_folder.join("HEAD"));
    if uses_reftable(&git_folder) {
        return match reftable::find(&git_folder, "HEAD")? {
            Target::Commit(id) => Some(id),
            Target::Reference(name) => match reftable::find(&common_folder, &name)? {
                Target::Commit(id) => Some(id),
                Target::Reference(_) => None,
            },
        };
    }
    let packed = |name: &Path| {
        let list =
            String::from_utf8(files::read(&common_folder.join("packed-refs"), PACKED_LIMIT).ok()?).ok()?;
        list.lines().find_map(|line| Some(line.strip_suffix(name.to_str()?)?.strip_suffix(' ')?.into()))
    };
    let id: PathBuf = match pointer(&head, "ref: ") {
        Some(name) => pointer(&common_folder.join(&name), "").or_else(|| packed(&name))?,
        None => pointer(&head, "")?,
    };
    id.to_str()
        .filter(|id| [40, 64].contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .map(str::to_owned)
}

/// The branch that is checked out, unless `HEAD` is detached.
fn branch(git_folder: &Path) -> Option<String> {
    if !uses_reftable(git_folder) {
        return Some(pointer(&git_folder.join("HEAD"), "ref: refs/heads/")?.to_string_lossy().into_owned());
    }
    match reftable::find(git_folder, "HEAD")? {
        Target::Reference(name) => name.strip_prefix("refs/heads/").map(str::to_owned),
        Target::Commit(_) => None,
    }
}

/// Where the references are kept in a reftable, the file `HEAD` names a branch that cannot exist.
fn uses_reftable(git_folder: &Path) -> bool {
    pointer(&git_folder.join("HEAD"), "ref: refs/heads/")
        .is_some_and(|branch| branch.as_os_str() == ".invalid")
}

fn common_folder(git_folder: &Path) -> PathBuf {
    pointer(&git_folder.join("commondir"), "")
        .map_or_else(|| git_folder.to_owned(), |common| paths::resolve(&git_folder.join(common)))
}

fn git_folder(root: &Path) -> Option<PathBuf> {
    let mut folder = root.join(".git");
    if !folder.metadata().ok()?.is_dir() {
        folder = root.join(pointer(&folder, "gitdir: ")?);
    }
    folder.join("HEAD").symlink_metadata().is_ok().then(|| paths::resolve(&folder))
}

/// The path or name that a file holds after `prefix`. Like git, it takes all but the final line ends, so that both
/// arrive at the same folder.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = files::read(file, POINTER_LIMIT).ok()?;
    let mut text = bytes.strip_prefix(prefix.as_bytes())?;
    while let [rest @ .., b'\n' | b'\r'] = text {
        text = rest;
    }
    Some(OsStr::from_bytes(text.split(|&byte| byte == 0).next()?).into())
}

fn by_subsection<'a>(config: &'a Config, section: &'a str, key: &'a str) -> BTreeMap<&'a str, &'a str> {
    config.all(section, key).map(|setting| (setting.subsection.as_str(), setting.value.as_str())).collect()
}

fn upstreams(config: &Config) -> BTreeMap<String, (String, String)> {
    let remotes = by_subsection(config, "branch", "remote");
    let upstream = |(branch, merge): (&str, &str)| {
        let there = merge.strip_prefix("refs/heads/").unwrap_or(merge);
        Some((branch.into(), (remotes.get(branch)?.to_string(), there.into())))
    };
    by_subsection(config, "branch", "merge").into_iter().filter_map(upstream).collect()
}

fn remotes(config: &Config) -> Vec<Remote> {
    let mut urls = by_subsection(config, "remote", "url");
    urls.extend(by_subsection(config, "remote", "pushurl"));
    urls.into_iter()
        .map(|(name, url)| Remote { name: name.into(), host: host(&rewritten(config, url)) })
        .collect()
}

/// Applies the longest `url.BASE.insteadOf` that fits.
fn rewritten(config: &Config, url: &str) -> String {
    config
        .all("url", "insteadof")
        .filter_map(|rule| Some((&rule.subsection, url.strip_prefix(&rule.value)?)))
        .min_by_key(|(_, rest)| rest.len())
        .map_or_else(|| url.into(), |(base, rest)| format!("{base}{rest}"))
}

fn host(url: &str) -> Option<String> {
    let authority = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split(['/', '?', '#']).next()?,
        None => url.split('/').next().filter(|start| start.contains(':'))?,
    };
    let with_port = authority.rsplit('@').next()?;
    let host = match with_port.strip_prefix('[') {
        Some(address) => address.split(']').next()?,
        None => with_port.split(':').next()?,
    };
    Some(host.to_lowercase())
}

fn aliases(config: &Config) -> BTreeMap<String, String> {
    let aliases = config.settings.iter().filter(|setting| setting.section == "alias");
    aliases.map(|setting| (setting.key.clone(), setting.value.clone())).collect()
}
