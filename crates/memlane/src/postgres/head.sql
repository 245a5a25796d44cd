-- Format 1: what every transaction reads first. A function keeps its plan, which a statement without a
-- name does not. In every format, its first column is the version.

CREATE FUNCTION head(wanted bytea) RETURNS TABLE (
    format int4, collection_number int4, shard_count int4, space_number int4, model_name bytea, length int4,
    has_graph bool,
    has_endings bool  -- whether any record may be superseded or expire
) LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_sort = off AS $$
BEGIN
    RETURN QUERY SELECT version, own.number, shards, space, model, dimensions,
        has_graphs_on_shards
            OR shards = 0 AND (SELECT indisvalid FROM pg_index WHERE indexrelid = to_regclass('graph_' || space)),
        shards > 0
            OR (SELECT true FROM records WHERE collection = own.number AND expires_ms IS NOT NULL
                ORDER BY expires_ms LIMIT 1)
            OR (SELECT true FROM records WHERE collection = own.number AND superseded_ms IS NOT NULL
                ORDER BY superseded_ms LIMIT 1)
    FROM memlane_format LEFT JOIN collections AS own ON name = wanted LEFT JOIN spaces ON spaces.number = space;
END $$;
