//! What deciding is given of a session.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_effects::{Call, Surroundings};
use longhaul_levels::Taint;
use longhaul_record::Rule;
use longhaul_system::clock;
use longhaul_verdict::loss::Facts;
use longhaul_verdict::{Binding, Decision, Permission, Permit, Situation, decide};

use super::Session;
use super::marks::Marks;

/// What deciding needs of a session, so that the session is not held while git is asked.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) session: Option<i64>,
    pub(crate) project: PathBuf,
    pub(crate) level: String,
    pub(crate) taint: Taint,
    marks: Arc<Marks>,
    /// In place of those of the marks, while a call is running or after the clock has gone back.
    working_times: Option<Vec<Range<i64>>>,
    grants: Vec<Permit>,
    rules: Arc<[Binding]>,
    permissions: Vec<Permission>,
    checks_passed: BTreeSet<String>,
}

impl Snapshot {
    pub(crate) fn of_new_session(project: PathBuf, config: &Config) -> Self {
        Self {
            session: None,
            project,
            level: config.level.clone(),
            taint: Taint::default(),
            marks: Arc::default(),
            working_times: None,
            grants: Vec::new(),
            rules: Arc::default(),
            permissions: Vec::new(),
            checks_passed: BTreeSet::new(),
        }
    }

    pub(crate) fn decide(
        &self,
        call: &Call,
        surroundings: Surroundings,
        foreign_files: &BTreeSet<PathBuf>,
        config: &Config,
        facts: &dyn Facts,
    ) -> Decision {
        let situation = Situation {
            surroundings,
            project: &self.project,
            level: &self.level,
            taint: self.taint,
            own_changes: &self.marks.own_changes,
            shared_changes: &self.marks.shared_changes,
            working_times: self.working_times.as_ref().unwrap_or(&self.marks.working_times),
            foreign_files,
            secret_copies: &self.marks.secret_copies,
            read_downloads: &self.marks.read_downloads,
            own_terminals: &self.marks.own_terminals,
            grants: &self.grants,
            rules: &self.rules,
            permissions: &self.permissions,
            words_answer_asks: config.typed_approvals,
            checks_passed: &self.checks_passed,
        };
        decide(call, &situation, &config.policy, facts)
    }
}

impl Session {
    pub(crate) fn snapshot(&self, config: &Config) -> Snapshot {
        let now = clock::now();
        let in_force = self.grants.iter().filter(|grant| grant.is_in_force(now));
        Snapshot {
            session: Some(self.head.id),
            project: self.head.project.clone(),
            level: self.level(config).to_owned(),
            taint: self.taint(),
            marks: self.marks.clone(),
            working_times: self.working_times_at(now),
            rules: self.bindings.get_or_init(|| self.enforced_rules()).clone(),
            permissions: self.free_permissions(),
            checks_passed: self.book.checks_passed.clone(),
            grants: in_force.map(|grant| Permit { id: grant.id, keys: grant.keys.clone() }).collect(),
        }
    }

    fn working_times_at(&self, now: i64) -> Option<Vec<Range<i64>>> {
        let all = &self.marks.working_times;
        let past = &all[..all.partition_point(|span| span.end <= now)];
        // A call that runs beside this one is at work too.
        let running = self.underway.values().filter(|call| !call.was_asked).map(|call| call.started);
        let Some(start) = running.filter(|&start| start <= now).min() else {
            return (past.len() < all.len()).then(|| past.to_vec());
        };
        let (earlier, joined) = past.split_at(past.partition_point(|span| span.end < start));
        let running = joined.first().map_or(start, |first| first.start.min(start))..now;
        Some([earlier, &[running]].concat())
    }

    fn enforced_rules(&self) -> Arc<[Binding]> {
        let binding = |rule: &Rule| {
            let (restriction, text) = (rule.restriction.clone()?, rule.text.one_line(400).into_string());
            Some(Binding { id: rule.id(), text, restriction, since: rule.since })
        };
        self.active_rules().filter_map(binding).collect()
    }

    fn free_permissions(&self) -> Vec<Permission> {
        let free = self.book.permits.iter().filter(|permit| permit.held_by.is_none());
        free.map(|permit| Permission { test: permit.test.clone(), since: permit.since }).collect()
    }
}
