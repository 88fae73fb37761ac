"""The commands that read and write memories."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import After, Common, Enrich, Id, MostHits, PageSize, Yes, given, text_or_input


def add(
    common: Common,
    details: dict[str, Any],
    text: Annotated[str, Argument(help="The text, or - to read standard input.")],
    thread: Annotated[str | None, Option(help="Append it to this thread.")] = None,
    external_id: Annotated[str | None, Option(help="Your own id, which makes the command safe to repeat.")] = None,
    enrich: Enrich = True,
) -> None:
    """Remember a text."""
    text = text_or_input(text)
    with common.open() as mem:
        memory = mem.add(text, **details, thread=thread, external_id=external_id, enrich=enrich)
        output.warn_of_masking(memory)
        output.show(common.as_json, memory, [output.memory_line(memory)])


def search(
    common: Common,
    filters: dict[str, Any],
    query: Annotated[str, Argument(help='A question or words. Put an exact phrase in "double quotes".')],
    limit: MostHits = 10,
    depth: Annotated[int | None, Option(help="How many steps to walk the graph; 2 unless given.")] = None,
    mode: Annotated[str | None, Option(help="hybrid, vector or keyword.")] = None,
    hint: Annotated[str | None, Option(help="Background for a vague query.")] = None,
    as_of: Annotated[str | None, Option(help="What was true then.")] = None,
    known_at: Annotated[str | None, Option(help="What the store knew then.")] = None,
    recency: Annotated[float | None, Option(help="From 0 to 1: how much to favour recent memories.")] = None,
    min_score: Annotated[float | None, Option(help="Leave out hits that score less.")] = None,
    history: Annotated[bool, Option("--history", help="Include what is no longer true.")] = False,
    rerank: Annotated[bool, Option("--rerank", help="Reorder the best hits with a cross-encoder.")] = False,
    deep: Annotated[bool, Option("--deep", help="Have the LLM plan several searches.")] = False,
    collections_only: Annotated[bool, Option("--collections-only", help="Look only in the best collections.")] = False,
) -> None:
    """Find memories by meaning, words and relations."""
    options = given(depth=depth, mode=mode, hint=hint, as_of=as_of, known_at=known_at, recency=recency)
    options |= given(min_score=min_score, history=history, rerank=rerank, deep=deep, collections_only=collections_only)
    with common.open(worker=False) as mem:
        hits = mem.search(query, limit=limit, **options, **filters)
        output.warn(hits.warnings)
        lines = [line for hit in hits for line in output.hit_lines(hit)]
        output.show(common.as_json, hits, lines or [common.nothing("hits", mem)])


def get(common: Common, id: Id) -> None:
    """Show one memory in full."""
    with common.open_without_model() as mem:
        memory = mem.get(id)
        output.show(common.as_json, memory, output.memory_lines(memory))


def list_(
    common: Common,
    filters: dict[str, Any],
    limit: PageSize = 100,
    after: After = None,
) -> None:
    """List memories in the order of adding."""
    with common.open_without_model() as mem:
        page = mem.list(limit=limit, after=after, **filters)
        lines = list(map(output.memory_line, page)) or [common.nothing("memories", mem)]
        if len(page) == limit and mem.list(limit=1, after=page[-1], **filters):
            lines.append(f"For more, add --after {page[-1].id}")
        output.show(common.as_json, page, lines)


def update(
    common: Common,
    details: dict[str, Any],
    id: Id,
    text: Annotated[str | None, Argument(help="The new text, or - to read standard input.")] = None,
) -> None:
    """Change a memory. Its id stays, and `history` keeps the old version."""
    details |= {} if text is None else {"text": text_or_input(text)}
    with common.open() as mem:
        memory = mem.update(id, **details)
        output.warn_of_masking(memory)
        output.show(common.as_json, memory, [output.memory_line(memory)])


def history(common: Common, id: Id) -> None:
    """Show a memory's versions, corrections and merges, oldest first."""
    with common.open_without_model() as mem:
        steps = mem.history(id)
        output.show(common.as_json, steps, map(output.memory_line, steps))


def delete(
    common: Common,
    id: Id,
    history: Annotated[bool, Option("--history", help="Also erase all that `history` shows.")] = False,
) -> None:
    """Erase a memory. What it had superseded is current again."""
    with common.open() as mem:
        deleted = mem.delete(id, history=history)
        output.show(common.as_json, deleted, output.deleted_lines(deleted))


def archive(common: Common, id: Id) -> None:
    """Take a memory out of the results, without losing it."""
    with common.open() as mem:
        memory = mem.archive(id)
        output.show(common.as_json, memory, [output.memory_line(memory)])


def restore(common: Common, id: Id) -> None:
    """Undo an archiving, an agent's delete, an expiry or a correction."""
    with common.open() as mem:
        memory = mem.restore(id)
        output.show(common.as_json, memory, [output.memory_line(memory)])


def clear(
    common: Common,
    filters: dict[str, Any],
    dry_run: Annotated[bool, Option("--dry-run", help="Only count them.")] = False,
    yes: Yes = False,
) -> None:
    """Erase all of a scope's memories, or those that match the filters."""
    with common.open() as mem:
        if not (dry_run or yes) and (count := mem.clear(dry_run=True, **filters).count):
            question = f"erase {output.counted(count)} of {mem.space}"
            if not sys.stdin.isatty():
                raise InvalidInput(f"This would {question}. Add --yes to do so.")
            typer.confirm(f"Really {question}?", abort=True, err=True)
        with output.progress("Erasing"):
            deleted = mem.clear(dry_run=dry_run, **filters)
        output.show(common.as_json, deleted, output.deleted_lines(deleted, dry_run))


COMMANDS: list[Callable[..., None]] = [add, search, get, list_, update, history, archive, restore, delete, clear]
