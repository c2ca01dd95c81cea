//! `check`

use longhaul_connect::forwarded_variables;
use longhaul_proto::{CheckRequest, Effect};
use serde_json::json;

use crate::arguments::Check;
use crate::link::{Link, here};
use crate::screen::{cell, lines, table};
use crate::{Ending, Outcome};

pub(crate) fn check(link: &Link, asked: Check) -> Outcome {
    let Check { session, level, taint, command } = asked;
    let request = CheckRequest {
        command: command_line(&command),
        cwd: here()?,
        variables: forwarded_variables(),
        session,
        level,
        taint,
    };
    let answer = link.call(async |mut client| client.check(request.clone()).await)?;

    let mut text = format!("{}\n", answer.verdict);
    if !answer.reason.is_empty() {
        text += &format!("{}\n", lines(&answer.reason));
    }
    let row = |effect: &Effect| {
        vec![
            effect.verdict.clone(),
            cell(&effect.summary, 70),
            cell(effect.region.as_deref().unwrap_or("-"), 20),
            cell(&effect.line, 80),
        ]
    };
    if !answer.effects.is_empty() {
        let heads = ["VERDICT", "EFFECT", "REGION", "DECIDED BY"];
        text += &format!("\n{}", table(&heads, answer.effects.iter().map(row)));
    }
    text.extend(answer.warnings.iter().map(|warning| format!("\nWarning: {}", lines(warning))));
    let effects: Vec<_> = answer.effects.iter().map(effect_json).collect();
    link.show(json!({ "verdict": answer.verdict, "reason": answer.reason, "effects": effects, "level": answer.level, "warnings": answer.warnings }), &text)?;
    Ok(Ending::done_if(answer.verdict == "pass"))
}

fn effect_json(effect: &Effect) -> serde_json::Value {
    let Effect { kind, summary, region, verdict, line, command, fact_missing } = effect;
    json!({ "kind": kind, "summary": summary, "region": region, "verdict": verdict, "line": line, "command": command, "fact_missing": fact_missing })
}

/// Joins the arguments into a command. A single argument is taken for a whole script. Of several, each that the
/// person's shell kept together is quoted again.
fn command_line(words: &[String]) -> String {
    let written = |word: &String| {
        let needs_quotes = word.is_empty() || word.contains([' ', '\t', '\n', '"', '\'', '\\']);
        if words.len() > 1 && needs_quotes { longhaul_shell::quote(word).into_owned() } else { word.clone() }
    };
    words.iter().map(written).collect::<Vec<_>>().join(" ")
}
