//! One review, from its scope to its findings.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use longhaul_facts::Project;

use crate::changes::{Changes, texts_at};
use crate::inventory::{Inventory, Texts, is_vendored};
use crate::resolve::{Resolver, Target};
use crate::rules::RuleContext;
use crate::{ExportChanges, Finding, Language, ReviewError, Rule, Settings, SkipReason, graph};

const GIT_PATIENCE: Duration = Duration::from_secs(60);
pub(crate) const FINDING_LIMIT: usize = 10_000;

/// What to review, and how.
pub struct ScanRequest<'r> {
    /// The project's root, with no symlink in its path.
    pub root: &'r Path,
    pub home: &'r Path,
    pub cache: Option<&'r Path>,
    pub base: Base<'r>,
    /// Only these files and folders, from the root.
    pub within: Option<&'r [String]>,
    /// If set, only the changed files that this accepts are reviewed, and only what is new in them is reported.
    pub changed: Option<&'r dyn Fn(&str) -> bool>,
    pub rules: &'r [&'static Rule],
    pub settings: &'r Settings,
    /// Whether to collect the imported packages, for [`Scan::ask_registries`].
    pub lists_packages: bool,
}

/// What the files are compared with.
pub enum Base<'r> {
    /// The last commit, if there is one.
    Head,
    /// Where the present branch left this revision.
    Revision(&'r str),
    /// These files have changed, and this is what they held before.
    Texts(&'r Texts),
    /// The files on the disk hold the first texts, and are reviewed as if they held the second.
    Patch(&'r Texts, &'r Texts),
}

/// The result of one review.
pub struct Scan {
    pub findings: Vec<Finding>,
    /// The commit that was compared with.
    pub base: Option<String>,
    /// The source files that were reviewed.
    pub reviewed: Vec<String>,
    /// The source files that could not be reviewed, each with the reason.
    pub skipped: Vec<(String, SkipReason)>,
    /// Whatever else kept the review from being complete.
    pub gaps: Vec<String>,
    pub suppressed: usize,
    /// Its scope is the whole project.
    pub(crate) is_whole: bool,
    /// Its scope is a change, and nothing has changed.
    is_unchanged: bool,
    /// The changed files of every kind, with those that are gone.
    pub changed: Vec<String>,
    pub surface: ExportChanges,
    pub dependencies_added: Vec<String>,
    /// The outside packages that the reviewed code imports, each with a place that does.
    pub(crate) packages: BTreeMap<(Option<&'static str>, String), (String, u32)>,
    pub(crate) files: Inventory,
}

/// Whether all, some or none of the source in scope was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Coverage {
    Complete,
    Partial,
    Abstained,
}

/// Compares the project with its base, and applies the rules to what is in scope.
pub fn scan(request: &ScanRequest) -> Result<Scan, ReviewError> {
    let is_within = |path: &str| {
        request.within.is_none_or(|starts| {
            starts.iter().any(|start| {
                start.is_empty()
                    || path.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            })
        })
    };
    let ScanRequest { root, home, cache, ref base, .. } = *request;
    let excluded = &request.settings.exclude;
    let (compared, files) = std::thread::scope(|scope| {
        let compared = scope.spawn(|| compare(root, home, base));
        let mut files = Inventory::take(root, excluded, cache, is_within);
        if let Base::Patch(_, after) = base {
            files.patch(after);
        }
        (compared.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), files)
    });
    let Compared { commit, paths, texts } = compared?;
    let mut paths = paths.unwrap_or_else(|| files.paths.clone());
    paths.retain(|path| {
        !is_vendored(path) && !excluded.has(path) && request.changed.is_none_or(|is_wanted| is_wanted(path))
    });
    let texts = texts.map(|mut texts| {
        texts.retain(|path, _| paths.contains(path));
        texts
    });
    let changes = Changes::new(&files, paths, texts);

    let is_in_scope =
        |path: &str| is_within(path) && (request.changed.is_none() || changes.paths.contains(path));
    let context = RuleContext {
        files: &files,
        resolver: Resolver::new(&files),
        reviewed: files.outlines().filter(|(path, _)| is_in_scope(path)).collect(),
        changes: &changes,
        is_in_scope: &is_in_scope,
        only_new: request.changed.is_some(),
        settings: request.settings,
    };
    let mut found: Vec<_> = request.rules.iter().flat_map(|rule| context.apply(rule)).collect();
    found.sort_by(|(one, _), (other, _)| (&one.path, one.line).cmp(&(&other.path, other.line)));
    identify(found.iter_mut().map(|(finding, _)| finding));
    let mut findings: Vec<_> = found
        .into_iter()
        .filter(|(finding, is_new)| (*is_new || !context.only_new) && is_within(&finding.path))
        .map(|(finding, _)| finding)
        .collect();
    let excess = (findings.len() > FINDING_LIMIT)
        .then(|| format!("only the first {FINDING_LIMIT} of {} findings are listed", findings.len()));
    findings.truncate(FINDING_LIMIT);

    let deleted = changes.deleted().filter(|path| is_in_scope(path) && Language::of(path).is_some());
    Ok(Scan {
        reviewed: context.reviewed.iter().map(|(path, _)| *path).chain(deleted).map(str::to_owned).collect(),
        skipped: files
            .sources
            .iter()
            .filter(|(path, _)| is_in_scope(path))
            .filter_map(|(path, reading)| Some((path.clone(), *reading.as_ref().err()?)))
            .collect(),
        gaps: files.gap.iter().cloned().chain(excess).collect(),
        packages: if request.lists_packages { packages(&context) } else { BTreeMap::new() },
        changed: changes.paths.iter().filter(|path| is_within(path)).cloned().collect(),
        surface: changes.surface(&files),
        dependencies_added: changes.dependencies_added.iter().cloned().collect(),
        base: commit,
        suppressed: 0,
        is_unchanged: request.changed.is_some() && changes.paths.is_empty(),
        is_whole: request.within.is_none() && request.changed.is_none(),
        findings,
        files,
    })
}

pub(crate) fn identify<'f>(findings: impl Iterator<Item = &'f mut Finding>) {
    let mut seen = HashMap::new();
    for finding in findings {
        let ordinal = seen
            .entry((finding.rule.clone(), finding.path.clone(), finding.subject.clone()))
            .and_modify(|count| *count += 1)
            .or_insert(0);
        finding.identify(*ordinal);
    }
}

struct Compared {
    commit: Option<String>,
    /// `None` where everything is new.
    paths: Option<BTreeSet<String>>,
    texts: Option<BTreeMap<String, Vec<u8>>>,
}

fn compare(root: &Path, home: &Path, base: &Base) -> Result<Compared, ReviewError> {
    let project = Project::open(root, home, GIT_PATIENCE);
    let commit = match base {
        Base::Texts(texts) | Base::Patch(texts, _) => {
            let before = texts.iter().filter_map(|(path, text)| Some((path.clone(), text.clone()?)));
            return Ok(Compared {
                commit: None,
                paths: Some(texts.keys().cloned().collect()),
                texts: Some(before.collect()),
            });
        }
        Base::Head => project.head()?,
        Base::Revision(name) => {
            let commit = project
                .commit(name)
                .ok_or_else(|| ReviewError::Misuse(format!("`{name}` names no commit here")))?;
            Some(project.fork_point(&commit).unwrap_or(commit))
        }
    };
    let Some(commit) = commit else { return Ok(Compared { commit: None, paths: None, texts: None }) };
    let paths = project
        .changed_since(Some(&commit))?
        .iter()
        .map(|path| path.to_string_lossy().into_owned())
        .collect();
    Ok(Compared {
        texts: Some(texts_at(&project, &commit, &paths)?),
        paths: Some(paths),
        commit: Some(commit),
    })
}

fn packages(context: &RuleContext) -> BTreeMap<(Option<&'static str>, String), (String, u32)> {
    let mut packages = BTreeMap::new();
    for &(path, outline) in &context.reviewed {
        for import in
            outline.imports.iter().filter(|import| !context.only_new || context.is_new_import(path, import))
        {
            if let Target::Package(name) = context.resolver.resolve(path, import) {
                packages.entry((Language::name_of(path), name)).or_insert((path.to_owned(), import.line));
            }
        }
    }
    packages
}

impl Scan {
    /// How much of its scope the scan covered, and why in words.
    pub fn coverage(&self) -> (Coverage, String) {
        let mut counts = BTreeMap::new();
        for (_, why) in self.skipped.iter().filter(|(_, why)| *why != SkipReason::Generated) {
            *counts.entry(why.to_string()).or_insert(0) += 1;
        }
        let reasons: Vec<_> = counts
            .iter()
            .map(|(why, count)| format!("{count} skipped as {why}"))
            .chain(self.gaps.iter().cloned())
            .collect();
        match (self.reviewed.is_empty() && self.findings.is_empty(), reasons.is_empty()) {
            (true, true) if self.is_unchanged => {
                (Coverage::Abstained, "nothing in scope has changed".to_owned())
            }
            (true, true) => (
                Coverage::Abstained,
                "there is no TypeScript, JavaScript, Python, Rust or Go in scope".to_owned(),
            ),
            (true, false) => (Coverage::Abstained, reasons.join("; ")),
            (false, true) => (Coverage::Complete, "every source file in scope was read".to_owned()),
            (false, false) => (Coverage::Partial, reasons.join("; ")),
        }
    }

    /// The project's root.
    pub fn root(&self) -> &Path {
        &self.files.root
    }

    /// The one finding whose id starts with `id`.
    pub fn finding(&self, id: &str) -> Result<&Finding, ReviewError> {
        let id = id.trim().to_lowercase();
        let matching: Vec<_> = self.findings.iter().filter(|finding| finding.id.starts_with(&id)).collect();
        match matching[..] {
            [only] if !id.is_empty() => Ok(only),
            [] => Err(ReviewError::Refused(format!("the present files have no finding `{id}`"))),
            _ => Err(ReviewError::Misuse(format!("`{id}` is not enough of a finding's id"))),
        }
    }

    /// Labelled lists of the files, functions and tests that use a finding's code, or that it uses.
    pub fn neighbours(&self, finding: &Finding) -> Vec<(&'static str, Vec<String>)> {
        graph::neighbours(&self.files, finding)
    }
}
