//! `approve` with no id: the requests of every session, live.

mod state;
mod view;

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use longhaul_connect::{CallError, Daemon};
use longhaul_proto::{ApproveRequest, RefuseRequest, Request};
use longhaul_system::Folders;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use state::{Decision, KeyAction, QueueState};

use crate::link::{Link, TIME_LIMIT};
use crate::{Ending, Outcome};

/// The ages on the screen are redrawn this often.
const TICK: Duration = Duration::from_secs(5);
const RETRY_TIME: Duration = Duration::from_secs(1);

enum QueueEvent {
    Requests(Vec<Request>),
    Trouble(String),
    Terminal(std::io::Result<Event>),
}

pub(crate) fn run(link: &Link) -> Outcome {
    let outcome = serve(link, &mut ratatui::try_init()?);
    _ = ratatui::try_restore();
    outcome
}

fn serve(link: &Link, terminal: &mut DefaultTerminal) -> Outcome {
    let (sender, events) = mpsc::channel();
    let folders = link.folders().clone();
    let keys = sender.clone();
    std::thread::spawn(move || while keys.send(QueueEvent::Terminal(event::read())).is_ok() {});
    std::thread::spawn(move || watch(folders, &sender));
    let mut state = QueueState::default();
    loop {
        terminal.draw(|frame| view::draw(frame, &mut state))?;
        match events.recv_timeout(TICK) {
            Ok(QueueEvent::Requests(requests)) => state.show(requests),
            Ok(QueueEvent::Trouble(trouble)) => state.trouble = Some(trouble),
            Ok(QueueEvent::Terminal(event)) => {
                let Some(key) = event?.as_key_event().filter(|key| key.kind == KeyEventKind::Press) else {
                    continue;
                };
                match state.press(key) {
                    KeyAction::Stay => {}
                    KeyAction::Quit => return Ok(Ending::Done),
                    KeyAction::Decide(decision, passphrase) => match carry_out(link, &decision, passphrase) {
                        Ok(done) => state.message = done,
                        Err(failure) if failure.wants_passphrase() => state.ask_passphrase(decision),
                        Err(failure) => state.message = format!("Not done: {failure}"),
                    },
                }
            }
            Err(_) => {}
        }
    }
}

/// Sends each new list of requests. It connects again after a restart or an upgrade of the daemon, and ends when the
/// screen is gone.
fn watch(folders: Folders, sender: &Sender<QueueEvent>) -> Option<()> {
    loop {
        let watched = Daemon::new(folders.clone())
            .watch_requests(TIME_LIMIT, |requests| sender.send(QueueEvent::Requests(requests)).is_ok());
        let trouble =
            watched.err().map_or("the daemon has stopped".to_owned(), |failure| failure.to_string());
        sender.send(QueueEvent::Trouble(trouble)).ok()?;
        std::thread::sleep(RETRY_TIME);
    }
}

fn carry_out(link: &Link, decision: &Decision, passphrase: Option<String>) -> Result<String, CallError> {
    if passphrase.is_some() {
        link.give_passphrase(passphrase)?;
    }
    match *decision {
        Decision::Approve(request, widen) => {
            link.daemon.call(TIME_LIMIT, async |mut client| {
                client.approve(ApproveRequest { request, widen }).await
            })?;
            Ok(format!("Approved request {request}. The agent is told at its next step."))
        }
        Decision::Refuse(request, ref note) => {
            link.daemon.call(TIME_LIMIT, async |mut client| {
                client.refuse(RefuseRequest { request, note: note.clone() }).await
            })?;
            Ok(format!("Refused request {request}. The agent is told at its next step."))
        }
    }
}
