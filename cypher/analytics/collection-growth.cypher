// How has each root collection grown, month by month?
// It reads the date and place of every filed memory, which takes about a second for 100,000.
WITH {namespace: null, user: null} AS p
MATCH (m:Memory) WHERE m.collections IS NOT NULL AND m.status <> 'merged'
  AND m.namespace = coalesce(p.namespace, m.namespace) AND (p.user IS NULL OR m.user = p.user)
WITH m.user AS user, split(m.collections[0], '.')[0] AS root, m.at.year AS year, m.at.month AS month, count(*) AS added
ORDER BY year, month
WITH user, root, collect({month: date({year: year, month: month}), added: added}) AS months
UNWIND range(0, size(months) - 1) AS i
RETURN user, root, months[i].month AS month, months[i].added AS added,
  reduce(sum = 0, earlier IN months[..i + 1] | sum + earlier.added) AS total
ORDER BY month DESC, total DESC
LIMIT 100
