//! What is stored when a call begins and when it ends, beside its changes in the view.

use std::collections::HashSet;
use std::path::PathBuf;

use longhaul_worktree::View;
use parking_lot::Mutex;

use super::Recorder;
use crate::calls::{Ending, OpenCall};
use crate::error::Result;
use crate::history::{Cause, Checkpoint, FileChange, Step};
use crate::{outside, repository};

impl Recorder {
    /// Copies the paths outside the view that the last of the calls may replace or delete.
    pub(crate) fn keep_outside(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        let Some(call) = self.calls.last_mut().filter(|_| !paths.is_empty()) else { return Ok(()) };
        let _hold = self.vault.hold();
        call.checkpoint.outside = outside::keep(&self.vault, paths)?;
        self.vault.save(self.project, &mut call.checkpoint, None).map(drop)
    }

    /// Ends a call whose changes in the view have been recorded, and finds its losses.
    pub(crate) fn end_call(
        &mut self,
        view: Option<&Mutex<View>>,
        call: &mut OpenCall,
        ending: Ending,
    ) -> Result<()> {
        let vault = self.vault.clone();
        let _hold = vault.hold();
        // A file tool that has run has a result.
        let never_ran = ending == Ending::Declined || ending == Ending::Unknown && !call.info.runs_programs;
        let began = match ending {
            Ending::Ran { began, .. } => began,
            _ => never_ran.then_some(i64::MAX),
        };
        if never_ran {
            call.checkpoint.cannot_be_undone.clear();
        }
        let early: Vec<_> =
            call.steps.extract_if(.., |(_, at, _)| began.is_some_and(|began| *at < began)).collect();
        if let Some((_, at, _)) = early.first() {
            let mut between = Checkpoint::new(*at, call.info.session.clone(), Cause::BetweenCalls);
            vault.save(self.project, &mut between, None)?;
            vault.move_steps(&early.iter().map(|(id, ..)| *id).collect::<Vec<_>>(), between.id)?;
            self.give_back(&early.iter().map(|(_, _, step)| step).collect::<Vec<_>>(), call);
        }

        let had_outside = !call.checkpoint.outside.is_empty();
        let mut files =
            outside::changes(&vault, &std::mem::take(&mut call.checkpoint.outside), &self.options);
        files.retain(|_| !never_ran);
        for change in &mut files {
            change.is_named = ending != Ending::Unknown;
            let session = call.info.session_id().filter(|_| matches!(call.info.cause, Cause::Call(_)));
            change.held_others_work = change.before.is_some()
                && (session.is_none() || self.memory.owner_of(&change.path) != session);
            change.owner = session.filter(|_| !change.held_others_work && change.after.is_some());
        }
        let outside = Some(Step { files, ..Step::default() }).filter(|step| !step.is_empty());
        let step = Step::joined(call.steps.iter().map(|(_, _, step)| step).chain(&outside));
        if matches!(call.info.cause, Cause::Call(_)) && !step.is_empty() {
            let view = view.map(Mutex::lock);
            call.checkpoint.losses = self.inquiry(view.as_deref(), &call.info, &step).losses();
        }
        let checkpoint = &mut call.checkpoint;
        // A script can push too.
        let states =
            step.repositories.iter().filter_map(|change| change.before.as_ref().zip(change.after.as_ref()));
        let is_push_known = checkpoint.cannot_be_undone.iter().any(|what| what.contains("push"));
        let pushes: Vec<_> = states
            .filter(|_| !is_push_known)
            .flat_map(|(before, after)| repository::pushes(&vault, before, after))
            .collect();
        let has_news = had_outside || !pushes.is_empty() || never_ran && checkpoint.id != 0;
        checkpoint.cannot_be_undone.extend(pushes);
        if has_news
            || !checkpoint.losses.is_empty()
            || checkpoint.id == 0 && !checkpoint.cannot_be_undone.is_empty()
        {
            vault.save(self.project, checkpoint, outside.as_ref())?;
        }
        if let Some(outside) = &outside {
            self.memory.apply(outside);
        }
        // What has taken the place of lost work is the session's, and its next change is no new loss.
        let lost: HashSet<_> = checkpoint.losses.iter().map(|loss| &loss.path).collect();
        let replaced =
            step.files.iter().filter(|change| change.after.is_some() && lost.contains(&change.path));
        let files =
            replaced.map(|change| FileChange { owner: call.info.session_id(), ..change.clone() }).collect();
        self.memory.apply(&Step { files, ..Step::default() });
        Ok(())
    }

    /// Notes that these steps, which were put down to a call while it waited at a prompt, were the person's.
    fn give_back(&mut self, steps: &[&Step], call: &mut OpenCall) {
        let mut persons = Step::joined(steps.iter().copied());
        persons.repositories.clear();
        for change in &mut persons.files {
            change.owner = None;
        }
        self.memory.apply(&persons);
        for change in call.steps.iter_mut().flat_map(|(_, _, step)| &mut step.files) {
            change.held_others_work |=
                persons.files.binary_search_by(|other| other.path.cmp(&change.path)).is_ok();
        }
    }
}
