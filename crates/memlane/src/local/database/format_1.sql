-- Shows the tables of format 1 as those of schema.sql, to one connection and without a write.
-- The migration copies from these views, and a store that cannot be written is read through them.

CREATE TEMP VIEW collections AS
SELECT 1 AS number, 'default' AS name, model, dimensions, seq, token, 0 AS unswept
FROM main.store, (SELECT * FROM main.commits ORDER BY seq DESC LIMIT 1)
WHERE model IS NOT NULL;

CREATE TEMP VIEW collection_commits AS
SELECT number AS collection, commits.seq, commits.token FROM temp.collections, main.commits;

CREATE TEMP VIEW entries AS
SELECT seq AS place, 1 AS collection, seq, id, role, tool, session_id, agent_id, timestamp_ms,
    coalesce(turn_ms, -9223372036854775808) AS turn_ms, importance,
    NULL AS expires_ms, NULL AS supersedes, NULL AS superseded_ms,
    metadata, content, chunks, vector_count, vectors
FROM main.records;

CREATE TEMP VIEW deletions AS
SELECT 1 AS collection, seq, id, NULL AS turn_ms, NULL AS place FROM main.forgotten;

CREATE TEMP VIEW next_vectors AS
SELECT 1 AS collection, model, seq, chunks, vector_count, vectors FROM main.new_vectors;
