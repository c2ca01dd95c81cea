//! Numbered migrations. A released one is never edited: add the next.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

const MIGRATIONS: &[&str] = &[include_str!("../migrations/0001_record.sql")];

/// The format that this release writes, kept in `PRAGMA user_version`.
pub(crate) const FORMAT: u32 = MIGRATIONS.len() as u32;

/// Looks without writing, so that a newer database stays exactly as it is.
pub(crate) fn format_of(path: &Path) -> rusqlite::Result<u32> {
    if !path.exists() {
        return Ok(0);
    }
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

pub(crate) fn upgrade(connection: &mut Connection, from: u32) -> rusqlite::Result<()> {
    for (format, migration) in (1..).zip(MIGRATIONS).filter(|&(format, _)| format > from) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", format)?;
        transaction.commit()?;
    }
    Ok(())
}
