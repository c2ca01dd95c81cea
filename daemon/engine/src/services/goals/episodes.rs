//! Keeps verified goals as episodes, and finds them again for later goals.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use longhaul_facts::{Project, project_of};
use longhaul_goals::{Ancestry, Goal, StoredEpisode, search_words};
use longhaul_record::{Needle, Redacted};
use longhaul_session::Change;
use longhaul_system::clock;

use super::changes::GIT_TIME_LIMIT;
use crate::error::{EngineError, Result};
use crate::services::storage::Storage;

/// How many episodes a new goal is told of.
const RECALLED: u32 = 4;
const DEFAULT_LISTED: u32 = 10;
const MOST_LISTED: u32 = 100;
const QUERY_LIMIT: usize = 16 << 10;
/// How many bytes from the end of its evidence's output a finding keeps.
const OUTPUT_KEPT: usize = 600;

pub(crate) struct Episodes {
    storage: Arc<Storage>,
    home: PathBuf,
}

/// Asks for the episode with an `id`, for those with any of the `words`, or with neither, for the newest.
#[derive(Debug, Clone, Default)]
pub struct MemoryQuery {
    pub cwd: PathBuf,
    pub id: Option<i64>,
    pub words: Option<String>,
    /// The most episodes to return. 0 means the default.
    pub limit: u32,
}

/// The episodes that were found, each with how its last commit relates to the present one.
#[derive(Debug, Clone, Default)]
pub struct Memory {
    pub episodes: Vec<(StoredEpisode, Ancestry)>,
    /// How many episodes there are in all. A search by words does not count them.
    pub in_use: i64,
    pub retired: i64,
}

/// A name for the repository that all its clones share.
fn repository_of(project: &Project, root: &Path) -> String {
    project.first_commit().unwrap_or_else(|| Redacted::of_path(root).into_string())
}

impl Episodes {
    pub(super) fn new(storage: &Arc<Storage>, home: &Path) -> Self {
        Self { storage: storage.clone(), home: home.to_owned() }
    }

    /// The episode of a goal that has changed these `files`, if the goal leaves one. It runs git.
    pub(super) fn make(&self, goal: &Goal, files: &[Redacted], is_tainted: bool) -> Option<StoredEpisode> {
        let project = Project::open(&goal.project, &self.home, GIT_TIME_LIMIT);
        let mut episode = goal.episode(files, project.head().unwrap_or_default())?;
        episode.was_tainted |= is_tainted;
        for finding in &mut episode.findings {
            let output = self.storage.archive().text(finding.event, usize::MAX).unwrap_or_default();
            finding.output =
                output.part(output.len().saturating_sub(OUTPUT_KEPT)..output.len()).one_line(OUTPUT_KEPT);
        }
        Some(StoredEpisode {
            id: goal.id,
            repository: repository_of(&project, &goal.project),
            project: Redacted::of_path(&goal.project).into_string(),
            created_at: clock::now(),
            is_retired: false,
            episode,
        })
    }

    pub(crate) fn get(&self, id: i64) -> Result<StoredEpisode> {
        self.storage
            .record()
            .episode(id)?
            .ok_or_else(|| EngineError::NotFound(format!("there is no episode E{id}")))
    }

    /// Answers a query. It runs git.
    pub(crate) fn search(&self, query: &MemoryQuery) -> Result<Memory> {
        let record = self.storage.record();
        let root = project_of(&query.cwd);
        let project = Project::open(&root, &self.home, GIT_TIME_LIMIT);
        let repository = repository_of(&project, &root);
        let limit = if query.limit == 0 { DEFAULT_LISTED } else { query.limit.min(MOST_LISTED) };
        let found = match (query.id, &query.words) {
            (Some(id), _) => vec![self.get(id)?],
            (_, Some(words)) if words.len() > QUERY_LIMIT => {
                return Err(EngineError::Invalid(format!("a query is at most {QUERY_LIMIT} bytes")));
            }
            (_, Some(words)) => record.search_episodes(&search_words(words), &repository, limit)?,
            (None, None) => record.newest_episodes(limit)?,
        };
        let head = LazyCell::new(|| project.head().unwrap_or_default());
        let with_ancestry = |found: StoredEpisode| {
            let ancestry = match &found.episode.end_commit {
                _ if found.repository != repository => Ancestry::OtherRepository,
                None => Ancestry::Unknown,
                Some(commit) if head.as_ref() == Some(commit) => Ancestry::Current,
                Some(commit) => match project.fork_point(commit) {
                    Some(point) if point == *commit => Ancestry::Ancestor,
                    Some(_) => Ancestry::Diverged,
                    None => Ancestry::Unknown,
                },
            };
            (found, ancestry)
        };
        let (in_use, retired) = if query.words.is_some() { (0, 0) } else { record.episode_counts()? };
        Ok(Memory { episodes: found.into_iter().map(with_ancestry).collect(), in_use, retired })
    }

    /// What a new goal is told of earlier goals with a similar objective. It runs git.
    pub(super) fn recall_for(&self, goal: &Goal) -> String {
        let words = Some(goal.objective.to_string());
        let found = self.search(&MemoryQuery { cwd: goal.project.clone(), id: None, words, limit: RECALLED });
        let found = found
            .inspect_err(|error| tracing::error!(%error, "cannot search the episodes"))
            .unwrap_or_default();
        if found.episodes.is_empty() {
            return String::new();
        }
        let lines: String = found
            .episodes
            .iter()
            .map(|(found, ancestry)| format!("- {}\n", found.brief(*ancestry)))
            .collect();
        format!("{} longhaul_memory has their evidence.\n{lines}", StoredEpisode::CAUTION)
    }

    /// Takes a string out of every episode, and returns how many held it.
    pub(super) fn erase(&self, needle: &Needle) -> Result<usize> {
        let holders = self.storage.record().episodes_holding(needle)?;
        let erased = |found: &StoredEpisode| {
            let episode = needle.erased_from(&found.episode)?;
            Some(Change::Episode(Box::new(StoredEpisode { episode, ..found.clone() })))
        };
        self.storage.write(holders.iter().filter_map(erased).collect());
        Ok(holders.len())
    }
}
