// Which names turn up together?
// `name` picks the company of one. Without it, this pairs all names of every memory, which takes two seconds for 100,000.
WITH {namespace: null, user: null, name: null} AS p
MATCH (a:NamedEntity) WHERE a.name = coalesce(p.name, a.name) AND a.namespace = coalesce(p.namespace, a.namespace) AND (p.user IS NULL OR a.user = p.user)
MATCH (a)<-[:MENTIONS]-(m:Memory {status: 'current'})-[:MENTIONS]->(b) WHERE p.name IS NOT NULL OR a.key < b.key
RETURN a.user AS user, a.name AS one, b.name AS other, count(m) AS memories
ORDER BY memories DESC, one, other
LIMIT 100
