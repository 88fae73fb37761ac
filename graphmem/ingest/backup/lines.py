"""The file: JSON Lines, plain or gzipped, in which each line ends with a checksum of all up to it."""

import codecs
import contextlib
import gzip
import os
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, cast

from pydantic import TypeAdapter, ValidationError

from graphmem.errors import IncompatibleStore, InvalidInput, describe
from graphmem.ingest.backup.records import VERSION, AnyRecord, End, Record
from graphmem.local.files import replacing

LINE_BYTES = 64 * 2**20
MOST_UNPACKED = 200  # times the packed size, beyond one line's worth

_OPENING = re.compile(rb'\s*\{\s*"type":\s*"graphmem export"(?:,\s*"version":\s*(\d{1,9}))?')
_SEAL = b',"crc":"%08x"}'
_SEAL_BYTES = len(_SEAL % 0)
_GZIP = b"\x1f\x8b"


def is_backup(path: str | os.PathLike[str]) -> bool:
    """Whether the file begins as an export does, however it goes on."""
    try:
        with Path(path).expanduser().open("rb") as file:
            start = file.read(4096)
        start = zlib.decompressobj(wbits=31).decompress(start, 100) if start.startswith(_GZIP) else start
    except (OSError, ValueError, zlib.error):
        return False
    return bool(_OPENING.match(start.removeprefix(codecs.BOM_UTF8)))


@contextlib.contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and only its owner may read it."""
    if path.exists() and not path.is_file():
        raise InvalidInput(f"{path} is not a file. Name one, such as memories.jsonl.gz.")
    try:
        with replacing(path, durable=True) as file:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                    yield cast(IO[bytes], packed)
            else:
                yield file
    except OSError as error:
        raise InvalidInput(f"{path} can't be written: {error.strerror}.") from error


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._crc = 0

    def write(self, record: Record) -> None:
        body = record.model_dump_json().encode()[:-1]
        self._crc = zlib.crc32(body, self._crc)
        self._file.write(body + _SEAL % self._crc + b"\n")


@cache
def _parser() -> TypeAdapter[Record]:
    return TypeAdapter(AnyRecord)


def parsed(line: bytes) -> Record:
    return _parser().validate_json(line)


class Reader:
    """Reads an open file from its start, as often as it is asked to."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file, self._name = file, name
        self.size = file.seek(0, os.SEEK_END)
        self.line = 0

    @property
    def position(self) -> int:
        return self._file.tell()

    def fault(self, problem: str, line: int | None = None) -> InvalidInput:
        return InvalidInput(f"{self._name}, line {line or self.line}: {problem}.")

    def __iter__(self) -> Iterator[Record]:
        crc, record = 0, None
        for line in self._lines():
            if record is None:
                self._require_known(line)
            elif isinstance(record, End):
                raise self.fault("the file goes on after the end of the export")
            body = line[:-_SEAL_BYTES]
            crc = zlib.crc32(body, crc)
            if line[-_SEAL_BYTES:] != _SEAL % crc:
                raise self.fault("the file is damaged: this line is cut off or changed, or one before it is missing")
            try:
                record = parsed(body + b"}")
            except ValidationError as error:
                raise self.fault(describe(error)) from None
            yield record
        if not isinstance(record, End):
            raise self.fault("the file is cut off before the end of the export")

    def _require_known(self, line: bytes) -> None:
        if not (opening := _OPENING.match(line)):
            raise self.fault("this is not the start of a graphmem export")
        if int(opening[1] or 0) > VERSION:
            raise IncompatibleStore(
                f"{self._name} has version {int(opening[1])}, and this release reads up to {VERSION}. Upgrade graphmem."
            )

    def _lines(self) -> Iterator[bytes]:
        """Without what a copy in text mode may have added."""
        self._file.seek(0)
        is_packed = self._file.read(len(_GZIP)) == _GZIP
        self._file.seek(0)
        source = gzip.GzipFile(fileobj=self._file) if is_packed else self._file
        self.line = unpacked = 0
        while True:
            self.line += 1
            try:
                line = source.readline(LINE_BYTES + 1)
            except (OSError, EOFError, zlib.error) as error:
                raise self.fault(f"the file is damaged or cut off ({error})") from None
            if not line:
                return
            if len(line) > LINE_BYTES:
                raise self.fault(f"it is longer than {LINE_BYTES:,} bytes")
            # Every line counts for something, so that millions of empty ones can't hold us up.
            if (unpacked := unpacked + max(len(line), MOST_UNPACKED)) > LINE_BYTES + MOST_UNPACKED * self.position:
                raise self.fault(f"it unpacks to over {MOST_UNPACKED} times its size. If you trust it, unpack it first")
            if line := line.removeprefix(codecs.BOM_UTF8).strip():
                yield line
