// Run while the startup cache is recorded, so that it holds the classes which plan and run queries like ours.
// Only the kinds of clause, function and index matter. The script runs twice on one store.
CREATE CONSTRAINT note_id IF NOT EXISTS FOR (n:Note) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT name_key IF NOT EXISTS FOR (n:Name) REQUIRE (n.space, n.key) IS UNIQUE;
CREATE INDEX note_time IF NOT EXISTS FOR (n:Note) ON (n.space, n.at);
CREATE FULLTEXT INDEX note_text IF NOT EXISTS FOR (n:Note) ON EACH [n.text, n.space]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}};
CREATE VECTOR INDEX note_vector IF NOT EXISTS FOR (n:Note) ON n.vector WITH [n.space, n.at]
OPTIONS {indexConfig: {`vector.dimensions`: 4, `vector.quantization.type`: 'scalar'}};
CALL db.awaitIndexes(300);
CALL dbms.components() YIELD name, versions, edition RETURN name, versions[0] AS version, edition;
SHOW INDEXES YIELD name, state, options WHERE name STARTS WITH 'note' RETURN collect([name, state]) AS indexes;
SHOW CONSTRAINTS YIELD name RETURN count(*) AS constraints;

UNWIND $rows AS row
MERGE (n:Note {id: row.id})
ON CREATE SET n.at = datetime(), n.tags = ['a', 'b'], n.uses = 0
ON MATCH SET n.uses = n.uses + 1
SET n += {text: row.text, space: 's'}, n:$('Kind')
WITH n, row
CALL db.create.setNodeVectorProperty(n, 'vector', row.vector)
MERGE (name:Name {space: n.space, key: toLower(left(row.text, 4))})
MERGE (n)-[:MENTIONS]->(name)
FOREACH (_ IN CASE WHEN n.uses = 0 THEN [1] ELSE [] END |
  CREATE (:Task {id: randomUUID(), due: datetime() + duration({seconds: 1})})-[:ABOUT]->(n))
RETURN n {.id, .at, .tags} AS note;

MATCH (a:Note {id: $ids[0]}), (b:Note {id: $ids[1]})
MERGE (a)-[r:$('LINKS')]->(b) SET r.strength = 0.5 REMOVE a.gone RETURN type(r), properties(r);

CALL () {
  MATCH (n:Note)
  SEARCH n IN (VECTOR INDEX note_vector FOR $vector WHERE n.space IN ['s'] AND n.at <= datetime() LIMIT $limit)
  SCORE AS score
  RETURN n, score
  UNION ALL
  CALL db.index.fulltext.queryNodes('note_text', '+space:s^0 +text:(made "made up")', {limit: $limit})
  YIELD node AS n, score
  RETURN n, score
}
WITH n, max(score) AS score ORDER BY score DESC, n.id LIMIT $limit
OPTIONAL MATCH (n)-[r:LINKS|MENTIONS]-(other)
WHERE coalesce(r.strength, 1.0) > 0.1 AND NOT other:Task
RETURN n {.*, vector: null} AS note, score, vector.similarity.cosine(n.vector, $vector) AS cosine,
  collect(DISTINCT other.id) AS others, [(n)<-[:ABOUT]-(task) | task.id] AS tasks;

MATCH (n:Note) WHERE n.space IN ['s'] AND n.at > datetime('2000-01-01T00:00:00Z')
  AND (n.gone IS NULL OR any(tag IN n.tags WHERE tag = 'a')) AND all(key IN keys(n) WHERE n[key] IS NOT NULL)
  AND NOT EXISTS { (n)<-[:REPLACES]-(:Note) } AND n.text CONTAINS 'up'
CALL (n) { MATCH (n)-[:MENTIONS]->(name)<-[:MENTIONS]-(peer) WHERE peer <> n RETURN collect(peer.id)[..3] AS peers }
RETURN elementId(n), labels(n), peers, COUNT { (n)--() } AS degree, size([tag IN n.tags WHERE tag <> 'a' | tag]),
  COLLECT { MATCH (n)-[r]->(other) RETURN [type(r), startNode(r) = n, other.id] ORDER BY other.id LIMIT 3 } AS near
ORDER BY n.at DESC SKIP 1 LIMIT $limit;

UNWIND range(0, size($ids) - 1) AS place
MATCH path = (n:Note {id: $ids[place]})-[:LINKS*0..2]-(other)
RETURN DISTINCT other, length(path), reduce(total = 0.0, r IN relationships(path) | total + r.strength) AS weight;

MATCH (n:Note) RETURN count(n), sum(n.uses), min(n.at);
MATCH (task:Task) WHERE task.due IS NOT NULL WITH task ORDER BY task.due LIMIT 3 DETACH DELETE task RETURN count(*);
MATCH (n:Note {id: 'm9'}) DETACH DELETE n;
