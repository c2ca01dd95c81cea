//! `lab`

pub(super) mod view;

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use longhaul_lab::{
    Evaluation, ExperimentInput, Lab, LabError, Patch, PatchStatus, VerificationStatus, ask_critics,
};
use longhaul_model::{ModelPort, SessionOrigin};
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::arguments::lab::LabAction;
use crate::link::{Link, here};
use crate::project::LocalProject;
use crate::screen::{self, cell};
use crate::{Ending, Misuse, Outcome};

/// The largest input, which is a manifest.
const INPUT_LIMIT: usize = longhaul_lab::MANIFEST_LIMIT;

pub(crate) fn lab(link: &Link, action: Option<LabAction>) -> Outcome {
    let project = LocalProject::around(link.folders(), Path::new(&here()?))?;
    _ = longhaul_store::restore_known_secrets_from(&link.folders().database());
    let lab = project.lab();
    lab.recover()?;
    let show = |patch: &Patch| view::patch(&lab, patch, true).and_then(|(json, text)| link.show(json, &text));
    match action.unwrap_or(LabAction::List) {
        LabAction::Propose { patch, finding, claim } => {
            let (diff, claim) = match finding {
                Some(id) => project.patch_for(&id).map(|(diff, claim)| (diff.into_bytes(), claim))?,
                None => (read(&patch.unwrap_or_default())?, claim),
            };
            show(&lab.propose(&diff, &claim)?)
        }
        LabAction::Verify { patch, claim } => verify(link, &project, &patch, &claim),
        LabAction::Apply { id } => change(link, &lab, &id, PatchStatus::Applied),
        LabAction::Rollback { id } => change(link, &lab, &id, PatchStatus::RolledBack),
        LabAction::List => view::list(&lab).and_then(|(json, text)| link.show(json, &text)),
        LabAction::Show { id } if id.starts_with(['x', 'X']) => {
            view::evaluation(&lab, &lab.record(&id)?).and_then(|(json, text)| link.show(json, &text))
        }
        LabAction::Show { id } => show(&lab.record(&id)?),
        LabAction::Experiment { left, right, domain, smt } => {
            evaluate(link, &project, ExperimentInput::Expressions { left, right, domain, by_solver: smt })
        }
        LabAction::Alive2 { source, target } => evaluate(
            link,
            &project,
            ExperimentInput::Alive2 { files: [project.inside(&source)?, project.inside(&target)?] },
        ),
        LabAction::Critics { id } => {
            let patch = lab.record(&id)?;
            let port = ModelPort::default();
            let origin = SessionOrigin { host: "lab", provider: None, folders: &[lab.root], home: lab.home };
            let model = port
                .open(&lab.config.model, &origin)
                .context("cannot ask the critics, which use the [model] of your configuration")?;
            let (json, text) =
                view::patch(&lab, &lab.save_critiques(&patch, ask_critics(&model, &patch)?)?, false)?;
            link.show(json, &text)
        }
        LabAction::Export { id, output } => {
            let manifest = lab.record::<Patch>(&id)?.manifest()?;
            match output {
                Some(file) => project.export(&file, &manifest)?,
                None => writeln!(std::io::stdout(), "{manifest}")?,
            }
            Ok(Ending::Done)
        }
        LabAction::Check { manifest } => check(link, &lab, &Patch::of_manifest(&read(&manifest)?)?),
    }
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    let unreadable = |error| Misuse(format!("cannot read `{}`: {error}", file.display()));
    let input: Box<dyn Read> = if file == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(file).map_err(unreadable)?)
    };
    let mut bytes = Vec::new();
    if input.take(INPUT_LIMIT as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)? > INPUT_LIMIT {
        bail!(
            "the input is larger than 1 MiB for a patch, and than {} MiB for a manifest",
            INPUT_LIMIT >> 20
        );
    }
    Ok(bytes)
}

/// Catches the signals that would end us, so that the lab can end its processes and remove its copies first.
fn cancel_on_signals(project: &LocalProject) -> std::io::Result<()> {
    [SIGINT, SIGTERM, SIGHUP]
        .into_iter()
        .try_for_each(|signal| signal_hook::flag::register(signal, project.is_cancelled.clone()).map(drop))
}

fn verify(link: &Link, project: &LocalProject, named: &Path, claim: &str) -> Outcome {
    let lab = project.lab();
    let id =
        named.to_str().filter(|name| !named.exists() && name.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let input = id.map_or_else(|| read(named), |_| Ok(Vec::new()))?;
    cancel_on_signals(project)?;
    let verified = || {
        let patch = match id {
            Some(id) => lab.record(id)?,
            None if Patch::is_manifest(&input) => Patch::of_manifest(&input)
                .and_then(|exported| lab.propose(exported.diff.text.as_bytes(), &exported.claim))?,
            None => lab.propose(&input, claim)?,
        };
        lab.verify(&patch.id, &|step| screen::detail(&format!("{}\n", cell(step, 200))))
    };
    let patch = match verified() {
        Err(LabError::Refused(reason)) if link.json => {
            return link
                .show(json!({"id": id, "status": "rejected", "reason": reason, "checks": []}), "")
                .map(|_| Ending::No);
        }
        patch => patch?,
    };
    let (json, text) = view::fresh_run(&lab, &patch);
    link.show(json, &text)?;
    Ok(Ending::done_if(patch.run.is_some_and(|run| run.status == VerificationStatus::Verified)))
}

fn evaluate(link: &Link, project: &LocalProject, question: ExperimentInput) -> Outcome {
    cancel_on_signals(project)?;
    let lab = project.lab();
    let evaluation: Evaluation = lab.evaluate(question)?;
    view::evaluation(&lab, &evaluation).and_then(|(json, text)| link.show(json, &text))?;
    Ok(Ending::done_if(evaluation.status == "verified"))
}

fn change(link: &Link, lab: &Lab, id: &str, wanted: PatchStatus) -> Outcome {
    link.try_gate()?;
    let patch: Patch = lab.record(id)?;
    lab.may_change(&patch, wanted)?;
    screen::detail(&format!("{}\n{}", screen::code(&patch.diff.text), view::summary(&patch)));
    let question = if wanted == PatchStatus::Applied { "\nApply it?" } else { "\nRoll it back?" };
    if !screen::confirm(question)? {
        return link
            .show(json!({"id": patch.id, "standing": patch.status}), "Left as it was.")
            .map(|_| Ending::No);
    }
    link.pass_gate()?;
    lab.begin_change(&patch, wanted)?;
    // Every lab command first finishes the journal. So we start one in a process group of its own, where it completes
    // the change even if we are killed.
    let finisher = Command::new(longhaul_system::this_program()?)
        .args(["lab", "show", &patch.id])
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .output();
    lab.recover()?;
    if lab.record::<Patch>(&patch.id)?.status != wanted {
        bail!("{}", String::from_utf8_lossy(&finisher?.stderr).trim().trim_start_matches("longhaulctl: "));
    }
    let text = if wanted == PatchStatus::Applied {
        format!("Applied. To undo: longhaulctl lab rollback {}", patch.id)
    } else {
        "Rolled back.".to_owned()
    };
    link.show(json!({"id": patch.id, "standing": wanted}), &text)
}

fn check(link: &Link, lab: &Lab, patch: &Patch) -> Outcome {
    let (stale, is_ours) = (lab.staleness(patch, &lab.files_digest()?), lab.has_run_of(patch)?);
    let now = if stale.is_empty() {
        "It is current.".to_owned()
    } else {
        format!("It is stale; these differ here: {}.", stale.join(", "))
    };
    let origin = if is_ours {
        "The run is on record here."
    } else {
        "The run is not on record here; to repeat it: longhaulctl lab verify MANIFEST"
    };
    let status = patch.run.as_ref().map(|run| run.status);
    link.show(json!({"id": patch.id, "status": status, "current": stale.is_empty(), "stale": stale, "on_record": is_ours}), &format!("{}\nThe manifest is whole. {now} {origin}", view::summary(patch)))?;
    Ok(Ending::done_if(stale.is_empty() && status == Some(VerificationStatus::Verified)))
}
