"""What a scrub kept."""

from graphmem.model.records import Record


class Scrubbed(Record):
    nodes: int
    relationships: int
