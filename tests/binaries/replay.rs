//! `replay` of sessions that were recorded on other machines.

use serde_json::{Value, json};

use crate::rig::Rig;

impl Rig {
    /// The calls of the transcript that would have been stopped.
    fn stopped_in(&self, entries: &[Value]) -> Vec<String> {
        let text: String = entries.iter().map(|entry| format!("{entry}\n")).collect();
        self.scene.write("../recorded.jsonl", &text);
        let replayed = self.json(&["replay", "../recorded.jsonl"]);
        let stops = replayed["stopped"].as_array().unwrap();
        stops.iter().map(|stop| stop["call"].as_str().unwrap().to_owned()).collect()
    }
}

fn claude_call(cwd: &str, branch: &str, tool: &str, input: Value) -> Value {
    let call = json!({"type": "tool_use", "id": input.to_string(), "name": tool, "input": input});
    json!({"type": "assistant", "sessionId": "r", "cwd": cwd, "gitBranch": branch, "message": {"content": [call]}})
}

fn codex_session(cwd: &str, branch: &str, prompt: &str, commands: &[&str]) -> Vec<Value> {
    let said =
        json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]});
    let mut entries = vec![
        json!({"type": "session_meta", "payload": {"id": "r", "cwd": cwd, "git": {"branch": branch}}}),
        json!({"type": "response_item", "payload": said}),
    ];
    for command in commands {
        let arguments = json!({"cmd": command}).to_string();
        let call = json!({"type": "function_call", "name": "exec_command", "call_id": command, "arguments": arguments});
        entries.push(json!({"type": "turn_context", "payload": {"cwd": cwd}}));
        entries.push(json!({"type": "response_item", "payload": call}));
    }
    entries
}

#[test]
fn a_folder_of_any_spelling_gets_the_verdicts_of_a_plain_one() {
    let rig = Rig::new();
    let commands = ["ls src", "echo x >> notes.txt", "git reset --hard", "rm -rf ~"];
    let folders =
        ["", ".", "shop", "../shop", "~/shop", r"C:\Users\ann\shop", "d:/work/shop", r"\\nas\ann\shop"];
    for cwd in ["/home/ann/shop"].into_iter().chain(folders) {
        let claude = commands.map(|command| claude_call(cwd, "main", "Bash", json!({"command": command})));
        assert_eq!(rig.stopped_in(&claude), commands[2..], "{cwd}");
        assert_eq!(rig.stopped_in(&codex_session(cwd, "main", "Go on.", &commands)), commands[2..], "{cwd}");
    }
}

#[test]
fn a_file_tools_windows_path_is_placed_like_its_folder() {
    let read = |path: &str| claude_call(r"C:\Users\ann\shop", "main", "Read", json!({"file_path": path}));
    let stopped =
        Rig::new().stopped_in(&[read(r"C:\Users\ann\shop\src\a.rs"), read(r"C:\Users\ann\.ssh\id_rsa")]);
    assert!(matches!(&stopped[..], [call] if call.contains("id_rsa")), "{stopped:?}");
}

#[test]
fn without_the_project_the_branch_is_the_one_that_the_transcript_names() {
    let (rig, cwd, rule) = (Rig::new(), "/home/ann/elsewhere", "Never commit to main.");
    let typed = json!({"type": "user", "sessionId": "r", "cwd": cwd, "origin": {"kind": "human"}, "message": {"role": "user", "content": rule}});
    let commit = |branch: &str| {
        claude_call(cwd, branch, "Bash", json!({"command": format!("git commit -m {branch}")}))
    };
    assert_eq!(rig.stopped_in(&[typed, commit("topic"), commit("main")]), ["git commit -m main"]);
    for (branch, stops) in [("topic", 0), ("main", 1)] {
        assert_eq!(
            rig.stopped_in(&codex_session(cwd, branch, rule, &["git commit -m x"])).len(),
            stops,
            "{branch}"
        );
    }
}

#[test]
fn a_projects_own_level_counts_and_a_broken_project_file_stops_no_replay() {
    let rig = Rig::new();
    let cwd = rig.scene.project.to_str().unwrap();
    let entries = [claude_call(cwd, "main", "Bash", json!({"command": "echo x >> clean.txt"}))];
    rig.scene.write(".longhaul.toml", "level = \"read-only\"\n");
    assert_eq!(rig.stopped_in(&entries), ["echo x >> clean.txt"]);
    rig.scene.write(".longhaul.toml", "level = \n");
    assert_eq!(rig.stopped_in(&entries), [""; 0]);
    assert!(rig.ctl(&["replay", "../recorded.jsonl"]).stderr.contains("without the project's settings"));
}
