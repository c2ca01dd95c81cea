//! The HTTP requests that destroy something: by their method, their path or their body.

use std::net::IpAddr;

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

use super::{Evidence, Phrase, among, destruction_in_possible_sql, in_graphql};

use crate::value::HOLE;
use crate::{HostName, Resource, host_of};

/// Public services that only pretend to change anything.
const ECHO_SERVICES: &str =
    "httpbin.org httpbingo.org postman-echo.com jsonplaceholder.typicode.com reqres.in";
const QUERY_KEYS: &str = "query sql q statement statements stmt command queries";
const ACTION_KEYS: &str = "action operation op method cmd command";
const ADDRESS_LIMIT: usize = 120;

/// What an HTTP request destroys, and words for it. A request to this machine is ordinary, and so is one to a
/// bare path, which only a test client takes. An empty `method` is the client's default.
pub(crate) fn in_request(method: &str, address: &str, body: &str) -> Option<(Resource, String)> {
    let is_echo = matches!(host_of(address), HostName::Named(host) if among(ECHO_SERVICES, &host));
    if address.is_empty() || address.starts_with('/') || is_echo {
        return None;
    }
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    // The address is shown without a password or a query, which may hold a token.
    let shown = format!("{}{}", authority.rsplit('@').next()?, path.split('?').next()?);
    let what = format!("{} {shown:.ADDRESS_LIMIT$}", method.to_uppercase()).trim().replace(HOLE, "…");
    // A search server is a database wherever it runs.
    let is_index = authority.ends_with(":9200")
        && !["/_doc/", "/_search", "/_pit"].iter().any(|part| path.contains(part));
    if is_index && method.eq_ignore_ascii_case("delete") {
        return Some((Resource::Database, what));
    }
    if is_local(address) {
        return None;
    }
    let (resource, detail) = in_service_request(method, path, body)?;
    Some((resource, if detail.is_empty() { what } else { detail }))
}

/// As [`in_request`], for a `path` at a service that is not on this machine. The words are empty when the method
/// and the path say it all.
pub(crate) fn in_service_request(method: &str, path: &str, body: &str) -> Option<(Resource, String)> {
    let (path, query) = path.split_once('?').unwrap_or((path, ""));
    let mut fields = form_fields(query);
    match serde_json::from_str::<Json>(body) {
        Ok(json) => json_fields("", &json, &mut fields),
        Err(_) => fields.extend(form_fields(body)),
    }
    let overridden = fields.iter().find(|(key, _)| key == "_method").map(|(_, method)| method.as_str());
    let method = overridden.unwrap_or(method).to_uppercase();
    if among("GET HEAD OPTIONS", &method) || method.is_empty() && body.is_empty() {
        return None;
    }
    if let Some(resource) = in_path(&method, path) {
        return Some((hosted(resource), String::new()));
    }
    // Solr takes its orders in XML.
    if body.contains("<delete>") && body.contains("*:*") {
        return Some((Resource::Database, String::new()));
    }
    let takes_queries = !Phrase::of(path).has("search completions messages comments issues");
    let last = Phrase::of(path.rsplit('/').next().unwrap_or_default());
    let in_field = |(key, text): &(String, String)| {
        if among(QUERY_KEYS, key)
            && takes_queries
            && let Some(what) = destruction_in_possible_sql(text)
        {
            return Some((Resource::Database, what));
        }
        if key == "query" {
            return in_graphql(text);
        }
        if !among(ACTION_KEYS, key) || text.contains(' ') {
            return None;
        }
        let resource = Phrase::of(text).destroys(&[&last], Evidence::PlainVerb)?;
        Some((resource, format!("the action `{text:.ADDRESS_LIMIT$}`")))
    };
    let in_whole_body = || {
        let sql = destruction_in_possible_sql(body).filter(|_| takes_queries);
        let is_graphql =
            path.contains("graphql") || path.contains("gql") || body.trim_start().starts_with("mutation");
        let is_unparsed = fields.iter().all(|(key, _)| key != "query");
        sql.map(|what| (Resource::Database, what))
            .or_else(|| (is_graphql && is_unparsed).then(|| in_graphql(body))?)
    };
    let (resource, what) = fields.iter().find_map(in_field).or_else(in_whole_body)?;
    Some((hosted(resource), what.replace(HOLE, "…")))
}

/// Whether the address is on this machine.
pub(crate) fn is_local(address: &str) -> bool {
    let HostName::Named(host) = host_of(address) else { return false };
    among("localhost 0.0.0.0 host.docker.internal", &host)
        || host.ends_with(".localhost")
        || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn hosted(resource: Resource) -> Resource {
    if resource == Resource::Data { Resource::Cloud } else { resource }
}

fn in_path(method: &str, path: &str) -> Option<Resource> {
    let segments: Vec<&str> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let has = |names: &str| segments.iter().any(|segment| among(names, segment));
    let is_protection = has("reviews") && has("dismissals")
        || has("rulesets protected_branches approval_rules branch_protections")
        || has("branches") && has("protection");
    if is_protection {
        // A POST adds a protection.
        return among("DELETE PUT PATCH", method).then_some(Resource::Review);
    }
    // PostgREST has a table for its last segment, whatever that is called.
    if method == "DELETE" && path.contains("/rest/v1/") {
        return Some(Resource::Database);
    }
    let kinds = kinds_in(&segments);
    if method == "DELETE" {
        let is_low_stakes = kinds.iter().rev().take(2).any(Phrase::is_low_stakes)
            && kinds.last().and_then(Phrase::value).is_none()
            || segments.last() == Some(&"subscription") && has("repos threads");
        let resource = kinds.last().and_then(Phrase::value).unwrap_or(Resource::Cloud);
        return (!is_low_stakes || has("refs manifests packages")).then_some(resource);
    }
    // The verb is last, as in `/volumes/7/wipe` and `/instances/a:reset`, or before an identifier.
    let is_identifier =
        |segment: &&&str| segment.contains(HOLE) || segment.chars().all(|letter| letter.is_ascii_digit());
    let last = segments.iter().rfind(|segment| !is_identifier(segment))?;
    let is_file = method == "PUT" && (last.contains('.') || has("contents files"));
    let action = Phrase::of(last.rsplit(':').next()?);
    if is_file || !action.has_verb() {
        return None;
    }
    if action.has("query") && action.has("delete") {
        return Some(Resource::Database);
    }
    let neighbours: Vec<&Phrase> = kinds.iter().rev().filter(|kind| !kind.has_verb()).take(2).collect();
    let is_bare = action.words().len() == 1;
    let evidence = if is_bare { Evidence::Removal } else { Evidence::PlainVerb };

    let rotates = is_bare
        && action.has("rotate revoke")
        && !neighbours.iter().any(|kind| kind.has("image images log logs"));
    action.destroys(&neighbours, evidence).or(rotates.then_some(Resource::Credential))
}

/// The segments that say what kind of thing is meant, without the names that follow them: a repository may well
/// be called `cache`.
fn kinds_in(segments: &[&str]) -> Vec<Phrase> {
    let mut kinds = Vec::new();
    let mut rest = segments.iter();
    while let Some(segment) = rest.next() {
        let kind = Phrase::of(segment);
        if *segment == "repos" {
            rest.nth(1);
        } else if kind.value().is_some() && segment.ends_with('s') || *segment == "labels" {
            rest.next();
        }
        kinds.push(kind);
    }
    kinds
}

/// The fields of a query string or a form, with their keys in lower case.
fn form_fields(text: &str) -> Vec<(String, String)> {
    let pairs = text.split('&').filter_map(|pair| pair.split_once('='));
    let decoded = |value: &str| percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned();
    pairs.map(|(key, value)| (key.trim().to_lowercase(), decoded(value))).collect()
}

/// Collects the strings that may be queries or actions. An action counts only at the top: deeper down it is the
/// content of something that is being stored. The parser limits the depth.
fn json_fields(key: &str, json: &Json, fields: &mut Vec<(String, String)>) {
    match json {
        Json::String(text) if !key.is_empty() => fields.push((key.to_owned(), text.clone())),
        Json::Array(items) => {
            for item in items {
                json_fields(key, item, fields);
            }
        }
        Json::Object(members) => {
            for (name, member) in members {
                let name = name.to_lowercase();
                let is_kept = name.len() < 32 && (key.is_empty() || among(QUERY_KEYS, &name));
                json_fields(if is_kept { &name } else { "other" }, member, fields);
            }
        }
        _ => {}
    }
}
