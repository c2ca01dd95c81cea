//! `recall`, and the agent's tool `longhaul_recall`: searches a session's archive, or fetches one text in pages.

mod excerpt;

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use longhaul_record::{Author, Descent, Disposition, EventKind, Provenance, Redacted, Rule};
use longhaul_session::number_of;
use longhaul_store::{Hit, Scope, TextKind};

use super::caller::Whose;
use crate::engine::Engine;
use crate::error::{EngineError, Result};
use crate::services::sessions::SessionHandle;

const QUERY_LIMIT: usize = 4096;
const DEFAULT_HITS: usize = 8;
const MOST_HITS: usize = 100;
/// The bytes in one page of a text, for the agent and for the person.
const PAGE_SIZE: usize = 8_000;
const LARGE_PAGE_SIZE: usize = 1 << 20;
/// How many characters of a call are shown to say where an output came from.
const CALL_LENGTH: usize = 100;
/// A search waits this long for new text to be indexed.
const INDEXING_TIME: Duration = Duration::from_secs(5);
const KINDS: &str = "message, reply, command, output, summary, decision, dead-end, work, value, rule";

/// What to search for, or to fetch.
#[derive(Debug, Clone, Default)]
pub struct Recall {
    pub query: String,
    /// An event's number, or a rule's id. The query is then looked for in that text alone.
    pub id: Option<String>,
    /// The kind of text to search, such as "output".
    pub kind: Option<String>,
    /// Where a page starts, in bytes; or for a search, how many hits to pass over.
    pub offset: usize,
    /// Where a page starts, as a line counted from 1.
    pub line: Option<usize>,
    /// The most hits to return. 0 means the default.
    pub limit: usize,
    pub has_large_pages: bool,
}

/// What was found.
#[derive(Debug, Clone, Default)]
pub struct Recalled {
    pub excerpts: Vec<Excerpt>,
    /// The `offset` with which to ask for more, if there is more.
    pub next_offset: Option<usize>,
    /// Some new text had not been indexed yet, and so was not searched.
    pub is_partial: bool,
}

/// A part of one stored text.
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

/// Fetches the text with the given id, or else searches.
pub fn recall(engine: &Engine, whose: &Whose, recall: &Recall) -> Result<Recalled> {
    let session = &whose.session(engine)?;
    if recall.query.len() > QUERY_LIMIT {
        return Err(EngineError::Invalid(format!("a query is at most {QUERY_LIMIT} bytes")));
    }
    engine.transcripts.catch_up(session);
    engine.eraser.erase_new_secrets();
    let query = recall.query.trim();
    let is_id = query.strip_prefix('#').is_some_and(|number| number.parse::<i64>().is_ok());
    // "Dead ends" and "dead-end" are the same kind.
    let kind = recall.kind.as_ref().map(|kind| kind.trim().to_lowercase().replace(['-', '_', ' '], ""));
    match (recall.id.as_deref().map(str::trim), kind.as_deref().map(|kind| kind.trim_end_matches('s'))) {
        (Some(id), _) if id.starts_with(['r', 'R']) => Ok(find_rules(session, Some(id), recall)),
        (Some(id), _) => fetch(engine, session, id, query, recall),
        (None, Some("rule")) => Ok(find_rules(session, None, recall)),
        (None, Some(kind)) => search(engine, session, query, Some(kind_named(kind)?), recall),
        (None, None) if is_id => fetch(engine, session, query, "", recall),
        (None, None) if query.is_empty() => {
            Err(EngineError::Invalid("give words to search for, an id or a kind".into()))
        }
        (None, None) => search(engine, session, query, None, recall),
    }
}

fn kind_named(name: &str) -> Result<TextKind> {
    let kind = serde_json::from_value(name.into())
        .ok()
        .filter(|kind| ![TextKind::Reason, TextKind::Own].contains(kind));
    kind.ok_or_else(|| EngineError::Invalid(format!("the kinds are {KINDS}")))
}

/// The texts that a session can search: its own, and for a fork, what its parent had seen until the fork.
fn scopes_of(engine: &Engine, session: &SessionHandle) -> Result<Vec<Scope>> {
    let mut scopes = Vec::new();
    let mut before = i64::MAX;
    for head in engine.sessions.lineage(session) {
        scopes.push(Scope { session: head.id, before });
        if head.descent != Some(Descent::Fork) {
            break;
        }
        before = before.min(engine.storage.record().first_event(head.id)?.unwrap_or(before));
    }
    Ok(scopes)
}

/// With a kind and no query, it lists the newest texts of that kind.
fn search(
    engine: &Engine,
    session: &SessionHandle,
    query: &str,
    kind: Option<TextKind>,
    recall: &Recall,
) -> Result<Recalled> {
    let limit = if recall.limit == 0 { DEFAULT_HITS } else { recall.limit.min(MOST_HITS) };
    let end = recall.offset.min(10 * MOST_HITS) + limit;
    let (archive, is_all_indexed) = engine.storage.archive_queue.indexed(INDEXING_TIME);
    let scopes = scopes_of(engine, session)?;
    // Repeated runs print the same lines, which are shown once, so more hits are asked for than are shown.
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
    let mut found = (hits.iter().map(|hit| (hit, excerpt::best(&hit.piece, query))))
        .filter(|(hit, range)| seen.insert(&hit.piece[range.clone()]))
        .skip(end - limit);
    let excerpt = |(hit, range): (&Hit, Range<usize>)| {
        excerpt_of(engine, hit.event, hit.kind, hit.offset + range.start, hit.piece.part(range))
    };
    let excerpts = found.by_ref().take(limit).map(excerpt).collect::<Result<_>>()?;
    Ok(Recalled { excerpts, next_offset: found.next().map(|_| end), is_partial: !is_all_indexed })
}

/// One page of an event's text, or with a query, the lines of it that hold the query.
fn fetch(
    engine: &Engine,
    session: &SessionHandle,
    id: &str,
    query: &str,
    recall: &Recall,
) -> Result<Recalled> {
    let event = engine.sessions.event_in_lineage(session, id.trim_start_matches('#').parse().ok())?;
    let event = event.ok_or_else(|| EngineError::NotFound("this session has nothing with that id".into()))?;
    let archive = engine.storage.archive();
    let mut offset = recall.offset;
    if let Some(line) = recall.line.filter(|_| offset == 0) {
        let text = archive.text(event.id, usize::MAX)?;
        offset = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    }
    let page_size = if recall.has_large_pages { LARGE_PAGE_SIZE } else { PAGE_SIZE };
    let length = if query.is_empty() { page_size } else { usize::MAX };
    let Some(page) = archive.page(event.id, false, offset, length)? else {
        let why = match event.kind {
            EventKind::Result { provenance: Provenance::Secret, .. } => "showed a secret, so it was not kept",
            _ => "has no text: it was empty, was not kept, or has expired",
        };
        return Err(EngineError::NotFound(format!("#{} {why}", event.id)));
    };
    let (ranges, end) = match query {
        "" => (std::iter::once(0..page.body.len()).collect(), page.body.len()),
        _ => excerpt::lines_with(&page.body, query, page_size),
    };
    let excerpt = |range: Range<usize>| {
        excerpt_of(engine, event.id, page.kind, page.offset + range.start, page.body.part(range))
    };
    Ok(Recalled {
        excerpts: ranges.into_iter().map(excerpt).collect::<Result<_>>()?,
        next_offset: Some(page.offset + end).filter(|&next| next < page.size),
        is_partial: false,
    })
}

/// The rule with this id, or those whose words hold the query.
fn find_rules(session: &SessionHandle, id: Option<&str>, recall: &Recall) -> Recalled {
    let query = recall.query.trim().to_lowercase();
    let is_wanted = |rule: &&Rule| match id {
        Some(id) => number_of(id) == Some(rule.number),
        None => rule.text.to_lowercase().contains(&query),
    };
    let excerpt = |rule: &Rule| Excerpt {
        id: rule.id(),
        kind: "rule".to_owned(),
        source: format!("{}; {}", if rule.is_lifted { "lifted" } else { "in force" }, rule.source),
        at: 0,
        text: rule.text.clone(),
        offset: 0,
    };
    let limit = if recall.limit == 0 { MOST_HITS } else { recall.limit };
    let session = session.lock();
    let mut rules = session.rules.all().iter().filter(is_wanted).skip(recall.offset);
    let excerpts = rules.by_ref().take(limit).map(excerpt).collect();
    Recalled { excerpts, next_offset: rules.next().map(|_| recall.offset + limit), is_partial: false }
}

/// Labels a part of the text of the event `id` with where it came from, so that the agent knows how far to trust it.
fn excerpt_of(engine: &Engine, id: i64, kind: TextKind, offset: usize, text: Redacted) -> Result<Excerpt> {
    let event = engine.storage.record().event(id)?;
    let source = match event.as_ref().map(|event| &event.kind) {
        Some(EventKind::Message { author: Author::Person }) => "from the person".to_owned(),
        Some(EventKind::Message { author: Author::Machine }) => "from a program, not the person".to_owned(),
        Some(EventKind::Call { disposition: Disposition::Refused { .. }, .. }) => {
            "refused, so it never ran".to_owned()
        }
        Some(EventKind::Result { tool, call, provenance, .. }) => {
            let call = call.map(|call| engine.storage.archive().text(call, 4 * CALL_LENGTH)).transpose()?;
            let call = call.filter(|call| !call.is_empty()).unwrap_or_else(|| Redacted::new(tool));
            let trust = if *provenance == Provenance::Outside { ", from outside and untrusted" } else { "" };
            format!("of `{}`{trust}", call.one_line(CALL_LENGTH))
        }
        _ => String::new(),
    };
    let kind = serde_json::json!(kind).as_str().unwrap_or_default().replace("deadend", "dead-end");
    Ok(Excerpt { id: format!("#{id}"), kind, source, at: event.map_or(0, |event| event.at), text, offset })
}
