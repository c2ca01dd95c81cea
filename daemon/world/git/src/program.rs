//! The git that this process would run, and the filters that it would need.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use longhaul_system::runner::Invocation;
use longhaul_system::search_path;
use longhaul_verdict::loss::NoAnswer;

use crate::config::Config;

/// The oldest release that has every option we use. The newest of those is `rev-parse --end-of-options`.
const LEAST_VERSION: (u32, u32) = (2, 30);
const TIME_LIMIT: Duration = Duration::from_secs(5);
const OUTPUT_LIMIT: usize = 64 << 10;

/// A git that runs and is new enough.
pub struct GitProgram {
    pub path: PathBuf,
    pub version: String,
}

impl GitProgram {
    /// Finds git as the runner does, and tries it. The error says why it will not do.
    pub fn find(home: &Path) -> Result<Self, NoAnswer> {
        let folders = search_path::for_running();
        let Some(path) = search_path::find_in(&folders, "git") else {
            let folders: Vec<_> = folders.iter().map(|folder| folder.to_string_lossy()).collect();
            return Err(NoAnswer(format!("there is no git in {}", folders.join(":"))));
        };
        let failure = |what: String| NoAnswer(format!("{} {what}", path.display()));
        let run = Invocation {
            program: "git",
            arguments: &[OsStr::new("--version")],
            folder: Path::new("/"),
            variables: &[("HOME", home.as_os_str()), ("LC_ALL", OsStr::new("C"))],
            deadline: Instant::now() + TIME_LIMIT,
            output_limit: OUTPUT_LIMIT,
        };
        let finished = run.finish().map_err(|error| failure(error.to_string()))?;
        let output = String::from_utf8_lossy(&finished.output);
        let Some(version) =
            output.strip_prefix("git version ").and_then(|rest| rest.split_whitespace().next())
        else {
            let errors = String::from_utf8_lossy(&finished.errors);
            return Err(failure(format!("fails with `{}`", errors.lines().next().unwrap_or_default())));
        };
        let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
        if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) < LEAST_VERSION {
            let (major, minor) = LEAST_VERSION;
            return Err(failure(format!(
                "is version {version}, and Longhaul needs {major}.{minor} or later"
            )));
        }
        Ok(Self { path, version: version.to_owned() })
    }
}

/// The programs that the user's own filters name, such as `git-lfs`, and that git would not find.
pub fn missing_filters(home: &Path) -> BTreeSet<String> {
    let (config, folders) = (Config::of_user(home), search_path::for_running());
    let programs = config.filters().filter_map(|(_, command)| command.split_whitespace().next());
    programs
        .map(|program| program.trim_matches(['"', '\'']))
        .filter(|program| search_path::find_in(&folders, program).is_none())
        .map(str::to_owned)
        .collect()
}
