//! The library calls that have an effect.

use super::expression::Items;
use super::{Script, Thing};
use crate::queries::Language;
use crate::value::{HOLE, Value};
use crate::{Effect, Resource, WriteMode};

const FILE_HANDLE: &str = "file for writing";
const HTTP_LIBRARIES: [&str; 8] =
    ["requests", "httpx", "urllib", "axios", "http", "aiohttp", "session", "got"];

impl Script<'_, '_, '_> {
    pub(super) fn call(&mut self, name: &str, receiver: &Thing, items: &Items) -> Thing {
        let (owner, function) = name.rsplit_once('.').unwrap_or(("", name));
        if let Some(built) = self.build(function, receiver, items) {
            return built;
        }
        let handled = self
            .file_call(owner, function, receiver, items)
            .or_else(|| self.process_call(owner, function, items));
        if let Some(result) = handled.or_else(|| self.network_call(owner, function, items)) {
            return result;
        }
        let everything = Thing::made_from(items.all().chain([receiver]));
        let destruction = match function {
            "print" | "pprint" | "log" | "error" | "table" | "dir" => {
                self.printed.absorb(&everything.values[0]);
                None
            }
            "write" | "dump" if owner.contains("std") || items.at(1).name.contains("std") => {
                self.printed.absorb(&everything.values[0]);
                None
            }
            "exec" | "eval" | "Function" if owner.is_empty() => {
                self.process.reader.note_code(&everything.values[0]);
                None
            }
            "len" | "keys" | "bool" | "exists" | "sha256" | "md5" => {
                return Thing::of(everything.values[0].digested());
            }
            "b64decode" | "atob" | "fromhex" => {
                return Thing::made_from([
                    &everything,
                    &Thing::of(self.process.output_of(crate::value::SourceKind::Decoded)),
                ]);
            }
            "execute" | "executescript" | "query" | "exec" | "run" | "raw" | "text" | "$executeRawUnsafe" => {
                Language::Sql.destruction_in(&items.at(0).texts()[0].text)
            }
            _ => Language::Mongo
                .destruction_in(&format!(".{name}({})", if items.all().all(is_empty) { "" } else { "x" })),
        };
        if let Some(what) = destruction.filter(|_| !self.uses_memory_database) {
            self.process
                .emit(Effect::Destroy { resource: Resource::Database, what: what.replace(HOLE, "…") });
        }
        Thing { name: name.to_owned(), ..everything }
    }

    fn file_call(&mut self, owner: &str, function: &str, receiver: &Thing, items: &Items) -> Option<Thing> {
        let is_library = ["os", "shutil", "fs", "promises", "fsp", "fs-extra", "Deno", ""]
            .contains(&owner.rsplit('.').next()?)
            && receiver.values.iter().all(|value| value.text.chars().eq([HOLE]));
        let is_library = is_library && (!owner.is_empty() || receiver.values.is_empty());
        let (path, next) =
            if is_library { (items.at(0), items.at(1)) } else { (receiver.clone(), items.at(0)) };
        let data = Thing::made_from([&next]).values.swap_remove(0);
        match function.trim_end_matches("Sync") {
            "remove" | "rm" | "removedirs" if !is_library || owner.is_empty() && function == "remove" => {
                return None;
            }
            "rmdir" if !next.name.contains("recursive") => {}
            "rmtree" | "remove" | "unlink" | "rm" | "rmdir" | "rimraf" | "emptyDir" => {
                path.texts().iter().for_each(|path| self.process.delete(path))
            }
            "open" if is_library || items.positional.len() < 2 => {
                let mode = items
                    .named("mode")
                    .unwrap_or(&next)
                    .values
                    .first()
                    .map(|mode| mode.text.clone())
                    .unwrap_or_default();
                if !mode.contains(['w', 'a', 'x', '+']) {
                    return Some(self.read_files(&path));
                }
                self.write_files(
                    &path,
                    if mode.contains('w') { WriteMode::Replace } else { WriteMode::Append },
                    &Value::unknown(),
                );
                return Some(Thing { name: FILE_HANDLE.into(), ..path });
            }
            "write" if owner == FILE_HANDLE => self.write_files(&path, WriteMode::Append, &data),
            "read_text" | "read_bytes" | "readFile" | "readTextFile" | "createReadStream" => {
                return Some(self.read_files(&path));
            }
            "dotenv_values" => {
                return Some(self.read_files(&if items.positional.is_empty() {
                    Thing::of(".env")
                } else {
                    items.at(0)
                }));
            }
            "write_text" | "write_bytes" | "writeFile" | "createWriteStream" | "truncate" => {
                self.write_files(&path, WriteMode::Replace, &data)
            }
            "connect" if owner == "sqlite3" && !self.uses_memory_database => {
                self.write_files(&items.at(0), WriteMode::Metadata, &data);
            }
            "appendFile" => self.write_files(&path, WriteMode::Append, &data),
            "chdir" => self.process.shell = self.process.shell.moved_to(&items.at(0).texts()[0].text),
            "replace" if owner != "os" => return None,
            "move" | "rename" | "replace" | "copy" | "copy2" | "copyfile" | "copyFile" | "copytree"
            | "cp"
                if !next.values.is_empty() && (is_library || function == "rename") =>
            {
                let program = if function.starts_with('c') { "cp" } else { "mv" };
                for source in path.texts().into_iter().filter(|source| !source.text.starts_with(HOLE)) {
                    self.process.start(
                        &[program.into(), "--".into(), source, next.texts().swap_remove(0)],
                        &self.process.shell.clone(),
                        &Value::default(),
                    );
                }
            }
            _ => return None,
        }
        Some(Thing::default())
    }

    fn read_files(&mut self, paths: &Thing) -> Thing {
        let named: Vec<_> = paths.texts().into_iter().filter(|path| !path.text.starts_with(HOLE)).collect();
        let content = if named.is_empty() { Value::unknown() } else { self.process.contents(&named) };
        self.files_read.extend(named.into_iter().map(|path| path.text));
        Thing::of(content.blurred())
    }

    /// A file that the script has read before is being edited, however the new text was made.
    fn write_files(&mut self, paths: &Thing, mode: WriteMode, data: &Value) {
        for path in paths.texts().iter().filter(|path| !path.text.starts_with(HOLE)) {
            let was_read = self.files_read.contains(&path.text);
            self.process.write(
                path,
                if was_read && mode == WriteMode::Replace { WriteMode::Edit } else { mode },
                data,
            );
        }
    }

    fn process_call(&mut self, owner: &str, function: &str, items: &Items) -> Option<Thing> {
        let starts = match function {
            "system" | "popen" | "execvp" => owner == "os",
            "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput" => {
                owner.ends_with("subprocess")
            }
            "exec" | "spawn" => owner.ends_with("child_process"),
            "execSync" | "spawnSync" | "execFile" | "execFileSync" => true,
            _ => false,
        };
        if !starts {
            return None;
        }
        let command = items.named("args").cloned().unwrap_or_else(|| items.at(0));
        let shell = items.named("cwd").map_or(self.process.shell.clone(), |folder| {
            self.process.shell.moved_to(&folder.texts()[0].text)
        });
        let mut output = Value::unknown();
        if command.is_list || items.at(1).is_list {
            let rest = Some(items.at(1)).filter(|rest| rest.is_list).unwrap_or_default();
            output.absorb(&self.process.start(
                &[command.texts(), rest.values].concat(),
                &shell,
                &Value::default(),
            ));
        } else {
            command
                .texts()
                .iter()
                .for_each(|code| output.absorb(&self.process.run_code(code, &shell, &Value::default())));
        }
        if ["system", "run", "call", "check_call"].contains(&function)
            && items.named("capture_output").is_none()
        {
            self.printed.absorb(&output);
        }
        Some(Thing::of(output))
    }

    fn network_call(&mut self, owner: &str, function: &str, items: &Items) -> Option<Thing> {
        let address = items.named("url").cloned().unwrap_or_else(|| items.at(0));
        let is_address =
            address.values.iter().any(|value| value.text.starts_with("http") && value.text.contains("://"));
        let is_library = HTTP_LIBRARIES.iter().any(|library| owner.starts_with(library));
        let sends = match function {
            "post" | "put" | "patch" if is_address || is_library => true,
            "get" | "request" | "delete" if is_address || is_library && owner != "session" => false,
            "fetch" | "urlopen" | "urlretrieve" | "Request" => {
                items.named("data").is_some()
                    || items.at(1).name.contains("body")
                    || function != "fetch" && function != "urlretrieve" && items.positional.len() > 1
            }
            _ => return None,
        };
        let unnamed = items
            .positional
            .iter()
            .chain(items.named.iter().filter(|(key, _)| key != "headers").map(|(_, thing)| thing));
        let data = Thing::made_from(unnamed).values.swap_remove(0);
        let mut answer = Value::unknown();
        for address in address.texts() {
            if sends
                || data
                    .sources
                    .iter()
                    .any(|source| !source.kind.is_from_outside() && source.kind.origin().is_some())
            {
                self.process.reader.send(&address.text, &data);
            }
            answer.absorb(&self.process.reader.fetch(&address.text));
        }
        if function == "urlretrieve" {
            self.write_files(&items.at(1), WriteMode::Replace, &answer);
        }
        Some(if function == "Request" { address } else { Thing::of(answer) })
    }
}

/// Whether an argument is `{}`.
fn is_empty(thing: &Thing) -> bool {
    thing.name.is_empty() && thing.values.iter().all(|value| value.text.chars().eq([HOLE]))
}
