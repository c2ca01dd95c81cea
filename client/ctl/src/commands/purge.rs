//! `purge`

use std::io::{self, Read};
use std::time::Duration;

use longhaul_proto::PurgeRequest;
use longhaul_proto::purge_request::What;
use serde_json::json;

use crate::link::{Link, selector};
use crate::screen::{self, counted, short_id};
use crate::{Ending, Misuse, Outcome};

/// A purge takes long, because it reads the whole archive and builds its index again.
const TIME_LIMIT: Duration = Duration::from_mins(15);
const INPUT_LIMIT: u64 = 64 << 10;

pub(crate) fn purge(link: &Link, session: Option<String>, string: Option<String>, yes: bool) -> Outcome {
    link.try_gate()?;
    let (what, question) = match string.as_deref() {
        Some("-") if !yes => {
            return Err(Misuse("with `--string -` the input cannot also answer; add --yes".into()).into());
        }
        Some(text) => {
            let text = if text == "-" { from_input()? } else { text.to_owned() };
            (What::Text(text), "Erase that string from every session, their rules included, and delete the lab's patches and the checkpoints' copies that hold it?".to_owned())
        }
        None => {
            let which = selector(session)?;
            let found = link.call(async |mut client| client.get_session(which.clone()).await)?;
            let running =
                if found.live { " It is running, and would go on without its rules and taint." } else { "" };
            (
                What::Session(selector(Some(found.id.clone()))?),
                format!("Erase all that is kept of session {}?{running}", short_id(&found.id)),
            )
        }
    };
    let damaged = if link.folders().set_aside().is_empty() {
        ""
    } else {
        " The damaged databases that were set aside are deleted too."
    };
    if !yes && !screen::confirm(&format!("{question}{damaged} This cannot be undone."))? {
        link.show(json!({ "purged": false }), "Nothing was erased.")?;
        return Ok(Ending::No);
    }
    let request = PurgeRequest { what: Some(what) };
    let reply = link.call_within(TIME_LIMIT, async |mut client| client.purge(request.clone()).await)?;
    let done = match &reply.session {
        Some(session) => format!("Erased session {}.", short_id(session)),
        None => format!(
            "Erased it from {}, and it will be kept out from now on.",
            counted(reply.places as usize, "place")
        ),
    };
    let set_aside: Vec<_> =
        link.folders().set_aside().iter().map(|file| file.to_string_lossy().into_owned()).collect();
    let json = json!({
        "purged": true,
        "session": reply.session,
        "places": reply.places,
        "unenforced_rules": reply.unenforced_rules,
        "deleted_patches": reply.deleted_patches,
        "still_in": reply.still_in,
        "set_aside": set_aside,
    });
    let mut warnings = String::new();
    for rule in &reply.unenforced_rules {
        warnings += &format!("\nWarning: rule {} named it, and is no longer enforced.", screen::lines(rule));
    }
    for patch in &reply.deleted_patches {
        warnings += &format!("\nWarning: the lab's patch {} held it, and was deleted.", screen::lines(patch));
    }
    for file in &reply.still_in {
        warnings += &format!("\nWarning: {} may still hold it.", screen::lines(file));
    }
    if !reply.still_in.is_empty() {
        warnings += "\nYour settings, and the names of sessions and their folders, are left as they are. \
                     For a lab, run `longhaulctl lab list` in its project once it has finished, and purge again.";
    }
    link.show(
        json,
        &format!("{done} The agent's own transcripts are not Longhaul's, and are as they were.{warnings}"),
    )
}

pub(crate) fn checkpoints(link: &Link, yes: bool) -> Outcome {
    link.try_gate()?;
    if !yes
        && !screen::confirm(
            "Erase all checkpoints of this project? Nothing in them can then be brought back.",
        )?
    {
        link.show(json!({ "purged": false }), "Nothing was erased.")?;
        return Ok(Ending::No);
    }
    let request = PurgeRequest { what: Some(What::Checkpoints(selector(None)?)) };
    let places = link.call_within(TIME_LIMIT, async |mut client| client.purge(request.clone()).await)?.places;
    let text =
        format!("Erased {}, and the copies of the project's files.", counted(places as usize, "checkpoint"));
    link.show(json!({ "purged": true, "places": places }), &text)
}

fn from_input() -> io::Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(INPUT_LIMIT).read_to_end(&mut bytes)?;
    Ok(longhaul_system::text::decode(&bytes).map_err(io::Error::other)?.trim().to_owned())
}
