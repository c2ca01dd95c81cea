//! Says whether the work that a call would lose could be brought back.

use std::path::Path;

use longhaul_effects::{Effect, Step};

use crate::loss::{Coverage, Loss};
use crate::paths::local_path;
use crate::place::Context;
use crate::wording::listed;

/// A sentence to follow an objection's reason, with a space before it. It is empty if no work is at stake, or if
/// nothing is known of copies.
pub(crate) fn outlook<'l>(losses: impl Iterator<Item = (&'l Step, &'l Loss)>, ctx: Context) -> String {
    let mut holders = Vec::new();
    for (step, loss) in losses {
        let Loss::Work(work) = loss else { continue };
        holders.extend(work.holders().map(Path::to_owned));
        match &step.effect {
            _ if !work.has_history() => {}
            Effect::Git { folder, .. } => {
                holders.extend(ctx.facts.repository(folder).map(|it| it.root.join(".git")))
            }
            Effect::Delete { target } | Effect::Write { target, .. } => {
                holders.extend(local_path(target).map(Path::to_owned))
            }
            _ => {}
        }
    }
    if holders.is_empty() {
        return String::new();
    }
    holders.sort();
    holders.dedup();
    match ctx.facts.coverage(&holders) {
        Coverage::NotKnown => String::new(),
        Coverage::Kept => " It could be undone: a copy is kept.".to_owned(),
        Coverage::Off(why) => format!(" It could not be undone: {why}."),
        Coverage::Lacking(gaps) => {
            let gaps: Vec<_> =
                gaps.iter().map(|(path, why)| format!("{} ({why})", ctx.short(path))).collect();
            format!(" It could not be undone: no copy is kept of {}.", listed(&gaps))
        }
    }
}
