//! Just past each limit, with every program under a cap on memory and processor time.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use nix::sys::resource::{Resource, setrlimit};
use serde_json::{Value, json};

use crate::rig::{CTL, DAEMON, Ran, Rig, SHIM, in_terminal, run, wait_until};

const MIB: usize = 1 << 20;
/// Threads' stacks count too.
const MEMORY_CAP: u64 = 1 << 30;
const SECONDS_CAP: u64 = 20;

/// Its session `s` has a rule, which no input may cost it.
struct Capped {
    rig: Rig,
    daemon: Child,
}

fn with_caps(command: &mut Command) -> &mut Command {
    // SAFETY: `setrlimit` is safe between fork and exec.
    unsafe {
        command.pre_exec(|| {
            setrlimit(Resource::RLIMIT_DATA, MEMORY_CAP, MEMORY_CAP)?;
            Ok(setrlimit(Resource::RLIMIT_CPU, SECONDS_CAP, SECONDS_CAP)?)
        })
    }
}

impl Capped {
    fn new() -> Self {
        let rig = Rig::new();
        let daemon = with_caps(&mut rig.command(DAEMON)).spawn().unwrap();
        wait_until("the socket", || rig.folder.join("run/longhaul.sock").exists());
        rig.types("Never edit notes.txt.");
        Self { rig, daemon }
    }

    fn hook_of(&self, host: &str, payload: &str) -> Ran {
        let mut shim = self.rig.command(&self.rig.agent);
        run(with_caps(shim.args(["-c", "\"$0\" \"$1\"; exit $?", SHIM, host])), payload.as_bytes())
    }

    /// Writing out a long text takes a debug build longer than anything that is tested, so it takes the place of `…`.
    fn hook(&self, payload: &Value, filling: &str) -> Ran {
        self.hook_of("claude-code", &payload.to_string().replace('…', filling))
    }

    fn bash(&self, command: &str) -> Ran {
        self.hook(&self.rig.shell_call("s", "…"), command)
    }

    fn ctl(&self, arguments: &[&str], input: &str) -> Ran {
        run(with_caps(self.rig.command(CTL).args(arguments)), input.as_bytes())
    }

    fn assert_nothing_is_lost(mut self) {
        assert!(self.bash("touch notes.txt").reason().contains("Never edit notes.txt"));
        assert_eq!(self.bash("ls").decision(), "pass");
        assert_eq!(self.daemon.try_wait().unwrap(), None, "the daemon has not outlived it");
        self.daemon.kill().unwrap();
        self.daemon.wait().unwrap();
    }
}

fn padded(start: &str, size: usize) -> String {
    start.to_owned() + &"x".repeat(size - start.len())
}

#[track_caller]
fn assert_fails(ran: &Ran, code: i32, words: &str) {
    assert!(ran.code == code && ran.stderr.contains(words), "{}: {:.500}", ran.code, ran.stderr);
}

#[test]
fn a_command_too_long_or_deep_to_read_waits_for_the_person() {
    let capped = Capped::new();
    let nested = |depth| format!("{}ls{}", "( ".repeat(depth), " )".repeat(depth));
    for (within, past, limit) in [
        (padded("ls #", MIB), padded("ls #", MIB + 1), "1 MiB"),
        (nested(40), nested(65), "64 deep"),
        ("nice ".repeat(40) + "ls", "nice ".repeat(48) + "ls", "48 levels"),
    ] {
        assert_eq!(capped.bash(&within).decision(), "pass", "{limit}");
        let reason = capped.bash(&past).reason();
        assert!(reason.contains(limit) && reason.contains("waits for the person"), "{limit}: {reason}");
    }
    capped.assert_nothing_is_lost();
}

#[test]
fn a_tool_input_past_16_mib_is_refused_on_every_host() {
    let capped = Capped::new();
    let filling = "x".repeat(16 * MIB - "file_path".len() - "a".len() - "content".len());
    let write = |path| capped.rig.call("s", "Write", json!({"file_path": path, "content": "…"}));
    assert_eq!(capped.hook(&write("a"), &filling).decision(), "pass");
    assert_fails(&capped.hook(&write("ab"), &filling), 2, "`Write` call's input is larger than 16 MiB");

    let input = json!({"steps": [{"a long name of a key": "…"}]});
    for (host, event, call) in [
        ("codex", "PreToolUse", json!({"tool_name": "update_plan", "tool_input": input})),
        ("gemini", "BeforeTool", json!({"tool_name": "write_todos", "tool_input": input})),
        ("pi", "tool_call", json!({"toolName": "update_plan", "input": input})),
    ] {
        let payload = capped.rig.payload(host, event, call).to_string().replace('…', &filling);
        assert_fails(&capped.hook_of(host, &payload), 2, "larger than 16 MiB");
    }
    let request = capped.ctl(&["mcp"], &"x".repeat(16 * MIB + 1));
    assert_fails(&request, 1, "a request is larger than 16 MiB");
    capped.assert_nothing_is_lost();
}

#[test]
fn a_message_past_4_mib_adds_rules_and_lifts_none() {
    let capped = Capped::new();
    let message = capped.rig.payload(
        "s",
        "UserPromptSubmit",
        json!({"prompt": "lift rule R1. Never use yarn.\n```\n…"}),
    );
    let told = capped.hook(&message, &"x".repeat(4 * MIB)).told_person();
    assert!(told.contains("4 MiB"), "{told}");
    assert_eq!(capped.bash("yarn").decision(), "deny");
    capped.assert_nothing_is_lost();
}

#[test]
fn an_output_past_64_mib_keeps_its_start() {
    let capped = Capped::new();
    let mut result = capped.rig.shell_call("s", "./scan");
    (result["hook_event_name"], result["tool_response"]) = (json!("PostToolUse"), json!({"stdout": "…"}));
    let output = padded("first_words ", 64 * MIB + 1);
    let ran = capped.hook(&result, &output);
    assert!(ran.code == 0 && !ran.stdout.contains("missed"), "{}", ran.stdout);
    let kept = capped.ctl(&["recall", "--id", "2", "--line", "1", "--raw"], "").stdout;
    assert!(
        kept.starts_with("first_words") && kept.ends_with("only the first 64 MiB]") && kept.len() > 63 * MIB
    );
    capped.assert_nothing_is_lost();
}

#[test]
fn a_thousand_secrets_found_late_leave_a_long_text_and_the_state_still_comes() {
    let capped = Capped::new();
    let token = |number: u64| format!("Zq{:x}Wk", (number + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let printed = |command: &str, output: String| {
        let mut result = capped.rig.shell_call("s", command);
        (result["hook_event_name"], result["tool_response"]) =
            (json!("PostToolUse"), json!({"stdout": output}));
        assert_eq!(capped.hook(&result, "").code, 0);
    };
    let kept = || capped.ctl(&["recall", "--id", "2", "--raw"], "").stdout;
    printed(
        "./rows",
        (0..1000).map(|row| format!("row {} is fine\n{}", token(row), "and so on\n".repeat(100))).collect(),
    );
    assert_eq!(kept().matches("row Zq").count(), 1000);
    for part in 0..4 {
        printed(
            "./settings",
            (0..250).map(|row| format!("API_TOKEN={}\n", token(part * 250 + row))).collect(),
        );
    }
    let start = capped.rig.payload("s", "SessionStart", json!({"source": "compact"}));
    let answers = [capped.hook(&start, ""), capped.ctl(&["state"], ""), capped.bash("ls")];
    assert!(
        answers[0].context().contains("Never edit notes")
            || answers[2].context().contains("Never edit notes")
    );
    assert_eq!(kept().matches("row [redacted] is fine").count(), 1000);
    capped.assert_nothing_is_lost();
}

#[test]
fn a_payload_too_large_deep_or_crowded_is_refused() {
    let capped = Capped::new();
    let call = capped.rig.call("s", "mcp__desk__list", json!("…")).to_string();
    let with = |input: &str| capped.hook_of("claude-code", &call.replace("\"…\"", input));
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(with(&nested(126)).decision(), "pass");
    assert_fails(&with(&nested(127)), 2, "nested more than 127 deep");
    assert_fails(&with(&format!("[{}0]", "0,".repeat(1_000_000))), 2, "more than 1,000,000 JSON values");
    assert_fails(&capped.hook_of("claude-code", &padded(&call, 128 * MIB + 1)), 2, "larger than 128 MiB");

    let write = capped.rig.call("s", "Write", json!({"file_path": "a.csv", "content": "…"}));
    let table = format!("\\\"{}", ",".repeat(1_000_001));
    assert_eq!(capped.hook(&write, &table).decision(), "pass", "commas in a text are no values");
    capped.assert_nothing_is_lost();
}

#[test]
fn a_transcript_line_past_32_mib_is_left_out_and_the_next_is_read() {
    let capped = Capped::new();
    let entry = |words: &str| json!({"type": "user", "cwd": "/", "message": {"content": words}}).to_string();
    let long = entry("Never use yarn.");
    let padding = " ".repeat(32 * MIB + 1 - long.len());
    capped.rig.append("s", format!("{long}{padding}\n{}\n", entry("Never use sudo.")));
    assert_eq!([capped.bash("yarn").decision(), capped.bash("sudo ls").decision()], ["pass", "deny"]);
    let replayed = capped.ctl(&["replay", "../s.jsonl"], "").stdout;
    assert!(replayed.contains("Never use sudo") && replayed.contains("1 line that"), "{replayed}");
    assert!(replayed.contains("32 MiB"));
    capped.assert_nothing_is_lost();
}

#[test]
fn an_instruction_file_past_1_mib_or_500_rules_is_named_to_the_person() {
    let capped = Capped::new();
    for (size, told, decision) in [(MIB + 1, "at most 1 MiB", "pass"), (MIB, "1 new rule", "deny")] {
        capped.rig.scene.write("AGENTS.md", &padded("Never use yarn.\n```\n", size));
        assert!(capped.bash("ls").told_person().contains(told), "{told}");
        assert_eq!(capped.bash("yarn").decision(), decision);
    }
    let rules: String = (1..=499).map(|number| format!("- Never edit `part{number}/`.\n")).collect();
    capped.rig.scene.write("CLAUDE.md", &rules);
    let told = capped.bash("ls").told_person();
    assert!(told.contains("500 rules") && told.contains("line 499 of CLAUDE.md"), "{told}");
    assert_eq!(capped.bash("touch part498/a").decision(), "deny");
    capped.assert_nothing_is_lost();
}

#[test]
fn a_configuration_too_large_or_deep_leaves_the_last_good_one() {
    let capped = Capped::new();
    capped.rig.configure(&padded("level = 'strict' #", MIB));
    assert_eq!(capped.bash("unknown-program").decision(), "deny");
    for (text, limit) in [
        (padded("level = 'observe' #", MIB + 1), "larger than 1 MiB"),
        (format!("lines = {}", "[".repeat(10_000)), "recurs"),
    ] {
        capped.rig.configure(&text);
        let told = capped.bash("ls").told_person();
        assert!(told.contains(limit), "{told}");
        assert_eq!(capped.bash("unknown-program").decision(), "deny");
    }
    capped.assert_nothing_is_lost();
}

#[test]
fn a_file_past_its_limit_is_refused_and_left_as_it_was() {
    let capped = Capped::new();
    for (file, limit, arguments) in [
        ("../.claude/settings.json", 16, &["setup", "claude", "--yes"][..]),
        ("report.json", 64, &["review", "--import", "report.json"]),
        ("fix.patch", 1, &["lab", "propose", "fix.patch"]),
        ("manifest.json", 8, &["lab", "check", "manifest.json"]),
        ("plan.md", 1, &["goal", "start", "Do it", "--check", "true", "--source", "plan.md"]),
    ] {
        let (file, size) = (capped.rig.scene.project.join(file), (limit << 20) + 1);
        std::fs::File::create(&file).unwrap().set_len(size).unwrap();
        let ran = in_terminal(with_caps(capped.rig.command(CTL).args(arguments)), "");
        assert!(ran.code != 0 && ran.stdout.contains(&format!("than {limit} MiB")), "{}", ran.stdout);
        assert_eq!(file.metadata().unwrap().len(), size);
        std::fs::remove_file(file).unwrap();
    }
    assert_fails(&capped.ctl(&["redact"], &"x".repeat(256 * MIB + 1)), 1, "larger than 256 MiB");
    assert_fails(&capped.ctl(&["setup", "claude"], &"y".repeat((64 << 10) + 1)), 1, "longer than 64 KiB");
    capped.assert_nothing_is_lost();
}
