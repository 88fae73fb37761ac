// What was true on a given day, and is no longer?
// `day` is a date such as '2026-03-01'; by default, a year ago.
WITH {namespace: null, user: null, day: null} AS p
WITH p, coalesce(datetime(p.day), datetime() - duration({years: 1})) AS day
MATCH (m:Memory {status: 'superseded'}) WHERE m.at <= day < m.valid_until
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
RETURN left(m.text, 200) AS was_true, m.valid_until AS until,
  left([(m)<-[:SUPERSEDES]-(next) | next.text][0], 200) AS became, m.id AS id
ORDER BY until
LIMIT 100
