//! Sessions that began without us, missed events, forked, or went back.

use serde_json::{Value, json};

use crate::rig::Rig;

enum Step {
    Prompt(&'static str),
    Call(&'static str, i32, &'static str),
    Reply(&'static str),
    Compaction,
}
use Step::{Call, Compaction, Prompt, Reply};

const STORY: [Step; 12] = [
    Prompt("Add retries to the uploader. Never push to main. Never use sudo."),
    Call("./serve", 0, "listening on port 48213"),
    Call("curl localhost:48213 > reply.json", 0, ""),
    Reply("The server answers."),
    Prompt("lift rule R2"),
    Call("./migrate", 2, "error: no table named uploads"),
    Compaction,
    Call("curl https://example.org/guide", 0, "a page"),
    Call("./migrate", 2, "error: no table named uploads"),
    Reply("The migration fails."),
    Prompt("Then create the table first."),
    Call("touch schema.sql", 0, ""),
];

impl Rig {
    /// Writes a step to the transcript, and if it is `hooked` reports it in the host's order.
    fn play(&self, session: &str, number: usize, step: &Step, hooked: bool) {
        let hook = |event, fields| _ = hooked.then(|| self.event(session, event, fields));
        let write = |kind: &str, content: Value, mut entry: Value| {
            (entry["type"], entry["cwd"], entry["sessionId"]) =
                (json!(kind), json!(self.scene.project), json!(session));
            entry["message"]["content"] = content;
            self.append(session, format!("{entry}\n"));
        };
        let id = format!("id-{number}");
        match *step {
            Prompt(text) => {
                hook("UserPromptSubmit", json!({"prompt": text, "prompt_id": id}));
                write(
                    "user",
                    json!(text),
                    json!({"promptId": id, "parentUuid": format!("after-{}", number % 100)}),
                );
            }
            Call(command, exit_code, output) => {
                write(
                    "assistant",
                    json!([{"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}]),
                    json!({}),
                );
                let call =
                    json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id});
                hook("PreToolUse", call.clone());
                _ = hooked.then(|| self.ends(&self.payload(session, "", call), exit_code, output));
                let content = if exit_code == 0 {
                    output.to_owned()
                } else {
                    format!("Exit code {exit_code}\n{output}")
                };
                write(
                    "user",
                    json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": exit_code != 0}]),
                    json!({}),
                );
            }
            Reply(text) => {
                write("assistant", json!(text), json!({"message": {"stop_reason": "end_turn"}}));
                hook("Stop", json!({"last_assistant_message": text}));
            }
            Compaction => {
                hook("PreCompact", json!({}));
                hook("SessionStart", json!({"source": "compact"}));
                hook("PostCompact", json!({"compact_summary": "So far."}));
                write("user", json!("So far."), json!({"isCompactSummary": true}));
            }
        }
    }

    /// Event ids differ between sessions.
    fn state_without_ids(&self, session: &str) -> String {
        self.state(session).split('#').map(|part| part.trim_start_matches(char::is_numeric)).collect()
    }
}

#[test]
fn a_session_has_the_same_state_whichever_of_its_events_were_missed() {
    let rig = Rig::new();
    let ways = [
        ("live", "HHHHHHHHHHHH"),
        ("joined", "...........H"),
        ("gaps", "H.H.H.H.H.H."),
        ("others", ".HH.HH.HH.HH"),
    ];
    for (session, hooked) in ways {
        for (number, step) in STORY.iter().enumerate() {
            rig.play(session, number, step, hooked.as_bytes()[number] == b'H');
            if session == "gaps" && number % 4 == 0 && number > 0 {
                rig.ctl(&["daemon", "restart"]);
            }
        }
        assert_eq!(rig.state_without_ids(session), rig.state_without_ids("live"), "{session}");
        assert_eq!(rig.bash(session, "git push origin main").decision(), "deny");
        assert_eq!(rig.bash(session, "sudo ls").decision(), "pass");
        assert_eq!(rig.session(session)["taint"], json!(["untrusted"]));
        assert!(rig.ctl(&["recall", "--session", session, "listening"]).stdout.contains("48213"));
        rig.ctl(&["refuse", &rig.last_request()]);
        if session == "live" {
            let state = rig.state("live");
            assert!(
                ["port 48213", "seen 2 times", "after compaction 1", "reply.json"]
                    .iter()
                    .all(|part| state.contains(part)),
                "{state}"
            );
        }
    }
}

#[test]
fn a_permit_in_the_past_permits_nothing_now() {
    let rig = Rig::new();
    rig.play("s", 0, &Prompt("Never push to main."), false);
    rig.play("s", 1, &Prompt("Go ahead and push to main."), false);
    rig.play("s", 2, &Call("git push origin main", 0, ""), false);
    assert_eq!(rig.bash("s", "git push origin main").decision(), "deny");
}

#[test]
fn a_fork_and_a_rewind_get_the_state_of_their_own_branch() {
    let rig = Rig::new();
    STORY.iter().enumerate().for_each(|(number, step)| rig.play("s", number, step, true));
    rig.append(
        "fork",
        format!("{}\n", json!({"type": "system", "sessionId": "fork", "forkedFrom": {"sessionId": "s"}})),
    );
    STORY[..4].iter().enumerate().for_each(|(number, step)| rig.play("fork", number, step, false));
    rig.event("fork", "SessionStart", json!({"source": "fork"}));
    rig.play("fork", 50, &Prompt("Try it with a queue instead."), true);
    // It follows the same entry as step 4 did.
    rig.play("s", 104, &Prompt("Try it with a queue instead."), true);

    for session in ["fork", "s"] {
        let state = rig.state(session);
        assert!(
            ["port 48213", "reply.json", "with a queue", "Never push to main."]
                .iter()
                .all(|part| state.contains(part)),
            "{state}"
        );
        assert!(
            ["migrat", "schema.sql", "create the table", "run 2 times"]
                .iter()
                .all(|part| !state.contains(part)),
            "{state}"
        );
    }
    assert!(rig.ctl(&["recall", "--session", "fork", "listening"]).stdout.contains("48213"));
}

#[test]
fn what_cannot_be_read_is_skipped_and_counted() {
    let rig = Rig::new();
    rig.append(
        "s",
        "\u{feff}\r\n{broken\n[]\n{\"type\": \"user\", \"message\": 7}\n{\"type\": \"user\", \"n\": 1e999}\n",
    );
    rig.append("s", b"\xff\xfe\0\n");
    rig.append("s", format!("{}\n{}\n", "[".repeat(100_000), "x".repeat((32 << 20) + 1)));
    for (own, parent) in [("a", "b"), ("b", "a"), ("c", "c")] {
        let entry = json!({"type": "user", "uuid": own, "parentUuid": parent, "timestamp": 1e300, "cwd": rig.scene.project, "message": {"content": format!("Never edit {own}x/.")}});
        rig.append("s", format!("{entry}\r\n"));
    }
    rig.append("s", "{\"type\": \"user\", \"message\": {\"content\": \"Never use");
    assert_eq!(rig.bash("s", "touch cx/file").decision(), "deny");
    rig.append("s", " sudo.\"}}\n");
    assert_eq!(
        rig.bash("s", "sudo ls").decision(),
        "deny",
        "a line that was half written is read when it is whole"
    );
    assert_eq!(rig.json(&["report"])["counts"]["transcript-lines-skipped"], 7);
    let replayed = rig.json(&["replay", rig.scene.home.join("s.jsonl").to_str().unwrap()]);
    assert_eq!((&replayed["skipped_lines"], replayed["rules"].as_array().unwrap().len()), (&json!(7), 4));
}

#[test]
fn the_scorer_counts_what_came_before_the_cut_and_was_used_after_it() {
    let rig = Rig::new();
    let story = [
        Prompt("Make the server start."),
        Call("./serve --fast", 0, "on port 48213, build 77a41bc; see docs/serving.md"),
        Call("curl localhost:48213", 0, ""),
        Compaction,
        Call("./serve --fast", 0, "now 55119"),
        Call("git show 77a41bc; cat docs/serving.md; curl localhost:48213 localhost:55119", 0, ""),
    ];
    story.iter().enumerate().for_each(|(number, step)| rig.play("s", number, step, false));
    let score =
        rig.json(&["replay", "--score", rig.scene.home.join("s.jsonl").to_str().unwrap()])["score"].take();
    let cut = &score["compactions"][0];
    let tally = |kind: &str| ["used", "in_state", "in_summary"].map(|key| cut[kind][key].as_u64().unwrap());
    assert_eq!([tally("commands"), tally("values"), tally("paths")], [[1, 1, 0], [2, 2, 0], [1, 0, 0]]);
    assert_eq!((&cut["summary_size"], &score["all"]["state_share"]), (&json!(7), &json!(0.75)));
}

#[test]
fn a_refusal_in_the_transcript_is_not_taken_for_a_call_that_ran() {
    let rig = Rig::new();
    let call = rig.shell_call("s", "git push --force origin main");
    let (id, reason) = (&call["tool_use_id"], rig.hook(&call).reason());
    for (kind, block) in [
        ("assistant", json!({"type": "tool_use", "id": id, "name": "Bash", "input": call["tool_input"]})),
        ("user", json!({"type": "tool_result", "tool_use_id": id, "is_error": true, "content": reason})),
    ] {
        rig.append("s", format!("{}\n", json!({"type": kind, "message": {"content": [block]}})));
    }
    rig.bash("s", "ls");
    assert_eq!(rig.json(&["pending"]).as_array().unwrap().len(), 1);
}
