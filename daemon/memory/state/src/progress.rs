//! Where the session is between two compactions, and the stretch of work that the log has no line for yet.

use longhaul_record::Redacted;
use longhaul_record::text::one_line;
use serde::{Deserialize, Serialize};

use crate::notes::Line;

const NAMES_KEPT: usize = 4;
const COMMIT_LENGTH: usize = 80;
const ASKED_LENGTH: usize = 80;
const SAID_LENGTH: usize = 150;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    pub(crate) compactions: u32,
    /// The last event before the latest compaction.
    pub(crate) cut_at: i64,
    /// Nothing has happened since the latest compaction. A host reports one compaction in several ways, so a further
    /// report is taken as the same one.
    pub(crate) is_just_compacted: bool,
    /// The agent has not had the state since the latest compaction.
    pub(crate) is_owed: bool,
    /// A digest of the host's latest summary, for a host that tells of a compaction in no other way.
    pub(crate) summary: String,
    pub(crate) last_words: Option<Line>,
    pub(crate) stretch: Stretch,
}

/// The work since the last line of the work log.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Stretch {
    /// The event of its latest request or call.
    pub(crate) event: i64,
    pub(crate) calls: u32,
    /// The last thing in it is a reply.
    pub(crate) ends_in_reply: bool,
    pub(crate) has_reply: bool,
    changed: Vec<Redacted>,
    has_changed_more: bool,
    commits: Vec<Redacted>,
    pub(crate) last_call: Option<Redacted>,
}

impl Stretch {
    pub(crate) fn after(event: i64) -> Self {
        Self { event, ..Self::default() }
    }

    pub(crate) fn note_change(&mut self, path: &Redacted) {
        let name = Redacted::read_back(one_line(path.rsplit('/').next().unwrap_or(path), 60));
        if !self.changed.contains(&name) {
            self.has_changed_more |= self.changed.len() == NAMES_KEPT;
            if !self.has_changed_more {
                self.changed.push(name);
            }
        }
    }

    /// Notes the commits that `output` reports. `git commit` prints each as `[main 1a2b3c4] Subject`.
    pub(crate) fn note_commits(&mut self, output: &Redacted) {
        let commit = |line: &str| {
            let (head, subject) = line.strip_prefix('[')?.split_once("] ")?;
            let id = head.rsplit_once(' ')?.1;
            let is_id = id.len() >= 7 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
            is_id.then(|| Redacted::read_back(one_line(&format!("{id} {subject}"), COMMIT_LENGTH)))
        };
        self.commits.extend(output.lines().filter_map(commit).take(NAMES_KEPT));
        self.commits.drain(..self.commits.len().saturating_sub(NAMES_KEPT));
    }

    /// Its line in the work log, unless nothing happened in it.
    pub(crate) fn line(
        &self,
        asked: Option<(i64, &str)>,
        said: Option<&str>,
        is_finished: bool,
    ) -> Option<Line> {
        if self.calls == 0 && !self.has_reply {
            return None;
        }
        let list = |items: &[Redacted]| items.iter().map(|item| &**item).collect::<Vec<_>>().join(", ");
        let more = if self.has_changed_more { " and more" } else { "" };
        let is_plain = self.changed.is_empty() && self.commits.is_empty();
        let facts = [
            (!self.changed.is_empty()).then(|| format!("changed {}{more}", list(&self.changed))),
            (!self.commits.is_empty()).then(|| format!("committed {}", list(&self.commits))),
            self.last_call.as_ref().filter(|_| is_plain).map(|call| match self.calls {
                1 => format!("`{call}`"),
                count => format!("{count} calls, the last `{call}`"),
            }),
            said.filter(|_| self.has_reply)
                .map(|words| format!("you said: {}", one_line(words, SAID_LENGTH))),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        let status = if is_finished { "finished" } else { "worked on" };
        let about = asked.map(|(id, text)| format!("{status} #{id} \"{}\": ", one_line(text, ASKED_LENGTH)));
        let text = Redacted::read_back(format!("{}{}", about.unwrap_or_default(), facts.join("; ")));
        Some(Line { event: self.event, text })
    }
}
