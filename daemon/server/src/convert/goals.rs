//! Goals and episodes.

use longhaul_engine::commands::goals::GoalSelector;
use longhaul_engine::{EngineError, GoalView, Memory};
use longhaul_goals::{Ancestry, Draft, DraftFinding, DraftStep, Move, Review, StoredEpisode, Verdict};
use longhaul_proto as proto;
use longhaul_record::Redacted;

fn texts<'t>(texts: impl IntoIterator<Item = &'t Redacted>) -> Vec<String> {
    texts.into_iter().map(Redacted::to_string).collect()
}

pub(crate) fn selector(which: Option<proto::GoalSelector>) -> GoalSelector {
    let proto::GoalSelector { id, session } = which.unwrap_or_default();
    GoalSelector { id, session: super::selector(session) }
}

pub(crate) fn goal(view: GoalView) -> proto::Goal {
    let (goal, content) = (&view.goal, view.content.as_deref());
    let check = |check: &longhaul_goals::Check| proto::GoalCheck {
        command: check.command.to_string(),
        status: check.status(content).name().to_owned(),
        event: check.run.as_ref().map(|run| run.event),
    };
    let step = |step: &longhaul_goals::Step| proto::GoalStep {
        title: step.title.to_string(),
        check: goal.checks.get(step.check).map(|check| check.command.to_string()).unwrap_or_default(),
        status: step.status.name().to_owned(),
    };
    let source = |source: &longhaul_goals::Source| proto::GoalSource {
        path: source.path.to_string(),
        sha256: source.sha256.clone(),
        drifted: view.drifted.contains(&source.path),
    };
    proto::Goal {
        id: goal.id,
        objective: goal.objective.to_string(),
        phase: goal.phase.name().to_owned(),
        checks: goal.checks.iter().map(check).collect(),
        steps: goal.steps().iter().map(step).collect(),
        criteria: texts(goal.plan.iter().flat_map(|plan| &plan.criteria)),
        risks: texts(goal.plan.iter().flat_map(|plan| &plan.risks)),
        sources: goal.sources.iter().map(source).collect(),
        review: goal.review.name().to_owned(),
        reason: goal.reason.as_ref().map(Redacted::to_string),
        defects: texts(&goal.defects),
        changed_tests: texts(&goal.changed_tests),
        summary: goal.summary.as_ref().map(Redacted::to_string),
        repairs: goal.repairs,
        session: view.session.as_ref().map(|head| head.name.clone()),
        host: view.session.as_ref().map(|head| head.host.to_string()),
        folder: goal.folder.to_string_lossy().into(),
        revision: goal.revision,
        has_progress: goal.has_progress(),
        driven: view.is_driven,
        overview: goal.overview(content, &view.drifted),
        choices: goal.choices().to_owned(),
    }
}

/// The move that the person asks for.
pub(crate) fn persons_move(asked: &proto::SteerGoalRequest) -> Result<Move, EngineError> {
    let review = |name: &String| {
        Review::named(name).ok_or_else(|| EngineError::Invalid("the review is final or per-step".into()))
    };
    Ok(match asked.action.as_str() {
        "approve" => Move::Approve(asked.text.as_ref().map(review).transpose()?),
        "revise" => Move::Revise(asked.text.clone().unwrap_or_default()),
        "verify" => Move::VerifyStep,
        "pause" => Move::Pause,
        "resume" => Move::Resume,
        "replan" => Move::Replan { is_confirmed: asked.confirmed },
        "clear" => Move::Clear { is_confirmed: asked.confirmed },
        other => return Err(EngineError::Invalid(format!("there is no action `{other}`"))),
    })
}

/// The move that the agent asks for, or `None` if it asks only for the status.
pub(crate) fn agents_move(asked: proto::Submission) -> Result<Option<Move>, EngineError> {
    let proto::Submission {
        caller: _,
        review_findings: _,
        action,
        criteria,
        risks,
        steps,
        evidence,
        summary,
        defects,
        findings,
        open_items,
    } = asked;
    let step = |proto::GoalStep { title, check, .. }| DraftStep { title, check };
    let finding = |proto::EpisodeFinding { kind, text, evidence, .. }| DraftFinding { kind, text, evidence };
    Ok(Some(match action.trim().to_lowercase().as_str() {
        "status" => return Ok(None),
        "plan" => Move::Plan(Draft { criteria, risks, steps: steps.into_iter().map(step).collect() }),
        "done" => Move::Done { evidence },
        "blocked" => Move::Stuck(summary),
        verdict @ ("pass" | "fail") => Move::Verdict(Verdict {
            has_passed: verdict == "pass",
            summary,
            defects,
            findings: findings.into_iter().map(finding).collect(),
            open_items,
        }),
        _ => {
            return Err(EngineError::Invalid(
                "the actions are status, plan, done, blocked, pass and fail".into(),
            ));
        }
    }))
}

pub(crate) fn episodes(memory: Memory) -> proto::Episodes {
    proto::Episodes {
        episodes: memory.episodes.into_iter().map(episode).collect(),
        in_use: memory.in_use,
        retired: memory.retired,
    }
}

fn episode((found, ancestry): (StoredEpisode, Ancestry)) -> proto::Episode {
    let (brief, whole, episode) = (found.brief(ancestry), found.whole(ancestry), found.episode);
    let finding = |finding: longhaul_goals::EpisodeFinding| proto::EpisodeFinding {
        kind: finding.kind.name().to_owned(),
        text: finding.text.into_string(),
        evidence: finding.call.into_string(),
        output: finding.output.into_string(),
    };
    proto::Episode {
        id: found.id,
        objective: episode.objective.into_string(),
        summary: episode.summary.into_string(),
        findings: episode.findings.into_iter().map(finding).collect(),
        files: texts(&episode.files),
        start_commit: episode.start_commit,
        end_commit: episode.end_commit,
        ancestry: ancestry.name().to_owned(),
        tainted: episode.was_tainted,
        retired: found.is_retired,
        project: found.project,
        created_at: found.created_at,
        brief,
        whole,
    }
}
