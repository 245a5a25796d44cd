-- Format 1: the tables that a store has once. records.sql has those that shards have too.
-- All that a user gives is bytea, as text cannot hold NUL. keys.rs says what a `_key` is.

CREATE TABLE memlane_format (version int4 NOT NULL);

CREATE SEQUENCE numbers AS int4;  -- of collections and of spaces
CREATE SEQUENCE places;

CREATE TABLE collections (
    number int4 PRIMARY KEY DEFAULT nextval('numbers'),
    name bytea NOT NULL UNIQUE,
    space int4,  -- the space in use; none until the first record
    shards int4 NOT NULL DEFAULT 0
);

-- A collection's vectors from one model. While it is reembedded, it has more than one.
CREATE TABLE spaces (
    number int4 PRIMARY KEY DEFAULT nextval('numbers'),
    collection int4 NOT NULL,
    model bytea NOT NULL,
    dimensions int4,
    has_graphs_on_shards bool NOT NULL DEFAULT false
);
CREATE INDEX ON spaces (collection);

-- The texts for which an unfinished `reembed` has made vectors.
CREATE TABLE reembedded (
    space int4 NOT NULL,
    place int8 NOT NULL,
    text_hash int8 NOT NULL,
    PRIMARY KEY (space, place)
);

-- Tells a listing where to go on after a forgotten record.
CREATE TABLE forgotten (
    id_key bytea PRIMARY KEY,
    turn_ms int8 NOT NULL,
    place int8 NOT NULL
);

CREATE TABLE imported_files (
    name_key bytea PRIMARY KEY,
    name bytea NOT NULL,
    version bytea NOT NULL,
    seen int8[] NOT NULL,
    mirrored bytea NOT NULL  -- ids with spaces between them
);

-- Two writers that must not overlap both write one of these rows, so that one has to start again.
CREATE TABLE claims (
    collection int4 NOT NULL,
    topic int4 NOT NULL,
    PRIMARY KEY (collection, topic)
);

-- Tells a client that has lost its connection whether its commit took effect.
CREATE TABLE receipts (
    started_ms int8 NOT NULL,
    token uuid NOT NULL,
    PRIMARY KEY (started_ms, token)
);
