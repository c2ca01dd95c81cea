//! Works out what connecting or disconnecting a host would change.

use std::path::{Path, PathBuf};

use longhaul_hosts::{HookCommand, Registration, SetupItem, TomlTable, adapter};
use longhaul_record::Host;
use serde_json::Value;

use crate::document::{BYTE_ORDER_MARK, Document};
use crate::error::LineError;
use crate::notes::{Note, Notes};
use crate::{Installation, SetupError, SetupPlan, extension, files, hooks, tables, tool_server};

/// Whether a host's settings connect it to this installation.
#[derive(Debug)]
pub enum Connection {
    /// They are just as `setup` would write them.
    Whole,
    /// It has not been connected.
    Absent,
    /// It was connected, and these files are no longer as `setup` would write them.
    Altered(Vec<PathBuf>),
    /// It was connected, and one of its files cannot be read or parsed.
    Unreadable(SetupError),
}

/// Compares a host's settings with what `setup` would write.
pub fn connection(host: Host, installation: &Installation) -> Connection {
    let was_connected = installation.connected_at(host).is_some();
    let has_our_parts = || plan_uninstall(host, installation).is_ok_and(|plan| !plan.is_empty());
    if !was_connected && !has_our_parts() {
        return Connection::Absent;
    }
    match plan_setup(host, installation) {
        Ok(plan) if plan.is_empty() => Connection::Whole,
        Ok(plan) => Connection::Altered(plan.changes.into_iter().map(|change| change.file).collect()),
        Err(error) if was_connected => Connection::Unreadable(error),
        Err(_) => Connection::Absent,
    }
}

/// Plans the changes that connect a host. The plan is empty if it is connected already.
pub fn plan_setup(host: Host, installation: &Installation) -> Result<SetupPlan, SetupError> {
    let command = installation.hook_command(host)?;
    let mut plan = SetupPlan::new(Notes::load(&installation.folders, host.name()));
    let mut hooks_written = (PathBuf::new(), Value::Null);
    for item in adapter(host).setup_items(&installation.settings_folder(host), &command) {
        match item {
            SetupItem::Hooks { file, registrations, allows_byte_order_mark } => {
                let settings = plan.add_hooks(&file, &command, &registrations, allows_byte_order_mark)?;
                hooks_written = (file, settings);
            }
            SetupItem::ToolServer { file } => plan.add_tool_server(&file, &command)?,
            SetupItem::Tables { file, purpose, tables } => {
                plan.add_tables(&file, purpose, &tables(&hooks_written.0, &hooks_written.1, &command))?
            }
            SetupItem::File { file, content } => plan.replace_own_file(&file, Some(content))?,
            SetupItem::Extension { folder } => {
                for (name, content) in extension::files(&command) {
                    plan.replace_own_file(&folder.join(name), Some(content))?;
                }
            }
        }
    }
    Ok(plan)
}

/// Plans the changes that disconnect a host.
///
/// It covers every file that setup has written, even if the host's settings folder has moved since or the notes are
/// lost.
pub fn plan_uninstall(host: Host, installation: &Installation) -> Result<SetupPlan, SetupError> {
    let command = installation.hook_command(host)?;
    let mut plan = SetupPlan::new(Notes::load(&installation.folders, host.name()));
    let mut hooks_file = PathBuf::new();
    // The notes may be lost, so they are first filled in with what a setup would write today.
    for item in adapter(host).setup_items(&installation.settings_folder(host), &command) {
        let notes = &mut plan.notes.by_file;
        match item {
            SetupItem::Hooks { file, .. } => {
                hooks_file.clone_from(&file);
                notes.entry(file).or_default();
            }
            SetupItem::ToolServer { file } => _ = notes.entry(file).or_default(),
            SetupItem::Tables { file, tables, .. } => {
                let document = files::read(&hooks_file)?.and_then(|text| Document::parse(text).ok());
                let settings = document.map(|document| document.value_at(&[]));
                let ours = tables(&hooks_file, &settings.unwrap_or_default(), &command);
                notes.entry(file).or_default().tables.extend(ours.into_iter().map(|table| table.path));
            }
            SetupItem::File { file, .. } => notes.entry(file).or_default().is_all_ours = true,
            SetupItem::Extension { folder } => {
                for (name, _) in extension::files(&command) {
                    notes.entry(folder.join(name)).or_default().is_all_ours = true;
                }
            }
        }
    }
    for (file, note) in plan.notes.by_file.clone() {
        // A file that cannot be parsed is in the way only if something of ours may be in it.
        let before = files::read(&file)?.filter(|text| {
            note.is_all_ours || text.contains("longhaul") || tables::holds_any(text, &note.tables)
        });
        match before {
            None => {}
            Some(_) if note.is_all_ours => plan.replace_own_file(&file, None)?,
            Some(before) if note.tables.is_empty() => plan.remove_from_json(&file, before, host, &note)?,
            Some(before) => plan.remove_tables(&file, before, &note)?,
        }
    }
    plan.notes.by_file.clear();
    Ok(plan)
}

fn unparsable(file: &Path) -> impl Fn(LineError) -> SetupError {
    |(line, problem)| SetupError::Unparsable { file: file.to_owned(), line, problem }
}

impl SetupPlan {
    /// Plans our hooks in a JSON file, and returns the settings as they will then be.
    fn add_hooks(
        &mut self,
        file: &Path,
        command: &HookCommand,
        registrations: &[Registration],
        allows_mark: bool,
    ) -> Result<Value, SetupError> {
        let before = files::read(file)?;
        let (mut document, blank) = open(file, before.as_deref())?;
        hooks::check(&document, registrations).map_err(unparsable(file))?;
        let note = self.note_on(file, before.as_deref(), hooks::holds_ours(&document, command.host));
        note.blank = note.blank.take().or(blank);
        let mut details =
            hooks::register(&mut document, command.host, registrations, &mut note.empties).described();
        details.push(format!("each runs {command}"));
        let (settings, mut after) = (document.value_at(&[]), document.into_text());
        if !allows_mark && after.starts_with(BYTE_ORDER_MARK) {
            after.remove(0);
            note.lost_byte_order_mark = true;
            details.push("drop its byte order mark, with which the host would ignore it".to_owned());
        }
        self.change(file, before, Some(after), details);
        Ok(settings)
    }

    fn add_tool_server(&mut self, file: &Path, command: &HookCommand) -> Result<(), SetupError> {
        let before = files::read(file)?;
        let (mut document, blank) = open(file, before.as_deref())?;
        tool_server::check(&document).map_err(unparsable(file))?;
        let note = self.note_on(file, before.as_deref(), tool_server::holds_ours(&document));
        note.blank = note.blank.take().or(blank);
        tool_server::register(&mut document, command, &mut note.empties);
        let detail = "add the MCP server `longhaul`, with which the agent keeps rules and recalls its past";
        self.change(file, before, Some(document.into_text()), vec![detail.to_owned()]);
        Ok(())
    }

    fn add_tables(&mut self, file: &Path, purpose: &str, wanted: &[TomlTable]) -> Result<(), SetupError> {
        let before = files::read(file)?;
        let text = before.as_deref().unwrap_or_default();
        let paths: Vec<_> = wanted.iter().map(|table| table.path.clone()).collect();
        let note = self.note_on(file, before.as_deref(), tables::holds_any(text, &paths));
        note.lacked_line_end |= !text.trim_start_matches(BYTE_ORDER_MARK).is_empty()
            && !text.ends_with('\n')
            && note.tables.is_empty();
        note.tables.clone_from(&paths);
        let after = tables::with(text, wanted).map_err(unparsable(file))?;
        self.change(file, before, Some(after), vec![format!("add {purpose}")]);
        Ok(())
    }

    fn remove_from_json(
        &mut self,
        file: &Path,
        before: String,
        host: Host,
        note: &Note,
    ) -> Result<(), SetupError> {
        let (mut document, _) = open(file, Some(&before))?;
        let mut details = Vec::new();
        if tool_server::holds_ours(&document) {
            tool_server::unregister(&mut document, &note.empties);
            details.push("remove the MCP server `longhaul`".to_owned());
        }
        details.extend(hooks::unregister(&mut document, host, &note.empties).described());
        let mark = if note.lost_byte_order_mark { BYTE_ORDER_MARK.to_string() } else { String::new() };
        let after = match (document.is_empty_container(&[]), &note.blank) {
            _ if details.is_empty() => return Ok(()),
            (true, _) if note.made_file => None,
            (true, Some(blank)) => Some(blank.clone()),
            _ => Some(mark + &document.into_text()),
        };
        self.change(file, Some(before), after, details);
        Ok(())
    }

    fn remove_tables(&mut self, file: &Path, before: String, note: &Note) -> Result<(), SetupError> {
        let mut after = tables::without(&before, &note.tables).map_err(unparsable(file))?;
        if note.lacked_line_end && after != before && after.ends_with('\n') {
            after.truncate(after[..after.len() - 1].trim_end_matches('\r').len());
        }
        let after = Some(after).filter(|after| !(note.made_file && after.trim().is_empty()));
        self.change(file, Some(before), after, vec!["remove Longhaul's tables".to_owned()]);
        Ok(())
    }
}

/// Parses JSON settings. A missing or blank file reads as `{}`, and its text is returned too, for uninstall to restore.
///
/// Comments and trailing commas are refused, because the host would ignore such a file and our hooks with it.
fn open(file: &Path, text: Option<&str>) -> Result<(Document, Option<String>), SetupError> {
    let text = text.unwrap_or_default();
    let blank = text.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty().then(|| text.to_owned());
    let document =
        Document::parse(if blank.is_some() { "{}\n" } else { text }.to_owned()).map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            unparsable(file)((error.line(), format!("not plain JSON at column {} ({cause})", error.column())))
        })?;
    Ok((document, blank))
}
