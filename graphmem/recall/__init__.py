"""Search: query, candidates, walk, rank, reconcile, context."""
