"""Bring in what people already have. Readers turn a source into entries, and `run` checks and then stores them."""
