"""Rid a private store of what was deleted from it, by copying what is left into new files.

Neo4j only marks a deleted record as free, and never forgets the name of a property. Its own tool for this,
`database copy`, is not in the Community edition.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import psutil
from filelock import FileLock

from graphmem.errors import InvalidInput, Unavailable
from graphmem.local import control, detach, jvm, ports, replacement
from graphmem.local.config import add_to_config
from graphmem.local.files import write_atomically
from graphmem.local.home import Home, State
from graphmem.local.jars import JarCache
from graphmem.local.password import ensure_password
from graphmem.local.readiness import wait_until_ready
from graphmem.local.server import Server, describe, explained
from graphmem.local.sizing import MB, folder_mb, machine_mb, sizes_for
from graphmem.local.startup_cache import StartupCache
from graphmem.local.tether import tethered

if TYPE_CHECKING:
    from graphmem.settings import Settings

T = TypeVar("T")

# For the copy's transaction log, and for the merging of its indexes.
_SPARE_MB, _SPARE_SHARE = 200, 0.25
_LAST_CHECKPOINT_SECONDS = 300
_READ_ONLY = {"server.databases.default_to_read_only": "true"}
# The log is cut only at a checkpoint, and would otherwise grow as large as the store.
_SHORT_LOG = {"db.checkpoint.interval.time": "10s", "db.checkpoint.iops.limit": "-1"}


def scrub(settings: "Settings", copy: Callable[[Server, Server], T]) -> T:
    """`copy` fills the second server from the first. Clients wait meanwhile, and the next of them starts the server."""
    home = Home(settings.home)
    with explained("scrub"), FileLock(home.scrub_lock):
        _require_one_disk(home)
        _require_room(home)
        with control.held_stopped(home):
            try:
                result = _make_copy(home, settings, copy)
                replacement.decide(home)
            except Unavailable as error:
                raise Unavailable(
                    f"Nothing was scrubbed, and the store is as it was. {error}{_if_full(home)}"
                ) from error
            finally:
                replacement.settle_scrub(home)
    return result


def _require_one_disk(home: Home) -> None:
    """The copy takes the store's place by being renamed."""
    for part in replacement.STORE_PARTS:
        folder = home.data / part / "neo4j"
        if folder.is_symlink() or folder.is_mount() or folder.stat().st_dev != home.data.stat().st_dev:
            raise InvalidInput(f"A scrub can't replace {folder}, a link or another disk. Link all of {home.data}.")


def _free_mb(home: Home) -> int:
    return shutil.disk_usage(home.data).free // MB


def _require_room(home: Home) -> None:
    needed = round(folder_mb(home.data / "databases") * (1 + _SPARE_SHARE)) + _SPARE_MB
    if (free := _free_mb(home)) < needed:
        raise Unavailable(
            f"A scrub copies the store, which takes {needed:,} MB, and the disk of {home.root} has {free:,} MB free. "
            "Nothing was changed. Make room and try again."
        )


def _if_full(home: Home) -> str:
    return "\nThe disk is full. Make room and try again." if _free_mb(home) < _SPARE_MB // 4 else ""


def _make_copy(home: Home, settings: "Settings", copy: Callable[[Server, Server], T]) -> T:
    jars = JarCache(settings.cache)
    jars.ensure(settings.maven_mirror)
    ensure_password(home, jars)
    workshop = _furnished_workshop(home)
    old_state, new_state = _unknown_ports(home)
    options = StartupCache(jars).options()
    heap = sizes_for(machine_mb(), folder_mb(home.data / "databases")).heap
    with (
        _running(home, jars, old_state, options, _READ_ONLY) as old,
        _running(workshop, jars, new_state, [*options, f"-Xmx{heap}m"], _SHORT_LOG) as new,
    ):
        result = copy(_once_ready(home, old_state, old), _once_ready(workshop, new_state, new))
        old.terminate()
        new.terminate()
        try:
            new.wait(_LAST_CHECKPOINT_SECONDS)
        except subprocess.TimeoutExpired:
            raise Unavailable("The server of the copy did not finish writing it.") from None
    return result


def _furnished_workshop(home: Home) -> Home:
    """With the same `system` database, which knows the password, and the id that the new store must have."""
    workshop = replacement.workshop(home)
    workshop.create()
    write_atomically(workshop.password_file, home.password().encode())
    for folder in (*(f"{part}/system" for part in replacement.STORE_PARTS), "dbms"):
        if (home.data / folder).exists():
            shutil.copytree(home.data / folder, workshop.data / folder)
    return workshop


def _unknown_ports(home: Home) -> tuple[State, State]:
    """Not those that clients know, so that none reaches either server."""
    last = home.state()
    known = {last.bolt_port, last.http_port} if last else set()
    chosen: set[int] = set()
    while len(chosen) < 4:
        chosen |= {ports.choose(None)} - known
    return State(chosen.pop(), chosen.pop()), State(chosen.pop(), chosen.pop())


@contextmanager
def _running(
    home: Home, jars: JarCache, state: State, options: Sequence[str], config: Mapping[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """A server with no supervisor, whose worker would change the store."""
    command = jvm.prepare_server(home, jars, state, options)
    add_to_config(home, config)
    with home.console_log.open("wb") as log:
        server = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=jvm.environment(home),
            cwd=home.neo4j,
            creationflags=detach.NO_WINDOW,
        )
    with server:
        try:
            with tethered(server.pid):
                yield server
        finally:
            server.kill()


def _once_ready(home: Home, state: State, server: subprocess.Popen[bytes]) -> Server:
    wait_until_ready(home, state, psutil.Process(server.pid))
    return describe(home, replace(state, jvm_pid=server.pid))
