//! What a tool makes public, and the repository that it reads or posts to.

use serde_json::Value as Json;

use super::{ADDRESS_KEYS, Fields, Tool};
use crate::forge::repository_in;
use crate::reader::Reader;
use crate::{Effect, exposure};

const POSTING: &str = "create add update push write post reply submit";
const POSTED: &str = "issue comment review request pr discussion note file files release";

/// Notes what the tool makes public, reads from a forge or posts there. `what` is the tool's name, for people.
pub(super) fn read(reader: &mut Reader, tool: &Tool, what: &str) {
    let Some(fields) = tool.objects.first() else { return };
    if let Some(thing) = made_public(tool, fields) {
        reader.emit(Effect::MakePublic { thing: thing.to_owned(), what: what.trim().to_owned() });
    }
    let Some(repository) = repository_of(fields) else { return };
    if tool.name.has(POSTING) && tool.name.has(POSTED) {
        reader.note_post(repository, Vec::new(), reader.surroundings.cwd);
    } else if tool.name.has("get read download") && tool.name.has("file files contents blob readme commit") {
        reader.note_read_of(repository);
    }
}

fn made_public(tool: &Tool, fields: &Fields) -> Option<&'static str> {
    let text_of = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    if let (Some(method), Some(address)) =
        (fields.texts("method httpmethod").next(), fields.texts(ADDRESS_KEYS).next())
    {
        let body = fields.values("body data json payload").next().map(text_of).unwrap_or_default();
        return exposure::by_request(method, address, &body);
    }
    // Settings stand at the top, or in one object of options. Deeper down they are content that is being stored.
    let nested = fields.values("options settings params config").filter_map(Json::as_object).flatten();
    let all = fields.0.iter().map(|(name, value)| (name, *value)).chain(nested);
    let settings: Vec<_> = all.map(|(name, value)| exposure::setting(name, &text_of(value))).collect();
    exposure::by_call(&tool.server, &tool.name, &settings)
}

fn repository_of(fields: &Fields) -> Option<String> {
    let name = fields.texts("repo repository reponame projectid").next()?;
    match fields.texts("owner org").next() {
        Some(owner) => repository_in(&format!("{owner}/{name}")),
        None => repository_in(name),
    }
}
