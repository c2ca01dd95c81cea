//! A second copy of rules and levels, in plain files outside the record's folder.
//!
//! A transcript cannot bring back a rule or a level that a command set, or that `/clear` carried. The copy is
//! written before the record, so it is never the older of the two, and at each start it fills in what the record lacks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use longhaul_record::ProcessId;
use longhaul_record::{Bookmark, Descent, Host, Redacted, Rule, RuleBook, RuleSource, SessionHead};
use longhaul_session::Change;
use longhaul_system::{files, private};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::erase::name_digest;
use crate::read::rows::{path, text};
use crate::{Result, Store};

/// Only this many sessions keep their copies, the last to be written, because each start reads them all.
const SESSION_LIMIT: usize = 256;
/// This many sessions' copies stay in memory, so that a call which changes no rule touches no file.
const CACHE_LIMIT: usize = 32;
const FILE_SIZE_LIMIT: usize = 64 << 20;
const PROJECTS_FILE: &str = "projects.json";
const SESSION_PREFIX: &str = "session-";

/// The folder of copies.
#[derive(Debug)]
pub struct Backup {
    folder: PathBuf,
    /// What each session's file holds, by the session's id.
    written: HashMap<i64, SessionCopy>,
    /// The files that could not be brought up to date.
    stale: BTreeSet<PathBuf>,
}

/// What is backed up of one session. This is a stored format: a new field needs a default.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct SessionCopy {
    host: Host,
    name: String,
    project: String,
    transcript: Option<String>,
    agent: Option<ProcessId>,
    is_spawned: bool,
    started_at: i64,
    seen_at: i64,
    last_event: Option<i64>,
    level: Option<String>,
    rules: Vec<Rule>,
    last_number: u32,
}

/// A project, a rule's text, and whether it is in force there.
type ProjectRule = (PathBuf, Redacted, bool);

impl Backup {
    /// A backup in `folder`, which is made when it is first needed.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, written: HashMap::new(), stale: BTreeSet::new() }
    }

    /// The changes that give the record what only the copies have. New sessions get ids above `last_session`.
    pub fn missing_from(&self, store: &Store, mut last_session: i64) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for copy in self.newest_sessions().iter().filter_map(|file| read::<SessionCopy>(file)) {
            let (mut head, book) = match store.session_named(copy.host, &copy.name)? {
                Some(head) => {
                    let book = store.book(head.id, &mut Vec::new())?;
                    (head, book)
                }
                None => {
                    last_session += 1;
                    (copy.head(last_session), RuleBook::default())
                }
            };
            // The record is ahead only if a release that keeps no copies has run since.
            let lacks_level =
                head.level != copy.level && (head.level.is_none() || head.seen_at <= copy.seen_at);
            let lacks_rules = book.rules != copy.rules && book.last_number <= copy.last_number;
            if !lacks_level && !lacks_rules {
                continue;
            }
            let session = head.id;
            if lacks_level {
                head.level = copy.level;
            }
            // Rules name events, so those ids must not be given out again.
            head.last_event = head.last_event.max(copy.last_event);
            changes.push(Change::Session(head));
            if lacks_rules {
                let book =
                    RuleBook { rules: copy.rules, last_number: copy.last_number, ..RuleBook::default() };
                changes.push(Change::Rules { session, book });
            }
        }
        let stored = all_project_rules(store)?;
        let copied: Vec<ProjectRule> = read(&self.folder.join(PROJECTS_FILE)).unwrap_or_default();
        for (project, text, is_in_force) in copied.into_iter().filter(|rule| !stored.contains(rule)) {
            changes.push(Change::ProjectRule { project, text, is_in_force });
        }
        Ok(changes)
    }

    /// Copies the rules and levels among `changes`, which the record is about to be given.
    pub fn copy(&mut self, store: &Store, changes: &[Change]) {
        let (mut heads, mut books, mut of_projects) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for change in changes {
            match change {
                Change::Session(head) => _ = heads.insert(head.id, head),
                Change::Rules { session, book } => _ = books.insert(*session, book),
                Change::ProjectRule { project, text, is_in_force } => {
                    of_projects.push((project.clone(), text.clone(), *is_in_force));
                }
                _ => {}
            }
        }
        for (id, head) in heads {
            self.copy_session(store, head, books.get(&id).copied());
        }
        if !of_projects.is_empty() {
            self.copy_projects_with(store, of_projects);
        }
    }

    /// Copies the projects' rules as the record has them now.
    pub fn copy_projects(&mut self, store: &Store) {
        self.copy_projects_with(store, Vec::new());
    }

    /// Deletes the copies that could not be updated. Call it once the record has the change, or they would undo it.
    pub fn drop_stale(&mut self) {
        for file in std::mem::take(&mut self.stale) {
            remove(&file);
        }
    }

    /// Deletes the copy of a session that is being purged.
    pub fn erase_session(&mut self, head: &SessionHead) {
        self.written.remove(&head.id);
        remove(&self.file_of(head));
    }

    fn copy_session(&mut self, store: &Store, head: &SessionHead, book: Option<&RuleBook>) {
        let is_current = |copy: &SessionCopy| {
            copy.level == head.level
                && copy.agent == head.agent
                && book.is_none_or(|book| book.rules == copy.rules)
        };
        if self.written.get(&head.id).is_some_and(is_current) {
            return;
        }
        let file = self.file_of(head);
        let book = match (book, self.written.remove(&head.id).or_else(|| read(&file))) {
            (Some(book), _) => book.clone(),
            // The record may have been damaged since, so the copy is the better source.
            (None, Some(SessionCopy { rules, last_number, .. })) => {
                RuleBook { rules, last_number, ..RuleBook::default() }
            }
            (None, None) => match store.book(head.id, &mut Vec::new()) {
                Ok(book) => book,
                Err(_) => return,
            },
        };
        let copy = SessionCopy::new(head, book);
        if !copy.is_needed() {
            remove(&file);
        } else if self.write(file, &copy).is_err() {
            return;
        }
        if self.written.len() >= CACHE_LIMIT {
            self.written.clear();
        }
        self.written.insert(head.id, copy);
    }

    fn copy_projects_with(&mut self, store: &Store, newer: Vec<ProjectRule>) {
        let file = self.folder.join(PROJECTS_FILE);
        let Ok(mut rules) = all_project_rules(store) else {
            self.stale.insert(file);
            return;
        };
        for rule in newer {
            rules.retain(|(project, text, _)| (project, text) != (&rule.0, &rule.1));
            rules.push(rule);
        }
        if rules.is_empty() {
            remove(&file);
        } else if read::<Vec<ProjectRule>>(&file).as_ref() != Some(&rules) {
            _ = self.write(file, &rules);
        }
    }

    fn write(&mut self, file: PathBuf, content: &impl Serialize) -> io::Result<()> {
        let written = private::create_folder(&self.folder)
            .and_then(|()| private::replace(&file, &serde_json::to_vec(content)?));
        if written.is_ok() {
            self.stale.remove(&file);
        } else {
            self.stale.insert(file);
        }
        written
    }

    fn file_of(&self, head: &SessionHead) -> PathBuf {
        self.folder.join(format!("{SESSION_PREFIX}{}.json", name_digest(head.host, &head.name)))
    }

    /// Deletes the files past the limit, and returns the others.
    fn newest_sessions(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut found: Vec<_> = entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(SESSION_PREFIX))
            .map(|entry| entry.path())
            .filter(|file| file.extension().is_some_and(|ending| ending == "json"))
            .collect();
        found.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|found| found.modified()).ok()));
        for old in found.split_off(found.len().min(SESSION_LIMIT)) {
            remove(&old);
        }
        found
    }
}

impl SessionCopy {
    fn new(head: &SessionHead, book: RuleBook) -> Self {
        Self {
            host: head.host,
            name: head.name.clone(),
            project: head.project.to_string_lossy().into_owned(),
            transcript: head.transcript.as_ref().map(|file| file.to_string_lossy().into_owned()),
            agent: head.agent,
            is_spawned: head.descent == Some(Descent::Spawn),
            started_at: head.started_at,
            seen_at: head.seen_at,
            last_event: head.last_event,
            level: head.level.clone(),
            rules: book.rules,
            last_number: book.last_number,
        }
    }

    /// Whether the copy holds anything worth keeping. Rules from instruction files are not, since those are read
    /// again.
    fn is_needed(&self) -> bool {
        self.level.is_some() || self.rules.iter().any(|rule| !matches!(rule.source, RuleSource::File { .. }))
    }

    /// A head for a session that the record has lost. It has no level yet, and its transcript will be read from the
    /// start for the taint and the state.
    fn head(&self, id: i64) -> SessionHead {
        SessionHead {
            id,
            host: self.host,
            name: self.name.clone(),
            descent: self.is_spawned.then_some(Descent::Spawn),
            parent: None,
            project: PathBuf::from(&self.project),
            cwd: PathBuf::from(&self.project),
            transcript: self.transcript.as_ref().map(PathBuf::from),
            level: None,
            agent: self.agent,
            started_at: self.started_at,
            seen_at: self.seen_at,
            ended: false,
            last_event: None,
            notices: Vec::new(),
            bookmark: Bookmark::default(),
            base: None,
        }
    }
}

fn all_project_rules(store: &Store) -> Result<Vec<ProjectRule>> {
    store.0.rows("SELECT * FROM project_rules ORDER BY rowid", [], |row| {
        Ok((path(row, "project")?, text(row, "body")?, row.get("in_force")?))
    })
}

fn read<T: DeserializeOwned>(file: &Path) -> Option<T> {
    serde_json::from_slice(&files::read(file, FILE_SIZE_LIMIT).ok()?).ok()
}

/// Deletes a file, and the draft that a failed write may have left beside it.
fn remove(file: &Path) {
    _ = fs::remove_file(file);
    _ = fs::remove_file(file.with_extension("new"));
}
