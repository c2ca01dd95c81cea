//! The two ways in which the shim ends. Each function returns the exit status.

use std::io::Write;

/// Every host takes this status for a refusal, and shows standard error to the agent.
const REFUSAL: u8 = 2;

/// Prints an answer. If that fails the call is refused, since a verdict that was not delivered must not become a pass.
pub(crate) fn print(answer: &[u8]) -> u8 {
    let mut stdout = std::io::stdout();
    stdout.write_all(answer).and_then(|()| stdout.flush()).map_or(REFUSAL, |()| 0)
}

/// Refuses the call in the one way that all hosts understand.
pub(crate) fn refuse(reason: &str) -> u8 {
    _ = writeln!(std::io::stderr(), "{reason}");
    REFUSAL
}
