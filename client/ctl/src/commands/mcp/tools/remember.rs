//! `longhaul_remember`

use longhaul_proto::{Caller, RememberRequest};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Definition, ToolReply, id_in, read, refusal, reply_of, string, strings};
use crate::link::Link;

const OPERATIONS: &str = "push force-push commit commit-files commit-message amend skip-hooks rebase merge switch create-branch \
    delete-branch tag discard change change-outside create delete read run add-dependency network deploy publish destroy-data";

pub(super) const TOOL: Definition = Definition {
    name: "longhaul_remember",
    description: "Keep something through compaction. A rule: a standing rule that the user typed, in any language; it is \
        then enforced. With `lifts`, quote the later message that withdraws it. A decision or dead-end: your own \
        sentence, with the reason. A done-when: the user's words for when the work is finished.",
    properties,
    is_read_only: false,
    call,
};

fn properties() -> Value {
    json!({
        "kind": { "type": "string", "enum": ["rule", "decision", "dead-end", "done-when"], "default": "rule" },
        "quote": string("The user's exact words, for a rule or a done-when"),
        "text": string("Your sentence, for a decision or a dead-end"),
        "evidence": string("The #id that shows it"),
        "blocks": {
            "type": "string", "enum": OPERATIONS.split(' ').collect::<Vec<_>>(),
            "description": "What the rule forbids, if a tool call can show it",
        },
        "targets": strings("Branches, path globs, commands such as `git stash`, or hosts. None means all."),
        "except": strings("Targets that stay allowed"),
        "ask_first": { "type": "boolean", "description": "The user wants to be asked, and does not forbid it" },
        "lifts": string("The id of the rule that is withdrawn, such as R3"),
    })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Arguments {
    kind: Option<String>,
    quote: Option<String>,
    text: Option<String>,
    evidence: Value,
    blocks: Option<String>,
    targets: Vec<String>,
    except: Vec<String>,
    ask_first: bool,
    lifts: Option<String>,
}

fn call(link: &Link, arguments: Value, caller: Caller) -> ToolReply {
    let Arguments { kind, quote, text, evidence, blocks, targets, except, ask_first, lifts } =
        read(arguments)?;
    let quote =
        quote.filter(|quote| !quote.is_empty()).or(text).ok_or("bad-arguments: give `quote` or `text`.")?;
    let evidence = id_in(&evidence).and_then(|id| id.trim_start_matches('#').parse().ok());
    let request = RememberRequest {
        caller: Some(caller),
        kind,
        quote,
        blocks,
        targets,
        except,
        ask_first,
        lifts,
        evidence,
    };
    reply_of(&link.call(async |mut client| client.remember(request.clone()).await).map_err(refusal)?)
}
