// How did a fact evolve?
// Each step of every fact that was corrected, or of the one with this `id`, or of those `containing` a text.
WITH {namespace: null, user: null, id: null, containing: null} AS p
MATCH (latest:Memory)-[:SUPERSEDES]->() WHERE NOT (latest)<-[:SUPERSEDES]-()
  AND latest.namespace = coalesce(p.namespace, latest.namespace) AND (p.user IS NULL OR latest.user = p.user)
WITH DISTINCT p, latest
WITH p, latest, COLLECT { MATCH (latest)-[:SUPERSEDES*0..]->(step) RETURN DISTINCT step } AS steps
WHERE any(step IN steps WHERE step.id = coalesce(p.id, step.id)
  AND toLower(step.text) CONTAINS toLower(coalesce(p.containing, '')))
UNWIND steps AS step
RETURN latest.id AS fact, step.at AS true_from, step.valid_until AS true_until, left(step.text, 200) AS text,
  step.status AS status, step.id AS id
ORDER BY latest.at DESC, fact, true_from
LIMIT 100
