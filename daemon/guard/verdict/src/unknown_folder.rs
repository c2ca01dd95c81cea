//! Finds what a call would destroy through a relative path, when nobody knows which folder it starts in.

use std::path::Path;

use longhaul_effects::{Call, Catalogue, Effect, Step, Surroundings, Target, WriteMode};
use longhaul_rules::Operation::{Change, ChangeExisting, ChangeOutside, Create};

use crate::Situation;
use crate::loss::Facts;
use crate::paths::local_path;

/// A folder that does not exist, in which the call is read. Whatever lands in it was named by a relative path.
const NOWHERE: &str = "/longhaul-unknown-folder";
/// How many folders deep in [`NOWHERE`] the call starts, so that a path with `..` stays inside.
const DEPTH: usize = 32;

/// Why the loss is not known, in words for the person.
pub(crate) const WHY: &str = "the host does not say which folder it runs in";
/// What the agent should do instead.
pub(crate) const SAFER: &str = "Run it again with absolute paths, or start it with `cd /the/folder && `.";

/// The first step that may destroy something through a relative path. `None` if the host reports the folder.
pub(crate) fn risky_step(
    call: &Call,
    situation: &Situation,
    catalogue: &Catalogue,
    facts: &dyn Facts,
) -> Option<Step> {
    if !situation.surroundings.blind_spots.folder {
        return None;
    }
    let cwd = format!("{NOWHERE}{}", "/x".repeat(DEPTH));
    let surroundings = Surroundings { cwd: Path::new(&cwd), ..situation.surroundings };
    // A rule on a path is broken by any change there.
    let mut matchers = situation.rules.iter().flat_map(|rule| &rule.restriction.matchers);
    let guards_paths =
        matchers.any(|matcher| matches!(matcher.operation, Change | ChangeExisting | ChangeOutside | Create));
    let destroys = |step: &Step| match &step.effect {
        Effect::Delete { target } => is_in_unknown_folder(target),
        Effect::Write { target, mode, .. } => {
            is_in_unknown_folder(target)
                && (matches!(mode, WriteMode::Replace | WriteMode::Rewrite) || guards_paths)
        }
        Effect::Git { folder, action } => folder.starts_with(NOWHERE) && action.can_lose_work(),
        _ => false,
    };
    longhaul_effects::read(call, &surroundings, catalogue, facts).into_iter().find(destroys)
}

fn is_in_unknown_folder(target: &Target) -> bool {
    local_path(target).is_some_and(|path| path.starts_with(NOWHERE))
}
