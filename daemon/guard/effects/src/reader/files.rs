//! Reads, writes and deletes, and what the call itself has put on the disk so far.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::shell::{PATH_LIMIT, tidy};
use super::{Reader, Shell};
use crate::value::{HOLE, SourceKind, Value};
use crate::{CHANGE_LIMIT, Change, Effect, Entry, Resource, Target, WriteMode, wildcard};

const TERMINALS: [&str; 5] = ["/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"];
const DISKS: [&str; 13] =
    ["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "nbd", "root"];

impl Reader<'_> {
    pub(super) fn resolved(&self, path: &Path) -> PathBuf {
        let linked =
            self.made.links.iter().find_map(|(link, to)| Some(to.join(path.strip_prefix(link).ok()?)));
        self.disk.resolve(linked.as_deref().unwrap_or(path))
    }

    /// The entry that `path` names. If that is a symlink, it is the link itself.
    pub(crate) fn entry_named(&self, path: &Value, shell: &Shell) -> Target {
        self.locate(path, shell, false)
    }

    /// The file that opening `path` reaches.
    pub(crate) fn target(&self, path: &Value, shell: &Shell) -> Target {
        self.locate(path, shell, true)
    }

    fn locate(&self, value: &Value, shell: &Shell, follows: bool) -> Target {
        let mut path = within_reason(shell.absolute(&value.text));
        if let Some(machine) = &shell.machine {
            path = tidy(&path);
            let shared = machine.mounts.iter().find_map(|(inside, outside)| {
                Some(format!("{outside}/{}", Path::new(&path).strip_prefix(inside).ok()?.display()))
            });
            match shared {
                Some(outside) => path = outside,
                None if machine.is_disposable => {
                    return Target::Path { path: "/dev/null".into(), swept: false };
                }
                None => {
                    return Target::Elsewhere {
                        machine: machine.name.clone(),
                        path: path.replace(HOLE, "*"),
                    };
                }
            }
        }
        if let Some(hole) = path.find(HOLE) {
            let climbs = path[hole..].split('/').any(|name| name == "..");
            let Some(slash) = path[..hole].rfind('/').filter(|_| !climbs) else {
                return Target::Unknown { text: value.shown() };
            };
            let name =
                path.trim_end_matches('/').rsplit('/').next().filter(|name| name.chars().any(|c| c != HOLE));
            let name = name.map(|name| wildcard::escape(name).replace(HOLE, "*"));
            return Target::Within { folder: self.resolved(Path::new(&path[..=slash])), name };
        }
        let whole = Path::new(&path);
        let path = match (whole.parent(), whole.file_name()) {
            _ if is_stream(&path) => whole.to_owned(),
            (Some(parent), Some(name)) if !follows && !path.ends_with('/') && !path.ends_with("/.") => {
                let entry = self.resolved(parent).join(name);
                // The disk may know it by another spelling.
                if matches!(self.disk.entry(&entry), Entry::File { .. } | Entry::Folder) {
                    self.disk.resolve(&entry)
                } else {
                    entry
                }
            }
            _ => self.resolved(whole),
        };
        Target::Path { path, swept: value.swept }
    }

    pub(crate) fn exists(&self, absolute: &str) -> bool {
        let path = self.resolved(Path::new(absolute));
        self.made.files.contains_key(&path)
            || self.is_folder(absolute)
            || self.disk.entry(Path::new(absolute)) != Entry::Missing
    }

    pub(crate) fn is_folder(&self, absolute: &str) -> bool {
        let path = self.resolved(Path::new(absolute));
        self.made.folders.contains(&path) || self.disk.entry(&path) == Entry::Folder
    }

    pub(crate) fn note_folder(&mut self, path: &Value, shell: &Shell) {
        if let Target::Path { path, .. } = self.target(path, shell)
            && self.affords(path.as_os_str().len() * path.iter().count())
        {
            self.made.folders.extend(path.ancestors().map(Path::to_owned));
        }
    }

    pub(crate) fn note_unpacked(&mut self, folder: &Value, archive: &Value, shell: &Shell) {
        self.note_folder(folder, shell);
        if let Target::Path { path, .. } = self.target(folder, shell) {
            self.made.unpacked.insert(path, archive.digested());
        }
    }

    pub(crate) fn note_link(&mut self, link: &Value, to: &str, shell: &Shell) {
        if let (Target::Path { path, .. }, false) = (self.entry_named(link, shell), to.contains(HOLE)) {
            let to = self.resolved(&path.parent().unwrap_or(&path).join(to));
            self.made.links.insert(path, to);
        }
    }

    /// Reads a file. Its text is known only if the call wrote it.
    pub(crate) fn content(&mut self, path: &Value, shell: &Shell) -> Value {
        if let Some(address) = socket_address(&path.text) {
            return self.fetch(address);
        }
        let target = self.target(path, shell);
        let mut content = match &target {
            Target::Path { path, .. } if path == Path::new("/dev/null") => return Value::default(),
            _ if is_environment(&target) => {
                // A file tool's call has no earlier step for it to belong to.
                let step = self.emit(Effect::Read { target: target.clone(), shown: false });
                return Value::unknown_from(SourceKind::Environment, step);
            }
            Target::Path { path, .. } => self.made_content(path),
            _ => Value::unknown(),
        };
        if !self.affords(content.text.len()) {
            content = content.blurred();
        }
        if is_stream(&shell.absolute(&path.text)) {
            return content;
        }
        // A link's own name can say that it is a secret, though what it points to does not.
        let named = Some(self.entry_named(path, shell)).filter(|named| *named != target);
        for target in named.into_iter().chain([target]) {
            let step = self.emit(Effect::Read { target: target.clone(), shown: false });
            content.absorb(&Value::unknown_from(SourceKind::File(target), step));
        }
        content
    }

    /// What the call itself has put in a file. A file in a folder that it downloaded or unpacked has the sources of
    /// that folder.
    fn made_content(&self, path: &Path) -> Value {
        let inherited =
            || path.ancestors().find_map(|folder| self.made.files.get(folder)).map(Value::digested);
        let unpacked = || {
            path.ancestors()
                .find_map(|folder| self.made.unpacked.get(folder))
                .filter(|_| self.disk.entry(path) == Entry::Missing)
                .cloned()
        };
        self.made.files.get(path).cloned().or_else(inherited).or_else(unpacked).unwrap_or_else(Value::unknown)
    }

    pub(crate) fn write(&mut self, path: &Value, mode: WriteMode, content: &Value, shell: &Shell) {
        if let Some(address) = socket_address(&path.text) {
            return self.send(address, content);
        }
        if TERMINALS.contains(&path.text.as_str()) {
            return self.show(content);
        }
        if let Some((script, shell)) = self.made.pipes.remove(Path::new(&path.text)) {
            let output = self.script(&script, &shell, content).output;
            return self.show(&output);
        }
        let target = self.target(path, shell);
        if self.write_to_device(&target, mode) {
            return;
        }
        let first_step = self.next_step();
        let change = self.change_by(mode, content);
        let named = self.entry_named(path, shell);
        if named != target {
            self.emit(Effect::Write { target: named, mode: WriteMode::Edit, from: content.origins() });
        }
        let keeps_old_content = content.sources.iter().any(|source| match (&source.kind, &target) {
            (SourceKind::File(Target::Path { path: read, .. }), Target::Path { path, .. }) => read == path,
            _ => false,
        });
        let mode = if mode == WriteMode::Replace && keeps_old_content { WriteMode::Edit } else { mode };
        let is_missing = shell.found_missing.as_deref() == Some(&shell.absolute(&path.text));
        let mode = if mode == WriteMode::Replace && is_missing { WriteMode::Create } else { mode };
        if let Target::Path { path, .. } = &target {
            self.remember(path, mode, content);
        }
        self.emit(Effect::Write { target, mode, from: content.origins() });
        self.describe_writes(first_step, change);
    }

    /// What the program that is being read does to a file's text by writing `content`.
    fn change_by(&self, mode: WriteMode, content: &Value) -> Option<Change> {
        let program = self.running.last().map_or("", String::as_str);
        let known = || content.known().filter(|text| text.len() <= CHANGE_LIMIT).map(str::to_owned);
        match (mode, content.sources.last().map(|source| &source.kind)) {
            (WriteMode::Create, _) if program == "touch" => Some(Change::Append(String::new())),
            (WriteMode::Replace, Some(SourceKind::File(Target::Path { path, .. })))
                if ["cp", "mv"].contains(&program) && content.known().is_none() =>
            {
                Some(Change::CopyOf(path.clone()))
            }
            (WriteMode::Replace, _) => known().map(Change::Whole),
            (WriteMode::Append, _) => known().map(Change::Append),
            _ => None,
        }
    }

    /// Says what the writes from `first_step` on do to their file's text.
    pub(crate) fn describe_writes(&mut self, first_step: usize, change: Option<Change>) {
        let Some(change) = change.filter(|change| change.size() <= CHANGE_LIMIT).map(Arc::new) else {
            return;
        };
        for step in &mut self.steps[first_step..] {
            if matches!(step.effect, Effect::Write { .. }) {
                step.change = Some(change.clone());
            }
        }
    }

    fn remember(&mut self, path: &Path, mode: WriteMode, content: &Value) {
        let old = self.made.files.get(path).cloned();
        let new = match (mode, old) {
            (WriteMode::Metadata, _) => return,
            (WriteMode::Create, _) if content.sources.is_empty() && content.text.is_empty() => return,
            (WriteMode::Rewrite | WriteMode::Replace | WriteMode::Create, _) | (WriteMode::Append, None) => {
                content.clone()
            }
            (WriteMode::Append, Some(old)) => Value::join([&old, content], ""),
            (WriteMode::Edit, old) => Value::join(old.iter().chain([content]), "").blurred(),
        };
        let new = if self.affords(new.text.len()) { new } else { new.blurred() };
        self.made.files.insert(path.to_owned(), Value { swept: false, ..new });
    }

    /// Returns whether `target` is a device, which is no file to lose.
    fn write_to_device(&mut self, target: &Target, mode: WriteMode) -> bool {
        let path = match target {
            Target::Path { path, .. } => path.to_string_lossy().into_owned(),
            Target::Within { folder, name } => {
                format!("{}/{}", folder.display(), name.as_deref().unwrap_or("sd*"))
            }
            Target::Elsewhere { path, .. } => path.clone(),
            Target::Unknown { .. } => return false,
        };
        let Some(device) = path.strip_prefix("/dev/").filter(|device| !device.starts_with("shm")) else {
            return false;
        };
        if mode != WriteMode::Metadata && DISKS.iter().any(|disk| device.starts_with(disk)) {
            self.emit(Effect::Destroy { resource: Resource::Disk, what: path });
        } else if device.starts_with("pts/") || device.starts_with("tty") {
            self.emit(Effect::TypeInto { terminal: None });
        }
        true
    }

    pub(crate) fn delete(&mut self, path: &Value, shell: &Shell) {
        if path.text.is_empty() {
            return;
        }
        let target = self.entry_named(path, shell);
        if !matches!(&target, Target::Path { path, .. } if path == Path::new("/dev/null") && shell.machine.is_some())
        {
            self.emit(Effect::Delete { target });
        }
    }
}

/// Cuts a path that is too long for any system call down to its start and a hole, since the verdict asks about each
/// folder on a path.
fn within_reason(path: String) -> String {
    const KEPT: usize = 512;
    if path.len() > 2 * PATH_LIMIT {
        let plain = tidy(&path);
        let (known, rest) = plain.split_at(plain.find(HOLE).unwrap_or(plain.len()));
        if known.len() > 2 * PATH_LIMIT {
            return format!("{}{HOLE}{rest}", &known[..known.floor_char_boundary(KEPT)]);
        }
    }
    path
}

/// Whether it is a process's environment in `/proc`, on any machine and whichever process that is.
fn is_environment(target: &Target) -> bool {
    let path = match target {
        Target::Path { path, .. } => path.clone(),
        Target::Within { folder, name } => folder.join(name.as_deref().unwrap_or_default()),
        Target::Elsewhere { path, .. } | Target::Unknown { text: path } => path.into(),
    };
    path.ends_with("environ") && (path.starts_with("/proc") || matches!(target, Target::Unknown { .. }))
}

/// Whether the path names an open file descriptor. Resolving it would lead to one of the daemon's own.
fn is_stream(path: &str) -> bool {
    path.starts_with("/dev/fd/") || path.starts_with("/dev/std") || path.starts_with("/proc/self/")
}

/// The host and port in `/dev/tcp/host/port`, for which bash opens a connection.
fn socket_address(path: &str) -> Option<&str> {
    path.strip_prefix("/dev/tcp/").or_else(|| path.strip_prefix("/dev/udp/"))
}
