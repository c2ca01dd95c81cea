//! Goals, and the episodes that they become.

use longhaul_goals::{Goal, StoredEpisode};
use longhaul_record::Needle;
use longhaul_record::text::digest;
use rusqlite::{Connection, Row, params};

use crate::columns::Json;
use crate::{Result, Store};

/// A search ranks only this many of the newest matches. A word with as many matches counts as common.
const RANKED: u32 = 1_000;
/// A search keeps at least this many of its words, even if they are common.
const FEWEST_WORDS: usize = 3;

fn goal(row: &Row<'_>) -> rusqlite::Result<Goal> {
    row.get("body").map(|Json(goal)| goal)
}

fn episode(row: &Row<'_>) -> rusqlite::Result<StoredEpisode> {
    Ok(StoredEpisode {
        id: row.get("id")?,
        repository: row.get("repository")?,
        project: row.get("project")?,
        created_at: row.get("created_at")?,
        is_retired: row.get("is_retired")?,
        episode: row.get("body").map(|Json(episode)| episode)?,
    })
}

pub(crate) fn write_goal(connection: &Connection, goal: &Goal) -> rusqlite::Result<()> {
    let values = params![goal.id, goal.session, goal.phase.is_over(), Json(goal)];
    connection.prepare_cached("INSERT OR REPLACE INTO goals VALUES (?, ?, ?, ?)")?.execute(values).map(drop)
}

/// Stores an episode. A new one with the essence of an older one is left out, so that a retired lesson stays
/// retired.
pub(crate) fn write_episode(connection: &Connection, found: &StoredEpisode) -> rusqlite::Result<()> {
    let StoredEpisode { id, repository, project, created_at, is_retired, episode } = found;
    let sql = "INSERT INTO episodes VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
               ON CONFLICT (id) DO UPDATE SET is_retired = ?6, body = ?7 ON CONFLICT DO NOTHING";
    let duplicate_key = episode.duplicate_key(repository);
    let values = params![id, duplicate_key, repository, project, created_at, is_retired, Json(episode)];
    let written = connection.execute(sql, values)?;
    connection.execute("DELETE FROM episode_words WHERE rowid = ?", [id])?;
    if written > 0 && !is_retired {
        let sql = "INSERT INTO episode_words (rowid, words, place) VALUES (?, ?, ?)";
        connection.execute(sql, params![id, episode.words(), digest(repository)])?;
    }
    Ok(())
}

/// Deletes goals with their episodes. `ids` is SQL that lists them, and `value` is its one parameter.
pub(crate) fn erase_goals(connection: &Connection, ids: &str, value: i64) -> rusqlite::Result<()> {
    for table in ["episode_words", "episodes", "goals"] {
        connection.execute(&format!("DELETE FROM {table} WHERE rowid IN ({ids})"), [value])?;
    }
    Ok(())
}

impl Store {
    /// The goals that are not over, and whether an unreadable one was deleted.
    pub fn unfinished_goals(&self) -> Result<(Vec<Goal>, bool)> {
        self.readable_rows("goals", "id", "is_over = ?1", 0, goal)
    }

    /// The goal with this id.
    pub fn goal(&self, id: i64) -> Result<Option<Goal>> {
        Ok(self.0.rows("SELECT body FROM goals WHERE id = ?", [id], goal)?.pop())
    }

    /// The newest goal that this session has, or had last.
    pub fn latest_goal_of(&self, session: i64) -> Result<Option<Goal>> {
        let sql = "SELECT body FROM goals WHERE session = ? ORDER BY id DESC LIMIT 1";
        Ok(self.0.rows(sql, [session], goal)?.pop())
    }

    /// The episode with this id, which is also the id of its goal.
    pub fn episode(&self, id: i64) -> Result<Option<StoredEpisode>> {
        Ok(self.0.rows("SELECT * FROM episodes WHERE id = ?", [id], episode)?.pop())
    }

    /// The newest `limit` episodes, retired ones included.
    pub fn newest_episodes(&self, limit: u32) -> Result<Vec<StoredEpisode>> {
        self.0.rows("SELECT * FROM episodes ORDER BY id DESC LIMIT ?", [limit], episode)
    }

    /// How many episodes are in use, and how many are retired.
    pub fn episode_counts(&self) -> Result<(i64, i64)> {
        let all = self.0.number("SELECT count(*) FROM episodes")?;
        let retired = self.0.number("SELECT sum(is_retired) FROM episodes")?;
        Ok((all - retired, retired))
    }

    /// The episodes that have any of the words. This repository's come first, and within each group the best.
    ///
    /// Ranking takes time for each match, so common words give way to rare ones, and only the newest matches are
    /// ranked.
    pub fn search_episodes(
        &self,
        words: &[String],
        repository: &str,
        limit: u32,
    ) -> Result<Vec<StoredEpisode>> {
        let mut counted = Vec::new();
        for word in words.iter().map(|word| format!("\"{}\"", word.replace('"', " "))) {
            let sql =
                "SELECT count(*) FROM (SELECT 1 FROM episode_words WHERE episode_words MATCH ? LIMIT ?)";
            let count = self.0.rows(sql, params![word, RANKED], |row| row.get::<_, u32>(0))?.pop();
            counted.extend(count.filter(|&count| count > 0).map(|count| (count, word)));
        }
        counted.sort();
        let rare = counted.iter().take_while(|(count, _)| *count < RANKED).count();
        let words: Vec<_> = counted.into_iter().take(rare.max(FEWEST_WORDS)).map(|(_, word)| word).collect();
        let any = words.join(" OR ");
        let sql = "SELECT episodes.* FROM
                   (SELECT * FROM (SELECT rowid, bm25(episode_words, 1, 0) AS score FROM episode_words
                                   WHERE episode_words MATCH ? ORDER BY rowid DESC LIMIT ?)
                    ORDER BY score, rowid DESC LIMIT ?) AS found
                   JOIN episodes ON id = found.rowid ORDER BY score, id DESC";
        let mut found = Vec::new();
        for joint in ["AND", "NOT"] {
            if let room @ 1.. = limit - found.len() as u32
                && !words.is_empty()
            {
                let query = format!("words:({any}) {joint} place:\"{}\"", digest(repository));
                found.extend(self.0.rows(sql, params![query, RANKED, room], episode)?);
            }
        }
        Ok(found)
    }

    /// The goals that hold the needle. The caller must rewrite them.
    pub fn goals_holding(&self, needle: &Needle) -> Result<Vec<Goal>> {
        self.readable_holding("goals", needle, goal)
    }

    /// The episodes that hold the needle. The caller must rewrite them.
    pub fn episodes_holding(&self, needle: &Needle) -> Result<Vec<StoredEpisode>> {
        self.readable_holding("episodes", needle, episode)
    }

    /// The rows of `table` that hold the needle. One that cannot be read cannot be rewritten either, so it is
    /// deleted.
    fn readable_holding<T>(
        &self,
        table: &str,
        needle: &Needle,
        read: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let with_id = |row: &Row<'_>| Ok((row.get::<_, i64>("id")?, read(row).ok()));
        let mut found = Vec::new();
        for (id, value) in
            self.rows_holding(&format!("SELECT * FROM {table}"), "body", &needle.in_json(), with_id)?
        {
            if let Some(value) = value {
                found.push(value);
                continue;
            }
            let writer = self.0.writer.lock();
            writer.execute(&format!("DELETE FROM {table} WHERE id = ?"), [id])?;
            if table == "episodes" {
                writer.execute("DELETE FROM episode_words WHERE rowid = ?", [id])?;
            }
        }
        Ok(found)
    }
}
