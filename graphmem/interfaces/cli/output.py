"""Records as lines for a terminal, or as JSON."""

import contextlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator

import pydantic_core
import typer

from graphmem.errors import GraphMemError, InvalidInput
from graphmem.model.records import Deleted, Hit, Memory

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LINE_CHARACTERS = 300
_DETAILS = (
    "title",
    "tags",
    "collections",
    "uri",
    "key",
    "metadata",
    "thread",
    "valid_until",
    "expires",
    "sources",
    "masked",
)


def show(as_json: bool, result: object, lines: Iterable[str]) -> None:
    typer.echo(pydantic_core.to_json(result, indent=2) if as_json else "\n".join(lines))


def dim(text: str) -> str:
    return typer.style(inert(text), dim=True)


def inert(text: str) -> str:
    """Stored text must not be able to drive the terminal."""
    return _CONTROL.sub(lambda found: repr(found.group())[1:-1], text.replace("\r\n", "\n"))


def brief(text: str) -> str:
    line = " ".join(text[: 4 * _LINE_CHARACTERS].split())
    return inert(line if len(line) <= _LINE_CHARACTERS else line[: _LINE_CHARACTERS - 1] + "…")


def _labelled(memory: Memory, text: str) -> str:
    label = memory.title or memory.speaker or memory.role
    status = "" if memory.status == "current" else f"[{memory.status}] "
    return status + brief(f"{label}: {text}" if label else text)


def memory_line(memory: Memory) -> str:
    return f"{dim(f'{memory.id}  {memory.at:%Y-%m-%d}')}  {_labelled(memory, memory.text)}"


def memory_lines(memory: Memory) -> Iterator[str]:
    yield dim(f"{memory.id}  {memory.kind}, {memory.status}, {memory.at:%Y-%m-%d %H:%M %z}, in {memory.scope}")
    yield from (dim(f"{name}: {value}") for name in _DETAILS if (value := getattr(memory, name)))
    yield inert(memory.text)


def hit_lines(hit: Hit) -> Iterator[str]:
    yield f"{typer.style(f'{hit.score:.2f}', bold=True)}  {_labelled(hit.memory, hit.passage)}"
    yield dim(f"      {hit.memory.id}  {hit.memory.at:%Y-%m-%d}  {hit.why}")
    if hit.place:
        yield dim(f"      {hit.place}  {hit.memory.uri or ''}".rstrip())
    yield from (f"      replaces: {brief(old.text)}" for old in hit.replaces)
    yield from (f"      conflicts with: {brief(other.text)}" for other in hit.conflicts)


def counted(count: int, one: str = "memory", many: str = "memories") -> str:
    return f"{count:,} {one if count == 1 else many}"


def deleted_lines(deleted: Deleted, dry_run: bool = False) -> Iterator[str]:
    yield f"{'Would delete' if dry_run else 'Deleted'} {counted(deleted.count)}."
    yield from (f"Current again: {memory_line(memory)}" for memory in deleted.restored)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def warn_of_masking(memory: Memory) -> None:
    warn(f"A credential was masked: {kind}." for kind in memory.masked)


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def exit_code(error: GraphMemError) -> int:
    return 2 if isinstance(error, InvalidInput) else 1
