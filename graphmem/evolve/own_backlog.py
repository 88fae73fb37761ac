"""What is left of the jobs that one client's writes have caused.

A read during a commit can miss both the job that it ends and the one that it queues. So an empty queue is believed
only once it has been read under the lock of each space that has had such jobs.
"""

import contextlib
import threading
import time
from collections.abc import Iterable
from functools import partial

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.store import jobs, spaces

_MOST_WATCHED = 2000
_LONGEST_WAIT_SECONDS = 3600  # for one lock


class OwnBacklog:
    def __init__(self, backend: Backend, has: list[str]) -> None:
        self._backend, self._has = backend, has
        self._lock = threading.Lock()
        self._watched: dict[str, object] = {}  # the latest last, each with a mark that is new whenever it gets a job

    def watch(self, keys: Iterable[str]) -> None:
        with self._lock:
            for key in keys:
                self._watched.pop(key, None)
                self._watched[key] = object()
            while len(self._watched) > _MOST_WATCHED:
                del self._watched[next(iter(self._watched))]

    def read(self, deadline: float) -> jobs.Backlog:
        backend = self._backend
        look = partial(jobs.backlog, client=backend.client, has=self._has, seconds=deadline - time.monotonic())
        left = look(backend.db)
        self.watch(left.spaces)
        # Where nothing can be written, as on a full disk, no job is being committed either.
        with contextlib.suppress(TimeoutError, Unavailable):
            for key, mark in self._watched.copy().items():
                if not left.is_over or (seconds := deadline - time.monotonic()) <= 0:
                    break
                seconds = min(seconds, _LONGEST_WAIT_SECONDS)
                left = backend.aside.submit(spaces.between_commits, backend.db, key, look, seconds).result(seconds)
                with self._lock:
                    if left.is_over and self._watched.get(key) is mark:
                        del self._watched[key]
        return left
