// The second vector index: pictures and key frames. Like the first, it fixes no dimensions.

CYPHER 25
CREATE VECTOR INDEX graphmem_frames IF NOT EXISTS FOR (f:Frame) ON f.embedding WITH [f.space, f.model]
OPTIONS {indexConfig: {`vector.quantization.type`: 'scalar'}};
