// Which memories has no search ever returned?
// The oldest first. `days` leaves out those that were added since so many days ago.
WITH {namespace: null, user: null, days: 0} AS p
WITH p, datetime() - duration({days: p.days}) AS before
MATCH (m:Memory) WHERE m.recalls IS NULL AND m.status = 'current' AND m.recorded_at <= before
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
RETURN left(m.text, 200) AS text, m.recorded_at AS added, m.importance AS importance, m.id AS id
ORDER BY added
LIMIT 100
