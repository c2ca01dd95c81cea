//! Judges a call: reads its effects, tests each against the person's rules and the level, and words the objection.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use longhaul_effects::{Call, Effect, Entry, Step, Target};
use longhaul_levels::{Act, Taint, Verdict};
use longhaul_regions::{CHECKPOINT_STORE, GUARD};
use sha2::{Digest, Sha256};

use crate::classify::{Classification, Classifier};
use crate::loss::{Facts, Loss, Work};
use crate::place::Context;
use crate::policy::LevelVerdict;
use crate::rules::{Breach, Rulings};
use crate::settings::{JudgedEdit, SettingsEdit};
use crate::unknown_folder::{self, risky_step};
use crate::{ActiveRule, Consequences, Decision, JudgedStep, Objection, Policy, Situation, undo, wording};

/// One reason why a step may not pass: a rule that it breaks, or the strictest line of the level for it.
struct Concern<'a> {
    step: &'a Step,
    summary: String,
    act: Act,
    region: Option<&'a str>,
    ruling: LevelVerdict<'a>,
    loss: Loss,
    /// A clean session would have had a milder verdict.
    due_to_taint: bool,
    /// The step changes something in the guard region or reads the checkpoints, which no grant can allow.
    touches_guard: bool,
    settings: Option<JudgedEdit>,
    rule: Option<&'a ActiveRule>,
}

impl<'a> Concern<'a> {
    fn new(step: &'a Step, summary: String, act: Act, ruling: LevelVerdict<'a>) -> Self {
        Self {
            step,
            summary,
            act,
            region: None,
            ruling,
            loss: Loss::Nothing,
            due_to_taint: false,
            touches_guard: false,
            settings: None,
            rule: None,
        }
    }

    /// The step as the decision lists it. `line` names the rule or the level's line.
    fn judged(&self, line: String, region: Option<&str>, fact_missing: bool) -> JudgedStep {
        let (step, summary) = (self.step.clone(), self.summary.clone());
        let region = region.map(str::to_owned);
        JudgedStep { step, summary, region, verdict: self.ruling.verdict, line, fact_missing }
    }
}

/// Judges a call. It changes nothing, and learns of the machine only by asking `facts`.
pub fn decide(call: &Call, situation: &Situation, policy: &Policy, facts: &dyn Facts) -> Decision {
    let steps = longhaul_effects::read(call, &situation.surroundings, &policy.catalogue, facts);
    let aliases = OnceCell::new();
    let ctx = Context { regions: &policy.regions, situation, facts, aliases: &aliases };
    let mut classifier = Classifier::new(ctx, call, &steps);
    let mut judged = Vec::with_capacity(steps.len());
    let mut concerns = Vec::new();
    let rulings = Rulings { ctx, catalogue: &policy.catalogue, steps: &steps };
    let (mut answered, mut permissions_used) = (Vec::new(), Vec::new());
    let mut lost_work: Option<Vec<_>> = None;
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
            let summary = wording::summary(&step.effect, &ctx);
            let concern = Concern { rule: Some(rule), ..Concern::new(step, summary, act, ruling) };
            judged.push(concern.judged(format!("rule {}: {}", rule.id, rule.text), None, false));
            if ruling.verdict != Verdict::Pass {
                concerns.push(concern);
            }
        }
        let Classification { acts, region, loss, secrets, settings } = classifier.classify(index, step);
        if let Loss::Work(work) = &loss {
            lost_work.get_or_insert_default().extend(work.holders().map(Path::to_owned));
        }
        let strictest = |taint| {
            let with_ruling =
                |&(act, region)| (act, region, policy.rule(situation.level, act, region, taint));
            // Among equal verdicts, a wipe and then a loss of work tell the person the most.
            let rank = |(act, _, ruling): &(Act, _, LevelVerdict)| {
                (ruling.verdict, *act == Act::Wipe, *act == Act::LoseWork)
            };
            acts.iter().map(with_ruling).rev().max_by_key(rank)
        };
        let Some((act, act_region, ruling)) = strictest(situation.taint) else { continue };
        let mut summary = wording::summary(&step.effect, &ctx);
        if !secrets.is_empty() {
            summary = format!("{summary}, with {}", wording::listed(&secrets));
        }
        let fact_missing = matches!(loss, Loss::Unknown { .. } | Loss::Unseen)
            || settings.is_some() && is_on_another_disk(step, facts);
        let mut concern =
            Concern { region: act_region, loss, settings, ..Concern::new(step, summary, act, ruling) };
        judged.push(concern.judged(format!("{}: {}", ruling.source, ruling.line), region, fact_missing));
        if ruling.verdict == Verdict::Pass {
            continue;
        }
        concern.due_to_taint =
            strictest(Taint::default()).is_some_and(|(.., clean)| clean.verdict < ruling.verdict);
        concern.touches_guard = acts.iter().any(|&(act, region)| match act {
            Act::Look => false,
            Act::Read => region == Some(CHECKPOINT_STORE),
            _ => region == Some(GUARD),
        });
        if ruling.verdict == Verdict::Ask
            && !concern.due_to_taint
            && let Some(permission) = rulings.answer_to(index, act)
        {
            permissions_used.push(permission);
            answered.push(concern);
        } else {
            concerns.push(concern);
        }
    }
    let risky = risky_step(call, situation, &policy.catalogue, facts);
    concerns.splice(..0, risky.as_ref().and_then(|step| concern_in_unknown_folder(step, situation, policy)));
    let (objection, answered) = (objection(&concerns, call, ctx), objection(&answered, call, ctx));
    let grantable = objection.as_ref().filter(|objection| objection.grantable);
    let grant =
        grantable.and_then(|it| situation.grants.iter().find(|grant| grant.keys.is_superset(&it.keys)));
    let granted_by = grant.map(|grant| grant.id);
    let (moved_work, no_longer_moved) = classifier.losses.moved_work();
    let consequences = Consequences {
        runs_required_check: situation
            .rules
            .iter()
            .any(|rule| rule.requires_one_of(&steps, &policy.catalogue)),
        moved_work,
        no_longer_moved,
        lost_work,
        ..classifier.tracker.finish()
    };
    Decision { steps: judged, objection, granted_by, answered, permissions_used, consequences }
}

/// Whether the step writes a file that only the machine of a recorded session had.
fn is_on_another_disk(step: &Step, facts: &dyn Facts) -> bool {
    matches!(&step.effect, Effect::Write { target: Target::Path { path, .. }, .. } if facts.entry(path) == Entry::Unknown)
}

/// A relative path in an unknown folder may lose anything, so the level's line for lost work decides.
fn concern_in_unknown_folder<'a>(
    step: &'a Step,
    situation: &Situation<'a>,
    policy: &'a Policy,
) -> Option<Concern<'a>> {
    let ruling = policy.rule(situation.level, Act::LoseWork, None, situation.taint);
    let concern = Concern::new(step, format!("run `{}`", step.command.text), Act::LoseWork, ruling);
    let loss = Loss::Unknown { why: unknown_folder::WHY.to_owned() };
    (ruling.verdict != Verdict::Pass).then_some(Concern { loss, ..concern })
}

fn objection(concerns: &[Concern], call: &Call, ctx: Context) -> Option<Objection> {
    let rank = |concern: &&Concern| (concern.ruling.verdict, concern.act == Act::Wipe, concern.touches_guard);
    let worst = concerns.iter().rev().max_by_key(rank)?;
    let losses = concerns.iter().map(|concern| (concern.step, &concern.loss));
    Some(Objection {
        verdict: worst.ruling.verdict,
        reason: reason(worst, concerns, ctx.situation) + &undo::outlook(losses, ctx),
        advice: match &worst.loss {
            _ if let Some(rule) = worst.rule => rule.advice(),
            _ if worst.settings.as_ref().is_some_and(|judged| judged.edit == SettingsEdit::Unknown) => {
                "Read the file, and make the change with your file tool, in a call of its own.".to_owned()
            }
            Loss::Unknown { why } if why == unknown_folder::WHY => unknown_folder::SAFER.to_owned(),
            Loss::Work(work)
                if worst.act == Act::LoseWork
                    && let Some(advice) = work.advice() =>
            {
                advice.to_owned()
            }
            _ => wording::safer(worst.act, worst.region, worst.step),
        },
        keys: concerns.iter().map(|concern| key(concern, call)).collect(),
        grantable: !concerns.iter().any(|concern| concern.touches_guard),
        allows_typed_approval: concerns.iter().all(|concern| {
            concern.rule.is_some() || concern.ruling.verdict == Verdict::Ask && !concern.due_to_taint
        }),
        due_to_taint: concerns.iter().any(|concern| concern.due_to_taint),
    })
}

/// The sentence that says what is at stake. It names every concern, since a grant would cover them all.
fn reason(worst: &Concern, concerns: &[Concern], situation: &Situation) -> String {
    let mut lost = Work::default();
    let (mut clauses, mut quoted) = (Vec::new(), BTreeSet::new());
    for concern in [worst].into_iter().chain(concerns) {
        let of_settings = concern.settings.as_ref().and_then(JudgedEdit::why);
        clauses.extend(of_settings.iter().map(|why| format!("{}{why}", concern.summary)));
        match &concern.loss {
            _ if let Some(rule) = concern.rule => {
                if quoted.insert(&rule.id) {
                    clauses.push(format!(
                        "{}, against the person's rule {}: \"{}\"",
                        concern.summary, rule.id, rule.text
                    ));
                }
            }
            Loss::Work(work) if concern.act == Act::LoseWork => lost.merge(work),
            Loss::Unknown { why } => {
                clauses.push(format!("{}, and what that would lose is not known ({why})", concern.summary))
            }
            _ if of_settings.is_some() => {}
            _ => {
                let why = if concern.due_to_taint {
                    wording::after_taint(situation.taint)
                } else {
                    wording::why(concern.act, concern.region)
                };
                clauses.push(format!("{}{why}", concern.summary));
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
    if more > 0 {
        clauses.push(format!("do {more} more such things"));
    }
    let by = match worst.ruling.source {
        _ if worst.rule.is_some() => String::new(),
        "standard" => String::new(),
        source => format!(" ({source}: {})", worst.ruling.line),
    };
    format!("This would {}{by}.", clauses.join("; and "))
}

/// The key that a grant is bound to: a hash of the effect, its command's options and setting, and the loss that was
/// shown. Stored grants hold these hashes, so the hashed text must never change.
fn key(concern: &Concern, call: &Call) -> String {
    let command = &concern.step.command;
    let exact = match (&concern.step.effect, call) {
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
        (Effect::Git { .. }, _) if concern.act == Act::SendSecret => concern.summary.clone(),
        _ => String::new(),
    };
    let exact = exact + concern.settings.as_ref().map_or("", |judged| &judged.digest);
    let lost = if let Loss::Work(work) = &concern.loss { work.items() } else { Vec::new() };
    let effect = concern.step.effect.to_json().to_string();
    let rule = concern.rule.map(|rule| &rule.id);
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
