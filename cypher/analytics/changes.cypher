// What changed this month?
// Everything that the store learned, corrected, edited or archived. `since` is another start, such as '2026-03-01'.
// It sorts all the changes since then, which takes about a second if there are 100,000.
WITH {namespace: null, user: null, since: null} AS p
WITH p, coalesce(datetime(p.since), datetime.truncate('month', datetime({timezone: 'UTC'}))) AS since
CALL (p, since) {
  MATCH (m:Memory) WHERE m.recorded_at >= since AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
  RETURN m.recorded_at AS time, 'added' AS change, m, null AS before
  UNION ALL
  MATCH (m:Memory)-[r:SUPERSEDES]->(old) WHERE r.recorded_at >= since AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
  RETURN r.recorded_at AS time, 'corrected' AS change, m, old.text AS before
  UNION ALL
  MATCH (old:MemoryVersion)-[:VERSION_OF]->(m) WHERE old.valid_until >= since AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
  RETURN old.valid_until AS time, 'edited' AS change, m, old.text AS before
  UNION ALL
  MATCH (m:Memory) WHERE m.archived_at >= since AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
  RETURN m.archived_at AS time, 'archived' AS change, m, null AS before
}
RETURN time, change, left(m.text, 200) AS text, left(before, 200) AS before, m.id AS id
ORDER BY change = 'added', time DESC
LIMIT 100
