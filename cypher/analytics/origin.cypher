// Where did a fact come from?
// The first sources of every derived or merged memory, or of the one with this `id`, or of those `containing` a text.
WITH {namespace: null, user: null, id: null, containing: null} AS p
MATCH (m:Memory) WHERE m.sources IS NOT NULL AND m.id = coalesce(p.id, m.id)
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
  AND toLower(m.text) CONTAINS toLower(coalesce(p.containing, ''))
MATCH (m)-[:DERIVED_FROM|MERGED_FROM*1..8]->(source:Memory) WHERE source.sources IS NULL
WITH DISTINCT m, source
RETURN left(m.text, 200) AS text, coalesce(m.made_by, 'merge') AS made_by, left(source.text, 200) AS source,
  coalesce(source.speaker, source.author) AS said_by, source.thread AS thread, source.at AS said_at,
  m.id AS id, source.id AS source_id
ORDER BY m.recorded_at DESC, said_at, source.recorded_at
LIMIT 100
