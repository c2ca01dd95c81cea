//! A copy counts only when it is certain, and work stays work wherever it is moved.

use longhaul_levels::Verdict::{Ask, Pass};

use crate::scene::Scene;
use crate::session::{Session, shell};

fn with_papers() -> Scene {
    let scene = Scene::clean();
    scene.fill("papers/a.txt papers/b.txt papers/old/a.txt papers/.hidden kept/a.txt build/app");
    scene
}

#[test]
fn a_copy_that_can_fail_saves_nothing() {
    let scene = with_papers();
    scene.expect(
        Ask,
        "cp -r papers ../nowhere/deep/; rm -r papers
         cp -r papers ../nowhere/deep/ || true; rm -r papers
         cp -r papers clean.txt/inside; rm -r papers
         cp papers spare; rm -r papers
         cp -r papers \"$SPARE\"; rm -r papers
         mkdir ../no/such/folder; cp -r papers ../no/such/folder; rm -r papers
         tar czf ../nowhere/p.tgz papers; rm -r papers
         mv papers ../nowhere/deep; rm -r papers
         cp -r papers spare & rm -r papers
         test -d x && cp -r papers spare; rm -r papers",
    );
    scene.expect(
        Pass,
        "cp -r papers ../nowhere/deep/ && rm -r papers
         cp -r papers spare; rm -r papers
         mkdir -p ../new/place; cp -a papers ../new/place; rm -r papers
         tar czf /tmp/p.tgz papers && rm -r papers
         rsync -a --exclude node_modules papers/ spare/ && rm -r papers
         cp papers/a.txt /tmp/a.spare; echo x > papers/a.txt; mv /tmp/a.spare papers/a.txt",
    );
    let advice =
        scene.decide(&Session::default(), &shell("cp papers spare; rm -r papers")).objection.unwrap().advice;
    assert!(advice.contains("`&&`"), "{advice}");
}

#[test]
fn a_copy_that_leaves_files_out_saves_only_the_rest() {
    with_papers().expect(
        Ask,
        "cp -rn papers/. kept/ && rm -r papers
         mv -n papers/a.txt kept/ && rm papers/a.txt
         rsync -a --ignore-existing papers/ kept/ && rm -r papers
         rsync papers spare && rm -r papers
         rsync -a --exclude=old papers/ spare/ && rm -r papers
         tar czf p.tgz --exclude '*.txt' papers && rm -r papers
         zip p.zip papers && rm -r papers
         mkdir spare && mv papers/* spare/ && rm -r papers
         rsync -a --remove-source-files papers/ papers/",
    );
}

#[test]
fn the_last_copy_may_not_go() {
    let scene = with_papers();
    scene.expect(
        Ask,
        "cp -r papers papers/spare && rm -r papers
         cp -r papers spare && rm -r papers spare
         cp -r papers spare && rm -r spare && rm -r papers
         tar czf build/p.tgz papers && rm -r papers && rm -r build
         mv papers/*.txt build/ && rm -r build
         mv papers /tmp/p && mv /tmp/p /tmp/q && rm -r /tmp/q",
    );
    scene.expect(Pass, "cp -r papers /tmp/p && rm -r /tmp/p \n mv papers /tmp/p && mv /tmp/p papers && rm -rf /tmp/p \n mv src /tmp/s && rm -r /tmp/s");
}

#[test]
fn moves_that_collide_ask() {
    let scene = with_papers();
    scene.expect(
        Ask,
        "for f in papers/*.txt; do mv $f all.txt; done
         mv papers/a.txt x; mv papers/b.txt x
         mkdir flat && mv papers/a.txt papers/old/a.txt flat/
         mkdir flat && find papers -name '*.txt' -exec mv {} flat/ \\;
         mkdir flat && find papers -type f | xargs -I{} mv {} flat/
         n=1; for f in papers/*.txt; do mv $f p$n.txt; done
         t=$(mktemp -d); trap 'rm -rf $t' EXIT; mv papers $t/; make
         mv papers/a.txt x && echo > x",
    );
    scene.expect(
        Pass,
        "for f in papers/*.txt; do mv $f ${f%.txt}.md; done
         mv papers/a.txt t && mv papers/b.txt papers/a.txt && mv t papers/b.txt
         mkdir flat && find papers -name 'b.*' -exec mv {} flat/ \\;
         mkdir flat && find papers -name '*.txt' -exec mv -n {} flat/ \\;
         n=1; for f in papers/*.txt; do mv $f p$n.txt; ((n++)); done
         n=1; for f in papers/*.txt; do mv $f p$n.txt; let n+=1; done
         n=0; for f in papers/*.txt; do n=$((n + 1)); mv $f p$n.txt; done
         mv papers/a.txt 1; mv papers/b.txt 2; for n in 2 1; do mv $n $((n + 1)); done
         for f in papers/*.txt; do cp $f $f.spare; done; rm papers/a.txt papers/b.txt
         mv src/clean.rs x; mv clean.txt x",
    );
}

#[test]
fn work_that_was_moved_is_still_work_in_later_calls() {
    let temporary = tempfile::tempdir_in("/tmp").unwrap();
    let folder = temporary.path().display();
    for (moving, place) in [
        (format!("mv papers {folder}/new/"), format!("{folder}/new")),
        (format!("mv papers {folder}/"), format!("{folder}/papers")),
        (format!("cp -r papers {folder}/copy && rm -r papers"), format!("{folder}/copy")),
        (format!("tar czf {folder}/p.tgz papers && rm -r papers"), format!("{folder}/p.tgz")),
        ("mv papers/* build/".to_owned(), "build".to_owned()),
        ("find papers -name b.txt -exec mv {} build/ \\;".to_owned(), "build".to_owned()),
        ("mv papers/a.txt a.log".to_owned(), "a.log".to_owned()),
    ] {
        let scene = with_papers();
        let decision = scene.decide(&Session::default(), &shell(&moving));
        assert_eq!(decision.verdict(), Pass, "{moving}");
        let mut command = std::process::Command::new("sh");
        assert!(
            command
                .args(["-c", &moving])
                .current_dir(&scene.project)
                .env("HOME", &scene.home)
                .status()
                .unwrap()
                .success()
        );
        let mut session = Session::default();
        session.files.write_periods.push(0..i64::MAX);
        let removal = format!("rm -rf {place}");
        scene.expect_of(&session, Pass, &removal);
        session.moved_work.extend(decision.consequences.moved_work);
        scene.expect_of(&session, Ask, &removal);
        scene.expect_of(&session, Pass, "rm build/app");
    }
}
