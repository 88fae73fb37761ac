"""Event loops, forks, and opening and closing."""

import asyncio
import inspect
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from neo4j.exceptions import DriverError

from graphmem import AsyncGraphMem, GraphMem, GraphMemError
from graphmem.evolve import indexing, kinds, worker
from graphmem.ingest import add
from graphmem.local import control, server
from graphmem.local.home import Home
from tests.support import WordEmbedder, driver_on, eventually, output_of, python, texts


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


def test_a_call_during_a_close_starts_nothing_again(root, namespace, monkeypatch):
    mem, refusals = GraphMem(namespace=namespace), []
    close = worker.Worker.close

    def call_and_close(own):
        with pytest.raises(GraphMemError, match="closed") as refusal:
            mem.add("Too late")
        refusals.append(refusal)
        close(own)

    monkeypatch.setattr(worker.Worker, "close", call_and_close)
    mem.close()
    assert len(refusals) == 1 and root.scope(namespace=namespace).count() == 0


def test_a_bulk_add_that_is_overtaken_by_a_close_says_so(root, namespace, monkeypatch):
    mem = GraphMem(namespace=namespace, worker=False)
    embed = indexing.embed

    def embed_and_close(*arguments, **options):
        embedded = embed(*arguments, **options)
        mem.close()
        return embedded

    monkeypatch.setattr(add, "_BATCH_MEMORIES", 1)
    monkeypatch.setattr(indexing, "embed", embed_and_close)
    with pytest.raises(GraphMemError, match="closed"):
        mem.add_many(["One", "Two"])


def test_a_thread_goes_on_working_after_the_main_one_has_returned(root, namespace):
    script = """import sys, threading, graphmem
mem = graphmem.GraphMem(namespace=sys.argv[1])
def work():
    threading.main_thread().join()
    mem.add_many(["The kayak is blue", "Taxes are due in May"])
    print([mem.search("boat", mode="vector")[0].memory.text for _ in range(3)][-1], mem.flush().waiting)
threading.Thread(target=work).start()"""
    assert output_of(python(script, namespace)) == "The kayak is blue 0"


def test_a_flush_that_gave_up_on_a_locked_space_does_not_hold_up_the_close(root, namespace):
    mem = GraphMem(namespace=namespace, worker=False)
    note = mem.add("A note")
    mem._runtime.running.worker.count_jobs([mem.space.key])
    with driver_on(root.admin.connection) as driver, driver.session() as session, ThreadPoolExecutor() as threads:
        session.run("MATCH (j:Job)-[:FOR]->(:Memory {id: $id}) DETACH DELETE j", id=note.id).consume()
        with session.begin_transaction() as holder:
            holder.run("MATCH (s:Space {key: $key}) SET s.locked = true", key=mem.space.key).consume()
            mem.flush(2)
            assert threads.submit(mem.close).exception(60) is None


@pytest.mark.private_server
def test_an_idle_client_does_not_undo_a_stop(spare, monkeypatch):
    """The shutdown itself is left out, to spare a start."""
    polls = []
    monkeypatch.setattr(control, "shut_down", lambda _: True)
    monkeypatch.setattr(worker, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(kinds, "claim_next", lambda backend, *_, **__: polls.append(backend.client))
    with GraphMem(home=spare, embedding_model="none") as mem:
        client = mem._runtime.running.backend.client
        eventually(lambda: client in polls)
        server.stop(mem.settings)
        time.sleep(0.5)
        polls.clear()
        time.sleep(0.5)
        while_stopped = polls.count(client)
        control.start(Home(spare), mem.settings)
        assert while_stopped == 0 and eventually(lambda: client in polls)


def test_arguments_beat_variables_which_beat_the_config_file(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text('secrets = "keep"\nshort_term = 7\ntimezone = "Asia/Tokyo"')
    monkeypatch.setenv("GRAPHMEM_CONFIG", str(tmp_path / "config.toml"))
    monkeypatch.setenv("GRAPHMEM_SECRETS", "refuse")
    settings = GraphMem(lazy=True, timezone="Europe/Lisbon")._runtime.settings
    assert (settings.short_term, settings.secrets, settings.timezone) == (7, "refuse", "Europe/Lisbon")
