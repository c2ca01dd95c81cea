//! The real machine, as a session may see it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_facts::{Machine, SecretValues};
use longhaul_hosts::Locations;
use longhaul_record::Host;
use longhaul_session::World;
use longhaul_system::files::real;

use crate::error::{EngineError, Result};
use crate::services::trees::{Tree, Trees};

/// Where an agent works.
#[derive(Clone, Copy)]
pub(crate) struct Place<'p> {
    pub(crate) project: &'p Path,
    pub(crate) home: &'p Path,
    pub(crate) variables: &'p BTreeMap<String, String>,
    /// The session's host and transcript, whose path shows where the host keeps its settings.
    pub(crate) transcript: Option<(Host, &'p Path)>,
    /// The trackers, and the project's own. A call of the past has neither.
    pub(crate) trees: Option<&'p Trees>,
    pub(crate) tree: Option<&'p Tree>,
}

/// Lets `work` ask about the machine. Answers are remembered only until it returns.
pub(crate) fn with_world<T>(place: Place, config: &Arc<Config>, work: impl FnOnce(&World) -> T) -> T {
    let Place { project, home, variables, transcript, trees, tree } = place;
    let machine = tree.map_or_else(|| Machine::new(home), |tree| tree.clone().machine(home, config));
    work(&World {
        home,
        variables,
        hosts: &Locations { home, variables, transcript, setup_records: config.setup_records.as_deref() },
        facts: &machine,
        disk: &machine,
        find_secret: &|text| SecretValues::of(project, home).describe_one_in(text),
        digest_of: &|root| trees?.digest(root),
    })
}

/// The home folder of a caller with these `variables`, or else `own_home`.
///
/// Fails if no call can be judged, because of how that folder or the caller's `cwd` is named.
pub(crate) fn home_of_caller(
    variables: &BTreeMap<String, String>,
    own_home: &Path,
    cwd: &Path,
) -> Result<PathBuf> {
    // Hosts put this character for each byte of a path that is not UTF-8, so the path that they send leads nowhere.
    if cwd.to_string_lossy().contains(char::REPLACEMENT_CHARACTER) && !cwd.exists() {
        return Err(EngineError::NotAllowed(format!(
            "the path of the working folder, `{}`, is not UTF-8, so Longhaul cannot tell which files a command \
             names. Rename the folder",
            cwd.display()
        )));
    }
    let given = variables.get("HOME").map(Path::new).filter(|home| home.is_absolute());
    let home = real(given.unwrap_or(own_home));
    check_home(&home)?;
    Ok(home)
}

/// Fails if the home folder's path is not text. `~` would then name a folder that is not there, and deleting it would pass.
pub(crate) fn check_home(home: &Path) -> Result<()> {
    if home.to_str().is_some() {
        return Ok(());
    }
    Err(EngineError::NotAllowed(format!(
        "the path of the home folder, `{}`, is not UTF-8, so Longhaul cannot tell which files a command names. \
         Rename the folder, or set `HOME` to a bind mount of it (a link will not do)",
        home.display()
    )))
}
