//! What deciding is given of a session.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_effects::{Call, Surroundings};
use longhaul_hosts::Locations;
use longhaul_levels::Taint;
use longhaul_record::{Host, Rule};
use longhaul_system::clock;
use longhaul_verdict::loss::Facts;
use longhaul_verdict::{ActiveGrant, ActiveRule, Decision, Permission, Situation, decide};

use super::Session;
use super::marks::Marks;
use crate::shared_files::SharedFiles;

/// In milliseconds, how long after its verdict a call that is still open may have started its program.
const STARTING_TIME: i64 = 30_000;

/// What deciding needs of a session, so that the session is not held while git is asked.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub(crate) session: Option<i64>,
    pub(crate) project: PathBuf,
    pub(crate) level: String,
    pub(crate) taint: Taint,
    transcript: Option<(Host, PathBuf)>,
    marks: Arc<Marks>,
    agent: Option<u32>,
    open_calls: Vec<Range<i64>>,
    grants: Vec<ActiveGrant>,
    rules: Arc<[ActiveRule]>,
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
            transcript: None,
            marks: Arc::default(),
            agent: None,
            open_calls: Vec::new(),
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
        shared_files: &SharedFiles,
        config: &Config,
        facts: &dyn Facts,
    ) -> Decision {
        let hosts = Locations {
            home: surroundings.home,
            variables: surroundings.variables,
            transcript: self.transcript.as_ref().map(|(host, transcript)| (*host, transcript.as_path())),
            setup_records: config.setup_records.as_deref(),
        };
        let situation = Situation {
            hosts: &hosts,
            surroundings,
            project: &self.project,
            level: &self.level,
            taint: self.taint,
            files: &self.marks.files,
            agent: self.agent,
            call_times: [&self.marks.working_times, &self.open_calls],
            moved_work: &shared_files.moved_work,
            foreign_files: &shared_files.foreign,
            secret_copies: &self.marks.secret_copies,
            read_downloads: &self.marks.read_downloads,
            own_terminals: &self.marks.own_terminals,
            read_repositories: &self.marks.read_repositories,
            grants: &self.grants,
            rules: &self.rules,
            permissions: &self.permissions,
            typed_approvals: config.typed_approvals,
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
            transcript: self.head.transcript.clone().map(|transcript| (self.head.host, transcript)),
            marks: self.marks_at(now),
            agent: self.head.agent.map(|agent| agent.pid),
            open_calls: self
                .underway
                .values()
                .map(|call| call.started..now.min(call.started + STARTING_TIME))
                .collect(),
            rules: self.bindings.get_or_init(|| self.enforced_rules()).clone(),
            permissions: self.free_permissions(),
            checks_passed: self.book.checks_passed.clone(),
            grants: in_force.map(|grant| ActiveGrant { id: grant.id, keys: grant.keys.clone() }).collect(),
        }
    }

    /// After the clock has gone back, a time that is yet to come would claim what the person writes next.
    fn marks_at(&self, now: i64) -> Arc<Marks> {
        let mut marks = self.marks.clone();
        if marks.files.write_periods.last().is_some_and(|span| span.end > now) {
            Arc::make_mut(&mut marks).files.write_periods.retain(|span| span.end <= now);
        }
        marks
    }

    fn enforced_rules(&self) -> Arc<[ActiveRule]> {
        let binding = |rule: &Rule| {
            let (restriction, text) = (rule.restriction.clone()?, rule.text.one_line(400).into_string());
            Some(ActiveRule { id: rule.id(), text, restriction, since: rule.since })
        };
        self.active_rules().filter_map(binding).collect()
    }

    fn free_permissions(&self) -> Vec<Permission> {
        let free = self.book.permits.iter().filter(|permit| permit.held_by.is_none());
        free.map(|permit| Permission { matcher: permit.test.clone(), since: permit.since }).collect()
    }
}
