"""Fetch jars from a Maven repository, in parallel, keeping only those whose checksum is right."""

import hashlib
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from graphmem.errors import InvalidInput, Unavailable
from graphmem.local.jar import Jar

THREADS = 8
PAUSES_BETWEEN_TRIES = (0.3, 1.5)
CONNECT_AND_READ_TIMEOUTS = (10, 60)


def download(jars: Sequence[Jar], folder: Path, mirror: str | None, what: str) -> None:
    """The caller holds the folder's lock."""
    repository = _repository(mirror)
    with _progress(f"Downloading {what}", sum(jar.size for jar in jars)) as advance, requests.Session() as session:
        fetcher = _Fetcher(session, repository, folder, advance)
        largest_first = iter(sorted(jars, key=lambda jar: -jar.size))
        # No executor: Python waits for those at exit, and so for a download that has stalled.
        threads = [
            threading.Thread(target=fetcher.fetch_all, args=(largest_first,), name="graphmem-download", daemon=True)
            for _ in range(THREADS)
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        finally:
            fetcher.cancelled.set()
        if fetcher.errors:
            raise fetcher.errors[0]


def _repository(mirror: str | None) -> str:
    if mirror is None:
        from jgo.constants import MAVEN_CENTRAL_URL

        return str(MAVEN_CENTRAL_URL).rstrip("/")
    if not re.match(r"https?://[^/\s]", mirror, re.IGNORECASE):
        raise InvalidInput("maven_mirror must be the http:// or https:// address of a Maven repository.")
    return mirror.rstrip("/")


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    console = Console(stderr=True)
    if not console.is_terminal:
        print(f"{title} ({total / 1e6:.0f} MB, once)...", file=sys.stderr, flush=True)
    columns = (title, BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    # Stdout may carry JSON or a protocol, so it is left alone.
    with Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False) as progress:
        task = progress.add_task(title, total=total)
        yield lambda size: progress.advance(task, size)


class _WrongContent(Exception):
    pass


class _Fetcher:
    def __init__(
        self, session: requests.Session, repository: str, folder: Path, advance: Callable[[int], None]
    ) -> None:
        self._session = session
        self._repository = repository
        self._folder = folder
        self._advance = advance
        self.cancelled = threading.Event()
        self.errors: list[Exception] = []

    def fetch_all(self, jars: Iterator[Jar]) -> None:
        """Threads share `jars`. The first failure ends them all."""
        try:
            while not self.cancelled.is_set() and (jar := next(jars, None)):
                self._fetch(jar)
        except Exception as error:
            self.errors.append(error)
            self.cancelled.set()

    def _fetch(self, jar: Jar) -> None:
        for pause in (*PAUSES_BETWEEN_TRIES, None):
            try:
                self._fetch_once(jar)
                return
            except (requests.RequestException, _WrongContent) as error:
                if pause is None or self.cancelled.wait(pause):
                    raise Unavailable(self._explain(jar, error)) from None

    def _fetch_once(self, jar: Jar) -> None:
        draft = self._folder / f"{jar.name}.part"
        digest, received = hashlib.sha256(), 0
        try:
            with draft.open("wb") as file:
                for chunk in self._chunks(jar):
                    file.write(chunk)
                    digest.update(chunk)
                    received += len(chunk)
                    self._advance(len(chunk))
                    if received > jar.size or self.cancelled.is_set():
                        break
            if digest.hexdigest() != jar.sha256:
                raise _WrongContent("its SHA-256 checksum is not the pinned one")
            draft.replace(self._folder / jar.name)
        except BaseException:
            self._advance(-received)
            draft.unlink(missing_ok=True)
            raise

    def _chunks(self, jar: Jar) -> Iterator[bytes]:
        url = f"{self._repository}/{jar.repository_path}"
        with self._session.get(url, stream=True, timeout=CONNECT_AND_READ_TIMEOUTS) as response:
            response.raise_for_status()
            yield from response.iter_content(1 << 16)

    def _explain(self, jar: Jar, error: Exception) -> str:
        message = (
            f"Could not download {jar.name} from {self._repository}: {error}. Check the network and try again; "
            "what has arrived is kept. Or set maven_mirror to another repository, or neo4j_uri to your own server."
        )
        return re.sub(r"://[^/\s]*@", "://", message)  # A mirror's address may hold a password.
