//! `savings`, and the same table for `replay --savings`

use longhaul_proto::{Saving, SessionFilter, SessionSavings};
use longhaul_savers::{Cost, Estimate, EstimatedSaving};
use serde_json::{Value, json};

use crate::Outcome;
use crate::link::Link;
use crate::screen::{cell, counted, short_id, table};

const HEADS: [&str; 5] = ["SAVER", "ACTED", "RECALLS", "INPUT TOKENS SAVED", "COST SAVED"];
const METHOD: &str = "Savings are estimates, at four bytes a token and after the host's own truncation, less what recalls cost.\nCost is in fresh input tokens, at cache prices and with the model's output.\n";

/// One line of a table, against what would have been sent with no saver.
struct Row {
    saving: Saving,
    whole: Cost,
}

impl Row {
    fn shares(&self) -> [f64; 2] {
        let share =
            |part: f64, whole: f64| if whole > 0.0 { (1000.0 * part / whole).round() / 10.0 } else { 0.0 };
        [
            share(self.saving.tokens_saved as f64, self.whole.tokens as f64),
            share(self.saving.cost_saved, self.whole.cost),
        ]
    }

    fn cells(&self) -> Vec<String> {
        let Saving { saver, times, recalls, tokens_saved, cost_saved } = &self.saving;
        let [tokens, cost] = self.shares();
        vec![
            cell(saver, 30),
            times.to_string(),
            recalls.to_string(),
            format!("{} ({tokens:.1}%)", short(*tokens_saved as f64)),
            format!("{} ({cost:.1}%)", short(*cost_saved)),
        ]
    }

    fn json(&self) -> Value {
        let Saving { saver, times, recalls, tokens_saved, cost_saved } = &self.saving;
        let [tokens, cost] = self.shares();
        json!({ "saver": saver, "times": times, "recalls": recalls, "tokens_saved": tokens_saved, "cost_saved": cost_saved.round(), "tokens_percent": tokens, "cost_percent": cost })
    }
}

fn short(count: f64) -> String {
    match count.abs() {
        ..1e3 => format!("{count:.0}"),
        ..1e6 => format!("{:.1}k", count / 1e3),
        _ => format!("{:.1}M", count / 1e6),
    }
}

fn report(rows: &[Row], whole: Cost, requests: u32, estimated: u32) -> (Value, String) {
    let json = json!({
    "requests": requests, "estimated_requests": estimated, "tokens_without_savers": whole.tokens,
    "cost_without_savers": whole.cost.round(), "savers": rows.iter().map(Row::json).collect::<Vec<_>>(),
    });
    let text = format!(
        "With no saver: {} input tokens at a cost of {}, in {} ({estimated} of estimated size).\n{}",
        short(whole.tokens as f64),
        short(whole.cost),
        counted(requests as usize, "request"),
        table(&HEADS, rows.iter().map(Row::cells))
    );
    (json, text)
}

fn of_session(session: SessionSavings) -> (Value, String) {
    let add = |sum: Saving, next: &Saving| Saving {
        times: sum.times + next.times,
        recalls: sum.recalls + next.recalls,
        tokens_saved: sum.tokens_saved + next.tokens_saved,
        cost_saved: sum.cost_saved + next.cost_saved,
        ..sum
    };
    let all = session.savers.iter().fold(Saving { saver: "all".to_owned(), ..Saving::default() }, add);
    let whole = Cost { tokens: session.tokens_sent + all.tokens_saved, cost: session.cost + all.cost_saved };
    let rows: Vec<_> = session.savers.into_iter().chain([all]).map(|saving| Row { saving, whole }).collect();
    let (mut json, table) = report(&rows, whole, session.requests, session.estimated_requests);
    let reasons: std::collections::BTreeMap<_, _> = session.left_whole.into_iter().collect();
    let left_whole: String = reasons
        .iter()
        .map(|(reason, count)| {
            format!("Left whole {}: {}\n", counted(*count as usize, "time"), cell(reason, 40))
        })
        .collect();
    let text = format!("Session {} ({})\n{table}{left_whole}\n", short_id(&session.session), session.host);
    (json["session"], json["host"], json["left_whole"]) =
        (json!(session.session), json!(session.host), json!(reasons));
    (json, text)
}

pub(crate) fn savings(link: &Link, id: Option<String>) -> Outcome {
    let found = link.call(async |mut client| client.get_savings(SessionFilter { id: id.clone() }).await)?;
    let (sessions, text): (Vec<_>, String) = found.sessions.into_iter().map(of_session).unzip();
    let text = if sessions.is_empty() {
        let file = link.folders().config_file();
        format!("No session has run with a saver on. They are switches under [savers] in {}.", file.display())
    } else {
        text + METHOD
    };
    link.show(json!({ "sessions": sessions, "estimated": true }), &text)
}

pub(super) fn of_replay(estimate: &Estimate) -> (Value, String) {
    let (baseline, savings) = (estimate.baseline(), estimate.savings());
    let row = |estimated: &EstimatedSaving| {
        let all = if estimated.as_on_pi && !savings[0].as_on_pi { "all, as on pi" } else { "all" };
        let saver = estimated.saver.map_or(all, |saver| saver.name()).to_owned();
        Row {
            saving: Saving {
                saver,
                times: estimated.times,
                recalls: estimated.recalls,
                tokens_saved: estimated.saved.tokens,
                cost_saved: estimated.saved.cost,
            },
            whole: baseline.sent,
        }
    };
    let rows: Vec<_> = savings.iter().map(row).collect();
    let (json, table) = report(&rows, baseline.sent, baseline.requests, baseline.estimated_requests);
    let caveat = "A recall is charged whenever the agent went on to use text that would have been cut.\nA replay cannot show whether the task would still have succeeded.\n";
    (json, format!("\n{table}{METHOD}{caveat}"))
}
