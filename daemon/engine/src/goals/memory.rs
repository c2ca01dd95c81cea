//! Keeps verified goals as episodes, and finds them again.

use std::path::{Path, PathBuf};

use longhaul_facts::Project;
use longhaul_goals::{Ancestry, Goal, StoredEpisode, search_words};
use longhaul_record::Redacted;
use longhaul_store::{Change, Needle};
use longhaul_system::clock;

use crate::sessions::project_of;
use crate::{Answer, Caller, Engine, EngineError, Peer};

const RECALLED: u32 = 4;
const LISTED: u32 = 10;
const LIST_LIMIT: u32 = 100;
const QUERY_LIMIT: usize = 16 << 10;
const OUTPUT_KEPT: usize = 600;

/// One episode, those with any of the words, or with neither the newest.
#[derive(Debug, Clone, Default)]
pub struct MemoryQuery {
    pub cwd: PathBuf,
    pub id: Option<i64>,
    pub words: Option<String>,
    pub limit: u32,
}

#[derive(Debug, Clone, Default)]
pub struct Memory {
    pub episodes: Vec<(StoredEpisode, Ancestry)>,
    pub in_use: i64,
    pub retired: i64,
}

fn repository_of(project: &Project, root: &Path) -> String {
    project.first_commit().unwrap_or_else(|| Redacted::of_path(root).into_string())
}

impl Engine {
    pub(super) fn episode_of(&self, goal: &Goal, files: &[Redacted]) -> Option<StoredEpisode> {
        let project = self.open_project(&goal.project);
        let mut episode = goal.episode(files, project.head().unwrap_or_default())?;
        episode.was_tainted |= goal
            .session
            .and_then(|id| self.session_numbered(id).ok())
            .is_some_and(|session| !session.lock().taints.is_empty());
        for finding in &mut episode.findings {
            let output = self.keeper.archivist.written().text(finding.event, usize::MAX).unwrap_or_default();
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

    pub fn memory(&self, query: &MemoryQuery) -> Answer<Memory> {
        let (store, root) = (&self.keeper.store, project_of(&query.cwd));
        let project = self.open_project(&root);
        let repository = repository_of(&project, &root);
        let limit = if query.limit == 0 { LISTED } else { query.limit.min(LIST_LIMIT) };
        let found = match (query.id, &query.words) {
            (Some(id), _) => vec![self.episode(id)?],
            (_, Some(words)) if words.len() > QUERY_LIMIT => {
                return Err(EngineError::Misuse(format!("a query is at most {QUERY_LIMIT} bytes")));
            }
            (_, Some(words)) => store.search_episodes(&search_words(words), &repository, limit)?,
            (None, None) => store.newest_episodes(limit)?,
        };
        let head = std::cell::LazyCell::new(|| project.head().unwrap_or_default());
        let ancestry = |found: &StoredEpisode| match &found.episode.end_commit {
            _ if found.repository != repository => Ancestry::OtherRepository,
            None => Ancestry::Unknown,
            Some(commit) if head.as_ref() == Some(commit) => Ancestry::Current,
            Some(commit) => project.fork_point(commit).map_or(Ancestry::Unknown, |point| {
                if point == *commit { Ancestry::Ancestor } else { Ancestry::Diverged }
            }),
        };
        let (in_use, retired) =
            if query.words.is_some() { Default::default() } else { store.episode_counts()? };
        Ok(Memory {
            episodes: found
                .into_iter()
                .map(|found| {
                    let ancestry = ancestry(&found);
                    (found, ancestry)
                })
                .collect(),
            in_use,
            retired,
        })
    }

    pub fn memory_for_agent(&self, peer: Peer, caller: &Caller, query: MemoryQuery) -> Answer<Memory> {
        let session = self.session_calling(peer, caller)?.ok_or_else(EngineError::unreported)?;
        let has_memory = self.config_of(&session).goals.has_memory;
        let cwd = session.lock().head.project.clone();
        let mut memory = if has_memory {
            self.memory(&MemoryQuery { cwd, limit: 0, ..query })?
        } else {
            Memory::default()
        };
        memory.episodes.retain(|(found, _)| !found.is_retired);
        Ok(memory)
    }

    /// What a new goal is told of earlier ones.
    pub(crate) fn recalled_for(&self, goal: &Goal) -> String {
        let is_new = goal.plan.is_none() && self.config_for(goal).goals.has_memory;
        let query = MemoryQuery {
            cwd: goal.project.clone(),
            id: None,
            words: Some(goal.objective.to_string()),
            limit: RECALLED,
        };
        let memory = is_new
            .then(|| {
                self.memory(&query)
                    .inspect_err(|error| tracing::error!(%error, "cannot search the episodes"))
                    .ok()
            })
            .flatten();
        let lines: String = memory
            .iter()
            .flat_map(|memory| &memory.episodes)
            .map(|(found, ancestry)| format!("- {}\n", found.brief(*ancestry)))
            .collect();
        if lines.is_empty() {
            lines
        } else {
            format!("{} longhaul_memory has their evidence.\n{lines}", StoredEpisode::CAUTION)
        }
    }

    /// Only a person brings one back.
    pub fn retire_episode(&self, peer: Peer, id: i64, is_retired: bool) -> Answer<()> {
        let found = self.episode(id)?;
        if !is_retired {
            self.pass_gate(peer)?;
        }
        Ok(self.keeper.store.commit(&[Change::Episode(Box::new(StoredEpisode { is_retired, ..found }))])?)
    }

    fn episode(&self, id: i64) -> Answer<StoredEpisode> {
        self.keeper
            .store
            .episode(id)?
            .ok_or_else(|| EngineError::NotFound(format!("there is no episode E{id}")))
    }

    /// Returns how many goals and episodes held it. Tool output must not be able to change a check.
    pub(crate) fn erase_from_goals(&self, needle: &Needle, spares_checks: bool) -> Answer<usize> {
        let (goals, episodes) =
            (self.keeper.store.goals_holding(needle)?, self.keeper.store.episodes_holding(needle)?);
        let erased = |goal: &Goal| {
            needle
                .erased_from(goal)
                .map(|erased| if spares_checks { erased.with_terms_of(goal) } else { erased })
        };
        for stored in &goals {
            if self.change_goal(stored.id, |goal, _| erased(goal).map(|erased| *goal = erased)).is_err() {
                self.keeper.keep(Vec::from_iter(erased(stored).map(|goal| Change::Goal(Box::new(goal)))));
            }
        }
        let without = |found: &StoredEpisode| {
            Some(Change::Episode(Box::new(StoredEpisode {
                episode: needle.erased_from(&found.episode)?,
                ..found.clone()
            })))
        };
        self.keeper.keep(episodes.iter().filter_map(without).collect());
        Ok(goals.len() + episodes.len())
    }
}
