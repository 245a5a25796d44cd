-- Format 1: the records, and all that is derived from them. A store and each of its shards have these.
-- Clients insert and delete `records` and `vectors`, and never update them. Triggers keep the rest.

CREATE TABLE records (
    place int8 PRIMARY KEY,  -- in the order of adding; its remainder by 1024 is a hash of the id
    turn_ms int8 NOT NULL,  -- its own time; or its session's latest when it was added; or the least
    timestamp_ms int8,
    expires_ms int8,
    superseded_ms int8,
    fingerprint int8 NOT NULL,  -- shared by copies
    text_hash int8 NOT NULL,
    collection int4 NOT NULL,
    importance float4 NOT NULL,
    speaker int4 NOT NULL,
    words int4 NOT NULL,
    asks bool NOT NULL,
    session_key bytea,
    id_key bytea NOT NULL UNIQUE,
    supersedes_key bytea,
    id bytea NOT NULL,
    role bytea,
    tool bytea,
    session_id bytea,
    agent_id bytea,
    supersedes bytea,
    equals bytea[] NOT NULL,  -- facets.rs says what these two hold
    orders bytea[] NOT NULL,
    metadata bytea NOT NULL,  -- a JSON object
    content bytea NOT NULL,
    terms int8[] NOT NULL,
    frequencies int4[] NOT NULL
);
CREATE INDEX ON records (collection, place);
CREATE INDEX ON records (collection, timestamp_ms, place);
CREATE INDEX ON records (fingerprint);
CREATE INDEX ON records (session_key, place) WHERE session_key IS NOT NULL;
CREATE INDEX ON records (session_key, turn_ms, place) WHERE session_key IS NOT NULL;
CREATE UNIQUE INDEX ON records (supersedes_key) WHERE supersedes_key IS NOT NULL;
CREATE INDEX ON records (collection, expires_ms) WHERE expires_ms IS NOT NULL;
CREATE INDEX ON records (collection, superseded_ms) WHERE superseded_ms IS NOT NULL;
-- Every search of this index reads all that is pending.
CREATE INDEX ON records USING gin (equals) WITH (gin_pending_list_limit = 256);

-- A large space also has an HNSW index, `graph_NUMBER`.
CREATE TABLE vectors (
    place int8 NOT NULL,
    space int4 NOT NULL,
    chunk int4 NOT NULL,
    chunks int4 NOT NULL,  -- how many the record has
    chunk_start int4,
    chunk_end int4,
    embedding vector NOT NULL,
    PRIMARY KEY (space, place, chunk)
);
ALTER TABLE vectors ALTER embedding SET STORAGE MAIN;

-- BM25 reads only the index, if vacuum has marked the table's pages. So that runs early.
CREATE TABLE postings (
    term int8 NOT NULL,
    place int8 NOT NULL,
    collection int4 NOT NULL,
    frequency float4 NOT NULL,
    words float4 NOT NULL,
    PRIMARY KEY (collection, term, place) INCLUDE (frequency, words)
) WITH (autovacuum_vacuum_insert_scale_factor = 0.02, autovacuum_vacuum_scale_factor = 0.02);

-- Statistics are sums over slots. Each writer has a slot to itself, so none waits for another's row.
CREATE TABLE term_counts (
    term int8 NOT NULL,
    records int8 NOT NULL,
    collection int4 NOT NULL,
    slot int4 NOT NULL,
    PRIMARY KEY (collection, term, slot)
) WITH (fillfactor = 80);

CREATE TABLE totals (
    owner int4 NOT NULL,  -- a collection, whose records are counted; or a space, whose vectors are
    slot int4 NOT NULL,
    count int8 NOT NULL DEFAULT 0,
    words int8 NOT NULL DEFAULT 0,
    vector_sum float8[],  -- of the vectors at unit length
    PRIMARY KEY (owner, slot)
) WITH (fillfactor = 50);
ALTER TABLE totals ALTER vector_sum SET STORAGE MAIN;

-- The first slot that no other transaction has, or has changed since this one began. Owners share
-- 32 rows of locks, as the server's table of locks is small.
CREATE FUNCTION take_slot(whose int4) RETURNS int4 LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
DECLARE
    free int4 := 0;
BEGIN
    LOOP
        IF pg_try_advisory_xact_lock(hashint8('totals'::regclass::oid::int8 * 32 + whose % 32), free) THEN
            BEGIN
                INSERT INTO totals (owner, slot) VALUES (whose, free) ON CONFLICT DO NOTHING;
                RETURN free;
            EXCEPTION WHEN serialization_failure THEN
                NULL;
            END;
        END IF;
        free := free + 1;
    END LOOP;
END $$;

-- A session keeps the plans of its first call, when the tables may have been empty. So scans are off.
CREATE FUNCTION index_records() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
SET enable_seqscan = off SET jit = off AS $$
DECLARE
    sign int4 := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
    batch record;
    own int4;
BEGIN
    FOR batch IN SELECT collection, count(*), sum(words) AS words FROM changed GROUP BY collection LOOP
        own := take_slot(batch.collection);
        UPDATE totals SET count = count + sign * batch.count, words = words + sign * batch.words
        WHERE owner = batch.collection AND slot = own;
        INSERT INTO term_counts AS known
        SELECT term, sign * count(*), batch.collection, own FROM changed, unnest(terms) AS term
        WHERE collection = batch.collection GROUP BY term
        ON CONFLICT (collection, term, slot) DO UPDATE SET records = known.records + excluded.records;
    END LOOP;
    IF TG_OP = 'INSERT' THEN
        INSERT INTO postings SELECT term, place, collection, frequency, words
        FROM changed, unnest(terms, frequencies) AS each (term, frequency) ORDER BY term, place;
    ELSE
        FOR batch IN SELECT collection, place, terms FROM changed LOOP
            DELETE FROM postings WHERE collection = batch.collection AND term = ANY (batch.terms) AND place = batch.place;
        END LOOP;
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION count_vectors() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT
SET enable_seqscan = off SET jit = off AS $$
DECLARE
    sign int4 := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
    batch record;
    own int4;
BEGIN
    FOR batch IN SELECT space, count(*), sum(l2_normalize(embedding))::float4[] AS sum FROM changed GROUP BY space LOOP
        own := take_slot(batch.space);
        UPDATE totals SET count = count + sign * batch.count, vector_sum = ARRAY (
            SELECT coalesce(known, 0) + sign * more FROM unnest(vector_sum, batch.sum) AS each (known, more))
        WHERE owner = batch.space AND slot = own;
    END LOOP;
    RETURN NULL;
END $$;

CREATE TRIGGER added AFTER INSERT ON records REFERENCING NEW TABLE AS changed EXECUTE FUNCTION index_records();
CREATE TRIGGER removed AFTER DELETE ON records REFERENCING OLD TABLE AS changed EXECUTE FUNCTION index_records();
CREATE TRIGGER added AFTER INSERT ON vectors REFERENCING NEW TABLE AS changed EXECUTE FUNCTION count_vectors();
CREATE TRIGGER removed AFTER DELETE ON vectors REFERENCING OLD TABLE AS changed EXECUTE FUNCTION count_vectors();
