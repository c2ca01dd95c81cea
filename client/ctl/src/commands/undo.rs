//! `undo`

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, bail};
use longhaul_proto::{PathNote, RemoteToFetch, UndoReply, UndoRequest, UndonePath};
use longhaul_record::Redacted;
use longhaul_record::text::visible;
use longhaul_system::private;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::checkpoints::TIME_LIMIT;
use crate::arguments::checkpoints::Undo;
use crate::link::{Link, selector};
use crate::screen::{self, cell, counted, when};
use crate::{Ending, Misuse, Outcome};

/// How many lines of each list are shown. `--json` has all.
const LINES_SHOWN: usize = 40;

pub(crate) fn undo(link: &Link, asked: Undo) -> Outcome {
    let (id, paths) = asked.chosen.id_and_paths()?;
    if id.is_some() && asked.to.is_some() {
        return Err(Misuse("give an id or --to, and not both".into()).into());
    }
    link.try_gate()?;
    let of = Some(selector(asked.session)?);
    let mut request = UndoRequest {
        of,
        id: id.or(asked.to),
        with_all_since: asked.to.is_some(),
        paths,
        ..Default::default()
    };
    let call = |request: &UndoRequest| {
        link.call_within(TIME_LIMIT, async |mut client| client.undo(request.clone()).await)
    };
    let mut out = link.progress();

    let mut plan = call(&request)?;
    let mut clones = None;
    if plan.conflicts.is_empty() && !plan.to_fetch.is_empty() {
        let Some((folder, fetched)) = fetch(link, &plan.to_fetch, asked.yes)? else {
            return finish(
                link,
                &plan,
                "Nothing was changed. To bring back only what needs no remote, name those paths.",
            );
        };
        request.fetched = fetched.iter().map(|clone| clone.as_os_str().as_encoded_bytes().to_vec()).collect();
        clones = Some(folder);
        plan = call(&request)?;
    }
    write!(out, "{}", plan_text(&plan))?;
    if !plan.conflicts.is_empty() {
        return finish(
            link,
            &plan,
            "Nothing was changed. Clear that up, name only the other paths, or take back the later calls too with --to.",
        );
    }
    if plan.paths.is_empty() && plan.git.is_empty() {
        let place = if request.paths.is_empty() { "" } else { " at those paths" };
        return finish(link, &plan, &format!("There is nothing to take back{place}."));
    }
    if !asked.yes && !screen::confirm("Undo this?")? {
        return finish(link, &plan, "Nothing was changed.");
    }

    // The agent may have gone on meanwhile, so the latest checkpoint may be another one by now.
    request.id = plan.checkpoints.last().map(|oldest| oldest.id);
    (request.make, request.fingerprint) = (true, (!asked.yes).then(|| plan.fingerprint.clone()));
    let done = call(&request).inspect_err(|_| {
        // If the daemon died in the middle, the next one reverses what it had done.
        _ = link.daemon.ensure(TIME_LIMIT);
    })?;
    drop(clones);
    let last_words = match done.checkpoint {
        _ if !done.done => {
            "The project has changed since that plan was made, so nothing was changed. Run it again."
                .to_owned()
        }
        Some(id) => format!("Undone. To take that back: longhaulctl undo {id}"),
        None => "Undone.".to_owned(),
    };
    finish(link, &UndoReply { cannot_be_undone: plan.cannot_be_undone, ..done }, &last_words)
}

fn finish(link: &Link, plan: &UndoReply, last_words: &str) -> Outcome {
    writeln!(link.progress(), "{last_words}")?;
    let notes = |notes: &[PathNote]| {
        notes.iter().map(|note| json!({ "path": note.path, "why": note.why })).collect::<Value>()
    };
    let path = |it: &UndonePath| json!({ "path": it.path, "action": it.action, "uncertain": it.uncertain });
    link.show_if_json(json!({
        "undone": plan.done,
        "checkpoint": plan.checkpoint,
        "took_back": plan.checkpoints.iter().map(|checkpoint| checkpoint.id).collect::<Value>(),
        "paths": plan.paths.iter().map(path).collect::<Value>(),
        "git": plan.git,
        "left_alone": notes(&plan.left_alone),
        "conflicts": notes(&plan.conflicts),
        "cannot_be_undone": plan.cannot_be_undone,
    }))?;
    Ok(Ending::done_if(plan.done))
}

fn plan_text(plan: &UndoReply) -> String {
    let project = screen::folder(&plan.project);
    let mut text = match plan.checkpoints.as_slice() {
        [] => String::new(),
        [only] => {
            format!("In {project}, taking back {}: {} ({})\n", only.id, cell(&only.call, 200), when(only.at))
        }
        [.., oldest] => {
            let count = counted(plan.checkpoints.len(), "checkpoint");
            format!(
                "In {project}, taking back {count}, to before {}: {} ({})\n",
                oldest.id,
                cell(&oldest.call, 200),
                when(oldest.at)
            )
        }
    };
    let paths = |uncertain: bool| {
        let chosen = plan.paths.iter().filter(|path| path.uncertain == uncertain);
        chosen.map(|path| format!("{:<8} {}", path.action, path.path)).collect()
    };
    let notes =
        |notes: &[PathNote]| notes.iter().map(|note| format!("{}: {}", note.path, note.why)).collect();
    let lists: [(&str, Vec<String>); 6] = [
        ("Files", paths(false)),
        ("Uncertain: no call named these, so you or another session may have changed them", paths(true)),
        ("Git", plan.git.clone()),
        ("Left alone", notes(&plan.left_alone)),
        ("Cannot be taken back", plan.cannot_be_undone.clone()),
        ("In the way", notes(&plan.conflicts)),
    ];
    for (title, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("\n{title}:\n");
        text.extend(lines.iter().take(LINES_SHOWN).map(|line| format!("  {}\n", visible(line))));
        if lines.len() > LINES_SHOWN {
            text += &format!("  and {} more\n", lines.len() - LINES_SHOWN);
        }
    }
    text + "\n"
}

/// Clones each remote into a temporary folder, with the person's own git and credentials. `None` if they decline.
fn fetch(
    link: &Link,
    remotes: &[RemoteToFetch],
    yes: bool,
) -> anyhow::Result<Option<(TempDir, Vec<PathBuf>)>> {
    let shown: BTreeSet<_> = remotes.iter().map(|remote| cell(&Redacted::new(&remote.url), 300)).collect();
    let shown = Vec::from_iter(shown).join(", ");
    writeln!(link.progress(), "What was pushed is not in the checkpoints, and must come from {shown}.")?;
    if !yes && !screen::confirm("Fetch it?")? {
        return Ok(None);
    }
    let parent = link.folders().undo();
    let folder = private::create_folder(&parent)
        .and_then(|()| TempDir::new_in(parent))
        .context("cannot make a folder to fetch into")?;
    let mut clones = Vec::new();
    for (number, remote) in remotes.iter().enumerate() {
        let clone = folder.path().join(number.to_string());
        let mut git = Command::new("git");
        // The address is from the project's configuration, which an agent can write. It must not name a program.
        git.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE");
        let relative = longhaul_system::paths::resolve(&Path::new(&remote.folder).join(&remote.url));
        let address = if remote.url.starts_with('.') { relative.as_os_str() } else { remote.url.as_ref() };
        git.current_dir(folder.path()).args(["clone", "--mirror", "--quiet", "--"]).arg(address).arg(&clone);
        if git.status().context("cannot run git")?.success() {
            clones.push(clone);
        }
    }
    if clones.is_empty() {
        bail!(
            "{shown} could not be fetched, so nothing was changed; to bring back only what needs no remote, name those paths"
        );
    }
    Ok(Some((folder, clones)))
}
