"""The Neo4j driver and all Cypher."""
