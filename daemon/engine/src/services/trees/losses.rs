//! Words losses and gaps for the agent and the person.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_checkpoints::{Cause, Checkpoint, Gap, Loss, LossKind, Tracker};
use longhaul_record::text::{one_line, visible};
use longhaul_record::{Audience, Redacted};

use super::{GAP_LIMIT, Trees};
use crate::error::Result;
use crate::services::sessions::Sessions;

const NAMES_SHOWN: usize = 8;
const NAME_LENGTH: usize = 160;

impl Trees {
    /// A project's checkpoints with only those of their losses that nobody has dealt with, newest first.
    pub(crate) fn open_losses(&self, root: &Path) -> Result<Vec<Checkpoint>> {
        let Some(vault) = self.vault()? else { return Ok(Vec::new()) };
        let Some(project) = vault.project_at(root)? else { return Ok(Vec::new()) };
        let mut checkpoints = vault.open_checkpoints(project)?;
        for checkpoint in &mut checkpoints {
            let open = checkpoint.open_losses().count();
            for loss in &mut checkpoint.losses {
                loss.is_open = loss.is_open && !loss.is_mended(root);
            }
            if checkpoint.open_losses().count() < open {
                // If this fails, the loss is found to be mended again next time.
                _ = vault.save(project, checkpoint, None);
            }
            checkpoint.losses.retain(|loss| loss.is_open);
        }
        checkpoints.retain(|checkpoint| !checkpoint.losses.is_empty());
        Ok(checkpoints)
    }
}

/// Leaves the notices for a checkpoint that has losses.
pub(super) fn tell(sessions: &Sessions, root: &Path, checkpoint: &Checkpoint) {
    let Some(session) = checkpoint.session.as_ref().and_then(|(id, _)| sessions.get(*id).ok()) else {
        return;
    };
    let (what, id) = (what_went(&checkpoint.losses), checkpoint.id);
    let (to_agent, to_person) = match &checkpoint.cause {
        Cause::Call(call) => {
            ("during that call".to_owned(), format!("during `{}`", one_line(call, NAME_LENGTH)))
        }
        _ => {
            let when = "between calls, while a program of the agent's may still have been running";
            (when.to_owned(), when.to_owned())
        }
    };
    let (kept, lacking): (Vec<_>, Vec<_>) = checkpoint.losses.iter().partition(|loss| loss.has_copy);
    let copies = match (kept.is_empty(), lacking.is_empty()) {
        (_, true) => "A copy is kept.".to_owned(),
        (true, _) => "No copy is kept.".to_owned(),
        _ => format!("A copy is kept, except of {}.", names(lacking.iter().map(|loss| loss.path.as_path()))),
    };
    let is_missing =
        |loss: &&Loss| !matches!(loss.kind, LossKind::History(_)) && !root.join(&loss.path).exists();
    let mut advice = String::new();
    if kept.iter().any(is_missing) {
        advice +=
            " Unless the person wanted this, bring the missing files back with the longhaul_restore tool.";
    }
    if !kept.iter().all(is_missing) {
        advice += &format!(" The person can take it all back with `longhaulctl undo {id}`.");
    }
    let undo =
        if kept.is_empty() { String::new() } else { format!(" To take it back: longhaulctl undo {id}") };
    session.change(|session| {
        let log = &mut session.log;
        log.notify(Audience::Agent, &format!("Longhaul: {to_agent}, {what}. {copies}{advice} Tell the person, and do not repeat what caused it."));
        log.notify(Audience::Person, &format!("Longhaul: {to_person}, {what}. {copies}{undo}"));
    });
}

/// Losses as the rest of a sentence, such as "unsaved work was deleted (notes.md, .env)".
pub(crate) fn what_went(losses: &[Loss]) -> String {
    let (mut by_verb, mut history) = (BTreeMap::<_, Vec<&Path>>::new(), Vec::new());
    for loss in losses {
        let verb = match &loss.kind {
            LossKind::Deleted => "unsaved work was deleted".to_owned(),
            LossKind::Overwritten => "unsaved work was overwritten".to_owned(),
            LossKind::Protected(rule) => format!("what the person's rule {rule} protects was changed"),
            LossKind::History(what) => {
                let root = loss.path.parent().filter(|root| !root.as_os_str().is_empty());
                let place = root.map(|root| format!(" in {}", names([root].into_iter()))).unwrap_or_default();
                history.push(format!("{}{place} went", Redacted::new(what).one_line(NAME_LENGTH)));
                continue;
            }
        };
        by_verb.entry(verb).or_default().push(&loss.path);
    }
    let files = by_verb.into_iter().map(|(verb, paths)| format!("{verb} ({})", names(paths.into_iter())));
    files.chain(history.into_iter().take(NAMES_SHOWN)).collect::<Vec<_>>().join(", and ")
}

/// One line of the state or of a review, for a checkpoint with open losses.
pub(crate) fn line(checkpoint: &Checkpoint) -> String {
    let during = match &checkpoint.cause {
        Cause::Call(call) => format!("during `{}`", Redacted::new(call).one_line(NAME_LENGTH)),
        _ => "between calls".to_owned(),
    };
    let copy =
        if checkpoint.losses.iter().any(|loss| loss.has_copy) { "a copy is kept" } else { "no copy is kept" };
    format!("{during}, {}; {copy} (checkpoint {})", what_went(&checkpoint.losses), checkpoint.id)
}

/// The first few of these paths, each on one line and without secrets, and how many more there are.
pub(crate) fn names<'p>(paths: impl ExactSizeIterator<Item = &'p Path>) -> String {
    let more =
        paths.len().checked_sub(NAMES_SHOWN).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    let shown = paths.take(NAMES_SHOWN).map(|path| one_line(&visible(&Redacted::of_path(path)), NAME_LENGTH));
    shown.chain(more).collect::<Vec<_>>().join(", ")
}

/// Sentences on what checkpoints do not cover in a tracker's project: one for each reason among its `gaps`.
pub(crate) fn not_covered(tracker: &Tracker, gaps: &[(PathBuf, Gap)]) -> Vec<String> {
    let root = Redacted::of_path(tracker.root());
    if tracker.is_too_wide() {
        return vec![format!(
            "Checkpoints do not cover {root}, which is too wide to be a project. Only the files that a call names are copied. To have all covered, start the agent in a project's folder."
        )];
    }
    let mut by_reason: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
    for (path, why) in gaps {
        by_reason.entry(why.to_string()).or_default().push(path);
    }
    let sentence = |(why, paths): (String, Vec<&Path>)| {
        let names = names(paths.into_iter());
        let others = if gaps.len() >= GAP_LIMIT { ", and perhaps of others" } else { "" };
        format!("In {root}, checkpoints have no copy of {names}{others}: {why}.")
    };
    by_reason.into_iter().map(sentence).collect()
}
