"""For bulk loads into PostgreSQL, which builds an index far faster than it grows one. Run both in one session."""

DROP_INDEXES = """
CREATE TEMP TABLE dropped AS SELECT indexname, indexdef FROM pg_indexes
WHERE schemaname = 'public' AND indexdef NOT LIKE 'CREATE UNIQUE%';
DO $$ DECLARE name text; BEGIN
    FOR name IN SELECT indexname FROM dropped LOOP EXECUTE format('DROP INDEX %I', name); END LOOP;
END $$"""
REBUILD_INDEXES = """
SET maintenance_work_mem = '1GB';
SET max_parallel_maintenance_workers = 0;
DO $$ DECLARE statement text; BEGIN
    FOR statement IN SELECT indexdef FROM dropped LOOP EXECUTE statement; END LOOP;
END $$"""
# PostgreSQL would do this within a minute. Until then it may plan searches badly.
TIDY = "VACUUM ANALYZE"
