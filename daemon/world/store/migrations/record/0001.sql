-- Times are milliseconds since the Unix epoch. The daemon hands out the ids of sessions, events, requests and
-- grants itself, so that it can go on deciding while this file cannot be written. For the same reason the
-- references are not enforced.

CREATE TABLE sessions (
    id            INTEGER PRIMARY KEY,
    host          TEXT NOT NULL,
    name          TEXT NOT NULL,    -- the host's id for it
    descent       TEXT,             -- fork, clear or spawn
    parent        INTEGER REFERENCES sessions,
    project       TEXT NOT NULL,
    cwd           TEXT NOT NULL,
    transcript    TEXT,
    level         TEXT,             -- null: as configured
    agent_pid     INTEGER,
    agent_started INTEGER,
    started_at    INTEGER NOT NULL,
    seen_at       INTEGER NOT NULL,
    ended         INTEGER NOT NULL,
    last_event    INTEGER REFERENCES events,
    notices       TEXT NOT NULL,    -- JSON
    bookmark      TEXT NOT NULL,    -- JSON
    base          TEXT,             -- the commit that it began at
    UNIQUE (name, host)
) STRICT;

-- Every process that has run a hook and may still be running. Nothing below one may approve.
CREATE TABLE agents (
    pid     INTEGER NOT NULL,
    started INTEGER NOT NULL,
    PRIMARY KEY (pid, started)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    id       INTEGER PRIMARY KEY,
    session  INTEGER NOT NULL REFERENCES sessions,
    parent   INTEGER REFERENCES events,
    at       INTEGER NOT NULL,
    subagent TEXT,
    turn     TEXT,
    is_stop  INTEGER NOT NULL,
    detail   TEXT NOT NULL          -- JSON: the kind and its fields. Its text is in the archive.
) STRICT;
CREATE INDEX events_of_session ON events (session);

-- So that a purged session which goes on is not read from its transcript again.
CREATE TABLE purged_sessions (
    digest   TEXT PRIMARY KEY,      -- of its host and name
    bookmark TEXT NOT NULL          -- JSON
) STRICT, WITHOUT ROWID;

CREATE TABLE states (
    session INTEGER NOT NULL REFERENCES sessions,
    part    TEXT NOT NULL,
    event   INTEGER REFERENCES events,  -- the one that last changed it
    body    TEXT NOT NULL,              -- JSON
    UNIQUE (session, part)
) STRICT;

-- Values that were seen as secrets, as salted hashes.
CREATE TABLE fingerprints (
    id   INTEGER PRIMARY KEY,
    body BLOB NOT NULL UNIQUE
) STRICT;
CREATE TABLE salt (body BLOB NOT NULL) STRICT;
INSERT INTO salt VALUES (randomblob(16));

CREATE TABLE taints (
    session INTEGER NOT NULL REFERENCES sessions,
    kind    TEXT NOT NULL,
    cause   TEXT NOT NULL,
    at      INTEGER NOT NULL,
    PRIMARY KEY (session, kind)
) STRICT, WITHOUT ROWID;

CREATE TABLE marks (
    session INTEGER NOT NULL REFERENCES sessions,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    stamp   INTEGER,
    PRIMARY KEY (session, kind, name)
) STRICT, WITHOUT ROWID;

-- Files filled from the network. They taint whichever session reads them.
CREATE TABLE foreign_files (
    path TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE requests (
    id           INTEGER PRIMARY KEY,
    session      INTEGER NOT NULL REFERENCES sessions,
    created_at   INTEGER NOT NULL,
    verdict      TEXT NOT NULL,
    call         TEXT NOT NULL,
    cwd          TEXT NOT NULL,
    stake        TEXT NOT NULL,
    keys         TEXT NOT NULL,     -- JSON
    due_to_taint INTEGER NOT NULL,
    attempts     INTEGER NOT NULL,
    last_attempt TEXT NOT NULL,
    answer       TEXT,              -- null while it waits
    by_words     INTEGER NOT NULL   -- typed words may answer it
) STRICT;
CREATE INDEX open_requests ON requests (session) WHERE answer IS NULL;

CREATE TABLE grants (
    id           INTEGER PRIMARY KEY,
    session      INTEGER NOT NULL REFERENCES sessions,
    request      INTEGER NOT NULL REFERENCES requests,
    created_at   INTEGER NOT NULL,
    call         TEXT NOT NULL,
    keys         TEXT NOT NULL,     -- JSON
    due_to_taint INTEGER NOT NULL,
    scope        TEXT NOT NULL,
    expires_at   INTEGER,
    uses         INTEGER NOT NULL,
    ended        TEXT               -- used, revoked or lapsed
) STRICT;
CREATE INDEX unspent_grants ON grants (session) WHERE ended IS NULL;

CREATE TABLE trusted_projects (
    project TEXT PRIMARY KEY,
    sha256  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE rule_books (
    session INTEGER PRIMARY KEY REFERENCES sessions,
    body    TEXT NOT NULL  -- JSON
) STRICT;

-- Rules that the person added for a project, and lines of its instruction files that they dropped.
CREATE TABLE project_rules (
    project  TEXT NOT NULL,
    body     TEXT NOT NULL,
    in_force INTEGER NOT NULL,
    PRIMARY KEY (project, body)
) STRICT;

CREATE TABLE goals (
    id      INTEGER PRIMARY KEY,
    session INTEGER REFERENCES sessions,  -- the one that has it, or had it last
    is_over INTEGER NOT NULL,
    body    TEXT NOT NULL                 -- JSON
) STRICT;
CREATE INDEX goals_of_session ON goals (session);
CREATE INDEX unfinished_goals ON goals (id) WHERE NOT is_over;

-- An episode has the id of its goal. Unlike the archive, it never expires.
CREATE TABLE episodes (
    id         INTEGER PRIMARY KEY,
    essence    TEXT NOT NULL UNIQUE,
    repository TEXT NOT NULL,
    project    TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    is_retired INTEGER NOT NULL,
    body       TEXT NOT NULL              -- JSON
) STRICT;

-- Of the episodes that are not retired. `place` is a digest of the repository.
CREATE VIRTUAL TABLE episode_words USING fts5 (words, place, tokenize = 'porter unicode61');
INSERT INTO episode_words (episode_words, rank) VALUES ('secure-delete', 1);
