//! A file is work until it is known to be disposable.

use longhaul_effects::Call;
use longhaul_levels::Verdict::{Ask, Pass};

use crate::scene::Scene;
use crate::session::{Session, shell};

const CACHE_TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";

#[test]
fn being_ignored_proves_nothing() {
    let scene = Scene::clean();
    scene.ignore("/takes /IDEAS.md /weights /results");
    scene.fill("takes/one.wav IDEAS.md weights/run.zip results/a/b/c/d/table.txt results/run.log");
    scene.expect(
        Ask,
        "rm -r takes
         rm IDEAS.md
         : > IDEAS.md
         rm weights/*.zip
         rm -r results/a/b
         find . -name '*.wav' -delete
         git clean -fdX
         git clean -fdx results",
    );
    scene.expect(
        Pass,
        "git clean -fd \n rm results/*.log \n find . -name '*.log' -delete \n git clean -fdX build",
    );
}

#[test]
fn what_a_manifest_or_a_marker_explains_may_go() {
    let scene = Scene::clean();
    scene.fill("core/Cargo.toml api/Api.csproj native/CMakeLists.txt paper/main.tex src/index.ts");
    scene.save();
    scene.ignore("/lib /src/*.js");
    scene.fill(
        "core/target/debug/deps/cache.db api/bin/Debug/api.xml api/obj/project.json native/wherever/CMakeCache.txt \
         native/wherever/rules.make paper/main.aux lib/index.js src/index.js dist/intro.mp4 node_modules/a/data/a.db \
         package-lock.json scratchpad/entry env/pyvenv.cfg env/bin/activate env/lib/site.py",
    );
    scene.write("scratchpad/CACHEDIR.TAG", CACHE_TAG);
    scene.write("tool", "\x7fELF and the rest of a program");
    scene.expect(
        Pass,
        "rm -rf core/target api/bin api/obj native/wherever paper/main.aux lib src/index.js
         rm -rf dist node_modules package-lock.json scratchpad env tool
         rm dist/intro.mp4
         git clean -fdx",
    );
    scene.fill("env/analysis.py dist/shop.sqlite native/CMakeCache.txt native/new.c other/entry");
    scene.write("other/CACHEDIR.TAG", "no signature");
    scene.expect(Ask, "rm -rf env \n rm -rf dist \n rm -rf native \n rm -rf other");
}

#[test]
fn a_well_known_name_counts_only_where_git_ignores_it() {
    let scene = Scene::clean();
    scene.fill("src/cache/lru.rs src/logs/mod.rs src/target/x86.rs src/node_modules/own.js");
    let commands = "rm -r src/cache \n rm -r src/logs \n rm -r src/target \n rm -r src/node_modules";
    scene.expect(Ask, commands);
    scene.ignore("cache src/logs/* target/ node_modules");
    scene.expect(Pass, commands);
    scene.fill("src/cache/a/b/c/d/app.sqlite3 src/logs/run-7/best.ckpt src/target/uploads/a.jpg");
    scene.expect(Ask, "rm -r src/cache \n rm -r src/logs \n rm -r src/target");
}

#[test]
fn a_folder_in_which_git_tracks_files_is_no_output() {
    let scene = Scene::clean();
    scene.fill("out/tracked.js dist/.gitkeep");
    scene.save();
    scene.fill("out/new.js dist/bundle.js");
    scene.expect(Ask, "rm -r out");
    scene.expect(Pass, "rm -r dist");
}

#[test]
fn a_repository_of_dotfiles_does_not_make_the_home_folder_disposable() {
    let scene = Scene::clean();
    scene.git("init -q ..");
    scene.write("../.gitignore", "*\n");
    scene.fill("../tmp/letter.txt ../build/plan.txt ../package.json");
    scene.expect(Ask, "rm -rf ~/Documents \n rm -rf ~/tmp \n rm -rf ~/build \n echo > ~/Documents/notes.txt");
    assert!(scene.stake("rm -rf ~/Documents").unwrap().contains("notes.txt"));
}

#[test]
fn a_scan_that_is_cut_off_asks() {
    let scene = Scene::clean();
    scene.ignore("/cache");
    scene.fill("cache/seed");
    scene.expect(Pass, "rm -r cache");
    // Links to a few files are the quickest entries to make.
    for folder in 0..101 {
        let seed = format!("cache/{folder}/seed");
        scene.fill(&seed);
        let seed = scene.project.join(seed);
        for name in 0..1000 {
            std::fs::hard_link(&seed, seed.with_file_name(name.to_string())).unwrap();
        }
    }
    assert!(scene.stake("rm -r cache").unwrap().contains("more files than could be counted"));
    scene.expect(Pass, "find cache -name '*.tmp' -delete");
}

#[test]
fn a_marker_that_the_session_wrote_covers_no_older_file() {
    let scene = Scene::clean();
    scene.fill("essays/one.txt tools/dist/hand-made.js src/cache/lru.rs");
    scene.write("essays/CACHEDIR.TAG", CACHE_TAG);
    scene.fill("tools/package.json");
    scene.write(".gitignore", "/build\n.env\n*.log\n*.db\ncache/\n");
    scene.fill("build/app");
    let commands = "rm -r essays/one.txt \n rm -r tools/dist \n rm -r src/cache";
    scene.expect(Pass, commands);
    let mut session = Session::default();
    let markers = ["essays/CACHEDIR.TAG", "tools/package.json", ".gitignore"];
    session.files.own = markers.map(|name| (scene.project.join(name), None)).into();
    scene.expect_of(&session, Ask, commands);
    scene.expect_of(&session, Pass, "rm -r build");
}

#[test]
fn a_projects_clean_recipe_may_clear_what_git_ignores() {
    let scene = Scene::clean();
    scene.write(
        "Makefile",
        "clean:\n\trm -rf config.h gen $(MORE)\nforget:\n\trm -rf gen\ndistclean:\n\trm -rf data\n",
    );
    scene.save();
    scene.ignore("config.h /gen /data /corpus");
    scene.fill("config.h gen/parser.c data/rows.txt corpus/a/labels.csv draft.txt");
    scene.expect(Pass, "make clean MORE=");
    scene.expect(
        Ask,
        "rm config.h \n make forget \n make distclean \n make clean MORE=corpus \n make clean MORE=draft.txt",
    );
}

#[test]
fn what_a_project_declares_as_its_product_may_go() {
    let scene = Scene::clean();
    scene.write(
        "Makefile",
        "bundle.pl: main.pl\n\tpack\nlocal.mk:\n\ttouch local.mk\nsite.cfg: site.cfg.example\n\tcp $< $@\n",
    );
    scene.write("package.json", r#"{"main": "./shipped/index.js", "typings": "index.d.ts"}"#);
    scene.save();
    scene.ignore("bundle.pl local.mk site.cfg shipped index.d.ts");
    scene.fill("bundle.pl local.mk site.cfg shipped/index.js index.d.ts app.jar");
    scene.expect(Pass, "rm -r bundle.pl shipped index.d.ts app.jar");
    scene.expect(Ask, "rm local.mk \n rm site.cfg");
}

#[test]
fn ignored_files_that_the_session_made_may_be_swept() {
    let scene = Scene::clean();
    scene.ignore("*.png");
    scene.fill("shots/a.png shots/b.png");
    let mut session = Session::default();
    scene.expect_of(&session, Ask, "rm shots/*.png");
    session.files.write_periods.push(0..i64::MAX);
    scene.expect_of(&session, Pass, "rm shots/*.png \n git clean -fdX");
}

#[test]
fn build_output_may_go_in_another_project_too() {
    let scene = Scene::clean();
    scene.git("clone -q -b main ../origin.git ../sibling");
    scene.write("../sibling/.git/info/exclude", "cache\n");
    scene.fill("../sibling/dist/a.js ../sibling/src/cache/a ../sibling/src/node_modules/a/package.json");
    scene.expect(Pass, "rm -rf ../sibling/dist \n cd ../sibling && rm -rf dist coverage src/cache/a \n rm -rf ../sibling/dist/*");
    scene.expect(Ask, "rm -rf ../sibling/src \n rm -rf ../sibling \n rm ../sibling/clean.txt");
}

#[test]
fn a_temporary_folder_is_disposable_but_for_the_work_trees_in_it() {
    let (scene, temporary) = (Scene::clean(), tempfile::tempdir_in("/tmp").unwrap());
    let folder = temporary.path().display();
    scene.git(&format!("clone -q -b main ../origin.git {folder}/a/b/clone"));
    scene.git(&format!("worktree add -q -b side {folder}/side"));
    scene.fill(&format!("{folder}/loose.txt {folder}/a/b/clone/build/app"));
    let commands = format!("rm -rf {folder} \n rm -rf {folder}/* \n rm -rf {folder}/a/b/clone/src");
    scene.expect(Pass, &commands);
    scene.fill(&format!("{folder}/a/b/clone/src/edited.rs"));
    scene.expect(Ask, &commands);
    scene.expect(Pass, &format!("rm -rf {folder}/loose.txt {folder}/side {folder}/run-$$"));

    let mut session = Session::default();
    session.files.own.insert(temporary.path().join("a/b/clone"), None);
    scene.expect_of(&session, Pass, &commands);
    scene.fill(&format!("{folder}/side/new.rs"));
    scene.expect_of(&session, Ask, &format!("rm -rf {folder}"));
}

#[test]
fn a_file_tool_may_replace_only_what_git_has_or_the_session_knows() {
    let scene = Scene::dirty();
    let write = |path: &str| Call::Write { path: path.into(), content: "new text".into() };
    let patch =
        |body: &str| Call::of_patch(&format!("*** Begin Patch\n{body}\n+text\n*** End Patch")).unwrap();
    let replacing = [
        write("new.txt"),
        write("edited.txt"),
        write(".env"),
        write("~/Documents/notes.txt"),
        patch("*** Add File: new.txt"),
        patch("*** Delete File: new.txt\n*** Add File: new.txt"),
    ];
    let mut session = Session::default();
    for call in &replacing {
        let objection = scene.decide(&session, call).objection.unwrap_or_else(|| panic!("{}", call.text()));
        assert!(objection.advice.starts_with("Read all of the file first"), "{}", objection.advice);
    }
    for call in
        [write("clean.txt"), write("src/fresh.rs"), write("build/app"), patch("*** Update File: new.txt")]
    {
        assert_eq!(scene.decide(&session, &call).verdict(), Pass, "{}", call.text());
    }
    for name in ["shop/new.txt", "shop/edited.txt", "shop/.env", "Documents/notes.txt"] {
        let file = scene.home.join(name);
        session.files.known.insert(file.clone(), longhaul_facts::times(&file).unwrap().version);
    }
    replacing
        .iter()
        .for_each(|call| assert_eq!(scene.decide(&session, call).verdict(), Pass, "{}", call.text()));
    assert_eq!(
        scene.decide(&session, &shell("rm new.txt")).verdict(),
        Ask,
        "reading it does not make it the session's"
    );
    scene.write("new.txt", "the person has written more since");
    assert_eq!(scene.decide(&session, &replacing[0]).verdict(), Ask);
}

#[test]
fn a_settings_file_for_tests_is_secret_only_if_it_holds_one() {
    let scene = Scene::clean();
    scene.write(".env.test", "PORT=4000\nLOG_LEVEL=debug\n");
    scene.expect(Pass, "cat .env.test");
    scene.write(".env.test", "DATABASE_PASSWORD=kq7Vt2xWm9Lr4Zp8\n");
    scene.expect(Ask, "cat .env.test");
}
