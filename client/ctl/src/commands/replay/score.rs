//! What `replay --score` prints.

use longhaul_session::replay::{Cut, Tally};
use serde_json::{Value, json};

use crate::screen::table;

fn share(held: usize, used: usize) -> Option<f64> {
    (used > 0).then(|| held as f64 / used as f64)
}

pub(super) fn text(cuts: &[Cut]) -> String {
    if cuts.is_empty() {
        return "It has no compaction to score.\n".to_owned();
    }
    if cuts.iter().all(|cut| cut.summary_size == 0) {
        return "Its host keeps no readable summary to score against.\n".to_owned();
    }
    let held = |tally: Tally| format!("{} / {} of {}", tally.in_state, tally.in_summary, tally.used);
    let row = |(index, cut): (usize, &Cut)| {
        let tallies = [cut.paths, cut.commands, cut.values, cut.total()].map(held);
        [(index + 1).to_string()]
            .into_iter()
            .chain(tallies)
            .chain([format!("{} / {}", cut.state_size, cut.summary_size)])
            .collect()
    };
    let total: Tally = cuts.iter().map(Cut::total).sum();
    let percent =
        |held| share(held, total.used).map_or("nothing".to_owned(), |share| format!("{:.0}%", 100.0 * share));
    format!(
        "\nHeld by our state / by the host's summary, of what was used after each compaction:\n{}Our state held {}, and the host's summary {}.\n",
        table(&["CUT", "PATHS", "COMMANDS", "VALUES", "ALL", "CHARACTERS"], cuts.iter().enumerate().map(row)),
        percent(total.in_state),
        percent(total.in_summary)
    )
}

pub(super) fn json(cuts: &[Cut]) -> Value {
    let tally = |Tally { used, in_state, in_summary }| {
        json!({
            "used": used, "in_state": in_state, "in_summary": in_summary,
            "state_share": share(in_state, used), "summary_share": share(in_summary, used),
        })
    };
    let cut = |cut: &Cut| {
        json!({
            "paths": tally(cut.paths), "commands": tally(cut.commands), "values": tally(cut.values), "all": tally(cut.total()),
            "state_size": cut.state_size, "summary_size": cut.summary_size,
        })
    };
    json!({ "compactions": cuts.iter().map(cut).collect::<Vec<_>>(), "all": tally(cuts.iter().map(Cut::total).sum()) })
}
