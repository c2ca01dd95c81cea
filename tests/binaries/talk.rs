//! A conversation in the session `s`, as its host would report it and write it down.

use std::io::Write;

use serde_json::{Value, json};

use crate::rig::{CTL, Ran, Rig};

pub(crate) const TYPED: &str = r#"{"origin": {"kind": "human"}, "promptSource": "typed"}"#;
pub(crate) const SCHEDULED: &str = r#"{"isMeta": true, "promptSource": "system", "turnOrigin": "scheduled"}"#;

impl Rig {
    pub(crate) fn append(&self, session: &str, bytes: impl AsRef<[u8]>) {
        let file = self.scene.home.join(format!("{session}.jsonl"));
        std::fs::File::options()
            .create(true)
            .append(true)
            .open(file)
            .unwrap()
            .write_all(bytes.as_ref())
            .unwrap();
    }

    /// The hook comes first and the transcript's entry after it, as with the real host.
    pub(crate) fn prompt(&self, session: &str, text: &str, marks: Option<&str>) -> Ran {
        let file = self.scene.home.join(format!("{session}.jsonl"));
        let id = format!("prompt-{}-{}", file.metadata().map_or(0, |found| found.len()), text.len());
        let ran = self.event(session, "UserPromptSubmit", json!({"prompt": text, "prompt_id": id}));
        if let Some(marks) = marks {
            let mut entry: Value = serde_json::from_str(marks).unwrap();
            (entry["type"], entry["promptId"], entry["message"]) =
                (json!("user"), json!(id), json!({"role": "user", "content": text}));
            self.append(session, format!("{entry}\n"));
        }
        ran
    }

    pub(crate) fn types(&self, text: &str) -> Ran {
        self.prompt("s", text, Some(TYPED))
    }

    /// Reports the end of a call that was proposed.
    pub(crate) fn ends(&self, call: &Value, exit_code: i32, output: &str) -> Ran {
        let mut result = call.clone();
        (result["hook_event_name"], result[if exit_code == 0 { "tool_response" } else { "error" }]) =
            match exit_code {
                0 => (json!("PostToolUse"), json!({"stdout": output, "stderr": ""})),
                _ => (json!("PostToolUseFailure"), json!(format!("Exit code {exit_code}\n{output}"))),
            };
        self.hook(&result)
    }

    pub(crate) fn ran(&self, command: &str, exit_code: i32, output: &str) -> Ran {
        let call = self.shell_call("s", command);
        self.hook(&call);
        self.ends(&call, exit_code, output)
    }

    pub(crate) fn replies(&self, text: &str) -> Ran {
        self.event("s", "Stop", json!({"last_assistant_message": text}))
    }

    /// Returns what the agent is given.
    pub(crate) fn compacts(&self) -> String {
        self.event("s", "PreCompact", json!({"trigger": "auto"}));
        let state = self.event("s", "SessionStart", json!({"source": "compact"})).context();
        self.event("s", "PostCompact", json!({"compact_summary": "A summary."}));
        state
    }

    pub(crate) fn state(&self, session: &str) -> String {
        self.json(&["state", "--session", session])["state"].as_str().unwrap().to_owned()
    }

    /// The state's first line that holds `words`.
    pub(crate) fn state_line(&self, words: &str) -> String {
        let state = self.state("s");
        state
            .lines()
            .find(|line| line.contains(words))
            .unwrap_or_else(|| panic!("{words} is not in {state}"))
            .to_owned()
    }

    pub(crate) fn ask_tool_server(&self, method: &str, parameters: Value) -> Value {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let mut server = self.command(CTL).arg("mcp").env("CLAUDE_CODE_SESSION_ID", "stale").spawn().unwrap();
        for message in [
            json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": parameters}),
        ] {
            writeln!(server.stdin.as_mut().unwrap(), "{message}").unwrap();
        }
        let answer = std::io::BufRead::lines(std::io::BufReader::new(server.stdout.take().unwrap()))
            .nth(1)
            .unwrap()
            .unwrap();
        server.wait_with_output().unwrap();
        serde_json::from_str::<Value>(&answer).unwrap()["result"].take()
    }

    pub(crate) fn tool(&self, name: &str, arguments: Value) -> String {
        self.answer_of_tool(&self.call("s", &format!("mcp__longhaul__{name}"), arguments))
    }

    pub(crate) fn answer_of_tool(&self, call: &Value) -> String {
        self.hook(call);
        let (name, arguments) =
            (call["tool_name"].as_str().unwrap().trim_start_matches("mcp__longhaul__"), &call["tool_input"]);
        let meta = json!({"claudecode/toolUseId": call["tool_use_id"]});
        let answer =
            self.ask_tool_server("tools/call", json!({"name": name, "arguments": arguments, "_meta": meta}));
        answer["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// The files under Longhaul's folder that hold `text`, in any letter case.
    pub(crate) fn files_holding(&self, text: &str) -> Vec<String> {
        let listed = crate::rig::run(self.command("find").arg(&self.folder).args(["-type", "f"]), b"").stdout;
        assert!(
            listed.contains("longhaul.db")
                && listed.contains("archive.db")
                && listed.contains("longhauld.log")
        );
        let holds = |file: &&str| {
            String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default())
                .to_lowercase()
                .contains(&text.to_lowercase())
        };
        listed.lines().filter(holds).map(str::to_owned).collect()
    }
}
