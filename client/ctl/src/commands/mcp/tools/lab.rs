//! `longhaul_lab`

use longhaul_proto::Caller;
use serde::Deserialize;
use serde_json::{Value, json};

use super::review::{project_and_work, refused};
use super::{Definition, ToolReply, read, string};
use crate::commands::lab::view;
use crate::link::Link;

pub(super) const TOOL: Definition = Definition {
    name: "longhaul_lab",
    description: "Propose a patch and have the project's checks run on it in a sandbox. Only the user can apply it.",
    properties,
    is_read_only: false,
    call,
};

fn properties() -> Value {
    json!({
        "diff": string("A unified diff"),
        "claim": string("What it does"),
        "finding": string("In place of a diff, the id of a pass-through wrapper"),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    diff: String,
    claim: String,
    finding: Option<String>,
}

fn call(link: &Link, arguments: Value, caller: Caller) -> ToolReply {
    let Arguments { diff, claim, finding } = read(arguments)?;
    let (project, _) = project_and_work(link, caller)?;
    let verified = || {
        let (diff, claim) =
            finding.filter(|id| !id.is_empty()).map_or(Ok((diff, claim)), |id| project.patch_for(&id))?;
        let lab = project.lab();
        Ok(view::summary(&lab.verify(&lab.propose(diff.as_bytes(), &claim)?.id, &|_| {})?))
    };
    verified().map_err(refused)
}
