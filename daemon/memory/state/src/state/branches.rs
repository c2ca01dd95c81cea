//! Forks, rewinds, and events that are heard out of order.

use std::ops::Range;

use longhaul_record::text::digest;

use super::State;
use crate::part::take_where;
use crate::progress::Stretch;

impl State {
    /// Puts the requests that a fork has had so far on top of its parent's state.
    pub fn continue_from(&mut self, parent: Self) {
        let own = std::mem::replace(self, parent);
        (self.project, self.savings) = (own.project, own.savings);
        for (_, part) in self.parts() {
            *part.is_changed() = true;
        }
        for request in own.requests.recent.iter().rev() {
            self.hear(request.event, &request.text);
        }
        for line in own.requests.said.iter().rev() {
            self.note_said(line.event, &line.text);
        }
    }

    /// Takes out the request with this event, so that what came before it can be folded first.
    pub fn postpone(&mut self, event: i64) {
        if self.requests.recent.iter().any(|request| request.event == event) {
            let requests = self.requests.change();
            self.postponed.extend(take_where(&mut requests.recent, |request| request.event == event));
            requests.opening.take_if(|opening| opening.event == event);
        }
    }

    /// Puts back the postponed requests up to this event.
    pub fn resume(&mut self, up_to: i64) {
        for request in self.postponed.extract_if(.., |request| request.event <= up_to).collect::<Vec<_>>() {
            self.hear(request.event, &request.text);
        }
    }

    /// Notes the transcript entry that a request follows. Returns the earlier request that it takes the place of.
    pub fn place(&mut self, event: i64, follows: &str) -> Option<i64> {
        let follows = Some(digest(follows));
        let recent = &mut self.requests.change().recent;
        let replaced = recent
            .iter()
            .find(|request| request.follows == follows && request.event < event)
            .map(|request| request.event);
        recent.iter_mut().find(|request| request.event == event)?.follows = follows;
        replaced
    }

    /// Forgets what these events brought, since they are on another branch or were not the person's.
    pub fn retract(&mut self, events: Range<i64>) {
        self.requests.change().retract(&events);
        self.files.change().retract(&events);
        self.ledger.change().retract(&events);
        self.values.change().0.retain(|value| !events.contains(&value.event));
        self.notes.change().retract(&events);
        self.plan.change().retract(&events);
        let progress = self.progress.change();
        progress.last_words.take_if(|words| events.contains(&words.event));
        if events.contains(&progress.stretch.event) {
            progress.stretch = Stretch::default();
        }
    }

    /// Forgets what came after the turn or call with the event `last`, and before the event `resumed`.
    pub fn end_branch(&mut self, last: i64, resumed: i64) {
        let requests = self.requests.recent.iter().map(|request| request.event);
        let logged = self.notes.log.iter().map(|line| line.event).chain([self.progress.stretch.event]);
        // With no later request or call, the parent has only finished that turn.
        if requests.chain(logged).any(|event| last < event && event < resumed) {
            self.retract(last + 1..resumed);
        }
    }
}
