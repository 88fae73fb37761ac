"""`graphmem collections`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

import typer
from typer import Argument, Option

from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common
from graphmem.model.collections import Collection


def collections(
    common: Common,
    path: Annotated[str | None, Argument(help="Show only this collection and those below it.")] = None,
    depth: Annotated[int | None, Option(min=1, help="How many levels to show.", show_default=False)] = None,
    organize: Annotated[bool, Option("--organize", help="Reorganise first.")] = False,
) -> None:
    """Show the tree of collections, with their sizes and descriptions."""
    with common.open_without_model() as mem:
        if organize:
            with output.progress("Organising"):
                mem.collections.organize()
        roots = _cut([mem.collections.get(path)] if path is not None else mem.collections.tree(), depth)
        lines = []
        for root in roots:
            lines += [_line(root, root.path if root.scope == mem.space else f"{root.path} ({root.scope})")]
            lines += _branches(root.children, "")
        output.show(common.as_json, roots, lines or [common.nothing("collections", mem)])


def _cut(level: Sequence[Collection], depth: int | None) -> list[Collection]:
    if depth is None:
        return list(level)
    return [each.model_copy(update={"children": _cut(each.children, depth - 1)}) for each in level if depth]


def _line(collection: Collection, label: str) -> str:
    description = output.dim(output.brief(collection.description)) if collection.description else ""
    return f"{typer.style(output.brief(label), bold=True)} ({collection.size:,})  {description}".rstrip()


def _branches(level: Sequence[Collection], indent: str) -> Iterator[str]:
    for collection in level:
        fork, below = ("└─ ", "   ") if collection is level[-1] else ("├─ ", "│  ")
        yield indent + fork + _line(collection, collection.name)
        yield from _branches(collection.children, indent + below)
