// Who and what is mentioned most?
// Aliases count towards their main name.
WITH {namespace: null, user: null} AS p
MATCH (e:NamedEntity) WHERE e.namespace = coalesce(p.namespace, e.namespace) AND (p.user IS NULL OR e.user = p.user)
WITH coalesce([(e)-[:ALIAS_OF]->(main) | main][0], e) AS main, COUNT { (e)<-[:MENTIONS]-() } AS own
RETURN main.user AS user, main.name AS name, main.type AS type, sum(own) AS mentions
ORDER BY mentions DESC, name
LIMIT 100
