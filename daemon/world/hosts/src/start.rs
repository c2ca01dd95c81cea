//! Why a session starts.

use longhaul_record::Start;

/// By the `source` that three of the hosts give.
pub(crate) fn start_named(source: &str) -> Start {
    match source {
        "resume" => Start::Resume,
        "compact" => Start::AfterCompaction,
        "clear" => Start::AfterClear,
        "fork" => Start::Fork,
        _ => Start::Fresh,
    }
}
