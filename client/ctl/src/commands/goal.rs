//! `goal`: starts a goal, shows it, and passes the person's decisions about it to the daemon.

mod calls;
mod launch;
mod run;

use longhaul_proto::{Goal, GoalSelector, GoalStatus, SteerGoalRequest};
use serde_json::json;

use self::calls::{fetch, goal_json, start, steer};
use crate::arguments::goal::{self as arguments, GoalAction};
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
    request.action = action.to_owned();
    request.confirmed = !asks;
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

/// Shows a goal that has just been changed, and what comes next.
fn show(link: &Link, goal: &Goal) -> Outcome {
    let next = match &goal.session {
        _ if !goal.choices.is_empty() => format!(" Next: longhaulctl {}", goal.choices),
        _ if goal.driven || goal.phase == "cleared" => String::new(),
        Some(session) => format!(
            " Session {} is told at its next step; if it is idle, type \"go on\" there. \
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
    let mut text = match &goal {
        None => "This session has no goal.\n".to_owned(),
        Some(goal) if goal.choices.is_empty() => lines(&goal.overview),
        Some(goal) => format!("{}Next: longhaulctl {}\n", lines(&goal.overview), goal.choices),
    };
    let mut json = goal.as_ref().map_or(json!({"objective": null, "phase": null, "checks": []}), goal_json);
    let resume = |goal: &Goal| {
        format!("longhaulctl goal run --goal {} --host {}", goal.id, goal.host.as_deref().unwrap_or("HOST"))
    };
    json["others"] = others.iter().map(|other| json!({"id": other.id, "objective": other.objective, "phase": other.phase, "session": other.session, "resume": resume(other)})).collect();
    for other in &others {
        let Goal { id, phase, objective, session, .. } = other;
        let session = session.as_ref().map(|session| format!("resume session {}, or ", cell(session, 80)));
        text += &format!("\nUnfinished: goal {id} ({phase}): {}\n", cell(objective, 200));
        text += &format!("  To go on: {}{}\n", session.unwrap_or_default(), resume(other));
        text += &format!("  To move it to a session: longhaulctl goal resume --goal {id} --session ID\n");
    }
    link.show(json, &text)
}
