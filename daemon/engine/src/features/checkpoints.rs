//! Has a checkpoint current before each call that may change something, and finds out afterwards what it changed.

mod call_info;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use longhaul_checkpoints::{Ending, Gap, Moment};
use longhaul_effects::Call;
use longhaul_record::{Action, Audience, Author, CallResult, Detail, Outcome, ReportKind, ToolCall};
use longhaul_session::{Applied, fingerprint};
use longhaul_system::clock;
use parking_lot::Mutex;

use super::call::{Feature, HookCall};
use crate::services::trees::{GAP_LIMIT, Tree, losses};

/// All waiting for checkpoints ends this long after a hook was called, since the hook itself gives up after 8 seconds.
const HOOK_PATIENCE: Duration = Duration::from_secs(6);
/// How much earlier than its result and its duration say a call may have begun, in milliseconds.
const REPORTING_DELAY: i64 = 300;
/// The person is told of this many paths without a copy in one session. `status` names the later ones.
const TOLD_LIMIT: usize = 200;

pub(super) struct Checkpoints;

/// For each session: its calls that the tracker knows of, and what the person has been told.
#[derive(Default)]
struct Known {
    calls: BTreeSet<String>,
    /// Those of them that have waited at a prompt.
    prompted: BTreeSet<String>,
    told_paths: HashSet<PathBuf>,
    told_sentences: HashSet<String>,
}

impl Feature for Checkpoints {
    fn before(&self, call: &mut HookCall) {
        if matches!(call.report.kind, ReportKind::Ended { .. }) {
            return;
        }
        let (mut tree, is_new) = call.engine.trees.join(&call.session.project, call.session.id, call.config);
        tree.latest = Some(call.asked_at + HOOK_PATIENCE);
        if is_new {
            // The tracker that knew of these calls has been closed.
            call.session.extension::<Mutex<Known>>().lock().calls.clear();
        }
        let tree = match &call.report.kind {
            ReportKind::CallProposed(tool_call) if may_change_files(tool_call) => {
                end_abandoned_calls(call, tree).after(Moment::Proposal, witness(call))
            }
            ReportKind::CallFinished { call: tool_call, result } if may_change_files(tool_call) => {
                end_call(call, tree, tool_call, result)
            }
            _ => {
                if is_new {
                    tree.tracker.prepare((call.session.id, call.session.name.clone()));
                }
                call.tree = Some(tree);
                return;
            }
        };
        tell_of_gaps(call, &tree);
        call.tree = Some(tree);
    }

    fn after(&self, call: &mut HookCall, applied: &Applied) {
        let Some(tree) = call.tree.clone() else {
            return call.engine.trees.leave(&call.session.project, call.session.id);
        };
        let known = call.session.extension::<Mutex<Known>>();
        match (&call.report.kind, &applied.decision) {
            (ReportKind::CallProposed(tool_call), Some(decision)) => {
                let is_refused = applied.stop.iter().any(|action| matches!(action, Action::Refuse(_)));
                if is_refused || !may_change_files(tool_call) {
                    return;
                }
                let info = call_info::of_proposed(call, tool_call, decision);
                let key = info.key.clone();
                known.lock().calls.insert(key.clone());
                let tree = tree.after(Moment::Begin(Box::new(info)), witness(call));
                tell_of_gaps(call, &tree);
                if !applied.stop.is_empty() {
                    tree.tracker.watch_during_prompt(&key);
                    known.lock().prompted.insert(key);
                }
            }
            // The host does not say which call its prompt is about, so it may be any that is open.
            (ReportKind::Prompting, _) => {
                let known = &mut *known.lock();
                for key in &known.calls {
                    tree.tracker.watch_during_prompt(key);
                    known.prompted.insert(key.clone());
                }
            }
            _ => drop(end_abandoned_calls(call, tree)),
        }
    }
}

fn may_change_files(call: &ToolCall) -> bool {
    use Call::{Fetch, Internal, Read, Search, Upload, WebSearch};
    let only_reads = matches!(
        call.call,
        Read { .. } | Search { .. } | Fetch { .. } | WebSearch { .. } | Upload { .. } | Internal { .. }
    );
    !only_reads && !call.is_bookkeeping()
}

fn witness(call: &HookCall) -> Option<(i64, String)> {
    Some((call.session.id, call.session.name.clone()))
}

fn end_call(call: &mut HookCall, tree: Tree, tool_call: &ToolCall, result: &CallResult) -> Tree {
    let (key, known) =
        (call_info::key_of(call, &fingerprint(tool_call)), call.session.extension::<Mutex<Known>>());
    let was_prompted = known.lock().prompted.remove(&key);
    let moment = if known.lock().calls.remove(&key) {
        let began = call.report.details.iter().find_map(|detail| match detail {
            Detail::RanFor { milliseconds } if was_prompted => {
                Some(clock::now() - milliseconds - REPORTING_DELAY)
            }
            _ => None,
        });
        let goes_on = result.outcome == Outcome::Launched || starts_in_background(&tool_call.call);
        Moment::End { key, ending: Ending::Ran { began, goes_on } }
    } else {
        Moment::EndOfUnseen(Box::new(call_info::of_unseen(call, tool_call)))
    };
    if call.is_main_agent() {
        return tree.after(moment, witness(call));
    }
    // A notice waits for the main agent, but it is the subagent who must not do the same again.
    let earlier = call.session.head().notices;
    let tree = tree.after(moment, witness(call));
    let new = call
        .session
        .head()
        .notices
        .into_iter()
        .filter(|notice| notice.audience == Audience::Agent && !earlier.contains(notice));
    call.actions.extend(new.map(|notice| Action::AddContext(notice.text.into_string())));
    tree
}

/// Whether the call may leave a program running. A wrong yes only makes Longhaul look closer between calls.
fn starts_in_background(call: &Call) -> bool {
    let Call::Shell { command, background } = call else { return false };
    let is_lone_ampersand =
        |around: &[u8]| around[1] == b'&' && !b"&><|".contains(&around[0]) && !b"&>".contains(&around[2]);
    *background
        || command.contains("setsid ")
        || format!("{command} ").as_bytes().windows(3).any(is_lone_ampersand)
}

/// Ends the calls that are not going to have a result. One that has all the same is then ended a second time.
fn end_abandoned_calls(call: &HookCall, mut tree: Tree) -> Tree {
    let known = call.session.extension::<Mutex<Known>>();
    if known.lock().calls.is_empty() {
        return tree;
    }
    // A call that the person interrupts may get no result, and no end of its turn either.
    let is_new_turn =
        matches!(call.report.kind, ReportKind::Message { author, .. } if author != Author::Agent);
    let abandoned: Vec<_> = {
        let session = call.session.lock();
        let is_open =
            |key: &String| !is_new_turn && session.open_calls.has_fingerprint(call_info::fingerprint_in(key));
        known.lock().calls.extract_if(.., |key| !is_open(key)).collect()
    };
    for key in abandoned {
        let is_declined = matches!(&call.report.kind, ReportKind::CallDeclined(declined) if fingerprint(declined) == call_info::fingerprint_in(&key));
        known.lock().prompted.remove(&key);
        tree = tree.after(
            Moment::End { key, ending: if is_declined { Ending::Declined } else { Ending::Unknown } },
            witness(call),
        );
    }
    tree
}

/// Tells the person, once, of each thing that has no copy.
fn tell_of_gaps(call: &HookCall, tree: &Tree) {
    let mut gaps = if tree.why_off.is_none() { tree.tracker.present_gaps(GAP_LIMIT) } else { Vec::new() };
    if gaps.is_empty() && tree.failure().is_none() && !(tree.tracker.is_too_wide() && tree.why_off.is_none())
    {
        return;
    }
    let known = call.session.extension::<Mutex<Known>>();
    let mut known = known.lock();
    // A copy that is under way after a result is no gap yet, since the next call waits for it.
    let is_before_call = matches!(call.report.kind, ReportKind::CallProposed(_));
    gaps.retain(|(path, gap)| {
        (is_before_call || *gap != Gap::Pending)
            && known.told_paths.len() < TOLD_LIMIT
            && known.told_paths.insert(path.clone())
    });
    let mut sentences = match tree.failure() {
        Some(why) => vec![format!("Work goes on, but {why}. What changes meanwhile may be beyond an undo.")],
        None => losses::not_covered(&tree.tracker, &gaps),
    };
    sentences.retain(|sentence| known.told_sentences.insert(sentence.clone()));
    drop(known);
    for sentence in sentences {
        call.session.notify(Audience::Person, &format!("Longhaul: {sentence}"));
    }
}
