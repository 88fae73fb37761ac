"""PDF files that have a text layer."""

import logging
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from pypdf import PdfReader
from pypdf.errors import LimitReachedError
from pypdf.generic import StreamObject

from graphmem.errors import InvalidInput
from graphmem.ingest.documents.content import Allowance, Content, require_modest
from graphmem.language.pages import without_running_lines
from graphmem.language.passages import LONG_TOKENS, is_longer
from graphmem.language.places import joined

# Its remarks on odd files name none, and would go to standard error unless the application has set up logging.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

# What programs write there when the author gave no title.
_NO_TITLE = re.compile(r"(?i)untitled.*|microsoft \w+ - .*|.*\.\w{3,4}")


def pdf(data: bytes, _: str | None) -> Content:
    allowance = Allowance()

    def mind_the_time(*_: object) -> None:
        allowance.spend()

    try:
        reader = PdfReader(BytesIO(data))
        unpacked = 0
        for size in _stream_sizes(reader):
            require_modest((unpacked := unpacked + size) - len(data))
        pages = [allowance.spend(page.extract_text(visitor_operand_before=mind_the_time)) for page in reader.pages]
    except LimitReachedError:
        raise InvalidInput("A part of it is too large when unpacked.") from None
    title = str(reader.metadata.title or "") if reader.metadata else ""
    return Content(*joined(_pieces(pages)), None if _NO_TITLE.fullmatch(title) else title)


def _stream_sizes(reader: PdfReader) -> Iterator[int]:
    """Of all that finding the text will parse: unpacking is quick, and parsing is not."""
    holders: list[Any] = list(reader.pages)
    for page in holders:
        contents = page.get("/Contents")
        streams = [] if contents is None else contents.get_object()
        for stream in streams if isinstance(streams, list) else [streams]:
            yield _size(stream.get_object())
    seen: set[int] = set()
    while holders:
        for form in _child(_child(holders.pop(), "/Resources"), "/XObject").values():
            if (
                id(form := form.get_object()) not in seen
                and isinstance(form, dict)
                and form.get("/Subtype") != "/Image"
            ):
                seen.add(id(form))
                holders.append(form)
                yield _size(form)


def _child(holder: Any, key: str) -> Any:
    return holder[key] if key in holder and isinstance(holder[key], dict) else {}


def _size(stream: object) -> int:
    return len(stream.get_data()) if isinstance(stream, StreamObject) else 0


def _pieces(pages: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """In a long text passages ignore page breaks, since one inserted paragraph moves all the later ones."""
    is_long = is_longer("\n".join(pages), LONG_TOKENS)
    for number, text in enumerate(without_running_lines(pages) if is_long else pages, 1):
        yield text, {"page": number, "opens": not is_long}
