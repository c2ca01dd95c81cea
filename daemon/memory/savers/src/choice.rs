//! Which results a saver may touch.

use longhaul_effects::Call;
use longhaul_record::{CallResult, Outcome, Saver, ToolCall};
use longhaul_runners::{self as runners, Commands, Exit};

use crate::SaverOptions;

const SHORTEST_LOG: usize = 4 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shortening {
    /// `has_failed` holds also where a pipe hid the exit status.
    Reduce {
        has_failed: bool,
    },
    PackNow,
    PackLater,
}

/// `shows_files` says that the agent asked for the content of files.
pub fn choose_shortening(
    call: &ToolCall,
    result: &CallResult,
    shows_files: bool,
    terms: &SaverOptions,
) -> Option<Shortening> {
    let settings = &terms.settings;
    let is_ours = call.tool.contains("longhaul_");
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
                .any(|finding| finding.outcome == runners::Outcome::Failed);
    let is_log = !shows_files && result.shown > SHORTEST_LOG && is_log(&commands, has_failed);
    if settings.has(Saver::Reduce) && is_log && result.outcome != Outcome::Launched {
        return Some(Shortening::Reduce { has_failed });
    }
    // A subagent's report is its whole work.
    let is_packed = settings.has(Saver::Pack)
        && exit == Exit::Zero
        && !has_failed
        && result.shown > settings.pack_over
        && !matches!(call.call, Call::Internal { .. })
// The archive drops colour codes, and a packed result must come back exactly.
&& !result.output.contains('\u{1b}');
    match terms.can_edit_context {
        true => is_packed.then_some(Shortening::PackLater),
        false => (is_packed && !shows_files && !matches!(call.call, Call::Read { .. }))
            .then_some(Shortening::PackNow),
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
