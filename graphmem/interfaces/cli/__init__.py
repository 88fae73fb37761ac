"""The `graphmem` command."""

import logging
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from graphmem.errors import GraphMemError
from graphmem.interfaces.cli import (
    access,
    agents,
    chat,
    collections,
    demo,
    documents,
    export,
    importing,
    llm,
    media,
    memories,
    report,
    server,
    viewing,
)
from graphmem.interfaces.cli.options import with_common_options
from graphmem.interfaces.cli.output import exit_code

app = typer.Typer(
    help="Long-term memory for AI agents, on Neo4j. Start with `graphmem demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _add(panel: str | None, *commands: Callable[..., None], scoped: bool = True, to: typer.Typer = app) -> None:
    for command in commands:
        to.command(command.__name__.rstrip("_"), rich_help_panel=panel)(with_common_options(command, scoped=scoped))


_media = typer.Typer(help="Pictures, sound and video.", no_args_is_help=True)
_add(None, *media.COMMANDS, to=_media)
_add(None, demo.demo, scoped=False)
_add("Memories", *memories.COMMANDS, collections.collections, importing.import_, export.export)
app.add_typer(documents.app, name="documents", rich_help_panel="Memories")
app.add_typer(_media, name="media", rich_help_panel="Memories")
_add("Agents", agents.mcp, chat.chat, access.token)
_add("Looking at it", viewing.browser, report.report, viewing.serve, scoped=False)
_add("The LLM", llm.enrich)
_add("The LLM", llm.limit, scoped=False)
_add("The store", *server.COMMANDS, scoped=False)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(version("graphmem"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def run() -> None:
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    try:
        app(prog_name="graphmem")
    except GraphMemError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(exit_code(error))
