// Which topics do memories bridge?
// Pairs of collections under different roots that share members, each with one of those.
WITH {namespace: null, user: null} AS p
MATCH (m:Memory) WHERE size(m.collections) > 1 AND m.status = 'current'
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
UNWIND m.collections AS one
UNWIND m.collections AS other
WITH m, one, other WHERE one < other AND split(one, '.')[0] <> split(other, '.')[0]
RETURN m.user AS user, one, other, count(*) AS shared, left(min(m.text), 200) AS example
ORDER BY shared DESC, one, other
LIMIT 100
