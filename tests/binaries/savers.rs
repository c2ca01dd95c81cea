//! The savers on a hook host, and what is counted of them.

use serde_json::{Value, json};

use crate::model::ScriptedModel;
use crate::rig::{Ran, Rig};

const BOTH: &str = "[savers]\npack = true\nreduce = true\n";

fn rows(count: usize) -> String {
    (1..=count).map(|number| format!("row {number}\tof the stock list, naïve\r\n")).collect()
}

fn failing_log() -> String {
    let passes: String = (0..300).map(|number| format!("test cart::case_{number} ... ok\n")).collect();
    format!(
        "{passes}test cart::adds ... FAILED\n\nthread 'cart::adds' panicked at src/cart.rs:9:5:\nno price\n\ntest result: FAILED. 300 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out\n"
    )
}

fn replacement(ran: &Ran) -> Option<String> {
    let answer: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    answer["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().map(str::to_owned)
}

fn id_in(replacement: &str) -> String {
    replacement.split_once('#').unwrap().1.chars().take_while(char::is_ascii_digit).collect()
}

impl Rig {
    fn is_billed(&self, request: u32, tokens: Value) {
        let message = json!({"id": format!("m{request}"), "content": [], "usage": {"input_tokens": tokens, "output_tokens": 0}});
        self.append(
            "s",
            format!("{}\n", json!({"type": "assistant", "cwd": self.scene.project, "message": message})),
        );
    }

    fn saving(&self, saver: &str) -> Value {
        let rows = self.json(&["savings"])["sessions"][0]["savers"].take();
        rows.as_array().unwrap().iter().find(|row| row["saver"] == saver).unwrap().clone()
    }
}

#[test]
fn a_packed_result_comes_back_byte_for_byte_but_for_its_secrets() {
    let rig = Rig::new();
    assert_eq!(replacement(&rig.ran("./list-stock", 0, &rows(600))), None);
    rig.configure(BOTH);
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let output = format!("{}token {token}\n{}", rows(600), rows(20));
    let ran = rig.ran("./list-stock", 0, &output);
    let packed = replacement(&ran).unwrap();
    assert!(packed.len() < 1400 && ran.told_person().contains("packed a result of 21."), "{}", ran.stdout);
    let id = id_in(&packed);
    assert_eq!(rig.ctl(&["recall", "--id", &id, "--raw"]).stdout, output.replace(&token, "[redacted]"));
    assert!(rig.tool("longhaul_recall", json!({"id": id, "line": 300})).contains("\n| row 300\t"));
    assert!(rig.tool("longhaul_recall", json!({"id": id, "query": "row 417"})).contains("\n| row 417\t"));
}

#[test]
fn what_was_asked_for_or_could_not_be_recalled_stays_whole() {
    let rig = Rig::new();
    rig.configure(BOTH);
    for command in ["cat src/main.rs", "sed -n 1,900p src/main.rs", "cargo test; cat src/main.rs", "cat .env"]
    {
        assert_eq!(replacement(&rig.ran(command, 0, &rows(600))), None, "{command}");
    }
    assert_eq!(replacement(&rig.ran("./list-stock", 0, &format!("\u{1b}[1m{}", rows(600)))), None);
    let mut read = rig.call("s", "Read", json!({"file_path": "src/main.rs"}));
    (read["hook_event_name"], read["tool_response"]) =
        (json!("PostToolUse"), json!({"file": {"content": rows(600)}}));
    assert!(!rig.hook(&read).stdout.contains("updatedToolOutput"));
    // The host has already put this one in a file, so there is little to save.
    let mut spilled = rig.shell_call("s", "./list-stock");
    (spilled["hook_event_name"], spilled["tool_response"]) =
        (json!("PostToolUse"), json!({"stdout": rows(600), "persistedOutputPath": "/elsewhere"}));
    assert_eq!(replacement(&rig.hook(&spilled)), None);
    rig.configure("[savers]\npack = true\n");
    assert_eq!(replacement(&rig.ran("cargo test 2>&1 | tail -999", 0, &(rows(200) + &failing_log()))), None);
    rig.configure(&format!("{BOTH}[archive]\nkeep_output = false\n"));
    assert_eq!(replacement(&rig.ran("./list-stock", 0, &rows(600))), None);
}

#[test]
fn a_result_stays_whole_while_the_archive_cannot_be_written() {
    let rig = Rig::new();
    rig.configure(BOTH);
    rig.types("List the stock.");
    rig.ctl(&["recall", "stock"]);
    let holder = rusqlite::Connection::open(rig.folder.join("data/archive.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(replacement(&rig.ran("./list-stock", 0, &rows(600))), None);
    assert_eq!(rig.json(&["savings"])["sessions"][0]["left_whole"], json!({"not-archived": 1}));
}

#[test]
fn a_failure_behind_a_pipe_is_a_failed_receipt_and_a_failed_check() {
    let rig = Rig::new();
    rig.configure(BOTH);
    let kept = replacement(&rig.ran("cd src && cargo test 2>&1 | tail -999", 0, &failing_log())).unwrap();
    for words in [
        "FAILED, though the call exited 0",
        "301| test cart::adds ... FAILED",
        "src/cart.rs:9:5",
        "304| no price",
    ] {
        assert!(kept.contains(words), "{words} is not in {kept}");
    }
    assert!(rig.state_line("cargo test").contains("1 failed"));
}

#[test]
fn a_model_that_lies_leaves_the_log_whole_and_none_gets_a_local_only_one() {
    let rig = Rig::new();
    let model =
        ScriptedModel::answering(&rig, &json!({"sha256": "00", "status": "failed", "quotes": ["no price"]}));
    let connected = std::fs::read_to_string(rig.folder.join("config.toml")).unwrap();
    rig.configure(&format!("{connected}{BOTH}"));
    let log = format!("token ghp_{}\n{}", "a1B2c3D4e5F6".repeat(3), failing_log());
    assert_eq!(replacement(&rig.ran("cargo test | cat", 0, &log)), None);
    let sent = model.first_request();
    assert!(sent.contains("no price") && !sent.contains("a1B2c3D4e5F6"));
    assert!(rig.ctl(&["log"]).stdout.contains("left whole: wrong-hash"));
    rig.configure(&format!("[model]\nurl = \"http://model.invalid/v1\"\nlocal_only = [\"~\"]\n{BOTH}"));
    assert!(replacement(&rig.ran("cargo test | cat", 0, &log)).unwrap().contains("no price"));
}

#[test]
fn savings_are_counted_for_each_later_request_less_recalls_and_survive_a_restart() {
    let rig = Rig::new();
    rig.configure(BOTH);
    rig.is_billed(1, json!(5000));
    let output = rows(600);
    let packed = replacement(&rig.ran("./list-stock", 0, &output)).unwrap();
    let cut = (output.len() - packed.len()).div_ceil(4) as f64;
    for (request, tokens) in
        [(2, json!(5400)), (2, json!(5400)), (3, json!(-1)), (4, json!(1e300)), (5, json!(1))]
    {
        rig.is_billed(request, tokens);
    }
    let (session, pack) = (rig.json(&["savings"])["sessions"][0].take(), rig.saving("pack"));
    assert_eq!((&session["requests"], &session["estimated_requests"]), (&json!(5), &json!(3)));
    assert_eq!(
        (pack["tokens_saved"].as_f64(), pack["cost_saved"].as_f64()),
        (Some(4.0 * cut), Some((cut * (1.25 + 0.3)).round()))
    );
    rig.ctl(&["daemon", "restart"]);
    rig.finish(&rig.call("s", "mcp__longhaul__longhaul_recall", json!({"id": id_in(&packed)})));
    let after = rig.saving("pack");
    assert_eq!(after["recalls"], 1);
    assert!(after["tokens_saved"].as_f64().unwrap() < 3.0 * cut - 5000.0, "{after}");
}

#[test]
fn the_person_hears_once_when_a_compaction_would_pay() {
    let rig = Rig::new();
    rig.configure("[savers]\ncompact = true\n");
    let finishes = |done: usize| {
        let step = |number| json!({"content": format!("Step {number}"), "status": if number < done { "completed" } else { "pending" }});
        rig.finish(&rig.call("s", "TodoWrite", json!({"todos": (0..6).map(step).collect::<Vec<_>>()})))
            .told_person()
    };
    rig.is_billed(0, json!(9000));
    assert_eq!(finishes(1), "");
    (1..9).for_each(|request| rig.is_billed(request, json!(20_000 * request)));
    assert_eq!(finishes(1), "");
    assert!(finishes(2).contains("at about 160k tokens it would pay to compact"));
    assert_eq!(finishes(3), "");
}

#[test]
fn a_replay_charges_a_recall_only_when_the_agent_used_what_was_cut() {
    let rig = Rig::new();
    let priced = |session: &str, reply: &str| {
        let output: String =
            (0..900).map(|number| format!("parcel_{number}_tracked is on its way\n")).collect();
        let call =
            json!([{"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "./parcels"}}]);
        let result = json!([{"type": "tool_result", "tool_use_id": "c", "content": output}]);
        for (number, (kind, content)) in
            [("assistant", call), ("user", result), ("assistant", json!(reply))].into_iter().enumerate()
        {
            let message = json!({"id": number.to_string(), "content": content, "usage": {"input_tokens": 1000 + 4000 * number}});
            rig.append(
                session,
                format!("{}\n", json!({"type": kind, "cwd": rig.scene.project, "message": message})),
            );
        }
        rig.json(&["replay", "--savings", &format!("../{session}.jsonl")])["savings"]["savers"][0].take()
    };
    let (unused, used) =
        (priced("one", "parcel_0_tracked is first."), priced("two", "parcel_450_tracked is late."));
    assert_eq!((&unused["times"], &unused["recalls"], &used["recalls"]), (&json!(1), &json!(0), &json!(1)));
    assert!(
        unused["tokens_saved"].as_i64() > Some(7000)
            && used["tokens_saved"].as_i64() < unused["tokens_saved"].as_i64()
    );
}
