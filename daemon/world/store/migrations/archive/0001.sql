-- The text of the record's events. It is a file of its own, so that indexing never holds up a verdict.

-- A text is cut into pieces of a few kilobytes, which are what a search ranks.
CREATE TABLE pieces (
    id      INTEGER PRIMARY KEY,
    session INTEGER NOT NULL,
    event   INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    start   INTEGER NOT NULL,       -- where in the text, in bytes
    at      INTEGER NOT NULL,       -- milliseconds since the Unix epoch
    body    TEXT NOT NULL,
    UNIQUE (event, kind, start)
) STRICT;
CREATE INDEX pieces_of_session ON pieces (session);

CREATE VIRTUAL TABLE words USING fts5 (
    body, session, kind, content = 'pieces', content_rowid = 'id', tokenize = 'porter unicode61'
);

-- Pieces are indexed in order, some time after they are written.
CREATE TABLE indexed (up_to INTEGER NOT NULL) STRICT;
INSERT INTO indexed VALUES (0);

CREATE TRIGGER unindex AFTER DELETE ON pieces WHEN old.id <= (SELECT up_to FROM indexed) BEGIN
    INSERT INTO words (words, rowid, body, session, kind) VALUES ('delete', old.id, old.body, old.session, old.kind);
END;
