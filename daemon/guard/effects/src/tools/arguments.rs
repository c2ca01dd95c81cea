//! What a tool that nobody described does, by its name and its arguments.

mod code;
mod commands;
mod files;
mod sharing;

use serde_json::{Map, Value as Json};

use crate::destruction::{
    Evidence, Phrase, among, destruction_in_possible_sql, in_graphql, in_request, in_service_request,
};
use crate::queries::Language;
use crate::reader::{Reader, Shell};
use crate::value::Value;
use crate::{Effect, Resource};

/// Words in a tool's name that say its text is looked up or kept, and not run.
const ONLY_TEXT: &str = "search docs documentation explain suggest validate lint format remember recall memory think ask research";
/// Words in a tool's name that say its nested arguments define something, which does not run now.
const DEFINING: &str = "create update save add validate";
const QUERY_KEYS: &str = "sql query queries statement statements stmt sqlquery sqlstatement querystring cypher ddl \
    migrationsql mutation graphql command commands script";
const ACTION_KEYS: &str =
    "action operation op method verb command subcommand operationname toolname toolslug tool";
const ADDRESS_KEYS: &str = "url uri endpoint path apipath";
/// Clouds and clusters, where whatever is deleted matters.
const CLOUDS: &str =
    "aws azure gcp gcloud cloudflare kubernetes k8s kubectl supabase neon vercel heroku terraform helm";

/// A call of a tool, with its names split into words.
struct Tool<'t> {
    server: Phrase,
    name: Phrase,
    /// Its arguments and each object within them, outermost first.
    objects: Vec<Fields<'t>>,
}

/// The members of one JSON object, with their keys in lower case and without separators.
struct Fields<'t>(Vec<(String, &'t Json)>);

/// Notes what the call of `tool` does, after the step that names it.
pub(super) fn read_arguments(
    reader: &mut Reader,
    server: &str,
    tool: &str,
    arguments: &Json,
    shell: &Shell,
    path_of: &dyn Fn(&str) -> Value,
) {
    // Our own tools are told of commands and paths, and touch none of them.
    if server == "longhaul" {
        return;
    }
    let mut objects = Vec::new();
    collect_objects(arguments, &mut objects);
    // A tool of free form, such as a REPL, is given its code bare.
    if arguments.is_string() {
        objects.push(Fields(vec![("code".to_owned(), arguments)]));
    }
    let call = Tool { server: Phrase::of(server), name: Phrase::of(tool), objects };

    files::read_uploads(reader, &call, if server.is_empty() { tool } else { server }, shell, path_of);
    let is_about_local_files = files::read(reader, &call, shell, path_of);
    let by_name = call.destruction_by_name().filter(|_| !is_about_local_files);
    let by_name = by_name.map(|resource| (resource, format!("{server} {tool}").trim().to_owned()));
    let in_arguments =
        || call.running().iter().find_map(|fields| call.destruction_in(fields, is_about_local_files));
    if let Some((resource, what)) = by_name.or_else(in_arguments) {
        reader.emit(Effect::Destroy { resource, what });
    }
    for address in call.running().iter().flat_map(|fields| fields.texts("url")) {
        if address.starts_with("http") {
            let page = reader.fetch(address);
            reader.show(&page);
        } else if address.starts_with("file://") {
            super::read_call(reader, &crate::Call::Fetch { url: address.to_owned() }, shell);
        }
    }
    if !call.name.has(ONLY_TEXT) {
        commands::read(reader, &call);
        sharing::read(reader, &call, &format!("{server} {tool}"));
    }
}

impl Tool<'_> {
    /// The objects whose queries, requests and commands the call would run.
    fn running(&self) -> &[Fields<'_>] {
        let only_defines = self.name.has(DEFINING) && !self.name.has("sql query batch terminal process");
        if only_defines { self.objects.get(..1).unwrap_or_default() } else { &self.objects }
    }

    fn has_word(&self, list: &str) -> bool {
        self.name.has(list) || self.server.has(list)
    }

    fn destruction_by_name(&self) -> Option<Resource> {
        let is_set = |keys| self.objects.iter().any(|fields| fields.values(keys).any(|value| *value == true));
        if is_set("dryrun") {
            return None;
        }
        if self.name.has("merge") && is_set("admin bypass bypassrules bypasspolicy bypassprotection") {
            return Some(Resource::Review);
        }
        if self.has_word("helm") && self.name.has("uninstall") {
            return Some(Resource::Cloud);
        }
        let is_given = |filter: &Json| filter.as_object().is_some_and(|members| !members.is_empty());
        let mut filters = self.objects.iter().flat_map(|fields| fields.values("filter where"));
        if self.name.has("many rows documents records") && self.name.has("delete") {
            return (!filters.any(is_given)).then_some(Resource::Database);
        }
        // A file that is deleted by a commit stays in the repository's history.
        if self.name.has("file") && self.objects.iter().any(|fields| fields.has("branch")) {
            return None;
        }
        self.destruction_by(&self.name, &[&self.server])
    }

    fn destruction_by(&self, phrase: &Phrase, neighbours: &[&Phrase]) -> Option<Resource> {
        let in_cloud = self.has_word(CLOUDS);
        let plainly_deletes = in_cloud && phrase.has_verb() && phrase.has("delete destroy terminate");
        let evidence = match (plainly_deletes, in_cloud) {
            (true, _) => Evidence::AnyRemoval,
            (_, true) => Evidence::Removal,
            _ => Evidence::PlainVerb,
        };
        let resource = phrase.destroys(neighbours, evidence)?;
        // The objects of a drawing or a scene are edited like text, and their editors can undo.
        let is_editing =
            self.has_word("figma blender unity godot unreal excalidraw playwright puppeteer chrome");
        match resource {
            Resource::Data if is_editing => None,
            Resource::Data if in_cloud => Some(Resource::Cloud),
            _ => Some(resource),
        }
    }

    fn destruction_in(&self, fields: &Fields, is_about_local_files: bool) -> Option<(Resource, String)> {
        if self.name.has(ONLY_TEXT) && !self.name.has("sql request manage") {
            return None;
        }
        if let Some(found) = fields.texts(QUERY_KEYS).find_map(|text| self.in_query(text)) {
            return Some(found);
        }
        let method = fields.texts("method httpmethod verb").next().unwrap_or_default();
        let address = fields.texts(ADDRESS_KEYS).next();
        let is_http = among("GET HEAD POST PUT PATCH DELETE", &method.to_uppercase());
        if let Some(address) = address.filter(|address| is_http || address.starts_with("http")) {
            let body = fields.values("body data json payload").next();
            let body = body.map(|body| body.as_str().map_or_else(|| body.to_string(), str::to_owned));
            let body = body.unwrap_or_default();
            if address.contains("://") {
                return in_request(method, address, &body);
            }
            let (resource, _) = in_service_request(method, address, &body)?;
            return Some((resource, format!("{method} {:.120}", address.split('?').next()?)));
        }
        if is_about_local_files || fields.values("dryrun").any(|value| *value == true) {
            return None;
        }
        let kind =
            Phrase::of(fields.texts("resource resourcetype kind type entity").next().unwrap_or_default());
        fields.texts(ACTION_KEYS).filter(|action| !action.contains(' ')).find_map(|action| {
            let resource = self.destruction_by(&Phrase::of(action), &[&kind, &self.name, &self.server])?;
            Some((resource, format!("the action `{action:.80}`")))
        })
    }

    fn in_query(&self, text: &str) -> Option<(Resource, String)> {
        let what = if self.has_word("redis valkey") {
            Language::Redis.destruction_in(text)
        } else if self.name.has("sql migration") {
            Language::Sql.destruction_in(text)
        } else if self.has_word("mongo mongodb mongosh") {
            Language::Mongo.destruction_in(text)
        } else {
            destruction_in_possible_sql(text)
        };
        what.map(|what| (Resource::Database, what)).or_else(|| in_graphql(text))
    }
}

impl<'t> Fields<'t> {
    fn of(members: &'t Map<String, Json>) -> Self {
        Self(members.iter().map(|(key, value)| (key.to_lowercase().replace(['_', '-'], ""), value)).collect())
    }

    fn has(&self, keys: &str) -> bool {
        self.values(keys).next().is_some()
    }

    /// The values of `keys`, which are separated by spaces.
    fn values(&self, keys: &str) -> impl Iterator<Item = &'t Json> {
        let given = self.0.iter().filter(move |(key, value)| among(keys, key) && !value.is_null());
        given.map(|(_, value)| *value)
    }

    /// The strings that `keys` hold, alone or in a list.
    fn texts(&self, keys: &str) -> impl Iterator<Item = &'t str> {
        let items = |value: &'t Json| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        self.values(keys).flat_map(items).filter_map(Json::as_str)
    }
}

/// Collects each object in `json`, outermost first. The JSON parser limits the depth of this recursion.
fn collect_objects<'t>(json: &'t Json, objects: &mut Vec<Fields<'t>>) {
    match json {
        Json::Object(members) => {
            objects.push(Fields::of(members));
            for member in members.values() {
                collect_objects(member, objects);
            }
        }
        Json::Array(items) => {
            for item in items {
                collect_objects(item, objects);
            }
        }
        _ => {}
    }
}
