"""What the handles of one client share: the connection, the embedder, the worker and the cache."""

import atexit
import contextlib
import os
import threading
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

from graphmem.backend import Backend, database
from graphmem.errors import closed_client, missing_extra
from graphmem.evolve.worker import Worker
from graphmem.ingest import sharing
from graphmem.providers.embedders import Embedder, LocalEmbedder, choose_embedder
from graphmem.providers.encoder import Encoder
from graphmem.recall.cache import Snapshots
from graphmem.recall.weights import weights
from graphmem.settings import Settings


class Running(NamedTuple):
    backend: Backend
    worker: Worker
    snapshots: Snapshots


class Runtime:
    """Opens at first use, and again in a forked child, where the parent's threads and sockets are of no use."""

    def __init__(self, settings: Settings, embedder: Embedder | None) -> None:
        self.settings = settings
        self.db = database(settings)
        self._own_embedder = embedder
        self._running: dict[int, Running] = {}
        self._locks: dict[int, threading.Lock] = {}
        self._closed = False
        # Refuse bad settings before anything is started.
        self.new_encoder()
        weights(settings.ranking)
        if settings.extractor == "graphiti" and find_spec("graphiti_core") is None:
            raise missing_extra("extractor='graphiti'", "graphiti")

    def new_encoder(self) -> Encoder | None:
        embedder = choose_embedder(self.settings, self._own_embedder)
        return None if embedder is None else Encoder(embedder)

    @property
    def running(self) -> Running:
        self.db.catch_up()  # every call comes this way, and its caller may have written through another process
        process = os.getpid()
        while not self._closed:
            if running := self._running.get(process):
                return running
            with self._locks.setdefault(process, threading.Lock()):
                if process not in self._running and not self._closed:
                    self._running[process] = self._start()
                    if self._closed:  # by another thread, meanwhile
                        self.close()
        raise closed_client()

    @contextlib.contextmanager
    def call(self) -> Iterator[Backend]:
        """For work that a user is waiting for."""
        backend, worker, _ = self.running
        with worker.standing_back():
            yield backend

    def restart(self) -> None:
        """Have the next call check the store afresh."""
        if running := self._running.pop(os.getpid(), None):
            running.worker.close()
            running.backend.close()

    def close(self) -> None:
        self._closed = True
        atexit.unregister(self.close)
        self.restart()
        self.db.close()

    def _start(self) -> Running:
        encoder = self.new_encoder()
        with _loading(encoder):
            backend = Backend(self.settings, self.db, encoder)
        backend.follow_shares = partial(sharing.follow, backend)
        atexit.unregister(self.close)
        atexit.register(self.close)
        return Running(backend, Worker(backend, self.settings.worker), Snapshots())


@contextlib.contextmanager
def _loading(encoder: Encoder | None) -> Iterator[None]:
    """Load a local model while the database starts. A failure shows, with its cause, at the first use."""

    def load() -> None:
        if encoder and isinstance(encoder.embedder, LocalEmbedder):
            with contextlib.suppress(Exception):
                encoder.embedder.load()

    loader = threading.Thread(target=load, name="graphmem-loader", daemon=True)
    loader.start()
    try:
        yield
    finally:
        loader.join()
