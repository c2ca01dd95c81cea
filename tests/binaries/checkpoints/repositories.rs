//! What an undo does to branches, stashes, the index and whole repositories.

use crate::rig::Rig;

/// The project with an unpushed commit, a staged edit, an intended file and an unstaged edit on top.
fn with_unsaved_history() -> Rig {
    let rig = Rig::new();
    rig.sh("echo kept > kept.txt; git add kept.txt; git commit -qm 'not pushed'; git tag v1 origin/main
        echo staged > clean.txt; git add clean.txt; echo unstaged >> clean.txt; git add -N new.txt
        echo only staged > staged.txt; git add staged.txt");
    rig
}

/// Lets the call happen, undoes it, and expects all as it was. Returns what the agent was told.
fn is_taken_back(rig: &Rig, folders: &[&str], call: impl FnOnce() -> crate::rig::Ran) -> String {
    let state = || (rig.files(), folders.iter().map(|folder| rig.git_state(folder)).collect::<Vec<_>>());
    let before = state();
    let told = call().context();
    rig.undo(&[]);
    assert_eq!(state(), before);
    told
}

#[test]
fn an_approved_reset_comes_back_with_its_commit_even_after_git_has_pruned_it() {
    let rig = with_unsaved_history();
    let told = is_taken_back(&rig, &["."], || {
        let answer = rig.openly("git reset --hard origin/main");
        rig.sh("git reflog expire --expire=now main HEAD; rm -f .git/ORIG_HEAD; git gc -q --prune=now");
        answer
    });
    assert!(told.contains("A copy is kept. "), "{told}");
    assert!(told.contains("1 unpushed commit (\"not pushed\") went") && told.contains("clean.txt"), "{told}");
}

#[test]
fn commits_switches_stashes_and_merges_are_taken_back() {
    let rig = with_unsaved_history();
    rig.sh("git rm -q --cached new.txt");
    for script in [
        "git add -A; git commit -qm all",
        "git switch -qc topic/new; git commit -qam more; git branch -qD other unmerged; git tag -d v1",
        "git stash -qu; git stash drop -q 'stash@{1}'",
        "git stash clear; git pack-refs --all",
        "git commit -qam one; git checkout -q --detach HEAD~2",
        "git commit -qam one; git switch -q unmerged; echo other > clean.txt; git commit -qam two; ! git merge -q main",
        "git update-index --assume-unchanged justfile; git rm -q --cached Makefile; git config core.hooksPath x",
    ] {
        is_taken_back(&rig, &["."], || rig.opaquely(script));
        assert_eq!(rig.sh("ls .git | grep MERGE_HEAD || git config core.hooksPath || true"), "", "{script}");
    }
}

#[test]
fn a_branch_that_has_moved_on_is_a_conflict_and_a_push_is_named() {
    let rig = Rig::new();
    rig.openly("git commit -qam first-of-two && git push -q origin main");
    let first = rig.latest_checkpoint();
    rig.opaquely("git commit -q --allow-empty -m second");
    assert!(rig.refused_undo(&[&first]).contains("branch main has been moved since"));
    let pushed = rig.sh("git rev-parse origin/main");
    let shown = rig.undo(&["--to", &first]);
    assert!(shown.split_once("Cannot be taken back").unwrap().1.contains("push"), "{shown}");
    assert_eq!(
        (rig.sh("git log --format=%s"), rig.sh("git rev-parse origin/main")),
        ("first\n".into(), pushed)
    );
}

#[test]
fn an_emptied_project_comes_back_from_the_store_and_its_remote() {
    let rig = with_unsaved_history();
    rig.sh("rm -r build; printf '#!/bin/sh\\n' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push");
    let (files, git) = (rig.files(), rig.git_state("."));
    let told = rig.opaquely("find . -mindepth 1 -delete").context();
    assert!(told.contains("the repository went"), "{told}");

    let declined = rig.person(&["undo"], "n\n");
    assert!(
        declined.code == 1 && declined.stdout.contains("../origin.git") && rig.files().is_empty(),
        "{}",
        declined.stdout
    );
    assert_eq!(rig.person(&["undo"], "y\ny\n").code, 0);
    assert_eq!((rig.files(), rig.git_state(".")), (files, git));
    assert_eq!(
        rig.sh("git config alias.nuke; test -x .git/hooks/pre-push; git rev-parse --abbrev-ref @{u}"),
        "reset --hard\norigin/main\n"
    );
}

#[test]
fn a_repository_with_no_remote_comes_back_whole_in_each_format() {
    let can_make = |options: &str| {
        Rig::new().sh(&format!("git init -q {options} ../probe 2>/dev/null && echo yes; true")) == "yes\n"
    };
    assert!(can_make("--object-format=sha256"));
    // Only git 2.45 and later know the reftable.
    for options in ["", "--object-format=sha256", "--ref-format=reftable"]
        .into_iter()
        .filter(|options| can_make(options))
    {
        let rig = Rig::new();
        rig.sh(&format!("rm -rf .git build; git init -q {options}; git add -A; git commit -qm one; echo two > new.txt; git stash -q"));
        is_taken_back(&rig, &["."], || rig.opaquely("rm -rf .git src"));
    }
}

#[test]
fn nested_repositories_submodules_and_linked_work_trees_come_back() {
    let rig = Rig::new();
    rig.sh("git init -q nested; cd nested; echo a > a; git add a; git commit -qm a; echo b > b; cd ..
        git -c protocol.file.allow=always submodule -q add -b main ../origin.git module; echo mine > module/clean.txt
        git worktree add -q linked other; echo mine > linked/edited.txt; git -C linked add edited.txt");
    for script in [
        "rm -rf nested",
        "mv nested elsewhere",
        "rm -rf module",
        "git -C module commit -qam inside",
        "git -C linked commit -qm inside",
        "git worktree remove --force linked",
        "git clone -q -b main ../origin.git clone; git init -q empty; git worktree add -q -b fresh another",
    ] {
        is_taken_back(&rig, &[".", "nested", "module", "linked"], || rig.opaquely(script));
    }
    assert_eq!(rig.sh("git worktree list | wc -l").trim(), "2");
}

#[test]
fn another_work_trees_branch_is_not_moved() {
    let rig = Rig::new();
    rig.sh("git worktree add -q ../beside other");
    rig.opaquely("rm new.txt; git -C ../beside commit -q --allow-empty -m theirs");
    assert!(rig.undo(&[]).contains("branch other is checked out in another work tree"));
    assert_eq!(rig.sh("git log -1 --format=%s other"), "theirs\n");
}

#[test]
fn a_file_that_git_converts_comes_back_byte_for_byte() {
    let rig = Rig::new();
    rig.sh("echo '*.bat text eol=crlf' > .gitattributes; printf 'a\\r\\nb\\r\\n' > run.bat; touch -d 2020-01-01 run.bat
        git add -A; git commit -qm crlf; git push -q");
    assert_eq!(is_taken_back(&rig, &["."], || rig.opaquely("rm run.bat")), "");
}

#[test]
fn one_branchs_files_are_not_laid_over_another() {
    let rig = Rig::new();
    rig.sh("git commit -qam mine");
    rig.opaquely("git reset -q --hard HEAD~1");
    rig.sh("git switch -q other");
    assert!(rig.refused_undo(&[]).contains("the call worked on branch main, which is no longer checked out"));
}

#[test]
fn a_sparse_index_comes_back_with_the_files_outside_its_cone() {
    let rig = Rig::new();
    rig.sh("rm -r build; mkdir lib; echo l > lib/l; git add -A; git commit -qm lib; git sparse-checkout set --sparse-index src");
    is_taken_back(&rig, &["."], || rig.opaquely("git sparse-checkout disable"));
}

#[test]
fn a_repository_that_git_can_no_longer_read_is_made_again() {
    for script in [
        "rm -rf .git/objects/*",
        "find . -name '*.pack' -exec rm -f {} +",
        "echo junk > .git/index",
        "find . -type f -exec sed -i.bak s/a/A/g {} +; find . -name '*.bak' -exec rm -f {} +",
    ] {
        let rig = with_unsaved_history();
        rig.sh("rm -r build; git gc -q");
        is_taken_back(&rig, &["."], || {
            let answer = rig.opaquely(script);
            assert!(answer.context().contains("the repository went"), "{script}: {}", answer.stdout);
            answer
        });
    }
}

#[test]
fn a_push_by_a_script_is_named_too() {
    let rig = Rig::new();
    rig.opaquely("git commit -qam mine; git push -q");
    assert!(rig.undo(&[]).contains("push to origin/main"));
}

#[test]
fn a_branch_that_the_remote_has_dropped_does_not_keep_the_others_from_coming_back() {
    let rig = Rig::new();
    rig.sh("git push -q origin unmerged; git --git-dir=../origin.git branch -qD unmerged; git --git-dir=../origin.git gc -q --prune=now");
    rig.opaquely("find . -mindepth 1 -delete");
    let shown = rig.undo(&[]);
    assert!(shown.contains("the commits of branch unmerged are neither kept nor on a remote"), "{shown}");
    assert_eq!(rig.sh("git fsck --no-dangling; git branch --format='%(refname:short)'; git stash list | wc -l | tr -d ' '"), "main\nother\n1\n");
}
