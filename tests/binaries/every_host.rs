//! Holds the parts that cannot read a host's profile to what the profile says.
//!
//! Each test goes through `Host::ALL` and lists all that is missing, with the file to edit. So after a host has been
//! added, `cargo test --test binaries every_host` gives the rest of the work.

use std::path::{Path, PathBuf};

use longhaul_hosts::simulation::SampleEvent;
use longhaul_hosts::{HookCommand, Profile, SettingsFolder, SetupItem, adapter, instruction_files};
use longhaul_record::Host;
use longhaul_regions::{Anchors, GUARD, Regions, SECRETS, STARTUP};
use serde_json::json;

use crate::rig::{CTL, Rig, SHIM, in_terminal, run};

const SHIM_FILE: &str = "client/connect/src/hosts.rs";

/// What is missing for one host.
struct Gaps(Vec<String>);

impl Gaps {
    fn require(&mut self, holds: bool, file: &str, what: impl std::fmt::Display) {
        if !holds {
            self.0.push(format!("edit {file}: {what}"));
        }
    }
}

fn for_every_host(check: impl Fn(Host, &Profile, &mut Gaps)) {
    let mut gaps = Gaps(Vec::new());
    for host in Host::ALL {
        check(host, adapter(host).profile(), &mut gaps);
    }
    assert!(gaps.0.is_empty(), "\n{}\n", gaps.0.join("\n"));
}

fn source(file: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap()
}

#[test]
fn the_gate_refuses_a_process_with_any_hosts_marker() {
    let rig = Rig::new();
    let loosen =
        |marker: &str| in_terminal(rig.command(CTL).args(["passphrase", "clear"]).env(marker, "1"), "");
    assert_eq!(loosen("NO_MARKER").code, 0);
    for_every_host(|host, profile, gaps| {
        let file = format!("{host}'s profile in daemon/world/hosts/src");
        gaps.require(!profile.marker_variables.is_empty(), &file, "the gate needs a marker variable");
        for marker in profile.marker_variables {
            let ran = loosen(marker);
            assert!(ran.code == 1 && ran.stdout.contains(marker), "{marker}: {}", ran.stdout);
        }
    });
}

#[test]
fn the_regions_protect_every_hosts_files() {
    let regions = Regions::built_in(Vec::new());
    let (home, project) = (Path::new("/home/ann"), Path::new("/home/ann/shop"));
    for_every_host(|host, profile, gaps| {
        let mut require = |path: PathBuf, wanted: &[&str], file: &str| {
            let found = regions.of_path(&path, Anchors { home, project }, || false);
            let what = format!("{host}'s {} must be in `{}`", path.display(), wanted[0]);
            gaps.require(found.iter().any(|region| wanted.contains(region)), file, what);
        };
        let folder = SettingsFolder::new(profile, home, None);
        let command = HookCommand { shim: SHIM.into(), host, longhaul_home: None };
        for item in adapter(host).setup_items(&folder, &command) {
            match item {
                // Without its MCP server a session is still guarded.
                SetupItem::ToolServer { file } => require(file, &[STARTUP, GUARD], "regions/guard.toml"),
                SetupItem::Hooks { file, .. }
                | SetupItem::Tables { file, .. }
                | SetupItem::File { file, .. }
                | SetupItem::Extension { folder: file } => require(file, &[GUARD], "regions/guard.toml"),
            }
        }
        for layer in profile.layers {
            let name = layer.name.replace('*', "any");
            require(folder.path.join(&name), &[GUARD], "regions/guard.toml");
            if let Some(in_project) = layer.project_folder {
                require(project.join(in_project).join(&name), &[GUARD], "regions/guard.toml");
            }
        }
        // Gemini CLI keeps its transcripts in folders of this name, and the other hosts' patterns take any name.
        let between = "chats/".repeat(profile.transcript_depth);
        let transcript = folder.path.join(profile.transcript_folder).join(between).join("a.jsonl");
        require(transcript, &[GUARD], "regions/guard.toml");
        let in_project = profile.project_instructions.iter().map(|name| project.join(name));
        for file in in_project.chain(profile.home_instructions.iter().map(|name| home.join(name))) {
            require(file, &[STARTUP], "regions/guard.toml");
        }
        require(folder.path.join(profile.credentials), &[SECRETS], "regions/secrets.toml");
    });
}

#[test]
fn the_guard_stops_every_way_to_start_a_host_without_its_hooks() {
    let rig = Rig::new();
    let passes = |command: String| rig.bash(&command, &command).decision() == "pass";
    for_every_host(|_, Profile { program, folder_variable, switch_variables, .. }, gaps| {
        assert!(passes(format!("HARMLESS=1 {program}")), "{program}");
        let what = format!("`{program}` needs an entry that does `grammar agent`");
        gaps.require(
            !passes(format!("HOME=/tmp/x {program}")),
            "daemon/guard/effects/catalogue/agents.toml",
            what,
        );
        for variable in switch_variables.iter().chain([folder_variable]) {
            let command = format!("{variable}=/tmp/x {program}");
            let what = format!("`{command}` must be stopped");
            gaps.require(!passes(command), "daemon/guard/effects/src/programs/guard.rs", what);
        }
    });
}

#[test]
fn code_that_the_guard_cannot_read_is_stopped_if_it_names_a_hosts_settings() {
    let rig = Rig::new();
    let passes = |file: &str| {
        let call = rig.call(file, "mcp__lisp__run_code", json!({"code": format!("(tidy \"{file}\")")}));
        rig.hook(&call).decision() == "pass"
    };
    assert!(passes("notes/settings.json"));
    for_every_host(|_, profile, gaps| {
        let file = format!("{}/{}", profile.folder, profile.layers[0].name);
        gaps.require(
            !passes(&file),
            "daemon/guard/effects/src/harm.rs",
            format!("`{file}` must be a sign of harm"),
        );
    });
}

#[test]
fn with_no_daemon_the_shim_refuses_every_hosts_tool_call_and_lets_its_prompt_through() {
    let rig = Rig::new();
    // The daemon cannot start, because a file stands where its folder should be.
    std::fs::write(&rig.folder, "").unwrap();
    let usage = run(rig.command(SHIM).arg("--help"), b"").stdout;
    for_every_host(|host, _, gaps| {
        let status = |event| rig.hook_of(host.name(), &adapter(host).sample_payload(event)).code;
        gaps.require(
            status(SampleEvent::Shell("ls")) == 2,
            SHIM_FILE,
            format!("TOOL_CALL_EVENTS lacks {host}'s"),
        );
        gaps.require(
            status(SampleEvent::Prompt("hello")) == 0,
            SHIM_FILE,
            format!("EVENT_KEYS lacks {host}'s"),
        );
        let is_named = usage.split(['<', '|', '>']).any(|name| name == host.name());
        gaps.require(is_named, SHIM_FILE, format!("NAMES lacks {host}"));
    });
}

#[test]
fn the_shim_sends_every_variable_that_an_adapter_reads() {
    for_every_host(|_, profile, gaps| {
        for variable in profile.hook_variables.iter().chain([&profile.folder_variable]) {
            let is_sent =
                longhaul_connect::hosts::FORWARDED_VARIABLES.split(' ').any(|sent| sent == *variable);
            gaps.require(is_sent, SHIM_FILE, format!("FORWARDED_VARIABLES lacks {variable}"));
        }
    });
}

#[test]
fn setup_proves_every_host_and_uninstall_leaves_nothing() {
    let rig = Rig::new();
    std::fs::remove_dir_all(rig.scene.home.join(".claude")).unwrap();
    for host in Host::ALL {
        let ran = rig.ctl(&["setup", host.name(), "--yes"]);
        assert_eq!(ran.code, 0, "{host}: {}{}", ran.stdout, ran.stderr);
        let folder = rig.scene.home.join(adapter(host).profile().folder);
        assert!(folder.join(adapter(host).profile().setup_file).is_file(), "{host}");
        assert_eq!(rig.ctl(&["uninstall", host.name(), "--yes"]).code, 0, "{host}");
        assert!(!folder.exists(), "{host}");
    }
}

#[test]
fn every_host_has_a_preset_a_test_against_its_real_program_and_a_place_in_the_manual() {
    for_every_host(|host, profile, gaps| {
        for (file, text) in [
            ("daemon/memory/goals/presets.toml", format!("[tiered.{host}]")),
            ("tests/outside", format!("_VERSION={}\n", profile.tested_version)),
            ("tests/hosts/agents.py", format!("\"{host}\"")),
            ("docs/hosts.md", profile.title.to_owned()),
        ] {
            gaps.require(source(file).contains(&text), file, format!("it lacks `{}`", text.trim()));
        }
    });
}

#[test]
fn instruction_files_keep_the_order_in_which_their_rules_are_numbered() {
    let expected = "p/AGENTS.md p/CLAUDE.md p/GEMINI.md p/CLAUDE.local.md p/.claude/CLAUDE.md \
        h/.claude/CLAUDE.md h/.codex/AGENTS.md h/.gemini/GEMINI.md";
    let expected: Vec<_> = expected.split(' ').map(PathBuf::from).collect();
    let mut files = instruction_files(Path::new("p"), Path::new("h"));
    // A further host may add files between these.
    files.retain(|file| expected.contains(file));
    assert_eq!(files, expected);
}
