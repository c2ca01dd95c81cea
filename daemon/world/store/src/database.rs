//! One SQLite file, with its numbered migrations. A released one is never edited: add the next.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags, Params, Row};

use crate::StoreError;
use crate::checkpoint::{self, Checkpointer};

/// Far below the shim's deadline, so that a database that another program has locked costs a warning only.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);
/// For each connection. What does not fit is still in the system's cache.
const CACHE_KIB: i64 = 384;
const EMPTYING_TRIES: usize = 20;

/// Reads have a connection of their own, so that a long listing never holds up a write.
#[derive(Debug)]
pub(crate) struct Database {
    pub(crate) checkpointer: Checkpointer,
    pub(crate) reader: Mutex<Connection>,
    pub(crate) writer: Mutex<Connection>,
    /// Whether a query has left out a row that it could not read.
    pub(crate) has_skipped_rows: AtomicBool,
}

impl Database {
    pub(crate) fn open(path: &Path, migrations: &[&str]) -> Result<Self, StoreError> {
        let found = check_format(path, migrations)?;
        // SQLite gives its other files the mode of this one.
        longhaul_system::private::open(path)?;
        Self::connected(path, migrations, found)
    }

    /// With those tables of the file at `path` that can still be read.
    pub(crate) fn in_memory(path: &Path, migrations: &[&str], kept: &[&str]) -> Result<Self, StoreError> {
        let name = format!("file:/{}?vfs=memdb", path.file_name().unwrap_or_default().display());
        let database = Self::connected(Path::new(&name), migrations, 0)?;
        let copy = |writer: &Connection| -> rusqlite::Result<()> {
            let source = readable(path)?;
            for table in kept.iter() {
                let mut all = source.prepare(&format!("SELECT * FROM {table}"))?;
                let width = all.column_count();
                let (mut rows, mut insert) = (
                    all.query([])?,
                    writer
                        .prepare(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; width].join(", ")))?,
                );
                writer.execute(&format!("DELETE FROM {table}"), [])?;
                while let Some(row) = rows.next()? {
                    insert.execute(rusqlite::params_from_iter(
                        (0..width)
                            .map(|column| row.get::<_, rusqlite::types::Value>(column))
                            .collect::<Result<Vec<_>, _>>()?,
                    ))?;
                }
            }
            Ok(())
        };
        // Best effort: what is missing is read from the transcripts again.
        _ = copy(&database.writer.lock());
        Ok(database)
    }

    fn connected(path: &Path, migrations: &[&str], found: u32) -> Result<Self, StoreError> {
        let opening = |source| StoreError::Open { path: path.to_owned(), source };
        let mut writer = connect(path).map_err(opening)?;
        upgrade(&mut writer, migrations, found).map_err(opening)?;
        Ok(Self {
            checkpointer: Checkpointer::start(connect(path).map_err(opening)?)?,
            reader: Mutex::new(connect(path).map_err(opening)?),
            writer: Mutex::new(writer),
            has_skipped_rows: AtomicBool::new(false),
        })
    }

    /// Leaves out a row that `read` cannot make sense of, so that one row never fails every call.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, StoreError> {
        let connection = self.reader.lock();
        let mut statement = connection.prepare_cached(sql)?;
        let (mut rows, mut found) = (statement.query(values)?, Vec::new());
        while let Some(row) = rows.next()? {
            match read(row) {
                Ok(value) => found.push(value),
                Err(error) if is_bad_value(&error) => self.has_skipped_rows.store(true, Ordering::Relaxed),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(found)
    }

    pub(crate) fn number(&self, sql: &str) -> Result<i64, StoreError> {
        Ok(self.rows(sql, [], |row| row.get::<_, Option<i64>>(0))?.pop().flatten().unwrap_or_default())
    }

    /// In bytes, without the pages that are free.
    pub(crate) fn size(&self) -> Result<u64, StoreError> {
        let sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.number(sql)?.unsigned_abs())
    }

    /// Leaves no earlier version of any page in the write-ahead log.
    pub(crate) fn empty_log(&self) -> Result<(), StoreError> {
        for _ in 0..EMPTYING_TRIES {
            let _no_reading = self.reader.lock();
            if !self
                .writer
                .lock()
                .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))?
            {
                return Ok(());
            }
            // The checkpointer's own pass makes this one fail without waiting.
            std::thread::sleep(BUSY_TIMEOUT / 5);
        }
        Err(std::io::Error::other("another program is reading the database, so its log cannot be emptied")
            .into())
    }
}

/// Whether the fault is in what a column holds, and not in the query or the file.
fn is_bad_value(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
    matches!(
        error,
        FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..)
    )
}

/// A way into a database beside which nothing can be written.
fn readable(path: &Path) -> rusqlite::Result<Connection> {
    let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let open = |options: &str, locking: &str| {
        let flags =
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
        let connection = Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)?;
        connection.pragma_update(None, "locking_mode", locking)?;
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(())).map(|()| connection)
    };
    // The first needs no room for the log's index, the second writes to no file, and the last does without the log.
    open("mode=rw", "EXCLUSIVE")
        .or_else(|_| open("mode=ro", "NORMAL"))
        .or_else(|_| open("immutable=1", "NORMAL"))
}

/// Looks without writing, so that a newer database stays exactly as it is.
pub(crate) fn check_format(path: &Path, migrations: &[&str]) -> Result<u32, StoreError> {
    if !path.exists() {
        return Ok(0);
    }
    let format =
        |connection: Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
    let found = read_only(path)
        .and_then(format)
        .map_err(|source| StoreError::Open { path: path.to_owned(), source })?;
    let known = migrations.len() as u32;
    if found > known { Err(StoreError::Newer { path: path.to_owned(), found, known }) } else { Ok(found) }
}

/// What is wrong with a database, if anything. It reads on a connection of its own, since that takes long.
pub fn damage_in(path: &Path) -> Option<String> {
    let found = quick_check(path).unwrap_or_else(|error| error.to_string());
    (found != "ok").then(|| format!("`{}`: {found}", path.display()))
}

/// "ok", or the first thing that is wrong.
pub(crate) fn quick_check(path: &Path) -> Result<String, StoreError> {
    Ok(read_only(path)?.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?)
}

pub(crate) fn read_only(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn upgrade(connection: &mut Connection, migrations: &[&str], from: u32) -> rusqlite::Result<()> {
    for (format, migration) in (1..).zip(migrations).filter(|&(format, _)| format > from) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", format)?;
        transaction.commit()?;
    }
    Ok(())
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let is_new = path.metadata().is_ok_and(|found| found.len() == 0);
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    if is_new {
        connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    }
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    connection.pragma_update(None, "foreign_keys", false)?;
    // What is deleted is overwritten, so that a purge leaves nothing in free pages.
    connection.pragma_update(None, "secure_delete", true)?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
    connection.pragma_update(None, "wal_autocheckpoint", checkpoint::BACKSTOP_PAGES)?;
    connection.pragma_update(None, "journal_size_limit", checkpoint::LOG_SIZE_KEPT)?;
    Ok(connection)
}
