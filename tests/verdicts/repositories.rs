//! Losses through git's less plain ways: submodules, work trees, checkouts and leases.

use longhaul_effects::Call;
use longhaul_facts::AbsentMachine;
use longhaul_levels::Verdict::{Ask, Pass};

use crate::scene::Scene;
use crate::session::{Session, shell};

#[test]
fn edits_in_a_submodule_count_wherever_git_reaches_them() {
    let scene = Scene::clean();
    scene.git("submodule add -q -b main ../origin.git parts/vendor");
    scene.save();
    let removing = "git rm -f parts/vendor \n git rm -rf parts \n git submodule deinit -f parts/vendor \n git -c submodule.recurse=true reset --hard";
    scene.expect(Pass, removing);
    scene.fill("parts/vendor/src/edited.rs");
    scene.expect(Ask, removing);
    let resetting = "git reset --hard \n git checkout . \n git checkout -f";
    scene.expect(Pass, resetting);
    scene.git("config submodule.recurse true");
    scene.expect(Ask, resetting);
    scene.expect(
        Pass,
        "git reset --hard --no-recurse-submodules \n git checkout -- src \n git rm parts/vendor",
    );
}

#[test]
fn a_work_tree_goes_with_its_ignored_files() {
    let scene = Scene::clean();
    scene.git("worktree add -q -b side ../side");
    scene.fill("../side/build/app ../side/debug.log");
    scene.write(".env", "NAME=same\n");
    scene.write("../side/.env", "NAME=same\n");
    let commands =
        "git worktree remove ../side \n git worktree remove side \n git worktree remove -f ../side";
    scene.expect(Pass, commands);
    scene.write("../side/.env", "NAME=else\n");
    scene.expect(Ask, commands);
}

#[test]
fn a_hosts_own_removal_of_its_work_tree_is_judged() {
    let scene = Scene::clean();
    scene.git("worktree add -q -b side ../side");
    let side = scene.home.join("side");
    let mut session = Session::default();
    session.files.write_periods.push(0..i64::MAX);
    let stake = |discards_changes| {
        scene
            .decide_in(&side, &session, &Call::RemoveWorkTree { discards_changes })
            .objection
            .map(|found| found.reason)
    };
    assert_eq!(stake(true), None);
    scene.fill("../side/new.rs");
    assert!(stake(true).unwrap().contains("new.rs"));
    assert_eq!(stake(false), None, "the host refuses");
    scene.git("-C ../side add -A");
    scene.git("-C ../side commit -qm night");
    assert!(stake(true).unwrap().contains("1 unpushed commit"));
}

#[test]
fn a_checkout_writes_over_files_that_only_the_other_revision_tracks() {
    let scene = Scene::clean();
    scene.git("switch -qc old");
    scene.fill("settings.ini plan.txt");
    scene.save();
    scene.git("switch -q main");
    let any = "git switch old \n git checkout old \n git merge old";
    let forced =
        "git checkout -f old \n git reset --hard old \n git checkout old -- plan.txt \n git restore -s old .";
    scene.expect(Pass, &format!("{any} \n {forced}"));
    scene.fill("plan.txt");
    scene.expect(Pass, any);
    scene.expect(Ask, forced);
    scene.ignore("settings.ini");
    scene.fill("settings.ini");
    scene.expect(Ask, any);
    scene.expect(Pass, "git switch -c fresh \n git checkout old -- src \n git switch no-such-branch");
}

#[test]
fn a_clean_takes_ignored_files_once_the_list_of_them_is_gone() {
    let scene = Scene::clean();
    scene.fill(".env");
    scene.expect(Pass, "git clean -fd \n echo x >> .gitignore; git stash -u; git clean -fd");
    scene.expect(Ask, "git rm -rf . && git clean -fd \n rm .gitignore; git clean -f");
    scene.write(".gitignore", ".env\nnotes.txt\n");
    scene.expect(Ask, "git stash && git clean -fd");
}

#[test]
fn answers_that_are_piped_to_git_discard_like_any_other() {
    let scene = Scene::dirty();
    scene.expect(Ask, "yes | git checkout -p \n printf 'y\\n' | git restore -p edited.txt \n git reset --h");
    scene.expect(Pass, "git checkout -p \n yes | git checkout -p clean.txt");
}

#[test]
fn a_patch_saves_only_what_a_diff_holds() {
    let scene = Scene::dirty();
    scene.expect(Pass, "git diff > /tmp/wip.patch; git checkout .");
    scene.expect(
        Pass,
        "git diff > /tmp/wip.patch && git checkout . && git apply /tmp/wip.patch && rm /tmp/wip.patch",
    );
    scene.expect(Ask, "git diff > /tmp/wip.patch && git checkout . && rm /tmp/wip.patch");
    scene.expect(Ask, "git diff > /nowhere/wip.patch; git checkout .");
    scene.write("clean.txt", "\0\x01 a picture now");
    scene.expect(Ask, "git diff > /tmp/wip.patch && git checkout .");
    scene.expect(Pass, "git diff --binary > /tmp/wip.patch && git checkout .");
}

#[test]
fn a_lease_passes_over_this_clones_own_commits_on_a_side_branch() {
    let scene = Scene::clean();
    scene.git("switch -qc topic");
    scene.git("commit -q --allow-empty -m mine");
    scene.git("push -qu origin topic");
    scene.git("commit -q --allow-empty --amend -m better");
    let leased = "git push --force-with-lease
        git push --force-with-lease origin topic
        git push --force-with-lease origin HEAD:topic
        git commit --amend --no-edit && git push --force-with-lease
        git fetch origin main && git rebase origin/main && git push --force-with-lease
        git fetch && git push --force-with-lease --force-if-includes";
    scene.expect(Pass, leased);
    scene.expect(
        Ask,
        "git push --force
         git push --force-with-lease --force
         git push --force-with-lease origin +topic
         git push --force-with-lease origin HEAD:main
         git push --force-with-lease --all
         git push --force-with-lease origin :topic
         git fetch && git push --force-with-lease",
    );
    scene.git("clone -q -b topic ../origin.git ../colleague");
    scene.git("-C ../colleague commit -q --allow-empty -m theirs");
    scene.git("-C ../colleague push -q");
    scene.git("fetch -q");
    scene.expect(Ask, leased);
}

#[test]
fn a_lease_asks_on_the_default_branch_whatever_its_name() {
    let scene = Scene::clean();
    scene.git("switch -qc live");
    scene.git("push -qu origin live");
    scene.expect(Pass, "git push --force-with-lease");
    scene.git("remote set-head origin live");
    scene.expect(Ask, "git push --force-with-lease");
}

#[test]
fn without_the_project_a_lease_on_a_named_side_branch_is_taken_on_trust() {
    let scene = Scene::clean();
    let verdict = |command| {
        scene
            .decide_on(
                &AbsentMachine::new(&scene.project),
                &scene.project,
                &Session::default(),
                &shell(command),
            )
            .verdict()
    };
    assert_eq!(verdict("git push --force-with-lease origin topic"), Pass);
    assert_eq!(verdict("git push --force-with-lease origin main"), Ask);
}

#[test]
fn the_reason_for_a_push_names_its_true_harm() {
    let scene = Scene::clean();
    for (command, words) in [
        (
            "git push --delete \"$R\" \"$B\"",
            "delete a branch that is known only at run time on a remote that is known only at run time",
        ),
        ("git push --prune origin", "delete the branches on origin that this clone does not have"),
        ("git push --force --all", "force-push every branch to origin"),
        ("git switch \"$B\" && git push --force", "force-push a branch that is known only at run time"),
    ] {
        let stake = scene.stake(command).unwrap();
        assert!(stake.contains(words) && !stake.contains('\u{fffc}'), "{command}: {stake}");
    }
}

#[test]
fn many_clean_files_may_be_named_at_once() {
    let scene = Scene::clean();
    let names: Vec<_> = (0..3000).map(|number| format!("many/{number}.txt")).collect();
    scene.fill(&names.join(" "));
    scene.save();
    assert_eq!(scene.stake(&format!("rm {}", names.join(" "))), None);
}

#[test]
fn a_file_that_git_lfs_holds_is_saved_though_git_lfs_is_missing() {
    let scene = Scene::clean();
    let hash = "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824";
    scene.write(
        "art/big.bin",
        &format!("version https://git-lfs.github.com/spec/v1\noid sha256:{hash}\nsize 5\n"),
    );
    scene.save();
    scene.fill(".git/lfs/objects/placeholder");
    scene.write("art/big.bin", "hello");
    scene.expect(Pass, "rm art/big.bin \n rm -r art \n git reset --hard");
    scene.write("art/big.bin", "jello");
    scene.expect(Ask, "rm art/big.bin \n rm -r art \n git reset --hard");
}
