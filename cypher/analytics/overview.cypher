// What does each space hold?
WITH {namespace: null, user: null} AS p
MATCH (m:Memory) WHERE m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
RETURN m.namespace AS namespace, m.user AS user, m.agent AS agent, m.group AS `group`, m.kind AS kind,
  count(CASE m.status WHEN 'current' THEN 1 END) AS current, count(*) AS total
ORDER BY total DESC, kind
LIMIT 100
