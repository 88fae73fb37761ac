// From an original, even a deleted one, to its shared copies.
CREATE INDEX graphmem_memory_shared_from IF NOT EXISTS FOR (m:Memory) ON (m.shared_from);
