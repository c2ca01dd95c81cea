//! `longhaul_goal`

use longhaul_proto::{Caller, EpisodeFinding, GoalStep, Submission};
use serde::Deserialize;
use serde_json::{Value, json};

use super::review::{findings_of, project_and_work, refused};
use super::{Definition, ToolReply, id_in, read, refusal, reply_of, string, strings};
use crate::link::Link;

pub(super) const TOOL: Definition = Definition {
    name: "longhaul_goal",
    description: "Only while Longhaul has given you a goal. status: your task. plan: submit criteria, risks and steps. \
        done: end the step or repair. blocked: only the user can help. pass, fail: the verifier's verdict.",
    properties,
    is_read_only: false,
    call,
};

fn properties() -> Value {
    let objects =
        |properties| json!({ "type": "array", "items": { "type": "object", "properties": properties } });
    json!({
        "action": { "type": "string", "enum": ["status", "plan", "done", "blocked", "pass", "fail"] },
        "criteria": strings("What must be true at the end"),
        "risks": strings("What may go wrong"),
        "steps": objects(json!({ "title": { "type": "string" }, "check": string("A shell command that proves it") })),
        "evidence": string("For done: the check that you ran"),
        "summary": string("For blocked, pass or fail"),
        "defects": strings("For fail: what to repair"),
        "findings": objects(json!({
            "kind": { "type": "string", "enum": ["decision", "discovery", "pitfall"] },
            "text": string("For pass: a lesson for later goals"),
            "evidence": string("A command that you ran, or a file that you read"),
        })),
        "open": strings("For pass: what is left for later"),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    action: Option<String>,
    criteria: Vec<String>,
    risks: Vec<String>,
    steps: Vec<Step>,
    evidence: Value,
    summary: String,
    defects: Vec<String>,
    findings: Vec<Lesson>,
    open: Vec<String>,
}

#[derive(Deserialize)]
struct Step {
    title: String,
    check: String,
}

#[derive(Deserialize)]
struct Lesson {
    kind: String,
    text: String,
    evidence: Value,
}

fn call(link: &Link, arguments: Value, caller: Caller) -> ToolReply {
    let Arguments { action, criteria, risks, steps, evidence, summary, defects, findings, open } =
        read(arguments)?;
    let finding = |Lesson { kind, text, evidence }| EpisodeFinding {
        kind,
        text,
        evidence: id_in(&evidence).unwrap_or_default(),
        output: String::new(),
    };
    let review = || {
        let (project, work) = project_and_work(link, caller.clone())?;
        findings_of(&project, &work).map_err(refused)
    };
    let is_handed_in = action.as_ref().is_some_and(|action| action.trim().eq_ignore_ascii_case("done"));
    let review_findings = if is_handed_in {
        review().unwrap_or_else(|why| vec![format!("The review did not run; {why}")])
    } else {
        Vec::new()
    };
    let request = Submission {
        caller: Some(caller),
        review_findings,
        action: action.unwrap_or("status".to_owned()),
        steps: steps
            .into_iter()
            .map(|Step { title, check }| GoalStep { title, check, status: String::new() })
            .collect(),
        evidence: id_in(&evidence).unwrap_or_default(),
        findings: findings.into_iter().map(finding).collect(),
        open_items: open,
        criteria,
        risks,
        summary,
        defects,
    };
    reply_of(&link.call(async |mut client| client.submit_to_goal(request.clone()).await).map_err(refusal)?)
}
