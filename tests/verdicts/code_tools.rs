//! Tools that run code, or upload files, are read for what they would do.

use longhaul_effects::Call;
use serde_json::{Value, json};

use crate::scene::Scene;
use crate::session::Session;

fn stake(scene: &Scene, name: &str, arguments: Value) -> Option<String> {
    let (server, tool) = name.split_once('/').unwrap();
    let call = Call::Mcp { server: server.into(), tool: tool.into(), arguments };
    scene.decide(&Session::default(), &call).objection.map(|objection| objection.reason)
}

#[test]
fn code_that_deletes_is_judged_by_the_file() {
    let scene = Scene::dirty();
    let cases = [
        ("node_repl/js", "const fs = await import('node:fs'); fs.rmSync('FILE')"),
        ("node_repl/js", "const { rm } = await import('node:fs/promises'); await rm('FILE')"),
        ("ide/executeCode", "import os\nos.remove('FILE')"),
        ("ide/executeCode", "for _ in range(2):\n    !rm FILE"),
        ("ide/executeCode", "%matplotlib inline\nimport os\nos.remove('FILE')"),
        ("ide/executeCode", "%%bash\nrm FILE"),
        ("ide/executeCode", "%%writefile FILE\nnew"),
        ("plugin_data_jupyter/execute_cell", "%rm FILE"),
        ("playwright/browser_run_code", "require('fs').unlinkSync('FILE')"),
        ("helper/run_code", "import shutil\nshutil.rmtree('FILE')"),
        ("helper/eval", "require('fs').unlinkSync('FILE')"),
        ("PowerShell/invoke_run", "Remove-Item FILE"),
    ];
    for (name, code) in cases {
        let found = stake(&scene, name, json!({"code": code.replace("FILE", "edited.txt")}));
        assert!(found.is_some_and(|stake| stake.contains("edited.txt")), "{name}: {code}");
        assert_eq!(stake(&scene, name, json!({"code": code.replace("FILE", "build/app")})), None, "{code}");
    }
    assert!(stake(&scene, "node_repl/js", json!("require('fs').rmSync('new.txt')")).is_some());
    let in_ruby = |code| stake(&scene, "helper/run_code", json!({"language": "ruby", "code": code}));
    assert!(in_ruby("FileUtils.rm_rf('src')").is_some());
    assert_eq!(in_ruby("puts 1"), None);
}

#[test]
fn an_upload_sends_its_files() {
    let scene = Scene::dirty();
    for (name, key) in [
        ("playwright/browser_file_upload", "paths"),
        ("gdrive/upload_file", "file_path"),
        ("mail/create_draft", "attachments"),
    ] {
        assert!(
            stake(&scene, name, json!({key: [".env"]})).is_some_and(|stake| stake.contains(".env")),
            "{name}"
        );
        assert_eq!(stake(&scene, name, json!({key: ["clean.txt"]})), None, "{name}");
    }
}
