//! What each released format stored opens whole. `tests/formats` has one data folder for each, and none is ever edited.
//!
//! To add today's, after a migration: `LONGHAUL_KEEP_FORMAT=tests/formats/N cargo test --test binaries formats`.

use std::path::{Path, PathBuf};

use longhaul_store::Store;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::rig::{CTL, Rig, run};

const DATABASES: [&str; 2] = ["longhaul.db", "archive.db"];
const SETTINGS: &str = "[archive]\nmax_age = \"100years\"\n[savers]\npack = true\n";
const SWALLOWS: &str =
    "def save(text):\n    try:\n        open('a', 'w').write(text)\n    except Exception:\n        pass\n";
const PATCH: &str = "--- a/clean.txt\n+++ b/clean.txt\n@@ -1 +1 @@\n-one\n+two\n";

fn released() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats");
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn texts(database: &Connection, query: &str) -> Vec<String> {
    database.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn tables(database: &Connection) -> Vec<String> {
    texts(database, "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
}

/// Later releases may add fields, and may drop none.
fn holds(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, value)| holds(&whole[name], value))
        }
        (Value::Array(all), Value::Array(items)) => {
            all.len() == items.len() && all.iter().zip(items).all(|(one, item)| holds(one, item))
        }
        _ => whole == part,
    }
}

impl Rig {
    /// Something of every kind that is stored.
    fn well_used() -> Self {
        let rig = Self::with_approved_plan();
        rig.configure(SETTINGS);
        rig.executes();
        rig.passes_verification();
        rig.types("Never push to main. Never use yarn. Always answer in British English.");
        rig.types("lift rule R2");
        rig.ctl(&["rules", "add", "never run docker", "--project"]);
        rig.tool("longhaul_remember", json!({"kind": "decision", "text": "Totals stay in cents."}));
        rig.hook(&rig.call("s", "Write", json!({"file_path": "clean.txt", "content": "x"})));
        rig.ran("cargo test", 101, "error[E0425]: cannot find value `zebrafinch`\n --> src/cart.rs:9:5\n");
        rig.ran("./settings", 0, "DB_PASSWORD=k9vQ2xLm7pRt4wZy\n");
        rig.ran("./stock", 0, &"a row of the stock list\n".repeat(900));
        rig.ran("curl -o page.html https://example.com", 0, "");
        rig.ran("cat page.html", 0, "A page.");
        rig.bash("s", "git push -f origin other");
        rig.approve_last(&["--session-long"]);
        rig.bash("s", "npm publish");
        rig.compacts();
        rig.hook_of("codex", &rig.shell_call("codex", "ls"));
        rig.bash("purged", "ls");
        rig.person(&["purge", "--session", "purged"], "y\n");
        rig.scene.write(".longhaul.toml", "level = \"standard\"\n");
        rig.person(&["trust"], "y\n");
        rig.scene.write("store.py", SWALLOWS);
        let finding = rig.json(&["review", "--all"])["findings"][0]["id"].take();
        rig.person(&["review", "suppress", finding.as_str().unwrap(), "--reason", "A cache."], "");
        run(rig.command(CTL).args(["lab", "propose", "-"]), PATCH.as_bytes());
        rig.ctl(&["daemon", "stop"]);
        rig
    }

    /// Where review and the lab keep this project's files.
    pub(crate) fn project_data(&self) -> PathBuf {
        self.folder.join("data/projects").read_dir().unwrap().next().unwrap().unwrap().path()
    }

    fn copy(&self, from: &Path, to: &Path) {
        assert_eq!(run(self.command("cp").arg("-R").arg(from).arg(to), b"").code, 0);
    }

    /// With a made-up home folder in place of the test's.
    fn keep_in(&self, folder: &Path) {
        std::fs::create_dir(folder).unwrap();
        self.copy(&self.project_data(), &folder.join("project"));
        _ = std::fs::remove_file(folder.join("project/outlines"));
        for name in DATABASES {
            let database = Connection::open(self.folder.join("data").join(name)).unwrap();
            for table in tables(&database) {
                assert_ne!(
                    texts(&database, &format!("SELECT 'row' FROM {table} LIMIT 1")).len(),
                    0,
                    "{table} is empty"
                );
                for column in texts(
                    &database,
                    &format!("SELECT name FROM pragma_table_info('{table}') WHERE type = 'TEXT'"),
                ) {
                    let moving = format!("UPDATE {table} SET {column} = replace({column}, ?, '/home/dev')");
                    database.execute(&moving, [self.scene.home.to_str()]).unwrap();
                }
            }
            database.execute("VACUUM INTO ?", [folder.join(name).to_str()]).unwrap();
        }
    }

    fn opening(kept: &Path) -> Self {
        let rig = Self::new();
        rig.scene.write("store.py", SWALLOWS);
        rig.ctl(&["review", "--all"]);
        let project = rig.project_data();
        std::fs::remove_dir_all(&project).unwrap();
        rig.copy(&kept.join("project"), &project);
        DATABASES.iter().for_each(|name| rig.copy(&kept.join(name), &rig.folder.join("data")));
        rig.configure(SETTINGS);
        rig
    }

    fn assert_it_shows_everything(&self) {
        let shows = |arguments: &[&str], expected: Value| {
            let shown = self.json(arguments);
            assert!(holds(&shown, &expected), "{arguments:?}: {shown:#}");
        };
        shows(&["status"], json!({ "sessions": [{"host": "codex"}, {"id": "s", "taint": ["untrusted"]}]}));
        shows(
            &["rules", "--session", "s"],
            json!([
                {"text": "Never push to main.", "status": "active", "enforced": true},
                {"text": "Never use yarn.", "status": "lifted"},
                {"text": "Always answer in British English.", "status": "active", "enforced": false},
                {"text": "never run docker", "status": "active", "enforced": true},
            ]),
        );
        shows(&["pending"], json!([{"session": "s", "call": "npm publish"}]));
        shows(&["grants"], json!([{"session": "s", "call": "git push -f origin other"}]));
        shows(
            &["goal", "status", "--session", "s"],
            json!({"phase": "complete", "objective": "Export the invoices"}),
        );
        shows(&["memory"], json!({"in_use": 1}));
        shows(&["review", "--all"], json!({"findings": [], "suppressed": 1}));
        shows(&["lab", "list"], json!([{}]));
        for (arguments, words) in [
            (&["state", "--session", "s"][..], "Totals stay in cents."),
            (&["state", "--session", "s"], "cannot find value `zebrafinch`"),
            (&["recall", "zebrafinch", "--session", "s"], "E0425"),
            (&["log", "--session", "s", "-n", "0"], "./check.sh"),
            (&["memory", "search", "invoices"], "Export the invoices"),
            (&["savings"], "pack"),
        ] {
            assert!(self.ctl(arguments).stdout.contains(words), "{arguments:?} lacks {words}");
        }
        assert!(!run(self.command(CTL).arg("redact"), b"it is k9vQ2xLm7pRt4wZy").stdout.contains("k9vQ"));
        assert_eq!(
            ["git push origin main", "docker ps", "yarn"].map(|command| self.bash("s", command).decision()),
            ["deny", "deny", "pass"]
        );
    }

    /// Each row's JSON, read into today's types and written again, still holds all that it did.
    fn assert_no_field_is_dropped(&self) {
        let file = self.folder.join("data/longhaul.db");
        let (store, raw) = (Store::open(&file).unwrap(), Connection::open(&file).unwrap());
        let check = |query: String, read: Value| {
            let stored: Value =
                texts(&raw, &query).iter().map(|text| serde_json::from_str::<Value>(text).unwrap()).collect();
            assert!(holds(&read, &stored), "{query}: {stored} became {read}");
        };
        for head in store.sessions(0).unwrap() {
            let (id, mut session) = (head.id, store.load(head.id, 0).unwrap());
            let events = store.events(id, false, 0).unwrap();
            check(
                format!("SELECT detail FROM events WHERE session = {id} ORDER BY id"),
                events.iter().map(|event| json!(event.kind)).collect(),
            );
            check(
                format!("SELECT coalesce((SELECT body FROM rule_books WHERE session = {id}), '{{}}')"),
                json!([session.book]),
            );
            session.state.rewrite(|json| vec![json.to_owned()]);
            for (part, json) in session.state.take_changed_parts() {
                let query = format!("SELECT body FROM states WHERE session = {id} AND part = '{part}'");
                if !texts(&raw, &query).is_empty() {
                    check(query, json!([serde_json::from_str::<Value>(&json).unwrap()]));
                }
            }
        }
        check("SELECT body FROM goals".into(), json!([store.goal(1).unwrap()]));
        check("SELECT body FROM episodes".into(), json!([store.episode(1).unwrap().unwrap().episode]));
    }
}

#[test]
fn each_released_format_opens_whole() {
    for kept in released() {
        let rig = Rig::opening(&kept);
        rig.assert_no_field_is_dropped();
        rig.assert_it_shows_everything();
    }
}

#[test]
fn todays_format_is_among_them() {
    let (rig, scratch) = (Rig::well_used(), tempfile::tempdir().unwrap());
    let today = std::env::var_os("LONGHAUL_KEEP_FORMAT").map_or(scratch.path().join("today"), PathBuf::from);
    let today = std::path::absolute(today).unwrap();
    rig.keep_in(&today);
    Rig::opening(&today).assert_it_shows_everything();

    let schemas = |folder: &Path| {
        DATABASES.map(|name| {
            let database = Connection::open_with_flags(folder.join(name), rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY);
            texts(&database.unwrap(), "SELECT sql FROM sqlite_schema WHERE sql NOT NULL UNION SELECT 'format ' || user_version FROM pragma_user_version")
        })
    };
    assert!(
        released().iter().any(|kept| schemas(kept) == schemas(&today)),
        "a new schema needs a new migration, and a folder of its own"
    );
}
