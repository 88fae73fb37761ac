"""Word, PowerPoint and Excel files. They carry their own encoding."""

import contextlib
from collections.abc import Iterable, Iterator
from datetime import datetime, time
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZipFile

from graphmem.ingest.documents.content import Allowance, Content, require_modest
from graphmem.language.places import joined

_Piece = tuple[str, dict[str, Any]]


def _opened(data: bytes) -> BytesIO:
    """The zipfile module reads no member past the size that is declared for it."""
    with ZipFile(BytesIO(data)) as archive:
        require_modest(sum(member.file_size for member in archive.infolist()) - len(data))
    return BytesIO(data)


def docx(data: bytes, _: str | None) -> Content:
    import mammoth

    from graphmem.ingest.documents.markup import html

    style = "p[style-name='Title'] => h1:fresh"
    page = mammoth.convert_to_html(_opened(data), style_map=style, convert_image=lambda _: []).value
    return html(page.encode(), "utf-8")


def pptx(data: bytes, _: str | None) -> Content:
    from pptx import Presentation

    allowance, pieces = Allowance(), []
    for number, slide in enumerate(Presentation(_opened(data)).slides, 1):
        texts = list(_shape_texts(slide.shapes))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame is not None:
            texts.append(slide.notes_slide.notes_text_frame.text)
        title = slide.shapes.title
        heading = " ".join(title.text.split()) if title is not None and title.has_text_frame else ""
        text = allowance.spend("\n".join(filter(None, texts)).replace("\v", "\n"))
        pieces.append((text, {"page": number, "heading": heading or None, "opens": True}))
    text, landmarks = joined(pieces, "\n\n")
    return Content(text, landmarks, landmarks[0].heading if landmarks else None)


def _shape_texts(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield from (_row(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shape_texts(getattr(shape, "shapes", ()))


def xlsx(data: bytes, _: str | None) -> Content:
    from openpyxl import load_workbook

    allowance = Allowance()
    with contextlib.closing(load_workbook(_opened(data), read_only=True, data_only=True)) as book:
        return Content(*joined(piece for sheet in book.worksheets for piece in _blocks(sheet, allowance)))


def _blocks(sheet: Any, allowance: Allowance) -> Iterator[_Piece]:
    """Runs of rows that hold something, so that a place's line is the sheet's row."""
    sheet.reset_dimensions()  # what a sheet declares may be wrong, or far too large
    rows = enumerate((allowance.spend(_row(cells)) for cells in sheet.iter_rows(values_only=True)), 1)
    blocks = (list(block) for filled, block in groupby(rows, key=lambda row: bool(row[1])) if filled)
    for place, block in enumerate(blocks):
        yield "\n".join(text for _, text in block), {"heading": sheet.title, "line": block[0][0], "opens": not place}


def _row(cells: Iterable[object]) -> str:
    values = (cell.date() if isinstance(cell, datetime) and cell.time() == time.min else cell for cell in cells)
    texts = ["" if value is None else " ".join(str(value).split()) for value in values]
    while texts and not texts[-1]:
        texts.pop()
    return f"| {' | '.join(texts)} |" if texts else ""
