"""A ready-made question about the graph, and what waits for a person's review."""

from typing import Any

from graphmem.model.records import Memory, Record


class Report(Record):
    name: str
    question: str
    notes: str
    parameters: dict[str, Any]  # with their defaults
    query: str


class Disagreement(Record):
    earlier: Memory
    later: Memory
    reason: str | None


class Merge(Record):
    memory: Memory
    sources: list[Memory]
    by: str
