//! What an undo does to files.

use std::fs;

use serde_json::json;

use super::{differing, files_in};
use crate::authorship::let_time_pass;
use crate::rig::Rig;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

#[test]
fn an_undo_shows_its_plan_asks_tells_the_agent_and_can_be_undone() {
    let rig = Rig::new();
    rig.sh("ln -s new.txt link; mkdir -m 700 private; echo mine > private/diary; chmod 600 private/diary clean.txt");
    let before = rig.files();
    let call = rig.shell_call("s", "echo two > src/clean.rs && pytest");
    rig.hook(&call);
    rig.sh("echo two > src/clean.rs; rm -r private link clean.txt; chmod +x new.txt; mkdir -p a/b; echo x > a/b/c");
    rig.finish(&call);
    let after = rig.files();

    let declined = rig.person(&["undo"], "n\n");
    let (named, uncertain) = declined.stdout.split_once("Uncertain").unwrap();
    assert!(
        named.contains("revert   src/clean.rs")
            && uncertain.contains("restore  private/diary")
            && uncertain.contains("remove   a/b/c")
    );
    assert_eq!((declined.code, differing(&after, &rig.files())), (1, Vec::new()));

    assert_eq!(rig.person(&["undo"], "y\n").code, 0);
    assert_eq!(differing(&before, &rig.files()), [""; 0].map(std::path::PathBuf::from));
    let told = rig.bash("s", "ls").context();
    assert!(told.contains("the person has undone") && told.contains("src/clean.rs"), "{told}");
    assert!(!rig.state("s").contains("Lost"));
    rig.undo(&[]);
    assert_eq!(rig.files(), after);
}

#[test]
fn an_undo_keeps_to_the_paths_that_it_is_given() {
    let rig = Rig::new();
    rig.opaquely("rm -r src new.txt");
    let id = rig.latest_checkpoint();
    rig.opaquely("echo later > later.txt");
    rig.undo(&[&id, "src/edited.rs"]);
    assert_eq!(
        [rig.text_of("src/edited.rs"), rig.text_of("src/clean.rs"), rig.text_of("new.txt")],
        [Some("NAME=unsaved\n".into()), None, None]
    );
    rig.undo(&["new.txt"]);
    assert!(rig.text_of("new.txt").is_some() && rig.text_of("later.txt").is_some());
    assert!(rig.refused_undo(&["justfile"]).contains("no call has changed those paths"));
    assert!(rig.refused_undo(&["9999"]).contains("there is no checkpoint 9999"));
}

#[test]
fn later_edits_are_merged_round_and_a_conflict_changes_nothing() {
    let rig = Rig::new();
    rig.scene.write("notes.txt", LINES);
    rig.opaquely("sed -i.bak s/2/agent/ notes.txt; rm notes.txt.bak new.txt");
    let first = rig.latest_checkpoint();
    rig.scene.write("notes.txt", &LINES.replace('2', "person"));
    let shown = rig.refused_undo(&[]);
    assert!(shown.contains("notes.txt: the same lines have been changed since"), "{shown}");

    rig.scene.write("notes.txt", &LINES.replace('2', "agent").replace('8', "person"));
    rig.opaquely("sed -i.bak s/5/again/ notes.txt; rm notes.txt.bak");
    rig.scene.write("own.txt", "the person's\n");
    assert!(rig.undo(&["--to", &first]).contains("merge    notes.txt"));
    assert_eq!(rig.text_of("notes.txt").unwrap(), LINES.replace('8', "person"));
    assert!(rig.text_of("new.txt").is_some() && rig.text_of("own.txt").is_some());
}

#[test]
fn a_file_that_is_open_for_writing_is_left_alone() {
    let rig = Rig::new();
    rig.opaquely("echo more >> new.txt; rm .env");
    let _open = fs::File::options().append(true).open(rig.scene.project.join("new.txt")).unwrap();
    assert!(rig.undo(&[]).contains("new.txt: a process has it open for writing"));
    assert_eq!(
        (rig.text_of("new.txt").unwrap().as_str(), rig.text_of(".env").is_some()),
        ("NAME=unsaved\nmore\n", true)
    );
}

#[test]
fn no_link_is_followed_out_of_the_project() {
    let rig = Rig::new();
    let (before, outside) = (rig.files(), rig.scene.home.join("Documents"));
    fs::write(outside.join("clean.rs"), "not the project's\n").unwrap();
    let untouched = files_in(&outside);

    rig.opaquely("rm -r src; ln -s ../Documents src");
    rig.undo(&[]);
    assert_eq!(rig.files(), before);
    rig.opaquely("rm src/edited.rs");
    rig.sh("rm -r src; ln -s ../Documents src");
    assert!(rig.refused_undo(&[]).contains("src: files are to come back into it, and it is no folder now"));
    assert!(rig.tool("longhaul_restore", json!({"paths": ["src"]})).starts_with("not-restored"));
    assert_eq!(files_in(&outside), untouched);
}

#[test]
fn files_outside_the_project_are_kept_if_a_call_names_them() {
    let rig = Rig::new();
    rig.scene.write("../Documents/taxes/2025.txt", "owed\n");
    let documents = rig.scene.home.join("Documents");
    let before = files_in(&documents);
    rig.openly("echo gone > ~/Documents/notes.txt");
    let first = rig.latest_checkpoint();
    assert!(rig.openly("rm -r ~/Documents/taxes").context().contains("2025.txt"));
    assert_eq!(rig.checkpoints()[0]["lost"], json!([documents.join("taxes/2025.txt")]));
    rig.openly("mkdir ~/Documents/old && mv ~/Documents/notes.txt ~/Documents/old && mv ~/Documents/old ~/Documents/older");
    let after = files_in(&documents);
    rig.undo(&["--to", &first]);
    assert_eq!(files_in(&documents), before);
    rig.undo(&[]);
    assert_eq!(files_in(&documents), after);
}

#[test]
fn a_project_without_git_is_covered_and_its_build_output_is_not() {
    let rig = Rig::new();
    rig.sh(
        "rm -rf .git; mkdir -p node_modules/a; echo x > node_modules/a/index.js; echo rows > build/dev.db",
    );
    let before = rig.files();
    rig.opaquely("cd ..; rm -r shop; mkdir shop");
    assert!(rig.undo(&[]).contains("build: no copy is kept of the build output in it"));
    let output = [
        "build/app",
        "build/app.log",
        "build/edited.rs",
        "node_modules",
        "node_modules/a",
        "node_modules/a/index.js",
    ];
    assert_eq!(differing(&before, &rig.files()), output.map(std::path::PathBuf::from));
}

#[test]
fn in_the_home_folder_only_named_files_are_kept() {
    let rig = Rig::new();
    let at_home = |command: &str| {
        let mut call = rig.call("home", "Bash", json!({ "command": command }));
        call["cwd"] = json!(rig.scene.home);
        call
    };
    let call = at_home("echo more >> Documents/notes.txt; pytest");
    let told = rig.hook(&call).told_person();
    assert!(told.contains("too wide to be a project"), "{told}");
    rig.sh("echo more >> ../Documents/notes.txt; rm new.txt");
    assert_eq!(rig.finish(&call).stdout, "");
    let listed = rig.json(&["checkpoints", "--session", "home"]);
    assert_eq!(listed[0]["changed"].as_array().unwrap().len(), 1, "{listed}");
    rig.undo(&["--session", "home"]);
    assert_eq!(rig.text_of("../Documents/notes.txt").unwrap(), "placeholder\n");
}

#[test]
fn two_sessions_changes_are_told_apart_where_their_calls_name_them() {
    let rig = Rig::new();
    let test = rig.shell_call("s", "pytest");
    let write = rig.call(
        "other",
        "Write",
        json!({"file_path": rig.scene.project.join("theirs.txt"), "content": "x"}),
    );
    rig.hook(&test);
    rig.hook(&write);
    rig.sh("echo x > theirs.txt; rm new.txt");
    assert_eq!(rig.finish(&write).stdout, "");
    assert!(rig.finish(&test).context().contains("deleted (new.txt)"));
    rig.undo(&["--session", "s"]);
    assert!(rig.text_of("new.txt").is_some() && rig.text_of("theirs.txt").is_some());
}

#[test]
fn checkpoints_write_nothing_to_the_project_or_its_repository() {
    let rig = Rig::new();
    let stamps = || rig.sh("find . -exec ls -ldi --full-time {} +");
    let before = stamps();
    rig.opaquely("true");
    rig.bash("s", "git reset --hard");
    rig.ctl(&["diff"]);
    assert_eq!(stamps(), before);
}

#[test]
fn output_that_only_came_to_be_followed_is_not_removed() {
    let rig = Rig::new();
    let_time_pass(30);
    let before = rig.files();
    for script in ["git add -f build/app", "echo .env > .gitignore; echo new > build/new"] {
        rig.opaquely(script);
        rig.undo(&[]);
        assert_eq!(differing(&before, &rig.files()), [""; 0].map(std::path::PathBuf::from), "{script}");
    }
}

#[test]
fn a_write_through_a_new_hard_link_is_found() {
    let rig = Rig::new();
    let before = rig.files();
    rig.opaquely("ln src/edited.rs other-name; echo gone > other-name");
    rig.undo(&[]);
    assert_eq!(rig.files(), before);
}
