// How many memories date from each month?
WITH {namespace: null, user: null} AS p
MATCH (m:Memory) WHERE m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user) AND m.status <> 'merged'
WITH m.at.year AS year, m.at.month AS month, count(*) AS memories, count(m.thread) AS in_threads
RETURN date({year: year, month: month}) AS month, memories, in_threads
ORDER BY month DESC
LIMIT 100
