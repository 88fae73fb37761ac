"""Collections as callers meet them, and their paths."""

import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, Field

from graphmem.model import limits
from graphmem.model.display import table
from graphmem.model.records import Record
from graphmem.model.scope import Space
from graphmem.model.values import Input, Line, Name, Names

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Collection(Record):
    """`size` counts the current memories in it and below it, each once."""

    path: str
    name: str
    description: str | None
    query_helper: str | None
    size: int
    children: "list[Collection]"
    scope: Space

    def _repr_html_(self) -> str:
        return Roots([self])._repr_html_()


class Roots(list[Collection]):
    def _repr_html_(self) -> str:
        def rows(collections: list[Collection], depth: int) -> Iterator[tuple[object, ...]]:
            for each in collections:
                yield "    " * depth + each.name, each.size, each.description
                yield from rows(each.children, depth + 1)

        return table(["collection", "size", "description"], list(rows(self, 0)))


def valid_path(path: str) -> str:
    names = [name.strip() for name in path.split(".")]
    if not all(names) or _CONTROL.search(path):
        raise ValueError("must be names joined by dots, such as work.programming.python")
    if len(names) > limits.COLLECTION_DEPTH:
        raise ValueError(f"is more than {limits.COLLECTION_DEPTH} deep")
    if max(map(len, names)) > limits.COLLECTION_NAME_CHARACTERS:
        raise ValueError(f"has a name of more than {limits.COLLECTION_NAME_CHARACTERS} characters")
    return ".".join(names)


def _one_name(path: str) -> str:
    if "." in path:
        raise ValueError("must hold no dot; use move to give a collection another parent")
    return path


def lies_in(path: str, ancestor: str) -> bool:
    """Whether it is that collection, or one below it."""
    return path == ancestor or path.startswith(ancestor + ".")


def prefixes(path: str) -> list[str]:
    """The paths from its root down to itself."""
    names = path.split(".")
    return [".".join(names[: depth + 1]) for depth in range(len(names))]


CollectionPath = Annotated[Name, AfterValidator(valid_path)]
CollectionPaths = Annotated[Names, AfterValidator(lambda paths: list(dict.fromkeys(map(valid_path, paths))))]


class CollectionArgs(Input):
    path: CollectionPath
    name: Annotated[CollectionPath, AfterValidator(_one_name)] | None = None
    parent: CollectionPath | None = None
    description: Line | None = None
    query_helper: Line | None = None


class MergeArgs(Input):
    paths: CollectionPaths
    into: CollectionPath


class Guide(Input):
    """What an LLM is told when it chooses a memory's category."""

    persona: Line | None = None
    priorities: Annotated[Names, Field(max_length=limits.PRIORITIES)] = []  # noqa: RUF012
