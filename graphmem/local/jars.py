"""The pinned Neo4j jars, and a checked copy of them in the cache."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

from graphmem.local.files import read_or_empty, write_atomically
from graphmem.local.jar import Jar


@cache
def pinned() -> tuple[Jar, ...]:
    lines = Path(__file__).with_name("jars.txt").read_text(encoding="ascii").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return tuple(Jar(sha256, int(size), path) for sha256, size, path in rows)


def neo4j_version() -> str:
    return next(
        jar.repository_path.split("/")[3] for jar in pinned() if jar.repository_path.startswith("org/neo4j/neo4j/")
    )


class JarCache:
    """The jars of one Neo4j release, shared by every home and process."""

    def __init__(self, cache: Path, jars: Sequence[Jar] | None = None, folder: Path | None = None) -> None:
        self.cache = cache
        self.jars = pinned() if jars is None else jars
        self.folder = folder or cache / "neo4j" / neo4j_version() / "jars"
        self._receipt = self.folder / "checked"

    @property
    def class_path(self) -> list[Path]:
        return [self.folder / jar.name for jar in self.jars]

    def ensure(self, mirror: str | None, *, recheck: bool = False, title: str | None = None) -> None:
        """Download what is missing or damaged. Files untouched since their last check are trusted, unless `recheck`."""
        if (self._unchanged() and not recheck) or self._accept():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "download.lock"):
            # Another process may have fetched them while we waited.
            if damaged := self._damaged():
                from graphmem.local.download import download

                download(damaged, self.folder, mirror, title or f"Neo4j {neo4j_version()}")
            self._write_receipt()

    def _accept(self) -> bool:
        """Check without the lock, so that a complete cache may be read-only."""
        if not all(map(self._intact, self.jars)):
            return False
        with suppress(OSError):
            self._write_receipt()
        return True

    def _damaged(self) -> list[Jar]:
        return [jar for jar in self.jars if not self._intact(jar)]

    def _intact(self, jar: Jar) -> bool:
        try:
            with (self.folder / jar.name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == jar.sha256
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _unchanged(self) -> bool:
        try:
            return read_or_empty(self._receipt) == self._fingerprint()
        except OSError:
            return False

    def _write_receipt(self) -> None:
        write_atomically(self._receipt, self._fingerprint().encode())

    def _fingerprint(self) -> str:
        stats = ((jar.sha256, (self.folder / jar.name).stat()) for jar in self.jars)
        facts = [(sha256, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for sha256, stat in stats]
        return hashlib.sha256(repr(facts).encode()).hexdigest()
