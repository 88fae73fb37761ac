"""Recognise and end the processes of one home.

A process is known by its command line, which names the home. A pid alone proves nothing after a reboot.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import psutil

from graphmem.local.home import Home

SUPERVISOR_MODULE = "graphmem.local.supervisor"
DRAIN_ARGUMENTS = ["-m", "graphmem", "worker", "--drain"]
# Set to the home in the supervisor's own worker. It is no setting, so it lacks their prefix.
DRAIN_VARIABLE = "DRAINING_GRAPHMEM_HOME"

Role = Callable[[psutil.Process, Home], bool]


def home_option(home: Home) -> str:
    return f"--home-dir={home.neo4j}"


def is_jvm(process: psutil.Process, home: Home) -> bool:
    return home_option(home) in process.cmdline()


def is_supervisor(process: psutil.Process, home: Home) -> bool:
    return process.cmdline()[1:4] == ["-m", SUPERVISOR_MODULE, str(home.root)]


def is_drain(process: psutil.Process, home: Home) -> bool:
    return process.cmdline()[1:] == DRAIN_ARGUMENTS and process.environ().get(DRAIN_VARIABLE) == str(home.root)


def called_from_drain(home: Home) -> bool:
    return os.environ.get(DRAIN_VARIABLE) == str(home.root)


def identify(pid: int, role: Role, home: Home) -> psutil.Process | None:
    with suppress(psutil.Error, OSError, OverflowError):
        process = psutil.Process(pid)
        if role(process, home):
            return process
    return None


def find_all(role: Role, home: Home) -> list[psutil.Process]:
    """Also finds those that no record names, because their starter was killed or the home was replaced."""
    return [process for pid in psutil.pids() if (process := identify(pid, role, home))]


def alive(process: psutil.Process) -> bool:
    try:
        # A dying JVM shows as a zombie while its other threads still hold the ports and the store's lock.
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.Error:
        return False


def wait_for_exit(processes: Sequence[psutil.Process], timeout: float) -> None:
    # psutil's own wait never ends for a zombie in a container whose first process reaps none.
    deadline = time.monotonic() + timeout
    while any(map(alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.01)


def wait_if_dying(jvm_pid: int) -> None:
    """A JVM that was just killed has lost its command line, but may not have let go of its ports."""
    with suppress(psutil.Error, OverflowError):
        process = psutil.Process(jvm_pid)
        if process.name() == "java" and (process.status() == psutil.STATUS_ZOMBIE or not process.cmdline()):
            wait_for_exit([process], timeout=10)


def kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for_exit(processes, timeout=10)


def terminate(processes: Sequence[psutil.Process], grace: float) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    wait_for_exit(processes, grace)
    kill(processes)


def lower_priority(pid: int) -> None:
    with suppress(psutil.Error):
        psutil.Process(pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 15))
