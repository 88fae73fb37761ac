"""A process that kills another once its own input ends, which the system sees to however its starter dies."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from graphmem.local import detach


@contextmanager
def tethered(pid: int) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-m", "graphmem.local.tether", str(pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=detach.python_environment(),
        start_new_session=True,
        creationflags=detach.NO_WINDOW,
    ) as tether:
        try:
            yield
        finally:
            tether.kill()


if __name__ == "__main__":
    with suppress(psutil.Error):
        held = psutil.Process(int(sys.argv[1]))
        sys.stdin.buffer.read()
        held.kill()
