"""Neo4j Browser, served by us with graphmem's style, guide and queries, for any Neo4j."""
