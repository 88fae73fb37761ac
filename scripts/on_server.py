"""Run the tests through `neo4j://` on a Neo4j that graphmem did not start: `python -m scripts.on_server 5.26.30`.

Arguments after the version go to pytest. Any version but the pinned one needs Maven's `mvn`, the first time.
"""

import argparse
import contextlib
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from graphmem.local import config, jvm
from graphmem.local.home import Home
from graphmem.local.jar import Jar
from graphmem.local.jars import JarCache, neo4j_version
from graphmem.local.ports import LOOPBACK, is_open
from graphmem.settings import load_settings
from scripts.pin_jars import resolve

_STARTING_SECONDS = 300


def jars_of(version: str) -> JarCache:
    settings = load_settings()
    if version == neo4j_version():
        pinned = JarCache(settings.cache)
        pinned.ensure(settings.maven_mirror)
        return pinned
    folder = settings.cache / "neo4j" / version / "jars"
    order = folder / "order.txt"
    if not order.exists():
        found = resolve(version, Path.home() / ".m2" / "repository")
        folder.mkdir(parents=True, exist_ok=True)
        for jar in found:
            (folder / jar.name).write_bytes(jar.read_bytes())
        order.write_text("\n".join(jar.name for jar in found))
    # Maven has checked the sums.
    return JarCache(settings.cache, [Jar("", 0, name) for name in order.read_text().split()], folder)


def configure(home: Home, port: int) -> None:
    settings = config.SILENT | config.CLOSED | config.TUNED
    # A user's server speaks Cypher 5 unless told otherwise, and an older one lacks some of these settings.
    del settings["db.query.default_language"]
    settings |= {
        "server.config.strict_validation.enabled": "false",
        "server.http.enabled": "false",
        "server.memory.pagecache.size": "512m",
        "server.bolt.listen_address": f"{LOOPBACK}:{port}",
        "server.bolt.advertised_address": f"{LOOPBACK}:{port}",
    }
    (home.conf / "neo4j.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


@contextlib.contextmanager
def server(version: str, password: str) -> Iterator[str]:
    """An empty server in a folder that is removed afterwards. Yields its address."""
    jars = jars_of(version)
    with socket.create_server((LOOPBACK, 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="graphmem-on-server-") as folder:
        home = Home(Path(folder))
        home.create()
        configure(home, port)

        def java(*arguments: str) -> subprocess.Popen[bytes]:
            command = jvm.command(home.run / "java.args", jars, arguments)
            with home.console_log.open("ab") as log:
                return subprocess.Popen(command, env=jvm.environment(home), stdout=log, stderr=log)

        java("-XX:TieredStopAtLevel=1", "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", password).wait()
        main = "CommunityEntryPoint" if version.startswith("5.") else "Neo4jCommunity"
        options = [f"--home-dir={home.neo4j}", f"--config-dir={home.conf}", "--console-mode"]
        with java("-Xmx2g", "-Xmn128m", *jvm.compiler_options(), f"org.neo4j.server.{main}", *options) as process:
            try:
                deadline = time.monotonic() + _STARTING_SECONDS
                while not is_open(port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise SystemExit(f"Neo4j {version} did not start.\n{home.console_log.read_text()}")
                    time.sleep(0.2)
                yield f"neo4j://{LOOPBACK}:{port}"
            finally:
                process.kill()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hold", action="store_true", help="print the tests' variables, and wait until interrupted")
    parser.add_argument("version", help="a release of Neo4j Community, such as 5.26.30, or `pinned`")
    parser.add_argument("pytest", nargs=argparse.REMAINDER)
    given = parser.parse_args(arguments)
    version, password = neo4j_version() if given.version == "pinned" else given.version, secrets.token_hex(12)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with server(version, password) as shared, server(version, password) as spare:
        variables = {
            "GRAPHMEM_TEST_NEO4J_URI": shared,
            "GRAPHMEM_TEST_SPARE_NEO4J_URI": spare,
            "GRAPHMEM_TEST_NEO4J_PASSWORD": password,
        }
        while given.hold:
            print("export", *(f"{name}={value}" for name, value in variables.items()), flush=True)
            time.sleep(10**6)
        return subprocess.call([sys.executable, "-m", "pytest", "-q", *given.pytest], env=os.environ | variables)


if __name__ == "__main__":
    sys.exit(main())
