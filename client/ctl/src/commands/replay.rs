//! `replay`

mod environment;
mod score;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, bail};
use environment::Environment;
use indicatif::{ProgressBar, ProgressStyle};
use longhaul_config::Config;
use longhaul_hosts::adapter;
use longhaul_hosts::transcript::{Reader, detect};
use longhaul_record::{Host, Rule};
use longhaul_savers::Estimate;
use longhaul_session::replay::{RecordedPaths, Scorer, Stop};
use serde_json::json;

use crate::link::Link;
use crate::screen::{cell, counted};
use crate::{Misuse, Outcome, arguments};

pub(crate) fn replay(link: &Link, asked: &arguments::Replay) -> Outcome {
    let file = asked.file.as_path();
    let levels = Config::read(link.folders())?.policy.levels;
    let level = asked.level.as_ref().map(|name| levels.find(name).map(str::to_owned));
    let level = level.transpose().map_err(|error| Misuse(error.to_string()))?;
    let progress = progress_through(file);
    let source: Box<dyn BufRead> = match file.to_str() {
        Some("-") => Box::new(io::stdin().lock()),
        _ => Box::new(BufReader::new(
            progress.wrap_read(File::open(file).with_context(|| format!("cannot open {}", file.display()))?),
        )),
    };
    let (host, source) = detect(source).with_context(|| format!("cannot read {}", file.display()))?;
    // Its transcripts may open with any amount that is not conversation.
    let host = host.unwrap_or(Host::ClaudeCode);
    let mut reader = Reader::new(adapter(host), source);
    let check_reading = |reader: &Reader<_>| match reader.failure() {
        Some(error) => bail!("cannot read {}: {error}", file.display()),
        None => Ok(()),
    };
    let mut reports = reader.by_ref().flatten().peekable();
    let mut paths = RecordedPaths::default();
    let Some(first) = reports.peek().map(|first| paths.absolute(first, None).into_owned()) else {
        check_reading(&reader)?;
        bail!(
            "{} holds no session; it should be a transcript of {}",
            file.display(),
            longhaul_hosts::list_hosts(|host| adapter(host).profile().title)
        );
    };

    let environment = Environment::of(&first, link.folders())?;
    let config = &environment.config;
    let settings = config.for_session(host);
    let mut replay = environment.begin(&first, level.clone());
    replay.estimate = asked.savings.then(|| Estimate::new(replay.session.saver_options(&settings)));
    let mut scorer = asked.score.then(Scorer::default);
    // With `--level`, a second replay at the usual level shows what the other level changes.
    let mut usual =
        level.as_ref().filter(|level| **level != config.level).map(|_| environment.begin(&first, None));
    let mut stops = Vec::new();
    let mut usual_stops = BTreeMap::new();
    for report in reports {
        let report = paths.absolute(&report, Some(&environment.project));
        if let Some(scorer) = &mut scorer {
            scorer.take(&report, &replay, &settings);
        }
        stops.extend(environment.play(&mut replay, &report, &settings));
        if let Some(stop) = usual.as_mut().and_then(|usual| environment.play(usual, &report, &settings)) {
            usual_stops.insert(stop.number, stop);
        }
    }
    progress.finish_and_clear();
    check_reading(&reader)?;

    let skipped = reader.bookmark().skipped as usize;
    let per_hundred = 100.0 * stops.len() as f64 / replay.calls.max(1) as f64;
    let level = level.unwrap_or_else(|| config.level.clone());
    let mut text: String =
        replay.session.rules.all().iter().map(rule_text).chain(stops.iter().map(stop_text)).collect();
    text += &format!(
        "{}, {} stopped at the level {level}: {per_hundred:.1} in 100.\n",
        counted(replay.calls, "call"),
        stops.len()
    );
    let mut json = json!({
        "calls": replay.calls, "stopped": stops.iter().map(stop_json).collect::<Vec<_>>(), "rules": replay.session.rules.all().iter().map(rule_json).collect::<Vec<_>>(), "state": replay.state(&settings),
        "host": host, "level": level, "stopped_per_100": per_hundred, "passed_without_facts": replay.passed_without_facts, "skipped_lines": skipped,
    });
    if usual.is_some() {
        let differs =
            |stop: &&Stop| usual_stops.remove(&stop.number).is_none_or(|usual| usual.verdict != stop.verdict);
        let changed: Vec<_> = stops.iter().filter(differs).collect();
        text += &format!(
            "Against {}: {} stopped anew or differently, and {} no longer.\n",
            config.level,
            changed.len(),
            usual_stops.len()
        );
        text.extend(
            usual_stops
                .values()
                .map(|stop| format!("  no longer: call {}, {}\n", stop.number, cell(&stop.call, 120))),
        );
        let (changed, freed): (Vec<_>, Vec<_>) =
            (changed.into_iter().map(stop_json).collect(), usual_stops.values().map(stop_json).collect());
        json["changes"] =
            json!({ "against": config.level, "newly_stopped": changed, "no_longer_stopped": freed });
    }
    if let Some(scorer) = scorer {
        text += &score::text(&scorer.cuts);
        json["score"] = score::json(&scorer.cuts);
    }
    if let Some((priced, table)) = replay.estimate.as_ref().map(super::savings::of_replay) {
        json["savings"] = priced;
        text += &table;
    }
    if replay.passed_without_facts > 0 {
        text += &format!(
            "The project is not on this disk, so {} passed without a look at what would be lost.\n",
            counted(replay.passed_without_facts, "call")
        );
    }
    if skipped > 0 {
        text += &format!(
            "Warning: left out {} that could not be read, as broken or over 32 MiB.\n",
            counted(skipped, "line")
        );
    }
    link.show(json, &text)
}

/// It shows only at a terminal, and only for a file that takes a while.
fn progress_through(file: &Path) -> ProgressBar {
    const LONG: u64 = 16 << 20;
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left").ok();
    let length = file.metadata().map(|found| found.len()).ok().filter(|&length| length > LONG);
    length
        .zip(style)
        .map_or_else(ProgressBar::hidden, |(length, style)| ProgressBar::new(length).with_style(style))
}

fn rule_text(rule: &Rule) -> String {
    let effect = rule.restriction.as_ref().map_or("not enforced".to_owned(), ToString::to_string);
    format!(
        "rule {}{}: {}\n    {}\n\n",
        rule.id(),
        if rule.is_lifted { " (lifted)" } else { "" },
        cell(&rule.text, 400),
        cell(&effect, 400)
    )
}

fn rule_json(rule: &Rule) -> serde_json::Value {
    let (status, blocks) = (
        if rule.is_lifted { "lifted" } else { "active" },
        rule.restriction.as_ref().map(ToString::to_string),
    );
    json!({ "id": rule.id(), "text": &*rule.text, "status": status, "enforced": blocks.is_some(), "blocks": blocks })
}

fn stop_text(stop: &Stop) -> String {
    let mark = if stop.fact_missing { " [a fact was missing]" } else { "" };
    format!(
        "{}{mark}, call {}: {}\n    {}\n\n",
        stop.verdict,
        stop.number,
        cell(&stop.call, 200),
        cell(&stop.reason, 600)
    )
}

fn stop_json(stop: &Stop) -> serde_json::Value {
    json!({ "call": &*stop.call, "verdict": stop.verdict, "reason": &*stop.reason, "number": stop.number, "fact_missing": stop.fact_missing })
}
