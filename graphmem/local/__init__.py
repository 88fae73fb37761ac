"""Fetch, start and stop the private Neo4j."""
