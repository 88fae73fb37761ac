"""Erasure on disk. A scrub takes three starts of Neo4j, so one test asks all that there is to ask of a real one."""

import itertools
import os
import shutil
import threading
from pathlib import Path

import psutil
import pytest
from filelock import FileLock

from graphmem import GraphMem, InvalidInput, Unavailable
from graphmem.evolve.media import originals
from graphmem.local import control, processes, replacement, server
from graphmem.local.home import Home
from graphmem.settings import load_settings
from tests.residue import forms_of, forms_of_vector, residue
from tests.samples import picture
from tests.support import cypher_on, eventually, ids, python

WORDS = {
    "text": "quibbletonwick",
    "old text": "zarfendrolwux",
    "stem": "xylbrandof",
    "indexed word": "zzqorvandelk",
    "title": "vornhapquist",
    "tag": "jubwrangloth",
    "metadata key": "kwelzimporax",
    "metadata value": "yaxthrumbold",
    "user": "wystanoquev",
}
KEPT_WORD = "lumbervaxonby"
FOREIGN = """CREATE (a:Visitor:`odd ``label` {
    name: 'Åsa 🐦', empty: '', none: [], whole: -9007199254740993, wide: [0.1, 0.2, 3, 4, 5, 6, 7, 8.0], far: 1.0 / 0,
    narrow: [0.5, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], flags: [true], raw: $raw, place: point({x: 1, y: 2, z: 3}),
    when: datetime('2026-10-25T02:30:00.123456789+01:00[Europe/Berlin]'), days: [date('0001-01-01')],
    old: datetime('1800-01-01T00:00[Europe/Berlin]'), late: datetime('2999-07-01T00:00[Europe/Berlin]'),
    utc: datetime('2026-01-01T00:00[UTC]'), zulu: [datetime('2026-01-01T00:00:00.000000001Z')], noon: time('12:00Z'),
    local: localdatetime('2026-01-01T01:02:03.000000004'), clock: time('10:00-09:30'), long: duration('P1M-2DT3.5S')
}) CREATE (b), (a)-[:`KNEW OF` {weights: a.narrow}]->(b), (a)-[:TWICE]->(a), (a)-[:TWICE]->(a) WITH a
MATCH (m:Memory {id: $id}) CREATE (a)-[:READ {on: date('2026-01-02')}]->(m)"""


def contents(cypher):
    """As the server spells it, so that nothing which the driver would lose is overlooked."""
    spelled = """COLLECT {{ UNWIND keys({0}) AS key
        RETURN [key, valueType({0}[key]), toStringList([] + {0}[key])] ORDER BY key }}""".format
    ours = "WHERE NOT coalesce({0}.namespace, {0}.space, '') IN $busy AND NOT {0}:Job".format
    queries = [
        f"MATCH (n) {ours('n')} RETURN COLLECT {{ UNWIND labels(n) AS l RETURN l ORDER BY l }}, {spelled('n')} AS p",
        f"MATCH (a)-[r]->(b) {ours('a')} RETURN [a.id, a.name, type(r), b.id] AS ends, {spelled('r')} AS p",
        "MATCH (j:Job {kind: 'refresh'})-[:FOR]->(m) RETURN properties(j) AS job, m.id AS memory",
        "MATCH (v:Visitor) RETURN v.raw AS raw",
        "SHOW INDEXES YIELD createStatement, state",
        "SHOW CONSTRAINTS YIELD createStatement",
    ]
    return lambda busy: [sorted(map(repr, cypher(query, busy=busy))) for query in queries]


def leave_traces(mem, cypher, monkeypatch):
    """Add, change and erase a user's memories. Returns what to search for."""
    theirs = mem.scope(user=WORDS["user"])
    note = theirs.add(
        f"The parrot of {WORDS['old text'].title()}. " + f"It answers to {WORDS['old text']} at dusk. " * 4,
        title=WORDS["title"],
        tags=[WORDS["tag"]],
        metadata={WORDS["metadata key"]: WORDS["metadata value"]},
    )
    # Lucene keeps a deleted entry for as long as another in its segment lives.
    doomed, _ = mem.add_many([f"ask for {WORDS['indexed word']}", "Violin practice is on Thursdays"])
    tile = mem.media.add(picture("blue"), "A tile")
    theirs.media.add(picture("red"), "A tile")
    mem.admin.work()
    theirs.update(note, f"{WORDS['text']} is {WORDS['stem']}ing, and " * 4)
    mem.admin.work()
    (passage,) = cypher("MATCH (:Memory {id: $id})-[:HAS_PASSAGE]->(p) RETURN p.embedding AS v LIMIT 1", id=note.id)
    sought = {what: forms_of(word) for what, word in WORDS.items()} | {
        "vector": forms_of_vector(passage["v"]),
        "picture": {"plain": [mem.media.get(tile).path.read_bytes()]},
        "space": {"plain": [theirs.space.key.encode()]},
        "crash report": {"plain": [b"a piece of the heap"]},
    }
    (Home(mem.settings.home).neo4j / "hs_err_pid1.log").write_text("a piece of the heap")
    mem.delete(doomed)
    with monkeypatch.context() as patch:  # as if the client had been killed between the commit and the unlinking
        patch.setattr(originals, "discard_released", lambda *_: None)
        mem.admin.erase(user=WORDS["user"])
        mem.delete(tile)
    return sought


@pytest.mark.private_server
@pytest.mark.restarts_spare(2)
def test_a_scrub_leaves_no_trace_of_what_was_deleted_and_loses_nothing_else(spare, monkeypatch):
    with GraphMem(home=spare, user="ana", worker=False) as mem, cypher_on(mem.admin.connection) as cypher:
        kept = mem.add("The blue kayak needs a new paddle", metadata={"site": KEPT_WORD}, expires="2999-01-01")
        mem.thread("trip").append(["I live in Porto", "I moved to Braga"])
        mem.admin.limit_llm(calls_per_day=7)
        sought = leave_traces(mem, cypher, monkeypatch)
        cypher(FOREIGN, raw=b"\x00\xff", id=kept.id)
        cypher("CREATE CONSTRAINT visitor IF NOT EXISTS FOR (v:Visitor) REQUIRE v.name IS UNIQUE")
        busy = mem.scope(namespace="busy")
        before = contents(cypher)(["busy", busy.space.key])
        lingering = residue(spare / "media", sought)
        acknowledged, done = [], threading.Event()

        def write():
            while not done.wait(0.05):
                try:
                    acknowledged.append(busy.add(f"note {len(acknowledged)}").id)
                except Unavailable:
                    continue

        def look(*_):
            """By now the old server has written out all that it held in memory."""
            if not stopped:
                stopped.update(residue(spare, sought))

        stopped = {}
        writer = threading.Thread(target=write)
        writer.start()
        try:
            eventually(lambda: acknowledged)
            scrubbed = mem.admin.scrub(progress=look)
            so_far = len(acknowledged)
            eventually(lambda: len(acknowledged) > so_far + 1, seconds=200)
        finally:
            done.set()
            writer.join()

        assert (lingering | stopped).keys() == sought.keys()
        # The search does see a short string in the store, where grep would not.
        (seen,) = residue(spare / "neo4j/data/databases", {"kept": forms_of(KEPT_WORD)}).values()
        assert seen["neo4j/neostore.propertystore.db"] == "packed"
        assert residue(spare, sought) == {}
        with cypher_on(mem.admin.connection) as afresh:  # the first driver's bookmarks are of the old store
            after = contents(afresh)(["busy", busy.space.key])
            afresh("DROP CONSTRAINT visitor")
        assert after == before
        assert scrubbed.nodes > len(before[0])
        assert set(ids(busy.list(limit=10_000))) >= set(acknowledged)
        assert ids(mem.search("boat", limit=1)) == ids(mem.search("kayak", mode="keyword", limit=1)) == [kept.id]


def test_erasing_a_user_does_not_forget_a_file_that_could_not_be_removed(mem):
    folder = mem.media.get(mem.media.add(picture("red"), "A tile")).path.parent
    away = folder.rename(folder.with_suffix(".away"))
    with pytest.raises(Unavailable, match="erase again"):
        mem.admin.erase(user="ana")
    away.rename(folder)
    mem.admin.erase(user="ana")
    assert list(folder.iterdir()) == []


def test_a_scrub_refuses_the_users_own_server():
    with GraphMem(neo4j_uri="bolt://127.0.0.1:1", lazy=True) as mem, pytest.raises(InvalidInput, match="neo4j_uri"):
        mem.admin.scrub()


@pytest.mark.private_server
def test_a_scrub_with_too_little_room_does_not_even_stop_the_server(spare, monkeypatch):
    usage, running = shutil.disk_usage(spare), server.running(load_settings(home=spare))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=50 << 20))
    with GraphMem(home=spare, worker=False) as mem, pytest.raises(Unavailable, match="has 50 MB free"):
        mem.admin.scrub()
    assert server.running(load_settings(home=spare)) == running


def test_a_client_does_not_wait_for_a_long_scrub(tmp_path, monkeypatch):
    home = Home(tmp_path)
    home.create()
    monkeypatch.setattr(server, "SCRUB_PATIENCE", 0.05)
    with FileLock(home.scrub_lock), pytest.raises(Unavailable, match="being scrubbed"):
        server.ensure_running(load_settings(home=tmp_path))


class Killed(BaseException):
    pass


def fill(home, content):
    home.create()
    for part, name in itertools.product(replacement.STORE_PARTS, ("neo4j/one", "neo4j/two", "system/accounts")):
        (home.data / part / name).parent.mkdir(parents=True, exist_ok=True)
        (home.data / part / name).write_text(content)
    home.console_log.write_text(content)


def dying(patch, steps):
    def counted(call):
        def step(*arguments, **options):
            if next(count) == steps:
                raise Killed
            return call(*arguments, **options)

        return step

    count = itertools.count()
    for name in ("rename", "unlink", "rmdir"):
        patch.setattr(os, name, counted(getattr(os, name)))


def test_a_scrub_that_is_killed_at_any_step_leaves_the_old_store_or_the_new(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "find_all", lambda *_: [])
    monkeypatch.setattr(os, "fsync", lambda _: None)
    outcomes, killed = [], True
    while killed:
        home = Home(tmp_path / str(len(outcomes)))
        fill(home, "old")
        fill(replacement.workshop(home), "new")
        with monkeypatch.context() as patch:
            dying(patch, len(outcomes))
            try:
                replacement.decide(home)
                replacement.settle_scrub(home)
                killed = False
            except Killed:
                pass
        with control.held_stopped(home):
            (outcome,) = {path.read_text() for path in home.data.glob("*/neo4j/*")}
        assert len([path for path in home.data.rglob("*") if path.is_file()]) == 6
        assert {path.read_text() for path in home.data.glob("*/system/*")} == {"old"}
        assert home.console_log.exists() == (outcome == "old")
        outcomes.append(outcome)
    assert outcomes == ["old", *["new"] * (len(outcomes) - 1)]


def test_a_start_finishes_a_killed_scrub_before_it_looks_at_the_store(tmp_path):
    home = Home(tmp_path)
    fill(home, "old")
    fill(replacement.workshop(home), "new")
    replacement.decide(home)
    with pytest.raises(InvalidInput, match="can't load code"):  # which spares us the start itself
        server.ensure_running(load_settings(home=tmp_path, cache=Path("🐦")))
    assert {path.read_text() for path in home.data.glob("*/neo4j/*")} == {"new"}


HOLDER = """
import subprocess, sys, time
from graphmem.local.tether import tethered

held = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], stdout=subprocess.DEVNULL)
with tethered(held.pid):
    print(held.pid, flush=True)
    time.sleep(100)
"""


def test_the_servers_of_a_scrub_end_with_it():
    with python(HOLDER) as holder:
        held = psutil.Process(int(holder.stdout.readline()))
        holder.kill()
    eventually(lambda: not processes.alive(held))
