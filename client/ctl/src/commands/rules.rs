//! `rules`

use longhaul_proto::{AddRuleRequest, LiftRuleRequest, Rule};
use serde_json::json;

use crate::Outcome;
use crate::arguments::RulesAction;
use crate::link::{Link, selector};
use crate::screen::cell;

pub(crate) fn rules(link: &Link, action: Option<RulesAction>, id: Option<String>) -> Outcome {
    let which = selector(id)?;
    let answer = link.call(async |mut client| match &action {
        None => client.list_rules(which.clone()).await,
        Some(RulesAction::Add { words, project }) => {
            client
                .add_rule(AddRuleRequest {
                    session: Some(which.clone()),
                    text: words.join(" "),
                    for_project: *project,
                })
                .await
        }
        Some(RulesAction::Lift { id }) => {
            client.lift_rule(LiftRuleRequest { session: Some(which.clone()), id: id.clone() }).await
        }
    })?;
    let text = if answer.rules.is_empty() {
        "This session has no rule.".to_owned()
    } else {
        answer.rules.iter().map(rule_text).collect()
    };
    link.show(answer.rules.iter().map(rule_json).collect(), &text)
}

fn rule_text(rule: &Rule) -> String {
    let effect = match (&rule.blocks, rule.status.as_str()) {
        (_, "lifted") => "lifted",
        (Some(blocks), _) => blocks,
        (None, _) => "remembered, but not enforced",
    };
    let turn = if rule.until_next_message { ", until your next message" } else { "" };
    format!(
        "{:<4} {}\n     {}{turn} ({})\n",
        rule.id,
        cell(&rule.text, 1000),
        cell(effect, 400),
        cell(&rule.source, 200)
    )
}

fn rule_json(rule: &Rule) -> serde_json::Value {
    let Rule { id, text, status, blocks, source, until_next_message } = rule;
    json!({ "id": id, "text": text, "status": status, "enforced": blocks.is_some(), "blocks": blocks, "source": source, "until_next_message": until_next_message })
}
