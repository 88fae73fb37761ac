"""The `graphmem` command."""

import logging
import sys

import typer

from graphmem.errors import GraphMemError, InvalidInput
from graphmem.interfaces.cli import collections, demo, documents, export, importing, llm, media, memories, server
from graphmem.interfaces.cli.options import with_common_options

app = typer.Typer(
    help="Long-term memory for AI agents, on Neo4j. Start with `graphmem demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

app.command()(with_common_options(demo.demo, scoped=False))
for command in (*memories.COMMANDS, collections.collections):
    app.command(command.__name__.rstrip("_"), rich_help_panel="Memories")(with_common_options(command, scoped=True))
app.command(rich_help_panel="The LLM")(with_common_options(llm.enrich, scoped=True))
app.command(rich_help_panel="The LLM")(with_common_options(llm.limit, scoped=False))
app.add_typer(documents.app, name="documents", rich_help_panel="Memories")
for command in server.COMMANDS:
    app.command(rich_help_panel="The store")(with_common_options(command, scoped=False))
app.command(rich_help_panel="The store")(with_common_options(export.export, scoped=True))
media_app = typer.Typer(help="Pictures, sound and video.", no_args_is_help=True)
app.add_typer(media_app, name="media", rich_help_panel="Memories")
for command in media.COMMANDS:
    media_app.command()(with_common_options(command, scoped=True))
app.command("import", rich_help_panel="Memories")(with_common_options(importing.import_, scoped=True))


def run() -> None:
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    try:
        app(prog_name="graphmem")
    except GraphMemError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InvalidInput) else 1)
