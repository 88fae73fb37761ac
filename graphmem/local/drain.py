"""The worker that the supervisor runs for jobs that short-lived clients left behind."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from graphmem.local import detach, ports, processes
from graphmem.local.home import Home

# A worker that hangs must not keep the server up for ever. What is left waits for the next one.
TIME_LIMIT = 3600


class Drain:
    def __init__(self, home: Home, cache: Path) -> None:
        self._home = home
        self._cache = cache
        self._worker: subprocess.Popen[bytes] | None = None
        self._deadline = 0.0

    @property
    def running(self) -> bool:
        return self._worker is not None and self._worker.poll() is None

    def start(self) -> None:
        self._home.logs.mkdir(exist_ok=True)
        with self._home.worker_log.open("wb") as log:
            self._worker = subprocess.Popen(
                [sys.executable, *processes.DRAIN_ARGUMENTS],
                stdout=log,
                stderr=log,
                env=self._environment(),
                creationflags=detach.NO_WINDOW,
            )
        processes.lower_priority(self._worker.pid)
        self._deadline = time.monotonic() + TIME_LIMIT

    def end_if_overdue(self) -> None:
        if time.monotonic() > self._deadline:
            self.kill()

    def kill(self) -> None:
        processes.kill(self._family())

    def ports(self) -> set[int]:
        """Its ends of its connections, by which they are told from clients'."""
        return {local for process in self._family() for local, _ in ports.established(process)}

    def _family(self) -> list[psutil.Process]:
        if self._worker and self.running:
            with suppress(psutil.Error):
                worker = psutil.Process(self._worker.pid)
                return [worker, *worker.children(recursive=True)]
        return []

    def _environment(self) -> dict[str, str]:
        # No settings but these: it must not call a model, or reach a server, that some client once named.
        return detach.python_environment() | {
            "GRAPHMEM_HOME": str(self._home.root),
            "GRAPHMEM_CACHE": str(self._cache),
            "GRAPHMEM_EMBEDDING_MODEL": "none",
            "GRAPHMEM_CONFIG": str(self._home.run / "no-such-config.toml"),
            processes.DRAIN_VARIABLE: str(self._home.root),
        }
