//! What npm says of a package.

use serde::Deserialize;
use serde_json::Value;

use super::{Client, Listing, ProvenanceError};
use crate::diagnostic::brief;

const REPLY_LIMIT: u64 = 4 << 20;
const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];

/// A version's `package.json`. Authors write most of these fields, and in more than one shape.
#[derive(Deserialize)]
struct Manifest {
    version: String,
    #[serde(default)]
    deprecated: Value,
    #[serde(default)]
    scripts: Value,
    #[serde(default)]
    repository: Value,
}

#[derive(Deserialize)]
struct History {
    time: Times,
}

#[derive(Deserialize)]
struct Times {
    created: String,
}

pub(super) fn look_up(client: &Client, address: &str) -> Result<Option<Listing>, ProvenanceError> {
    let Some(latest) = client.get::<Manifest>(&format!("{address}/latest"), REPLY_LIMIT)? else {
        return Ok(None);
    };
    let mut listing = Listing::default();
    listing.facts.push(format!("latest version {}", brief(&latest.version)));
    match &latest.deprecated {
        Value::String(reason) if !reason.is_empty() => {
            listing.concerns.push(format!("deprecated: {}", brief(reason)))
        }
        Value::Bool(true) => listing.concerns.push("deprecated".to_owned()),
        _ => {}
    }
    let scripts: Vec<_> =
        INSTALL_SCRIPTS.into_iter().filter(|name| latest.scripts[name].is_string()).collect();
    if !scripts.is_empty() {
        listing.concerns.push(format!("runs install scripts: {}", scripts.join(", ")));
    }
    let repository = latest.repository.get(0).unwrap_or(&latest.repository);
    let repository = repository.get("url").unwrap_or(repository).as_str();
    listing.repository = repository.filter(|address| !address.is_empty()).map(spelt_out);
    // The date of creation comes only with the manifests of all versions. For an old package those may be over the
    // limit, and the date then stays unknown.
    let history = client.get::<History>(address, REPLY_LIMIT).ok().flatten();
    listing.first_published =
        history.and_then(|history| humantime::parse_rfc3339(&history.time.created).ok());
    Ok(Some(listing))
}

/// npm allows `owner/name`, `github:owner/name` and `gitlab:owner/name`.
fn spelt_out(repository: &str) -> String {
    match repository.split_once(':') {
        Some((host @ ("github" | "gitlab"), path)) => format!("https://{host}.com/{path}"),
        None if repository.matches('/').count() == 1 => format!("https://github.com/{repository}"),
        _ => repository.to_owned(),
    }
}
