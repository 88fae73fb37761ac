// The second vector index: pictures and key frames.

CREATE VECTOR INDEX graphmem_frames IF NOT EXISTS FOR (f:Frame) ON f.embedding;
