// Is the graph sound? No rows means yes.
// It reads every node and relationship, so it takes some seconds for each 100,000 memories.
WITH {namespace: null} AS p
MATCH (s:Space) WHERE s.namespace = coalesce(p.namespace, s.namespace)
WITH p, collect(s.key) AS spaces
CALL (p, spaces) {
  MATCH (m:Memory) WHERE p.namespace IS NULL OR m.namespace = p.namespace
  UNWIND [
    CASE WHEN NOT EXISTS { (:Space {key: m.space}) } THEN 'a memory has no space' END,
    CASE WHEN m.id IS NULL OR m.text IS NULL OR m.kind IS NULL OR m.at IS NULL OR m.recorded_at IS NULL
      OR m.status IS NULL THEN 'a memory lacks a required property' END,
    CASE WHEN m.status = 'current' AND NOT (m)-[:HAS_PASSAGE]->() THEN 'a current memory has no passage' END,
    CASE WHEN EXISTS { (m)-[:!HAS_PASSAGE]->(o) WHERE o.space <> m.space } THEN 'a relationship crosses spaces' END,
    CASE WHEN m.status = 'merged' AND NOT (m)<-[:MERGED_FROM]-() THEN 'a merged memory has no merge' END,
    CASE WHEN m.status = 'superseded' AND m.outdated_at IS NULL AND NOT (m)<-[:SUPERSEDES]-()
      THEN 'a superseded memory has no successor' END,
    CASE WHEN m.status = 'current' AND ((m)<-[:MERGED_FROM]-() OR (m.valid_until IS NULL AND (m)<-[:SUPERSEDES]-()))
      THEN 'a retired memory is still current' END,
    CASE WHEN any(id IN m.sources WHERE NOT EXISTS { (:Memory {id: id}) }) THEN 'a source is missing' END,
    CASE WHEN COUNT { (m)-[:NEXT]->() } > 1 OR COUNT { (m)<-[:NEXT]-() } > 1 THEN 'a thread forks' END,
    CASE WHEN size(coalesce(m.collections, [])) <> COUNT { (m)-[:IN_COLLECTION]->() }
      THEN 'a memory lists other collections than it is in' END
  ] AS problem
  WITH problem, m WHERE problem IS NOT NULL RETURN problem, m.id AS id
  UNION ALL
  MATCH (n:Passage|MemoryVersion|Annotation|Frame|MediaFile)
  WHERE NOT (n)-[:HAS_PASSAGE|VERSION_OF|ABOUT|HAS_FRAME|HAS_FILE]-()
    AND (p.namespace IS NULL OR any(key IN spaces WHERE n.space STARTS WITH key))
  RETURN 'a part has outlived its memory' AS problem, n.id AS id
  UNION ALL
  MATCH (e:NamedEntity) WHERE NOT (e)<-[:MENTIONS]-() AND (p.namespace IS NULL OR e.namespace = p.namespace)
  RETURN 'a name is mentioned by no memory' AS problem, e.key AS id
}
RETURN problem, count(*) AS total, collect(id)[..5] AS examples
ORDER BY total DESC, problem
