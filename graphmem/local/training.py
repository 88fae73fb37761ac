"""Build the startup cache, by rehearsing on a throwaway server that holds only made-up data."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from graphmem.local import detach, jvm, ports, processes
from graphmem.local.home import Home, State
from graphmem.local.jars import JarCache
from graphmem.local.password import ensure_password
from graphmem.local.readiness import wait_until_ready
from graphmem.local.startup_cache import StartupCache

TIMEOUT = 900


def build(cache: StartupCache) -> None:
    with suppress(Timeout), FileLock(cache.lock, blocking=False):
        if not cache.worth_building():
            return
        home = Home(cache.folder / "rehearsal")
        _clear(home)
        for outdated in cache.folder.glob("*.aot"):
            with suppress(OSError):
                outdated.unlink()
        try:
            _train(home, cache.jars).replace(cache.file)
        finally:
            # Not reached after a kill or a power cut, which deserve another try at once.
            cache.last_attempt.touch()
            _clear(home)


def _train(home: Home, jars: JarCache) -> Path:
    home.create()
    ensure_password(home, jars)
    recording, draft = home.run / "recording", home.run / "draft.aot"
    # The first run creates the store, so that the recorded one opens indexes as an everyday start does.
    _rehearse(home, jars, ["-XX:TieredStopAtLevel=1"])
    _rehearse(home, jars, ["-XX:AOTMode=record", f"-XX:AOTConfiguration={recording}"])
    options = ["-Xmx2g", "-XX:AOTMode=create", f"-XX:AOTConfiguration={recording}", f"-XX:AOTCache={draft}"]
    assembler = _run(home, jvm.command(home.run / "create.args", jars, options))
    try:
        if assembler.wait(TIMEOUT):
            raise subprocess.CalledProcessError(assembler.returncode, assembler.args)
    finally:
        assembler.kill()
    return draft


def _rehearse(home: Home, jars: JarCache, options: Sequence[str]) -> None:
    bolt_port = ports.choose(None)
    state = State(bolt_port, ports.choose(None, other_than=bolt_port))
    server = _run(home, jvm.prepare_server(home, jars, state, options))
    try:
        wait_until_ready(home, state, psutil.Process(server.pid))
        login = {
            "GRAPHMEM_NEO4J_URI": f"bolt://{ports.LOOPBACK}:{bolt_port}",
            "GRAPHMEM_NEO4J_PASSWORD": home.password() or "",
            "GRAPHMEM_CONFIG": str(home.run / "no-such-config.toml"),
        }
        command = [sys.executable, "-m", "graphmem.interfaces.rehearsal"]
        subprocess.run(command, env=detach.python_environment() | login, check=True, timeout=TIMEOUT)
        server.terminate()
        server.wait(TIMEOUT)
    finally:
        server.kill()


def _run(home: Home, command: Sequence[str]) -> subprocess.Popen[bytes]:
    with home.console_log.open("wb") as log:
        return subprocess.Popen(command, stdout=log, stderr=log, env=jvm.environment(home), cwd=home.neo4j)


def _clear(home: Home) -> None:
    processes.kill(processes.find_all(processes.is_jvm, home))
    shutil.rmtree(home.root, ignore_errors=True)


if __name__ == "__main__":
    processes.lower_priority(psutil.Process().pid)
    build(StartupCache(JarCache(Path(sys.argv[1]))))
