"""The commands for pictures, sound and video."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from graphmem.client import GraphMem
from graphmem.errors import InvalidInput, NotFound
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common, Enrich, Id, Metadata, MostHits, Tags, Title, given, read_json

_PATIENCE_SECONDS = 24 * 3600


def add(
    common: Common,
    files: Annotated[list[Path], Argument(help="Pictures, sound or video.")],
    text: Annotated[str | None, Option(help="A caption; by default, the file's name.")] = None,
    title: Title = None,
    tags: Tags = None,
    metadata: Metadata = None,
    at: Annotated[str | None, Option(help="When it was made; by default, what the camera says, or now.")] = None,
    enrich: Enrich = True,
    wait: Annotated[bool, Option(help="Wait until the models have gone over them.")] = True,
) -> None:
    """Keep files. One that can't be read is reported, and the rest go on."""
    details = given(title=title, tags=tags, metadata=read_json(metadata, "--metadata"), at=at, enrich=enrich)
    added, code = [], 0
    with common.open(worker=wait) as mem:
        for file in files:
            try:
                added.append(mem.media.add(file, text, **details))
            except (InvalidInput, NotFound) as error:
                output.warn([str(error)])
                code = max(code, output.exit_code(error))
        output.show(common.as_json, added, map(output.memory_line, added))
        if wait and added:
            _finish(mem)
    raise Exit(code)


def _finish(mem: GraphMem) -> None:
    with output.progress("Looking and listening"):
        left = mem.flush(_PATIENCE_SECONDS)
    if left.failed or left.waiting:
        output.warn(
            [f"The files are kept, but {left.failed} jobs failed and {left.waiting} wait: see `graphmem status`."]
        )


def search(
    common: Common,
    filters: dict[str, Any],
    query: Annotated[str | None, Argument(help="What the picture shows.", show_default=False)] = None,
    image: Annotated[Path | None, Option(help="Find those that look like this file.")] = None,
    like: Annotated[str | None, Option(help="Find those that look like the memory with this id.")] = None,
    limit: MostHits = 10,
) -> None:
    """Find pictures and videos by what they show. `graphmem search` finds what is said in them."""
    with common.open_without_model() as mem:
        hits = mem.media.search(query, image=image, like=like, limit=limit, **filters)
    output.warn(hits.warnings)
    lines = [line for hit in hits for line in output.hit_lines(hit)]
    output.show(common.as_json, hits, lines or [common.nothing("hits", mem)])


def get(common: Common, id: Id) -> None:
    """Show where a memory's original is, with its transcript and description."""
    with common.open_without_model() as mem:
        media = mem.media.get(id)
    told = "\n".join(filter(None, (media.description, media.transcript))).splitlines()
    output.show(common.as_json, media, [str(media.path), *map(output.dim, told)])


def reprocess(common: Common, id: Annotated[str | None, Argument(help="By default, all.")] = None) -> None:
    """Go over files again, as after a change of model."""
    with common.open() as mem:
        count = mem.media.reprocess(id)
        _finish(mem)
    output.show(common.as_json, {"files": count}, [f"Went over {output.counted(count, 'file', 'files')}."])


COMMANDS: list[Callable[..., None]] = [add, search, get, reprocess]
