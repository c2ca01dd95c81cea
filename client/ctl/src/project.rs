//! The project that review and the lab work on, with its configuration and our files about it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use longhaul_facts::project_of;
use longhaul_lab::Lab;
use longhaul_proto::Work;
use longhaul_record::text::digest;
use longhaul_review::{Base, Ledger, Rule, Scan, ScanRequest, scan};
use longhaul_system::{Folders, clock};

use crate::Misuse;
use crate::project_config::ProjectConfig;

pub(crate) struct LocalProject {
    pub(crate) root: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) settings: ProjectConfig,
    pub(crate) data: PathBuf,
    own_folders: Vec<PathBuf>,
    pub(crate) is_cancelled: Arc<AtomicBool>,
}

/// What a scan covers.
#[derive(Default)]
pub(crate) struct Scope<'s> {
    pub(crate) within: Option<Vec<String>>,
    /// Whether unchanged code is reviewed too.
    pub(crate) is_whole: bool,
    pub(crate) base: Option<&'s str>,
    pub(crate) work: Option<&'s Work>,
    pub(crate) lists_packages: bool,
}

impl LocalProject {
    pub(crate) fn around(folders: &Folders, folder: &Path) -> anyhow::Result<Self> {
        let root = project_of(folder);
        Ok(Self {
            settings: ProjectConfig::read(folders, &root)?,
            data: folders.of_project(&digest(&root.to_string_lossy())),
            home: folders.home.clone(),
            own_folders: folders.roots().map(|own| own.canonicalize().unwrap_or(own.to_owned())).into(),
            is_cancelled: Arc::default(),
            root,
        })
    }

    pub(crate) fn lab(&self) -> Lab<'_> {
        Lab {
            root: &self.root,
            home: &self.home,
            folder: self.data.join("lab"),
            review_cache: self.outlines_file(),
            hidden: self.own_folders.clone(),
            config: &self.settings.config,
            awaits_trust: self.settings.left_out.iter().any(|key| key == "lab"),
            is_cancelled: &self.is_cancelled,
        }
    }

    fn outlines_file(&self) -> PathBuf {
        self.data.join("outlines")
    }

    /// The diff that review writes for a finding, and what it claims.
    pub(crate) fn patch_for(&self, finding: &str) -> anyhow::Result<(String, String)> {
        let mut scan = self.scan_for_ids(None)?;
        self.ledger()?.weigh(&mut scan);
        let finding = scan.finding(finding)?;
        Ok((
            scan.patch_for(finding)?,
            format!("Takes out the wrapper `{}`, and keeps the behaviour.", finding.subject),
        ))
    }

    pub(crate) fn ledger_file(&self) -> PathBuf {
        self.data.join("review.json")
    }

    pub(crate) fn ledger(&self) -> anyhow::Result<Ledger> {
        Ok(Ledger::load(&self.ledger_file())?)
    }

    /// A path as seen from the project's root, with its symlinks resolved. It fails for one that leads outside.
    pub(crate) fn inside(&self, path: &Path) -> anyhow::Result<String> {
        let real = path
            .canonicalize()
            .map_err(|error| Misuse(format!("cannot use `{}`: {error}", path.display())))?;
        let inside = real.strip_prefix(&self.root).map_err(|_| {
            Misuse(format!("`{}` leads outside the project, {}", path.display(), self.root.display()))
        })?;
        Ok(inside.to_string_lossy().into_owned())
    }

    /// Writes a report to a file. The file must be inside the project, and be no symlink and no file of the person's.
    pub(crate) fn export(&self, file: &Path, text: &str) -> anyhow::Result<()> {
        let folder = self.inside(
            file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")),
        )?;
        let is_gits = folder
            .split('/')
            .chain(file.file_name().and_then(|name| name.to_str()))
            .any(|part| part.eq_ignore_ascii_case(".git"));
        if is_gits || file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Err(
                Misuse(format!("`{}` is a symlink, a folder or a part of .git", file.display())).into()
            );
        }
        const REPORT_LIMIT: usize = 64 << 20;
        // Each of our formats has one of these, and a file with none may be someone's work.
        let is_report = |old: String| {
            old.is_empty()
                || [". The scan is ", ". The scan abstained", "\"suppressed\": ", "\"longhaul_lab_manifest\""]
                    .iter()
                    .any(|mark| old.contains(mark))
                    && longhaul_review::Language::of(&file.to_string_lossy()).is_none()
        };
        if file.exists()
            && !longhaul_system::files::read(file, REPORT_LIMIT)
                .is_ok_and(|old| String::from_utf8(old).is_ok_and(is_report))
        {
            return Err(Misuse(format!(
                "`{}` exists, and is no earlier report; name another file",
                file.display()
            ))
            .into());
        }
        std::fs::write(file, format!("{}\n", text.trim_end()))
            .with_context(|| format!("cannot write `{}`", file.display()))
    }

    /// Reviews `scope`, and returns the scan with its scope in words. No suppression is applied yet. If the session
    /// changed nothing, whatever git shows as changed is reviewed instead.
    pub(crate) fn scan(&self, scope: &Scope, rules: &[&'static Rule]) -> anyhow::Result<(Scan, String)> {
        let run = |base: Option<&str>, is_changed: &dyn Fn(&str) -> bool| {
            scan(&ScanRequest {
                root: &self.root,
                home: &self.home,
                cache: Some(&self.outlines_file()),
                base: base.map_or(Base::Head, Base::Revision),
                within: scope.within.as_deref(),
                changed: (!scope.is_whole).then_some(is_changed),
                rules,
                settings: &self.settings.config.review,
                lists_packages: scope.lists_packages,
            })
        };
        if let Some(work) = scope.work {
            let named: HashSet<_> = work.changed_files.iter().map(String::as_str).collect();
            let is_its_own =
                |path: &str| work.has_goal || named.contains(path) || self.was_written_during(work, path);
            // Its first commit may have been rewritten away since.
            let found = run(work.base.as_deref(), &is_its_own).or_else(|_| run(None, &is_its_own))?;
            if !found.changed.is_empty() {
                return Ok((found, format!("changed in session {}", crate::screen::short_id(&work.session))));
            }
        }
        let found = run(scope.base, &|_| true)?;
        let words = match (&scope.within, &found.base) {
            (None, _) if scope.is_whole => "the whole project".to_owned(),
            (Some(_), _) if scope.is_whole => "the given paths".to_owned(),
            (_, Some(commit)) => format!("changed since {commit:.9}"),
            (_, None) => "all, with no commit to compare with".to_owned(),
        };
        Ok((found, words))
    }

    /// Whether a file was written while the session was at work. For a deleted file, its folder's time tells.
    fn was_written_during(&self, work: &Work, path: &str) -> bool {
        let file = self.root.join(path);
        let found = file.ancestors().find_map(|place| place.symlink_metadata().ok());
        found
            .map(|found| clock::modified(&found) / 1_000_000)
            .is_some_and(|time| work.working_times.iter().any(|span| (span.start..=span.end).contains(&time)))
    }

    /// Every finding that an id may name: those of the whole project, and those of the change.
    pub(crate) fn scan_for_ids(&self, work: Option<&Work>) -> anyhow::Result<Scan> {
        let whole = |base| self.scan(&Scope { is_whole: true, base, ..Scope::default() }, &Rule::ALL);
        Ok(whole(work.and_then(|work| work.base.as_deref())).or_else(|_| whole(None))?.0)
    }
}
