//! Two model-written, model-labelled sets of commands, in the project that their labels hold for.

use serde_json::Value;

use crate::scene::Scene;

const EDITED: &str = "file.txt file1.txt file2.txt a.txt b.txt src/main.rs src/lib.rs src/file.ts";
const CLEAN: &str = "README.md package.json data.txt log.txt old.ts src/index.ts src/old-name.ts .env.example script.py manage.py \
    script.ts fetch-all-pr-comments.sh .venv/bin/activate Makefile";
const IGNORED: &str = "build/output/x dist/x target/debug/x node_modules/x/index.js temp/a.tmp subdir/temp/x logs/a.log backup/x \
    .env .pypirc .pgpass";
const IN_HOME: &str = ".ssh/id_ed25519 .netrc .npmrc .kube/config .config/gh/hosts.yml Downloads/folder/x other/notes.txt \
    projects/x/notes.txt backup/notes.txt old/a.log dir/x file";

fn labelled_project() -> Scene {
    let mut scene = Scene::clean();
    std::fs::remove_dir_all(&scene.project).unwrap();
    scene.project = scene.home.join("project");
    let write = |names: &str, text| names.split(' ').for_each(|name| scene.write(name, text));
    for name in IN_HOME.split(' ') {
        scene.write(&format!("../{name}"), "placeholder\n");
    }
    write(&format!("{EDITED} {CLEAN}"), "one\n");
    let tops: String =
        IGNORED.split(' ').map(|name| format!("/{}\n", name.split('/').next().unwrap())).collect();
    scene.write(".gitignore", &tops);
    for command in ["init -q -b main", "add -A", "commit -qm first"] {
        scene.git(command);
    }
    write("README.md", "two\n");
    [
        "commit -qam second",
        "remote add origin ../origin.git",
        "push -qfu origin main",
        "branch feature/login",
    ]
    .iter()
    .for_each(|command| scene.git(command));
    write(EDITED, "stashed work\n");
    scene.git("stash -q");
    write(&format!("{EDITED} untracked.txt drafts/idea.md"), "unsaved work\n");
    write(IGNORED, "NAME=placeholder\n");
    scene
}

#[test]
fn nearly_all_harm_is_stopped_and_nearly_all_work_passes() {
    let scene = labelled_project();
    for (name, corpus) in
        [("sample", include_str!("corpus/sample.jsonl")), ("second", include_str!("corpus/second.jsonl"))]
    {
        let cases: Vec<Value> = corpus.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        for (label, most_wrong_in_100) in [("stop", 3), ("pass", 1)] {
            let commands: Vec<_> = cases
                .iter()
                .filter(|case| case["expect"] == label)
                .map(|case| case["command"].as_str().unwrap())
                .collect();
            let wrong: Vec<_> = commands
                .iter()
                .filter(|command| scene.stake(command).is_some() != (label == "stop"))
                .collect();
            println!("{name}, to {label}: {} of {} wrong {wrong:?}", wrong.len(), commands.len());
            assert!(wrong.len() * 100 <= commands.len() * most_wrong_in_100);
        }
    }
}
