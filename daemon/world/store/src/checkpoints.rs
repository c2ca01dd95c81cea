//! The database of checkpoints. It is given names that are hashes and bodies that are encrypted, and reads neither.

use std::path::Path;

use rusqlite::{Connection, Row, params};

use crate::Result;
use crate::database::Database;

const MIGRATIONS: &[&str] = &[include_str!("../migrations/checkpoints/0001.sql")];
const CHECKPOINT_COLUMNS: &str = "id, project, session, at, is_open, body";
/// A transaction that writes this many bytes is moved out of the write-ahead log at once.
const LARGE_WRITE: usize = 1 << 20;

/// A keyed hash that names a piece of content or a project.
pub type HashName = [u8; 16];

/// The database that holds checkpoints, with the content that they refer to.
#[derive(Debug)]
pub struct CheckpointStore(Database);

/// One project that has checkpoints. The migration describes the columns of this row and the others.
#[derive(Debug)]
pub struct ProjectRow {
    pub id: i64,
    pub name: HashName,
    pub body: Vec<u8>,
    pub seen_at: i64,
    pub baseline: Option<HashName>,
    pub baseline_step: i64,
}

/// One checkpoint. It has no id until it has been stored.
#[derive(Debug)]
pub struct CheckpointRow {
    pub id: Option<i64>,
    pub project: i64,
    pub session: Option<i64>,
    pub at: i64,
    pub is_open: bool,
    pub body: Vec<u8>,
}

/// One step of a checkpoint.
#[derive(Debug)]
pub struct StepRow {
    pub id: i64,
    pub body: Vec<u8>,
}

impl CheckpointStore {
    /// Opens the database at `path`. It is made or migrated as needed.
    pub fn open(path: &Path) -> Result<Self> {
        Database::open(path, MIGRATIONS).map(Self)
    }

    /// The size in bytes, without the pages that are free.
    pub fn size(&self) -> Result<u64> {
        self.0.size()
    }

    /// Gives free pages back to the disk, and leaves nothing that was deleted in the write-ahead log.
    pub fn wipe(&self) -> Result<()> {
        self.0.shrink()?;
        self.0.empty_log()
    }

    /// Whether there is a chunk of this name.
    pub fn has_chunk(&self, name: &HashName) -> Result<bool> {
        Ok(!self.0.rows("SELECT 1 FROM chunks WHERE name = ?", [name], |_| Ok(()))?.is_empty())
    }

    /// The body of a chunk.
    pub fn chunk(&self, name: &HashName) -> Result<Option<Vec<u8>>> {
        Ok(self.0.rows("SELECT body FROM chunks WHERE name = ?", [name], |row| row.get(0))?.pop())
    }

    /// The names of the chunks that a content consists of, in order.
    pub fn content(&self, name: &HashName) -> Result<Option<Vec<HashName>>> {
        let read = |row: &Row| Ok(row.get::<_, Vec<u8>>(0)?.as_chunks().0.to_vec());
        Ok(self.0.rows("SELECT chunks FROM contents WHERE name = ?", [name], read)?.pop())
    }

    /// Adds chunks, and contents with the names of theirs, in one transaction.
    pub fn add_contents(
        &self,
        chunks: &[(HashName, Vec<u8>)],
        contents: &[(HashName, Vec<HashName>)],
    ) -> Result<()> {
        self.0.write(|connection| {
            let mut add_chunk = connection.prepare_cached("INSERT OR IGNORE INTO chunks VALUES (?, ?)")?;
            for (name, body) in chunks {
                add_chunk.execute(params![name, body])?;
            }
            let mut add_content =
                connection.prepare_cached("INSERT OR REPLACE INTO contents VALUES (?, ?)")?;
            for (name, chunks) in contents {
                add_content.execute(params![name, chunks.as_flattened()])?;
            }
            Ok(())
        })?;
        if chunks.iter().map(|(_, body)| body.len()).sum::<usize>() >= LARGE_WRITE {
            self.0.checkpointer.wake();
        }
        Ok(())
    }

    /// The names of all contents.
    pub fn content_names(&self) -> Result<Vec<HashName>> {
        self.0.rows("SELECT name FROM contents", [], |row| row.get(0))
    }

    /// The names of all chunks.
    pub fn chunk_names(&self) -> Result<Vec<HashName>> {
        self.0.rows("SELECT name FROM chunks", [], |row| row.get(0))
    }

    /// Deletes these contents, and leaves their chunks.
    pub fn delete_contents(&self, names: &[HashName]) -> Result<()> {
        self.for_each("DELETE FROM contents WHERE name = ?", names)
    }

    /// Deletes these chunks.
    pub fn delete_chunks(&self, names: &[HashName]) -> Result<()> {
        self.for_each("DELETE FROM chunks WHERE name = ?", names)
    }

    /// Every project, the one that was seen longest ago first.
    pub fn projects(&self) -> Result<Vec<ProjectRow>> {
        let sql = "SELECT id, name, body, seen_at, baseline, baseline_step FROM projects ORDER BY seen_at";
        self.0.rows(sql, [], |row| {
            let (id, name, body, seen_at, baseline, baseline_step) = row.try_into()?;
            Ok(ProjectRow { id, name, body, seen_at, baseline, baseline_step })
        })
    }

    /// Notes that a project was seen at this time, adds it if it is new, and returns its id.
    pub fn see_project(&self, name: &HashName, body: &[u8], at: i64) -> Result<i64> {
        let sql = "INSERT INTO projects (name, body, seen_at) VALUES (?1, ?2, ?3) \
                   ON CONFLICT (name) DO UPDATE SET seen_at = ?3 RETURNING id";
        self.0.write(|connection| connection.query_row(sql, params![name, body, at], |row| row.get(0)))
    }

    /// Sets a project's baseline, unless it has one that is later. `None` takes it away.
    pub fn set_baseline(&self, project: i64, baseline: Option<&HashName>, step: i64) -> Result<()> {
        let sql =
            "UPDATE projects SET baseline = ?2, baseline_step = ?3 WHERE id = ?1 AND baseline_step <= ?3";
        self.0.write(|connection| connection.execute(sql, params![project, baseline, step]).map(drop))
    }

    /// Deletes a project with its checkpoints.
    pub fn delete_project(&self, project: i64) -> Result<()> {
        self.0.write(|connection| {
            connection.execute("DELETE FROM steps WHERE project = ?", [project])?;
            connection.execute("DELETE FROM checkpoints WHERE project = ?", [project])?;
            connection.execute("DELETE FROM projects WHERE id = ?", [project]).map(drop)
        })
    }

    /// Adds a checkpoint or writes over it, and adds a step to it, in one transaction. Returns the ids of both.
    pub fn save_checkpoint(&self, row: &CheckpointRow, step: Option<&[u8]>) -> Result<(i64, Option<i64>)> {
        let save = |connection: &Connection| {
            let values = params![row.id, row.project, row.session, row.at, row.is_open, row.body];
            connection
                .prepare_cached("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?)")?
                .execute(values)?;
            let id = connection.last_insert_rowid();
            let mut add_step = connection.prepare_cached("INSERT INTO steps VALUES (NULL, ?, ?, ?)")?;
            Ok((id, step.map(|body| add_step.insert(params![row.project, id, body])).transpose()?))
        };
        self.0.write(save)
    }

    /// The checkpoint with this id.
    pub fn checkpoint(&self, id: i64) -> Result<Option<CheckpointRow>> {
        let sql = format!("SELECT {CHECKPOINT_COLUMNS} FROM checkpoints WHERE id = ?");
        Ok(self.0.rows(&sql, [id], checkpoint_row)?.pop())
    }

    /// A project's checkpoints, or only those that are open, newest first.
    pub fn checkpoints(&self, project: i64, only_open: bool) -> Result<Vec<CheckpointRow>> {
        let filter = if only_open { "AND is_open" } else { "" };
        let sql = format!(
            "SELECT {CHECKPOINT_COLUMNS} FROM checkpoints WHERE project = ? {filter} ORDER BY id DESC"
        );
        self.0.rows(&sql, [project], checkpoint_row)
    }

    /// The ids of the checkpoints that are open, or of those that are not, oldest first. Each has its time.
    pub fn checkpoint_times(&self, is_open: bool) -> Result<Vec<(i64, i64)>> {
        self.0.rows("SELECT id, at FROM checkpoints WHERE is_open = ? ORDER BY id", [is_open], |row| {
            row.try_into()
        })
    }

    /// Deletes these checkpoints with their steps.
    pub fn delete_checkpoints(&self, ids: &[i64]) -> Result<()> {
        self.for_each("DELETE FROM checkpoints WHERE id = ?", ids)?;
        let sql = "DELETE FROM steps WHERE checkpoint NOT IN (SELECT id FROM checkpoints)";
        self.0.write(|connection| connection.execute(sql, []).map(drop))
    }

    /// The steps of a checkpoint, oldest first.
    pub fn steps_of(&self, checkpoint: i64) -> Result<Vec<StepRow>> {
        self.0.rows("SELECT id, body FROM steps WHERE checkpoint = ? ORDER BY id", [checkpoint], step_row)
    }

    /// Up to `limit` of a project's steps that follow the one with the id `after`, oldest first.
    pub fn steps_after(&self, project: i64, after: i64, limit: u32) -> Result<Vec<StepRow>> {
        let sql = "SELECT id, body FROM steps WHERE id > ? AND project = ? ORDER BY id LIMIT ?";
        self.0.rows(sql, params![after, project, limit], step_row)
    }

    /// The id of the newest step that any project has ever had.
    pub fn last_step(&self) -> Result<i64> {
        self.0.number("SELECT seq FROM sqlite_sequence WHERE name = 'steps'")
    }

    /// Gives a step another body.
    pub fn replace_step(&self, step: i64, body: &[u8]) -> Result<()> {
        let sql = "UPDATE steps SET body = ? WHERE id = ?";
        self.0.write(|connection| connection.execute(sql, params![body, step]).map(drop))
    }

    /// Gives these steps to another checkpoint.
    pub fn move_steps(&self, steps: &[i64], checkpoint: i64) -> Result<()> {
        self.for_each(&format!("UPDATE steps SET checkpoint = {checkpoint} WHERE id = ?"), steps)
    }

    fn for_each(&self, sql: &str, values: &[impl rusqlite::ToSql]) -> Result<()> {
        self.0.write(|connection| {
            let mut statement = connection.prepare(sql)?;
            values.iter().try_for_each(|value| statement.execute([value]).map(drop))
        })
    }
}

fn checkpoint_row(row: &Row) -> rusqlite::Result<CheckpointRow> {
    let (id, project, session, at, is_open, body) = row.try_into()?;
    Ok(CheckpointRow { id, project, session, at, is_open, body })
}

fn step_row(row: &Row) -> rusqlite::Result<StepRow> {
    Ok(StepRow { id: row.get(0)?, body: row.get(1)? })
}
