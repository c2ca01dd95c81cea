//! What is found out about an event before it is applied. This is the slow work, which needs no session.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_effects::{Call, Entry};
use longhaul_levels::TaintKind;
use longhaul_record::{CallResult, Provenance, Redacted};
use longhaul_runners::Commands;
use longhaul_secrets::{generates_a_secret, known, provider_keys_in};
use longhaul_state::Content;
use longhaul_verdict::loss::Facts;
use longhaul_verdict::{Consequences, Decision, Hosts, Permission};

use crate::reading::{Reading, readings};
use crate::secrets::{learn_written, redacted_up_to};

/// Only this many bytes of an output are kept.
pub(crate) const OUTPUT_LIMIT: usize = 64 << 20;
/// Versions are noted for this many files of one call. The time that the call ran covers the rest.
pub(crate) const VERSION_LIMIT: usize = 256;

/// All that a session may ask about the machine. The caller decides where the answers come from.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub home: &'a Path,
    /// The few variables of the agent that the hook sends.
    pub variables: &'a BTreeMap<String, String>,
    /// Where the hosts keep their settings.
    pub hosts: &'a dyn Hosts,
    /// The machine that calls are judged against. For calls of the past it may be one that knows nothing.
    pub facts: &'a dyn Facts,
    /// The disk as it is now, for what a finished call has left there.
    pub disk: &'a dyn Facts,
    /// Says, in words such as "a value from .env", which value of the project's secret files a text holds.
    pub find_secret: &'a dyn Fn(&str) -> Option<String>,
    /// Reads the present digest of a work tree's files. That runs git, so under a session's lock it must give `None`.
    pub digest_of: &'a dyn Fn(&Path) -> Option<String>,
}

/// What [`crate::Snapshot::examine`] has found out, for [`crate::Session::apply`].
///
/// The default is for an event that is no call and no result, and so has nothing to examine.
#[derive(Default)]
pub struct Evidence(pub(crate) Found);

#[derive(Default)]
pub(crate) enum Found {
    /// The event needs no look at the machine.
    #[default]
    Nothing,
    /// A proposed call has been decided, with these of the person's permissions unused at the time.
    Decision(Box<Decision>, Vec<Permission>),
    Result(Box<ResultEvidence>),
}

/// A call's result, redacted, with what the disk showed when it came.
pub(crate) struct ResultEvidence {
    pub(crate) consequences: Consequences,
    pub(crate) output: Redacted,
    pub(crate) provenance: Provenance,
    /// A description of the secret that the output holds, if it holds one.
    pub(crate) secret_shown: Option<String>,
    /// The folder that the call started in, without symlinks.
    pub(crate) folder: PathBuf,
    /// The files that hold only the session's work, each with its version.
    pub(crate) own_files: Vec<(PathBuf, i64)>,
    /// The files that the call wrote whole, each with its version.
    pub(crate) written_files: Vec<(PathBuf, i64)>,
    /// The files that the call showed the agent, and how much of them it showed.
    pub(crate) read_files: Vec<PathBuf>,
    pub(crate) readings: Vec<Reading>,
    /// What the work tree held before and after the call, if it was watched.
    pub(crate) content: Option<(Content, Content)>,
    /// What it ran, if it is a shell call.
    pub(crate) commands: Option<Commands>,
    pub(crate) goal_checks: Vec<(usize, Redacted)>,
}

impl ResultEvidence {
    pub(crate) fn gather(
        call: &Call,
        result: &CallResult,
        cwd: &Path,
        consequences: Consequences,
        world: &World,
    ) -> Self {
        // Every secret is learned before the output is redacted.
        let secret_shown = secret_in(&result.output, world);
        learn_written(call, &consequences);
        if matches!(call, Call::Shell { command, .. } if generates_a_secret(command)) {
            known::learn_output_of_generator(&result.output);
        }
        if brings_taint(&consequences, TaintKind::Secret) {
            known::learn_output_of_secret_source(&result.output);
        }

        let has_failed = result.outcome.is_failure();
        let versions = |files: &[PathBuf]| {
            let with_version = |file: &PathBuf| Some((file.clone(), world.disk.times(file)?.version));
            files.iter().take(VERSION_LIMIT).filter_map(with_version).collect()
        };
        let shown = &consequences.shown_files;
        let was_read =
            |path: &&PathBuf| !has_failed && (matches!(call, Call::Read { .. }) || is_file(path, world));
        Self {
            output: redacted_up_to(&result.output, OUTPUT_LIMIT),
            provenance: provenance_of(call, &consequences),
            secret_shown,
            folder: world.disk.resolve(cwd),
            own_files: versions(&consequences.own_changes),
            written_files: if has_failed { Vec::new() } else { versions(&consequences.known_files) },
            read_files: shown.iter().filter(was_read).cloned().collect(),
            readings: readings(shown.iter().chain(&consequences.shown_by_pattern), result, world.disk),
            content: None,
            commands: None,
            goal_checks: Vec::new(),
            consequences,
        }
    }
}

/// Describes a secret in the output. Only a certain one counts, since it makes the session's sends wait for a person.
fn secret_in(output: &str, world: &World) -> Option<String> {
    if output.is_empty() {
        return None;
    }
    let output = &output[..output.floor_char_boundary(OUTPUT_LIMIT)];
    let provider_key = || Some(format!("a secret key ({})", provider_keys_in(output).first()?.provider));
    (world.find_secret)(output).or_else(provider_key)
}

fn brings_taint(consequences: &Consequences, kind: TaintKind) -> bool {
    consequences.taints.iter().any(|(brought, _)| *brought == kind)
}

fn provenance_of(call: &Call, consequences: &Consequences) -> Provenance {
    let is_outside = |part: &Call| {
        use Call::{Fetch, Internal, Mcp, Unknown, Upload, WebSearch};
        matches!(
            part,
            Fetch { .. } | WebSearch { .. } | Upload { .. } | Mcp { .. } | Internal { .. } | Unknown { .. }
        )
    };
    let is_edit = matches!(call, Call::Write { .. } | Call::Edit { .. } | Call::Several(_));
    if brings_taint(consequences, TaintKind::Secret) || is_edit && consequences.writes_secrets {
        Provenance::Secret
    } else if brings_taint(consequences, TaintKind::Untrusted) || call.parts().iter().any(is_outside) {
        Provenance::Outside
    } else {
        Provenance::Local
    }
}

/// Whether a command's operand is a file. It may also be a folder, a pattern or a git revision.
fn is_file(path: &Path, world: &World) -> bool {
    match world.disk.entry(&world.disk.resolve(path)) {
        Entry::File { .. } => true,
        Entry::Folder | Entry::Special => false,
        _ => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            path.extension().is_some() && !name.contains(['*', '?']) && !name.contains("..")
        }
    }
}
