//! The tools that Longhaul itself gives the agent.

use strum::{IntoStaticStr, VariantArray};

/// One of the tools of Longhaul's MCP server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(prefix = "longhaul_", serialize_all = "lowercase")]
pub enum OwnTool {
    Goal,
    Lab,
    Memory,
    Recall,
    Remember,
    Restore,
    Review,
}

impl OwnTool {
    /// Which of our tools a host means by this name, if any.
    ///
    /// Hosts put the server's name in front, each in its own way, as in `mcp__longhaul__longhaul_recall`.
    pub fn named(tool: &str) -> Option<Self> {
        let is_meant = |own: &Self| {
            tool.strip_suffix(<&str>::from(own))
                .is_some_and(|before| !before.ends_with(char::is_alphanumeric))
        };
        Self::VARIANTS.iter().copied().find(is_meant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_tools_are_known_under_each_hosts_prefix_and_look_alikes_are_not() {
        for name in ["longhaul_recall", "mcp__longhaul__longhaul_recall", "mcp_longhaul_longhaul_recall"] {
            assert_eq!(OwnTool::named(name), Some(OwnTool::Recall), "{name}");
        }
        for name in ["mcp__longhaul_docs__search", "mcp__trucks__longhaul_routes", "mylonghaul_goal", "Bash"]
        {
            assert_eq!(OwnTool::named(name), None, "{name}");
        }
    }
}
