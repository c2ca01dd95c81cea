//! What OpenSSF Scorecard says of a package's repository.

use serde::Deserialize;

use super::name::is_segment;
use super::{Client, Provenance};
use crate::diagnostic::brief;

const REPLY_LIMIT: u64 = 1 << 20;
const HOSTS: [&str; 2] = ["github.com", "gitlab.com"];
const LOW_SCORE: f64 = 4.0;

#[derive(Deserialize)]
struct Card {
    score: f64,
}

/// Adds the repository's score. A failure is only noted, so that what the registry said still stands.
pub(super) fn add(client: &Client, base: &str, repository: &str, provenance: &mut Provenance) {
    let project = project(repository);
    // Any package can name any repository, so this is reported as the package's own claim.
    let name = brief(project.as_deref().unwrap_or(repository));
    provenance.facts.push(format!("names {name} as its repository"));
    let card = project.map_or(Ok(None), |project| client.get(&format!("{base}/{project}"), REPLY_LIMIT));
    match card {
        // A score of -1 means that the checks were inconclusive.
        Ok(Some(Card { score })) if (0.0..LOW_SCORE).contains(&score) => {
            provenance.concerns.push(format!("low OpenSSF score: {score:.1} of 10"));
        }
        Ok(Some(Card { score })) if (LOW_SCORE..=10.0).contains(&score) => {
            provenance.facts.push(format!("OpenSSF score {score:.1} of 10"));
        }
        Ok(_) => provenance.facts.push("no OpenSSF score".to_owned()),
        Err(error) => provenance.facts.push(format!("OpenSSF score unknown: {error}")),
    }
}

/// `host/owner/name`, from any usual spelling of an address on a host that Scorecard covers.
pub(super) fn project(repository: &str) -> Option<String> {
    let address = repository.split_once("://").map_or(repository, |(_, rest)| rest);
    let mut parts = address.split(['#', '?']).next()?.split(['/', ':']);
    let host = parts.next()?.rsplit('@').next()?.to_ascii_lowercase();
    let host = host.trim_start_matches("www.");
    let (owner, name) = (parts.next()?, parts.next()?);
    let name = name.strip_suffix(".git").unwrap_or(name);
    let is_project = HOSTS.contains(&host) && owner != "sponsors" && is_segment(owner) && is_segment(name);
    is_project.then(|| format!("{host}/{owner}/{name}"))
}
