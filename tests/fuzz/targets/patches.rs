//! A patch, which is read both as `apply_patch` takes it and as the lab takes a diff.
#![no_main]

// The lab keeps its reader private, so it is built in here, with what it takes from its crate.
#[path = "../../../client/tools/lab/src/diff.rs"]
mod diff;
mod records {
    pub fn remove_tree(folder: &std::path::Path) {
        _ = std::fs::remove_dir_all(folder);
    }
}
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
fn refuse<T>(why: impl Into<String>) -> Result<T> {
    Err(why.into().into())
}

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use longhaul_effects::Call;
use longhaul_fuzz::project::Project;
use longhaul_fuzz::{scratch, with_text};

const NOTES: &str = "one\ntwo\n";

static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
    let root = scratch().join("project");
    fs::create_dir_all(root.join("src")).unwrap();
    fs::write(root.join("my notes.txt"), NOTES).unwrap();
    fs::write(root.join("src/a"), NOTES.replace('\n', "\r\n")).unwrap();
    std::os::unix::fs::symlink("src", root.join("link")).unwrap();
    root
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| with_text(input, |text| {
    check_tool_patch(text);
    check_diff(text);
}));

fn check_tool_patch(text: &str) {
    let Some(call) = Call::of_patch(text) else { return };
    for part in call.parts() {
        let (Call::Write { path, .. }
        | Call::Edit { path, .. }
        | Call::Remove { path }
        | Call::Rename { path, .. }) = part
        else {
            panic!("a patch gave {part:?}")
        };
        assert!(text.contains(path));
    }
    // Writing to a device such as /dev/null is no effect.
    let steps = Project { text: NOTES }.read(&call);
    assert!(!steps.is_empty() || text.contains("dev/"), "a patch passed in silence");
    call.text();
}

fn check_diff(text: &str) {
    let work = scratch().join("work");
    let Ok((_, changes)) = diff::Diff::read(text, &ROOT, &work) else { return };
    for (path, [before, after]) in &changes {
        assert_ne!(before, after);
        let is_plain = |part| matches!(part, Component::Normal(name) if name != ".git");
        assert!(Path::new(path).components().all(is_plain) && !Path::new(path).starts_with("link"), "{path}");
    }
    assert_eq!(fs::read_to_string(ROOT.join("my notes.txt")).unwrap(), NOTES);
    let entries = [&*ROOT, &work, scratch()].map(|folder| fs::read_dir(folder).unwrap().count());
    assert_eq!(entries, [3, 2, 2], "it wrote outside its stage");
}
