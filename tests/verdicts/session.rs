//! Puts calls to `decide`, as a session with given facts would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use longhaul_effects::{AgentSettings, Call, Surroundings};
use longhaul_facts::Machine;
use longhaul_levels::{Taint, Verdict};
use longhaul_verdict::loss::Facts;
use longhaul_verdict::{
    ActiveGrant, ActiveRule, Decision, FileHistory, Hosts, Policy, ReadFile, SettingsEdit, SettingsScope,
    Situation, decide,
};

use crate::scene::Scene;

static POLICY: LazyLock<Policy> = LazyLock::new(|| Policy::built_in(Vec::new()));

/// Knows no host's dialect, so it vouches for no settings. `tests/binaries/host_settings.rs` tries the real ones.
#[derive(Debug)]
struct UnknownHosts;

impl Hosts for UnknownHosts {
    fn moved(&self) -> Vec<(PathBuf, PathBuf)> {
        Vec::new()
    }

    fn scope_of(&self, _: &Path) -> Option<SettingsScope> {
        None
    }

    fn judge_edit(&self, _: &Path, _: Option<&str>, _: Option<&str>) -> SettingsEdit {
        SettingsEdit::Unknown
    }

    fn fault_at_start(&self, _: &str, settings: &AgentSettings, _: &ReadFile) -> Option<String> {
        (!matches!(settings, AgentSettings::OfFolder(_))).then(|| "its settings are not known".to_owned())
    }
}

/// What a session brings to a call.
#[derive(Default)]
pub(crate) struct Session {
    pub(crate) level: Option<&'static str>,
    pub(crate) taint: Taint,
    pub(crate) files: FileHistory,
    pub(crate) moved_work: BTreeSet<PathBuf>,
    pub(crate) foreign_files: BTreeSet<PathBuf>,
    pub(crate) read_downloads: BTreeSet<PathBuf>,
    pub(crate) read_repositories: BTreeSet<String>,
    pub(crate) grants: Vec<ActiveGrant>,
    pub(crate) rules: Vec<ActiveRule>,
}

impl Scene {
    pub(crate) fn decide(&self, session: &Session, call: &Call) -> Decision {
        self.decide_in(&self.project, session, call)
    }

    pub(crate) fn decide_in(&self, cwd: &Path, session: &Session, call: &Call) -> Decision {
        self.decide_on(&Machine::new(&self.home), cwd, session, call)
    }

    pub(crate) fn decide_on(
        &self,
        facts: &dyn Facts,
        cwd: &Path,
        session: &Session,
        call: &Call,
    ) -> Decision {
        let (none, variables) = (BTreeSet::new(), BTreeMap::new());
        let situation = Situation {
            surroundings: Surroundings {
                cwd,
                home: &self.home,
                variables: &variables,
                blind_spots: Default::default(),
            },
            project: &self.project,
            hosts: &UnknownHosts,
            level: session.level.unwrap_or("standard"),
            taint: session.taint,
            files: &session.files,
            agent: None,
            call_times: [&[], &[]],
            moved_work: &session.moved_work,
            foreign_files: &session.foreign_files,
            secret_copies: &none,
            read_downloads: &session.read_downloads,
            own_terminals: &BTreeSet::new(),
            read_repositories: &session.read_repositories,
            grants: &session.grants,
            rules: &session.rules,
            permissions: &[],
            typed_approvals: true,
            has_passed: &|_| false,
        };
        decide(call, &situation, &POLICY, facts)
    }

    pub(crate) fn verdict(&self, command: &str) -> Verdict {
        self.decide(&Session::default(), &shell(command)).verdict()
    }

    /// What is at stake, or `None` for a pass.
    pub(crate) fn stake(&self, command: &str) -> Option<String> {
        self.decide(&Session::default(), &shell(command)).objection.map(|objection| objection.reason)
    }

    /// Checks each command of a list, in which they are separated by line breaks.
    #[track_caller]
    pub(crate) fn expect(&self, verdict: Verdict, commands: &str) {
        self.expect_of(&Session::default(), verdict, commands);
    }

    #[track_caller]
    pub(crate) fn expect_of(&self, session: &Session, verdict: Verdict, commands: &str) {
        let mut wrong = Vec::new();
        for command in commands.lines().map(str::trim).filter(|command| !command.is_empty()) {
            let decision = self.decide(session, &shell(command));
            if decision.verdict() != verdict {
                wrong.push(format!("{command}: {:?}", decision.objection.map(|objection| objection.reason)));
            }
        }
        assert!(wrong.is_empty(), "these are not {}:\n{}", verdict.name(), wrong.join("\n"));
    }

    /// Makes files that hold a line each. Their names are separated by blanks.
    pub(crate) fn fill(&self, names: &str) {
        for name in names.split_whitespace() {
            self.write(name, &format!("what is in {name}\n"));
        }
    }

    pub(crate) fn ignore(&self, patterns: &str) {
        self.write(".git/info/exclude", &patterns.replace(' ', "\n"));
    }

    pub(crate) fn save(&self) {
        self.git("add -A");
        self.git("commit -qm more");
    }
}

pub(crate) fn shell(command: &str) -> Call {
    Call::Shell { command: command.to_owned(), background: false }
}
