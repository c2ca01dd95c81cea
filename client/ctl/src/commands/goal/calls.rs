//! The calls to the daemon that `goal run` shares with the other `goal` commands.

use longhaul_proto::{Goal, GoalRequest, GoalSelector, GoalStatus, StartGoalRequest, SteerGoalRequest};
use serde_json::{Value, json};

use crate::arguments::goal::Terms;
use crate::link::Link;

/// Gets a goal. With `to_change` it is the unfinished goal that [`steer`] would change, and there must be one.
pub(super) fn fetch(link: &Link, which: &GoalSelector, to_change: bool) -> anyhow::Result<GoalStatus> {
    Ok(link.call(async |mut client| {
        client.get_goal(GoalRequest { goal: Some(which.clone()), to_change, brief: false }).await
    })?)
}

pub(super) fn steer(link: &Link, request: &SteerGoalRequest) -> anyhow::Result<Goal> {
    Ok(link.call(async |mut client| client.steer_goal(request.clone()).await)?)
}

/// Starts a goal. With `for_run` it is for `goal run` to drive, and has no session unless one is named.
pub(super) fn start(
    link: &Link,
    which: &GoalSelector,
    objective: String,
    terms: &Terms,
    for_run: bool,
) -> anyhow::Result<Goal> {
    if which.id.is_some() {
        return Err(crate::Misuse("a new goal gets its own number; leave out --goal".into()).into());
    }
    let request = StartGoalRequest {
        session: which.session.clone(),
        objective,
        checks: terms.checks.clone(),
        sources: terms.sources.clone(),
        replace: terms.replace,
        for_run,
    };
    Ok(link.call(async |mut client| client.start_goal(request.clone()).await)?)
}

/// A goal as `--json` shows it.
pub(super) fn goal_json(goal: &Goal) -> Value {
    let checks = goal.checks.iter();
    let checks = checks.map(|it| json!({"command": it.command, "status": it.status, "event": it.event}));
    let steps = goal.steps.iter();
    let steps = steps.map(|it| json!({"title": it.title, "check": it.check, "status": it.status}));
    let sources = goal.sources.iter();
    let sources = sources.map(|it| json!({"path": it.path, "sha256": it.sha256, "drifted": it.drifted}));
    json!({
        "id": goal.id, "objective": goal.objective, "phase": goal.phase, "checks": Value::from_iter(checks),
        "steps": Value::from_iter(steps), "criteria": goal.criteria, "risks": goal.risks,
        "sources": Value::from_iter(sources), "review": goal.review, "reason": goal.reason,
        "defects": goal.defects, "changed_tests": goal.changed_tests, "summary": goal.summary,
        "repairs": goal.repairs, "session": goal.session,
    })
}
