"""The tools that teach an agent how to use its memory."""

from functools import cache
from pathlib import Path

from graphmem.errors import no_such
from graphmem.interfaces.tools.declaration import Result, Setting, Tool, needed
from graphmem.model.values import Input


class Nothing(Input):
    pass


class Guide(Input):
    name: str = needed("Such as persist-memory.")


@cache
def guides() -> dict[str, str]:
    return {file.stem: file.read_text("utf-8") for file in sorted(Path(__file__).with_name("texts").glob("*.md"))}


def list_guides(_: Setting, __: Nothing) -> Result:
    return {
        "guides": [{"name": name, "about": text.partition("\n")[0].lstrip("# ")} for name, text in guides().items()]
    }


def read_guide(_: Setting, given: Guide) -> Result:
    if given.name not in guides():
        raise no_such("guide", given.name, guides())
    return {"name": given.name, "text": guides()[given.name]}


TOOLS = [
    Tool("list-guides", "List the guides on using this memory.", Nothing, list_guides),
    Tool("read-guide", "Read a guide. Read persist-memory before you first save something.", Guide, read_guide),
]
