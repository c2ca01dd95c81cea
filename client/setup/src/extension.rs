//! The files of our extension for pi.

use longhaul_hosts::HookCommand;
use longhaul_system::Program;
use serde_json::json;

const SOURCES: [(&str, &str); 8] = [
    ("commands.ts", include_str!("../pi/commands.ts")),
    ("compaction.ts", include_str!("../pi/compaction.ts")),
    ("index.ts", include_str!("../pi/index.ts")),
    ("link.ts", include_str!("../pi/link.ts")),
    ("messages.ts", include_str!("../pi/messages.ts")),
    ("roles.ts", include_str!("../pi/roles.ts")),
    ("savers.ts", include_str!("../pi/savers.ts")),
    ("tools.ts", include_str!("../pi/tools.ts")),
];

/// Each file's name and content. `installation.ts` is written anew, to say where the programs are.
pub(crate) fn files(command: &HookCommand) -> impl Iterator<Item = (&'static str, String)> {
    let ctl = command.shim.with_file_name(Program::Ctl.name());
    let installation = json!({"shim": command.shim, "ctl": ctl, "home": command.longhaul_home});
    let generated =
        format!("// Written by `longhaulctl setup`.\nexport const installation = {installation:#};\n");
    SOURCES
        .into_iter()
        .map(|(name, source)| (name, source.to_owned()))
        .chain([("installation.ts", generated)])
}
