//! `longhaul_lab`

use longhaul_proto::Caller;
use serde::Deserialize;
use serde_json::{Value, json};

use super::review::{refused, workplace_of};
use super::{Definition, Told, read, string};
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

fn call(link: &Link, arguments: Value, caller: Caller) -> Told {
    let (Arguments { diff, claim, finding }, (place, _)) = (read(arguments)?, workplace_of(link, caller)?);
    let verified = || {
        let (diff, claim) =
            finding.filter(|id| !id.is_empty()).map_or(Ok((diff, claim)), |id| place.patch_for(&id))?;
        let lab = place.lab();
        Ok(view::summary(&lab.verify(&lab.propose(diff.as_bytes(), &claim)?.id, &|_| {})?))
    };
    verified().map_err(refused)
}
