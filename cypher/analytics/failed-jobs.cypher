// Which jobs have failed, and why?
// `graphmem worker --retry --drain` runs them again.
WITH {namespace: null, user: null} AS p
MATCH (j:Job) WHERE j.due IS NULL
MATCH (s:Space {key: j.space}) WHERE s.namespace = coalesce(p.namespace, s.namespace) AND (p.user IS NULL OR s.user = p.user)
RETURN j.kind AS kind, CASE WHEN j.partial THEN 'partial' ELSE 'failed' END AS state, j.error AS error,
  count(*) AS jobs, sum(COUNT { (j)-[:FOR]->() }) AS memories
ORDER BY jobs DESC, kind
LIMIT 100
