// Constraints and indexes. Every statement can be run twice, so an interrupted migration just starts again.

CREATE CONSTRAINT graphmem_space IF NOT EXISTS FOR (s:Space) REQUIRE s.key IS UNIQUE;
CREATE INDEX graphmem_space_owner IF NOT EXISTS FOR (s:Space) ON (s.owner);

CREATE CONSTRAINT graphmem_memory IF NOT EXISTS FOR (m:Memory) REQUIRE m.id IS UNIQUE;
CREATE INDEX graphmem_memory_order IF NOT EXISTS FOR (m:Memory) ON (m.space, m.recorded_at);
CREATE INDEX graphmem_memory_time IF NOT EXISTS FOR (m:Memory) ON (m.space, m.at);
CREATE INDEX graphmem_memory_kind IF NOT EXISTS FOR (m:Memory) ON (m.space, m.kind, m.recorded_at);
CREATE INDEX graphmem_memory_digest IF NOT EXISTS FOR (m:Memory) ON (m.digest);
CREATE INDEX graphmem_memory_key IF NOT EXISTS FOR (m:Memory) ON (m.space, m.key);
CREATE INDEX graphmem_memory_defines IF NOT EXISTS FOR (m:Memory) ON (m.space, m.defines);
CREATE INDEX graphmem_memory_external_id IF NOT EXISTS FOR (m:Memory) ON (m.space, m.external_id);

CREATE INDEX graphmem_passage IF NOT EXISTS FOR (p:Passage) ON (p.id);
CREATE INDEX graphmem_passage_fresh IF NOT EXISTS FOR (p:Passage) ON (p.fresh_in);

// Terms are made in Python, so Lucene only has to split them.
CREATE FULLTEXT INDEX graphmem_terms IF NOT EXISTS FOR (p:Indexed) ON EACH [p.space, p.terms, p.cues]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};

CREATE CONSTRAINT graphmem_thread IF NOT EXISTS FOR (t:Thread) REQUIRE (t.space, t.id) IS UNIQUE;

CREATE CONSTRAINT graphmem_entity IF NOT EXISTS FOR (e:NamedEntity) REQUIRE (e.space, e.key) IS UNIQUE;
CREATE INDEX graphmem_entity_surname IF NOT EXISTS FOR (e:NamedEntity) ON (e.space, e.surname);

CREATE INDEX graphmem_job IF NOT EXISTS FOR (j:Job) ON (j.id);
CREATE INDEX graphmem_job_due IF NOT EXISTS FOR (j:Job) ON (j.due);
