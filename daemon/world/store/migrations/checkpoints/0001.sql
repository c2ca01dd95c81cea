-- Every `body` is compressed and encrypted, and every `name` is a keyed hash. Times are in milliseconds since 1970.

-- The pieces that content is cut into. Versions of a file share the pieces that did not change.
CREATE TABLE chunks (name BLOB NOT NULL UNIQUE, body BLOB NOT NULL) STRICT;

-- One version of a file. `chunks` is the names of its pieces, one after the other.
CREATE TABLE contents (name BLOB NOT NULL UNIQUE, chunks BLOB NOT NULL) STRICT;

-- `body` has the project's path. `baseline` names the content that lists its files as they were after `baseline_step`.
CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name BLOB NOT NULL UNIQUE,
    body BLOB NOT NULL,
    seen_at INTEGER NOT NULL,
    baseline BLOB,
    baseline_step INTEGER NOT NULL DEFAULT 0
) STRICT;

-- One call, one undo, or what happened between two calls.
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    session INTEGER,
    at INTEGER NOT NULL,
    -- It has a loss that nobody has dealt with, or its call has not ended.
    is_open INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX open_checkpoints ON checkpoints (project) WHERE is_open;

-- What one look at the project found changed. A checkpoint has several if it was looked at while its call ran.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    checkpoint INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;
CREATE INDEX steps_by_checkpoint ON steps (checkpoint);
