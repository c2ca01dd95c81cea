//! Asks the model what the state lacks, such as decisions and dead ends, and adds what code could verify.

use longhaul_model::{Diff, Entry, ModelPort, Span, Speaker, propose};
use longhaul_record::{Audience, Author, Disposition, Event, EventKind, NoteKind, Provenance, Redacted};
use longhaul_session::{Citation, Session};
use longhaul_state::LiveFacts;
use longhaul_state::shapes::is_value;

use super::choice::ModelForJob;
use crate::error::Result;
use crate::services::sessions::SessionHandle;
use crate::services::storage::Storage;

/// How many of the newest events the model is shown, and how many bytes of each.
const EVENT_LIMIT: u32 = 2_000;
const TEXT_LIMIT: usize = 16 << 10;

/// Shows the model the session's events after `since`, and takes its answer into the session.
pub(super) fn write(
    storage: &Storage,
    session: &SessionHandle,
    model: &ModelForJob,
    port: &ModelPort,
    since: i64,
) -> Result<()> {
    let last_event = session.head().last_event.unwrap_or_default();
    let span = span_of(storage, session, since, model.config.for_session(session.host).context_limit)?;
    let diff = match model.ask(port, |model, mode| propose(model, &span, mode, &is_value)) {
        Ok(diff) => diff,
        Err(failure) if failure.is_by_choice() => return Ok(()),
        Err(failure) => {
            tracing::warn!(session = session.id, cause = failure.code(), "the model gave no diff");
            let notice = format!(
                "Longhaul's model added nothing to the state, which is delivered without its notes. {failure}"
            );
            session.notify(Audience::Person, &notice);
            return Ok(());
        }
    };
    // Rules and lifts are verified in the same way as those that the agent proposes.
    for quote in &diff.rules {
        let cited = cite(storage, quote.message, &quote.words)?;
        session.change(|session| session.rules.add_cited(&mut session.log, cited, None));
    }
    for (rule, message) in &diff.lifts {
        let cited = cite(storage, *message, "")?;
        session.change(|session| session.rules.lift_cited(&mut session.log, rule, &cited));
    }
    session.change(|session| add_notes(session, &diff, last_event));
    tracing::info!(session = session.id, refused = ?diff.refused, "took the model's diff");
    Ok(())
}

fn span_of(storage: &Storage, session: &SessionHandle, since: i64, state_limit: usize) -> Result<Span> {
    let archive = storage.archive();
    let mut entries = Vec::new();
    for event in storage.record().events(session.id, false, EVENT_LIMIT)? {
        let Some(speaker) = speaker_of(&event).filter(|_| event.id > since) else { continue };
        let text = archive.text(event.id, TEXT_LIMIT)?;
        if !text.is_empty() {
            entries.push(Entry { id: event.id, speaker, text });
        }
    }
    let session = session.lock();
    Ok(Span {
        state: Redacted::read_back(session.render_state(&LiveFacts::default(), state_limit)),
        entries,
        rules: session.rules.in_force().map(|rule| (rule.id(), rule.text.clone())).collect(),
        changed_files: session.state.changed_files().cloned().collect(),
        open_errors: session.state.ledger().open_errors().cloned().collect(),
    })
}

/// Whose text an event has. `None` means that the model is not shown it.
fn speaker_of(event: &Event) -> Option<Speaker> {
    Some(match event.kind {
        EventKind::Message { author: Author::Person | Author::Unknown } => Speaker::Person,
        EventKind::Message { author: Author::Agent } => Speaker::Agent,
        EventKind::Call { disposition: Disposition::Refused { .. }, .. } => return None,
        EventKind::Call { .. } => Speaker::Command,
        EventKind::Result { provenance: Provenance::Local, .. } => Speaker::LocalOutput,
        EventKind::Result { .. } | EventKind::Message { .. } => Speaker::OutsideOutput,
        _ => return None,
    })
}

fn cite(storage: &Storage, event: i64, sentences: &str) -> Result<Citation> {
    let author = match storage.record().event(event)?.map(|event| event.kind) {
        Some(EventKind::Message { author }) => author,
        _ => Author::Unknown,
    };
    Ok(Citation {
        event,
        author,
        message: storage.archive().text(event, usize::MAX)?,
        sentences: sentences.to_owned(),
    })
}

/// A note that cites no event of its own is placed at `last_event`, the last one that the model was shown.
fn add_notes(session: &mut Session, diff: &Diff, last_event: i64) {
    let state = &mut session.state;
    for (kind, notes) in [(NoteKind::Decision, &diff.decisions), (NoteKind::DeadEnd, &diff.dead_ends)] {
        for note in notes {
            state.add_note(kind, note.evidence.unwrap_or(last_event), &note.text);
        }
    }
    if let Some(line) = &diff.narrative {
        state.add_note(
            NoteKind::Work,
            last_event,
            &Redacted::read_back(format!("by a model's notes: {line}")),
        );
    }
    if let Some(quote) = &diff.done_when {
        state.add_note(NoteKind::DoneWhen, quote.message, &Redacted::new(&quote.words));
    }
    for named in &diff.values {
        state.name_value(named.entry, &named.name, &Redacted::new(&named.value));
    }
    state.expect_next(last_event, &diff.next);
}
