//! The methods of the gRPC contract. Each converts its request, calls the engine, and converts the answer.

use std::path::{Path, PathBuf};
use std::time::Duration;

use longhaul_engine::commands::approvals::{self, Lifetime};
use longhaul_engine::commands::check::{self, Question};
use longhaul_engine::commands::recall::{self, Recall};
use longhaul_engine::commands::{
    Whose, access, audit, checkpoints, goals, purge, remember, rules, settings, status, undo, work,
};
use longhaul_engine::{EngineError, MemoryQuery, hook};
use longhaul_goals::Outline;
use longhaul_proto::approve_request::Widen;
use longhaul_proto::purge_request::What;
use longhaul_proto::recall_request::Of;
use longhaul_proto::revoke_request::Which;
use longhaul_proto::{self as proto, Longhaul, episodes_request, work_request};
use longhaul_record::Host;
use tonic::{Request, Response};

use super::{Reply, Service};
use crate::client::peer_of;
use crate::convert;
use crate::feed::Lists;

#[tonic::async_trait]
impl Longhaul for Service {
    async fn ping(&self, request: Request<proto::PingRequest>) -> Reply<proto::Daemon> {
        peer_of(&request)?;
        self.refuse_if_older_than(request.get_ref().release.as_ref())?;
        Ok(Response::new(self.daemon.clone()))
    }

    async fn hook(&self, request: Request<proto::HookRequest>) -> Reply<proto::HookReply> {
        self.refuse_if_older_than(request.get_ref().release.as_ref())?;
        self.run(request, |engine, peer, asked| {
            let stdout = hook::answer(engine, &asked.host, &asked.payload, &asked.variables, peer)?;
            Ok(proto::HookReply { stdout })
        })
        .await
    }

    async fn get_status(&self, request: Request<proto::StatusRequest>) -> Reply<proto::Status> {
        let daemon = Some(self.daemon.clone());
        self.run(request, |engine, _, asked| {
            let (sessions, warnings) = status::status(engine, asked.limit)?;
            Ok(proto::Status {
                daemon,
                sessions: sessions.into_iter().map(convert::session).collect(),
                warnings,
                checkpoint_bytes: status::checkpoint_size(engine),
                unknown_tools: status::unknown_tools(engine)?
                    .into_iter()
                    .map(convert::unknown_tool)
                    .collect(),
            })
        })
        .await
    }

    async fn get_session(&self, request: Request<proto::SessionSelector>) -> Reply<proto::Session> {
        self.run(request, |engine, _, which| {
            status::session(engine, &convert::selector(Some(which))).map(convert::session)
        })
        .await
    }

    async fn get_state(&self, request: Request<proto::SessionSelector>) -> Reply<proto::State> {
        self.run(request, |engine, _, which| {
            status::state(engine, &convert::selector(Some(which)))
                .map(|(session, state)| proto::State { session, state })
        })
        .await
    }

    async fn list_events(&self, request: Request<proto::EventsRequest>) -> Reply<proto::Events> {
        self.run(request, |engine, _, asked| {
            let (session, events) =
                status::events(engine, &convert::selector(asked.session), asked.stopped_only, asked.limit)?;
            Ok(proto::Events {
                events: events.into_iter().map(|event| convert::event(event, &session)).collect(),
            })
        })
        .await
    }

    async fn list_requests(&self, request: Request<proto::SessionFilter>) -> Reply<proto::Requests> {
        self.run(request, |engine, _, only| {
            approvals::requests(engine, only.id.as_deref()).map(convert::requests)
        })
        .await
    }

    type WatchRequestsStream = Lists;

    async fn watch_requests(&self, request: Request<proto::SessionFilter>) -> Reply<Lists> {
        peer_of(&request)?;
        Ok(Response::new(self.feed.follow(
            self.engine.clone(),
            self.workers.clone(),
            request.into_inner().id,
        )))
    }

    async fn list_grants(&self, request: Request<proto::SessionFilter>) -> Reply<proto::Grants> {
        self.run(request, |engine, _, only| {
            approvals::grants(engine, only.id.as_deref()).map(convert::grants)
        })
        .await
    }

    async fn check(&self, request: Request<proto::CheckRequest>) -> Reply<proto::Explanation> {
        self.run(request, |engine, _, asked| {
            let proto::CheckRequest { command, cwd, variables, session, level, taint } = asked;
            let taint = convert::taint_kinds(&taint)?;
            check::check(engine, Question { command, cwd: cwd.into(), variables, session, level, taint })
                .map(convert::explanation)
        })
        .await
    }

    async fn refuse(&self, request: Request<proto::RefuseRequest>) -> Reply<proto::Request> {
        self.change(request, |engine, peer, asked| {
            approvals::refuse(engine, peer, asked.request, &asked.note).map(convert::request)
        })
        .await
    }

    async fn revoke(&self, request: Request<proto::RevokeRequest>) -> Reply<proto::Grants> {
        self.change(request, |engine, _, asked| match asked.which {
            Some(Which::Grant(id)) => approvals::revoke(engine, id).map(convert::grants),
            Some(Which::AllOf(session)) => {
                approvals::revoke_all(engine, &convert::selector(Some(session))).map(convert::grants)
            }
            None => Err(EngineError::Invalid("name a grant or a session".into())),
        })
        .await
    }

    async fn set_level(&self, request: Request<proto::SetLevelRequest>) -> Reply<proto::Session> {
        self.change(request, |engine, peer, asked| {
            settings::set_level(engine, peer, &convert::selector(asked.session), &asked.level)
                .map(convert::session)
        })
        .await
    }

    async fn list_rules(&self, request: Request<proto::SessionSelector>) -> Reply<proto::Rules> {
        self.run(request, |engine, _, which| {
            rules::list(engine, &convert::selector(Some(which))).map(convert::rules)
        })
        .await
    }

    async fn add_rule(&self, request: Request<proto::AddRuleRequest>) -> Reply<proto::Rules> {
        self.change(request, |engine, _, asked| {
            rules::add(engine, &convert::selector(asked.session), &asked.text, asked.for_project)
                .map(convert::rules)
        })
        .await
    }

    async fn lift_rule(&self, request: Request<proto::LiftRuleRequest>) -> Reply<proto::Rules> {
        self.change(request, |engine, peer, asked| {
            rules::lift(engine, peer, &convert::selector(asked.session), &asked.id)
                .map(|rule| convert::rules(vec![rule]))
        })
        .await
    }

    async fn remember(&self, request: Request<proto::RememberRequest>) -> Reply<proto::RememberReply> {
        self.run(request, |engine, peer, mut asked| {
            let caller = convert::caller(peer, asked.caller.take());
            remember::remember(engine, &caller, &convert::proposal(asked)?).map(convert::reply)
        })
        .await
    }

    async fn recall(&self, request: Request<proto::RecallRequest>) -> Reply<proto::Recalled> {
        self.run(request, |engine, peer, asked| {
            let proto::RecallRequest { of, query, id, kind, offset, limit, line, large_pages } = asked;
            let recall = Recall {
                query,
                id,
                kind,
                offset: offset.try_into().unwrap_or(usize::MAX),
                limit: limit as usize,
                line: line.map(|line| line as usize),
                has_large_pages: large_pages,
            };
            let whose = match of.ok_or_else(|| EngineError::invalid("name a session"))? {
                Of::Caller(caller) => Whose::Callers(convert::caller(peer, Some(caller))),
                Of::Session(session) => Whose::Selected(convert::selector(Some(session))),
            };
            recall::recall(engine, &whose, &recall).map(convert::recalled)
        })
        .await
    }

    async fn get_goal(&self, request: Request<proto::GoalRequest>) -> Reply<proto::GoalStatus> {
        self.run(request, |engine, _, asked| {
            let mut which = convert::goals::selector(asked.goal);
            if asked.to_change {
                which.id = Some(goals::goal_to_change(engine, &which)?.id);
            }
            let (goal, others) = goals::status(engine, &which, asked.brief)?;
            Ok(proto::GoalStatus {
                goal: goal.map(convert::goals::goal),
                others: others.into_iter().map(convert::goals::goal).collect(),
            })
        })
        .await
    }

    async fn start_goal(&self, request: Request<proto::StartGoalRequest>) -> Reply<proto::Goal> {
        self.change(request, |engine, peer, asked| {
            let proto::StartGoalRequest { session, objective, checks, sources, replace, for_run } = asked;
            let outline = Outline { objective, checks, sources, replaces: replace };
            goals::start(engine, peer, &convert::selector(session), &outline, for_run)
                .map(convert::goals::goal)
        })
        .await
    }

    async fn steer_goal(&self, request: Request<proto::SteerGoalRequest>) -> Reply<proto::Goal> {
        self.change(request, |engine, peer, asked| {
            let step = convert::goals::persons_move(&asked)?;
            goals::steer(engine, peer, &convert::goals::selector(asked.goal), &step, asked.revision)
                .map(convert::goals::goal)
        })
        .await
    }

    async fn drive_goal(&self, request: Request<proto::DriveGoalRequest>) -> Reply<proto::Assignment> {
        self.run(request, |engine, peer, asked| {
            let host = Host::named(&asked.host)
                .ok_or_else(|| EngineError::Invalid(format!("there is no host `{}`", asked.host)))?;
            let (part, view) = goals::drive(engine, peer, asked.id, host)?;
            let (role, choice) = part.map(|(role, choice)| (role.name().to_owned(), choice)).unzip();
            let choice = choice.unwrap_or_default();
            Ok(proto::Assignment {
                goal: Some(convert::goals::goal(view)),
                role,
                model: choice.model,
                reasoning: choice.reasoning,
            })
        })
        .await
    }

    async fn submit_to_goal(&self, request: Request<proto::Submission>) -> Reply<proto::RememberReply> {
        self.run(request, |engine, peer, mut asked| {
            let caller = convert::caller(peer, asked.caller.take());
            let findings = std::mem::take(&mut asked.review_findings);
            goals::submit(engine, &caller, convert::goals::agents_move(asked)?.as_ref(), &findings)
                .map(convert::reply)
        })
        .await
    }

    async fn list_episodes(&self, request: Request<proto::EpisodesRequest>) -> Reply<proto::Episodes> {
        self.run(request, |engine, peer, asked| {
            let query =
                MemoryQuery { cwd: PathBuf::new(), id: asked.id, words: asked.query, limit: asked.limit };
            let memory = match asked.of {
                Some(episodes_request::Of::Caller(caller)) => {
                    goals::memory_for_agent(engine, &convert::caller(peer, Some(caller)), query)
                }
                Some(episodes_request::Of::Cwd(cwd)) => {
                    goals::memory(engine, &MemoryQuery { cwd: cwd.into(), ..query })
                }
                None => Err(EngineError::Invalid("name a folder".into())),
            };
            memory.map(convert::goals::episodes)
        })
        .await
    }

    async fn retire_episode(
        &self,
        request: Request<proto::RetireEpisodeRequest>,
    ) -> Reply<proto::RetireEpisodeReply> {
        self.change(request, |engine, peer, asked| {
            goals::retire_episode(engine, peer, asked.id, !asked.restore)
                .map(|()| proto::RetireEpisodeReply {})
        })
        .await
    }

    async fn get_work(&self, request: Request<proto::WorkRequest>) -> Reply<proto::Work> {
        self.run(request, |engine, peer, asked| {
            let whose = match asked.of.ok_or_else(|| EngineError::invalid("name a session"))? {
                work_request::Of::Caller(caller) => Whose::Callers(convert::caller(peer, Some(caller))),
                work_request::Of::Session(session) => Whose::Selected(convert::selector(Some(session))),
            };
            work::work(engine, &whose, asked.with_timeline).map(convert::work)
        })
        .await
    }

    async fn list_checkpoints(
        &self,
        request: Request<proto::CheckpointsRequest>,
    ) -> Reply<proto::Checkpoints> {
        self.run(request, |engine, _, asked| {
            let listed = convert::checkpoints::listed(&asked);
            checkpoints::list(engine, &convert::selector(asked.of), listed, asked.limit as usize)
                .map(convert::checkpoints::listing)
        })
        .await
    }

    async fn get_diff(&self, request: Request<proto::DiffRequest>) -> Reply<proto::Diff> {
        self.run(request, |engine, _, asked| {
            let selector = convert::selector(asked.of);
            let paths = convert::checkpoints::paths(&selector.cwd, asked.paths);
            checkpoints::diff(engine, &selector, asked.id, &paths).map(convert::checkpoints::diff)
        })
        .await
    }

    async fn undo(&self, request: Request<proto::UndoRequest>) -> Reply<proto::UndoReply> {
        self.run(request, |engine, peer, asked| {
            undo::undo(engine, peer, convert::checkpoints::undo_order(asked))
                .map(convert::checkpoints::undone)
        })
        .await
    }

    async fn restore(&self, request: Request<proto::RestoreRequest>) -> Reply<proto::RestoreReply> {
        self.run(request, |engine, peer, asked| {
            let paths: Vec<_> = asked.paths.into_iter().map(PathBuf::from).collect();
            let (restored, text) = undo::restore(engine, &convert::caller(peer, asked.caller), &paths)?;
            Ok(proto::RestoreReply { restored, text })
        })
        .await
    }

    async fn accept_losses(
        &self,
        request: Request<proto::AcceptLossesRequest>,
    ) -> Reply<proto::AcceptLossesReply> {
        self.run(request, |engine, peer, asked| {
            let count = checkpoints::accept(engine, peer, &convert::selector(asked.of), asked.id)?;
            Ok(proto::AcceptLossesReply { count: count as u32 })
        })
        .await
    }

    async fn get_savings(&self, request: Request<proto::SessionFilter>) -> Reply<proto::Savings> {
        self.run(request, |engine, _, only| {
            Ok(proto::Savings {
                sessions: status::savings(engine, only.id.as_deref())?
                    .into_iter()
                    .map(convert::savings)
                    .collect(),
            })
        })
        .await
    }

    async fn get_counts(&self, request: Request<proto::CountsRequest>) -> Reply<proto::Counts> {
        self.run(request, |engine, _, _| {
            Ok(proto::Counts { counts: status::counts(engine)?.into_iter().collect() })
        })
        .await
    }

    async fn purge(&self, request: Request<proto::PurgeRequest>) -> Reply<proto::PurgeReply> {
        self.run(request, |engine, peer, asked| {
            let erased = match asked.what {
                Some(What::Session(session)) => {
                    purge::session(engine, peer, &convert::selector(Some(session)))?
                }
                Some(What::Checkpoints(of)) => {
                    purge::checkpoints(engine, peer, &convert::selector(Some(of)))?
                }
                Some(What::Text(text)) => purge::string(engine, peer, &text)?,
                None => return Err(EngineError::Invalid("name a session or a string".into())),
            };
            Ok(proto::PurgeReply {
                session: erased.session,
                places: erased.places as u64,
                unenforced_rules: erased.unenforced_rules,
                deleted_patches: erased.deleted_patches,
                still_in: erased.still_in.iter().map(|file| file.to_string_lossy().into_owned()).collect(),
            })
        })
        .await
    }

    async fn try_gate(&self, request: Request<proto::TryGateRequest>) -> Reply<proto::TryGateReply> {
        self.run(request, |engine, peer, asked| {
            let passed = if asked.goes_through {
                engine.gate.admit(peer)
            } else {
                engine.gate.unlock(peer, asked.passphrase.as_deref())
            };
            passed.map(|()| proto::TryGateReply {})
        })
        .await
    }

    async fn set_passphrase(
        &self,
        request: Request<proto::SetPassphraseRequest>,
    ) -> Reply<proto::SetPassphraseReply> {
        self.run(request, |engine, peer, asked| {
            engine
                .gate
                .set_passphrase(peer, asked.passphrase.as_deref())
                .map(|()| proto::SetPassphraseReply {})
        })
        .await
    }

    async fn audit(&self, request: Request<proto::AuditRequest>) -> Reply<proto::AuditReply> {
        self.run(request, |engine, _, asked| {
            let mut reply = proto::AuditReply::default();
            for transcript in asked.transcripts.into_iter().filter_map(convert::transcript) {
                let host = transcript.host.to_string();
                reply.missed.extend(
                    audit::missed_in(engine, &transcript)?.map(|(session, count)| proto::MissedCalls {
                        host,
                        session,
                        count,
                    }),
                );
            }
            if asked.checks_databases {
                reply.damage = audit::damage(engine);
            }
            Ok(reply)
        })
        .await
    }

    async fn get_access(&self, request: Request<proto::AccessRequest>) -> Reply<proto::Access> {
        self.run(request, |engine, _, asked| {
            access::access(engine, Path::new(&asked.cwd)).map(convert::access)
        })
        .await
    }

    async fn set_search_path(
        &self,
        request: Request<proto::SetSearchPathRequest>,
    ) -> Reply<proto::SetSearchPathReply> {
        self.run(request, |engine, peer, asked| {
            let folders = asked.folders.into_iter().map(PathBuf::from).collect();
            access::set_search_path(engine, peer, folders, Path::new(&asked.cwd))
                .map(|()| proto::SetSearchPathReply {})
        })
        .await
    }

    async fn approve(&self, request: Request<proto::ApproveRequest>) -> Reply<proto::Grant> {
        self.change(request, |engine, peer, asked| {
            let lifetime = match asked.widen {
                Some(Widen::ForMilliseconds(time)) => Lifetime::For(Duration::from_millis(time)),
                Some(Widen::SessionLong(true)) => Lifetime::Session,
                Some(Widen::SessionLong(false)) | None => Lifetime::Once,
            };
            approvals::approve(engine, peer, asked.request, lifetime).map(convert::grant)
        })
        .await
    }

    async fn clear_taint(&self, request: Request<proto::ClearTaintRequest>) -> Reply<proto::Session> {
        self.change(request, |engine, peer, asked| {
            settings::clear_taint(
                engine,
                peer,
                &convert::selector(asked.session),
                &convert::taint_kinds(&asked.kinds)?,
            )
            .map(convert::session)
        })
        .await
    }

    async fn trust(&self, request: Request<proto::TrustRequest>) -> Reply<proto::TrustReply> {
        self.change(request, |engine, peer, asked| {
            settings::trust(engine, peer, Path::new(&asked.project), asked.sha256)
                .map(|()| proto::TrustReply {})
        })
        .await
    }
}
