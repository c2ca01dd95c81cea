//! Patches and experiments, as JSON and as text.

use longhaul_lab::{Effect, Ending, Evaluation, Lab, Outcome, Patch, PatchStatus, Question, Status};
use serde_json::{Value, json};

use crate::screen::{cell, code, counted, lines, table, timestamp, when};

type Shown = (Value, String);

const OUTPUT_LINES: usize = 15;

fn json_of(lab: &Lab, patch: &Patch, stale: &[&str]) -> Value {
    let run = patch.run.as_ref();
    let status = match run {
        Some(_) if !stale.is_empty() => "stale",
        Some(run) => run.status.name(),
        None => "proposed",
    };
    let mut json = json!({"id": patch.id, "status": status, "checks": []});
    run.map(|run| json!(run))
        .and_then(|run| run.as_object().cloned())
        .into_iter()
        .flatten()
        .filter(|(key, _)| key != "status")
        .for_each(|(key, value)| json[key] = value);
    let more = json!({
        "at": timestamp(run.map_or(patch.created_at, |run| run.at)), "stale": stale, "standing": patch.standing,
        "fixes": run.is_some_and(|run| run.status == Status::Verified && run.checks.iter().any(|check| check.effect == Effect::Fixes)),
        "claim": patch.claim, "base": patch.base, "files": patch.files, "objection": lab.objection(patch), "critiques": patch.critiques,
    });
    more.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
    json
}

/// Applying it has changed the files itself, which makes nothing stale.
fn staleness(lab: &Lab, patch: &Patch, files: &str) -> Vec<&'static str> {
    if patch.standing == PatchStatus::Applied { Vec::new() } else { lab.staleness(patch, files) }
}

pub(crate) fn patch(lab: &Lab, patch: &Patch, with_diff: bool) -> anyhow::Result<Shown> {
    let stale = if patch.run.is_some() { staleness(lab, patch, &lab.files_digest()?) } else { Vec::new() };
    let (mut json, text) = shown(lab, patch, &stale);
    json["diff"] = json!(patch.diff.text);
    Ok((json, if with_diff { format!("{}\n{text}", code(&patch.diff.text)) } else { text }))
}

pub(crate) fn fresh_run(lab: &Lab, patch: &Patch) -> Shown {
    shown(lab, patch, &[])
}

fn shown(lab: &Lab, patch: &Patch, stale: &[&str]) -> Shown {
    let id = &patch.id;
    let next = match (patch.run.as_ref().map(|run| run.status), lab.objection(patch)) {
        _ if patch.standing == PatchStatus::Applied => {
            format!("It is applied. To undo: longhaulctl lab rollback {id}")
        }
        _ if !stale.is_empty() => format!(
            "That run is stale; these have changed: {}. To repeat it: longhaulctl lab verify {id}",
            stale.join(", ")
        ),
        (None, _) => format!("To try it: longhaulctl lab verify {id}"),
        (Some(Status::Verified), Some(why)) => format!("The lab will not apply it: {}.", cell(&why, 400)),
        (Some(Status::Verified), None) => format!("To apply it: longhaulctl lab apply {id}"),
        _ => String::new(),
    };
    (json_of(lab, patch, stale), summary(patch) + &next)
}

pub(crate) fn summary(patch: &Patch) -> String {
    let heading = format!(
        "Patch {}, {}. {}",
        cell(&patch.id, 20),
        counted(patch.files.len(), "file"),
        cell(&patch.claim, 1000)
    );
    let mut text = format!("{}\n", heading.trim_end());
    let Some(run) = &patch.run else { return text };
    let side = |outcome: &Outcome| {
        format!("{} ({:.1}s)", outcome.status.name(), outcome.milliseconds as f64 / 1000.0)
    };
    let rows = run.checks.iter().map(|check| {
        vec![
            cell(&check.shown(), 80),
            side(&check.baseline),
            side(&check.candidate),
            check.effect.name().to_owned(),
        ]
    });
    text.extend(
        run.checks
            .first()
            .map(|_| format!("\n{}\n", table(&["CHECK", "BASELINE", "CANDIDATE", "THE PATCH"], rows))),
    );
    for check in run.checks.iter().filter(|check| check.candidate.status != Ending::Passed) {
        let output: Vec<_> = check.candidate.output.lines().collect();
        text.extend(
            output[output.len().saturating_sub(OUTPUT_LINES)..]
                .iter()
                .map(|line| format!("  | {}\n", lines(line))),
        );
    }
    let findings: Vec<_> = run
        .findings
        .iter()
        .map(|finding| format!("{} at {}:{}", finding.rule, finding.path, finding.line))
        .collect();
    let critiques = patch.critiques.iter().map(|critique| {
        format!(
            "Critic ({}), advisory: {}. {}\n",
            cell(&critique.role, 20),
            cell(&critique.stance, 20),
            cell(&critique.reason, 500)
        )
    });
    let lists = [
        ("Edits tests", &run.edited_tests),
        ("Edits the checks", &run.edited_checks),
        ("New exports", &run.surface.added),
        ("Changed exports", &run.surface.changed),
        ("Removed exports", &run.surface.removed),
        ("New findings", &findings),
    ];
    text.extend(
        lists
            .iter()
            .filter(|(_, items)| !items.is_empty())
            .map(|(label, items)| format!("{label}: {}\n", cell(&items.join(", "), 1000)))
            .chain(critiques),
    );
    text + &format!("Result: {}. {}\n", run.status.name(), cell(&run.reason, 600))
}

pub(super) fn evaluation(lab: &Lab, evaluation: &Evaluation) -> anyhow::Result<Shown> {
    let stale = evaluation.binding.differences(&lab.binding_of(&evaluation.question)?);
    let mut json = evaluation.result.clone();
    (json["id"], json["question"], json["stale"], json["binding"]) =
        (json!(evaluation.id), json!(evaluation.question), json!(stale), json!(evaluation.binding));
    if stale.is_empty() {
        return Ok((json, format!("Experiment {}: {}", evaluation.id, lines(&evaluation.words))));
    }
    json["status"] = json!("stale");
    Ok((
        json,
        format!(
            "Experiment {} is stale; these have changed: {}. It was: {}",
            evaluation.id,
            stale.join(", "),
            lines(&evaluation.words)
        ),
    ))
}

pub(super) fn list(lab: &Lab) -> anyhow::Result<Shown> {
    let patches = lab.records::<Patch>("")?;
    let files =
        if patches.iter().any(|patch| patch.run.is_some()) { lab.files_digest()? } else { String::new() };
    let mut entries = Vec::new();
    for patch in &patches {
        let what = if patch.claim.is_empty() {
            patch.files.keys().cloned().collect::<Vec<_>>().join(", ")
        } else {
            patch.claim.to_string()
        };
        entries.push((patch.created_at, json_of(lab, patch, &staleness(lab, patch, &files)), what));
    }
    for found in lab.records::<Evaluation>("")? {
        let what = match &found.question {
            Question::Expressions { left, right, .. } => format!("{left}  against  {right}"),
            Question::Alive2 { files } => files.join(" against "),
        };
        entries.push((found.created_at, evaluation(lab, &found)?.0, what));
    }
    entries.sort_by_key(|(at, ..)| *at);
    let row = |(at, json, what): &(i64, Value, String)| {
        let word = |key: &str| json[key].as_str().unwrap_or_default().to_owned();
        vec![
            word("id"),
            when(*at),
            if word("standing") == "applied" { word("standing") } else { word("status") },
            cell(what, 100),
        ]
    };
    let text = if entries.is_empty() {
        "This project's lab is empty.".to_owned()
    } else {
        table(&["ID", "MADE", "STATUS", "WHAT"], entries.iter().map(row))
    };
    Ok((entries.into_iter().map(|(_, json, _)| json).collect(), text))
}
