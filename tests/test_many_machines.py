"""Routing, bookmarks, workers and forking servers, as far as one Neo4j can show them."""

import contextlib
import itertools
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import neo4j
import psutil
import pytest

from graphmem import GraphMem, Unavailable
from graphmem.backend import locate
from graphmem.settings import load_settings
from graphmem.store import database
from tests.scripted import for_each
from tests.support import eventually, free_port, serving, texts


def routed(connection):
    return connection._replace(uri=connection.uri.replace("bolt", "neo4j"))


def test_a_read_waits_for_the_bookmark_of_another_clients_write(spare, monkeypatch):
    server = routed(locate(load_settings(home=spare)))
    options = {"neo4j_uri": server.uri, "neo4j_password": server.password, "embedding_model": "none", "worker": False}
    sessions, open_session = [], neo4j.Driver.session

    def watched(driver, **given):
        if threading.current_thread() is threading.main_thread():
            sessions.append((given["default_access_mode"], given["bookmark_manager"].get_bookmarks()))
        return open_session(driver, **given)

    with GraphMem(**options) as writer, GraphMem(**options) as reader:
        added = writer.add("Written through one service")
        written = writer._runtime.db._bookmarks.get_bookmarks()
        monkeypatch.setattr(neo4j.Driver, "session", watched)
        assert texts(reader.search("service")) == [added.text]
    (mode, known), *reads = sessions[: [mode for mode, _ in [*sessions, ("WRITE", ())]].index("WRITE", 1)]
    assert mode == "WRITE" and known != written, "the leader is asked first"
    assert len(reads) > 1 and all(read == ("READ", written) for read in reads)


def test_an_election_is_waited_out_but_not_for_ever(root, monkeypatch):
    monkeypatch.setattr(database, "_FIRST_PAUSE_SECONDS", 0)

    def write_after(failures):
        def work(tx):
            if error := next(failures, None):
                raise error
            return tx.run("RETURN 1 AS one")

        with contextlib.closing(database.Database(lambda: routed(root.admin.connection))) as db:
            return db.write(work)

    leaderless = neo4j.exceptions.SessionExpired("Failed to obtain connection towards 'WRITE' server.")
    assert write_after(itertools.repeat(leaderless, 20)) == [{"one": 1}]
    with pytest.raises(Unavailable):
        write_after(itertools.repeat(neo4j.exceptions.ServiceUnavailable("No member answers."), 20))
    monkeypatch.setattr(database, "_ELECTION_SECONDS", 0)
    with pytest.raises(Unavailable):
        write_after(itertools.repeat(leaderless, 20))


def test_four_workers_apply_each_job_once(root, cypher, model, namespace):
    options = {"namespace": namespace, "llm_model": namespace, "llm_base_url": model.url, "worker": False}
    notes, calls, together = (
        [f"Locker {n} holds the skates" for n in range(12)],
        itertools.count(),
        threading.Barrier(4),
    )

    def entry(*_):
        if next(calls) < 4:
            together.wait(60)

    def work_off(kind):
        waiting = "MATCH (j:Job {kind: $kind})-[:FOR]->({namespace: $n}) RETURN j.id"
        eventually(lambda: not root.admin.work() and not cypher(waiting, kind=kind, n=namespace))

    def revisions():
        return cypher("MATCH (s:Space {namespace: $n}) RETURN s.revision AS number ORDER BY s.key", n=namespace)

    model.on("enrich", for_each(entry))
    with contextlib.ExitStack() as stack, ThreadPoolExecutor(4) as threads:
        workers = [stack.enter_context(GraphMem(**options)) for _ in range(4)]
        for user, note in enumerate(notes):
            workers[0].scope(user=f"user{user}").add(note)
        work_off("link")
        before = revisions()
        list(threads.map(lambda worker: worker.admin.work(), workers))
    work_off("file")
    assert sorted(new["text"] for asked in model.asked("enrich") for new in asked["new"]) == sorted(notes)
    commits = [after["number"] - was["number"] for was, after in zip(before, revisions(), strict=True)]
    assert commits == [2] * 12, "one for the enrichment, and one for the filing that it queues"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_an_app_under_gunicorn_serves_through_a_reload(mem, namespace, tmp_path):
    port, done, served = free_port(), threading.Event(), []
    command = [
        sys.executable,
        "-m",
        "gunicorn",
        "--preload",
        "--workers=4",
        f"--bind=127.0.0.1:{port}",
        "--timeout=120",
    ]
    command += [f"--chdir={Path(__file__).parent.parent}", f"--env=APP_NAMESPACE={namespace}", "--no-control-socket"]

    def call(caller):
        """Each request may reach another process, which must find what the last one wrote."""
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as http:
            for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
                text = f"ticket{caller}x{number}"
                for method in ("POST", "GET"):
                    answer = http.request(method, f"/?{text}").raise_for_status().json()
                    assert text in answer["texts"]
                    served.append((answer["process"], text))

    def serves_with_four(others):
        for caller in filter(lambda caller: caller.done(), callers):
            caller.result()
        processes = {child.pid for child in psutil.Process(master.pid).children()}
        has_served = processes <= {process for process, _ in served}
        return processes if len(processes) == 4 and has_served and not processes & others else None

    with serving([*command, "tests.preloaded_app:app"], port) as master, ThreadPoolExecutor(4) as threads:
        callers = [threads.submit(call, number) for number in range(4)]
        try:
            first = eventually(lambda: serves_with_four(set()))
            master.send_signal(signal.SIGHUP)
            eventually(lambda: serves_with_four(first))
        finally:
            done.set()
    assert [caller.result() for caller in callers] == [None] * 4 and master.returncode == 0
    assert sorted(texts(mem.iter())) == sorted({"Before the fork", *(text for _, text in served)})
