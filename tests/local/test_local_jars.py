import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from graphmem.errors import InvalidInput, Unavailable
from graphmem.local import download
from graphmem.local.jar import Jar
from graphmem.local.jars import JarCache, pinned

CONTENT = {f"org/example/{name}/1/{name}-1.jar": name.encode() * 70_000 for name in ("a", "bb", "ccc")}
JARS = [Jar(hashlib.sha256(content).hexdigest(), len(content), path) for path, content in CONTENT.items()]


class Mirror(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), MirrorHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/maven/"
        self.content = dict(CONTENT)
        self.requests: list[str] = []
        self.cuts: dict[str, int] = {}


class MirrorHandler(BaseHTTPRequestHandler):
    server: Mirror

    def do_GET(self) -> None:
        path = self.path.removeprefix("/maven/")
        self.server.requests.append(path)
        if (content := self.server.content.get(path)) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        if self.server.cuts.get(path):
            self.server.cuts[path] -= 1
            content = content[: len(content) // 2]
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        """Stderr is what the tests read."""


@pytest.fixture
def mirror(monkeypatch: pytest.MonkeyPatch) -> Iterator[Mirror]:
    monkeypatch.setattr(download, "PAUSES_BETWEEN_TRIES", (0.05, 0.05))
    with Mirror() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def jars(tmp_path: Path) -> JarCache:
    return JarCache(tmp_path, JARS)


def complete(jars: JarCache) -> bool:
    return [path.read_bytes() for path in jars.class_path] == list(CONTENT.values())


def test_pinned_jars_can_share_one_folder() -> None:
    assert len({jar.name for jar in pinned()}) == len(pinned()) > 100


def test_downloads_once_with_progress_on_stderr(
    jars: JarCache, mirror: Mirror, capsys: pytest.CaptureFixture[str]
) -> None:
    jars.ensure(mirror.url)
    first = capsys.readouterr()
    jars.ensure(mirror.url)
    assert complete(jars)
    assert sorted(mirror.requests) == sorted(CONTENT)
    assert first.out == ""
    assert "Downloading Neo4j" in first.err
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("damaged", [b"", b"bb" * 100, b"xx" * 70_000, None], ids=["empty", "cut", "changed", "gone"])
def test_repairs_only_the_damaged_jar(jars: JarCache, mirror: Mirror, damaged: bytes | None) -> None:
    jars.ensure(mirror.url)
    mirror.requests.clear()
    jar = jars.class_path[1]
    jar.unlink()
    if damaged is not None:
        jar.write_bytes(damaged)
        os.utime(jar, (1, 1))
    jars.ensure(mirror.url)
    assert complete(jars)
    assert mirror.requests == [JARS[1].repository_path]


def test_retries_a_dropped_connection(jars: JarCache, mirror: Mirror) -> None:
    mirror.cuts[JARS[2].repository_path] = 1
    jars.ensure(mirror.url)
    assert complete(jars)


def test_an_interrupted_download_is_finished_next_time(jars: JarCache, mirror: Mirror) -> None:
    mirror.cuts[JARS[2].repository_path] = 99
    with pytest.raises(Unavailable, match=r"ccc-1\.jar.*maven_mirror"):
        jars.ensure(mirror.url)
    assert not jars.class_path[2].exists()
    (jars.folder / "ccc-1.jar.part").write_bytes(b"left by a killed process")
    mirror.cuts.clear()
    jars.ensure(mirror.url)
    assert complete(jars)
    assert not list(jars.folder.glob("*.part"))


def test_refuses_a_jar_with_the_wrong_checksum(jars: JarCache, mirror: Mirror) -> None:
    mirror.content[JARS[0].repository_path] = b"z" * JARS[0].size
    with pytest.raises(Unavailable, match="checksum"):
        jars.ensure(mirror.url)
    assert not jars.class_path[0].exists()


def test_errors_hide_the_mirrors_password(jars: JarCache, mirror: Mirror) -> None:
    mirror.content.clear()
    with pytest.raises(Unavailable, match="404") as raised:
        jars.ensure(mirror.url.replace("://", "://ana:sesame@"))
    assert "sesame" not in str(raised.value)


def test_refuses_a_mirror_that_is_no_web_address(jars: JarCache) -> None:
    with pytest.raises(InvalidInput, match="maven_mirror"):
        jars.ensure("my mirror")


def test_concurrent_callers_share_one_download(jars: JarCache, mirror: Mirror) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: JarCache(jars.cache, JARS).ensure(mirror.url), range(4)))
    assert complete(jars)
    assert sorted(mirror.requests) == sorted(CONTENT)


def test_a_stalled_download_does_not_keep_the_mcp_server_alive(tmp_path: Path) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(100)
        env = os.environ | {
            "GRAPHMEM_HOME": str(tmp_path / "home"),
            "GRAPHMEM_CACHE": str(tmp_path / "cache"),
            "GRAPHMEM_EMBEDDING_MODEL": "none",
            "GRAPHMEM_MAVEN_MIRROR": f"http://127.0.0.1:{silent.getsockname()[1]}",
        }
        command = [sys.executable, "-m", "graphmem", "mcp", "--user", "ana"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, text=True) as server:
            try:
                for message in messages:
                    print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
                with silent.accept()[0]:
                    server.communicate(timeout=40)
            finally:
                server.kill()
    assert server.returncode == 0
