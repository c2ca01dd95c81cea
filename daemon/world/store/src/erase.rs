//! Takes a session, or a string, out of the record.

use std::collections::BTreeSet;

use longhaul_record::Needle;
use longhaul_record::text::digest;
use longhaul_record::{Host, SessionHead};
use rusqlite::{Row, RowIndex, params};

use crate::columns::Json;
use crate::goals::erase_goals;
use crate::{Result, Store};

/// The columns that hold text from sessions and are not JSON: the table, the column, and a condition for the rows
/// that no verdict is made stricter by. Tool output can make any word a secret, and erasing that word must not undo
/// a rule or a mark.
const PLAIN_COLUMNS: [(&str, &str, &str); 8] = [
    ("requests", "call", "true"),
    ("requests", "cwd", "true"),
    ("requests", "stake", "true"),
    ("grants", "call", "true"),
    ("taints", "cause", "true"),
    (
        "marks",
        "name",
        "kind IN ('own-change', 'shared-change', 'known-file', 'moved-work', 'read-download', 'own-terminal', 'read-repository')",
    ),
    ("foreign_files", "path", "false"),
    ("project_rules", "body", "false"),
];

/// Stands for a session where its name may not be stored: in `purged_sessions`, and in the name of its backup file.
pub(crate) fn name_digest(host: Host, name: &str) -> String {
    digest(&format!("{host} {name}"))
}

impl Store {
    /// Deletes a session and its goals. Only its bookmark stays, so that its transcript is not read again.
    pub fn erase_session(&self, head: &SessionHead) -> Result<()> {
        self.0.write(|connection| {
            for table in ["events", "states", "taints", "marks", "requests", "grants", "rule_books"] {
                connection.execute(&format!("DELETE FROM {table} WHERE session = ?"), [head.id])?;
            }
            let its_goals =
                "SELECT goals.id FROM goals, json_each(iif(json_valid(body), body, '{}'), '$.sessions')
                             WHERE value = ?";
            erase_goals(connection, its_goals, head.id)?;
            connection.execute("DELETE FROM sessions WHERE id = ?", [head.id])?;
            let sql = "UPDATE sessions SET parent = NULL, descent = NULL WHERE parent = ?";
            connection.execute(sql, [head.id])?;
            let purged = params![name_digest(head.host, &head.name), Json(head.bookmark)];
            connection.execute("INSERT OR REPLACE INTO purged_sessions VALUES (?, ?)", purged).map(drop)
        })
    }

    /// The sessions whose state, rules or notices hold the needle. The caller must rewrite those, since they are
    /// JSON.
    pub fn sessions_holding(&self, needle: &Needle) -> Result<BTreeSet<i64>> {
        let sql = "SELECT session, body FROM states UNION ALL SELECT session, body FROM rule_books
                   UNION ALL SELECT id, notices FROM sessions";
        let holders = self.rows_holding(sql, 1, &needle.in_json(), |row| row.get(0))?;
        Ok(holders.into_iter().collect())
    }

    /// Takes the needle out of the columns that are not JSON, and returns how many values held it. With
    /// `spares_rules`, the rows that guard something stay as they are.
    pub fn erase_from_plain_text(&self, needle: &Needle, spares_rules: bool) -> Result<usize> {
        let mut count = 0;
        for (table, column, guards_nothing) in PLAIN_COLUMNS {
            let rows = if spares_rules { guards_nothing } else { "true" };
            let sql = format!("SELECT {column} FROM {table} WHERE {rows}");
            for text in BTreeSet::<String>::from_iter(self.rows_holding(&sql, 0, needle, |row| row.get(0))?) {
                let sql = format!("UPDATE OR REPLACE {table} SET {column} = ? WHERE {rows} AND {column} = ?");
                count += self.0.writer.lock().execute(&sql, params![&*needle.erased(&text), text])?;
            }
        }
        Ok(count)
    }

    /// The rows of a query that have the needle in one column.
    pub(crate) fn rows_holding<T>(
        &self,
        sql: &str,
        column: impl RowIndex,
        needle: &Needle,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let connection = self.0.reader.lock();
        let mut found = Vec::new();
        let mut statement = connection.prepare(sql)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            if row.get_ref(column)?.as_str().is_ok_and(|text| needle.is_in(text)) {
                found.push(read(row)?);
            }
        }
        Ok(found)
    }

    /// Whether the needle is part of a session's id or of a project's path, which cannot be erased.
    pub fn names_a_place(&self, needle: &Needle) -> Result<bool> {
        let sql = "SELECT concat_ws(char(10), name, project, cwd, transcript) FROM sessions
                   UNION ALL SELECT project FROM trusted_projects UNION ALL SELECT project FROM project_rules";
        Ok(!self.rows_holding(sql, 0, needle, |_| Ok(()))?.is_empty())
    }
}
