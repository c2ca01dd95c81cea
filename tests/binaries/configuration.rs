//! The person's `config.toml`, and a project's `.longhaul.toml`.

use crate::rig::{Rig, wait_until};

#[test]
fn a_saved_file_takes_effect_and_live_sessions_are_told() {
    let rig = Rig::new();
    rig.bash("s", "ls");
    rig.configure("\u{feff}\r\nlevel = \"Strict\"\r\n");
    wait_until("the reload", || {
        std::fs::read_to_string(rig.folder.join("data/longhauld.log")).unwrap().contains("reloaded")
    });
    assert!(rig.bash("s", "ls").told_person().contains("level is strict"));
    assert_eq!(rig.bash("s", "unknown-program").decision(), "deny");
}

#[test]
fn a_broken_file_is_reported_by_line_and_the_last_good_one_stays() {
    let rig = Rig::new();
    rig.configure("level = 'strict'");
    rig.bash("s", "ls");
    for (text, problem) in [
        ("\nlevle = 'observe'", "config.toml:2: unknown field `levle`"),
        ("\n\nlevel = ", "config.toml:3: "),
        ("level = 'lax'", "config.toml:1: there is no level `lax`"),
        ("[regions.a]\npaths = ['[']", "the pattern `./[` is not valid"),
        ("[[program]]\nnames = 'x'\ndoes = 'explodes'", "config.toml:3: `explodes` is no action"),
    ] {
        rig.configure(text);
        let told = rig.bash("s", "ls").told_person();
        assert!(told.contains(problem), "{told}");
        assert_eq!(rig.bash("s", "ls").stdout, "", "it is said once");
    }
    rig.ctl(&["daemon", "restart"]);
    assert_eq!(rig.bash("s", "unknown-program").decision(), "deny");
    assert!(rig.ctl(&["status"]).stdout.contains("config.toml:3"));
}

#[test]
fn people_add_regions_levels_programs_and_wrappers() {
    let rig = Rig::new();
    rig.configure(
        r#"
        level = "careful"
        regions.migrations.paths = ["db/migrations"]
        levels.careful.lines = [{ name = "touch a migration", acts = ["write"], regions = ["migrations"], verdict = "ask" }]
        wrapper = [{ names = ["inhouse run"] }]
        program = [{ names = "shopctl", rules = [["tenant drop", "destroys database"]] }]
        "#,
    );
    for (command, verdict) in [
        ("touch db/migrations/1.sql", "ask"),
        ("touch db/a", "pass"),
        ("inhouse run shopctl tenant drop a", "ask"),
        ("shopctl tenant list", "pass"),
        ("rm -rf ~", "deny"),
    ] {
        assert_eq!(rig.json(&["check", "--", command])["verdict"], verdict, "{command}");
    }
}

#[test]
fn a_projects_file_only_tightens_until_it_is_trusted() {
    let rig = Rig::new();
    let text = "regions.secrets.paths = ['clean.txt']\nregions.scratch.paths = ['~/Documents']\n";
    rig.scene.write(".longhaul.toml", text);
    assert!(rig.bash("s", "ls").told_person().contains("regions.scratch"));
    assert_eq!(
        [rig.bash("s", "cat clean.txt").decision(), rig.bash("s", "rm -r ~/Documents").decision()],
        ["deny", "deny"]
    );

    assert!(rig.person(&["trust"], "y\n").stdout.contains("~/Documents"));
    rig.ctl(&["daemon", "restart"]);
    assert_eq!(rig.bash("s", "rm -r ~/Documents").decision(), "pass");
    rig.scene.write(".longhaul.toml", &format!("{text}level = 'observe'\n"));
    assert_eq!(rig.bash("s", "rm -r ~/Documents").decision(), "deny");
}
