// Which memories do searches return most often?
WITH {namespace: null, user: null} AS p
MATCH (m:Memory) WHERE m.recalls > 0 AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
RETURN left(m.text, 200) AS text, m.recalls AS recalls, m.used_at AS last_used, m.id AS id
ORDER BY recalls DESC, last_used DESC
LIMIT 100
