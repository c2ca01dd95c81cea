//! Commands that give a bucket a whole policy, which may open it to everyone.

use crate::exposure::policy_is_public;
use crate::reader::Process;
use crate::value::Value;

/// The policy is the value of an option, or a file among the operands. One that cannot be read may say anything.
pub(super) fn bucket_policy(process: &mut Process) -> Value {
    process.works();
    let given = process.arguments.value("--policy|--access-control-policy");
    let is_file = |word: &&Value| [".json", ".yaml", ".yml"].iter().any(|ending| word.text.ends_with(ending));
    let file = process.arguments.operands.iter().find(is_file).cloned();
    let text = match given {
        Some(policy) if policy.text.trim_start().starts_with('{') => Some(policy.text),
        given => given.or(file).and_then(|file| {
            process.reader.project_file(file.text.trim_start_matches("file://"), &process.shell)
        }),
    };
    if text.is_none_or(|text| policy_is_public(&text)) {
        process.exposes("bucket");
    }
    Value::unknown()
}
