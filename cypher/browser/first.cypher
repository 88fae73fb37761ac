// The latest memories, with their relations, their collections and the names that they share
MATCH (m:Memory) WITH m ORDER BY m.recorded_at DESC LIMIT 15
RETURN m, [path = (m)-[:!SIMILAR_TO]->(other:Memory|NamedEntity|Collection)
  WHERE NOT other:NamedEntity OR COUNT { (other)<-[:MENTIONS]-() } > 1 | path][..4] AS around
