//! `set -x`, after which a shell prints each command with its variables filled in.

use super::{Reader, Shell, Tracing};
use crate::Effect;
use crate::value::{SourceKind, Value};

impl Reader<'_> {
    /// The tracing that the code now being read would switch on.
    pub(crate) fn tracing_from_here(&self) -> Tracing {
        if self.is_in_stored_script() { Tracing::ByStoredScript } else { Tracing::ByCall }
    }

    /// Notes what the trace shows of `values`, if there is one and it goes to the screen.
    pub(super) fn trace<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>, shell: &Shell) {
        if shell.tracing == Tracing::Off || shell.variables.contains_key("BASH_XTRACEFD") {
            return;
        }
        for value in values {
            self.show(value);
            // A script that always traces itself is taken to be written for that. One that the call traces is not.
            if shell.tracing != Tracing::ByCall || !self.is_in_stored_script() {
                continue;
            }
            for source in value.sources.iter() {
                if let SourceKind::Credential(name) = &source.kind
                    && !shell.variables.contains_key(name)
                {
                    self.emit(Effect::RevealSecret { what: format!("the variable {name} in a trace") });
                }
            }
        }
    }
}
