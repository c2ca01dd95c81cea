//! What PyPI says of a package.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Client, Listing, ProvenanceError, scorecard};
use crate::diagnostic::brief;

/// The limit is high because the reply lists every file of every release.
const REPLY_LIMIT: u64 = 16 << 20;
const INACTIVE: &str = "Development Status :: 7 - Inactive";
const SOURCE_LABELS: [&str; 6] = ["source", "source code", "sources", "repository", "code", "github"];

#[derive(Deserialize)]
struct Project {
    info: Info,
    #[serde(default)]
    releases: BTreeMap<String, Vec<File>>,
    /// The files of the latest version.
    #[serde(default)]
    urls: Vec<File>,
}

#[derive(Deserialize)]
struct Info {
    version: String,
    yanked: Option<bool>,
    yanked_reason: Option<String>,
    classifiers: Option<Vec<String>>,
    home_page: Option<String>,
    project_urls: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct File {
    packagetype: Option<String>,
    upload_time_iso_8601: Option<String>,
}

pub(super) fn look_up(client: &Client, address: &str) -> Result<Option<Listing>, ProvenanceError> {
    let Some(Project { info, releases, urls }) = client.get(address, REPLY_LIMIT)? else { return Ok(None) };
    let mut listing = Listing { repository: repository(&info), ..Listing::default() };
    listing.facts.push(format!("latest version {}", brief(&info.version)));
    if info.yanked == Some(true) {
        let reason = info.yanked_reason.filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| format!(": {}", brief(&reason))).unwrap_or_default();
        listing.concerns.push(format!("yanked{reason}"));
    }
    if info.classifiers.iter().flatten().any(|classifier| classifier == INACTIVE) {
        listing.concerns.push("deprecated: marked inactive".to_owned());
    }
    if !urls.is_empty() && urls.iter().all(|file| file.packagetype.as_deref() != Some("bdist_wheel")) {
        listing.concerns.push("runs install scripts: it has no wheel, so it is built from source".to_owned());
    }
    let uploads = releases.values().flatten().filter_map(|file| file.upload_time_iso_8601.as_deref());
    listing.first_published = uploads.filter_map(|time| humantime::parse_rfc3339(time).ok()).min();
    Ok(Some(listing))
}

/// The link that is labelled as the source, else any link to a repository.
fn repository(info: &Info) -> Option<String> {
    let links = || info.project_urls.iter().flatten();
    let labelled = links().find(|(label, _)| SOURCE_LABELS.contains(&label.to_lowercase().as_str()));
    let mut others = info.home_page.iter().chain(links().map(|(_, link)| link));
    labelled.map(|(_, link)| link).or_else(|| others.find(|link| scorecard::project(link).is_some())).cloned()
}
