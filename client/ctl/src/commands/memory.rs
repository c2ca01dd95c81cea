//! `memory`

use longhaul_proto::episodes_request::Of;
use longhaul_proto::{Episode, EpisodesRequest, RetireEpisodeRequest};
use serde_json::{Value, json};

use crate::Outcome;
use crate::arguments::goal::MemoryAction;
use crate::link::{Link, here};
use crate::screen::{cell, counted, lines, timestamp};

pub(crate) fn memory(link: &Link, action: Option<MemoryAction>) -> Outcome {
    let mut request = EpisodesRequest { of: Some(Of::Cwd(here()?)), ..Default::default() };
    match &action {
        None | Some(MemoryAction::Status) => {}
        Some(MemoryAction::Search { words, limit }) => {
            (request.query, request.limit) = (Some(words.join(" ")), *limit)
        }
        Some(MemoryAction::Show { id }) => request.id = Some(*id),
        Some(MemoryAction::Retire { id } | MemoryAction::Restore { id }) => {
            let restore = matches!(action, Some(MemoryAction::Restore { .. }));
            link.call(async |mut client| {
                client.retire_episode(RetireEpisodeRequest { id: *id, restore }).await
            })?;
            request.id = Some(*id);
        }
    }
    let found = link.call(async |mut client| client.list_episodes(request.clone()).await)?;
    let listed: Value = found.episodes.iter().map(episode_json).collect();
    let briefs: String =
        found.episodes.iter().map(|episode| format!("{}\n\n", cell(&episode.brief, 1000))).collect();
    match (action, found.episodes.first()) {
        (Some(MemoryAction::Search { .. }), None) => link.show(listed, "No episode has those words."),
        (Some(MemoryAction::Search { .. }), _) => link.show(listed, &briefs),
        (Some(MemoryAction::Show { .. }), Some(episode)) => {
            link.show(episode_json(episode), &lines(&episode.whole))
        }
        (Some(MemoryAction::Retire { id }), Some(episode)) => link.show(
            episode_json(episode),
            &format!("Retired E{id}. To undo: longhaulctl memory restore E{id}"),
        ),
        (Some(MemoryAction::Restore { id }), Some(episode)) => {
            link.show(episode_json(episode), &format!("Restored E{id}."))
        }
        _ => link.show(
            json!({"in_use": found.in_use, "retired": found.retired, "newest": listed}),
            &format!(
                "{} in use, {} retired.\n\n{briefs}",
                counted(found.in_use as usize, "episode"),
                found.retired
            ),
        ),
    }
}

fn episode_json(episode: &Episode) -> Value {
    let Episode {
        id,
        objective,
        summary,
        files,
        start_commit,
        end_commit,
        ancestry,
        tainted,
        retired,
        project,
        ..
    } = episode;
    let findings: Vec<_> = episode.findings.iter().map(|finding| json!({"kind": finding.kind, "text": finding.text, "evidence": finding.evidence, "output": finding.output})).collect();
    json!({
        "id": format!("E{id}"), "objective": objective, "summary": summary, "findings": findings, "files": files,
        "start_commit": start_commit, "end_commit": end_commit, "ancestry": ancestry, "tainted": tainted,
        "retired": retired, "project": project, "created_at": timestamp(episode.created_at),
    })
}
