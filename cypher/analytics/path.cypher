// How are two memories connected?
// The shortest path of up to 8 steps. `start` and `end` are each an id or a piece of a text; by default, the latest
// memory and the first of its space. With `similar: false`, mere likeness is no step.
WITH {namespace: null, user: null, start: null, end: null, similar: true} AS p
MATCH (a:Memory) WHERE a.namespace = coalesce(p.namespace, a.namespace) AND (p.user IS NULL OR a.user = p.user)
  AND (p.start IS NULL OR a.id = p.start OR a.text CONTAINS p.start)
WITH p, a ORDER BY a.recorded_at DESC LIMIT 1
MATCH (b:Memory {space: a.space}) WHERE b <> a AND (p.end IS NULL OR b.id = p.end OR b.text CONTAINS p.end)
WITH p, a, b ORDER BY b.recorded_at LIMIT 1
MATCH path = shortestPath((a)-[*..8]-(b))
WHERE all(n IN nodes(path) WHERE n:Memory OR n:NamedEntity)
  AND all(r IN relationships(path) WHERE p.similar OR NOT r:SIMILAR_TO)
UNWIND range(0, length(path)) AS step
WITH step, nodes(path)[step] AS n, CASE WHEN step > 0 THEN relationships(path)[step - 1] END AS r
RETURN step, type(r) AS reached_by, left(coalesce(n.text, n.name), 200) AS text, n.id AS id
ORDER BY step
