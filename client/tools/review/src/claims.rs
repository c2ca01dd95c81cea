//! Rates the claims that only the diff can settle.

use longhaul_record::ClaimKind;
pub use longhaul_record::{Claim, Rating};

use crate::language::name_of;
use crate::{Rule, Scan};

fn listed<'n>(names: impl IntoIterator<Item = &'n String>) -> String {
    let names: Vec<_> = names.into_iter().map(String::as_str).collect();
    let more = if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() };
    names[..names.len().min(5)].join(", ") + &more
}

/// The words of a text that look like a file or a folder.
fn paths_in(text: &str) -> Vec<&str> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c))
        .map(|word| word.trim_end_matches(['.', '/']).trim_start_matches("./"));
    words
        .filter(|word| word.contains(['/', '.']) && word.len() > 3 && word.contains(char::is_alphabetic))
        .collect()
}

impl Scan {
    /// Rates a claim by the diff. `claim` arrives with the rating from the ledger of checks, and `requests` is what the
    /// person asked for.
    pub fn rate(&self, claim: Claim, requests: &str) -> Claim {
        let is_readable = self.base.is_some()
            && self.skipped.iter().all(|(_, why)| *why == crate::SkipReason::Generated)
            && self.gaps.is_empty();
        let unless_unread = |why: &str| {
            if is_readable {
                (Rating::Supported, why.to_owned())
            } else {
                (Rating::Unverifiable, "Some of the change could not be compared.".to_owned())
            }
        };
        let surface = &self.surface;
        let (rating, why) = match claim.kind {
            ClaimKind::TestsPassed | ClaimKind::ChecksPassed => return claim,
            _ if self.base.is_none() => {
                (Rating::Unverifiable, "There is no commit to compare with.".to_owned())
            }
            ClaimKind::NoApiChange if surface.changed.len() + surface.removed.len() > 0 => (
                Rating::Refuted,
                format!("Changed or removed: {}.", listed(surface.changed.iter().chain(&surface.removed))),
            ),
            ClaimKind::NoApiChange if surface.added.is_empty() || claim.words.contains("break") => {
                unless_unread("No export has changed.")
            }
            ClaimKind::NoApiChange => {
                (Rating::Refuted, format!("Newly exported: {}.", listed(&surface.added)))
            }
            ClaimKind::NoNewDependency if self.dependencies_added.is_empty() => {
                (Rating::Supported, "No npm, Python, Cargo or Go manifest has a new name.".to_owned())
            }
            ClaimKind::NoNewDependency => {
                (Rating::Refuted, format!("Added: {}.", listed(&self.dependencies_added)))
            }
            ClaimKind::OnlyScope => self.rate_scope(&claim.words, requests),
            ClaimKind::BehaviourKept if claim.rating == Rating::Refuted => return claim,
            ClaimKind::BehaviourKept
                if self.findings.iter().any(|finding| finding.rule == Rule::WEAKENED_TEST.id) =>
            {
                (Rating::Unverifiable, "A test was weakened.".to_owned())
            }
            ClaimKind::BehaviourKept if self.changed.iter().all(|path| path.ends_with(".md")) => {
                (Rating::Supported, "No code has changed.".to_owned())
            }
            ClaimKind::BehaviourKept => return claim,
        };
        Claim { rating, why, ..claim }
    }

    fn rate_scope(&self, words: &str, requests: &str) -> (Rating, String) {
        let outside = |named: &[&str]| {
            let is_named = |path: &str| {
                named
                    .iter()
                    .any(|name| name_of(path) == *name || format!("/{path}/").contains(&format!("/{name}/")))
            };
            self.changed.iter().filter(|path| !is_named(path)).collect::<Vec<_>>()
        };
        let claimed = paths_in(words);
        let beyond = outside(&if claimed.is_empty() { paths_in(requests) } else { claimed.clone() });
        if beyond.is_empty() {
            (Rating::Supported, "Each changed file was named.".to_owned())
        } else if claimed.is_empty() {
            (Rating::Unverifiable, format!("The request does not name {}.", listed(beyond)))
        } else {
            (Rating::Refuted, format!("Also changed: {}.", listed(beyond)))
        }
    }
}
