"""End all of a home's processes, in an order that loses nothing."""

import os
from contextlib import suppress

from graphmem.local import disk, processes
from graphmem.local.home import Home, State

DRAIN_GRACE = 3
CHECKPOINT_GRACE = 60


def shut_down(home: Home) -> bool:
    """Return whether a server was running. The caller holds the control lock, if the home still has one."""
    state = home.state()
    if state:
        with suppress(OSError):  # A full disk must not keep the server up.
            home.save(State(state.bolt_port, state.http_port))
    # The supervisor goes first, so that it starts nothing more. On Windows our parent may be our own launcher.
    ourselves = (os.getpid(), os.getppid())
    processes.kill([each for each in processes.find_all(processes.is_supervisor, home) if each.pid not in ourselves])
    processes.terminate(processes.find_all(processes.is_drain, home), DRAIN_GRACE)
    jvms = processes.find_all(processes.is_jvm, home)
    # With no room for a checkpoint it would try until the grace ran out. The next start replays its log instead.
    if state and any(jvm.pid == state.jvm_pid for jvm in jvms) and disk.free_mb(home) != 0:
        processes.terminate(jvms, CHECKPOINT_GRACE)
    else:
        # A stray from a deleted home would write its last checkpoint into whatever now has that path.
        processes.kill(jvms)
    if state:
        processes.wait_if_dying(state.jvm_pid)
    return bool(jvms)
