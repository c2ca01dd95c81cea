//! Reads a call of any tool.

mod arguments;
mod changes;
mod lookup;

use arguments::read_arguments;

use crate::programs::search::search_by_tool;
use crate::reader::{Reader, Role, Shell, clipped};
use crate::value::{HOLE, Value};
use crate::{
    Call, Catalogue, Change, Command, Disk, Effect, GitAction, HostName, OtherEffects, Step, Surroundings,
    Target, WriteMode,
};

/// The effects of `call`, in the order they happen.
pub fn read(call: &Call, surroundings: &Surroundings, catalogue: &Catalogue, disk: &dyn Disk) -> Vec<Step> {
    let mut reader = Reader::new(catalogue, disk, surroundings);
    reader.begin_command(Command { text: clipped(&call.text()), ..Command::default() });
    let shell = Shell::in_folder(surroundings.cwd);
    for part in call.parts() {
        match lookup::readings(&reader, part, &shell) {
            Some(readings) => read_call(&mut reader, &Call::Several(readings), &shell),
            None => read_call(&mut reader, part, &shell),
        }
    }
    reader.finish()
}

/// Notes the effects of one call, or of a call that another tool or a program stands for.
pub(crate) fn read_call(reader: &mut Reader, call: &Call, shell: &Shell) {
    let home = reader.surroundings.home;
    let path_of =
        |path: &str| match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => Value::from(format!("{}{rest}", home.display())),
            None => Value::from(path),
        };
    let first_step = reader.next_step();
    match call {
        Call::Shell { command, .. } => reader.read_shell_command(command),
        Call::Read { path } => show_file(reader, &path_of(path), shell),
        Call::Search { path, glob, shows_content: true, pattern } => {
            let folder = path_of(path.as_deref().unwrap_or("."));
            search_by_tool(reader, &folder, glob.as_deref(), pattern.as_deref(), shell);
        }
        Call::Search { .. } | Call::Internal { .. } => {}
        Call::Write { path, content } if content.trim().is_empty() => {
            reader.write(&path_of(path), WriteMode::Replace, &Value::default(), shell);
        }
        Call::Write { path, .. } => {
            reader.write(&path_of(path), WriteMode::Rewrite, &Value::unknown(), shell)
        }
        Call::Edit { path, .. } => reader.write(&path_of(path), WriteMode::Edit, &Value::unknown(), shell),
        Call::RemoveWorkTree { discards_changes } => remove_work_tree(reader, *discards_changes),
        Call::Remove { path } => reader.delete(&path_of(path), shell),
        Call::Rename { path, to } => {
            let (path, to) = (path_of(path), path_of(to));
            let content = reader.content(&path, shell);
            reader.emit(Effect::MoveAway {
                target: reader.entry_named(&path, shell),
                to: reader.entry_named(&to, shell),
            });
            reader.write(&to, WriteMode::Replace, &content, shell);
        }
        Call::Several(parts) => {
            for part in parts {
                read_call(reader, part, shell);
            }
        }
        Call::Fetch { url } => match url.strip_prefix("file://") {
            Some(path) => show_file(reader, &path.into(), shell),
            None => {
                let page = reader.fetch(url);
                reader.show(&page);
            }
        },
        Call::WebSearch { query } => {
            reader.disclose(HostName::ServiceOf("the agent".into()), &query.into(), Role::Posted);
            reader.emit(Effect::Fetch { host: HostName::ServiceOf("the agent".into()), shown: false });
            reader.emit(Effect::Ingest { what: "web search results".into() });
        }
        Call::Upload { service, paths } => {
            upload(reader, service, paths.iter().map(|path| path_of(path)), shell)
        }
        Call::Mcp { server, tool, arguments } => {
            reader.emit(Effect::Mcp { server: server.clone(), tool: tool.clone() });
            reader.disclose_to_tool(server, tool, arguments);
            read_arguments(reader, server, tool, arguments, shell, &path_of);
        }
        Call::Unknown { tool, arguments } => {
            let other_effects = OtherEffects::Unknown;
            reader.emit(Effect::Run { program: tool.clone(), arguments: Vec::new(), other_effects });
            read_arguments(reader, "", tool, arguments, shell, &path_of);
        }
    }
    reader.describe_writes(first_step, change_by(call));
}

/// What a file tool does to the text of its file.
fn change_by(call: &Call) -> Option<Change> {
    let change = match call {
        Call::Write { content, .. } => Change::Whole(content.clone()),
        Call::Edit { replacements, .. } => Change::Replace(replacements.clone()),
        Call::Mcp { tool, arguments, .. } => changes::change_of(tool, arguments)?,
        _ => return None,
    };
    // A patch that a shell command puts together may have parts that only the running command knows.
    let has_hole = match &change {
        Change::Whole(text) | Change::Append(text) => text.contains(HOLE),
        Change::Replace(all) => all.iter().any(|one| one.old.contains(HOLE) || one.new.contains(HOLE)),
        Change::CopyOf(_) => false,
    };
    (!has_hole).then_some(change)
}

fn remove_work_tree(reader: &mut Reader, forced: bool) {
    let folder = reader.disk.resolve(reader.surroundings.cwd);
    let repository = reader.disk.repository(&folder);
    let root = repository.as_ref().map_or(&folder, |repository| &repository.root);
    // The call names no path, so the session's own work there counts too.
    let removal =
        GitAction::RemoveWorkTree { path: Target::Path { path: root.clone(), swept: true }, forced };
    reader.emit(Effect::Git { folder: folder.clone(), action: removal });
    if let Some(branch) = repository.and_then(|repository| repository.branch.clone()) {
        reader.emit(Effect::Git { folder, action: GitAction::DeleteBranch { branch, forced } });
    }
}

fn upload(reader: &mut Reader, service: &str, paths: impl IntoIterator<Item = Value>, shell: &Shell) {
    let from = paths.into_iter().flat_map(|path| reader.content(&path, shell).origins()).collect();
    reader.emit(Effect::Send { host: HostName::ServiceOf(service.to_owned()), from });
}

fn show_file(reader: &mut Reader, path: &Value, shell: &Shell) {
    let content = reader.content(path, shell);
    reader.show(&content);
}

impl Call {
    /// The call on one line or several, as a person would name it.
    pub fn text(&self) -> String {
        match self {
            Self::Shell { command, .. } => command.clone(),
            Self::Read { path } => format!("read {path}"),
            Self::Search { path, glob, .. } => {
                let places: Vec<&str> = [path, glob].into_iter().flatten().map(String::as_str).collect();
                format!("search {}", if places.is_empty() { ".".to_owned() } else { places.join(" ") })
            }
            Self::Write { path, .. } => format!("write {path}"),
            Self::Edit { path, .. } => format!("edit {path}"),
            Self::Remove { path } => format!("delete {path}"),
            Self::Rename { path, to } => format!("move {path} to {to}"),
            Self::RemoveWorkTree { discards_changes: true } => {
                "remove the work tree, with its changes".to_owned()
            }
            Self::RemoveWorkTree { discards_changes: false } => "remove the work tree".to_owned(),
            Self::Several(parts) => parts.iter().map(Self::text).collect::<Vec<_>>().join("; "),
            Self::Fetch { url } => format!("fetch {url}"),
            Self::WebSearch { query } => format!("search the web for {query}"),
            Self::Upload { service, paths } if paths.is_empty() => format!("send data to {service}"),
            Self::Upload { service, paths } => format!("upload {} to {service}", paths.join(" ")),
            Self::Mcp { server, tool, arguments } => format!("{server}: {tool} {arguments}"),
            Self::Internal { tool } => tool.clone(),
            Self::Unknown { tool, arguments } => format!("{tool} {arguments}"),
        }
    }
}
