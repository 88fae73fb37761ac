"""Models that graphmem calls: embedders, rerankers and the LLM."""
