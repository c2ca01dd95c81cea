//! `status`

use std::path::PathBuf;

use longhaul_facts::work_tree_root;
use longhaul_hosts::adapter;
use longhaul_proto::{Session, StatusRequest};
use longhaul_record::Host;
use longhaul_setup::{Installation, is_connected, plan_setup};
use serde_json::json;

use super::session::session_json;
use super::setup::{installation, served_hosts};
use crate::Outcome;
use crate::link::Link;
use crate::screen::{self, cell, counted, short_id, table, when};

const SESSIONS_SHOWN: u32 = 20;

pub(crate) fn status(link: &Link, all: bool) -> Outcome {
    let limit = if all || link.json { 0 } else { SESSIONS_SHOWN };
    let mut status = link.call(async |mut client| client.get_status(StatusRequest { limit }).await)?;
    let daemon = status.daemon.take().unwrap_or_default();
    let installation = installation(link)?;
    let connected: Vec<_> =
        served_hosts().filter(|&host| is_connected(host, &installation)).map(|host| host.name()).collect();
    for host in served_hosts() {
        status.warnings.extend(why_hooks_are_off(host, &installation));
    }
    if connected.is_empty() && status.warnings.is_empty() {
        status
            .warnings
            .push("No agent's settings send it to this Longhaul. To connect one: longhaulctl setup".into());
    }

    let mut text = format!(
        "Longhaul {} runs as process {}, on {}\n",
        daemon.version,
        daemon.pid,
        screen::lines(&daemon.socket)
    );
    if !connected.is_empty() {
        text += &format!("Connected: {}\n", connected.join(", "));
    }
    text.extend(status.warnings.iter().map(|warning| format!("Warning: {}\n", screen::lines(warning))));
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
            "\nWaiting for you: {}. To see: longhaulctl pending",
            counted(waiting as usize, "request")
        );
    }
    let daemon = json!({ "pid": daemon.pid, "version": daemon.version, "socket": daemon.socket, "started_at": screen::timestamp(daemon.started_at) });
    let sessions: Vec<_> = status.sessions.iter().map(session_json).collect();
    link.show(json!({ "daemon": daemon, "sessions": sessions, "connected": connected, "warnings": status.warnings }), &text)
}

/// The person's own settings, and those of this project, that keep a connected host's hooks from running.
fn why_hooks_are_off(host: Host, installation: &Installation) -> Vec<String> {
    let own = plan_setup(host, installation)
        .map(|plan| plan.warnings().to_vec())
        .unwrap_or_else(|error| vec![error.to_string()]);
    let (Some(adapter), Ok(here)) = (adapter(host), std::env::current_dir()) else { return own };
    let project = work_tree_root(&here).unwrap_or(here);
    let files = adapter
        .settings_files(&installation.home, None, &project)
        .into_iter()
        .skip(1)
        .filter(|file| file.exists() && project != installation.home);
    let fault = |file: PathBuf| {
        Some(format!(
            "{host} is unguarded here because of {}: {}",
            file.display(),
            adapter.disables_hooks(&file, &installation.home, &project)?
        ))
    };
    own.into_iter().chain(files.filter_map(fault)).collect()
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
        cell(&session.cwd, 80),
    ]
}
