//! A recorded session through the same logic as a live one. It runs and stores nothing.

mod places;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_config::Config;
use longhaul_effects::Surroundings;
use longhaul_facts::{AbsentMachine, Machine};
use longhaul_levels::Verdict;
use longhaul_record::{Redacted, Report, ReportKind, ToolCall};
use longhaul_savers::Estimate;
use longhaul_verdict::Decision;
use places::{Places, home_around};

use crate::delivery::state_limit;
use crate::session::{Ending, Session};
use crate::sessions::project_of;
use crate::shared_files::SharedFiles;

pub struct Replay {
    config: Arc<Config>,
    own_home: PathBuf,
    level: Option<String>,
    session: Option<Session>,
    places: Places,
    shared_files: SharedFiles,
    pub calls: usize,
    /// The calls that passed without a fact that a live session would have had.
    pub passed_unseen: usize,
    /// It is begun at the first report, if savings are wanted.
    pub estimate: Option<Estimate>,
    prices_savers: bool,
}

#[derive(Debug, Clone)]
pub struct Stop {
    /// Counted from 1.
    pub number: usize,
    pub call: Redacted,
    pub verdict: Verdict,
    pub reason: Redacted,
    pub fact_missing: bool,
}

impl Replay {
    pub fn new(config: Arc<Config>, own_home: PathBuf, level: Option<String>) -> Self {
        Self {
            config,
            own_home,
            level,
            session: None,
            places: Places::default(),
            shared_files: SharedFiles::default(),
            calls: 0,
            passed_unseen: 0,
            estimate: None,
            prices_savers: false,
        }
    }

    #[must_use]
    pub fn with_savings(self, prices_savers: bool) -> Self {
        Self { prices_savers, ..self }
    }

    /// Takes the next report, and returns the stop if it is a call that would have been stopped.
    pub fn take(&mut self, report: &Report) -> Option<Stop> {
        let project = self.session.as_ref().map(|session| session.head.project.as_path());
        let report = &*self.places.absolute(report, project);
        let mut session = self.session.take().unwrap_or_else(|| {
            let mut session = Session::begin(
                report,
                project_of(report.project.as_ref().unwrap_or(&report.cwd)),
                &Arc::default(),
            );
            session.head.level.clone_from(&self.level);
            session
        });
        session.observe(report, &self.config);
        if self.prices_savers && self.estimate.is_none() {
            self.estimate = Some(Estimate::new(session.terms(&self.config)));
        }
        let mut shows_files = false;
        let stop = match &report.kind {
            ReportKind::CallProposed(call) => self.call_proposed(&mut session, report, call),
            ReportKind::CallFinished { call, result } => {
                // A stopped call has a result here, as if the person had approved it.
                let expected = session.expectation(call).map(|(consequences, _)| consequences);
                let consequences =
                    expected.unwrap_or_else(|| self.decide(&session, report, call).consequences);
                let ending = Ending::new(&call.call, result, consequences, None);
                shows_files = ending.shows_files();
                let (_, late) = session.finish(report, call, result, ending, &self.config);
                session.go_ahead(&late, &self.config);
                self.shared_files.apply(&late);
                None
            }
            ReportKind::CallDeclined(call) => {
                session.decline(report, call);
                None
            }
            ReportKind::Compacted { .. } if report.subagent.is_none() => {
                session.note_compaction();
                None
            }
            _ => None,
        };
        self.estimate.iter_mut().for_each(|estimate| estimate.observe(report, shows_files));
        session.discard_journal();
        self.session = Some(session);
        stop
    }

    fn call_proposed(&mut self, session: &mut Session, report: &Report, call: &ToolCall) -> Option<Stop> {
        self.calls += 1;
        let decision = self.decide(session, report, call);
        session.propose(report, call, &decision, None, &self.config);
        let turned_on_missing_fact =
            |verdict| decision.steps.iter().any(|finding| finding.fact_missing && finding.verdict == verdict);
        let Some(objection) = &decision.objection else {
            self.passed_unseen += usize::from(turned_on_missing_fact(Verdict::Pass));
            session.go_ahead(&decision.consequences, &self.config);
            self.shared_files.apply(&decision.consequences);
            return None;
        };
        Some(Stop {
            number: self.calls,
            call: Redacted::new(&call.call.text()),
            verdict: objection.verdict,
            reason: Redacted::new(&objection.reason),
            fact_missing: turned_on_missing_fact(objection.verdict),
        })
    }

    fn decide(&self, session: &Session, report: &Report, call: &ToolCall) -> Decision {
        let snapshot = session.snapshot(&self.config);
        let is_here = snapshot.project.is_dir();
        let home = if is_here {
            self.own_home.clone()
        } else {
            home_around(&snapshot.project).unwrap_or_else(|| self.own_home.clone())
        };
        let surroundings = Surroundings {
            cwd: &report.cwd,
            home: &home,
            variables: &BTreeMap::new(),
            blind_spots: report.blind_spots,
        };
        match is_here {
            true => snapshot.decide(
                &call.call,
                surroundings,
                &self.shared_files,
                &self.config,
                &Machine::without_processes(&home),
            ),
            false => snapshot.decide(
                &call.call,
                surroundings,
                &self.shared_files,
                &self.config,
                &AbsentMachine::on_branch(&snapshot.project, report.branch.clone()),
            ),
        }
    }

    /// The state so far, as the agent would get it. The disk has moved on, so the work tree is no part of it.
    pub fn state(&self) -> String {
        self.session
            .as_ref()
            .map(|session| {
                session.render_state(&longhaul_state::World::default(), state_limit(session.head.host))
            })
            .unwrap_or_default()
    }

    pub fn rules(&self) -> &[longhaul_record::Rule] {
        self.session.as_ref().map_or(&[], Session::rules)
    }

    pub fn project(&self) -> Option<&Path> {
        self.session.as_ref().map(|session| session.head.project.as_path())
    }

    pub fn has_begun(&self) -> bool {
        self.session.is_some()
    }
}
