//! A server that follows a script, in the form of whichever API it is asked by.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;

use longhaul_model::Settings;
use parking_lot::Mutex;
use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) enum Reply {
    Text(String),
    /// Stopped by the token limit.
    CutOff,
    /// Valid JSON beside a tool call.
    ToolCall,
    /// A status, header lines and a body.
    Http(u16, String, String),
    /// These bytes, and then the connection closes.
    Bytes(&'static str),
    /// These bytes, and then silence until the client gives up.
    Stall(&'static str),
    /// A body without end.
    Flood,
}

impl Reply {
    pub(crate) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn status(status: u16, body: &str) -> Self {
        Self::Http(status, "Retry-After: 0\r\n".into(), body.into())
    }
}

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) path: String,
    headers: Vec<(String, String)>,
    pub(crate) body: Value,
}

impl Request {
    pub(crate) fn header(&self, name: &str) -> Vec<&str> {
        self.headers.iter().filter(|(own, _)| own == name).map(|(_, value)| &**value).collect()
    }

    pub(crate) fn turns(&self) -> Vec<&str> {
        let turns = self.body["messages"].as_array().unwrap().iter().filter(|turn| turn["role"] != "system");
        turns.map(|turn| turn["content"].as_str().unwrap()).collect()
    }

    pub(crate) fn last_turn(&self) -> &str {
        self.turns().pop().unwrap()
    }
}

pub(crate) struct Server {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// The last reply is repeated. The port is bound before this returns.
    pub(crate) fn start(script: impl Into<Vec<Reply>>) -> Self {
        let (script, listener) = (script.into(), TcpListener::bind("127.0.0.1:0").unwrap());
        let server = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for (turn, mut stream) in listener.incoming().flatten().enumerate() {
                let Some(request) = read(&stream) else { continue };
                let is_anthropic = request.path.ends_with("/messages");
                requests.lock().push(request);
                // A client may hang up on a reply that it does not want.
                let _ = write(&mut stream, &script[turn.min(script.len() - 1)], is_anthropic);
            }
        });
        server
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    pub(crate) fn settings(&self, api: &str, more: &str) -> Settings {
        crate::settings(&format!("url = '{}'\napi = '{api}'\nname = 'small'\n{more}", self.url()))
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let request = Request { path: head.first()?.split(' ').nth(1)?.into(), headers, body: Value::Null };
    let length = request.header("content-length").first().map_or(0, |length| length.parse().unwrap());
    Some(Request { body: serde_json::from_reader(reader.take(length)).unwrap_or_default(), ..request })
}

fn write(stream: &mut TcpStream, reply: &Reply, is_anthropic: bool) -> std::io::Result<()> {
    let text = r#"{"narrative": "Looks whole."}"#;
    let body = match (reply, is_anthropic) {
        (Reply::Text(text), false) => {
            json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})
        }
        (Reply::Text(text), true) => json!({"content": [
            {"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}], "stop_reason": "end_turn"}),
        (Reply::CutOff, false) => {
            json!({"choices": [{"message": {"content": text}, "finish_reason": "length"}]})
        }
        (Reply::CutOff, true) => {
            json!({"content": [{"type": "text", "text": text}], "stop_reason": "max_tokens"})
        }
        (Reply::ToolCall, false) => {
            json!({"choices": [{"message": {"content": text, "tool_calls": [{"id": "1"}]}}]})
        }
        (Reply::ToolCall, true) => json!({"content": [{"type": "text", "text": text}, {"type": "tool_use"}]}),
        (Reply::Http(status, headers, body), _) => {
            return write!(
                stream,
                "HTTP/1.1 {status} X\r\n{headers}Content-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
        (Reply::Bytes(bytes), _) => return stream.write_all(bytes.as_bytes()),
        (Reply::Stall(bytes), _) => {
            stream.write_all(bytes.as_bytes())?;
            return stream.read_to_end(&mut Vec::new()).map(drop);
        }
        (Reply::Flood, _) => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
            return std::io::copy(&mut std::io::repeat(b' '), stream).map(drop);
        }
    };
    write(stream, &Reply::Http(200, String::new(), body.to_string()), is_anthropic)
}
