//! `goal`

mod launch;
mod run;

use longhaul_proto::{Goal, GoalRequest, GoalSelector, GoalStatus, StartGoalRequest, SteerGoalRequest};
use serde_json::{Value, json};

use crate::arguments::goal::{self as arguments, GoalAction, Terms};
use crate::link::{Link, selector};
use crate::screen::{self, cell, lines, short_id};
use crate::{Ending, Outcome};

pub(crate) fn goal(link: &Link, asked: arguments::Goal) -> Outcome {
    let which = GoalSelector { id: asked.goal, session: Some(selector(asked.session.id)?) };
    let mut request = SteerGoalRequest { goal: Some(which.clone()), ..Default::default() };
    let (action, asks) = match asked.action.unwrap_or(GoalAction::Status) {
        GoalAction::Status => return status(link, &which),
        GoalAction::Run(asked) => return run::run(link, which, &asked),
        GoalAction::Start { objective, terms } => {
            return show(link, &start(link, &which, objective, &terms, false)?);
        }
        GoalAction::Approve { review, yes } => {
            request.text = review;
            ("approve", !yes)
        }
        GoalAction::Revise { feedback } => {
            request.text = Some(feedback.join(" "));
            ("revise", false)
        }
        GoalAction::Verify => ("verify", false),
        GoalAction::Pause => ("pause", false),
        GoalAction::Resume => ("resume", false),
        GoalAction::Replan { yes } => ("replan", !yes),
        GoalAction::Clear { yes } => ("clear", !yes),
    };
    (request.action, request.confirmed) = (action.to_owned(), !asks);
    if asks {
        let goal = fetch(link, &which, true)?.goal.unwrap_or_default();
        let question = match action {
            "approve" => goal.phase.starts_with("awaiting-").then_some("Approve it?"),
            _ => goal.has_progress.then_some("Discard this progress? No file is changed."),
        };
        if let Some(question) = question {
            link.try_gate()?;
            screen::detail(&lines(&goal.overview));
            if !screen::confirm(&format!("\n{question}"))? {
                link.show(goal_json(&goal), "Left as it was.")?;
                return Ok(Ending::No);
            }
            request.confirmed = true;
        }
        request.revision = Some(goal.revision);
    }
    show(link, &steer(link, &request)?)
}

fn fetch(link: &Link, which: &GoalSelector, to_change: bool) -> anyhow::Result<GoalStatus> {
    Ok(link.call(async |mut client| {
        client.get_goal(GoalRequest { goal: Some(which.clone()), to_change, brief: false }).await
    })?)
}

fn steer(link: &Link, request: &SteerGoalRequest) -> anyhow::Result<Goal> {
    Ok(link.call(async |mut client| client.steer_goal(request.clone()).await)?)
}

fn start(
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

/// After a change.
fn show(link: &Link, goal: &Goal) -> Outcome {
    let next = match &goal.session {
        _ if !goal.choices.is_empty() => format!(" Next: longhaulctl {}", goal.choices),
        _ if goal.driven || goal.phase == "cleared" => String::new(),
        Some(session) => format!(
            " Session {} hears of it at its next step; if it is idle, type \"go on\" there. \
             If it has ended, the next one here takes the goal. Or: longhaulctl goal run --host HOST",
            short_id(session)
        ),
        None => {
            " The next session that starts here takes it. Or: longhaulctl goal run --host HOST".to_owned()
        }
    };
    link.show(goal_json(goal), &format!("Goal {} is {}.{next}", goal.id, goal.phase))
}

fn status(link: &Link, which: &GoalSelector) -> Outcome {
    let GoalStatus { goal, others } = fetch(link, which, false)?;
    let mut text = goal.as_ref().map_or("This session has no goal.\n".to_owned(), |goal| {
        let next = if goal.choices.is_empty() {
            String::new()
        } else {
            format!("Next: longhaulctl {}\n", goal.choices)
        };
        lines(&goal.overview) + &next
    });
    let mut json = goal.as_ref().map_or(json!({"objective": null, "phase": null, "checks": []}), goal_json);
    let resume = |goal: &Goal| {
        format!("longhaulctl goal run --goal {} --host {}", goal.id, goal.host.as_deref().unwrap_or("HOST"))
    };
    json["others"] = others.iter().map(|other| json!({"id": other.id, "objective": other.objective, "phase": other.phase, "session": other.session, "resume": resume(other)})).collect();
    for other in &others {
        let session = other
            .session
            .as_ref()
            .map(|session| format!("resume session {}, or ", cell(session, 80)))
            .unwrap_or_default();
        text += &format!(
            "\nUnfinished: goal {} ({}): {}\n  To go on: {session}{}\n",
            other.id,
            other.phase,
            cell(&other.objective, 200),
            resume(other)
        );
        text +=
            &format!("  To move it to a session: longhaulctl goal resume --goal {} --session ID\n", other.id);
    }
    link.show(json, &text)
}

fn goal_json(goal: &Goal) -> Value {
    let Goal {
        id,
        objective,
        phase,
        criteria,
        risks,
        review,
        reason,
        defects,
        changed_tests,
        summary,
        repairs,
        session,
        ..
    } = goal;
    let checks: Vec<_> = goal
        .checks
        .iter()
        .map(|check| json!({"command": check.command, "status": check.status, "event": check.event}))
        .collect();
    let steps: Vec<_> = goal
        .steps
        .iter()
        .map(|step| json!({"title": step.title, "check": step.check, "status": step.status}))
        .collect();
    let sources: Vec<_> = goal
        .sources
        .iter()
        .map(|source| json!({"path": source.path, "sha256": source.sha256, "drifted": source.drifted}))
        .collect();
    json!({
        "id": id, "objective": objective, "phase": phase, "checks": checks, "steps": steps, "criteria": criteria,
        "risks": risks, "sources": sources, "review": review, "reason": reason, "defects": defects,
        "changed_tests": changed_tests, "summary": summary, "repairs": repairs, "session": session,
    })
}
