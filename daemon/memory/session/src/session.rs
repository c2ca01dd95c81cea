//! One session: its parts, and how it begins, is restored and is stored.

mod apply;
mod calls;
mod inheritance;
mod messages;
mod results;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use apply::{Applied, Source};
pub use inheritance::Inheritance;
use longhaul_levels::{Taint, TaintKind};
use longhaul_record::{
    Audience, ControlAct, Descent, EventKind, Needle, Redacted, Report, Rule, SessionHead, TaintCause,
};
use longhaul_rules::Lasts;
use longhaul_savers::SaverOptions;
use longhaul_state::{RenderInput, RuleLine, State};
use longhaul_verdict::loss::Facts;
use messages::UnconfirmedPrompt;

use crate::approvals::Approvals;
use crate::browsing::LocalTabs;
use crate::common::Common;
use crate::log::Log;
use crate::marks::Marks;
use crate::open_calls::OpenCalls;
use crate::reading::PartlyRead;
use crate::rules::Rules;
use crate::settings::Settings;
use crate::stored::{Change, StoredSession, Unreadable};
use crate::unmatched::Unmatched;

/// The most bytes that an instruction file may have.
const INSTRUCTIONS_LIMIT: usize = 1 << 20;

/// All that Longhaul knows of one conversation between a person and an agent.
///
/// What the host reports goes through [`Self::apply`]. What the person commands goes to the part that it concerns.
pub struct Session {
    pub log: Log,
    pub state: State,
    pub rules: Rules,
    pub approvals: Approvals,
    pub open_calls: OpenCalls,
    /// The goal commands that the person has typed and that wait to be carried out, each with its event.
    pub goal_commands: Vec<(i64, longhaul_goals::Typed)>,
    /// Another agent started its host, so none of its prompts is a person's.
    pub is_driven_by_agent: bool,
    /// Its transcript is still being read in the background, so its state is incomplete.
    pub is_catching_up: bool,
    /// The person has purged it, so nothing more of it is stored.
    pub is_purged: bool,
    taints: Vec<TaintCause>,
    /// Snapshots share it, so a change may have to copy it first.
    marks: Arc<Marks>,
    unmatched: Unmatched,
    unconfirmed_prompts: Vec<UnconfirmedPrompt>,
    partly_read: PartlyRead,
    local_tabs: LocalTabs,
    /// The maker of the model that it runs, if the host has said.
    provider: Option<String>,
    /// The agent's last reply asked the person for a password or a key.
    asked_for_secret: bool,
}

impl Session {
    /// A new session, for the first `report` that names it.
    pub fn begin(report: &Report, project: PathBuf, common: &Arc<Common>) -> Self {
        let head = SessionHead::new(common.session_ids.next(), report, project, (common.clock)());
        Self::restore(head, StoredSession::default(), common)
    }

    /// A session as the store has it.
    pub fn restore(head: SessionHead, mut stored: StoredSession, common: &Arc<Common>) -> Self {
        stored.state.set_project(&head.project);
        Self {
            is_driven_by_agent: head.descent == Some(Descent::Spawn),
            log: Log::new(head, common),
            state: stored.state,
            rules: Rules::new(stored.book),
            approvals: Approvals { requests: stored.open_requests, grants: stored.grants },
            open_calls: OpenCalls::default(),
            goal_commands: Vec::new(),
            is_catching_up: false,
            is_purged: false,
            taints: stored.taints,
            unmatched: Unmatched::restore(&stored.marks),
            marks: Arc::new(Marks::restore(stored.marks)),
            unconfirmed_prompts: Vec::new(),
            partly_read: PartlyRead::default(),
            local_tabs: LocalTabs::default(),
            provider: None,
            asked_for_secret: false,
        }
    }

    /// Lets a restored session go on without the parts that could not be read. Returns what the person is told.
    pub fn go_on_without(&mut self, lost: &[Unreadable]) -> String {
        if lost.contains(&Unreadable::Taint) {
            for kind in [TaintKind::Untrusted, TaintKind::Secret] {
                let cause = Redacted::new("a stored taint that could not be read");
                self.add_taint(TaintCause { kind, cause, at: self.log.now() });
            }
        }
        // What is left of the rules is stored again, so that the next start does not report the same loss.
        self.rules.book_mut();
        let parts: Vec<_> = lost.iter().map(Unreadable::to_string).collect();
        let warning = format!(
            "Longhaul could not read a part of the record of session {}, and starts that part anew: {}.",
            self.head().name,
            parts.join("; ")
        );
        self.log.notify(Audience::Person, &warning);
        Redacted::new(&warning).into_string()
    }

    /// Takes all that has changed and must be stored.
    pub fn take_changes(&mut self) -> Vec<Change> {
        let session = self.head().id;
        if self.settle_rule_changes() {
            self.log.changes.push(Change::Rules { session, book: self.rules.book().clone() });
        }
        for (of, text) in self.state.take_notes() {
            self.log.record(None, EventKind::Note { of }, text);
        }
        let event = self.head().last_event;
        let parts = self.state.take_changed_parts().into_iter();
        self.log.changes.extend(parts.map(|(part, json)| Change::State { session, event, part, json }));
        let changes = self.log.take_changes();
        if self.is_purged { Vec::new() } else { changes }
    }

    /// Throws away what [`Self::take_changes`] would return, without the cost of making it.
    pub(crate) fn discard_changes(&mut self) {
        self.settle_rule_changes();
        self.state.take_notes();
        self.log.changes.clear();
        self.log.changed_downloads.clear();
    }

    /// Returns whether the rules have changed since the last call, and closes the requests of those that ended.
    fn settle_rule_changes(&mut self) -> bool {
        let has_changed = self.rules.take_has_changed();
        if has_changed {
            let in_force: Vec<_> = self.rules.in_force().map(Rule::id).collect();
            self.approvals.close_requests_of_ended_rules(&mut self.log, &in_force);
        }
        has_changed
    }

    /// Its ids, its folders and its other plain facts.
    pub fn head(&self) -> &SessionHead {
        &self.log.head
    }

    /// The level that the person chose for it, or else the configured one.
    pub fn level<'s>(&'s self, settings: &Settings<'s>) -> &'s str {
        self.head().level.as_deref().unwrap_or(settings.level)
    }

    /// Each kind of taint that it has, with what first brought it in.
    pub fn taints(&self) -> &[TaintCause] {
        &self.taints
    }

    fn taint(&self) -> Taint {
        self.taints.iter().map(|taint| taint.kind).collect()
    }

    /// Returns whether the kind is new to the session.
    fn add_taint(&mut self, taint: TaintCause) -> bool {
        let is_new = self.taints.iter().all(|known| known.kind != taint.kind);
        if is_new {
            self.log.changes.push(Change::Taint { session: self.log.head.id, taint: taint.clone() });
            self.taints.push(taint);
        }
        is_new
    }

    /// Clears these kinds of taint, or all if none is given, at the person's word.
    pub fn clear_taint(&mut self, kinds: &[TaintKind]) {
        let is_meant = |taint: &mut TaintCause| kinds.is_empty() || kinds.contains(&taint.kind);
        for TaintCause { kind, .. } in self.taints.extract_if(.., is_meant) {
            self.log.changes.push(Change::ClearTaint { session: self.log.head.id, kind });
            self.log.record(
                None,
                EventKind::Control { act: ControlAct::TaintCleared },
                Redacted::new(kind.name()),
            );
            self.log.notify(
                Audience::Agent,
                &format!("Longhaul: the person cleared this session's {kind} taint."),
            );
        }
    }

    /// The times at which any of its calls was open, in milliseconds since 1970.
    pub fn working_times(&self) -> &[std::ops::Range<i64>] {
        &self.marks.working_times
    }

    /// The maker of the model that it runs, if that is known.
    pub fn provider(&self, settings: &Settings) -> Option<&str> {
        self.provider.as_deref().or(settings.provider)
    }

    /// The savers' settings and prices for this session.
    pub fn saver_options(&self, settings: &Settings) -> SaverOptions {
        let prices = settings.savers.prices(self.provider(settings));
        SaverOptions { settings: *settings.savers, prices, can_edit_context: settings.is_extensible }
    }

    /// Reads an instruction file that is new or has changed, and updates the rules that come from it.
    ///
    /// `project_rules` are as for [`Rules::add_project_rules`].
    pub fn read_instructions(&mut self, file: &Path, disk: &dyn Facts, project_rules: &[(Redacted, bool)]) {
        let real = disk.resolve(file);
        let was_working_at = |time: i64| {
            self.open_calls.0.values().any(|call| call.started <= time)
                || self.marks.working_times.iter().any(|span| span.start <= time && time <= span.end)
        };
        let is_persons_edit = disk.times(&real).is_some_and(|times| !was_working_at(times.modified));
        let text = disk.text(&real, INSTRUCTIONS_LIMIT);
        self.rules.update_from_file(&mut self.log, file, text, is_persons_edit, project_rules);
    }

    /// The state as the agent gets it after a compaction, in at most `limit` characters.
    pub fn render_state(&self, world: &longhaul_state::LiveFacts, limit: usize) -> String {
        let input = RenderInput {
            rules: &self.rule_lines(),
            taints: &self.taints,
            open_requests: self.approvals.requests(),
            world,
            is_partial: self.is_catching_up,
        };
        longhaul_state::render(&self.state, input, limit)
    }

    /// Only the rules and the taint, for an agent whose conversation may not show them.
    pub fn render_brief(&self, settings: &Settings) -> String {
        longhaul_state::render_brief(&self.rule_lines(), &self.taints, settings.context_limit * 3 / 4)
    }

    /// Whether [`Self::render_state`] has anything to say.
    pub fn has_state(&self) -> bool {
        !self.state.is_empty()
            || self.rules.in_force().next().is_some()
            || !self.taints.is_empty()
            || !self.approvals.requests().is_empty()
    }

    fn rule_lines(&self) -> Vec<RuleLine> {
        self.rules.in_force().map(|rule| RuleLine::new(rule, rule.lasts == Lasts::ThisTurn)).collect()
    }

    /// Takes a string out of all that the session holds. With `spares_rules`, what its rules match stays as it is.
    ///
    /// Returns the rules that can no longer be enforced.
    pub fn erase(&mut self, needle: &Needle, spares_rules: bool) -> Vec<String> {
        self.state.rewrite(|json| needle.erased_from_json(json));
        let Approvals { requests, grants } = &mut self.approvals;
        let texts = (self.log.head.notices.iter_mut().map(|notice| &mut notice.text))
            .chain(self.taints.iter_mut().map(|taint| &mut taint.cause))
            .chain(grants.iter_mut().map(|grant| &mut grant.call))
            .chain(requests.iter_mut().flat_map(|request| [&mut request.call, &mut request.reason]));
        for text in texts {
            needle.erase(text);
        }
        let unenforced = self.rules.erase(needle, spares_rules);
        unenforced.iter().map(|id| format!("{id} of session {}", self.head().name)).collect()
    }
}
