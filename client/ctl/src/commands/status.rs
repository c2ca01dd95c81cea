//! `status`

use longhaul_hosts::Problem;
use longhaul_proto::{Session, StatusRequest};
use serde_json::json;

use super::session::session_json;
use crate::Outcome;
use crate::health;
use crate::link::Link;
use crate::screen::{self, cell, counted, short_id, table, when};

const SESSIONS_SHOWN: u32 = 20;

pub(crate) fn status(link: &Link, all: bool) -> Outcome {
    let limit = if all || link.json { 0 } else { SESSIONS_SHOWN };
    let mut status = link.call(async |mut client| client.get_status(StatusRequest { limit }).await)?;
    let daemon = status.daemon.take().unwrap_or_default();
    let installation = link.installation()?;
    let (hosts, missed) =
        (health::of_hosts(&installation), health::audit(link, &installation, false)?.missed);
    let connected: Vec<_> =
        hosts.iter().filter(|health| health.is_connected).map(|health| health.host.name()).collect();
    let problems =
        hosts.into_iter().flat_map(|health| health.problems).chain(missed.iter().map(health::missed_calls));
    status.warnings.extend(problems.map(|Problem { what, fix }| format!("{what}. To mend it, {fix}.")));
    if connected.is_empty() && status.warnings.is_empty() {
        status
            .warnings
            .push("No agent's settings send it to this Longhaul. To connect one: longhaulctl setup".into());
    }

    let mut text = format!(
        "Longhaul {} runs as process {}, on {}\n",
        daemon.version,
        daemon.pid,
        screen::folder(&daemon.socket)
    );
    if !connected.is_empty() {
        text += &format!("Connected: {}\n", connected.join(", "));
    }
    text += &match status.checkpoint_bytes {
        Some(bytes) => format!("Checkpoints: on, {:.1} MB kept\n", bytes as f64 / f64::from(1 << 20)),
        None => "Checkpoints: off, so nothing can be undone\n".to_owned(),
    };
    text.extend(status.warnings.iter().map(|warning| format!("Warning: {}\n", screen::lines(warning))));
    if !status.unknown_tools.is_empty() {
        let names: Vec<_> = status
            .unknown_tools
            .iter()
            .map(|one| format!("{} of {}", cell(&one.tool, 60), one.host))
            .collect();
        text += &format!("Unknown tools, judged only by their names and arguments: {}\n", names.join(", "));
    }
    text += &match status.sessions.as_slice() {
        [] => "\nNo session yet.".to_owned(),
        sessions => format!(
            "\n{}",
            table(&["SESSION", "HOST", "LEVEL", "TAINT", "SEEN", "FOLDER"], sessions.iter().map(row))
        ),
    };
    let waiting: u32 = status.sessions.iter().map(|session| session.open_requests).sum();
    if waiting > 0 {
        text += &format!(
            "\nWaiting for you: {}. To answer: longhaulctl approve",
            counted(waiting as usize, "request")
        );
    }
    let daemon = json!({ "pid": daemon.pid, "version": daemon.version, "socket": daemon.socket, "started_at": screen::timestamp(daemon.started_at) });
    let sessions: Vec<_> = status.sessions.iter().map(session_json).collect();
    let unknown_tools: Vec<_> =
        status.unknown_tools.iter().map(|one| json!({ "host": one.host, "tool": one.tool })).collect();
    let checkpoints =
        json!({ "enabled": status.checkpoint_bytes.is_some(), "bytes": status.checkpoint_bytes });
    link.show(json!({ "daemon": daemon, "sessions": sessions, "connected": connected, "warnings": status.warnings, "unknown_tools": unknown_tools, "checkpoints": checkpoints }), &text)
}

fn row(session: &Session) -> Vec<String> {
    let taint = if session.taint.is_empty() { "-".to_owned() } else { session.taint.join(", ") };
    let seen = when(session.seen_at) + if session.live { ", live" } else { "" };
    vec![
        short_id(&session.id),
        session.host.clone(),
        cell(&session.level, 20),
        taint,
        seen,
        screen::folder(&session.cwd),
    ]
}
