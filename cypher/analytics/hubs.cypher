// Which memories have the most relations?
// Likeness and the order of messages don't count.
WITH {namespace: null, user: null} AS p
MATCH (m:Memory)-[:EXTENDS|DEFINES|SUPPORTS|CONTRADICTS|CAUSES|DEPENDS_ON|EXEMPLIFIES|PART_OF|REFERENCES]-(:Memory)
WHERE m.status = 'current' AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
WITH m, count(*) AS relations
RETURN left(m.text, 200) AS text, relations, m.id AS id
ORDER BY relations DESC, m.recorded_at
LIMIT 100
