// What is in the tree of collections?
// `filed` counts a collection's own members, of any status, and `filed_below` adds those of its subtree.
WITH {namespace: null, user: null} AS p
MATCH (c:Collection) WHERE c.namespace = coalesce(p.namespace, c.namespace) AND (p.user IS NULL OR c.user = p.user)
RETURN c.user AS user, c.path AS path, COUNT { (c)<-[:IN_COLLECTION]-() } AS filed,
  COUNT { MATCH (c)<-[:CHILD_OF*0..]-()<-[:IN_COLLECTION]-(m) RETURN DISTINCT m } AS filed_below,
  c.description AS description
ORDER BY c.space, path
LIMIT 100
