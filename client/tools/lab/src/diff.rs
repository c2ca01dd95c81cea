//! Applies a diff to copies of the files that it names, with a git that knows no repository.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use longhaul_record::Redacted;
use longhaul_regions::FolderRole;
use longhaul_system::runner::Invocation;
use serde::{Deserialize, Serialize};

use crate::records::remove_tree;
use crate::{Result, refuse};

pub(crate) const DIFF_LIMIT: usize = 1 << 20;
const FILE_COUNT_LIMIT: usize = 100;
const FILE_SIZE_LIMIT: usize = 32 << 20;
const PATIENCE: Duration = Duration::from_secs(30);

/// A unified diff, in the form in which `git apply` takes it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    pub text: String,
    /// The options that `git apply` needs for it.
    options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Content {
    pub(crate) bytes: Vec<u8>,
    pub(crate) mode: u32,
}

/// The content of each touched file before and after, by path. A file that does not exist has none.
pub(crate) type Changes = BTreeMap<String, [Option<Content>; 2]>;

impl Diff {
    /// The first reading of `text` that applies: as it is, with other line ends, or with its hunks counted anew.
    pub(crate) fn read(text: &str, root: &Path, work: &Path) -> Result<(Self, Changes)> {
        if !text.lines().any(|line| line.starts_with("+++ ") || line.starts_with("diff --git ")) {
            return refuse("the patch holds no unified diff");
        }
        let text = if text.ends_with('\n') {
            text.to_owned()
        } else {
            format!("{text}{}", if text.contains("\r\n") { "\r\n" } else { "\n" })
        };
        let is_link = |line: &str| {
            ["new ", "old ", "deleted ", "index "].iter().any(|start| line.starts_with(start))
                && (line.ends_with(" 120000") || line.ends_with(" 160000"))
        };
        if text.lines().any(is_link) {
            return refuse("the patch touches a symlink or a submodule");
        }

        let plain = text.replace("\r\n", "\n");
        let is_header = |line: &str| {
            !line.starts_with([' ', '+', '-']) || line.starts_with("+++ ") || line.starts_with("--- ")
        };
        let for_crlf_files: String =
            plain.lines().flat_map(|line| [line, if is_header(line) { "\n" } else { "\r\n" }]).collect();
        // Where even the headers end in CRLF, an editor did that, and new files would get it too.
        let texts = if text.split('\n').any(|line| line.starts_with("+++ ") && line.ends_with('\r')) {
            [&plain, &for_crlf_files, &text]
        } else {
            [&text, &for_crlf_files, &plain]
        };
        let mut first_error = None;
        for (recounts, text) in
            [false, true].into_iter().flat_map(|recounts| texts.map(|text| (recounts, text)))
        {
            let options = [prefix_option(&plain)]
                .into_iter()
                .chain(recounts.then_some("--recount"))
                .map(str::to_owned)
                .collect();
            let diff = Self { text: text.clone(), options };
            match diff.changes(root, work, false) {
                Ok(changes) if changes.is_empty() => return refuse("the patch changes nothing"),
                Ok(changes) => return Ok((diff, changes)),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        first_error.map_or_else(|| refuse("the patch is empty"), Err)
    }

    pub(crate) fn changes(&self, root: &Path, work: &Path, is_reversed: bool) -> Result<Changes> {
        let stage = work.join("stage");
        remove_tree(&stage);
        fs::create_dir_all(&stage)?;
        fs::write(work.join("patch"), &self.text)?;
        let git = |more: &[&str]| self.git(&stage, more);
        // A rename is listed only by its new name, so the old one comes from the reverse.
        let listing = [git(&["--numstat", "-z"])?, git(&["--numstat", "-z", "--reverse"])?].concat();
        let mut changes = Changes::new();
        for record in listing.split(|&byte| byte == 0).filter(|record| !record.is_empty()) {
            let Some(path) = str::from_utf8(record).ok().and_then(|record| record.splitn(3, '\t').nth(2))
            else {
                return refuse("a path in the patch is not UTF-8");
            };
            changes.insert(safe(path)?.to_owned(), [None, None]);
        }
        if changes.len() > FILE_COUNT_LIMIT {
            return refuse(format!("the patch touches more than {FILE_COUNT_LIMIT} files"));
        }
        for (path, [before, _]) in &mut changes {
            *before = content_at(root, path)?;
            if let Some(content) = before {
                content.write(&stage.join(path))?;
            }
        }
        git(if is_reversed { &["--reverse"] } else { &[] })?;
        for (path, [before, after]) in &mut changes {
            *after = content_at(&stage, path)?;
            // Git knows of two modes only, and must not open a private file to all.
            if let Some(after) = after {
                let own = before.as_ref().map_or(0o644, |before| before.mode);
                after.mode = match (own & 0o100 != 0, after.mode & 0o100 != 0) {
                    (false, true) => own | (own & 0o444) >> 2,
                    (true, false) => own & !0o111,
                    _ => own,
                };
            }
        }
        changes.retain(|_, [before, after]| before != after);
        Ok(changes)
    }

    fn git(&self, stage: &Path, more: &[&str]) -> Result<Vec<u8>> {
        let words = ["apply", "--whitespace=nowarn"]
            .into_iter()
            .chain(self.options.iter().map(String::as_str))
            .chain(more.iter().copied())
            .chain(["../patch"]);
        let nothing = OsStr::new("/dev/null");
        let variables = [
            ("GIT_CEILING_DIRECTORIES", stage.parent().unwrap_or(stage).as_os_str()),
            ("GIT_DIR", nothing),
            // With no `HOME`, git finds none of the user's configuration either.
            ("GIT_CONFIG_NOSYSTEM", OsStr::new("1")),
            ("LC_ALL", OsStr::new("C")),
        ];
        let run = Invocation {
            program: "git",
            arguments: &words.map(OsStr::new).collect::<Vec<_>>(),
            folder: stage,
            variables: &variables,
            deadline: Instant::now() + PATIENCE,
            output_limit: 4 * DIFF_LIMIT,
        };
        match run.finish() {
            Ok(finished) if finished.status.success() => Ok(finished.output),
            Ok(finished) => {
                let errors = String::from_utf8_lossy(&finished.errors).replace("error: ", "");
                refuse(format!("the patch does not apply: {}", Redacted::new(&errors).one_line(300)))
            }
            Err(error) => refuse(format!("git {error}")),
        }
    }
}

/// The option for `git apply`: `-p1` if the diff's paths start with a folder such as `a/` or `b/`, and otherwise `-p0`.
fn prefix_option(text: &str) -> &'static str {
    let first = |start: &str| {
        text.lines().find_map(|line| line.strip_prefix(start)).unwrap_or_default().trim_start_matches('"')
    };
    let (old, new) = (first("--- "), first("+++ "));
    let differ = old
        .split_once('/')
        .zip(new.split_once('/'))
        .is_some_and(|((old, _), (new, _))| old != new && !old.is_empty() && !new.is_empty());
    if differ
        || first("diff --git ").starts_with("a/")
        || old.starts_with("a/") && !new.starts_with("a/")
        || new.starts_with("b/") && !old.starts_with("b/")
    {
        "-p1"
    } else {
        "-p0"
    }
}

fn safe(path: &str) -> Result<&str> {
    let is_gits =
        |part: &str| [".git", "git~1"].contains(&part.trim_end_matches(['.', ' ']).to_lowercase().as_str());
    let why = match path.split('/') {
        _ if longhaul_record::text::visible(path) != path || path.contains('\\') => {
            "has a character that cannot be seen, or a backslash"
        }
        parts if parts.clone().any(|part| ["", ".", ".."].contains(&part)) => {
            "is absolute, or leaves its folder"
        }
        parts if parts.clone().any(is_gits) => "is under .git",
        // The sandbox has these from the work tree, so a change to them would not be tried.
        _ if FolderRole::ProjectDependencies.is_in(path) => "is in a folder of dependencies",
        _ => return Ok(path),
    };
    refuse(format!("the path `{path}` {why}"))
}

/// Reads a file of the project, or gives `None` if there is none. It refuses to go through a symlink.
pub(crate) fn content_at(root: &Path, path: &str) -> Result<Option<Content>> {
    if Path::new(path).ancestors().any(|part| !part.as_os_str().is_empty() && root.join(part).is_symlink()) {
        return refuse(format!("the path `{path}` is or goes through a symlink"));
    }
    let file = root.join(path);
    match longhaul_system::files::read(&file, FILE_SIZE_LIMIT) {
        Ok(bytes) => Ok(Some(Content { bytes, mode: file.metadata()?.mode() & 0o7777 })),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => refuse(format!("cannot use `{path}`: {error}")),
    }
}

impl Content {
    pub(crate) fn write(&self, file: &Path) -> std::io::Result<()> {
        file.parent().map(fs::create_dir_all).transpose()?;
        fs::write(file, &self.bytes)?;
        fs::set_permissions(file, fs::Permissions::from_mode(self.mode))
    }
}
