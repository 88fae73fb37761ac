// Which relations are there, and who drew them?
// Likeness is left out, since nearly every memory has eight of those.
// Users name relations of their own, so it looks at every relationship: over a second for 100,000 memories.
WITH {namespace: null, user: null} AS p
MATCH (m:Memory)-[r:!SIMILAR_TO&!NEXT&!HAS_PASSAGE&!IN_COLLECTION&!IN_THREAD&!MENTIONS]->(:Memory)
WHERE m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
RETURN type(r) AS relation, r.by AS drawn_by, count(*) AS total, round(avg(r.strength), 2) AS mean_strength
ORDER BY total DESC, relation
LIMIT 100
