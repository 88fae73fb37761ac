"""Choose loopback ports, and see what is on them."""

import os
import random
import socket
from contextlib import suppress

import psutil

from graphmem.errors import Unavailable

LOOPBACK = "127.0.0.1"
# Below the ranges from which systems give ports to outgoing connections, so ours stay free between runs.
CANDIDATES = range(20000, 32000)
BOLT_HANDSHAKE = bytes.fromhex("6060b017 00080805") + bytes(12)


def choose(preferred: int | None, *, other_than: int | None = None) -> int:
    # Not the shared generator: programs that seed it would all pick the same port.
    for port in (preferred, *random.SystemRandom().sample(CANDIDATES, 50)):
        if port and port != other_than and _is_free(port):
            return port
    raise Unavailable(f"Found no port to listen on at {LOOPBACK}. Allow that, or set neo4j_uri to your own server.")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        if os.name == "posix":  # As the server does, so that connections lingering from its last run don't count.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except (OSError, OverflowError):
            return False
    return True


def is_open(port: int) -> bool:
    """Far cheaper than `listening`, but blind to whose port it is."""
    with socket.socket() as probe:
        probe.settimeout(0.1)
        return probe.connect_ex((LOOPBACK, port)) == 0


def answers_bolt(port: int) -> bool:
    """Tells a live server from one that was killed or told to stop a moment ago."""
    try:
        with socket.socket() as probe:
            probe.settimeout(3)
            probe.connect((LOOPBACK, port))
            probe.sendall(BOLT_HANDSHAKE)
            return bool(probe.recv(4))
    except TimeoutError:
        return True  # Busy is not dead.
    except (OSError, OverflowError):
        return False


def listening(process: psutil.Process) -> set[int]:
    return {local for local, _ in _sockets(process, psutil.CONN_LISTEN)}


def established(process: psutil.Process) -> list[tuple[int, int]]:
    """The local and remote port of each open connection."""
    return _sockets(process, psutil.CONN_ESTABLISHED)


def _sockets(process: psutil.Process, status: str) -> list[tuple[int, int]]:
    with suppress(psutil.Error):
        found = (each for each in process.net_connections("tcp") if each.status == status)
        return [(each.laddr[1], each.raddr[1] if each.raddr else 0) for each in found if each.laddr]
    return []
