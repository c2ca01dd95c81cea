//! `apply_patch`, which one host puts on the path of its shell.

use crate::Call;
use crate::reader::Process;
use crate::tools::read_call;
use crate::value::{HOLE, Value};

pub(super) fn apply_patch(process: &mut Process) -> Value {
    let patch = &process.words.first().unwrap_or(process.input).text;
    match Call::of_patch(patch) {
        Some(call) => read_call(process.reader, &call, &process.shell),
        None if patch.contains(HOLE) => process.reader.unreadable("its patch is not in the call", patch),
        None => {}
    }
    Value::default()
}
