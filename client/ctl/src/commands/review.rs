//! `review`

mod ledger;

use std::io::Write;
use std::path::Path;

use anyhow::bail;
use longhaul_connect::CallError;
use longhaul_proto::work_request::Of;
use longhaul_proto::{Checkpoint, Work, WorkRequest};
use longhaul_review::output::{self, Excerpts, escaped, finding_text};
use longhaul_review::{Claim, Rating, Registries, Rule, Scan};
use serde_json::{Value, json};

use crate::arguments::review::{Format, Review};
use crate::link::{Link, here, selector};
use crate::project::{LocalProject, Scope};
use crate::screen::{self, cell, table_or, timestamp, when};
use crate::{Ending, Misuse, Outcome};

pub(crate) fn review(link: &Link, mut asked: Review) -> Outcome {
    let project = LocalProject::around(link.folders(), Path::new(&here()?))?;
    if let Some(key) = project.settings.left_out.iter().find(|key| key.starts_with("review")) {
        screen::detail(&format!(
            "longhaulctl: .longhaul.toml is not trusted, so its {key} are left out. To accept it: longhaulctl trust\n"
        ));
    }
    // Excerpts must lose the values that were seen as secrets before.
    _ = longhaul_store::restore_known_secrets_from(&link.folders().database());
    match asked.action.take() {
        None => report(link, &project, &asked),
        Some(action) => ledger::run(link, &project, action),
    }
}

fn ask_for_work(
    link: &Link,
    id: Option<String>,
    with_timeline: bool,
) -> anyhow::Result<Result<Work, CallError>> {
    let request = WorkRequest { of: Some(Of::Session(selector(id)?)), with_timeline };
    Ok(link.call(async |mut client| client.get_work(request.clone()).await))
}

/// What the named session, or else the newest one here, has done in this project. Unless a session is named, no daemon
/// is started to find out.
pub(super) fn work_here(
    link: &Link,
    project: &LocalProject,
    id: Option<String>,
) -> anyhow::Result<Option<Work>> {
    let is_named = id.is_some();
    if !is_named && link.daemon.running().is_none() {
        return Ok(None);
    }
    match ask_for_work(link, id, false)? {
        Ok(work) if Path::new(&work.project) == project.root => Ok(Some(work)),
        Ok(work) if is_named => {
            Err(Misuse(format!("that session worked in {}; review it there", work.project)).into())
        }
        Err(failure) if is_named => Err(failure.into()),
        Err(failure) if !matches!(&failure, CallError::Refused(status) if status.code() == tonic::Code::NotFound) =>
        {
            screen::detail(&format!(
                "longhaulctl: going on without the session: {}\n",
                screen::lines(&failure.to_string())
            ));
            Ok(None)
        }
        _ => Ok(None),
    }
}

fn report(link: &Link, project: &LocalProject, asked: &Review) -> Outcome {
    let named = |id: &String| {
        Rule::named(id)
            .ok_or_else(|| Misuse(format!("there is no rule `{id}`; `longhaulctl review rules` lists them")))
    };
    let rules = match (asked.rules.is_empty(), asked.hidden) {
        (true, true) => Rule::ALL.into(),
        (true, false) => Rule::by_default(),
        _ => asked
            .rules
            .iter()
            .map(named)
            .collect::<Result<Vec<_>, _>>()
            .map(|named| Rule::ALL.into_iter().filter(|rule| named.contains(rule)).collect())?,
    };
    if asked.language_server && !project.settings.is_trusted {
        bail!(
            "a language server runs the project's code, so the project needs a .longhaul.toml and `longhaulctl trust`"
        );
    }
    let within = (!asked.paths.is_empty())
        .then(|| asked.paths.iter().map(|path| project.inside(path)).collect::<anyhow::Result<_>>())
        .transpose()?;
    let is_whole = asked.all || within.is_some() && asked.base.is_none() && asked.session.is_none();
    let work = if is_whole || asked.base.is_some() {
        None
    } else {
        work_here(link, project, asked.session.clone())?
    };
    let scope = Scope {
        within,
        is_whole,
        base: asked.base.as_deref(),
        work: work.as_ref(),
        lists_packages: asked.provenance,
    };

    let (mut scan, scope) = project.scan(&scope, &rules)?;
    asked.imports.iter().try_for_each(|file| scan.import(file))?;
    if asked.language_server {
        scan.ask_language_servers(&project.settings.config.review);
    }
    if asked.provenance {
        scan.ask_registries(&Registries::public());
    }
    let claims =
        work.filter(|_| asked.paths.is_empty()).map(|work| claims_of(&work, &scan)).unwrap_or_default();
    project.ledger()?.apply(&mut scan, &project.settings.config.review);

    let format = asked.format.unwrap_or(if link.json { Format::Json } else { Format::Text });
    let losses = if asked.paths.is_empty() { losses_here(link, asked.session.clone()) } else { Vec::new() };
    let text = written(&scan, &scope, &claims, &losses, format);
    match &asked.output {
        Some(file) => project.export(file, &text)?,
        None => writeln!(std::io::stdout(), "{}", text.trim_end())?,
    }
    Ok(Ending::done_if(
        scan.findings.is_empty()
            && losses.is_empty()
            && claims.iter().all(|claim| claim.rating != Rating::Refuted),
    ))
}

/// The losses that nobody has dealt with. If the daemon cannot say, the review goes on and tells of that.
fn losses_here(link: &Link, session: Option<String>) -> Vec<Checkpoint> {
    super::checkpoints::open_losses(link, session).unwrap_or_else(|error| {
        let line = format!("Whether anything was lost is not known: {error:#}");
        vec![Checkpoint { open_losses: Some(line), ..Checkpoint::default() }]
    })
}

fn claims_of(work: &Work, scan: &Scan) -> Vec<Claim> {
    let read = |claim: &longhaul_proto::Claim| {
        Some(Claim {
            kind: serde_json::from_value(json!(claim.kind)).ok()?,
            words: claim.words.clone(),
            rating: serde_json::from_value(json!(claim.rating)).ok()?,
            why: claim.why.clone(),
        })
    };
    work.claims.iter().filter_map(read).map(|claim| scan.rate(claim, &work.requests)).collect()
}

fn written(scan: &Scan, scope: &str, claims: &[Claim], losses: &[Checkpoint], format: Format) -> String {
    let lost = |heading: &str, shown: fn(&str) -> String| {
        const ADVICE: &str =
            "To take it back: longhaulctl undo ID. If it was meant: longhaulctl checkpoints --accept ID";
        let lines: String = losses
            .iter()
            .flat_map(|loss| &loss.open_losses)
            .map(|line| format!("- {}\n", shown(line)))
            .collect();
        if lines.is_empty() { lines } else { format!("{heading}{lines}\n{ADVICE}\n\n") }
    };
    let loss_json = |loss: &Checkpoint| json!({"checkpoint": loss.id, "call": loss.call, "lost": loss.lost, "against_rules": loss.against_rules, "message": loss.open_losses});
    let lines = |heading: &str, shown: fn(&str) -> String| {
        let line = |Claim { rating, words, why, .. }: &Claim| {
            let claim = format!("{}: \"{words}\" {why}", json!(rating).as_str().unwrap_or_default());
            format!("- {}\n", shown(&claim))
        };
        let heading = if claims.is_empty() { "" } else { heading };
        heading.to_owned() + &claims.iter().map(line).collect::<String>()
    };
    let with_claims = |mut json: Value, pointer: &str| {
        if let Some(holder) = json.pointer_mut(pointer) {
            holder["claims"] = json!(claims);
            holder["losses"] = losses.iter().map(loss_json).collect();
        }
        format!("{json:#}")
    };
    match format {
        Format::Text => {
            lost("Lost, and not yet restored:\n", |text| cell(text, 2000))
                + &output::terminal(scan, scope)
                + &lines("\n\nThe agent's claims:\n", |text| cell(text, 1000))
        }
        Format::Markdown => {
            output::markdown(scan, scope)
                + &lost("\n## Lost, and not yet restored\n\n", escaped)
                + &lines("\n## The agent's claims\n\n", escaped)
        }
        Format::Json => with_claims(output::json(scan, scope), ""),
        Format::Sarif => with_claims(output::sarif(scan, scope), "/runs/0/properties"),
    }
}

/// One finding with all that is known of it.
pub(super) fn context_of(scan: &Scan, id: &str) -> anyhow::Result<(Value, String)> {
    let finding = scan.finding(id)?;
    let (mut json, mut text) = (json!(finding), finding_text(finding, &Excerpts::new(scan), true));
    for (label, places) in scan.neighbours(finding) {
        if !places.is_empty() {
            text += &format!("  {}: {}\n", label.replace('_', " "), cell(&places.join(", "), 2000));
        }
        json[label] = json!(places);
    }
    Ok((json, text))
}

fn timeline(link: &Link, id: Option<String>) -> Outcome {
    let moments = ask_for_work(link, id, true)??.timeline;
    let json = moments.iter().map(|moment| json!({"event": moment.event, "at": timestamp(moment.at), "kind": moment.kind, "call": moment.call, "outcome": moment.outcome}));
    let rows = moments.iter().map(|moment| {
        vec![
            when(moment.at),
            format!("#{}", moment.event),
            moment.kind.clone(),
            moment.outcome.clone(),
            cell(&moment.call, 200),
        ]
    });
    let heads = ["WHEN", "ID", "KIND", "OUTCOME", "CALL"];
    link.show(json.collect(), &table_or("The session has made no edit and run no check.", &heads, rows))
}
