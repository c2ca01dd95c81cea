//! Gives the folders of a recorded session absolute names, whatever its transcript calls them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use longhaul_effects::{Call, without_dots};
use longhaul_record::{Report, ReportKind};

/// These stand in where a transcript does not say which folders it is about.
const UNNAMED_HOME: &str = "/home/someone";
const UNNAMED_PROJECT: &str = "/home/someone/recorded-project";

/// Turns the relative and Windows paths of a transcript into absolute Unix paths.
#[derive(Default)]
pub struct RecordedPaths {
    /// The relative name that the transcript first gave its project.
    relative_project: Option<PathBuf>,
}

impl RecordedPaths {
    /// The report with absolute Unix paths. `project` is the session's project, or `None` for the first report.
    pub fn absolute<'r>(&mut self, report: &'r Report, project: Option<&Path>) -> Cow<'r, Report> {
        if report.cwd.is_absolute() && report.project.as_deref().is_none_or(Path::is_absolute) {
            return Cow::Borrowed(report);
        }
        let mut report = report.clone();
        let named = report.project.as_ref().unwrap_or(&report.cwd);
        let root =
            project.map(PathBuf::from).or_else(|| anchored(named)).unwrap_or_else(|| UNNAMED_PROJECT.into());
        if self.relative_project.is_none() && anchored(named).is_none() && !named.as_os_str().is_empty() {
            self.relative_project = Some(named.clone());
        }
        let below = self.relative_project.as_ref().and_then(|name| report.cwd.strip_prefix(name).ok());
        let cwd = anchored(&report.cwd).unwrap_or_else(|| root.join(below.unwrap_or(&report.cwd)));
        if from_windows(&report.cwd.to_string_lossy()).is_some()
            && let ReportKind::CallProposed(call)
            | ReportKind::CallDeclined(call)
            | ReportKind::CallFinished { call, .. } = &mut report.kind
        {
            with_unix_paths(&mut call.call);
        }
        (report.cwd, report.project) = (without_dots(&cwd), Some(root));
        Cow::Owned(report)
    }
}

/// The home folder that a recorded project was in, if its path shows that.
pub fn home_around(project: &Path) -> Option<PathBuf> {
    let is_home = |folder: &&Path| {
        *folder == Path::new("/root")
            || folder.parent().is_some_and(|parent| {
                ["/home", "/Users", "/var/home", "/c/Users"].map(Path::new).contains(&parent)
            })
    };
    project.ancestors().find(is_home).map(Path::to_owned)
}

/// The absolute form of a path that does not depend on the folder it was written in.
fn anchored(path: &Path) -> Option<PathBuf> {
    if path.is_absolute() {
        return Some(path.to_owned());
    }
    match path.strip_prefix("~") {
        Ok(rest) => Some(Path::new(UNNAMED_HOME).join(rest)),
        Err(_) => from_windows(&path.to_string_lossy()).map(|path| Path::new(&path).components().collect()),
    }
}

/// `C:\Users\ann` as Git Bash spells it, `/c/Users/ann`, since that is what the session's commands say.
fn from_windows(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    // A reader may have joined two such paths, of which the later one counts.
    let parts: Vec<_> = path.split('/').collect();
    let is_drive = |part: &&str| matches!(part.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
    match parts.iter().rposition(is_drive) {
        Some(drive) => {
            Some(format!("/{}/{}", parts[drive][..1].to_lowercase(), parts[drive + 1..].join("/")))
        }
        None => path.strip_prefix("//").map(|share| format!("/{share}")),
    }
}

fn with_unix_paths(call: &mut Call) {
    let convert = |path: &mut String| *path = from_windows(path).unwrap_or_else(|| path.replace('\\', "/"));
    match call {
        Call::Read { path, .. }
        | Call::Write { path, .. }
        | Call::Edit { path, .. }
        | Call::Remove { path }
        | Call::Search { path: Some(path), .. } => convert(path),
        Call::Rename { path, to } => {
            convert(path);
            convert(to);
        }
        Call::Several(calls) => {
            for call in calls {
                with_unix_paths(call);
            }
        }
        _ => {}
    }
}
