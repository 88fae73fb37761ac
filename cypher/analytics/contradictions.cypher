// Which current memories disagree, with nothing to settle it?
WITH {namespace: null, user: null} AS p
MATCH (a:Memory {status: 'current'})-[r:CONTRADICTS]->(b:Memory {status: 'current'})
WHERE a.namespace = coalesce(p.namespace, a.namespace) AND (p.user IS NULL OR a.user = p.user)
RETURN left(a.text, 200) AS one, left(b.text, 200) AS other, r.reason AS reason, r.by AS found_by,
  r.recorded_at AS found_at, a.id AS one_id, b.id AS other_id
ORDER BY found_at DESC
LIMIT 100
