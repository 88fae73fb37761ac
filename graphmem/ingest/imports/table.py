"""The rows of a CSV file, whatever its separator and whatever stands above its header."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

from graphmem.errors import InvalidInput
from graphmem.ingest.imports.columns import Columns
from graphmem.ingest.imports.entries import Remark, shown
from graphmem.ingest.imports.json_stream import Record
from graphmem.model import limits

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\x1f"
_LINES_ABOVE = 30
_LONGEST_NAME = 100
_TOTAL = re.compile(r"(?i)(?:grand |sub)?totals?:?[-\d.,\s]*")


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(head: str, columns: Columns) -> Header | None:
    """The first line that names a column for the text among others, or else one that names only that."""
    top = head.split("\n")[:_LINES_ABOVE]
    alone = []
    for number, text in enumerate(top, 1):
        readings = [Header(number, separator, _cells(text, separator)) for separator in _SEPARATORS]
        fitting = [header for header in readings if "text" in columns.of(header.names)]
        fitting = [header for header in fitting if not _is_data(header, top[: number - 1], columns)]
        if wide := [header for header in fitting if sum(map(bool, header.names)) > 1]:
            return max(wide, key=lambda header: (len(columns.of(header.names)), len(header.names)))
        if fitting:
            alone.append(max(fitting, key=lambda header: len(header.names)))
    # A lone "Notes" over an empty line is a title.
    alone = [header for header in alone if "".join(top[header.line : header.line + 1]).strip(_SEPARATORS)] or alone
    if not alone:
        return None
    return alone[0] if len(alone[0].names) > 1 else alone[0]._replace(separator=_ONE_COLUMN)


def _is_data(header: Header, above: list[str], columns: Columns) -> bool:
    """As is a row with "note" in a cell, in a table that has no column for the text."""
    has_number = any(name[:1].isdigit() and not _has_words([name]) for name in header.names)
    named_above = (len(columns.of(_cells(text, header.separator))) for text in above)
    return bool(above) and (has_number or max(named_above) > len(columns.of(header.names)))


def _cells(text: str, separator: str) -> list[str]:
    cells = next(csv.reader([text[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip()[:_LONGEST_NAME] for cell in cells]


def no_header(name: str, head: str) -> InvalidInput:
    top = head.split("\n")[:_LINES_ABOVE]
    widest = max((_cells(text, separator) for text in top for separator in _SEPARATORS), key=len)
    return InvalidInput(
        f"{name} has no column named text, content, memory or note. Its header seems to be "
        f"{', '.join(map(shown, widest[:12]))}. Name the column with columns={{'text': NAME}} (--column text=NAME), "
        "or add a header. For one memory a line, use format='lines' (--format lines)."
    )


def rows(text: IO[str], name: str, header: Header) -> Iterator[Record | Remark]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    below = lines(text, name)
    for number, above in enumerate(islice(below, header.line), 1):
        if number < header.line and above.strip(_SEPARATORS + ' "\n') and not above.startswith(("sep=", "```")):
            yield Remark("it stands above the header", f"{name}, line {number}")
    reader = csv.reader(below, delimiter=header.separator, skipinitialspace=True, strict=True)
    keys, start = _keys(header.names), header.line + 1
    try:
        for cells in reader:
            yield from _row([cell.strip() for cell in cells], f"{name}, line {start}", header, keys)
            start = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(
            f"{name}, line {start} has a quotation mark that is not closed where its cell ends ({error}). "
            'Put the cell in quotes, and write each " inside it twice.'
        ) from None


def lines(text: IO[str], name: str) -> Iterator[str]:
    for number, read in enumerate(iter(partial(text.readline, limits.RECORD_CHARACTERS), ""), 1):
        if len(read) == limits.RECORD_CHARACTERS:
            raise InvalidInput(f"{name}, line {number} is past the limit of {limits.RECORD_CHARACTERS:,} characters.")
        yield read.rstrip(" \n") + "\n"


def _keys(names: Iterable[str]) -> list[str]:
    """Distinct, and spelled one way, since they become keys of the metadata."""
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        key = "_".join(re.findall(r"\w+", unicodedata.normalize("NFKC", name).lower())) or "column"
        keys[f"{key}_{number}" if key in keys or not name else key] = None
    return list(keys)


def _row(cells: list[str], place: str, header: Header, keys: list[str]) -> Iterator[Record | Remark]:
    if not any(cells) or cells == ["```"] or cells == header.names:
        return
    if any(cells[len(keys) :]):
        yield Remark(f"it has more cells than the header; put text with {header.separator!r} in quotes", place)
    elif len(keys) > 1 and any(cells[1:]) and not _has_words(cells[1:]) and _TOTAL.fullmatch(cells[0]):
        yield Remark("it is a row of totals", place)
    else:
        yield Record(place, dict(zip(keys, cells + [""] * len(keys), strict=False)), 0)


def _has_words(cells: Iterable[str]) -> bool:
    return any(character.isalpha() for cell in cells for character in cell)
