"""Tell what a path holds, and read it as often as an import needs."""

import contextlib
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Protocol

from graphmem.errors import InvalidInput, NotFound
from graphmem.ingest.imports import files, notes, table
from graphmem.ingest.imports.columns import Columns
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Remark, Seen, digest
from graphmem.ingest.imports.files import File
from graphmem.ingest.imports.json_stream import JsonStream
from graphmem.ingest.imports.records import Records
from graphmem.ingest.imports.rows import Rows
from graphmem.model.imports import ImportArgs, Layout

_LAYOUTS: dict[str, Layout] = {".json": "json", ".jsonl": "json", ".ndjson": "json", ".csv": "csv", ".tsv": "csv"}
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_JSON_START = re.compile(r'\s*(?:(?://|```).*\s+)?(?:\{\s*["}]|\[\s*(?:[{"]|\[\s*\{|\]\s*$))')
_BULLET = re.compile(r"(?:[-*•]|\d{1,4}[.)])\s+")
_OTHER_FILES = {
    (".xlsx", ".xls", ".ods", ".numbers"): "is a workbook. Save the sheet as CSV",
    (".pdf", ".docx", ".doc", ".pptx", ".odt", ".epub", ".html", ".htm"): "is a document. Add it as one: mem.documents",
    (".gz", ".tgz", ".tar", ".bz2", ".xz", ".7z", ".rar", ".zst"): "is an archive other than a zip. Unpack it first",
}

Advance = Callable[[int, int], None]


class Source(Protocol):
    def read(self, seen: Seen, advance: Advance) -> Iterator[Found]:
        """Everything, from the start. `advance` is told how far it has come, and of how much."""


@contextlib.contextmanager
def opened(given: Path, args: ImportArgs, dates: Dates) -> Iterator[Source]:
    with contextlib.ExitStack() as stack:
        try:
            source = _source(given.expanduser().resolve(strict=True), args, dates, stack)
        except (FileNotFoundError, NotADirectoryError) as error:
            raise NotFound(f"There is no file {error.filename or given}.") from None
        except OSError as error:
            raise InvalidInput(f"{error.filename or given} can't be read: {error.strerror}.") from None
        except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
            raise InvalidInput(f"{given} is a damaged zip, perhaps an unfinished download: {error}.") from None
        yield source


def _source(path: Path, args: ImportArgs, dates: Dates, stack: contextlib.ExitStack) -> "Files":
    if path.is_dir():
        return Files(*_chosen(path, files.in_folder(path, args.encoding)), args, dates)
    if not path.is_file():
        raise InvalidInput(f"{path} is not a plain file. An import reads its source twice, so save it first.")
    for suffixes, advice in _OTHER_FILES.items():
        if path.suffix.lower() in suffixes and not args.format:
            raise InvalidInput(f"{path.name} {advice}.")
    with path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06") or path.suffix.lower() == ".zip"
    if not is_zip:
        return Files([files.on_disk(path, path.parent, args.encoding)], [], args, dates)
    archive = stack.enter_context(zipfile.ZipFile(path))
    wanted, others = _chosen(path, files.in_archive(archive, path.stem, args.encoding))
    files.require_modest(path, wanted)
    return Files(wanted, others, args, dates)


def _chosen(path: Path, found: list[File]) -> tuple[list[File], list[Remark]]:
    """A chat export, else notes, else files of records."""
    top = [file for file in found if len(file.path.parts) == 1]
    if wanted := [file for file in top if _CONVERSATIONS.fullmatch(file.path.name)]:
        wanted += [file for file in top if file.path.name == "memories.json"]
        reason = "the file holds none of the export's conversations"
    elif wanted := [file for file in found if file.suffix in notes.SUFFIXES]:
        reason = "the file is not a Markdown or text note"
    elif wanted := [file for file in found if file.suffix in _LAYOUTS]:
        reason = "the file is not JSON or CSV"
    else:
        holds = f"only files such as {found[0].path}" if found else "no files"
        raise InvalidInput(f"{path.name} has no conversations.json, notes, JSON or CSV. It holds {holds}.")
    paths = {file.path for file in wanted}
    return wanted, [Remark(reason, str(file.path)) for file in found if file.path not in paths]


class Files:
    def __init__(self, wanted: list[File], others: list[Remark], args: ImportArgs, dates: Dates) -> None:
        self._files, self._others = wanted, others
        self._format, self._dates = args.format, dates
        self._columns = Columns(args.columns)
        self._notes = notes.Notes(wanted, dates)

    def read(self, seen: Seen, advance: Advance) -> Iterator[Found]:
        done, total = 0, sum(file.size for file in self._files)
        for file in self._files:
            if (layout := self._format or self._layout(file)) == "note":
                yield from self._notes.read_or_skip(file) if len(self._files) > 1 else self._notes.read(file)
            else:
                with file.text() as text:
                    for found in self._records(file, layout, text, seen):
                        advance(done + text.buffer.tell(), total)
                        yield found
            advance(done := done + file.size, total)
        self._columns.require_all_met()
        yield from self._others

    def _layout(self, file: File) -> Layout:
        if file.suffix in notes.SUFFIXES and (file.suffix != ".txt" or len(self._files) > 1):
            return "note"
        head = file.head()
        if head.count("\0") * 10 > len(head):
            raise InvalidInput(f"{file.path} is not {file.encoding} text. If it is UTF-16, name that as its encoding.")
        if _JSON_START.match(head):
            return "json"
        if file.suffix in _LAYOUTS:
            return _LAYOUTS[file.suffix]
        header = table.find_header(head, self._columns)
        return "csv" if header and len(self._columns.of(header.names)) > 1 else "note"

    def _records(self, file: File, layout: Layout, text: IO[str], seen: Seen) -> Iterable[Found]:
        name = str(file.path)
        if layout == "lines":
            return _lines(table.lines(text, name), name)
        rows = Rows(file.path.stem[:100], layout, self._columns, self._dates, seen)
        records = Records(rows, self._dates, tabular=layout == "csv")
        if layout == "json":
            return records.read(JsonStream(text, name).records())
        if header := table.find_header(head := file.head(), self._columns):
            return records.read(table.rows(text, name, header))
        if head.strip():
            raise table.no_header(name, head)
        return []


def _lines(lines: Iterable[str], name: str) -> Iterator[Entry]:
    for number, read in enumerate(map(str.strip, lines), 1):
        bullet = _BULLET.match(read)
        if (text := read[bullet.end() if bullet else 0 :]) and not text.startswith("```"):
            yield Entry(f"{name}, line {number}", "lines", digest(text), {"text": text})
