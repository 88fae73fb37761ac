"""Start and stop a home's processes, one caller at a time."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import psutil
from filelock import FileLock, Timeout

from graphmem.errors import Unavailable
from graphmem.local import detach, disk, jvm, ports, processes
from graphmem.local.home import Home, State
from graphmem.local.jars import JarCache
from graphmem.local.password import ensure_password
from graphmem.local.replacement import settle_scrub
from graphmem.local.shutdown import shut_down
from graphmem.local.startup_cache import StartupCache

if TYPE_CHECKING:
    from graphmem.settings import Settings


def start(home: Home, settings: "Settings") -> State:
    home.create()
    with FileLock(home.control_lock):
        home.stop_mark.unlink(missing_ok=True)
        state = _take_over(home, settings) or _start_afresh(home, settings)
        home.note_use()
        return state


def stop(home: Home) -> bool:
    if not home.run.is_dir():
        return shut_down(home)
    with FileLock(home.control_lock):
        with suppress(OSError):  # a full disk must not prevent a stop
            home.stop_mark.touch()
        return shut_down(home)


def kill_if_broken(home: Home) -> None:
    """It is asked again under the lock, since another client may have had it replaced already."""
    from graphmem.local.readiness import is_broken

    with FileLock(home.control_lock):
        state = home.state()
        if state and (server := processes.identify(state.jvm_pid, processes.is_jvm, home)) and is_broken(home, state):
            processes.kill([server])


def _take_over(home: Home, settings: "Settings") -> State | None:
    """Keep a JVM that is well, though its supervisor or its starter may have died: it could have clients."""
    state = home.state()
    if not (state and home.password() and processes.identify(state.jvm_pid, processes.is_jvm, home)):
        return None
    if state.ready and not ports.answers_bolt(state.bolt_port):
        return None
    if not processes.identify(state.supervisor_pid, processes.is_supervisor, home):
        processes.kill(processes.find_all(processes.is_supervisor, home) + processes.find_all(processes.is_drain, home))
        state = _supervise(home, settings, state)
    with suppress(Unavailable):
        return state if state.ready else _await_ready(home, state)
    return None


def _start_afresh(home: Home, settings: "Settings") -> State:
    shut_down(home)
    _refuse_if_run_elsewhere(home)
    settle_scrub(home)
    disk.require_room(home)
    jvm.require_loadable(settings.cache)
    jars = JarCache(settings.cache)
    jars.ensure(settings.maven_mirror)
    if sys.stderr and sys.stderr.isatty():
        print("Starting the private Neo4j...", file=sys.stderr, flush=True)
    ensure_password(home, jars)
    startup_cache = StartupCache(jars)
    options = startup_cache.options()
    state = _launch(home, settings, jars, options)
    # Imported only now, so that the driver loads while the JVM does.
    from graphmem.local.readiness import StartFailed

    with suppress(StartFailed):
        return _await_ready(home, state)
    # Rule out what we can mend: a port taken at the last moment, a jar that rotted, a bad startup cache.
    jars.ensure(settings.maven_mirror, recheck=True)
    state = _await_ready(home, _launch(home, settings, jars, options=()))
    if options:
        startup_cache.discard()
    return state


@contextmanager
def held_stopped(home: Home) -> Iterator[None]:
    """Whoever wants the server meanwhile waits."""
    with FileLock(home.control_lock):
        shut_down(home)
        _refuse_if_run_elsewhere(home)
        settle_scrub(home)
        yield


def _refuse_if_run_elsewhere(home: Home) -> None:
    try:
        with FileLock(home.supervisor_lock, timeout=2):
            return
    except Timeout:
        raise Unavailable(
            f"The server of {home.root} is run from another container, machine or account. "
            "Stop it there, use another home, or share a server through neo4j_uri."
        ) from None


def _launch(home: Home, settings: "Settings", jars: JarCache, options: Sequence[str]) -> State:
    last = home.state()
    bolt_port = ports.choose(last.bolt_port if last else None, other_than=last.http_port if last else None)
    state = State(bolt_port, ports.choose(last.http_port if last else None, other_than=bolt_port))
    command = jvm.prepare_server(home, jars, state, options)
    home.console_log.write_bytes(b"")
    pid = detach.spawn(command, log=home.console_log, env=jvm.environment(home), cwd=home.neo4j)
    return _supervise(home, settings, replace(state, jvm_pid=pid))


def _supervise(home: Home, settings: "Settings", state: State) -> State:
    arguments = (home.root, settings.cache, settings.idle_shutdown, state.jvm_pid)
    command = [sys.executable, "-m", processes.SUPERVISOR_MODULE, *map(str, arguments)]
    home.save(state)
    state = replace(
        state, supervisor_pid=detach.spawn(command, log=home.supervisor_log, env=detach.python_environment())
    )
    home.save(state)
    return state


def _await_ready(home: Home, state: State) -> State:
    from graphmem.local.readiness import StartFailed, wait_until_ready

    try:
        wait_until_ready(home, state, psutil.Process(state.jvm_pid))
    except psutil.NoSuchProcess:
        shut_down(home)
        raise StartFailed(home, "stopped while starting") from None
    except Unavailable:
        shut_down(home)
        raise
    state = replace(state, ready=True)
    home.save(state)
    return state
