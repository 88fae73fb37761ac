// Where did a fact come from?
// The first sources of every derived or merged memory, or of the one with this `id`, or of those `containing` a text.
WITH {namespace: null, user: null, id: null, containing: null} AS p
MATCH (m:Memory) WHERE m.sources IS NOT NULL AND m.id = coalesce(p.id, m.id)
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
  AND toLower(m.text) CONTAINS toLower(coalesce(p.containing, ''))
MATCH (m)-[:DERIVED_FROM|MERGED_FROM*1..8]->(first:Memory) WHERE first.sources IS NULL
WITH DISTINCT m, first
RETURN left(m.text, 200) AS text, coalesce(m.made_by, 'merge') AS made_by, left(first.text, 200) AS source,
  coalesce(first.speaker, first.author) AS said_by, first.thread AS thread, first.at AS said_at,
  m.id AS id, first.id AS source_id
ORDER BY m.recorded_at DESC, said_at, first.recorded_at
LIMIT 100
