"""How the nodes of each label are found and told apart. Their other properties are carried whatever they are."""

from typing import Any, NamedTuple

from graphmem.store.database import Row

# Nodes that stand by themselves, with the text properties that identify one in its space.
KEYS: dict[str, tuple[str, ...]] = {
    "Memory": ("id",),
    "Thread": ("id",),
    "NamedEntity": ("key",),
    "Configuration": ("topic", "name"),
    "Collection": ("path",),
}
# Nodes that belong to one memory, with the relationship that ties them to it.
PARTS = {
    "MemoryVersion": "VERSION_OF",
    "Annotation": "ABOUT",
    "Passage": "HAS_PASSAGE",
    "Frame": "HAS_FRAME",
    "MediaFile": "HAS_FILE",
}
POINTING_AT_THEIR_MEMORY = ("MemoryVersion", "Annotation")
# Parts that point at other memories too, with what tells them apart among those of their own.
PART_KEYS = {"Annotation": "cause"}
# A space heads its part of an export, and its jobs end it.
FRAMING = ("Space", "Job")
# The store's count of LLM calls, and a second label of passages.
LEFT_OUT = ("LlmUsage", "Indexed")

# What follows the key in the `space` of a passage that plain searches do not look at.
SET_ASIDE = "set_aside"
# Worn by what a restore has added to a space, until all of that space is in.
RESTORING = "GraphMemRestoring"

# Properties that only make sense in one store, and that a restore works out again.
_LOCAL = {
    "Space": "key owner epoch revision clock size unindexed speakers changes changed namespace user agent group",
    "Job": "attempts lease client error due partial put_off slot held_by",
    "Memory": "digest",
    "Passage": "generation fresh_in",
    "MediaFile": "file",
    "Collection": "id generation",
}


class Node(NamedTuple):
    label: str
    properties: Row

    @property
    def address(self) -> list[str]:
        return [self.label, *(self.properties[key] for key in KEYS[self.label])]


class Whole(NamedTuple):
    """A node with its parts."""

    node: Node
    parts: list[Node]


class Relationship(NamedTuple):
    type: str
    start: list[str]  # a node's address
    end: list[str]
    properties: Row


class Pending(NamedTuple):
    """A job, and the memories that it is for."""

    properties: Row
    memories: list[str]


def portable(label: str, properties: Row) -> dict[str, Any]:
    local = {"space", *_LOCAL.get(label, "").split()}
    return {name: item for name, item in sorted(properties.items()) if name not in local}
