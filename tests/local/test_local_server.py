"""A start is slow, so each test takes one server through a whole story."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import neo4j
import psutil
import pytest
from neo4j.exceptions import AuthError

from graphmem.errors import InvalidInput, Unavailable
from graphmem.local import config, processes, supervisor
from graphmem.local.home import Home
from graphmem.local.server import Server, ensure_running, running, stop
from graphmem.local.startup_cache import StartupCache
from graphmem.settings import Settings

MakeSettings = Callable[..., Settings]
CLIENT = """
import sys, psutil
from graphmem.local.server import ensure_running
from graphmem.settings import Settings

print(ensure_running(Settings(home=sys.argv[1], idle_shutdown=120)).pid)
assert not psutil.Process().children()
print(sorted({"filelock", "jgo", "neo4j", "requests", "rich"} & set(sys.modules)))
"""


def client(settings: Settings) -> subprocess.Popen[str]:
    command = [sys.executable, "-W", "error::ResourceWarning", "-c", CLIENT, str(settings.home)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def output(process: subprocess.Popen[str]) -> list[str]:
    """Returns only if the server kept none of the client's pipes."""
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    assert "Warning" not in err
    return out.splitlines()


def query(server: Server, text: str) -> Any:
    with (
        neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver,
        driver.session(database="neo4j") as session,
    ):
        return session.run(text).value()


def port(url: str) -> int:
    return int(url.rpartition(":")[2])


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def found(settings: Settings, *roles: processes.Role) -> list[psutil.Process]:
    roles = roles or (processes.is_jvm, processes.is_supervisor, processes.is_drain)
    return [process for role in roles for process in processes.find_all(role, Home(settings.home))]


def drains(worker_folder: Path) -> list[dict[str, Any]]:
    log = worker_folder / "drains.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def assert_private(settings: Settings, server: Server) -> None:
    sockets = psutil.Process(server.pid).net_connections("inet")
    assert {each.laddr[0] for each in sockets if each.laddr} == {"127.0.0.1"}
    assert all(each.type == socket.SOCK_STREAM for each in sockets)
    assert stat.S_IMODE(settings.home.stat().st_mode) == 0o700
    assert server.password not in repr(server)
    assert all(server.password not in f"{each.cmdline()} {each.environ()}" for each in found(settings))
    with pytest.raises(AuthError):
        query(replace(server, password="neo4j"), "RETURN 1")


def test_first_users_share_one_private_server_until_its_home_is_deleted(
    make_settings: MakeSettings, tmp_path: Path
) -> None:
    settings = make_settings(home=tmp_path / "Zoë's 記憶 #1")
    settings.home.mkdir(mode=0o755)
    pids = {output(each)[0] for each in [client(settings) for _ in range(4)]}

    server = running(settings)
    assert server is not None
    assert pids == {str(server.pid)}
    assert [jvm.pid for jvm in found(settings, processes.is_jvm)] == [server.pid]
    assert query(server, "RETURN 1") == [1]
    assert output(client(settings)) == [str(server.pid), "[]"], "a warm call imports nothing heavy"
    assert_private(settings, server)

    shutil.rmtree(settings.home)
    wait_for(lambda: not found(settings))
    assert not settings.home.exists()


def test_recovers_from_kills_and_a_reboot(make_settings: MakeSettings) -> None:
    settings = make_settings()
    first = ensure_running(settings)

    processes.kill(found(settings, processes.is_supervisor))
    assert ensure_running(settings) == first, "the JVM is kept, for the sake of its other clients"
    assert len(found(settings, processes.is_supervisor)) == 1

    query(first, "CREATE (:Note {text: 'kept'})")
    psutil.Process(first.pid).kill()
    second = ensure_running(settings)
    assert second.pid != first.pid
    assert replace(second, pid=first.pid) == first, "the ports and the password stay"

    processes.kill(found(settings))
    third = start_as_after_reboot(settings, taken_port=port(first.uri))
    assert third.uri != first.uri
    assert third.http_url == first.http_url
    assert query(third, "MATCH (note:Note) RETURN note.text") == ["kept"]


def start_as_after_reboot(settings: Settings, taken_port: int) -> Server:
    home = Home(settings.home)
    stale = home.state()
    assert stale is not None
    with (
        subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as stranger,
        socket.create_server(("127.0.0.1", taken_port)),
    ):
        home.save(replace(stale, jvm_pid=stranger.pid, supervisor_pid=stranger.pid))
        assert running(settings) is None
        server = ensure_running(settings)
        assert stranger.poll() is None
        return server


def test_drains_after_clients_and_stops_when_idle(
    make_settings: MakeSettings, worker_folder: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("GRAPHMEM_TIMEZONE", "Asia/Tokyo")
    settings = make_settings(idle_shutdown=1)
    hold = worker_folder / "hold"
    hold.touch()
    server = ensure_running(settings)

    with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
        driver.verify_connectivity()
        time.sleep(supervisor.QUIET_BEFORE_DRAIN + 1)
        assert running(settings) == server
        assert drains(worker_folder) == []
    wait_for(lambda: drains(worker_folder))
    assert ensure_running(settings) == server  # A client too brief to be seen connected.
    hold.unlink()
    wait_for(lambda: not found(settings))

    first, _ = drains(worker_folder)
    assert first["nice"] > 0
    assert not Path(first["env"].pop("GRAPHMEM_CONFIG")).exists()
    assert {name: value for name, value in first["env"].items() if name.startswith("GRAPHMEM_")} == {
        "GRAPHMEM_HOME": str(settings.home),
        "GRAPHMEM_CACHE": str(settings.cache),
        "GRAPHMEM_EMBEDDING_MODEL": "none",
    }
    assert "Stopped." in Home(settings.home).console_log.read_text()


def test_stop_ends_the_worker_and_a_lost_password_is_replaced(make_settings: MakeSettings, worker_folder: Path) -> None:
    settings = make_settings()
    (worker_folder / "hold").touch()
    first = ensure_running(settings)
    query(first, "CREATE (:Note {text: 'kept'})")
    wait_for(lambda: drains(worker_folder))
    assert found(settings, processes.is_drain)

    assert stop(settings) is True
    assert not found(settings)
    assert running(settings) is None
    assert stop(settings) is False

    Home(settings.home).password_file.unlink()
    second = ensure_running(settings)
    assert second.password != first.password
    assert query(second, "MATCH (note:Note) RETURN note.text") == ["kept"]


def test_a_failed_start_is_retried_without_the_startup_cache_and_shows_the_log(
    make_settings: MakeSettings, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    settings = make_settings()
    damaged = tmp_path / "damaged.aot"
    damaged.write_bytes(b"not a cache")
    locate = StartupCache.__init__

    def locate_damaged(cache: StartupCache, *arguments: Any) -> None:
        locate(cache, *arguments)
        cache.file = damaged

    monkeypatch.setattr(StartupCache, "__init__", locate_damaged)
    # Only the second try, without the cache, gets as far as reading its configuration.
    monkeypatch.setitem(config.TUNED, "no.such.setting", "1")
    with pytest.raises(Unavailable, match=r"(?s)stopped while starting.*no\.such\.setting"):
        ensure_running(settings)
    assert not found(settings)


def test_looking_and_stopping_create_nothing(make_settings: MakeSettings) -> None:
    settings = make_settings()
    assert running(settings) is None
    assert stop(settings) is False
    assert not settings.home.exists()


def test_the_supervisors_worker_starts_no_server(make_settings: MakeSettings, monkeypatch: pytest.MonkeyPatch) -> None:
    settings = make_settings()
    monkeypatch.setenv(processes.DRAIN_VARIABLE, str(settings.home))
    with pytest.raises(Unavailable, match="has stopped"):
        ensure_running(settings)
    assert not settings.home.exists()


@pytest.mark.parametrize("content", ["", "{", "[]", '{"bolt_port": "x", "http_port": 1}'])
def test_a_damaged_state_file_means_stopped(make_settings: MakeSettings, content: str) -> None:
    settings = make_settings()
    home = Home(settings.home)
    home.create()
    (home.run / "state.json").write_text(content)
    assert running(settings) is None


@pytest.mark.parametrize("setting", ["home", "cache"])
def test_a_file_in_place_of_a_folder_is_explained(make_settings: MakeSettings, tmp_path: Path, setting: str) -> None:
    (tmp_path / "file").touch()
    with pytest.raises(InvalidInput, match="folders you can write to"):
        ensure_running(make_settings(**{setting: tmp_path / "file"}))


@pytest.mark.parametrize("name", ["🧠", f"a{os.pathsep}b"])
def test_a_cache_that_java_cannot_load_from_is_refused(make_settings: MakeSettings, tmp_path: Path, name: str) -> None:
    with pytest.raises(InvalidInput, match="Set cache"):
        ensure_running(make_settings(cache=tmp_path / name))
    assert not (tmp_path / name).exists()
