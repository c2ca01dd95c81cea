//! `longhaul_memory`

use longhaul_goals::StoredEpisode;
use longhaul_proto::episodes_request::Of;
use longhaul_proto::{Caller, EpisodesRequest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Definition, ToolReply, id_in, read, refusal, string};
use crate::arguments::goal::episode_id;
use crate::link::Link;

pub(super) const TOOL: Definition = Definition {
    name: "longhaul_memory",
    description: "Search what earlier verified goals found, or fetch one with its evidence.",
    properties: || json!({ "query": { "type": "string" }, "id": string("Such as E3") }),
    is_read_only: true,
    call,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    query: Option<String>,
    id: Value,
}

fn call(link: &Link, arguments: Value, caller: Caller) -> ToolReply {
    let Arguments { query, id } = read(arguments)?;
    let id = id_in(&id)
        .map(|id| episode_id(&id))
        .transpose()
        .map_err(|error| format!("bad-arguments: {error}."))?;
    let request = EpisodesRequest { of: Some(Of::Caller(caller)), id, query, limit: 0 };
    let found =
        link.call(async |mut client| client.list_episodes(request.clone()).await).map_err(refusal)?.episodes;
    let texts: Vec<_> =
        found.into_iter().map(|episode| if id.is_some() { episode.whole } else { episode.brief }).collect();
    Ok(if texts.is_empty() {
        "No episode matches.".to_owned()
    } else {
        format!("{}\n{}", StoredEpisode::CAUTION, texts.join("\n"))
    })
}
