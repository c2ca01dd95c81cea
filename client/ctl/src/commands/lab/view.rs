//! Patches and experiments, as JSON and as text.

use longhaul_lab::{
    CheckEffect, CheckOutput, CheckStatus, Critique, Evaluation, ExperimentInput, Lab, Patch, PatchStatus,
    VerificationStatus,
};
use serde_json::{Value, json};

use crate::screen::{cell, code, counted, lines, table, table_or, timestamp, when};

type Shown = (Value, String);

const OUTPUT_LINES: usize = 15;

fn json_of(lab: &Lab, patch: &Patch, stale: &[&str]) -> Value {
    let run = patch.run.as_ref();
    let mut json = json!({"id": patch.id, "status": "proposed", "checks": []});
    let more = json!({
        "at": timestamp(run.map_or(patch.created_at, |run| run.at)), "stale": stale, "standing": patch.status,
        "fixes": run.is_some_and(|run| run.status == VerificationStatus::Verified && run.checks.iter().any(|check| check.effect == CheckEffect::Fixes)),
        "claim": patch.claim, "base": patch.base, "files": patch.files, "objection": lab.objection(patch), "critiques": patch.critiques,
    });
    for (key, value) in [json!(run), more].iter().filter_map(Value::as_object).flatten() {
        json[key] = value.clone();
    }
    if run.is_some() && !stale.is_empty() {
        json["status"] = json!("stale");
    }
    json
}

/// What has changed since the patch's run. An applied patch is never stale, since it changed the files itself.
fn staleness(lab: &Lab, patch: &Patch, files: &str) -> Vec<&'static str> {
    if patch.status == PatchStatus::Applied { Vec::new() } else { lab.staleness(patch, files) }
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
        _ if patch.status == PatchStatus::Applied => {
            format!("It is applied. To undo: longhaulctl lab rollback {id}")
        }
        _ if !stale.is_empty() => format!(
            "That run is stale; these have changed: {}. To repeat it: longhaulctl lab verify {id}",
            stale.join(", ")
        ),
        (None, _) => format!("To try it: longhaulctl lab verify {id}"),
        (Some(VerificationStatus::Verified), Some(why)) => {
            format!("The lab will not apply it: {}.", cell(&why, 400))
        }
        (Some(VerificationStatus::Verified), None) => format!("To apply it: longhaulctl lab apply {id}"),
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
    let side =
        |outcome: &CheckOutput| format!("{} ({:.1}s)", outcome.status, outcome.milliseconds as f64 / 1000.0);
    let rows = run.checks.iter().map(|check| {
        vec![
            cell(&check.shown(), 80),
            side(&check.baseline),
            side(&check.candidate),
            check.effect.to_string(),
        ]
    });
    if !run.checks.is_empty() {
        text += &format!("\n{}\n", table(&["CHECK", "BASELINE", "CANDIDATE", "THE PATCH"], rows));
    }
    for check in run.checks.iter().filter(|check| check.candidate.status != CheckStatus::Passed) {
        let output: Vec<_> = check.candidate.output.lines().collect();
        for line in &output[output.len().saturating_sub(OUTPUT_LINES)..] {
            text += &format!("  | {}\n", lines(line));
        }
    }
    let findings: Vec<_> = run
        .findings
        .iter()
        .map(|finding| format!("{} at {}:{}", finding.rule, finding.path, finding.line))
        .collect();
    let lists = [
        ("Edits tests", &run.edited_tests),
        ("Edits the checks", &run.edited_checks),
        ("New exports", &run.surface.added),
        ("Changed exports", &run.surface.changed),
        ("Removed exports", &run.surface.removed),
        ("New findings", &findings),
    ];
    for (label, items) in lists.iter().filter(|(_, items)| !items.is_empty()) {
        text += &format!("{label}: {}\n", cell(&items.join(", "), 1000));
    }
    for Critique { role, stance, reason, .. } in &patch.critiques {
        text +=
            &format!("Critic ({}), advisory: {}. {}\n", cell(role, 20), cell(stance, 20), cell(reason, 500));
    }
    text + &format!("Result: {}. {}\n", run.status, cell(&run.reason, 600))
}

pub(super) fn evaluation(lab: &Lab, evaluation: &Evaluation) -> anyhow::Result<Shown> {
    let stale = evaluation.binding.differences(&lab.digests_of(&evaluation.question)?);
    let mut json = evaluation.result.clone();
    (json["id"], json["question"], json["stale"], json["binding"]) =
        (json!(evaluation.id), json!(evaluation.question), json!(stale), json!(evaluation.binding));
    let (id, words) = (&evaluation.id, lines(&evaluation.words));
    if stale.is_empty() {
        return Ok((json, format!("Experiment {id}: {words}")));
    }
    json["status"] = json!("stale");
    Ok((json, format!("Experiment {id} is stale; these have changed: {}. It was: {words}", stale.join(", "))))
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
            ExperimentInput::Expressions { left, right, .. } => format!("{left}  against  {right}"),
            ExperimentInput::Alive2 { files } => files.join(" against "),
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
    let text =
        table_or("This project's lab is empty.", &["ID", "MADE", "STATUS", "WHAT"], entries.iter().map(row));
    Ok((entries.into_iter().map(|(_, json, _)| json).collect(), text))
}
