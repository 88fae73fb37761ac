"""Benchmarks. Each takes the path of public data, none of which is kept in the repository."""
