//! Finds what a call would destroy through a relative path, when nobody knows which folder it starts in.

use std::path::Path;

use longhaul_effects::{Call, Catalogue, Effect, Step, Surroundings, Target, WriteMode};

use crate::Situation;
use crate::loss::Facts;

const NOWHERE: &str = "/longhaul-unknown-folder";
/// Deep enough that `..` stays inside.
const DEPTH: usize = 32;

pub(crate) const WHY: &str = "the host does not say which folder it runs in";
pub(crate) const SAFER: &str = "Run it again with absolute paths, or start it with `cd /the/folder && `.";

/// The first such step, from a reading of the call in a folder that does not exist.
pub(crate) fn step_adrift(
    call: &Call,
    situation: &Situation,
    catalogue: &Catalogue,
    facts: &dyn Facts,
) -> Option<Step> {
    situation.surroundings.blind_spots.folder.then_some(())?;
    let cwd = format!("{NOWHERE}{}", "/x".repeat(DEPTH));
    let surroundings = Surroundings { cwd: Path::new(&cwd), ..situation.surroundings };
    // A rule on a path is broken by any change there.
    let guards_paths = situation.rules.iter().flat_map(|rule| &rule.restriction.matchers).any(|test| {
        use longhaul_rules::Operation::{Change, ChangeExisting, ChangeOutside, Create};
        matches!(test.operation, Change | ChangeExisting | ChangeOutside | Create)
    });
    let destroys = |step: &Step| match &step.effect {
        Effect::Delete { target } => is_adrift(target),
        Effect::Write { target, mode, .. } => {
            is_adrift(target) && (matches!(mode, WriteMode::Replace | WriteMode::Rewrite) || guards_paths)
        }
        Effect::Git { folder, action } => folder.starts_with(NOWHERE) && action.can_lose_work(),
        _ => false,
    };
    longhaul_effects::read(call, &surroundings, catalogue, facts).into_iter().find(destroys)
}

fn is_adrift(target: &Target) -> bool {
    matches!(target, Target::Path { path, .. } | Target::Within { folder: path, .. } if path.starts_with(NOWHERE))
}
