-- Format 1: what only a shard has. postgres_fdw sends no DDL, so a row here stands for an HNSW index.

CREATE TABLE graphs (
    space int4 PRIMARY KEY,
    dimensions int4 NOT NULL
);

CREATE FUNCTION keep_graph() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        EXECUTE format(
            'CREATE INDEX IF NOT EXISTS graph_%s ON vectors
             USING hnsw ((l2_normalize(embedding)::halfvec(%s)) halfvec_ip_ops) WHERE space = %1$s',
            NEW.space, NEW.dimensions);
    ELSE
        EXECUTE format('DROP INDEX IF EXISTS graph_%s', OLD.space);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER changed AFTER INSERT OR DELETE ON graphs FOR EACH ROW EXECUTE FUNCTION keep_graph();
