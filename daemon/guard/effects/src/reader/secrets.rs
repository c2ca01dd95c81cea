//! Keeps the secrets that a stored script holds out of the steps, which are shown and recorded.

use std::collections::HashMap;
use std::sync::Arc;

use crate::{Command, Effect, Step};

/// A command without its secrets.
struct Cleaned {
    /// It is kept so that no other command gets its address.
    _original: Arc<Command>,
    command: Arc<Command>,
    secrets: Vec<String>,
}

/// Takes out of the steps what looks like a secret in a stored script's commands.
pub(super) fn hide_in(steps: &mut [Step]) {
    // The steps of one command share it, and must still do so.
    let mut cleaned: HashMap<*const Command, Cleaned> = HashMap::new();
    for step in steps.iter_mut().filter(|step| step.command.is_stored) {
        let Cleaned { command, secrets, .. } =
            cleaned.entry(Arc::as_ptr(&step.command)).or_insert_with(|| clean(step));
        step.command = command.clone();
        match &mut step.effect {
            Effect::Run { arguments, .. } => {
                for text in arguments.iter_mut() {
                    hide(text, secrets);
                }
            }
            Effect::Destroy { what, .. }
            | Effect::Publish { what }
            | Effect::MakePublic { what, .. }
            | Effect::Deploy { what }
            | Effect::Persist { what }
            | Effect::Tamper { what }
            | Effect::RevealSecret { what } => hide(what, secrets),
            _ => {}
        }
    }
}

fn clean(step: &Step) -> Cleaned {
    let mut text = format!("{}\n{}\n", step.command.text, step.command.setting);
    // The text of a long command is clipped, and its arguments are not.
    if let Effect::Run { arguments, .. } = &step.effect
        && step.command.text.ends_with('…')
    {
        text.push_str(&arguments.join(" "));
    }
    let places = longhaul_secrets::secrets_in(&text).into_iter();
    let secrets: Vec<_> = places.map(|place| text[place].to_owned()).filter(|secret| secret != "…").collect();
    let mut command = step.command.clone();
    if !secrets.is_empty() {
        let Command { text, setting, operands, .. } = Arc::make_mut(&mut command);
        for text in operands.iter_mut().chain([text, setting]) {
            hide(text, &secrets);
        }
    }
    Cleaned { _original: step.command.clone(), command, secrets }
}

fn hide(text: &mut String, secrets: &[String]) {
    for secret in secrets {
        *text = text.replace(secret, longhaul_secrets::REDACTED);
    }
}
