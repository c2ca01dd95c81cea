//! From a call to its decision.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use longhaul_effects::{Call, Effect, Entry, Step, Target};
use longhaul_levels::{Act, Taint, Verdict};
use longhaul_regions::GUARD;
use sha2::{Digest, Sha256};

use crate::adrift::{self, step_adrift};
use crate::charges::{Assessor, Charges};
use crate::loss::{Facts, Loss, Work};
use crate::place::Map;
use crate::policy::Ruling;
use crate::rules::{Breach, Rulings};
use crate::settings::{Judged, SettingsEdit};
use crate::{ActiveRule, Consequences, Decision, JudgedStep, Objection, Policy, Situation, wording};

/// One effect that cannot simply pass.
struct Count<'a> {
    step: &'a Step,
    summary: String,
    act: Act,
    region: Option<&'a str>,
    ruling: Ruling<'a>,
    loss: Loss,
    due_to_taint: bool,
    touches_guard: bool,
    settings: Option<Judged>,
    rule: Option<&'a ActiveRule>,
}

/// Judges a call. It changes nothing, and learns of the machine only by asking `facts`.
pub fn decide(call: &Call, situation: &Situation, policy: &Policy, facts: &dyn Facts) -> Decision {
    let steps = longhaul_effects::read(call, &situation.surroundings, &policy.catalogue, facts);
    let aliases = OnceCell::new();
    let map = Map { regions: &policy.regions, situation, facts, aliases: &aliases };
    let mut assessor = Assessor::new(map, call, &steps);
    let (mut findings, mut counts) = (Vec::with_capacity(steps.len()), Vec::new());
    let rulings = Rulings { map, catalogue: &policy.catalogue, steps: &steps };
    let (mut answered, mut permissions_used) = (Vec::new(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        for breach in rulings.breaches(index) {
            let (rule, act) = match breach {
                Breach::Of(rule, act) => (rule, act),
                Breach::Permitted(position) => {
                    permissions_used.push(position);
                    continue;
                }
            };
            let ruling = policy.rule(situation.level, act, None, situation.taint);
            let summary = wording::summary(&step.effect, &map);
            let line = format!("rule {}: {}", rule.id, rule.text);
            findings.push(JudgedStep {
                step: step.clone(),
                summary: summary.clone(),
                region: None,
                verdict: ruling.verdict,
                line,
                fact_missing: false,
            });
            let count = Count {
                step,
                summary,
                act,
                region: None,
                ruling,
                loss: Loss::Nothing,
                due_to_taint: false,
                touches_guard: false,
                settings: None,
                rule: Some(rule),
            };
            counts.extend((ruling.verdict != Verdict::Pass).then_some(count));
        }
        let Charges { acts, region, loss, secrets, settings } = assessor.assess(index, step);
        let strictest = |taint| {
            let rulings = acts
                .iter()
                .map(|&(act, region)| (act, region, policy.rule(situation.level, act, region, taint)));
            // Of equals, what would be lost says the most.
            rulings
                .rev()
                .max_by_key(|(act, _, ruling)| (ruling.verdict, *act == Act::Wipe, *act == Act::LoseWork))
        };
        let Some((act, act_region, ruling)) = strictest(situation.taint) else { continue };
        let mut summary = wording::summary(&step.effect, &map);
        if !secrets.is_empty() {
            summary = format!("{summary}, with {}", wording::listed(&secrets));
        }
        findings.push(JudgedStep {
            step: step.clone(),
            summary: summary.clone(),
            region: region.map(str::to_owned),
            verdict: ruling.verdict,
            line: format!("{}: {}", ruling.source, ruling.line),
            fact_missing: matches!(loss, Loss::Unknown { .. } | Loss::Unseen)
                || settings.is_some() && is_on_another_disk(step, facts),
        });
        if ruling.verdict != Verdict::Pass {
            let due_to_taint =
                strictest(Taint::default()).is_some_and(|(.., clean)| clean.verdict < ruling.verdict);
            let touches_guard = acts
                .iter()
                .any(|&(act, region)| region == Some(GUARD) && act != Act::Read && act != Act::Look);
            let answer = (ruling.verdict == Verdict::Ask && !due_to_taint)
                .then(|| rulings.answer_to(index, act))
                .flatten();
            permissions_used.extend(answer);
            let count = Count {
                step,
                summary,
                act,
                region: act_region,
                ruling,
                loss,
                due_to_taint,
                touches_guard,
                settings,
                rule: None,
            };
            if answer.is_some() { answered.push(count) } else { counts.push(count) }
        }
    }
    let adrift = step_adrift(call, situation, &policy.catalogue, facts);
    counts.splice(..0, adrift.as_ref().and_then(|step| count_adrift(step, situation, policy)));
    let (objection, answered) = (objection(&counts, call, situation), objection(&answered, call, situation));
    let granted_by = objection.as_ref().filter(|objection| objection.grantable).and_then(|objection| {
        situation
            .grants
            .iter()
            .find(|permit| permit.keys.is_superset(&objection.keys))
            .map(|permit| permit.id)
    });
    let (moved_work, no_longer_moved) = assessor.watch.moved_work();
    let consequences = Consequences {
        checks_run: rulings.checks_run(),
        moved_work,
        no_longer_moved,
        ..assessor.tracker.finish()
    };
    Decision { steps: findings, objection, granted_by, answered, permissions_used, consequences }
}

/// Whether the step writes a file that only the machine of a recorded session had.
fn is_on_another_disk(step: &Step, facts: &dyn Facts) -> bool {
    matches!(&step.effect, Effect::Write { target: Target::Path { path, .. }, .. } if facts.entry(path) == Entry::Unknown)
}

fn count_adrift<'a>(step: &'a Step, situation: &Situation<'a>, policy: &'a Policy) -> Option<Count<'a>> {
    let ruling = policy.rule(situation.level, Act::LoseWork, None, situation.taint);
    (ruling.verdict != Verdict::Pass).then(|| Count {
        step,
        summary: format!("run `{}`", step.command.text),
        act: Act::LoseWork,
        region: None,
        ruling,
        loss: Loss::Unknown { why: adrift::WHY.to_owned() },
        due_to_taint: false,
        touches_guard: false,
        settings: None,
        rule: None,
    })
}

fn objection(counts: &[Count], call: &Call, situation: &Situation) -> Option<Objection> {
    let worst = counts
        .iter()
        .rev()
        .max_by_key(|count| (count.ruling.verdict, count.act == Act::Wipe, count.touches_guard))?;
    Some(Objection {
        verdict: worst.ruling.verdict,
        reason: reason(worst, counts, situation),
        advice: match &worst.loss {
            _ if let Some(rule) = worst.rule => rule.advice(),
            _ if worst.settings.as_ref().is_some_and(|judged| judged.edit == SettingsEdit::Unknown) => {
                "Read the file, and make the change with your file tool, in a call of its own.".to_owned()
            }
            Loss::Unknown { why } if why == adrift::WHY => adrift::SAFER.to_owned(),
            Loss::Work(work)
                if worst.act == Act::LoseWork
                    && let Some(advice) = work.advice() =>
            {
                advice.to_owned()
            }
            _ => wording::safer(worst.act, worst.region, worst.step),
        },
        keys: counts.iter().map(|count| key(count, call)).collect(),
        grantable: !counts.iter().any(|count| count.touches_guard),
        allows_typed_approval: counts
            .iter()
            .all(|count| count.rule.is_some() || count.ruling.verdict == Verdict::Ask && !count.due_to_taint),
        due_to_taint: counts.iter().any(|count| count.due_to_taint),
    })
}

/// A grant covers every count, so the person must hear of each.
fn reason(worst: &Count, counts: &[Count], situation: &Situation) -> String {
    let mut lost = Work::default();
    let (mut clauses, mut quoted) = (Vec::new(), BTreeSet::new());
    for count in [worst].into_iter().chain(counts) {
        let of_settings = count.settings.as_ref().and_then(Judged::why);
        clauses.extend(of_settings.iter().map(|why| format!("{}{why}", count.summary)));
        match &count.loss {
            _ if let Some(rule) = count.rule => {
                if quoted.insert(&rule.id) {
                    clauses.push(format!(
                        "{}, against the person's rule {}: \"{}\"",
                        count.summary, rule.id, rule.text
                    ));
                }
            }
            Loss::Work(work) if count.act == Act::LoseWork => lost.merge(work),
            Loss::Unknown { why } => {
                clauses.push(format!("{}, and what that would lose is not known ({why})", count.summary))
            }
            _ if of_settings.is_some() => {}
            _ => {
                let why = if count.due_to_taint {
                    wording::after_taint(situation.taint)
                } else {
                    wording::why(count.act, count.region)
                };
                clauses.push(format!("{}{why}", count.summary));
            }
        }
    }
    if !lost.is_empty() {
        clauses.insert(if worst.act == Act::LoseWork { 0 } else { clauses.len() }, lost.clause());
    }
    let mut seen = BTreeSet::new();
    clauses.retain(|clause| seen.insert(clause.clone()));
    let more = clauses.len().saturating_sub(3);
    clauses.truncate(3);
    clauses.extend((more > 0).then(|| format!("do {more} more such things")));
    let by = match worst.ruling.source {
        _ if worst.rule.is_some() => String::new(),
        "standard" => String::new(),
        source => format!(" ({source}: {})", worst.ruling.line),
    };
    format!("This would {}{by}.", clauses.join("; and "))
}

/// What a grant is bound to: the effect, its command's options and setting, and the loss that was shown.
fn key(count: &Count, call: &Call) -> String {
    let command = &count.step.command;
    let exact = match (&count.step.effect, call) {
        (Effect::Unreadable { .. } | Effect::Delete { target: Target::Unknown { .. } }, _)
        | (_, Call::Mcp { .. } | Call::Unknown { .. }) => call.text(),
        (
            Effect::Destroy { .. }
            | Effect::Send { .. }
            | Effect::Fetch { .. }
            | Effect::Execute { .. }
            | Effect::TypeInto { .. },
            _,
        ) => command.text.clone(),
        (Effect::Git { .. }, _) if count.act == Act::SendSecret => count.summary.clone(),
        _ => String::new(),
    };
    let exact = exact + count.settings.as_ref().map_or("", |judged| &judged.digest);
    let lost = if let Loss::Work(work) = &count.loss { work.items() } else { Vec::new() };
    // A path that is not UTF-8 has no JSON.
    let effect =
        serde_json::to_string(&count.step.effect).unwrap_or_else(|_| format!("{:?}", count.step.effect));
    let rule = count.rule.map(|rule| &rule.id);
    let bound = serde_json::json!([effect, command.flags, command.setting, lost, exact, rule]);
    let hash = hex::encode(Sha256::digest(bound.to_string()));
    match rule {
        Some(rule) => format!("{rule}:{hash}"),
        None => hash,
    }
}

/// The id of the rule that one of an objection's keys stands for.
pub fn rule_of_key(key: &str) -> Option<&str> {
    key.split_once(':').map(|(rule, _)| rule)
}
