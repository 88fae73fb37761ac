"""The process that watches a private server: it has left-over jobs done, and stops the server when it is idle."""

import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from graphmem.local import ports, processes
from graphmem.local.drain import Drain
from graphmem.local.footprint import Footprint
from graphmem.local.home import Home, State
from graphmem.local.jars import JarCache
from graphmem.local.shutdown import shut_down
from graphmem.local.startup_cache import StartupCache

POLL_INTERVAL = 0.25
# Listing a process's connections is the one costly check, so it is made less often than the others.
LOOK_INTERVAL = 2.0
# Lets a client connect after asking for the server, and a run of commands share one worker.
QUIET_BEFORE_DRAIN = 2.0


class Supervisor:
    def __init__(self, home: Home, cache: Path, idle_shutdown: float, jvm: psutil.Process) -> None:
        self._home = home
        self._cache = cache
        self._idle_shutdown = idle_shutdown
        self._jvm = jvm
        self._drain = Drain(home, cache)
        self._footprint = Footprint(home, jvm)
        self._drain_owed = True
        self._startup_cache_owed = True
        self._told_to_stop = False
        self._use_mark = home.last_use()
        self._last_client_at = time.monotonic()
        self._next_look_at = 0.0

    def run(self) -> None:
        signal.signal(signal.SIGTERM, self._on_signal)
        # Held open, so that no file in a new home at the same path can be mistaken for it.
        with FileLock(self._home.supervisor_lock, timeout=10), self._home.supervisor_lock.open("rb") as anchor:
            while processes.alive(self._jvm):
                if self._home_is_gone(os.fstat(anchor.fileno())):
                    processes.kill([self._jvm])
                    break
                self._look_if_due()
                time.sleep(POLL_INTERVAL)
            self._drain.kill()

    def _on_signal(self, *_: object) -> None:
        self._told_to_stop = True

    def _home_is_gone(self, anchor: os.stat_result) -> bool:
        try:
            return not os.path.samestat(anchor, self._home.supervisor_lock.stat())
        except (FileNotFoundError, NotADirectoryError):
            return True

    def _look_if_due(self) -> None:
        if time.monotonic() < self._next_look_at and not self._told_to_stop:
            return
        self._next_look_at = time.monotonic() + min(LOOK_INTERVAL, self._idle_shutdown / 4)
        try:
            self._look()
        except OSError:  # A full disk, say. The server still needs watching.
            with suppress(OSError):
                traceback.print_exc()

    def _look(self) -> None:
        state = self._home.state()
        if self._client_seen(state):
            self._last_client_at = time.monotonic()
            self._drain_owed = True
        ready = bool(state and state.ready)
        if ready:
            self._footprint.collect_if_grown()
        if ready and self._startup_cache_owed:
            self._startup_cache_owed = False
            StartupCache(JarCache(self._cache)).build_in_background()
        quiet = time.monotonic() - self._last_client_at
        if self._told_to_stop:
            self._stop()
        elif self._drain.running:
            self._drain.end_if_overdue()
        elif ready and self._drain_owed:
            if quiet >= QUIET_BEFORE_DRAIN:
                self._drain_owed = False
                self._drain.start()
        elif quiet >= self._idle_shutdown:
            self._stop()

    def _client_seen(self, state: State | None) -> bool:
        previous, self._use_mark = self._use_mark, self._home.last_use()
        if previous != self._use_mark:
            return True
        served = {state.bolt_port, state.http_port} if state else ports.listening(self._jvm)
        # The worker may connect or disconnect while we look, so its ports are taken before and after.
        own = self._drain.ports()
        peers = {remote for local, remote in ports.established(self._jvm) if local in served}
        return bool(peers - own - self._drain.ports())

    def _stop(self) -> None:
        # Whoever holds the lock is starting or stopping the server; we look again later.
        with suppress(Timeout), FileLock(self._home.control_lock, blocking=False):
            if self._told_to_stop or self._close_to_clients():
                shut_down(self._home)

    def _close_to_clients(self) -> bool:
        """A client notes its use and then reads the state; we do the reverse. So one always sees the other."""
        state = self._home.state()
        if state is None:
            return True
        self._home.save(replace(state, ready=False))
        if self._home.last_use() == self._use_mark:
            return True
        self._home.save(state)
        return False


def main(root: str, cache: str, idle_shutdown: str, jvm_pid: str) -> None:
    home = Home(Path(root))
    jvm = processes.identify(int(jvm_pid), processes.is_jvm, home)
    if jvm is None:
        return
    if home.run.is_dir():
        Supervisor(home, Path(cache), float(idle_shutdown), jvm).run()
    else:
        processes.kill([jvm])


if __name__ == "__main__":
    main(*sys.argv[1:])
