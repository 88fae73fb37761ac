// Which memories are tied to no other, and name nothing?
WITH {namespace: null, user: null} AS p
MATCH (m:Memory) WHERE NOT (m)-[:SIMILAR_TO|MENTIONS]-() AND m.status = 'current'
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user) AND NOT (m)--(:Memory)
RETURN left(m.text, 200) AS text, m.kind AS kind, m.at AS at, m.id AS id
ORDER BY at, m.recorded_at
LIMIT 100
