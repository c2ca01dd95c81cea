//! The commands about single findings, and about what has been said of them.

use anyhow::anyhow;
use longhaul_review::{Feedback, Ledger, LedgerEntry, Rule, Scan, Suppression};
use longhaul_system::clock;
use serde_json::{Value, json};

use super::{context_of, timeline, work_here};
use crate::Outcome;
use crate::arguments::review::{FeedbackKind, ReviewAction};
use crate::link::Link;
use crate::project::LocalProject;
use crate::screen::{cell, table, table_or, timestamp};

pub(super) fn run(link: &Link, project: &LocalProject, action: ReviewAction) -> Outcome {
    let scan = || project.scan_for_ids(work_here(link, project, None)?.as_ref());
    let file = project.ledger_file();
    match action {
        ReviewAction::Show { id } => {
            let mut scan = scan()?;
            project.ledger()?.weigh(&mut scan);
            context_of(&scan, &id).and_then(|(json, text)| link.show(json, &text))
        }
        ReviewAction::Suppress { id, reason, time, while_unchanged } => {
            let finding = scan()?.finding(&id)?.clone();
            let entry = LedgerEntry::new(
                &finding,
                Suppression { until: time.map(clock::after), is_bound: while_unchanged },
                &reason,
            )?;
            link.pass_gate()?;
            Ledger::change(&file, |ledger| ledger.suppressions.insert(finding.id.clone(), entry))?;
            link.show(
                json!({"suppressed": finding.id}),
                &format!("Suppressed {0}. To undo: longhaulctl review unsuppress {0}", finding.id),
            )
        }
        ReviewAction::Unsuppress { id } => {
            let id = suppressed(&project.ledger()?, &id)?;
            Ledger::change(&file, |ledger| ledger.suppressions.remove(&id))?;
            link.show(json!({"unsuppressed": id}), &format!("{id} is reported again."))
        }
        ReviewAction::Feedback { id, worth } => {
            let finding = scan()?.finding(&id)?.clone();
            let said = match worth {
                FeedbackKind::Useful => Feedback::Useful,
                FeedbackKind::Wrong => Feedback::Wrong,
                FeedbackKind::Unsafe => Feedback::Unsafe,
            };
            let entry = LedgerEntry::new(&finding, said, &finding.message)?;
            let health = Ledger::change(&file, |ledger| {
                ledger.feedback.insert(finding.id.clone(), entry);
                ledger.health(&finding.rule)
            })?;
            link.show(
                json!(health),
                &format!(
                    "Noted. {} is {}, with {} of {} findings useful.",
                    finding.rule, health.state, health.useful, health.samples
                ),
            )
        }
        ReviewAction::Ledger => entries(link, &project.ledger()?, &scan()?),
        ReviewAction::Rules => rules(link, &project.ledger()?),
        ReviewAction::Timeline { session } => timeline(link, session),
    }
}

/// The whole id of the one suppression whose id begins with `start`.
fn suppressed(ledger: &Ledger, start: &str) -> anyhow::Result<String> {
    let start = start.trim().to_lowercase();
    match ledger.suppressions.keys().filter(|id| id.starts_with(&start)).collect::<Vec<_>>()[..] {
        [only] if !start.is_empty() => Ok(only.clone()),
        [] => Err(anyhow!("`{start}` is not suppressed; `longhaulctl review ledger` lists what is")),
        _ => Err(crate::Misuse(format!("`{start}` is not enough of a finding's id")).into()),
    }
}

fn rules(link: &Link, ledger: &Ledger) -> Outcome {
    let rules = Rule::ALL.map(|rule| (rule, ledger.health(rule.id)));
    let rows = rules.iter().map(|(rule, health)| {
        vec![
            rule.id.to_owned(),
            health.state.to_owned(),
            format!("{}/{}", health.useful, health.samples),
            rule.summary.to_owned(),
        ]
    });
    link.show(
        rules
            .iter()
            .map(|(rule, health)| json!({"id": rule.id, "finds": rule.summary, "health": health}))
            .collect(),
        &table(&["RULE", "HEALTH", "USEFUL", "FINDS"], rows),
    )
}

fn entries(link: &Link, ledger: &Ledger, scan: &Scan) -> Outcome {
    fn entry_json<T>(
        scan: &Scan,
        id: &str,
        entry: &LedgerEntry<T>,
        verdict: &str,
        until: Option<i64>,
    ) -> Value {
        json!({
            "id": id, "verdict": verdict, "status": entry.status(scan.finding(id).ok()), "rule": entry.rule,
            "path": entry.path, "reason": entry.reason, "until": until.map(timestamp),
        })
    }
    let mut entries = Vec::new();
    for (id, entry) in &ledger.verdicts {
        entries.push(entry_json(scan, id, entry, &entry.said.to_string(), None));
    }
    for (id, entry) in &ledger.suppressions {
        entries.push(entry_json(scan, id, entry, "suppressed", entry.said.until));
    }
    let row = |entry: &Value| {
        let [id, verdict, status, rule, path, reason] = ["id", "verdict", "status", "rule", "path", "reason"]
            .map(|key| entry[key].as_str().unwrap_or_default());
        let until = entry["until"].as_str().map(|time| format!(" (until {time:.10})")).unwrap_or_default();
        [id, verdict, status, rule, path, &format!("{reason}{until}")].map(|text| cell(text, 200)).into()
    };
    let heads = ["ID", "VERDICT", "STATUS", "RULE", "PATH", "REASON"];
    let text = table_or("There is no verdict or suppression.", &heads, entries.iter().map(row));
    link.show(entries.into(), &text)
}
