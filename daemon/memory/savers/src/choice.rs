//! Which results a saver may touch.

use longhaul_effects::Call;
use longhaul_record::{CallResult, Outcome, OwnTool, Saver, ToolCall};
use longhaul_runners::{self as runners, CheckOutcome, Commands, Exit};

use crate::SaverOptions;

const SHORTEST_LOG: usize = 4 << 10;

/// How a tool's result is to be shortened.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shortening {
    /// Replace the log by a receipt. `has_failed` is also true where a pipe hid the exit status.
    Reduce { has_failed: bool },
    /// Replace it by a placeholder before the model sees it.
    PackNow,
    /// Let the model see it whole, and replace it by a placeholder some requests later.
    PackLater,
}

/// Decides whether and how a result is shortened. `shows_files` says that the agent asked for the content of files.
pub fn choose_shortening(
    call: &ToolCall,
    result: &CallResult,
    shows_files: bool,
    options: &SaverOptions,
) -> Option<Shortening> {
    let settings = &options.settings;
    let is_ours = OwnTool::named(&call.tool).is_some();
    if is_ours || !result.is_replaceable || result.shown <= SHORTEST_LOG.min(settings.pack_over) {
        return None;
    }
    let command = if let Call::Shell { command, .. } = &call.call { command.as_str() } else { "" };
    let commands = Commands::of(command);
    let exit = match result.outcome {
        Outcome::Succeeded => Exit::Zero,
        Outcome::Failed { .. } => Exit::NonZero,
        _ => Exit::Unknown,
    };
    let has_failed = exit == Exit::NonZero
        || commands.outcome_is_hidden()
            && runners::judge(commands.checks(), exit, &result.output)
                .iter()
                .any(|judged| judged.outcome == CheckOutcome::Failed);
    let is_log = !shows_files && result.shown > SHORTEST_LOG && is_log(&commands, has_failed);
    if settings.has(Saver::Reduce) && is_log && result.outcome != Outcome::Launched {
        return Some(Shortening::Reduce { has_failed });
    }
    // A subagent's report is its whole work, so it is never packed. Nor is a result with colour codes: the archive
    // drops those, and a packed result must come back exactly.
    let is_packed = settings.has(Saver::Pack)
        && exit == Exit::Zero
        && !has_failed
        && result.shown > settings.pack_over
        && !matches!(call.call, Call::Internal { .. })
        && !result.output.contains('\u{1b}');
    if !is_packed {
        None
    } else if options.can_edit_context {
        Some(Shortening::PackLater)
    } else {
        // The agent has not seen this result yet, so the content of a file that it asked for must stay.
        (!shows_files && !matches!(call.call, Call::Read { .. })).then_some(Shortening::PackNow)
    }
}

/// Whether all that the call prints is a log: it runs checks and nothing else that prints, or one program that failed.
fn is_log(commands: &Commands, has_failed: bool) -> bool {
    let has_checks = !commands.checks().is_empty();
    let mut others = commands.main();
    others.retain(|command| !command.is_check && !["mkdir", "rm", "touch"].contains(&command.program));
    match others.as_slice() {
        [] => has_checks,
        // `diff` and its kin fail whenever they have something to show.
        [only] => {
            let is_diff = only.words.iter().any(|word| word.contains("diff"));
            !has_checks && has_failed && !only.only_looks && !is_diff
        }
        _ => false,
    }
}
