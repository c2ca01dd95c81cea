//! `recall`

use std::io::{IsTerminal, Write};

use longhaul_proto::recall_request::Of;
use longhaul_proto::{Excerpt, RecallRequest, Recalled};
use longhaul_record::text::{visible, without_colours};
use serde_json::json;

use crate::arguments::Recall;
use crate::link::{Link, selector};
use crate::screen::timestamp;
use crate::{Ending, Misuse, Outcome};

pub(crate) fn recall(link: &Link, asked: Recall) -> Outcome {
    let Recall { query, id, kind, offset, line, raw, limit, session } = asked;
    let of = Some(Of::Session(selector(session.id)?));
    let request = RecallRequest {
        of,
        query: query.join(" "),
        id,
        kind,
        offset,
        limit: limit.unwrap_or_default(),
        line,
        large_pages: raw,
    };
    if raw {
        return write_whole(link, request);
    }
    let recalled = link.call(async |mut client| client.recall(request.clone()).await)?;
    let excerpt = |Excerpt { id, kind, source, at, text, offset }: &Excerpt| json!({ "id": id, "kind": kind, "source": source, "at": (*at > 0).then(|| timestamp(*at)), "text": text, "offset": offset });
    let results: Vec<_> = recalled.excerpts.iter().map(excerpt).collect();
    link.show(
        json!({ "results": results, "next_offset": recalled.next_offset, "partial": recalled.partial }),
        &text_of(&recalled),
    )
}

fn write_whole(link: &Link, mut request: RecallRequest) -> Outcome {
    let mut stdout = std::io::stdout().lock();
    if stdout.is_terminal() {
        return Err(Misuse("--raw keeps control characters, so send it to a file or a pipe".into()).into());
    }
    loop {
        let page = link.call(async |mut client| client.recall(request.clone()).await)?;
        page.excerpts.iter().try_for_each(|excerpt| stdout.write_all(excerpt.text.as_bytes()))?;
        let Some(offset) = page.next_offset else { return Ok(stdout.flush().map(|()| Ending::Done)?) };
        (request.offset, request.line) = (offset, None);
    }
}

/// Each recorded line stands behind a bar, so that none can pass for a heading or for our own words.
pub(super) fn text_of(recalled: &Recalled) -> String {
    let mut text = String::new();
    for Excerpt { id, kind, source, text: body, offset, .. } in &recalled.excerpts {
        let place = if *offset > 0 { format!(", at offset {offset}") } else { String::new() };
        text += &format!("{}{place}\n", visible(format!("{id} {kind} {source}").trim_end()));
        let shown = |line: &str| format!("| {}\n", crate::screen::code(line));
        text.extend(without_colours(body).lines().map(shown));
    }
    if recalled.excerpts.is_empty() {
        text += "Nothing was found.\n";
    }
    if let Some(offset) = recalled.next_offset {
        text += &format!("There is more: ask again with the offset {offset}.\n");
    }
    if recalled.partial {
        text += "The newest text is still being indexed, and was not all searched.\n";
    }
    text
}
