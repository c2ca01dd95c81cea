//! The verbs that cloud and hosting programs share, so that a service nobody listed is still understood.

use std::sync::LazyLock;

use serde::Deserialize;

use super::condition::is_any_of;
use crate::arguments::Arguments;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Looks,
    Changes,
    Deploys,
    Destroys,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Verbs {
    looks: String,
    changes: String,
    deploys: String,
    destroys: String,
}

#[expect(clippy::expect_used, reason = "the file is built in, and the catalogue's examples use it")]
static VERBS: LazyLock<Verbs> =
    LazyLock::new(|| toml::from_str(include_str!("../../catalogue/verbs.toml")).expect("valid verbs"));

/// The first verb decides, since later operands are names: `describe delete-me` only looks.
pub(crate) fn first_verb(arguments: &Arguments) -> Option<Verb> {
    let mut verbs = arguments.operands.iter().enumerate().filter_map(|(position, operand)| {
        let verb = verb_of(operand.text.rsplit(':').next().unwrap_or_default())?;
        // A harmless word may be the value of an unknown option, or a group: `gcloud deploy targets delete`.
        let may_be_no_verb =
            verb != Verb::Destroys && arguments.doubtful.contains(&position) || verb == Verb::Deploys;
        Some((verb, may_be_no_verb))
    });
    let (first, may_be_no_verb) = verbs.next()?;
    Some(if may_be_no_verb {
        verbs.find(|(_, doubtful)| !doubtful).map_or(first, |(verb, _)| verb)
    } else {
        first
    })
}

fn verb_of(word: &str) -> Option<Verb> {
    let Verbs { looks, changes, deploys, destroys } = &*VERBS;
    // Harmless changes come first, so that `delete-tags` is no `delete-*`.
    [(changes, Verb::Changes), (destroys, Verb::Destroys), (looks, Verb::Looks), (deploys, Verb::Deploys)]
        .into_iter()
        .find(|(patterns, _)| patterns.split_whitespace().any(|pattern| is_any_of(pattern, word)))
        .map(|(_, verb)| verb)
}
