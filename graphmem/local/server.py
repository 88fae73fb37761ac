"""The private Neo4j: one server for each home, shared by all of the user's processes."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import psutil

from graphmem.errors import InvalidInput, Unavailable
from graphmem.local import ports, processes
from graphmem.local.home import Home, State

if TYPE_CHECKING:
    from graphmem.settings import Settings

UNUSABLE_PATH = {errno.EACCES, errno.EEXIST, errno.ENAMETOOLONG, errno.ENOTDIR, errno.EPERM, errno.EROFS}
# Seconds. Enough for a small store; the scrub of a large one must not hang its clients for an hour.
SCRUB_PATIENCE = 60


@dataclass(frozen=True)
class Server:
    uri: str
    username: str
    password: str = field(repr=False)
    http_url: str
    pid: int


def ensure_running(settings: "Settings") -> Server:
    """Fetch and start the server if need be, and return once it accepts queries. Cheap when it is already up."""
    home = Home(settings.home)
    if processes.called_from_drain(home):
        # The supervisor's own worker is no client, and must not undo a stop.
        if server := running(settings):
            return server
        raise Unavailable("The private Neo4j has stopped. The remaining jobs will run after its next start.")
    home.note_use()
    state = _serving(home)
    if not (state and processes.identify(state.supervisor_pid, processes.is_supervisor, home)):
        from graphmem.local import control

        with explained("start"):
            if being_scrubbed(settings, patience=SCRUB_PATIENCE):
                raise Unavailable("The private Neo4j is being scrubbed. Try again once `graphmem scrub` has finished.")
            state = control.start(home, settings)
    return describe(home, state)


def running(settings: "Settings") -> Server | None:
    """The server, if it is up. Starts nothing, and does not count as use."""
    home = Home(settings.home)
    state = _serving(home)
    return describe(home, state) if state else None


def being_scrubbed(settings: "Settings", *, patience: float = 0.1) -> bool:
    """Whether a scrub is still under way after so many seconds."""
    from filelock import FileLock, Timeout

    lock = Home(settings.home).scrub_lock
    if not lock.exists():
        return False
    try:
        with FileLock(lock, timeout=patience):
            return False
    except Timeout:
        return True


def stop(settings: "Settings") -> bool:
    """Stop the server, its supervisor and its worker, and wait for that. Return whether the server was running."""
    from graphmem.local import control

    with explained("stop"):
        return control.stop(Home(settings.home))


def _serving(home: Home) -> State | None:
    state = home.state()
    if state and state.ready and home.password() and processes.identify(state.jvm_pid, processes.is_jvm, home):
        return state if ports.answers_bolt(state.bolt_port) else None
    return None


def describe(home: Home, state: State) -> Server:
    return Server(
        uri=f"bolt://{ports.LOOPBACK}:{state.bolt_port}",
        username="neo4j",
        password=home.password(),
        http_url=f"http://{ports.LOOPBACK}:{state.http_port}",
        pid=state.jvm_pid,
    )


@contextmanager
def explained(verb: str) -> Iterator[None]:
    try:
        yield
    except psutil.AccessDenied as error:
        raise Unavailable(f"Could not {verb} the private Neo4j: process {error.pid} is another account's.") from error
    except OSError as error:
        problem = f"Could not {verb} the private Neo4j: {error}."
        if error.errno in UNUSABLE_PATH:
            raise InvalidInput(f"{problem} The settings home and cache must name folders you can write to.") from error
        raise Unavailable(f"{problem} Check that there is free disk space and memory, and try again.") from error
