//! The port as its callers see it, against scripted servers on loopback.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod conversation;
mod receipts;
mod routing;
mod server;
mod transport;
mod verification;

use std::path::Path;

use longhaul_model::{
    ChatMessage, Diff, Entry, Failure, Mode, Model, ModelPort, SessionOrigin, Settings, Span, Speaker,
};
use longhaul_record::Redacted;
use server::{Reply, Server};

const APIS: [&str; 2] = ["openai", "anthropic"];

fn origin() -> SessionOrigin<'static> {
    SessionOrigin { host: "codex", provider: None, folders: &[], home: Path::new("/nonexistent") }
}

fn settings(text: &str) -> Settings {
    toml::from_str(text).unwrap()
}

fn token() -> String {
    ["ghp", "Zx81Kq0TnV4bLr7YwE2uJm5HcA9sDf3GiO6p"].join("_")
}

fn complete(port: &ModelPort, settings: &Settings, origin: &SessionOrigin) -> Result<String, Failure> {
    port.open(settings, origin)?.complete("Be brief.", &[ChatMessage::user("Hello there")], 100)
}

fn span(entries: &[(Speaker, &str)]) -> Span {
    let entry = |(id, &(speaker, text))| Entry { id, speaker, text: Redacted::new(text) };
    Span { entries: (1..).zip(entries).map(entry).collect(), ..Span::default() }
}

fn propose_to(server: &Server, api: &str, span: &Span, mode: Mode) -> Result<Diff, Failure> {
    let (port, settings) = (ModelPort::default(), server.settings(api, ""));
    let line = port.open(&settings, &origin())?;
    longhaul_model::propose(&line, span, mode, &|value| value.contains(|c: char| c.is_ascii_digit()))
}

fn says(answer: serde_json::Value) -> Reply {
    Reply::Text(answer.to_string())
}
