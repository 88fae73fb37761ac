"""`graphmem import`."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer
from typer import Argument, Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common, given
from graphmem.model.imports import Imported, Notice, Stage
from graphmem.sdk.importing import is_backup

_PASSWORD = "GRAPHITI_NEO4J_PASSWORD"
_STAGES = {"checking": "Checking", "importing": "Importing", "linking": "Linking and filing"}
_FLAGS = {"columns": "--column", "day_first": "--day-first and --month-first"}
_SHOWN_SPACES = 10
_FILES, _GRAPH = "Reading files", "Reading a Graphiti graph"


def _option(panel: str, *names: str, help: str) -> Any:
    return Option(*names, help=help, rich_help_panel=panel, show_default=False)


def import_(
    common: Common,
    source: Annotated[str, Argument(help="A file, a zip, a folder, or the neo4j:// URI of a Graphiti graph.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be imported.")] = False,
    enrich: Annotated[
        bool | None, Option("--enrich/--no-enrich", help="Whether to spend LLM calls. Asks, if there is an LLM.")
    ] = None,
    adopt: Annotated[
        list[str] | None, Option(help="Take this owner's memories into your scope; '*' for all. Repeatable.")
    ] = None,
    wait: Annotated[bool, Option(help="Stay until all is linked and filed.")] = True,
    column: Annotated[list[str] | None, _option(_FILES, help="FIELD=NAME, such as text=Comment. Repeatable.")] = None,
    day_first: Annotated[
        bool | None, _option(_FILES, "--day-first/--month-first", help="How to read 01/02/2026.")
    ] = None,
    encoding: Annotated[str | None, _option(_FILES, help="If not UTF-8: cp1252, utf-16.")] = None,
    format: Annotated[str | None, _option(_FILES, help="json, csv, note, or lines for one memory a line.")] = None,
    username: Annotated[str | None, _option(_GRAPH, help=f"neo4j unless given. The password is ${_PASSWORD}.")] = None,
    database: Annotated[str | None, _option(_GRAPH, help="neo4j unless given.")] = None,
) -> None:
    """Bring in chats, mem0, MCP or Graphiti memories, JSON, CSV, notes, or graphmem's own export."""
    options = given(adopt=adopt, columns=_columns(column), day_first=day_first, encoding=encoding, format=format)
    options |= given(username=username, database=database, enrich=enrich)
    if is_backup(source):
        _restore(common, source, dry_run, wait, options)
        return
    if "://" in source:
        options |= given(password=_password())
    with common.open_without_model() if dry_run else common.open() as mem, contextlib.closing(_Bars()) as bars:
        options.setdefault("enrich", bars.ask)
        result = mem.import_from(source, dry_run=dry_run, wait=wait, progress=bars.show, **options)
    output.show(common.as_json, result, _lines(result, dry_run))


def _restore(common: Common, source: str, dry_run: bool, wait: bool, options: dict[str, Any]) -> None:
    needless = [name for name, item in (common.arguments | options).items() if (name, item) != ("enrich", False)]
    if extra := [_FLAGS.get(name, "--" + name.replace("_", "-")) for name in needless if name != "home"]:
        raise InvalidInput(
            f"{source} is graphmem's own export, which goes back as it is to the spaces that it came from. "
            f"Leave out {', '.join(extra)}."
        )
    with common.open() as mem, output.progress("Restoring") as advance:
        done = mem.admin.restore(source, dry_run=dry_run, progress=advance)
        waiting = mem.flush().waiting if wait and not dry_run else 0
    spaces = output.counted(len(done.spaces), "space", "spaces")
    files = f" and {output.counted(done.files, 'media file', 'media files')}" if done.files else ""
    lines = [
        f"{'Would restore' if dry_run else 'Restored'} {output.counted(done.memories)}{files} in {spaces}. "
        f"{done.kept:,} were there already."
    ]
    lines += _places([output.brief(str(space)) for space in done.spaces])
    if done.reembedded:
        lines.append(f"Passages with no vector from this store's embedder, which embeds them: {done.reembedded:,}.")
    if done.skipped:
        lines.append(f"Skipped {done.skipped:,} shared copies whose originals are not in the file.")
    if done.held_jobs:
        lines.append(f"{done.held_jobs:,} jobs would call an LLM, and wait for `graphmem worker --retry`.")
    if waiting:
        lines.append(f"Jobs: {waiting:,} waiting. See `graphmem status`.")
    output.show(common.as_json, done, lines)


def _places(spaces: list[str]) -> Iterator[str]:
    yield from (f"  {space}" for space in spaces[:_SHOWN_SPACES])
    if len(spaces) > _SHOWN_SPACES:
        yield f"  and {len(spaces) - _SHOWN_SPACES:,} more spaces, which --json lists"


def _columns(pairs: list[str] | None) -> dict[str, str] | None:
    if bad := [pair for pair in pairs or [] if "=" not in pair]:
        raise InvalidInput(f"--column takes FIELD=NAME, such as text={bad[0]}.")
    return dict(pair.split("=", 1) for pair in pairs) if pairs else None


def _password() -> str | None:
    if _PASSWORD in os.environ or not sys.stdin.isatty():
        return os.environ.get(_PASSWORD)
    return typer.prompt("Password of that server", "", hide_input=True, show_default=False, err=True) or None


class _Bars:
    """One progress bar at a time, and none while a question is open."""

    def __init__(self) -> None:
        self._open = contextlib.ExitStack()
        self._bars: dict[Stage, Callable[[int, int], None]] = {}

    def show(self, stage: Stage, done: int, total: int) -> None:
        if stage not in self._bars:
            self.close()
            self._bars = {stage: self._open.enter_context(output.progress(_STAGES[stage]))}
        self._bars[stage](done, total)

    def ask(self, plan: Imported) -> bool:
        self.close()
        question = f"Enriching {output.counted(plan.added + plan.updated)} takes up to {_calls(plan)}. Spend them?"
        return _is_interactive() and typer.confirm(question, err=True)

    def close(self) -> None:
        self._open.close()


def _is_interactive() -> bool:
    return sys.stdin.isatty()


def _calls(result: Imported) -> str:
    return output.counted(result.llm_calls, "LLM call", "LLM calls")


def _lines(result: Imported, dry_run: bool) -> Iterator[str]:
    counts = [f"{result.added:,} new", f"{result.updated:,} updated", f"{result.unchanged:,} already there"]
    counts += [output.counted(result.threads, "thread", "threads")] * bool(result.threads)
    counts += [output.counted(result.relations, "relation", "relations")] * bool(result.relations)
    read = output.counted(result.added + result.updated + result.unchanged)
    formats = f" ({', '.join(result.formats)})" if result.formats else ""
    yield f"{'Would import' if dry_run else 'Imported'} {read}{formats}: {', '.join(counts)}."
    yield from _places([f"{to.memories:,} in {output.brief(str(to.space))}" for to in result.spaces])
    yield from _notices("Skipped", result.skipped)
    yield from _notices("Note on", result.warnings)
    if result.llm_calls and dry_run:
        yield f"Enriching them would take up to {_calls(result)}."
    elif result.llm_calls and not result.enriched:
        yield f"No LLM call was made. `graphmem enrich --withheld` enriches them, in up to {_calls(result)}."
    if result.failed_jobs or result.waiting_jobs:
        yield f"Jobs: {result.waiting_jobs:,} waiting, {result.failed_jobs:,} failed. See `graphmem status`."


def _notices(label: str, notices: list[Notice]) -> Iterator[str]:
    for notice in notices:
        yield f"{label} {notice.count:,}: {output.brief(notice.reason)}."
        yield from (output.dim(f"  {output.brief(example)}") for example in notice.examples[:3])
