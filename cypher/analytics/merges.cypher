// What was merged into what?
// `depth` is above 1 where a source was itself a merge. `id` picks one merge.
WITH {namespace: null, user: null, id: null} AS p
MATCH (merged:Memory)-[r:MERGED_FROM]->(first) WHERE NOT (merged)<-[:MERGED_FROM]-()
  AND merged.id = coalesce(p.id, merged.id) AND merged.namespace = coalesce(p.namespace, merged.namespace) AND (p.user IS NULL OR merged.user = p.user)
MATCH below = (first)-[:MERGED_FROM*0..]->(source)
RETURN left(merged.text, 200) AS text, left(source.text, 200) AS source_text, length(below) + 1 AS depth,
  r.by AS merged_by, merged.id AS id, source.id AS source_id
ORDER BY merged.recorded_at DESC, depth, source.at, source.recorded_at
LIMIT 100
