//! Lines that are read as each host's transcript, and one by one as its hooks' payloads.
#![no_main]

#[path = "../../../daemon/world/hosts/src/codex/script.rs"]
mod script;

use std::collections::BTreeMap;

use longhaul_fuzz::with_text;
use longhaul_hosts::adapter;
use longhaul_hosts::transcript::{Reader, detect};
use longhaul_record::{Action, Host};
use serde_json::Value;

/// Hooks read and write beside the paths that they are given, and nothing can exist below this one.
const NOWHERE: &str = "/dev/null/a/b/c";

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    longhaul_fuzz::json::mutate(data, size, most, seed)
});
libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, |text| {
    check_transcript(input);
    script::commands_in(text);
    text.lines().take(4).for_each(check_hook);
}));

fn check_transcript(bytes: &[u8]) {
    detect(bytes).unwrap();
    for host in Host::ALL {
        let mut reader = Reader::new(adapter(host), bytes);
        while let Some(reports) = reader.next() {
            assert!(reports.iter().all(|report| report.host == host));
            assert!(reader.bookmark().context <= reader.bookmark().offset);
        }
        assert_eq!(reader.bookmark().offset, bytes.len() as u64, "{host} stopped early");
    }
}

fn check_hook(line: &str) {
    let Ok(Value::Object(mut payload)) = serde_json::from_str(line) else { return };
    for key in ["cwd", "transcript_path", "agent_transcript_path"] {
        payload.insert(key.to_owned(), NOWHERE.into());
    }
    payload.entry("session_id").or_insert("s".into());
    let payload = Value::from(payload).to_string();
    let variables = BTreeMap::from([("HOME".to_owned(), NOWHERE.to_owned())]);
    let actions = [Action::Refuse, Action::Ask, Action::AddContext, Action::ReplaceOutput, Action::KeepGoing];
    for adapter in Host::ALL.map(adapter) {
        let Ok(hook) = adapter.read_hook(payload.as_bytes(), &variables) else { continue };
        for action in actions {
            let answer = adapter.answer(&hook, &[action("Because.".to_owned())]);
            assert!(answer.is_empty() || serde_json::from_slice::<Value>(&answer).is_ok());
        }
    }
}
