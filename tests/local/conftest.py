from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from graphmem.local.server import stop
from graphmem.settings import Settings

# Imported by every Python process that a test's server starts. It takes the place of the supervisor's worker,
# and behaves like it towards the server: it asks for it, connects, and stays for as long as the test wants.
STAND_IN_WORKER = """
import json, os, sys, time
from pathlib import Path

if sys.orig_argv[1:] == ["-m", "graphmem", "worker", "--drain"]:
    import socket, psutil
    from graphmem.local.server import ensure_running
    from graphmem.settings import Settings

    folder = Path(__file__).parent
    server = ensure_running(Settings())
    connection = socket.create_connection(("127.0.0.1", int(server.uri.rpartition(":")[2])))
    env = {name: value for name, value in os.environ.items() if "GRAPHMEM" in name}
    with (folder / "drains.jsonl").open("a") as log:
        print(json.dumps({"pid": os.getpid(), "nice": psutil.Process().nice(), "env": env}), file=log)
    time.sleep(0.7)
    while (folder / "hold").exists():
        time.sleep(0.05)
    os._exit(0)
"""


@pytest.fixture
def worker_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    folder = tmp_path / "worker"
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(STAND_IN_WORKER)
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return folder


@pytest.fixture
def make_settings(tmp_path: Path, worker_folder: Path) -> Iterator[Callable[..., Settings]]:
    """Settings for a new home and the default cache. Whatever they started is stopped afterwards."""
    made: list[Settings] = []

    def make(**given: Any) -> Settings:
        made.append(Settings(**{"home": tmp_path / "home", "idle_shutdown": 120, **given}))
        return made[-1]

    yield make
    for settings in made:
        stop(settings)
