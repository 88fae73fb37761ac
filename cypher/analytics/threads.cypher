// Which conversations are the longest?
WITH {namespace: null, user: null} AS p
MATCH (t:Thread) WHERE t.namespace = coalesce(p.namespace, t.namespace) AND (p.user IS NULL OR t.user = p.user)
RETURN t.user AS user, t.agent AS agent, t.id AS thread, t.title AS title, COUNT { (t)<-[:IN_THREAD]-() } AS messages
ORDER BY messages DESC, thread
LIMIT 100
