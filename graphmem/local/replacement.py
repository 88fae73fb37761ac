"""Put a scrubbed store in the place of the old one, so that a kill at any point leaves one of the two whole.

One rename decides it. Before that the copy is rubbish; after it, whoever comes next finishes the job.
"""

import os
import shutil
from pathlib import Path

from graphmem.local import processes
from graphmem.local.home import Home

# Each has a folder for each database. The `system` database, with the accounts, holds no memories.
STORE_PARTS = ("databases", "transactions")
# A JVM that crashes leaves pieces of its memory in its working directory.
_CRASH_REPORTS = ("hs_err_pid*", "replay_pid*", "core", "core.*", "*.hprof", "*.mdmp")


def workshop(home: Home) -> Home:
    """Where the copy is made. It is inside `data`, which may be a disk of its own."""
    return Home(home.data / "scrubbing")


def _decided(home: Home) -> Path:
    return home.data / "scrubbed"


def decide(home: Home) -> None:
    """The copy is complete, and its server has stopped."""
    copy = workshop(home).data
    for path in (*copy.rglob("*"), copy):
        _sync(path)
    copy.rename(_decided(home))
    _sync(home.data)


def settle_scrub(home: Home) -> None:
    """Finish a scrub that was decided, and clear away any other. The caller holds the control lock, and no server."""
    if workshop(home).root.exists():
        processes.kill(processes.find_all(processes.is_jvm, workshop(home)))
        shutil.rmtree(workshop(home).root)
    if not _decided(home).exists():
        return
    for part in STORE_PARTS:
        new, old = _decided(home) / part / "neo4j", home.data / part / "neo4j"
        if new.exists():
            _remove(old)
            new.rename(old)
            _sync(old.parent)
    for path in (*home.logs.glob("*"), *(found for name in _CRASH_REPORTS for found in home.neo4j.glob(name))):
        _remove(path)
    shutil.rmtree(_decided(home))
    _sync(home.data)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    if os.name == "nt" and path.is_dir():  # Windows can't open a folder.
        return
    descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
