//! The library calls that load secrets, print a file without `print`, or make something public.

use super::Script;
use super::calls::Call;
use super::symbolic::{Kind, Symbolic};
use crate::destruction::Phrase;
use crate::exposure;
use crate::value::{SourceKind, Value};

impl Script<'_, '_, '_> {
    pub(super) fn secret_call(&mut self, call: &Call) -> Option<Symbolic> {
        let is_screen =
            |val: &Symbolic| [".stdout", ".stderr"].iter().any(|stream| val.name.contains(stream));
        // The project's own scripts load their settings to use them, and are not held to what they might print.
        if self.is_stored() {
            return None;
        }
        let value = match (call.owner.as_str(), call.function.as_str()) {
            (_, "pipe" | "pipeTo") if is_screen(&call.at(0)) => {
                let content = self.data([&call.receiver]);
                self.printed.absorb(&content);
                return Some(Symbolic::default());
            }
            (_, "copyfileobj") | ("Bun", "write") if call.positional.iter().any(is_screen) => {
                let content = self.data(&call.positional);
                self.printed.absorb(&content);
                return Some(Symbolic::default());
            }
            ("Object", "keys") if !matches!(call.at(0).kind, Kind::Object(_) | Kind::List(_)) => {
                self.data(&call.positional).digested()
            }
            // Going through a dictionary gives its names.
            ("", "list" | "sorted" | "set" | "tuple") if call.at(0).name == "os.environ" => Value::unknown(),
            (_, "dotenv_values") => {
                let path = call.positional.first().or(call.named("dotenv_path"));
                let content = self.process.content(&path.map_or_else(|| ".env".into(), Symbolic::text));
                // It is used as the environment is: by name, or as a whole.
                return Some(Symbolic { name: "os.environ".into(), ..Symbolic::of(content.blurred()) });
            }
            (_, "readFile")
                if call.positional.len() > 1 && matches!(call.positional.last()?.kind, Kind::Function(_)) =>
            {
                let content = Symbolic::of(self.process.content(&call.at(0).text()).blurred());
                return Some(self.call_with(call.positional.last()?, vec![Symbolic::default(), content]));
            }
            (_, "then") if call.positional.len() == 1 && !self.data([&call.receiver]).sources.is_empty() => {
                return Some(self.call_with(&call.at(0), vec![call.receiver.clone()]));
            }
            ("configparser", "ConfigParser" | "RawConfigParser") => {
                let parser = Kind::Object(self.heap.add_below(None)).into();
                return Some(Symbolic { name: "ConfigParser()".into(), ..parser });
            }
            ("ConfigParser()", "read") => {
                let Kind::Object(parser) = call.receiver.kind else { return None };
                let content = self.process.content(&call.at(0).text());
                self.heap.objects[parser].data.absorb(&content);
                Value::unknown()
            }
            ("ConfigParser()", "sections" | "options" | "has_section" | "has_option") => Value::unknown(),
            ("dotenv" | "@dotenvx.dotenvx", "config") => {
                let path = self.setting(call, "path").unwrap_or_else(|| Symbolic::of(".env"));
                self.process.content(&path.text()).blurred()
            }
            ("dotenv", "get_key") => self.process.reader.unknown_variable(&call.at(1).text().text),
            ("decouple", "config") => self.process.reader.unknown_variable(&call.at(0).text().text),
            ("Deno.env", "toObject") => self.process.output_of(SourceKind::Environment),
            ("keyring", "get_password")
            | ("keytar", "getPassword")
            | (_, "get_secret_value" | "access_secret_version") => {
                self.process.output_of(SourceKind::SecretStore(format!("what `{}` returns", call.function)))
            }
            ("linecache", "getline" | "getlines") | ("fileinput", "input") if call.at(0).has_text() => {
                self.process.content(&call.at(0).text()).blurred()
            }
            ("", "require") if call.at(0).known().is_some_and(|path| path.ends_with(".json")) => {
                self.process.content(&call.at(0).text()).blurred()
            }
            _ => return None,
        };
        Some(Symbolic::of(value))
    }

    /// Notes a call such as `put_bucket_acl(ACL="public-read")` or `repos.update({private: false})`.
    pub(super) fn note_exposure(&mut self, call: &Call) {
        let mut settings = Vec::new();
        for name in ["private", "public", "visibility", "ACL", "acl", "Policy"] {
            let Some(val) = self.setting(call, name) else { continue };
            let text = match val.kind {
                Kind::Truth(truth) if !val.is_uncertain => truth.to_string(),
                _ => val.text().text,
            };
            settings.push(exposure::setting(name, &text));
        }
        if settings.is_empty() && !call.function.ends_with("ublic") && call.function != "create_repo" {
            return;
        }
        // Only a service's own client reaches something hosted. A `Project.create(public=True)` makes a row.
        let owner = Phrase::of(&call.owner);
        if owner.has("boto3 boto s3 aws github octokit gitlab huggingface hf google supabase minio")
            && let Some(thing) = exposure::by_call(&owner, &Phrase::of(&call.function), &settings)
        {
            let what = format!("{}(…)", call.function);
            self.process.emit(crate::Effect::MakePublic { thing: thing.to_owned(), what });
        }
    }
}
