//! Asks the person's model, if there is one, for a diff to the state. Nothing ever waits for it.

use std::sync::Arc;

use longhaul_config::Config;
use longhaul_model::{Diff, Entry, Span, Speaker, propose};
use longhaul_record::{
    Audience, Author, Disposition, Event, EventKind, NoteKind, Provenance, Redacted, SessionHead,
};
use longhaul_state::World;

use crate::delivery::state_limit;
use crate::models::Source;
use crate::remember::Cited;
use crate::sessions::Shared;
use crate::{Answer, Engine, Proposal};

/// The newest events of a span that are offered, and the bytes of each.
const EVENT_LIMIT: u32 = 2_000;
const TEXT_LIMIT: usize = 16 << 10;

impl Engine {
    /// `can_lend` says whether the host can run questions past the session's own model.
    pub(crate) fn ask_for_diff(&self, shared: &Shared, config: &Arc<Config>, can_lend: bool) {
        let mut session = shared.lock();
        if config.model.is_on() && !session.is_asking_model {
            let source = Source::new(&mut session, config, &self.folders.home, can_lend);
            let (shared, cut_at) = (shared.clone(), session.state.cut_at());
            let ask = move |engine: &Self| {
                _ = engine
                    .take_diff(&shared, &source, cut_at)
                    .inspect_err(|error| tracing::error!(%error, "cannot gather a span"));
                shared.lock().is_asking_model = false;
            };
            session.is_asking_model = self.in_background("model", ask).is_ok();
        }
    }

    fn take_diff(&self, shared: &Shared, source: &Source, cut_at: i64) -> Answer<()> {
        self.erase_new_secrets();
        let head = shared.lock().head.clone();
        let span = self.span(shared, &head, cut_at)?;
        match source
            .ask(&self.port, |model, mode| propose(model, &span, mode, &longhaul_state::shapes::is_value))
        {
            Ok(diff) => self.apply(shared, &diff, head.last_event.unwrap_or_default()),
            Err(failure) if failure.is_by_choice() => Ok(()),
            Err(failure) => {
                tracing::warn!(session = head.id, cause = failure.code(), "the model gave no diff");
                let notice = format!(
                    "Longhaul's model added nothing to the state, which stands without it. {failure}"
                );
                self.change(shared, |session| session.notify(Audience::Person, &notice));
                Ok(())
            }
        }
    }

    fn span(&self, shared: &Shared, head: &SessionHead, cut_at: i64) -> Answer<Span> {
        let archive = self.keeper.archivist.written();
        let mut entries = Vec::new();
        for event in
            self.keeper.store.events(head.id, false, EVENT_LIMIT)?.iter().filter(|event| event.id > cut_at)
        {
            if let Some(speaker) = speaker_of(event) {
                let text = archive.text(event.id, TEXT_LIMIT)?;
                entries.extend((!text.is_empty()).then_some(Entry { id: event.id, speaker, text }));
            }
        }
        let session = shared.lock();
        let in_force = session.rules().iter().filter(|rule| !rule.is_lifted);
        Ok(Span {
            state: Redacted::read_back(session.render_state(&World::default(), state_limit(head.host))),
            entries,
            rules: in_force.map(|rule| (rule.id(), rule.text.clone())).collect(),
            changed_files: session.state.changed_files().cloned().collect(),
            open_errors: session.state.ledger().open_errors().cloned().collect(),
        })
    }

    /// Rules and lifts go through the same gates as the agent's own proposals.
    fn apply(&self, shared: &Shared, diff: &Diff, last_event: i64) -> Answer<()> {
        let cited = |event: i64, sentences: &str| {
            let message = self.keeper.archivist.written().text(event, usize::MAX)?;
            let author = match self.keeper.store.event(event)?.map(|event| event.kind) {
                Some(EventKind::Message { author }) => author,
                _ => Author::Unknown,
            };
            Answer::Ok(Cited { event, author, message, sentences: sentences.to_owned() })
        };
        for quote in &diff.rules {
            self.rule_from(shared, &Proposal::default(), cited(quote.message, &quote.words)?);
        }
        for (rule, message) in &diff.lifts {
            self.lift_by(shared, rule, &cited(*message, "")?);
        }
        self.change(shared, |session| {
            let state = &mut session.state;
            for (kind, claims) in
                [(NoteKind::Decision, &diff.decisions), (NoteKind::DeadEnd, &diff.dead_ends)]
            {
                claims.iter().for_each(|claim| {
                    _ = state.add_note(kind, claim.evidence.unwrap_or(last_event), &claim.text)
                });
            }
            let narrative =
                diff.narrative.iter().map(|line| Redacted::read_back(format!("by a model's notes: {line}")));
            narrative.for_each(|line| _ = state.add_note(NoteKind::Work, last_event, &line));
            diff.done_when.iter().for_each(|quote| {
                _ = state.add_note(NoteKind::DoneWhen, quote.message, &Redacted::new(&quote.words))
            });
            diff.values
                .iter()
                .for_each(|named| state.name_value(named.entry, &named.name, &Redacted::new(&named.value)));
            state.expect_next(last_event, &diff.next);
            tracing::info!(session = session.head.id, refused = ?diff.refused, "took the model's diff");
        });
        Ok(())
    }
}

fn speaker_of(event: &Event) -> Option<Speaker> {
    Some(match event.kind {
        EventKind::Message { author: Author::Person | Author::Unknown } => Speaker::Person,
        EventKind::Message { author: Author::Agent } => Speaker::Agent,
        EventKind::Call { standing: Disposition::Refused { .. }, .. } => return None,
        EventKind::Call { .. } => Speaker::Command,
        EventKind::Result { provenance: Provenance::Local, .. } => Speaker::LocalOutput,
        EventKind::Result { .. } | EventKind::Message { .. } => Speaker::OutsideOutput,
        _ => return None,
    })
}
