-- Format 1. Each change takes a sequence number, `seq`, above all earlier ones.

-- One row.
CREATE TABLE store (
    model TEXT,  -- where the vectors come from; NULL until the first record
    dimensions INTEGER
) STRICT;

-- The last change of each transaction. An index is valid only if its commit is here.
CREATE TABLE commits (seq INTEGER PRIMARY KEY, token INTEGER NOT NULL) STRICT;

CREATE TABLE records (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    role TEXT,
    tool TEXT,
    session_id TEXT,
    agent_id TEXT,
    timestamp_ms INTEGER,
    turn_ms INTEGER,  -- its own time, or else its session's latest when it was added
    importance REAL NOT NULL,
    metadata TEXT NOT NULL,  -- a JSON object
    content TEXT NOT NULL,
    chunks BLOB NOT NULL,  -- a start and an end for each vector, or nothing; little-endian u32
    vector_count INTEGER NOT NULL,
    vectors BLOB NOT NULL  -- little-endian f32
) STRICT;

CREATE INDEX turns ON records (session_id, turn_ms) WHERE session_id IS NOT NULL;

-- Tells the indexes what to drop.
CREATE TABLE forgotten (seq INTEGER PRIMARY KEY, id TEXT NOT NULL) STRICT;

-- The work of a `reembed` that has not finished.
CREATE TABLE new_vectors (
    model TEXT NOT NULL,
    seq INTEGER NOT NULL,
    chunks BLOB NOT NULL,
    vector_count INTEGER NOT NULL,
    vectors BLOB NOT NULL,
    UNIQUE (model, seq)
) STRICT;

INSERT INTO store VALUES (NULL, NULL);
INSERT INTO commits VALUES (0, random());
