//! Builds the command line that runs a host with no person at it.

use longhaul_record::ModelChoice;

/// A host's command-line options for a headless run.
#[derive(Debug)]
pub struct HeadlessOptions {
    /// The option or subcommand that the prompt follows.
    pub(crate) prompt: &'static str,
    /// The option that sets the level of reasoning, and what its value starts with.
    pub(crate) reasoning: Option<(&'static str, &'static str)>,
    /// The arguments that let it edit the project and call Longhaul's tools.
    pub(crate) allow_edits: &'static [&'static str],
    /// The argument that lets it run one command, which is appended in parentheses.
    pub(crate) allow_command: Option<&'static str>,
    /// The argument that switches its own permissions off. It is `None` for a host that has no permissions.
    pub allow_all: Option<&'static str>,
}

/// What the person lets a host do beyond its own settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permissions {
    /// Nothing more.
    Unchanged,
    /// Edit the project, run the checks, and call Longhaul's tools.
    Edits,
    /// Everything. Longhaul still judges each call.
    All,
}

/// One run of a host on one prompt, in a new session.
#[derive(Debug, Clone, Copy)]
pub struct Headless<'a> {
    pub prompt: &'a str,
    pub model: &'a ModelChoice,
    pub permissions: Permissions,
    /// The commands that [`Permissions::Edits`] allows.
    pub checks: &'a [String],
    /// The person's own arguments for the host.
    pub extra: &'a [String],
}

impl Headless<'_> {
    /// The arguments for a host that has these options.
    pub fn arguments(&self, options: &HeadlessOptions) -> Vec<String> {
        // The prompt comes first, where no option that takes a list can swallow it.
        let mut arguments = vec![options.prompt.to_owned(), self.prompt.to_owned()];
        if let Some(model) = &self.model.model {
            arguments.extend(["--model".to_owned(), model.clone()]);
        }
        if let (Some(level), Some((option, prefix))) = (&self.model.reasoning, options.reasoning) {
            arguments.extend([option.to_owned(), format!("{prefix}{level}")]);
        }
        match self.permissions {
            Permissions::Unchanged => {}
            Permissions::Edits => {
                arguments.extend(options.allow_edits.iter().map(ToString::to_string));
                if let Some(option) = options.allow_command {
                    arguments.extend(self.checks.iter().map(|check| format!("{option}({check})")));
                }
            }
            Permissions::All => arguments.extend(options.allow_all.map(str::to_owned)),
        }
        arguments.extend_from_slice(self.extra);
        arguments
    }
}

#[cfg(test)]
mod tests {
    use longhaul_record::Host;

    use super::*;

    #[test]
    fn each_host_gets_its_own_options() {
        let model = ModelChoice { model: Some("m".into()), reasoning: Some("low".into()) };
        let (checks, extra) = (["make".to_owned()], ["-x".to_owned()]);
        for (host, start, edits, all) in [
            (
                Host::ClaudeCode,
                "-p go --model m --effort low",
                " --permission-mode=acceptEdits --allowedTools=mcp__longhaul --allowedTools=Bash(make)",
                " --dangerously-skip-permissions",
            ),
            (
                Host::Codex,
                "exec go --model m --config model_reasoning_effort=low",
                " --sandbox=workspace-write",
                " --dangerously-bypass-approvals-and-sandbox",
            ),
            (
                Host::Gemini,
                "-p go --model m",
                " --approval-mode=auto_edit --allowed-tools=mcp_longhaul_* --allowed-tools=run_shell_command(make)",
                " --yolo",
            ),
            (Host::Pi, "-p go --model m --thinking low", "", ""),
        ] {
            for (permissions, more) in
                [(Permissions::Unchanged, ""), (Permissions::Edits, edits), (Permissions::All, all)]
            {
                let run =
                    Headless { prompt: "go", model: &model, permissions, checks: &checks, extra: &extra };
                let arguments = run.arguments(&crate::adapter(host).profile().headless);
                assert_eq!(arguments.join(" "), format!("{start}{more} -x"));
            }
        }
    }
}
