//! Takes a session, or a string, out of the record.

use std::borrow::Cow;

use aho_corasick::AhoCorasick;
use longhaul_record::text::digest;
use longhaul_record::{Host, Redacted, SessionHead};
use longhaul_secrets::REDACTED;
use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::columns::Json;
use crate::{Answer, Store};

/// The columns that hold text from sessions and are not JSON, each with the rows that guard nothing.
/// Tool output can make any word a secret, and must not undo a rule or a mark that way.
const PLAIN_COLUMNS: [(&str, &str, &str); 8] = [
    ("requests", "call", "true"),
    ("requests", "cwd", "true"),
    ("requests", "stake", "true"),
    ("grants", "call", "true"),
    ("taints", "cause", "true"),
    ("marks", "name", "kind IN ('own-change', 'shared-change', 'read-download', 'own-terminal')"),
    ("foreign_files", "path", "false"),
    ("project_rules", "body", "false"),
];

/// A string to erase, in any case of its ASCII letters.
pub struct Needle {
    text: String,
    finder: AhoCorasick,
}

impl Needle {
    pub fn new(text: &str) -> Option<Self> {
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).build([text]).ok()?;
        (!text.is_empty()).then(|| Self { text: text.to_owned(), finder })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// As it stands inside a JSON string.
    pub(crate) fn in_json(&self) -> String {
        let quoted = Value::from(self.text()).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    }

    /// A structure without it, if it was in there and the structure can do without.
    pub fn erased_from<T: Serialize + DeserializeOwned>(&self, value: &T) -> Option<T> {
        self.erased_from_json(&serde_json::to_string(value).ok()?)
            .iter()
            .find_map(|json| serde_json::from_str(json).ok())
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.finder.is_match(text)
    }

    pub(crate) fn erased<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_in(text) { self.finder.replace_all(text, &[REDACTED]).into() } else { text.into() }
    }

    pub fn erase(&self, text: &mut Redacted) {
        if let Cow::Owned(erased) = self.erased(text) {
            *text = Redacted::read_back(erased);
        }
    }

    /// The JSON without it, best first; none if it is not there. The second spares what may be an enum's name.
    pub fn erased_from_json(&self, json: &str) -> Vec<String> {
        let Ok(whole) = serde_json::from_str::<Value>(json) else { return Vec::new() };
        let version = |spares_names| {
            let mut value = whole.clone();
            self.erase_in(&mut value, spares_names);
            (value != whole).then(|| value.to_string())
        };
        [false, true].into_iter().filter_map(version).collect()
    }

    fn erase_in(&self, value: &mut Value, spares_names: bool) {
        match value {
            Value::String(text)
                if spares_names && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') => {}
            Value::String(text) => *text = self.erased(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.erase_in(item, spares_names)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.erase_in(field, spares_names));
                // A key that is a file's path, and no field's name.
                let is_path = |key: &str| key.contains(['.', '/']);
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(key, field)| {
                        (if is_path(&key) { self.erased(&key).into_owned() } else { key }, field)
                    })
                    .collect();
            }
            _ => {}
        }
    }
}

pub(crate) fn name_digest(host: Host, name: &str) -> String {
    digest(&format!("{host} {name}"))
}

impl Store {
    pub fn erase_session(&self, head: &SessionHead) -> Answer<()> {
        let mut connection = self.0.writer.lock();
        let transaction = connection.transaction()?;
        for table in ["events", "states", "taints", "marks", "requests", "grants", "rule_books"] {
            transaction.execute(&format!("DELETE FROM {table} WHERE session = ?"), [head.id])?;
        }
        crate::goals::erase_goals_of(&transaction, head.id)?;
        transaction.execute("DELETE FROM sessions WHERE id = ?", [head.id])?;
        transaction
            .execute("UPDATE sessions SET parent = NULL, descent = NULL WHERE parent = ?", [head.id])?;
        let purged = params![name_digest(head.host, &head.name), Json(head.bookmark)];
        transaction.execute("INSERT OR REPLACE INTO purged_sessions VALUES (?, ?)", purged)?;
        Ok(transaction.commit()?)
    }

    /// The sessions whose state, rules or notices hold it. Their owner must rewrite those.
    pub fn sessions_holding(&self, needle: &Needle) -> Answer<Vec<i64>> {
        let sql = "SELECT session FROM states WHERE instr(lower(body), lower(?1))
             UNION SELECT session FROM rule_books WHERE instr(lower(body), lower(?1))
             UNION SELECT id FROM sessions WHERE instr(lower(notices), lower(?1))";
        self.0.rows(sql, [needle.in_json()], |row| row.get(0))
    }

    /// Returns how many values held it.
    pub fn erase_from_plain_text(&self, needle: &Needle, spares_rules: bool) -> Answer<usize> {
        let mut count = 0;
        for (table, column, guards_nothing) in PLAIN_COLUMNS {
            let rows = if spares_rules { guards_nothing } else { "true" };
            let sql = format!(
                "SELECT DISTINCT {column} FROM {table} WHERE {rows} AND instr(lower({column}), lower(?))"
            );
            for text in self.0.rows(&sql, [needle.text()], |row| row.get::<_, String>(0))? {
                let sql = format!("UPDATE OR REPLACE {table} SET {column} = ? WHERE {rows} AND {column} = ?");
                count += self.0.writer.lock().execute(&sql, params![&*needle.erased(&text), text])?;
            }
        }
        Ok(count)
    }

    pub fn empty_log(&self) -> Answer<()> {
        self.0.empty_log()
    }
}
