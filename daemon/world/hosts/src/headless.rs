//! How each host is run with no person at it.

use longhaul_record::{Host, ModelChoice};

/// What the person lets a host do beyond its own settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leave {
    None,
    /// Edit the project, run the checks, and call Longhaul's tools.
    Edits,
    All,
}

/// One run of a host on one prompt, in a new session.
#[derive(Debug, Clone, Copy)]
pub struct Headless<'a> {
    pub prompt: &'a str,
    pub casting: &'a ModelChoice,
    pub leave: Leave,
    pub checks: &'a [String],
    /// The person's own arguments for the host.
    pub extra: &'a [String],
}

impl Headless<'_> {
    pub fn arguments(&self, host: Host) -> Vec<String> {
        let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
        let allowed = |option: &str, own: &str, shell: &str| {
            let checks = self.checks.iter().map(|check| format!("{option}={shell}({check})"));
            [format!("{option}={own}")].into_iter().chain(checks).collect::<Vec<_>>()
        };
        let leave = match (host, self.leave) {
            (_, Leave::None) | (Host::Pi, _) => Vec::new(),
            (Host::ClaudeCode, Leave::Edits) => [
                words(&["--permission-mode=acceptEdits"]),
                allowed("--allowedTools", "mcp__longhaul", "Bash"),
            ]
            .concat(),
            (Host::ClaudeCode, Leave::All) => words(&["--dangerously-skip-permissions"]),
            (Host::Codex, Leave::Edits) => words(&["--sandbox=workspace-write"]),
            (Host::Codex, Leave::All) => words(&["--dangerously-bypass-approvals-and-sandbox"]),
            (Host::Gemini, Leave::Edits) => [
                words(&["--approval-mode=auto_edit"]),
                allowed("--allowed-tools", "mcp_longhaul_*", "run_shell_command"),
            ]
            .concat(),
            (Host::Gemini, Leave::All) => words(&["--yolo"]),
        };
        let model = self.casting.model.iter().flat_map(|model| words(&["--model", model]));
        let reasoning = self.casting.reasoning.iter().flat_map(|level| match host {
            Host::ClaudeCode => words(&["--effort", level]),
            Host::Codex => words(&["--config", &format!("model_reasoning_effort={level}")]),
            Host::Gemini => Vec::new(),
            Host::Pi => words(&["--thinking", level]),
        });
        // The prompt comes first, where no option that takes a list can swallow it.
        let start = words(&[if host == Host::Codex { "exec" } else { "-p" }, self.prompt]);
        start
            .into_iter()
            .chain(model)
            .chain(reasoning)
            .chain(leave)
            .chain(self.extra.iter().cloned())
            .collect()
    }
}
