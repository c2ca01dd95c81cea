//! `longhaul_goal`: the agent hands in, and the ledger decides.

use longhaul_goals::{Move, Phase, Refusal};
use longhaul_record::Redacted;

use crate::{Answer, Caller, Engine, Peer, Reply};

const FINDINGS_KEPT: usize = 20;

#[derive(Debug, Clone)]
pub enum Submission {
    Status,
    Move(Move),
}

impl Engine {
    /// `findings` come from the tool server's own review, and not from the agent.
    pub fn submit(
        &self,
        peer: Peer,
        caller: &Caller,
        submission: &Submission,
        findings: &[String],
    ) -> Answer<Reply> {
        let session = self.session_calling(peer, caller)?;
        session.iter().for_each(|session| self.catch_up_before_call(session, None));
        let found = session.and_then(|session| {
            let session = session.lock();
            Some((
                self.goals.of(session.head.id)?,
                caller.call_id.as_ref().and_then(|id| session.subagent_calling(id)),
            ))
        });
        let Some((goal, subagent)) = found else {
            return Ok(Reply::refused("no-goal", "This session has no goal. Only the person starts one."));
        };
        // A subagent may help an executor. A verifier stands alone.
        let has_the_role = goal.is_seated(subagent.as_deref())
            || goal.is_seated(None) && !goal.phase.is_verifying()
            || goal.phase == Phase::AwaitingApproval;
        let step = match submission {
            _ if !has_the_role => return Ok(Reply::refused("not-your-turn", goal.next_step_for_others())),
            Submission::Status => {
                let content = self.content_for(&goal);
                return Ok(Reply {
                    is_accepted: true,
                    code: goal.phase.name(),
                    sentence: goal.packet(content.as_deref(), ""),
                });
            }
            Submission::Move(step) => step,
        };
        let (moved, view) = self.move_goal(goal.id, |goal, now| {
            goal.apply(step, now)?;
            if matches!(step, Move::Done { .. }) {
                goal.review_findings = findings
                    .iter()
                    .take(FINDINGS_KEPT)
                    .map(|line| Redacted::new(line).one_line(300))
                    .collect();
            }
            Ok::<_, Refusal>(())
        })?;
        Ok(match moved {
            Ok(()) => Reply {
                is_accepted: true,
                code: "accepted",
                sentence: view.goal.next_step(view.content.as_deref()),
            },
            Err(refusal) => Reply::refused(refusal.code, refusal.sentence),
        })
    }
}
