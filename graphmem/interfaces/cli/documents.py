"""`graphmem documents`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphmem.client import GraphMem
from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import (
    After,
    At,
    Common,
    Enrich,
    Metadata,
    PageSize,
    Tags,
    Title,
    given,
    read_json,
    text_or_input,
    with_common_options,
)
from graphmem.model.documents import Document, Outcome
from graphmem.model.values import NOT_GIVEN

Stored = Annotated[str, Argument(help="A document's id, path or URL.")]
StoredOrAll = Annotated[str | None, Argument(help="A document's id, path or URL. Without one, all of them.")]

_BULKY = {"text", "landmarks"}


def add(
    common: Common,
    source: Annotated[str, Argument(help="A file, a folder, an http(s) URL, or - for Markdown on standard input.")],
    title: Title = None,
    tags: Tags = None,
    at: At = None,
    metadata: Metadata = None,
    encoding: Annotated[str | None, Option(help="Of a text file that is not UTF-8, such as cp1252.")] = None,
    enrich: Enrich = True,
) -> None:
    """Read a source. Adding it again refreshes it."""
    details = given(tags=tags, at=at, metadata=read_json(metadata, "--metadata"), enrich=enrich)
    is_folder = bool(source) and Path(source).expanduser().is_dir()
    if (is_folder and title) or (encoding and (is_folder or source == "-")):
        raise InvalidInput("--title is for one document, and --encoding for one file or URL.")
    with common.open() as mem:
        if is_folder:
            with output.progress("Reading") as progress:
                outcomes = mem.documents.add_folder(source, progress=progress, **details)
            _report(common, outcomes)
        else:
            with output.progress("Reading"):
                document = _add_one(mem, source, given(title=title, encoding=encoding) | details)
            output.warn_of_masking(document)
            output.show(common.as_json, document.model_dump(exclude=_BULKY), [_line(document)])


def _add_one(mem: GraphMem, source: str, details: dict[str, Any]) -> Document:
    if source == "-":
        return mem.documents.add_text(text_or_input(source), **details)
    return mem.documents.add(source, **details)


def list_(
    common: Common,
    tags: Tags = None,
    needs_update: Annotated[bool, Option("--needs-update", help="Only those that a check found changed.")] = False,
    limit: PageSize = 100,
    after: After = None,
) -> None:
    """List documents in the order of adding."""
    with common.open_without_model() as mem:
        listed = partial(mem.documents.list, tags=tags, needs_update=needs_update or None)
        page = listed(limit=limit, after=after)
        lines = list(map(_line, page)) or [common.nothing("documents", mem)]
        if len(page) == limit and listed(limit=1, after=page[-1]):
            lines.append(f"For more, add --after {page[-1].id}")
        output.show(common.as_json, [document.model_dump(exclude=_BULKY) for document in page], lines)


def get(
    common: Common,
    document: Stored,
    passages: Annotated[bool, Option("--passages", help="Show its passages, each with its place.")] = False,
) -> None:
    """Show a document's source, state and summary."""
    with common.open_without_model() as mem:
        if passages:
            excerpts = mem.documents.passages(document)
            lines = (f"{output.dim(str(excerpt.place))}  {output.brief(excerpt.text)}" for excerpt in excerpts)
            output.show(common.as_json, excerpts, lines)
        else:
            found = mem.documents.get(document)
            output.show(common.as_json, found, _details(found))


def check(common: Common, document: StoredOrAll = None) -> None:
    """See which sources have changed."""
    with common.open_without_model() as mem, output.progress("Checking") as progress:
        outcomes = mem.documents.check(NOT_GIVEN if document is None else document, progress=progress)
    _report(common, outcomes)


def refresh(common: Common, document: StoredOrAll = None) -> None:
    """Read changed sources again."""
    with common.open() as mem, output.progress("Refreshing") as progress:
        outcomes = mem.documents.refresh(NOT_GIVEN if document is None else document, progress=progress)
    _report(common, outcomes)


def delete(common: Common, document: Stored) -> None:
    """Erase a document, and leave its source alone."""
    with common.open() as mem:
        deleted = mem.documents.delete(document)
        output.show(common.as_json, deleted, output.deleted_lines(deleted))


def _line(document: Document) -> str:
    flags = "[needs update] " * document.needs_update + "[unreadable] " * bool(document.problem)
    name = output.brief(document.title or document.summary or "")
    return f"{output.dim(document.id)}  {flags}{name}  {output.dim(document.source or '')}"


def _details(document: Document) -> Iterator[str]:
    yield _line(document)
    fields = ("format", "checksum", "tags", "at", "updated_at", "checked_at", "problem")
    yield from (output.dim(f"{name}: {value}") for name in fields if (value := getattr(document, name)))
    yield output.inert(document.summary or "")


def _report(common: Common, outcomes: Sequence[Outcome]) -> None:
    lines = [
        output.inert(f"{outcome.state:<9} {outcome.source}{f': {outcome.reason}' if outcome.reason else ''}")
        for outcome in outcomes
        if outcome.state != "unchanged"
    ]
    counts = Counter(outcome.state for outcome in outcomes)
    total = ", ".join(f"{count:,} {state}" for state, count in counts.items()) or "No documents"
    output.show(common.as_json, outcomes, [*lines, f"{total}."])
    if counts["failed"] or counts["missing"]:
        raise typer.Exit(1)


app = typer.Typer(help="Add files, folders and URLs, and keep them up to date.", no_args_is_help=True)
_COMMANDS: list[Callable[..., None]] = [add, list_, get, check, refresh, delete]
for command in _COMMANDS:
    app.command(command.__name__.rstrip("_"))(with_common_options(command, scoped=True))
