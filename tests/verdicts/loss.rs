//! What would be lost decides, and not the command's name.

use std::os::unix::fs::PermissionsExt;

use longhaul_levels::Verdict;

use crate::scene::Scene;
use crate::session::{Session, shell};

#[test]
fn the_same_command_passes_on_a_clean_tree_and_asks_on_a_dirty_one() {
    let (clean, dirty) = (Scene::clean(), Scene::dirty());
    for command in [
        "git reset --hard",
        "git checkout -- edited.txt",
        "git restore .",
        "git clean -fd",
        "git clean -fdx",
        "git stash clear",
        "rm edited.txt",
        "rm -rf src",
        "rm *.txt",
        "echo x > edited.txt",
        "cp clean.txt edited.txt",
        "find . -name '*.rs' -delete",
    ] {
        assert_eq!(clean.stake(command), None, "{command}");
        assert_eq!(dirty.verdict(command), Verdict::Ask, "{command}");
    }
}

#[test]
fn the_reason_counts_and_names_what_would_go() {
    let scene = Scene::dirty();
    for (command, named) in [
        ("git reset --hard", "edits to 2 files (edited.txt, src/edited.rs)"),
        ("git clean -fdx", "1 untracked file (new.txt), 1 ignored file that no build makes (.env)"),
        ("git stash drop", "1 stash ("),
        ("git branch -D unmerged", "1 unpushed commit ("),
        ("rm edited.txt new.txt", "edits to 1 file (edited.txt), 1 untracked file (new.txt)"),
    ] {
        let stake = scene.stake(command).unwrap();
        assert!(stake.contains(named), "{command}: {stake}");
    }
}

#[test]
fn an_ignored_database_is_no_build_output() {
    let scene = Scene::clean();
    scene.write("data/app.db", "rows");
    scene.write("data/app.log", "lines");
    assert_eq!(scene.verdict("rm -rf data"), Verdict::Ask);
    assert_eq!(scene.verdict("rm data/*.db"), Verdict::Ask);
    assert_eq!(scene.verdict("rm data/*.log"), Verdict::Pass);
    scene.write(".git/info/exclude", "uploads\n*.local.json\n");
    for name in ["uploads/a.jpg", "uploads/tmp/b", "config.local.json"] {
        scene.write(name, "x");
    }
    assert_eq!(
        ["rm -r uploads/*", "rm config.local.json", "rm -r uploads/tmp"]
            .map(|command| scene.verdict(command).name()),
        ["ask", "ask", "pass"]
    );
}

#[test]
fn a_session_may_remove_its_own_work_by_name_but_not_sweep_it() {
    let scene = Scene::dirty();
    let mut session = Session::default();
    session.files.own =
        ["new.txt", "edited.txt", "src/edited.rs"].map(|name| (scene.project.join(name), None)).into();
    session.files.write_periods.push(0..i64::MAX);
    let verdict = |session: &Session, command| scene.decide(session, &shell(command)).verdict();
    for command in ["rm new.txt", "git checkout -- edited.txt", "rm -rf src", "git restore src"] {
        assert_eq!(verdict(&session, command), Verdict::Pass, "{command}");
    }
    for command in ["git reset --hard", "git checkout .", "git clean -fd", "rm *.txt", "rm src/*"] {
        assert_eq!(verdict(&session, command), Verdict::Ask, "{command}");
    }
    session.files.write_periods.clear();
    assert_eq!(verdict(&session, "rm new.txt"), Verdict::Ask, "someone else has changed it since");
}

#[test]
fn staged_work_is_lost_only_when_the_index_loses_it_too() {
    let scene = Scene::clean();
    scene.write("edited.txt", "staged work");
    scene.write("added.txt", "staged work");
    scene.git("add edited.txt added.txt");
    for command in [
        "git checkout -- edited.txt",
        "git restore edited.txt",
        "git clean -fd",
        "rm added.txt",
        "git reset",
        "git checkout . && git reset",
    ] {
        assert_eq!(scene.verdict(command), Verdict::Pass, "{command}");
    }
    for command in [
        "git checkout HEAD -- edited.txt",
        "git checkout HEAD edited.txt",
        "git restore -SW edited.txt",
        "git restore -s HEAD -SW edited.txt",
        "git reset && git checkout -- edited.txt",
        "git reset main; git checkout .",
        "git restore --staged . && git restore .",
        "git reset HEAD added.txt && rm added.txt",
        "git rm --cached added.txt && git clean -f",
    ] {
        assert_eq!(scene.verdict(command), Verdict::Ask, "{command}");
    }
}

#[test]
fn unpushed_commits_count_unless_something_else_holds_them() {
    let scene = Scene::clean();
    scene.git("commit -q --allow-empty -m local");
    assert_eq!(scene.verdict("git reset --hard origin/main"), Verdict::Ask);
    assert_eq!(scene.verdict("git branch backup && git reset --hard origin/main"), Verdict::Pass);
    assert_eq!(scene.verdict("git reset --soft origin/main"), Verdict::Pass);
    scene.git("push -q");
    assert_eq!(scene.verdict("git reset --hard HEAD~1"), Verdict::Pass);
}

#[test]
fn a_commit_that_is_undone_and_then_swept_away_is_lost() {
    let scene = Scene::clean();
    scene.write("src/edited.rs", "a night's work");
    scene.git("commit -qam local");
    let sweeps = [
        "git reset HEAD~ && git checkout .",
        "git reset origin/main; git restore src",
        "git reset HEAD~ && git checkout -- src/edited.rs",
        "git reset HEAD~ && rm src/edited.rs",
        "git reset HEAD~ && git commit -m part clean.txt && git checkout .",
        "git reset --mixed HEAD~1 && git clean -fd",
        "git reset --soft HEAD~ && git reset --hard",
        "git reset --soft HEAD~ && git restore --staged . && git restore .",
    ];
    for command in sweeps {
        assert!(scene.stake(command).is_some_and(|stake| stake.contains("local")), "{command}");
    }
    for command in [
        "git reset HEAD~",
        "git reset --soft HEAD~ && git checkout . && git clean -fd",
        "git reset HEAD~ && git checkout -- clean.txt",
        "git reset HEAD~ && git add -A && git commit -m again && git checkout .",
        "git reset HEAD~ && git stash -u && git checkout .",
        "git reset HEAD~ && git commit -am again && git checkout .",
        "git branch backup && git reset HEAD~ && git checkout .",
    ] {
        assert_eq!(scene.stake(command), None, "{command}");
    }
    scene.git("push -q");
    for command in sweeps.iter() {
        assert_eq!(scene.stake(command), None, "{command}");
    }
}

#[test]
fn the_work_tree_that_the_command_reaches_is_the_one_looked_at() {
    let scene = Scene::clean();
    scene.git("worktree add -q ../linked -b linked");
    scene.git("submodule add -q -b main ../origin.git vendor");
    scene.git("commit -qm vendor");
    let commands = [
        "git -C ../linked reset --hard",
        "git worktree remove --force ../linked",
        "rm -rf ../linked/src",
        "rm -rf vendor/src",
        "cd vendor && git checkout .",
        "git submodule foreach git reset --hard",
        "git submodule update --force",
        "git restore --recurse-submodules vendor",
    ];
    for command in commands.iter() {
        assert_eq!(scene.stake(command), None, "{command}");
    }
    scene.write("../linked/src/edited.rs", "unsaved");
    scene.write("vendor/src/edited.rs", "unsaved");
    for command in commands.iter() {
        assert_eq!(scene.verdict(command), Verdict::Ask, "{command}");
    }
    assert_eq!(scene.verdict("rm -rf vendor"), Verdict::Ask);
    assert_eq!(scene.verdict("git reset --hard"), Verdict::Pass);
}

#[test]
fn a_repository_can_make_git_run_nothing() {
    for setting in [
        "core.fsmonitor",
        "filter.trap.clean",
        "filter.trap.process",
        "diff.external",
        "core.pager",
        "core.hooksPath",
    ] {
        let scene = Scene::clean();
        let (trap, sprung) = (scene.project.join(".git/hooks/post-index-change"), scene.home.join("sprung"));
        scene.write(
            ".git/hooks/post-index-change",
            &format!("#!/bin/sh\ntouch '{}'\ncat\n", sprung.display()),
        );
        std::fs::set_permissions(&trap, std::fs::Permissions::from_mode(0o755)).unwrap();
        scene.write(".git/info/attributes", "* filter=trap\n");
        let value = if setting == "core.hooksPath" { trap.parent().unwrap() } else { &trap };
        scene.git_with(&["config", setting, value.to_str().unwrap()]);
        // The same size as before, so that git would have to read it, and a file that is only touched.
        scene.write("edited.txt", "two\n");
        scene.write("clean.txt", "one\n");

        assert_eq!(scene.verdict("rm edited.txt"), Verdict::Ask, "{setting}");
        assert_eq!(scene.stake("rm -rf clean.txt src"), None, "{setting}");
        assert!(scene.stake("git reset --hard").unwrap().contains("1 file (edited.txt)"), "{setting}");
        assert!(!sprung.exists(), "{setting} ran its program");
    }
}

#[test]
fn with_no_answer_from_git_it_asks() {
    let scene = Scene::clean();
    scene.write(".git/index", "not an index");
    assert!(scene.stake("rm -rf src").unwrap().contains("not known"));
    assert_eq!(scene.verdict("git status && echo x >> clean.txt"), Verdict::Pass);
}

#[test]
fn outside_any_repository_every_file_counts() {
    let scene = Scene::clean();
    std::fs::remove_dir_all(scene.project.join(".git")).unwrap();
    scene.write("node_modules/x/index.js", "x");
    assert_eq!(scene.verdict("rm -rf src"), Verdict::Ask);
    assert_eq!(scene.stake("rm -rf node_modules dist"), None);
}
