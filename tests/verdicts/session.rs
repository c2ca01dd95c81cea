//! Puts calls to `decide`, as a session with given facts would.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use longhaul_effects::{Call, Surroundings};
use longhaul_facts::Machine;
use longhaul_levels::{Taint, Verdict};
use longhaul_verdict::{Binding, Decision, Permit, Policy, Situation, decide};

use crate::scene::Scene;

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::built_in(Vec::new()));

/// What a session brings to a call.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) level: Option<&'static str>,
    pub(crate) taint: Taint,
    pub(crate) own_changes: BTreeSet<PathBuf>,
    pub(crate) foreign_files: BTreeSet<PathBuf>,
    pub(crate) read_downloads: BTreeSet<PathBuf>,
    pub(crate) working_times: Vec<Range<i64>>,
    pub(crate) grants: Vec<Permit>,
    pub(crate) rules: Vec<Binding>,
}

impl Scene {
    pub(crate) fn decide(&self, session: &Session, call: &Call) -> Decision {
        self.decide_in(&self.project, session, call)
    }

    pub(crate) fn decide_in(&self, cwd: &Path, session: &Session, call: &Call) -> Decision {
        let (none, variables) = (BTreeSet::new(), BTreeMap::new());
        let situation = Situation {
            surroundings: Surroundings {
                cwd,
                home: &self.home,
                variables: &variables,
                blind_spots: Default::default(),
            },
            project: &self.project,
            level: session.level.unwrap_or("standard"),
            taint: session.taint,
            own_changes: &session.own_changes,
            shared_changes: &none,
            working_times: &session.working_times,
            foreign_files: &session.foreign_files,
            secret_copies: &none,
            read_downloads: &session.read_downloads,
            own_terminals: &BTreeSet::new(),
            grants: &session.grants,
            rules: &session.rules,
            permissions: &[],
            words_answer_asks: true,
            checks_passed: &BTreeSet::new(),
        };
        decide(call, &situation, &POLICY, &Machine::new(&self.home))
    }

    pub(crate) fn verdict(&self, command: &str) -> Verdict {
        self.decide(&Session::default(), &shell(command)).verdict()
    }

    /// What is at stake, or `None` for a pass.
    pub(crate) fn stake(&self, command: &str) -> Option<String> {
        self.decide(&Session::default(), &shell(command)).objection.map(|objection| objection.stake)
    }
}

pub(crate) fn shell(command: &str) -> Call {
    Call::Shell { command: command.to_owned(), background: false }
}
