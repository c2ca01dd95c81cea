//! Works out what connecting or disconnecting a host would change, and then changes it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use longhaul_hosts::{Adapter, HookCommand, adapter};
use longhaul_record::Host;

use crate::document::{BYTE_ORDER_MARK, Document};
use crate::hooks::{self, Touched};
use crate::notes::{Note, Notes};
use crate::{SetupError, files, tools};

/// Where this installation of Longhaul is, and whose it is.
#[derive(Debug, Clone)]
pub struct Installation {
    /// The person's home folder.
    pub home: PathBuf,
    pub shim: PathBuf,
    /// Longhaul's folder, when it is not in the usual place.
    pub longhaul_home: Option<PathBuf>,
    /// A private folder for notes on what setup created.
    pub records: PathBuf,
}

/// Changes that have not been made yet. It displays as a description of them.
#[derive(Debug)]
#[must_use]
pub struct Plan {
    edits: Vec<Edit>,
    /// The command being registered, or nothing for an uninstall.
    command: Option<HookCommand>,
    /// The notes as they will be afterwards.
    notes: Notes,
    warnings: Vec<String>,
}

#[derive(Debug)]
struct Edit {
    file: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<String>,
    touched: Touched,
    folders_to_remove: Vec<PathBuf>,
}

pub fn plan_setup(host: Host, installation: &Installation) -> Result<Plan, SetupError> {
    let adapter = adapter(host).ok_or(SetupError::UnsupportedHost(host))?;
    let command = hook_command(host, installation)?;
    let registrations = adapter.registrations(&command);
    let file = settings_file(adapter, installation);
    let before = files::read(&file)?;
    let (mut document, blank) = open(&file, before.as_deref())?;
    if let Some((line, problem)) = hooks::obstacle(&document, &registrations) {
        return Err(SetupError::Unparsable { file, line, problem });
    }

    let mut notes = Notes::load(&installation.records, host);
    let note = notes.by_settings_file.entry(file.clone()).or_default();
    if !hooks::holds_ours(&document, host) {
        let made_folders = files::missing_folders(&file);
        *note = Note { made_file: before.is_none(), made_folders, blank, ..Note::default() };
    }
    let touched = hooks::register(&mut document, host, &registrations, &mut note.empties);

    let reasons = adapter.why_hooks_are_off(&document.value_at(&[]));
    let warn = |reason| format!("{host} will run no hook until you mend `{}`: {reason}", file.display());
    let warnings = reasons.into_iter().map(warn).collect();
    let mut edits = Vec::new();
    if !touched.added.is_empty() || !touched.updated.is_empty() {
        edits.push(Edit {
            file,
            before,
            after: Some(document.into_text()),
            touched,
            folders_to_remove: Vec::new(),
        });
    }
    edits.extend(tool_server_edit(tool_servers_file(adapter, installation), &command, &mut notes)?);
    Ok(Plan { edits, command: Some(command), notes, warnings })
}

fn tool_server_edit(
    file: PathBuf,
    command: &HookCommand,
    notes: &mut Notes,
) -> Result<Option<Edit>, SetupError> {
    let before = files::read(&file)?;
    let (mut document, blank) = open(&file, before.as_deref())?;
    if let Some((line, problem)) = tools::obstacle(&document) {
        return Err(SetupError::Unparsable { file, line, problem });
    }
    let note = notes.by_settings_file.entry(file.clone()).or_default();
    if !tools::holds_ours(&document) {
        *note = Note { made_file: before.is_none(), blank, ..Note::default() };
    }
    let touched = tools::register(&mut document, command, &mut note.empties);
    Ok(touched.tool_server.then(|| Edit {
        file,
        before,
        after: Some(document.into_text()),
        touched,
        folders_to_remove: Vec::new(),
    }))
}

/// Covers every file that setup has written, even if the host's settings folder has moved since.
pub fn plan_uninstall(host: Host, installation: &Installation) -> Result<Plan, SetupError> {
    let adapter = adapter(host).ok_or(SetupError::UnsupportedHost(host))?;
    let mut notes = Notes::load(&installation.records, host);
    let mut settings_files: BTreeSet<_> = notes.by_settings_file.keys().cloned().collect();
    settings_files.extend([settings_file(adapter, installation), tool_servers_file(adapter, installation)]);

    let mut edits = Vec::new();
    for file in settings_files {
        let note = notes.by_settings_file.remove(&file).unwrap_or_default();
        let before = files::read(&file)?;
        let (mut document, _) = open(&file, before.as_deref())?;
        let tool_server = tools::unregister(&mut document, &note.empties).tool_server;
        let touched = Touched { tool_server, ..hooks::unregister(&mut document, host, &note.empties) };
        if touched.removed.is_empty() && !tool_server {
            continue;
        }
        let after = match (document.is_empty_container(&[]), note.blank) {
            (true, _) if note.made_file => None,
            (true, Some(blank)) => Some(blank),
            _ => Some(document.into_text()),
        };
        edits.push(Edit { file, before, after, touched, folders_to_remove: note.made_folders });
    }
    Ok(Plan { edits, command: None, notes, warnings: Vec::new() })
}

/// Whether the host's settings send every event to this installation, and would be obeyed.
pub fn is_connected(host: Host, installation: &Installation) -> bool {
    plan_setup(host, installation)
        .is_ok_and(|plan| plan.edits.iter().all(|edit| edit.touched.tool_server) && plan.warnings.is_empty())
}

impl Plan {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    /// The person's own settings that keep hooks from running. Even an empty plan can have some.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn apply(&self) -> Result<(), SetupError> {
        for edit in &self.edits {
            if files::read(&edit.file)? != edit.before {
                return Err(SetupError::ChangedMeanwhile(edit.file.clone()));
            }
        }
        // Whenever hooks are in a file, the notes on it are on disk.
        if self.command.is_some() && !self.is_empty() {
            self.notes.save()?;
        }
        self.edits.iter().try_for_each(Edit::apply)?;
        if self.command.is_none() {
            self.notes.save()?;
        }
        Ok(())
    }
}

impl Edit {
    fn apply(&self) -> Result<(), SetupError> {
        if let Some(text) = &self.after {
            return files::write(&self.file, text.as_bytes());
        }
        files::remove(&self.file)?;
        for folder in &self.folders_to_remove {
            // A folder that the host has filled since is not ours to remove, and this then fails.
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const EVENTS_PER_LINE: usize = 4;
        let mut lines = Vec::new();
        for Edit { file, before, after, touched, .. } in &self.edits {
            lines.push(match (before, after) {
                (None, _) => format!("Create {}", file.display()),
                (_, None) => format!("Delete {}, which setup created", file.display()),
                _ => format!("Change {}, keeping every other setting", file.display()),
            });
            for (verb, events) in
                [("add", &touched.added), ("update", &touched.updated), ("remove", &touched.removed)]
            {
                let rows: Vec<_> = events.chunks(EVENTS_PER_LINE).map(|row| row.join(", ")).collect();
                if !rows.is_empty() {
                    lines.push(format!("  {verb} Longhaul's hook on\n    {}", rows.join(",\n    ")));
                }
            }
            match (&self.command, touched.tool_server) {
                (Some(_), true) => lines.push(
                    "  add the tool server `longhaul`, with which the agent can keep a rule of yours".into(),
                ),
                (None, true) => lines.push("  remove the tool server `longhaul`".into()),
                (command, false) => {
                    lines.extend(command.iter().map(|command| format!("  each runs {command}")))
                }
            }
        }
        if self.is_empty() {
            lines.push("Nothing to change".to_owned());
        }
        lines.extend(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        out.write_str(&lines.join("\n"))
    }
}

fn hook_command(host: Host, installation: &Installation) -> Result<HookCommand, SetupError> {
    let Installation { shim, longhaul_home, .. } = installation;
    // A hook runs in whatever folder the agent is in.
    match longhaul_home.iter().chain([shim]).find(|path| !path.is_absolute() || path.to_str().is_none()) {
        Some(path) => Err(SetupError::UnusablePath(path.clone())),
        None => Ok(HookCommand { shim: shim.clone(), host, longhaul_home: longhaul_home.clone() }),
    }
}

fn settings_file(adapter: &dyn Adapter, installation: &Installation) -> PathBuf {
    adapter.settings_file(&installation.home, moved_to(adapter, installation).as_deref())
}

fn tool_servers_file(adapter: &dyn Adapter, installation: &Installation) -> PathBuf {
    adapter.tool_servers_file(&installation.home, moved_to(adapter, installation).as_deref())
}

/// Where the person has moved the host's settings, if they have.
fn moved_to(adapter: &dyn Adapter, installation: &Installation) -> Option<PathBuf> {
    // This process's variables say nothing about any home but its own.
    let own_home = env::home_dir().is_some_and(|home| home == installation.home);
    let moved_to = env::var_os(adapter.settings_folder_variable()).filter(|_| own_home);
    moved_to.and_then(|folder| std::path::absolute(folder).ok())
}

/// The settings, and their text if it is only white space.
///
/// Comments and trailing commas are refused, because the host would ignore such a file and our hooks with it.
fn open(file: &Path, bytes: Option<&[u8]>) -> Result<(Document, Option<String>), SetupError> {
    let unparsable = |line, problem| SetupError::Unparsable { file: file.to_owned(), line, problem };
    let text = String::from_utf8(bytes.unwrap_or_default().to_vec()).map_err(|error| {
        let valid = error.as_bytes().iter().take(error.utf8_error().valid_up_to());
        unparsable(valid.filter(|byte| **byte == b'\n').count() + 1, "the text is not UTF-8".to_owned())
    })?;
    let blank = text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty().then(|| text.clone());
    let document =
        Document::parse(if blank.is_some() { "{}\n".to_owned() } else { text }).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            unparsable(error.line(), format!("not plain JSON at column {} ({cause})", error.column()))
        })?;
    Ok((document, blank))
}
