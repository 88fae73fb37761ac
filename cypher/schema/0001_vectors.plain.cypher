// For older servers, where search filters after the index and widens until it has enough.

CREATE VECTOR INDEX graphmem_vectors IF NOT EXISTS FOR (p:Indexed) ON p.embedding;
