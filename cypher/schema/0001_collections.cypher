CREATE CONSTRAINT graphmem_collection IF NOT EXISTS FOR (c:Collection) REQUIRE c.id IS UNIQUE;
CREATE INDEX graphmem_collection_space IF NOT EXISTS FOR (c:Collection) ON (c.space);
CREATE INDEX graphmem_memory_category IF NOT EXISTS FOR (m:Memory) ON (m.space, m.category);
