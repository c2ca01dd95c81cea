//! Gives a fork, or a conversation that has moved in its tree, the state of its own branch.

use std::collections::BTreeSet;

use longhaul_config::Config;
use longhaul_record::{Author, Detail, EventKind, Move, Redacted, Report, ReportKind};

use crate::Engine;
use crate::session::Session;

/// The last things that two branches share.
#[derive(Default)]
pub(crate) struct Trunk {
    call: Option<String>,
    prompt: Option<Redacted>,
}

impl Trunk {
    pub(crate) fn note(&mut self, kind: ReportKind) {
        match kind {
            ReportKind::CallFinished { call, .. } => self.call = call.id,
            ReportKind::Message { author: Author::Person, text } => self.prompt = Some(Redacted::new(&text)),
            _ => {}
        }
    }
}

impl Engine {
    /// A fork starts with all of its parent's state, and gives up what the parent did after the copy ends.
    pub(crate) fn branch_off(&self, session: &mut Session, trunk: &Trunk) {
        let first_own = self.keeper.store.first_event(session.head.id).ok().flatten().unwrap_or(i64::MAX);
        if let Some(last) = self.end_of(trunk, session, &Vec::from_iter(session.head.parent), first_own) {
            session.state.end_branch(last, first_own);
        }
    }

    /// The rules and the taint stay, since only a person ends those.
    pub(crate) fn move_to(&self, session: &mut Session, report: &Report, place: &Move, config: &Config) {
        let trunk =
            Trunk { call: place.last_call.clone(), prompt: place.last_prompt.as_deref().map(Redacted::new) };
        let holders: Vec<_> = [session.head.id].into_iter().chain(session.head.parent).collect();
        let is_root = trunk.call.is_none() && trunk.prompt.is_none();
        if let Some(last) = if is_root { Some(0) } else { self.end_of(&trunk, session, &holders, i64::MAX) } {
            let event = session.record(
                Some(report),
                EventKind::Rewound { before: last + 1 },
                Redacted::default(),
                None,
            );
            session.state.end_branch(last, event);
        }
        for entry in &place.onward {
            match entry.kind {
                ReportKind::CallFinished { .. } => self.take_missed(
                    session,
                    &Report { details: vec![Detail::Unhooked], ..entry.clone() },
                    config,
                ),
                _ => session.take_again(entry),
            }
        }
    }

    /// The trunk's last event, if all of it can be found in the sessions numbered `holders`.
    fn end_of(&self, trunk: &Trunk, session: &Session, holders: &[i64], before: i64) -> Option<i64> {
        let result =
            |id: &String| holders.iter().find_map(|&holder| self.keeper.store.result_of(holder, id).ok()?);
        let of_prompt = trunk.prompt.as_ref().map(|words| session.state.request_in_words(words, before));
        trunk
            .call
            .as_ref()
            .map(result)
            .into_iter()
            .chain(of_prompt)
            .collect::<Option<BTreeSet<_>>>()?
            .pop_last()
    }
}
