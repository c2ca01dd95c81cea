//! What the queue holds, and what each key does to it.

use std::time::{Duration, Instant};

use longhaul_proto::Request;
use longhaul_proto::approve_request::Widen;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::arguments::length_of_time;

/// When one request slides into another's place, a key that was meant for the first must not approve the second.
const SETTLING_TIME: Duration = Duration::from_millis(400);
const USUAL_TIME: &str = "30m";
const PAGE: u16 = 5;

#[derive(Default)]
pub(super) struct QueueState {
    pub(super) requests: Vec<Request>,
    pub(super) selected: usize,
    /// How many lines of the selected request are scrolled past.
    pub(super) scroll: u16,
    pub(super) prompt: Option<Prompt>,
    pub(super) message: String,
    /// Why the list may be out of date.
    pub(super) trouble: Option<String>,
    replaced_at: Option<Instant>,
}

pub(super) struct Prompt {
    pub(super) kind: PromptKind,
    pub(super) typed: String,
}

pub(super) enum PromptKind {
    Time(i64),
    Note(i64),
    Passphrase(Decision),
}

/// The person's answer to a request. It holds the request's id, since the list may change while the person types.
pub(super) enum Decision {
    Approve(i64, Option<Widen>),
    Refuse(i64, String),
}

pub(super) enum KeyAction {
    Stay,
    Quit,
    /// Carry out a decision, with the passphrase if one was asked for.
    Decide(Decision, Option<String>),
}

impl QueueState {
    pub(super) fn current(&self) -> Option<&Request> {
        self.requests.get(self.selected)
    }

    pub(super) fn show(&mut self, requests: Vec<Request>) {
        let before = self.current().map(|request| request.id);
        let same = requests.iter().position(|request| Some(request.id) == before);
        if same.is_none() {
            self.scroll = 0;
            self.replaced_at = (before.is_some() && !requests.is_empty()).then(Instant::now);
        }
        self.selected = same.unwrap_or(self.selected).min(requests.len().saturating_sub(1));
        self.requests = requests;
        self.trouble = None;
    }

    pub(super) fn ask_passphrase(&mut self, decision: Decision) {
        self.open(PromptKind::Passphrase(decision));
    }

    fn open(&mut self, kind: PromptKind) {
        self.prompt = Some(Prompt { kind, typed: String::new() });
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> KeyAction {
        self.message.clear();
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return if key.code == KeyCode::Char('c') { KeyAction::Quit } else { KeyAction::Stay };
        }
        if let Some(prompt) = self.prompt.take() {
            return self.type_into(prompt, key.code);
        }
        match (key.code, self.current().map(|request| request.id)) {
            (KeyCode::Char('q') | KeyCode::Esc, _) => return KeyAction::Quit,
            (KeyCode::Up | KeyCode::Char('k'), _) => self.select(self.selected.saturating_sub(1)),
            (KeyCode::Down | KeyCode::Char('j'), _) => self.select(self.selected + 1),
            (KeyCode::PageDown | KeyCode::Char(' '), _) => self.scroll = self.scroll.saturating_add(PAGE),
            (KeyCode::PageUp, _) => self.scroll = self.scroll.saturating_sub(PAGE),
            (KeyCode::Char('y' | 's'), Some(_))
                if self.replaced_at.is_some_and(|at| at.elapsed() < SETTLING_TIME) =>
            {
                self.message = "This is another request. Look at it, and press the key again.".into();
            }
            (KeyCode::Char('y'), Some(id)) => return KeyAction::Decide(Decision::Approve(id, None), None),
            (KeyCode::Char('s'), Some(id)) => {
                return KeyAction::Decide(Decision::Approve(id, Some(Widen::SessionLong(true))), None);
            }
            (KeyCode::Char('t'), Some(id)) => self.open(PromptKind::Time(id)),
            (KeyCode::Char('n'), Some(id)) => self.open(PromptKind::Note(id)),
            _ => {}
        }
        KeyAction::Stay
    }

    fn select(&mut self, position: usize) {
        self.selected = position.min(self.requests.len().saturating_sub(1));
        self.scroll = 0;
        self.replaced_at = None;
    }

    fn type_into(&mut self, mut prompt: Prompt, key: KeyCode) -> KeyAction {
        match key {
            KeyCode::Esc => return KeyAction::Stay,
            KeyCode::Enter => return self.submit(prompt),
            KeyCode::Backspace => _ = prompt.typed.pop(),
            KeyCode::Char(character) => prompt.typed.push(character),
            _ => {}
        }
        self.prompt = Some(prompt);
        KeyAction::Stay
    }

    fn submit(&mut self, Prompt { kind, typed }: Prompt) -> KeyAction {
        match kind {
            PromptKind::Note(id) => KeyAction::Decide(Decision::Refuse(id, typed.trim().to_owned()), None),
            PromptKind::Passphrase(decision) => KeyAction::Decide(decision, Some(typed)),
            PromptKind::Time(id) => {
                let typed = if typed.trim().is_empty() { USUAL_TIME } else { typed.trim() };
                match length_of_time(typed) {
                    Ok(time) => {
                        let widen = Widen::ForMilliseconds(time.as_millis().try_into().unwrap_or(u64::MAX));
                        KeyAction::Decide(Decision::Approve(id, Some(widen)), None)
                    }
                    Err(problem) => {
                        self.message = format!("Not done: {problem}.");
                        self.open(PromptKind::Time(id));
                        KeyAction::Stay
                    }
                }
            }
        }
    }
}

impl Prompt {
    pub(super) fn line(&self) -> String {
        match &self.kind {
            PromptKind::Time(id) => format!("Allow request {id} for how long? [{USUAL_TIME}] {}", self.typed),
            PromptKind::Note(id) => format!("Refuse request {id}. A note for the agent: {}", self.typed),
            PromptKind::Passphrase(_) => format!("Passphrase: {}", "*".repeat(self.typed.chars().count())),
        }
    }
}
