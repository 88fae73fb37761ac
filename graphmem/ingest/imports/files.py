"""One file, or those of a folder or a zip, opened as text. Nothing is unpacked to disk."""

import contextlib
import io
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, TextIO

from graphmem.errors import InvalidInput
from graphmem.model import limits

_HEAD_CHARACTERS = 200_000
_ALWAYS_UNPACKED = 100_000_000


class File(NamedTuple):
    folder: str  # the name of the folder or archive that was given
    path: PurePosixPath  # within that
    size: int
    modified: datetime | None
    open: Callable[[], IO[bytes]]
    encoding: str

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @contextlib.contextmanager
    def text(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.encoding.lower() in ("utf-8", "utf8") else self.encoding
        try:
            with io.TextIOWrapper(self.open(), encoding) as text:
                yield text
        except UnicodeError:
            raise InvalidInput(
                f"{self.path} is not {self.encoding} text. Save it as UTF-8, or name its encoding with "
                "encoding= (--encoding), such as cp1252 or utf-16."
            ) from None
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise InvalidInput(f"{self.path} can't be read: {getattr(error, 'strerror', None) or error}.") from None

    def head(self) -> str:
        with self.text() as text:
            return text.read(_HEAD_CHARACTERS)


def _path(name: str) -> PurePosixPath:
    # macOS stores accents apart, and the same note must have the same id everywhere.
    return PurePosixPath(unicodedata.normalize("NFC", name.encode(errors="replace").decode()))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def on_disk(path: Path, root: Path, encoding: str) -> File:
    def opened() -> IO[bytes]:
        if not (path.is_file() and path.resolve().is_relative_to(root)):
            raise OSError("it is not a plain file inside the folder")
        return path.open("rb")

    status = path.lstat()
    modified = datetime.fromtimestamp(int(status.st_mtime)).astimezone()
    name = _path(path.relative_to(root).as_posix())
    return File(str(_path(root.name)), name, status.st_size, modified, opened, encoding)


def in_folder(root: Path, encoding: str) -> list[File]:
    def refuse(error: OSError) -> None:
        raise error

    found = []
    for folder, folders, names in os.walk(root, onerror=refuse):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        linked = [name for name in folders if Path(folder, name).is_symlink()]
        found += [on_disk(Path(folder, name), root, encoding) for name in names + linked if not _is_hidden(name)]
    return sorted(found, key=lambda file: file.path)


def in_archive(archive: zipfile.ZipFile, name: str, encoding: str) -> list[File]:
    members = {
        _path(member.filename.replace("\\", "/")): member for member in archive.infolist() if not member.is_dir()
    }
    members = {path: member for path, member in members.items() if path.parts and not any(map(_is_hidden, path.parts))}
    tops = {path.parts[0] if len(path.parts) > 1 else "" for path in members}
    top = tops.pop() if len(tops) == 1 else ""
    return [
        File(top or name, path.relative_to(top), m.file_size, _modified(m), partial(_unpack, archive, m), encoding)
        for path, m in sorted(members.items())
    ]


def _modified(member: zipfile.ZipInfo) -> datetime | None:
    with contextlib.suppress(ValueError):
        return datetime(*member.date_time)  # noqa: DTZ001 (a zip has local time)
    return None


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # With other methods, zipfile puts no bound on what one read unpacks.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 0x61:
        raise OSError("it is encrypted, or not packed with deflate. Unpack the archive, and import the folder")
    return archive.open(member)


def require_modest(archive: Path, files: list[File]) -> None:
    """By the sizes that the archive declares, past which zipfile never reads."""
    unpacked = sum(file.size for file in files)
    limit = min(limits.ZIP_BYTES, max(_ALWAYS_UNPACKED, limits.ZIP_RATIO * archive.stat().st_size))
    if unpacked > limit:
        raise InvalidInput(
            f"{archive.name} unpacks to {unpacked:,} bytes, and the limit for its size is {limit:,}. "
            "If you trust it, unpack it and import the folder."
        )
