//! Where a command's input comes from and its output goes.

use longhaul_shell::{Descriptor, Redirect, RedirectKind, Word};

use super::world::Outcome;
use super::{Reader, Shell};
use crate::value::{SourceKind, Value};
use crate::{Command, WriteMode};

impl Reader<'_> {
    pub(super) fn with_redirects(
        &mut self,
        redirects: &[Redirect],
        shell: &Shell,
        input: &Value,
        run: impl FnOnce(&mut Self, &Value) -> Outcome,
    ) -> Outcome {
        if redirects.is_empty() {
            return run(self, input);
        }
        let start = self.steps.len();
        let mut input = input.clone();
        // Each file, its mode, and whether the standard output goes there.
        let mut outputs: Vec<(Value, WriteMode, bool)> = Vec::new();
        for redirect in redirects {
            let is_standard =
                |number| redirect.descriptor.as_ref().is_none_or(|d| *d == Descriptor::Number(number));
            let word = redirect.kind.word();
            let mode = match &redirect.kind {
                RedirectKind::Write(_) => WriteMode::Replace,
                RedirectKind::Append(_) => WriteMode::Append,
                RedirectKind::ReadWrite(_) => WriteMode::Edit,
                RedirectKind::DuplicateOutput(_) => {
                    if self.expand_to_one(word, shell).text != "1" && is_standard(1) {
                        outputs.push(("/dev/stderr".into(), WriteMode::Append, true));
                    }
                    continue;
                }
                kind => {
                    let content = self.redirected_input(kind, word, shell);
                    input = if is_standard(0) { content } else { Value::join([&input, &content], "") };
                    continue;
                }
            };
            let files = self.expand_all(std::slice::from_ref(word), shell);
            outputs.extend(files.into_iter().map(|file| (file, mode, is_standard(1))));
        }

        let before_command = self.steps.len();
        let mut outcome = run(self, &input);
        if self.steps.len() == before_command {
            let files: Vec<_> = outputs.iter().map(|(file, ..)| format!("> {}", file.shown())).collect();
            self.begin_command(Command { text: files.join(" "), ..Command::default() });
            // `$(<file)` prints the file.
            outcome.output.append(&input);
        } else if let Some(step) = self.steps.last() {
            let command = step.command.clone();
            for step in &mut self.steps[start..before_command] {
                step.command = command.clone();
            }
        }
        for (file, mode, takes_output) in &outputs {
            let content = if *takes_output { outcome.output.clone() } else { Value::unknown() };
            self.write_from_the_start(file, *mode, content, start, shell);
        }
        if outputs.iter().any(|(.., takes_output)| *takes_output) {
            outcome.output = Value::default();
        }
        outcome
    }

    /// Writes a file that is emptied before the command or its pipeline has read it. That is why `sort f > f` keeps
    /// nothing.
    pub(super) fn write_from_the_start(
        &mut self,
        file: &Value,
        mode: WriteMode,
        mut content: Value,
        start: usize,
        shell: &Shell,
    ) {
        let own = SourceKind::File(self.target(file, shell));
        let start = self.pipeline_start.unwrap_or(start);
        content.keep_sources(|source| source.step < start || source.kind != own);
        self.write(file, mode, &content, shell);
    }

    fn redirected_input(&mut self, kind: &RedirectKind, word: &Word, shell: &Shell) -> Value {
        match kind {
            RedirectKind::Read(_) => {
                let files = self.expand_all(std::slice::from_ref(word), shell);
                let contents: Vec<_> = files.iter().map(|file| self.content(file, shell)).collect();
                Value::join(&contents, "")
            }
            RedirectKind::DuplicateInput(_) => self.expand_to_one(word, shell).blurred(),
            _ => self.expand_to_one(word, shell),
        }
    }
}
