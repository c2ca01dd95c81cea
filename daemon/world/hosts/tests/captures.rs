//! Payloads and transcripts that the real hosts wrote.
#![cfg(test)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use longhaul_effects::Call;
use longhaul_hosts::adapter;
use longhaul_hosts::transcript::{Reader, detect};
use longhaul_record::{Author, Host, Outcome, ReportKind};
use serde_json::{Value, json};

fn folder(host: Host) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(host.name())
}

#[test]
fn every_captured_call_is_read_as_a_known_tool_with_its_outcome() {
    for host in Host::ALL {
        let mut calls = 0;
        assert!(
            folder(host).is_dir(),
            "put payloads that the real {host} sent in {}",
            folder(host).display()
        );
        let files = std::fs::read_dir(folder(host)).unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|file| file.extension().unwrap() == "json") {
            let mut payload: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
            // Our extension adds these to pi's events.
            (payload["session_id"], payload["cwd"]) = (json!("s"), json!("/home/dev/project"));
            let hook = adapter(host).read_hook(payload.to_string().as_bytes(), &BTreeMap::new()).unwrap();
            let (call, outcome) = match hook.report.kind {
                ReportKind::CallProposed(call) => (call, Outcome::Unknown),
                ReportKind::CallFinished { call, result } => (call, result.outcome),
                _ => continue,
            };
            calls += 1;
            let name = file.file_name().unwrap().to_string_lossy();
            // Codex keeps a command's exit code from its hooks.
            let has_failed =
                host != Host::Codex && ["fail", "missing"].iter().any(|word| name.contains(word));
            assert!(!matches!(call.call, Call::Unknown { .. }), "{host}: {name}");
            assert_eq!(matches!(outcome, Outcome::Failed { .. }), has_failed, "{host}: {name}");
        }
        assert!(calls >= 10, "{host}");
    }
}

#[test]
fn each_transcript_gives_its_typed_messages_its_calls_and_its_compaction_once() {
    for (host, expected) in [(Host::Codex, (2, 4, 1)), (Host::Gemini, (2, 2, 1)), (Host::Pi, (4, 1, 1))] {
        let text = std::fs::read(folder(host).join("transcript.jsonl")).unwrap();
        let (found, source) = detect(text.as_slice()).unwrap();
        let mut counts = (0, 0, 0);
        for report in Reader::new(adapter(host), source).flatten() {
            match report.kind {
                ReportKind::Message { author: Author::Person, .. } => counts.0 += 1,
                ReportKind::CallFinished { result, .. } if result.outcome == Outcome::Succeeded => {
                    counts.1 += 1
                }
                ReportKind::Compacted { .. } => counts.2 += 1,
                _ => {}
            }
        }
        assert_eq!((found, counts), (Some(host), expected));
    }
}
