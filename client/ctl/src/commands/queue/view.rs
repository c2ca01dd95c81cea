//! Draws the queue.

use longhaul_proto::Request;
use longhaul_record::text::visible;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Table, TableState};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::state::QueueState;
use crate::screen::{cell, counted, cut_to, folder, short_id, when};

const LABEL_WIDTH: usize = 10;
const FOLDER_WIDTH: u16 = 16;
const KEYS: &str = "y once   t for a time   s for the session   n refuse   ↑↓ select   q quit";
const SHORT_KEYS: &str = "y once  t time  s session  n no  q quit";
const PROMPT_KEYS: &str = "Enter confirm   Esc cancel";

fn coloured(colour: Color) -> Style {
    let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    if is_plain { Style::new() } else { Style::new().fg(colour) }
}

pub(super) fn draw(frame: &mut Frame, state: &mut QueueState) {
    let rows =
        u16::try_from(state.requests.len()).unwrap_or(u16::MAX).min(frame.area().height / 4).max(1) + 1;
    let [title, list, details, message, keys] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Length(rows),
        Constraint::Fill(1),
        Constraint::Length(2),
        Constraint::Length(1),
    ])
    .areas(frame.area());
    let heading = match (&state.trouble, state.requests.len()) {
        (Some(trouble), _) => format!("Longhaul: {}. Trying again.", visible(trouble)),
        (None, 0) => "Longhaul: no request is waiting. New ones appear here.".to_owned(),
        (None, count) => format!("Longhaul: {} waiting", counted(count, "request")),
    };
    frame.render_widget(heading.bold(), title);
    if state.current().is_some() {
        draw_list(frame, state, list);
        draw_details(frame, state, details);
    }
    let said = visible(&state.prompt.as_ref().map_or_else(|| state.message.clone(), |prompt| prompt.line()));
    let width = u16::try_from(said.width()).unwrap_or(u16::MAX);
    // A long note scrolls, so that its end stays in sight.
    let hidden = state.prompt.as_ref().map_or(0, |_| width.saturating_add(1).saturating_sub(message.width));
    frame.render_widget(
        Paragraph::new(said).scroll((0, hidden)).block(Block::new().borders(Borders::TOP)),
        message,
    );
    if state.prompt.is_some() {
        frame.set_cursor_position((width.saturating_sub(hidden), message.y + 1));
    }
    let help = match &state.prompt {
        Some(_) if state.message.starts_with("Not done") => &state.message,
        Some(_) => PROMPT_KEYS,
        None if usize::from(keys.width) < KEYS.width() => SHORT_KEYS,
        None => KEYS,
    };
    frame.render_widget(Span::styled(visible(help), coloured(Color::Cyan)), keys);
}

fn draw_list(frame: &mut Frame, state: &QueueState, area: Rect) {
    let id_width =
        state.requests.iter().map(|request| request.id.to_string().len()).max().unwrap_or(0).max(2) as u16;
    // In a narrow pane the call matters most.
    let fixed = if area.width < 70 {
        [id_width, 0, 0, 0]
    } else {
        [id_width, 7, 11, FOLDER_WIDTH.max(area.width / 6)]
    };
    let call_width = area.width.saturating_sub(fixed.iter().map(|width| width + 2).sum::<u16>() + 2);
    let row = |request: &Request| {
        let (place, call) = (
            cut_to(&folder(&request.cwd), fixed[3].into()),
            cut_to(&cell(&request.call, 400), call_width.into()),
        );
        Row::new([request.id.to_string(), when(request.created_at), request.host.clone(), place, call])
    };
    let table = Table::new(
        state.requests.iter().map(row),
        fixed.map(Constraint::Length).into_iter().chain([Constraint::Fill(1)]),
    )
    .header(Row::new(["ID", "MADE", "HOST", "FOLDER", "CALL"]).dim())
    .column_spacing(2)
    .highlight_symbol("> ")
    .row_highlight_style(Style::new().reversed());
    frame.render_stateful_widget(table, area, &mut TableState::new().with_selected(state.selected));
}

/// What is at stake comes first, so that a long call cannot push it off the screen.
fn draw_details(frame: &mut Frame, state: &mut QueueState, area: Rect) {
    let Some(request) = state.current() else { return };
    let taints: Vec<_> =
        request.taint_causes.iter().map(|taint| format!("{}: {}", taint.kind, taint.cause)).collect();
    let session = format!("{} ({}), in {}", short_id(&request.session), request.host, folder(&request.cwd));
    let fields = [
        ("At stake", request.reason.clone(), coloured(Color::Yellow)),
        (
            "Taint",
            if taints.is_empty() { "none".to_owned() } else { taints.join("\n") },
            if taints.is_empty() { Style::new() } else { coloured(Color::Red) },
        ),
        ("Session", session, Style::new()),
        ("Call", request.call.clone(), Style::new().bold()),
    ];
    let mut lines = Vec::new();
    for (label, text, style) in fields {
        let rows = text
            .split('\n')
            .flat_map(|line| wrapped(&visible(line), usize::from(area.width).saturating_sub(LABEL_WIDTH)));
        // The text never reaches the labels' column, so it cannot pass for one of them.
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        lines.extend(labels.zip(rows).map(|(label, row)| {
            Line::from(vec![format!("{label:LABEL_WIDTH$}").dim(), Span::styled(row, style)])
        }));
    }
    let title = format!(
        "Request {} ({}), tried {} ",
        request.id,
        request.verdict,
        counted(request.attempts as usize, "time")
    );
    let overflow =
        u16::try_from(lines.len()).unwrap_or(u16::MAX).saturating_sub(area.height.saturating_sub(1));
    state.scroll = state.scroll.min(overflow);
    let more = match overflow - state.scroll {
        0 => String::new(),
        below => format!(" {} below: PgDn", counted(below.into(), "more line")),
    };
    let block = Block::new()
        .borders(Borders::TOP)
        .title(title)
        .title(Line::styled(more, coloured(Color::Red)).right_aligned());
    frame.render_widget(Paragraph::new(lines).scroll((state.scroll, 0)).block(block), area);
}

/// Breaks after a space where it can, and drops no character.
fn wrapped(text: &str, width: usize) -> Vec<String> {
    let (mut rows, mut rest) = (Vec::new(), text);
    loop {
        let mut used = 0;
        let overflows = |(at, character): &(usize, char)| {
            used += character.width().unwrap_or(0);
            used > width && *at > 0
        };
        let Some((end, _)) = rest.char_indices().find(overflows) else { break };
        let (row, after) = rest.split_at(rest[..end].rfind(' ').map_or(end, |space| space + 1));
        rows.push(row.to_owned());
        rest = after;
    }
    rows.push(rest.to_owned());
    rows
}
