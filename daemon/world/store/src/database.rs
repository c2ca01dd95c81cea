//! One SQLite file, with its numbered migrations. A released migration is never edited: add another.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rusqlite::types::Value;
use rusqlite::{Connection, OpenFlags, Params, Row, TransactionBehavior, params_from_iter};

use crate::wal::{self, Checkpointer};
use crate::{Result, StoreError};

/// This is far below the shim's deadline, so a database that another program has locked costs only a warning.
const BUSY_TIMEOUT: Duration = Duration::from_millis(500);
/// The page cache of each connection. Pages that do not fit are still in the operating system's cache.
const CACHE_KIB: i64 = 384;
/// Free pages are given back in batches of this many, so that a hook never waits long for the writer.
const PAGES_AT_ONCE: u64 = 256;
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
    pub(crate) fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let found = check_format(path, migrations)?;
        // SQLite gives its other files the mode of this one.
        longhaul_system::private::open(path)?;
        Self::connected(path, migrations, found)
    }

    /// Makes a database in memory, and fills the tables in `kept` from the file at `path` as far as it can be read.
    pub(crate) fn in_memory(path: &Path, migrations: &[&str], kept: &[&str]) -> Result<Self> {
        let name = format!("file:/{}?vfs=memdb", path.file_name().unwrap_or_default().display());
        let database = Self::connected(Path::new(&name), migrations, 0)?;
        // A failure is no error here, because what is missing is read from the transcripts again.
        _ = copy_tables(path, &database.writer.lock(), kept);
        Ok(database)
    }

    fn connected(path: &Path, migrations: &[&str], found: u32) -> Result<Self> {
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

    /// Runs a query. A row that `read` cannot make sense of is left out, so that one bad row never fails every
    /// call.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        mut read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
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

    /// Runs a query for one number. No row, or a null, counts as 0.
    pub(crate) fn number(&self, sql: &str) -> Result<i64> {
        Ok(self.rows(sql, [], |row| row.get::<_, Option<i64>>(0))?.pop().flatten().unwrap_or_default())
    }

    /// The size in bytes, without the pages that are free.
    pub(crate) fn size(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.number(sql)?.unsigned_abs())
    }

    /// Runs `work` in one transaction.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let result = in_transaction(&mut connection, work)?;
        self.checkpointer.count_commit();
        // A thread that waits for the writer gets its turn between two batches.
        MutexGuard::unlock_fair(connection);
        Ok(result)
    }

    /// Gives the free pages back to the disk.
    pub(crate) fn shrink(&self) -> Result<()> {
        let free_pages = self.number("SELECT freelist_count FROM pragma_freelist_count")?.unsigned_abs();
        let sql = format!("PRAGMA incremental_vacuum({PAGES_AT_ONCE})");
        for _ in 0..free_pages.div_ceil(PAGES_AT_ONCE) {
            self.write::<()>(|connection| connection.prepare(&sql)?.query_map([], |_| Ok(()))?.collect())?;
        }
        Ok(())
    }

    /// Leaves no earlier version of any page in the write-ahead log.
    pub(crate) fn empty_log(&self) -> Result<()> {
        for _ in 0..EMPTYING_TRIES {
            let _no_reading = self.reader.lock();
            let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
            let was_busy: bool = self.writer.lock().query_row(sql, [], |row| row.get(0))?;
            if !was_busy {
                return Ok(());
            }
            // While the checkpointer's thread is at work, this checkpoint fails at once instead of waiting.
            std::thread::sleep(BUSY_TIMEOUT / 5);
        }
        Err(std::io::Error::other("another program is reading the database, so its log cannot be emptied")
            .into())
    }
}

/// Runs `work` on a connection that the caller has locked, and commits unless it fails.
pub(crate) fn in_transaction<T>(
    connection: &mut Connection,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let result = work(&transaction)?;
    transaction.commit()?;
    Ok(result)
}

fn copy_tables(from: &Path, to: &Connection, tables: &[&str]) -> rusqlite::Result<()> {
    let source = readable(from)?;
    for table in tables {
        let mut all = source.prepare(&format!("SELECT * FROM {table}"))?;
        let width = all.column_count();
        let mut rows = all.query([])?;
        let blanks = vec!["?"; width].join(", ");
        let mut insert = to.prepare(&format!("INSERT INTO {table} VALUES ({blanks})"))?;
        to.execute(&format!("DELETE FROM {table}"), [])?;
        while let Some(row) = rows.next()? {
            let values: Vec<Value> = (0..width).map(|at| row.get(at)).collect::<Result<_, _>>()?;
            insert.execute(params_from_iter(values))?;
        }
    }
    Ok(())
}

/// Whether the fault is in what a column holds, and not in the query or the file.
fn is_bad_value(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
    matches!(
        error,
        FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..)
    )
}

/// Opens a database for reading on a disk that is full or read-only.
fn readable(path: &Path) -> rusqlite::Result<Connection> {
    let escaped = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let open = |options: &str, locking: &str| {
        let flags =
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NOFOLLOW;
        let connection = Connection::open_with_flags(format!("file:{escaped}?{options}"), flags)?;
        connection.pragma_update(None, "locking_mode", locking)?;
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(())).map(|()| connection)
    };
    // The first way needs no room for the log's index, the second writes to no file, and the last ignores the log.
    open("mode=rw", "EXCLUSIVE")
        .or_else(|_| open("mode=ro", "NORMAL"))
        .or_else(|_| open("immutable=1", "NORMAL"))
}

/// Returns the database's format, or fails if it is newer than we know. It writes nothing, so that a newer database
/// stays exactly as it is.
fn check_format(path: &Path, migrations: &[&str]) -> Result<u32> {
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

/// What is wrong with a database, if anything. The check takes long, so it has a connection of its own.
pub fn damage_in(path: &Path) -> Option<String> {
    let found = quick_check(path).unwrap_or_else(|error| error.to_string());
    (found != "ok").then(|| format!("`{}`: {found}", path.display()))
}

/// Returns "ok", or the first fault that SQLite finds.
pub(crate) fn quick_check(path: &Path) -> Result<String> {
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
    connection.pragma_update(None, "wal_autocheckpoint", wal::BACKSTOP_PAGES)?;
    connection.pragma_update(None, "journal_size_limit", wal::LOG_SIZE_KEPT)?;
    Ok(connection)
}
