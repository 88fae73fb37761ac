// For servers that can filter inside a vector index. It fixes no dimensions, so a change of model can keep it.

CYPHER 25
CREATE VECTOR INDEX graphmem_vectors IF NOT EXISTS FOR (p:Indexed) ON p.embedding WITH [p.space, p.at]
OPTIONS {indexConfig: {`vector.quantization.type`: 'scalar'}};
