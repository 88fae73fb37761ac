// What expires soon?
WITH {namespace: null, user: null, days: 30} AS p
WITH p, datetime() AS now
MATCH (m:Memory) WHERE now < m.expires <= now + duration({days: p.days}) AND m.status = 'current'
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
RETURN left(m.text, 200) AS text, m.expires AS expires, m.id AS id
ORDER BY expires
LIMIT 100
