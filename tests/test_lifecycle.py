"""Event loops, forks, and opening and closing."""

import asyncio
import inspect
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j.exceptions import DriverError

from graphmem import AsyncGraphMem, GraphMem, GraphMemError
from tests.support import WordEmbedder, output_of, python, texts


def test_the_async_client_has_every_method_of_the_sync_one(mem):
    awaited = AsyncGraphMem()
    for sync, wrapped in (
        (mem, awaited),
        *((getattr(mem, p), getattr(awaited, p)) for p in ("admin", "jobs", "entities", "forgetting")),
    ):
        for name in (name for name in dir(sync) if not name.startswith("_")):
            assert name in dir(wrapped)
    assert inspect.iscoroutinefunction(AsyncGraphMem.search)


async def test_both_clients_inside_a_running_loop(mem, namespace):
    mem.add("From the sync client")
    async with AsyncGraphMem(namespace=namespace) as root:
        ana = root.scope(user="ana")
        await ana.add("From the async client")
        assert [memory.text async for memory in ana.iter()] == texts(mem.list())
        assert len(await ana.search("client")) == 2


def test_the_async_client_across_two_loops(root, namespace):
    mem = AsyncGraphMem(namespace=namespace)
    added = asyncio.run(mem.add("Across loops"))
    assert asyncio.run(mem.get(added)) == added
    asyncio.run(mem.close())


async def test_a_slow_call_does_not_stall_the_loop(spare):
    entered, release, embedder = threading.Event(), threading.Event(), WordEmbedder()
    async with AsyncGraphMem(home=spare, embedder=embedder) as mem:
        embedder.fails_on = lambda _: entered.set() or not release.wait(30)
        adding = asyncio.create_task(mem.add("Slow"))
        while not entered.is_set():
            await asyncio.sleep(0.01)
        assert await mem.count() == 0 and not adding.done()
        release.set()
        assert (await adding).text == "Slow"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_both_clients_after_a_fork(mem, namespace):
    script = """import asyncio, os, sys, graphmem
scope = {"namespace": sys.argv[1], "user": "ana"}
mem, awaited = graphmem.GraphMem(**scope), graphmem.AsyncGraphMem(**scope)
mem.add_many(["before", "earlier"]); mem.search("x"); mem.search("x"); asyncio.run(awaited.count())
if (child := os.fork()) == 0:
    mem.add_many(["child", "kid"]); asyncio.run(awaited.add("async child"))
    sys.exit(mem.flush().waiting + (len(mem.search("child", mode="keyword")) != 2))
print(os.waitpid(child, 0)[1]); mem.add("after")"""
    assert output_of(python(script, namespace)) == "0"
    assert mem.count() == 6


def test_two_hundred_clients_leave_nothing_behind_and_call_nobody_else(root, namespace):
    script = """import gc, socket, sys, threading, psutil, graphmem
port, strangers = int(sys.argv[2].rsplit(":", 1)[1]), []
def guard(event, arguments):
    address = arguments[1] if event == "socket.connect" else arguments if event == "socket.getaddrinfo" else None
    if address and (address[0], int(address[1])) != ("127.0.0.1", port):
        strangers.append(address); raise OSError("refused")
sys.addaudithook(guard)
def use():
    with graphmem.GraphMem(namespace=sys.argv[1]) as mem:
        mem.add("A note"); mem.search("note")
    gc.collect(0)
    return threading.active_count(), len(psutil.Process().net_connections()), len(psutil.Process().open_files())
baseline = use()
for _ in range(200): last = use()
print(last == baseline, last[:2], strangers)"""
    assert output_of(python(script, namespace, root.admin.connection.uri)) == "True (1, 0) []"


def test_importing_has_no_side_effect(tmp_path):
    script = """import sys, threading
from graphmem import AsyncGraphMem, GraphMem
print(threading.active_count(), [name for name in ("openai", "onnxruntime", "neo4j", "rich") if name in sys.modules])"""
    assert output_of(python(script, env=os.environ | {"GRAPHMEM_HOME": str(tmp_path / "home")})) == "1 []"
    assert list(tmp_path.iterdir()) == []


def test_a_closed_client_says_so_and_a_handle_closes_nothing(root, namespace):
    with GraphMem(namespace=namespace) as mem:
        with mem.scope(user="bo") as bo:
            bo.add("A note")
        assert bo.count() == 1
    mem.close()
    with pytest.raises(GraphMemError, match="closed"):
        bo.count()


def test_closing_lets_another_threads_transaction_end_and_then_disconnects(root, namespace):
    mem, began, closed = GraphMem(namespace=namespace, worker=False), threading.Event(), threading.Event()
    db = mem._runtime.db
    driver = db._driver().driver

    def work(transaction):
        transaction.run("RETURN 1")
        began.set()
        closed.wait(60)
        return transaction.run("RETURN 2 AS n"), transaction.is_retry

    with ThreadPoolExecutor() as threads:
        writing = threads.submit(db.write, work)
        began.wait(60)
        mem.close()
        closed.set()
        assert writing.result() == ([{"n": 2}], False)
    with pytest.raises(DriverError, match="closed"):
        driver.session()


def test_arguments_beat_variables_which_beat_the_config_file(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text('secrets = "keep"\nshort_term = 7\ntimezone = "Asia/Tokyo"')
    monkeypatch.setenv("GRAPHMEM_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("GRAPHMEM_SECRETS", "refuse")
    settings = GraphMem(lazy=True, timezone="Europe/Lisbon")._runtime.settings
    assert (settings.short_term, settings.secrets, settings.timezone) == (7, "refuse", "Europe/Lisbon")
