//! `recall`: searches a session's archive, or fetches one text in pages.

mod excerpt;

use std::collections::HashSet;
use std::time::Duration;

use longhaul_record::{Author, Descent, EventKind, Provenance, Redacted};
use longhaul_store::{Archive, Scope, TextKind};

use crate::rules::number_of;
use crate::sessions::Shared;
use crate::{Answer, Caller, Engine, EngineError, Peer, Selector};

const QUERY_LIMIT: usize = 4096;
const DEFAULT_HITS: usize = 8;
const MOST_HITS: usize = 100;
/// In bytes.
const PAGE_SIZE: usize = 8_000;
const LARGE_PAGE_SIZE: usize = 1 << 20;
const CALL_LENGTH: usize = 100;
/// A search waits this long for text that has only just come.
const INDEXING_TIME: Duration = Duration::from_secs(5);
const KINDS: &str = "message, reply, command, output, summary, decision, dead-end, work, value, rule";

#[derive(Debug, Clone, Default)]
pub struct Recall {
    pub query: String,
    /// An event's number, or a rule's id. The query is then looked for in that text alone.
    pub id: Option<String>,
    pub kind: Option<String>,
    /// Where a page starts, in bytes; or how many hits to pass over.
    pub offset: usize,
    /// Where a page starts, as a line counted from 1.
    pub line: Option<usize>,
    pub limit: usize,
    pub has_large_pages: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Recalled {
    pub excerpts: Vec<Excerpt>,
    /// Where to go on, when there is more.
    pub next_offset: Option<usize>,
    /// Some new text has not been searched.
    pub is_partial: bool,
}

#[derive(Debug, Clone)]
pub struct Excerpt {
    pub id: String,
    pub kind: String,
    /// Whose words they are, or which call printed them.
    pub source: String,
    pub at: i64,
    pub text: Redacted,
    /// Where it is in the whole text, in bytes.
    pub offset: usize,
}

impl Engine {
    pub fn recall(&self, selector: &Selector, recall: &Recall) -> Answer<Recalled> {
        self.recall_in(&self.select(selector, false)?, recall)
    }

    pub fn recall_for_agent(&self, peer: Peer, caller: &Caller, recall: &Recall) -> Answer<Recalled> {
        self.recall_in(&self.session_calling(peer, caller)?.ok_or_else(EngineError::unreported)?, recall)
    }

    fn recall_in(&self, session: &Shared, recall: &Recall) -> Answer<Recalled> {
        if recall.query.len() > QUERY_LIMIT {
            return Err(EngineError::Misuse(format!("a query is at most {QUERY_LIMIT} bytes")));
        }
        self.catch_up(session, None);
        self.erase_new_secrets();
        let query = recall.query.trim();
        let is_id = query.strip_prefix('#').is_some_and(|number| number.parse::<i64>().is_ok());
        let kind = recall.kind.as_ref().map(|kind| kind.trim().to_lowercase().replace(['-', '_', ' '], ""));
        match (recall.id.as_deref().map(str::trim), kind.as_deref().map(|kind| kind.trim_end_matches('s'))) {
            (Some(id), _) if id.starts_with(['r', 'R']) => self.recall_rules(session, Some(id), recall),
            (Some(id), _) => self.fetch(session, id, query, recall),
            (None, Some("rule")) => self.recall_rules(session, None, recall),
            (None, None) if is_id => self.fetch(session, query, "", recall),
            (None, None) if query.is_empty() => {
                Err(EngineError::Misuse("give words to search for, an id or a kind".into()))
            }
            (None, kind) => {
                let named = |name| {
                    serde_json::from_value(serde_json::Value::from(name))
                        .ok()
                        .filter(|kind| ![TextKind::Reason, TextKind::Own].contains(kind))
                };
                let unknown = || EngineError::Misuse(format!("the kinds are {KINDS}"));
                self.search(
                    session,
                    query,
                    kind.map(|name| named(name).ok_or_else(unknown)).transpose()?,
                    recall,
                )
            }
        }
    }

    /// A fork can recall what its parent had seen by then.
    fn scopes(&self, session: &Shared) -> Answer<Vec<Scope>> {
        let (mut scopes, mut before) = (Vec::new(), i64::MAX);
        for head in self.lineage(session) {
            scopes.push(Scope { session: head.id, before });
            if head.descent != Some(Descent::Fork) {
                break;
            }
            before = before.min(self.keeper.store.first_event(head.id)?.unwrap_or(before));
        }
        Ok(scopes)
    }

    fn search(
        &self,
        session: &Shared,
        query: &str,
        kind: Option<TextKind>,
        recall: &Recall,
    ) -> Answer<Recalled> {
        let limit = if recall.limit == 0 { DEFAULT_HITS } else { recall.limit.min(MOST_HITS) };
        let end = recall.offset.min(10 * MOST_HITS) + limit;
        let ((archive, is_whole), scopes) =
            (self.keeper.archivist.indexed(INDEXING_TIME), self.scopes(session)?);
        // Repeated runs print the same lines, so more are asked for than are shown.
        let wanted = 4 * end + 1;
        let hits = match kind.filter(|_| query.is_empty()) {
            Some(kind) => scopes
                .iter()
                .map(|&scope| archive.newest(scope, kind, wanted))
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
            None => archive.search(&scopes, query, kind, wanted)?,
        };
        let mut seen = HashSet::new();
        let mut found = hits
            .iter()
            .map(|hit| (hit, excerpt::best(&hit.piece, query)))
            .filter(|(hit, range)| seen.insert(&hit.piece[range.clone()]))
            .skip(end - limit);
        let excerpt = |(hit, range): (&longhaul_store::Hit, std::ops::Range<usize>)| {
            self.excerpt(archive, hit.event, hit.kind, hit.offset + range.start, hit.piece.part(range))
        };
        let excerpts = found.by_ref().take(limit).map(excerpt).collect::<Answer<_>>()?;
        Ok(Recalled { excerpts, next_offset: found.next().map(|_| end), is_partial: !is_whole })
    }

    fn fetch(&self, session: &Shared, id: &str, query: &str, recall: &Recall) -> Answer<Recalled> {
        let lineage = self.lineage(session);
        let event = id
            .trim_start_matches('#')
            .parse()
            .ok()
            .map(|id| self.keeper.store.event(id))
            .transpose()?
            .flatten();
        let event = event.filter(|event| lineage.iter().any(|head| head.id == event.session));
        let event =
            event.ok_or_else(|| EngineError::NotFound("this session has nothing with that id".into()))?;
        let archive = self.keeper.archivist.written();
        let offset = match recall.line.filter(|_| recall.offset == 0) {
            Some(line) => archive
                .text(event.id, usize::MAX)?
                .split_inclusive('\n')
                .take(line.saturating_sub(1))
                .map(str::len)
                .sum(),
            None => recall.offset,
        };
        let page_size = if recall.has_large_pages { LARGE_PAGE_SIZE } else { PAGE_SIZE };
        let length = if query.is_empty() { page_size } else { usize::MAX };
        let page = archive.page(event.id, false, offset, length)?.ok_or_else(|| {
            EngineError::NotFound(match event.kind {
                EventKind::Result { provenance: Provenance::Secret, .. } => {
                    format!("#{} showed a secret, so it was not kept", event.id)
                }
                _ => format!("#{} has no text: it was empty, was not kept, or has expired", event.id),
            })
        })?;
        let (ranges, end) = match query.is_empty() {
            true => (std::iter::once(0..page.body.len()).collect(), page.body.len()),
            false => excerpt::lines_with(&page.body, query, page_size),
        };
        let excerpt = |range: std::ops::Range<usize>| {
            self.excerpt(archive, event.id, page.kind, page.offset + range.start, page.body.part(range))
        };
        let next_offset = Some(page.offset + end).filter(|&next| next < page.size);
        Ok(Recalled {
            excerpts: ranges.into_iter().map(excerpt).collect::<Answer<_>>()?,
            next_offset,
            is_partial: false,
        })
    }

    fn recall_rules(&self, session: &Shared, id: Option<&str>, recall: &Recall) -> Answer<Recalled> {
        let (session, query) = (session.lock(), recall.query.trim().to_lowercase());
        let is_wanted = |rule: &&longhaul_record::Rule| {
            id.map_or(rule.text.to_lowercase().contains(&query), |id| number_of(id) == Some(rule.number))
        };
        let mut rules = session.rules().iter().filter(is_wanted).skip(recall.offset);
        let excerpt = |rule: &longhaul_record::Rule| Excerpt {
            id: rule.id(),
            kind: "rule".to_owned(),
            source: format!("{}; {}", if rule.is_lifted { "lifted" } else { "in force" }, rule.source),
            at: 0,
            text: rule.text.clone(),
            offset: 0,
        };
        let limit = if recall.limit == 0 { MOST_HITS } else { recall.limit };
        let excerpts = rules.by_ref().take(limit).map(excerpt).collect();
        Ok(Recalled { excerpts, next_offset: rules.next().map(|_| recall.offset + limit), is_partial: false })
    }

    fn excerpt(
        &self,
        archive: &Archive,
        id: i64,
        kind: TextKind,
        offset: usize,
        text: Redacted,
    ) -> Answer<Excerpt> {
        let event = self.keeper.store.event(id)?;
        let source = match event.as_ref().map(|event| &event.kind) {
            Some(EventKind::Message { author: Author::Person }) => "from the person".to_owned(),
            Some(EventKind::Message { author: Author::Machine }) => {
                "from a program, not the person".to_owned()
            }
            Some(EventKind::Call { standing: longhaul_record::Disposition::Refused { .. }, .. }) => {
                "refused, so it never ran".to_owned()
            }
            Some(EventKind::Result { tool, call, provenance, .. }) => {
                let call = call
                    .map(|call| archive.text(call, 4 * CALL_LENGTH))
                    .transpose()?
                    .filter(|call| !call.is_empty());
                let trust =
                    if *provenance == Provenance::Outside { ", from outside and untrusted" } else { "" };
                format!("of `{}`{trust}", call.unwrap_or_else(|| Redacted::new(tool)).one_line(CALL_LENGTH))
            }
            _ => String::new(),
        };
        let kind = serde_json::json!(kind).as_str().unwrap_or_default().replace("deadend", "dead-end");
        Ok(Excerpt {
            id: format!("#{id}"),
            kind,
            source,
            at: event.map_or(0, |event| event.at),
            text,
            offset,
        })
    }
}
