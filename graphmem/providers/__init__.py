"""Models that graphmem calls: embedders and rerankers."""
