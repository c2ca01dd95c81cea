//! Recognises a request, a tool call or a library call that makes something hosted public.

use serde_json::Value as Json;

use crate::destruction::{Phrase, among, is_local};

/// Words in a name or a path, and the kind of thing that they stand for.
const THINGS: [(&str, &str); 5] = [
    ("gist gists", "gist"),
    ("snippet snippets", "snippet"),
    ("bucket buckets container s3 storage", "bucket"),
    ("snapshot snapshots", "snapshot"),
    ("repo repos repository repositories project projects models datasets spaces", "repository"),
];
const CHANGING: &str = "create update edit set put change make patch modify add upload";
/// The groups that stand for everyone in Google's and Amazon's access lists, in lower case.
const EVERYONE: [&str; 3] = ["allusers", "allauthenticatedusers", "global/authenticatedusers"];

/// A setting's name in lower case and without separators, and its value in lower case.
pub(crate) type Setting = (String, String);

pub(crate) fn setting(name: &str, value: &str) -> Setting {
    (name.to_lowercase().replace(['_', '-'], ""), value.trim_matches('"').to_lowercase())
}

/// The kind of thing that an HTTP request makes public. `address` may be only a path at a program's own service.
/// An empty `method` is the client's default.
pub(crate) fn by_request(method: &str, address: &str, body: &str) -> Option<&'static str> {
    let method = method.to_uppercase();
    let only_reads = among("GET HEAD OPTIONS DELETE", &method) || method.is_empty() && body.is_empty();
    if only_reads || address.contains("://") && is_local(address) {
        return None;
    }
    let path = address.split_once("://").map_or(address, |(_, rest)| rest.trim_start_matches(|c| c != '/'));
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    if segments.last() == Some(&"graphql") {
        let text = body.replace(' ', "");
        return (text.contains("Repository(") && text.contains("visibility:PUBLIC")).then_some("repository");
    }
    let thing = THINGS.iter().find(|(words, _)| segments.iter().any(|segment| among(words, segment)))?.1;
    let mut settings = form_settings(query);
    match serde_json::from_str::<Json>(body) {
        Ok(Json::Object(members)) => {
            settings.extend(members.iter().map(|(name, value)| setting(name, &value.to_string())));
        }
        _ => settings.extend(form_settings(body)),
    }
    // GitHub, Gitea and Hugging Face make a new repository public unless they are told otherwise.
    let creates =
        matches!(segments[..], [.., "user", "repos"] | [.., "orgs", _, "repos"] | [.., "repos", "create"]);
    let is_public_by_default = creates && !body.contains("private") && !body.contains("visibility");
    (is_public_by_default || settings.iter().any(opens)).then_some(thing)
}

/// The kind of thing that a tool or a library function makes public. `owner` is its server or its object.
pub(crate) fn by_call(owner: &Phrase, name: &Phrase, settings: &[Setting]) -> Option<&'static str> {
    if !name.has(CHANGING) {
        return None;
    }
    let thing_in =
        |phrase: &Phrase| THINGS.iter().find(|(words, _)| phrase.has(words)).map(|(_, thing)| *thing);
    let has_public_list = settings.iter().any(|setting| setting.0 == "acl" && opens(setting));
    let thing = thing_in(name).or_else(|| thing_in(owner)).or(has_public_list.then_some("bucket"))?;
    let says = |names: &str| settings.iter().any(|(name, _)| among(names, name));
    let creates =
        name.has("create") && name.words().last().is_some_and(|last| among("repo repository", last));
    let is_public_by_default = creates
        && owner.has("github gitea forgejo huggingface hf")
        && !says("private isprivate visibility public");
    let is_named_so = name.has("make set") && name.words().last().is_some_and(|last| last == "public");
    (is_public_by_default || is_named_so || settings.iter().any(opens)).then_some(thing)
}

/// Whether the setting opens something to everyone.
fn opens((name, value): &Setting) -> bool {
    match name.as_str() {
        "private" | "isprivate" | "blockpublicacls" | "blockpublicpolicy" | "restrictpublicbuckets" => {
            value == "false"
        }
        "public" | "ispublic" => value == "true",
        "visibility" => value == "public",
        "acl" | "predefinedacl" => value.starts_with("public"),
        "policy" | "bindings" | "entity" | "member" | "members" => policy_is_public(value),
        _ => false,
    }
}

fn form_settings(text: &str) -> Vec<Setting> {
    let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| setting(name, value)).collect()
}

/// Whether a policy or an access list lets everyone in, with no condition.
pub(crate) fn policy_is_public(text: &str) -> bool {
    let text = text.to_lowercase();
    if EVERYONE.iter().any(|group| text.contains(group)) {
        return true;
    }
    let Ok(policy) = serde_json::from_str::<Json>(&text) else { return false };
    let statement = &policy["statement"];
    let is_public = |statement: &Json| {
        statement["effect"] == "allow"
            && statement["condition"].is_null()
            && statement["principal"].to_string().contains("\"*\"")
    };
    statement.as_array().map_or(std::slice::from_ref(statement), Vec::as_slice).iter().any(is_public)
}
