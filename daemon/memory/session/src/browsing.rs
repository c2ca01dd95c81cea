//! Whether a browser tool has shown the agent a page from outside this machine, which taints the session.
//!
//! Most such calls name no page, so the answer comes from the result, and from where the browser was last sent.

use std::collections::HashSet;

use longhaul_effects::{Call, HostName, host_of};
use longhaul_levels::TaintKind;
use longhaul_regions::Regions;

/// How many browsers and tabs are remembered to be on this machine.
const TAB_LIMIT: usize = 256;

/// The browsers and tabs that were last seen on a page of this machine.
#[derive(Default)]
pub(crate) struct LocalTabs(HashSet<String>);

impl LocalTabs {
    /// The taint that a browser tool's result brings, with its cause. A page that is plainly on this machine brings none.
    pub(crate) fn taint_from(
        &mut self,
        call: &Call,
        output: &str,
        regions: &Regions,
    ) -> Option<(TaintKind, String)> {
        let Call::Mcp { server, tool, arguments } = call else { return None };
        if !regions.shows_browser_page(server, tool) {
            return None;
        }
        let asked = arguments["url"].as_str().filter(|address| !["back", "forward"].contains(address));
        let pages: Vec<_> = asked.into_iter().chain(pages_named_in(output, server, tool)).collect();
        let foreign_host =
            pages.iter().filter(|page| !is_hostless(page)).find_map(|page| match host_of(page) {
                HostName::Named(name) if regions.of_host(&name).contains(&longhaul_regions::LOCAL) => None,
                HostName::Named(name) => Some(name),
                _ => Some("an unknown host".to_owned()),
            });
        let tab = format!("{server} {}", arguments["tabId"]);
        if let Some(host) = foreign_host {
            self.0.remove(&tab);
            return Some((TaintKind::Untrusted, format!("read a page of {host:.100} in a browser")));
        }
        if pages.is_empty() && !self.0.contains(&tab) {
            return Some((
                TaintKind::Untrusted,
                format!("read a page in a browser, with {tool} of {server}"),
            ));
        }
        if self.0.len() == TAB_LIMIT {
            self.0.clear();
        }
        self.0.insert(tab);
        None
    }
}

fn is_hostless(address: &str) -> bool {
    ["about:", "file:///", "data:", "chrome-error:"].iter().any(|scheme| address.starts_with(scheme))
}

/// The addresses that Playwright's and Chrome DevTools' servers give for the page. Any other server's output may
/// be a page's own words, which prove nothing.
fn pages_named_in<'o>(output: &'o str, server: &str, tool: &str) -> Vec<&'o str> {
    let page_in = |line: &'o str| {
        if tool.starts_with("browser_") {
            line.strip_prefix("- Page URL: ")
        } else if !server.contains("devtools") {
            None
        } else if line.starts_with("uid=") && line.contains(" RootWebArea ") {
            line.rsplit_once(" url=\"")?.1.split('"').next()
        } else {
            let page =
                line.strip_suffix(" [selected]").filter(|_| line.starts_with(|c: char| c.is_ascii_digit()));
            Some(page?.rsplit(' ').next()?.trim_matches(['(', ')']))
        }
    };
    output.lines().filter_map(page_in).collect()
}
