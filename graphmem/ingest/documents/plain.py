"""Plain text and Markdown."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from graphmem.errors import InvalidInput
from graphmem.ingest.documents.content import Allowance, Content
from graphmem.model.places import Landmark

_FRONT_MATTER = re.compile(r"\n*---[ \t]*\n+(\w[\w -]*:.{0,5000}?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"""^title: *["']?(\S.*?)["']?[ \t]*$""", re.MULTILINE | re.IGNORECASE)
_LONGEST_HEADING = 100


class _Heading(NamedTuple):
    level: int
    name: str
    line: int  # from 0
    next_line: int


def text(data: bytes, encoding: str | None) -> Content:
    return Content(decoded(data, encoding), [Landmark(offset=0, line=1)])


def markdown(data: bytes, encoding: str | None) -> Content:
    return outlined(decoded(data, encoding), numbered=True)


def decoded(data: bytes, encoding: str | None) -> str:
    try:
        found = data.decode(encoding or json.detect_encoding(data))  # UTF-8, or what its byte order mark says
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInput(
            f"It is not {error.encoding} text (line {line}). Save it as UTF-8, or name its encoding, such as cp1252."
        ) from None
    if "\0" in found:
        line = found.count("\n", 0, found.index("\0")) + 1
        raise InvalidInput(f"It is not text, nor of a format that can be read: line {line} has a NUL character.")
    return found.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def outlined(markdown: str, *, numbered: bool) -> Content:
    """With a landmark at each section, named by its headings. `numbered` says that its lines are the source's."""
    front = _FRONT_MATTER.match(Allowance().spend(markdown))
    lines = markdown.split("\n")
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    skipped = front[0].count("\n") if front else 0
    headings = list(_headings("\n" * skipped + markdown[front.end() :] if front else markdown))
    landmarks = [Landmark(offset=0, line=1 if numbered else None)]
    path: list[_Heading] = []
    for heading in headings:
        above, path = path[-1:], [*(outer for outer in path if outer.level < heading.level), heading]
        start = Landmark(offset=offsets[heading.line], line=heading.line + 1 if numbered else None, opens=True)
        # A heading with nothing under it but the next makes no passage by itself.
        if not "".join(lines[above[0].next_line if above else skipped : heading.line]).strip():
            start = landmarks.pop()
        landmarks.append(start.model_copy(update={"heading": " > ".join(outer.name for outer in path)}))
    named = _TITLE.search(front[1]) if front else None
    first = next((heading.name for heading in headings[:1] if heading.level == 1), None)
    return Content(markdown, landmarks, named[1] if named else first)


def _headings(markdown: str) -> Iterator[_Heading]:
    parser = MarkdownIt("commonmark").enable("table")
    for opening, inside in pairwise(MarkdownIt("commonmark").enable("table").disable("inline").parse(markdown)):
        if opening.type == "heading_open" and opening.level == 0 and opening.map:
            words = parser.parseInline(inside.content[: 10 * _LONGEST_HEADING])[0].children or []
            name = " ".join("".join(word.content or " " * word.type.endswith("break") for word in words).split())
            if name:
                yield _Heading(int(opening.tag[1]), name[:_LONGEST_HEADING], *opening.map)
