//! The names that an MCP tool may go by, and the tools that drive a browser.

use serde::Deserialize;

use crate::BadPattern;
use crate::patterns::Patterns;

/// How many words of a server's name are tried.
const WORD_LIMIT: usize = 16;

/// The `[browsers]` table as it is written in TOML.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BrowserEntry {
    tools: Vec<String>,
    quiet: Vec<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Browsers {
    tools: Patterns,
    quiet: Patterns,
}

impl Browsers {
    pub(crate) fn new(entry: &BrowserEntry) -> Result<Self, BadPattern> {
        Ok(Self { tools: Patterns::new(&entry.tools)?, quiet: Patterns::new(&entry.quiet)? })
    }

    pub(crate) fn has(&self, server: &str, tool: &str) -> bool {
        self.tools.matches(&format!("{server}/{tool}"))
    }

    pub(crate) fn shows_page(&self, server: &str, tool: &str) -> bool {
        self.has(server, tool) && !self.quiet.matches(&format!("{server}/{tool}"))
    }
}

/// The tool as `server/tool` under each shorter name that its server may have. `plugin_docs_context7` may be
/// `docs_context7`, `docs` or `context7`.
pub(crate) fn aliases(server: &str, tool: &str) -> Vec<String> {
    let endings = server.match_indices('_').map(|(at, _)| &server[at + 1..]).take(WORD_LIMIT);
    let words = server.split(['_', '-', '.', ':']).filter(|word| *word != server).take(WORD_LIMIT);
    let mut aliases: Vec<_> = endings.chain(words).map(|name| format!("{name}/{tool}")).collect();
    // This server of Codex's holds all of a person's connectors, and each tool's name starts with its connector's.
    if let Some((connector, tool)) =
        tool.trim_start_matches('_').split_once('_').filter(|_| server == "codex_apps")
    {
        aliases.push(format!("{connector}/{tool}"));
    }
    aliases
}
