//! Tells a tracker what a call is read to do.

use std::path::Path;

use longhaul_checkpoints::{CallInfo, Cause, FileChange};
use longhaul_effects::{Call, Effect, GitAction, OtherEffects, Target, WriteMode};
use longhaul_facts::Machine;
use longhaul_levels::Verdict;
use longhaul_record::{Redacted, ToolCall};
use longhaul_regions::{Anchors, LOCAL, SECRETS};
use longhaul_rules::{MatchContext, Matcher, Mode};
use longhaul_session::fingerprint;
use longhaul_system::paths::resolve;
use longhaul_verdict::{ActiveRule, Decision, JudgedStep};

use crate::features::HookCall;
use crate::services::trees::scratch_test;

/// How many characters of a call's text its checkpoint keeps, and how many bytes are redacted to get them.
const TEXT_LENGTH: usize = 300;
const REDACTED_LENGTH: usize = 4096;
const IRREVERSIBLE_LIMIT: usize = 10;

/// The key of a call among those of all sessions in a project.
pub(super) fn key_of(hook: &HookCall, fingerprint: &str) -> String {
    format!("{} {fingerprint}", hook.session.id)
}

pub(super) fn fingerprint_in(key: &str) -> &str {
    key.split_once(' ').map_or(key, |(_, fingerprint)| fingerprint)
}

/// A call that has been judged, and goes ahead.
pub(super) fn of_proposed(hook: &HookCall, call: &ToolCall, decision: &Decision) -> CallInfo {
    let mut info = of_any(hook, call);
    let lost_work = decision.consequences.lost_work.as_deref();
    info.is_likely_writer =
        decision.consequences.makes_unnamed_files || !decision.consequences.changed_files.is_empty();
    info.may_lose_commits = lost_work.is_some();
    // The work comes first, in case there is no room for a copy of everything.
    info.at_risk.extend(lost_work.unwrap_or_default().iter().cloned());
    info.named.extend(info.at_risk.iter().filter(|path| !path.is_dir()).cloned());
    for judged in &decision.steps {
        note_effect(&mut info, &judged.step.effect, lost_work.is_some());
        if reaches_beyond_files(judged) && info.cannot_be_undone.len() < IRREVERSIBLE_LIMIT {
            info.cannot_be_undone.push(Redacted::new(&judged.summary).one_line(TEXT_LENGTH).into_string());
        }
    }
    info.cannot_be_undone.dedup();
    info
}

/// A call that has ended, and that this daemon did not judge.
pub(super) fn of_unseen(hook: &HookCall, call: &ToolCall) -> CallInfo {
    let mut info = of_any(hook, call);
    for part in call.call.parts() {
        if let Call::Write { path, .. } | Call::Edit { path, .. } | Call::Remove { path } = part {
            info.named.push(resolve(&hook.report.cwd.join(path)));
        }
    }
    info.harmless.clone_from(&info.named);
    info
}

fn of_any(hook: &HookCall, call: &ToolCall) -> CallInfo {
    let (session, project) = (hook.session, &hook.session.project);
    let mut text = call.call.text();
    if !matches!(call.call, Call::Shell { .. }) {
        text = text.replace(&format!(" {}/", project.display()), " ");
    }
    let text = Redacted::new(&text[..text.floor_char_boundary(REDACTED_LENGTH)]).one_line(TEXT_LENGTH);
    let cause = Cause::Call(text.into_string());
    let mut info =
        CallInfo::new(key_of(hook, &fingerprint(call)), Some((session.id, session.name.clone())), cause);
    let is_file_tool = |part: &Call| {
        matches!(part, Call::Write { .. } | Call::Edit { .. } | Call::Remove { .. } | Call::Rename { .. })
    };
    info.runs_programs = !call.call.parts().iter().all(is_file_tool);
    info.is_scratch = Box::new(scratch_test(hook.config, hook.home, project));
    let (config, home, root) = (hook.config.clone(), hook.home.to_owned(), project.clone());
    info.is_secret = Box::new(move |path| {
        config
            .policy
            .regions
            .of_path(path, Anchors { home: &home, project: &root }, || true)
            .contains(&SECRETS)
    });

    let rules = session.lock().rules.enforced();
    if !rules.is_empty() {
        let (config, home, project) = (hook.config.clone(), hook.home.to_owned(), project.clone());
        let is_scratch = scratch_test(&config, &home, &project);
        info.rule_against = Box::new(move |file, change| {
            let (catalogue, disk) = (&config.policy.catalogue, &Machine::new(&home));
            let context = MatchContext {
                project: &project,
                home: &home,
                catalogue,
                disk,
                is_scratch: &is_scratch,
                is_local: &|_| false,
            };
            rules.iter().find(|rule| forbids(rule, file, change, &context)).map(|rule| rule.id.clone())
        });
    }
    info
}

fn forbids(rule: &ActiveRule, file: &Path, change: &FileChange, context: &MatchContext) -> bool {
    // A rule that names no path is not about what a test run leaves behind.
    let is_met = |matcher: &Matcher| {
        (!matcher.targets.is_empty() || change.was_there_before_session())
            && matcher.is_met_by_change(file, change.before.is_some(), change.after.is_some(), context)
    };
    !matches!(rule.restriction.mode, Mode::After(_)) && rule.restriction.matchers.iter().any(is_met)
}

fn note_effect(info: &mut CallInfo, effect: &Effect, loses_work: bool) {
    match effect {
        Effect::Write { target: Target::Path { path, swept }, mode, from } => {
            let is_folder = path.is_dir();
            // A formatter that is given a folder does not name the files in it.
            if is_folder && from.is_empty() || path == Path::new("/dev/null") {
                return;
            }
            info.named.push(path.clone());
            let replaces = matches!(mode, WriteMode::Replace | WriteMode::Rewrite);
            if !matches!(mode, WriteMode::Create | WriteMode::Metadata) || !from.is_empty() {
                info.at_risk.push(path.clone());
            }
            let keeps_content = matches!(mode, WriteMode::Create | WriteMode::Metadata | WriteMode::Append);
            // Where the named change cannot destroy the file, whatever does must be another part of the call.
            if !is_folder && !keeps_content && (!replaces || !swept && !loses_work) {
                info.harmless.push(path.clone());
            }
        }
        Effect::Delete { target: Target::Path { path, swept } } => {
            info.named.push(path.clone());
            info.at_risk.push(path.clone());
            if !swept && !loses_work && !path.is_dir() {
                info.harmless.push(path.clone());
            }
        }
        Effect::Delete { target: Target::Within { folder, .. } }
        | Effect::Write { target: Target::Within { folder, .. }, .. } => {
            info.at_risk.push(folder.clone());
        }
        Effect::MoveAway { target: Target::Path { path, .. }, .. } => {
            info.named.push(path.clone());
            info.at_risk.push(path.clone());
            if !loses_work {
                info.harmless.push(path.clone());
            }
        }
        Effect::Run { program, other_effects, .. } => {
            info.may_lose_commits |= *other_effects != OtherEffects::None && program != "git"
        }
        Effect::Execute { .. } | Effect::Unreadable { .. } | Effect::Mcp { .. } => {
            info.may_lose_commits = true
        }
        _ => {}
    }
}

/// Whether the step does something that no copy of a file can take back.
fn reaches_beyond_files(judged: &JudgedStep) -> bool {
    match &judged.step.effect {
        Effect::Git { action: GitAction::Push { .. }, .. }
        | Effect::Destroy { .. }
        | Effect::Publish { .. }
        | Effect::MakePublic { .. }
        | Effect::Deploy { .. }
        | Effect::PostToRepository { .. }
        | Effect::Delete { target: Target::Elsewhere { .. } }
        | Effect::Write { target: Target::Elsewhere { .. }, .. } => true,
        Effect::Send { .. } => judged.region.as_deref() != Some(LOCAL),
        Effect::Mcp { .. } | Effect::Kill { .. } => judged.verdict != Verdict::Pass,
        _ => false,
    }
}
