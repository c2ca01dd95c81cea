//! `passphrase`

use anyhow::bail;
use longhaul_proto::SetPassphraseRequest;
use serde_json::json;

use crate::Outcome;
use crate::arguments::PassphraseAction;
use crate::link::Link;

pub(crate) fn run(link: &Link, action: Option<PassphraseAction>) -> Outcome {
    if let Some(action) = action {
        link.try_gate()?;
        let passphrase = matches!(action, PassphraseAction::Set).then(chosen).transpose()?;
        link.call(async |mut client| {
            client.set_passphrase(SetPassphraseRequest { passphrase: passphrase.clone() }).await
        })?;
    }
    let is_required = link.folders().passphrase().exists();
    let text = if is_required {
        "A passphrase is required for every command that lets an agent do more."
    } else {
        "No passphrase is required. To require one: longhaulctl passphrase set"
    };
    link.show(json!({ "required": is_required }), text)
}

fn chosen() -> anyhow::Result<String> {
    let passphrase = rpassword::prompt_password("New passphrase: ")?;
    if rpassword::prompt_password("The same again: ")? != passphrase {
        bail!("the two differ, so nothing was changed");
    }
    Ok(passphrase)
}
