//! `approve` with no id: the requests of every session, live.

mod board;
mod view;

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use board::{Board, Decision, Step};
use longhaul_connect::{Daemon, Failure};
use longhaul_proto::{ApproveRequest, RefuseRequest, Request};
use longhaul_system::Folders;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyEventKind};

use crate::link::{Link, TIME_LIMIT};
use crate::{Ending, Outcome};

/// The ages on the screen are redrawn this often.
const TICK: Duration = Duration::from_secs(5);
const RETRY_TIME: Duration = Duration::from_secs(1);

enum News {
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
    let ((sender, news), folders) = (mpsc::channel(), link.folders().clone());
    let keys = sender.clone();
    std::thread::spawn(move || while keys.send(News::Terminal(event::read())).is_ok() {});
    std::thread::spawn(move || watch(folders, &sender));
    let mut board = Board::default();
    loop {
        terminal.draw(|frame| view::draw(frame, &mut board))?;
        match news.recv_timeout(TICK) {
            Ok(News::Requests(requests)) => board.show(requests),
            Ok(News::Trouble(trouble)) => board.trouble = Some(trouble),
            Ok(News::Terminal(event)) => {
                let Some(key) = event?.as_key_event().filter(|key| key.kind == KeyEventKind::Press) else {
                    continue;
                };
                match board.press(key) {
                    Step::Stay => {}
                    Step::Quit => return Ok(Ending::Done),
                    Step::Decide(decision, passphrase) => match carry_out(link, &decision, passphrase) {
                        Ok(done) => board.message = done,
                        Err(failure) if failure.wants_passphrase() => board.ask_passphrase(decision),
                        Err(failure) => board.message = format!("Not done: {failure}"),
                    },
                }
            }
            Err(_) => {}
        }
    }
}

/// Outlives a restart or an upgrade of the daemon.
fn watch(folders: Folders, sender: &Sender<News>) -> Option<()> {
    loop {
        let watched = Daemon::new(folders.clone())
            .watch_requests(TIME_LIMIT, |requests| sender.send(News::Requests(requests)).is_ok());
        sender
            .send(News::Trouble(
                watched.err().map_or("the daemon has stopped".to_owned(), |failure| failure.to_string()),
            ))
            .ok()?;
        std::thread::sleep(RETRY_TIME);
    }
}

fn carry_out(link: &Link, decision: &Decision, passphrase: Option<String>) -> Result<String, Failure> {
    if passphrase.is_some() {
        link.give_passphrase(passphrase)?;
    }
    match *decision {
        Decision::Approve(request, widen) => {
            link.daemon.call(TIME_LIMIT, async |mut client| {
                client.approve(ApproveRequest { request, widen }).await
            })?;
            Ok(format!("Approved request {request}. The agent hears of it at its next step."))
        }
        Decision::Refuse(request, ref note) => {
            link.daemon.call(TIME_LIMIT, async |mut client| {
                client.refuse(RefuseRequest { request, note: note.clone() }).await
            })?;
            Ok(format!("Refused request {request}. The agent hears of it at its next step."))
        }
    }
}
