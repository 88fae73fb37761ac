import contextlib
import gzip
import json
import shutil
import stat
import threading
import uuid
import zlib
from datetime import UTC, date

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from graphmem import GraphMem, IncompatibleStore, InvalidInput, Unavailable
from graphmem.ingest.backup import is_backup, restore, snapshot, values
from graphmem.interfaces.cli import app
from graphmem.store import schema
from graphmem.store.backup import dumping, layout
from tests.samples import picture
from tests.support import FILLER, WordEmbedder, cypher_on, holders_of, ids, said, texts

ODD = 'Quotes " and \\ and `ticks` }) DETACH DELETE n // <b>&amp;</b>\r\n\x0b\u2028 日本語 🦜'


def records_of(path):
    content = path.read_bytes()
    lines = (gzip.decompress(content) if path.suffix == ".gz" else content).splitlines()
    return [{name: item for name, item in json.loads(line).items() if name != "crc"} for line in lines]


def sealed(records, path):
    """A file with the right checksums, made as the manual describes."""
    crc = 0
    with path.open("wb") as file:
        for record in records:
            body = json.dumps(record).encode()[:-1]
            crc = zlib.crc32(body, crc)
            file.write(body + b',"crc":"%08x"}\n' % crc)
    return path


def graph_of(cypher, namespace):
    """Every node and relationship of a namespace, read without the exporter."""
    within = """MATCH (s:Space {namespace: $namespace}) WITH collect(s.key) AS keys
    MATCH (n) WHERE left(n.space, size(keys[0])) IN keys"""
    id = "CASE WHEN NOT {0}:Collection THEN {0}.id ELSE {0}.path END".format
    node = f"[labels(n), n{{.*, id: {id('n')}, file: null, generation: null, fresh_in: null, due: null, client: null}}]"
    rows = cypher(
        f"""{within} RETURN {node} AS thing UNION ALL
        {within} MATCH (n)-[r]->(o)
        RETURN [labels(n), {id("n")}, n.key, type(r), properties(r), labels(o), {id("o")}, o.key] AS thing
        UNION ALL MATCH (s:Space {{namespace: $namespace}})
        RETURN [s.key, s.size, s.speakers, s.forgetting] AS thing""",
        namespace=namespace,
    )

    def ordered(item):
        if isinstance(item, dict):
            return sorted((name, str(each)) for name, each in item.items() if each is not None)
        return sorted(item) if isinstance(item, list) else item

    return sorted(str([ordered(item) for item in row["thing"]]) for row in rows)


def fill(mem):
    """A little of everything."""
    first = mem.add("My locker is 12", key="locker", at="2025-01-10T09:00+05:30")
    mem.add("My locker is 31", key="locker", at="2025-06-01")
    odd = mem.add(ODD, title="Odd", tags=["a", "b"], metadata={"site": {"floor": 2, "ratio": 0.5}}, data=[1, None])
    mem.update(mem.add("Perrin Aybara breeds finches", expires="2999-01-01"), "Perrin Aybara breeds canaries")
    mem.link(odd, "extends", first, strength=0.4, reason="because")
    mem.merge(mem.add_many(FILLER[:2]))
    mem.archive(mem.add(" ".join(FILLER * 3), kind="recipe"))
    mem.feedback(odd)
    mem.collections.file(odd, "work.oddities")
    mem.add_messages([said("Book the ferry", name="Ana"), said("Aybara comes too"), said("On Friday")], thread="trip")
    mem.thread("empty").checkpoint({"step": 1})
    mem.prompts.instruct("describe", "Be brief.")
    mem.forgetting.enable(unused_days=400)
    mem.scope(agent="bot").add("The bot knows that the kayak is blue")
    mem.media.add(picture("red"), "A red square")
    mem.flush()


@contextlib.contextmanager
def filled(model, **settings):
    name = uuid.uuid4().hex
    model.reset()
    model.on("enrich", lambda given: {"memories": [{"n": new["n"], "tags": ["seen"]} for new in given["new"]]})
    with GraphMem(
        namespace=name, user="ana", image_model="none", llm_model=name, llm_base_url=model.url, **settings
    ) as mem:
        fill(mem)
        yield mem


@pytest.fixture(scope="module")
def full(root, model_server, tmp_path_factory):
    """A namespace that no test changes, and its export."""
    with filled(model_server) as mem:
        yield mem, mem.export(tmp_path_factory.mktemp("export") / "ana.jsonl").path


@pytest.fixture
def lost(spare, model_server, tmp_path):
    """A store of which nothing is left but its export: that, its namespace, its size and its graph."""
    with filled(model_server, home=spare) as mem:
        exported, namespace = mem.export(tmp_path / "ana.jsonl").path, mem.space.namespace
        size, connection = mem.count(status="any"), mem.admin.connection
    with cypher_on(connection) as cypher:
        graph = graph_of(cypher, namespace)
        cypher("MATCH (n) DETACH DELETE n")
        shutil.rmtree(spare / "media")
        yield exported, namespace, size, graph


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(snapshot, "FIRST_TURN_BYTES", 1)
    monkeypatch.setattr(dumping, "PAGE_BYTES", 16_000)
    monkeypatch.setattr(dumping, "_PAGE_NODES", 2)


def test_every_label_is_accounted_for():
    assert sorted(schema._LABELS) == sorted([*layout.KEYS, *layout.PARTS, *layout.FRAMING, *layout.LEFT_OUT])


def test_an_export_restores_to_an_equal_graph_in_an_empty_home(lost, spare, tmp_path):
    exported, namespace, size, graph = lost
    with GraphMem(home=spare, namespace=namespace, user="ana") as other:
        expected = other.admin.restore(exported, dry_run=True)
        assert other.admin.stats().spaces == 0
        restored = other.admin.restore(exported)
        assert restored == expected.model_copy(update={"dry_run": False})
        assert (restored.memories, restored.files, restored.reembedded) == (size, 1, 0)

        with cypher_on(other.admin.connection) as theirs:
            assert graph_of(theirs, namespace) == graph
        again = other.admin.export(tmp_path / "again.jsonl.gz").path
        assert records_of(again)[:-1] == records_of(exported)[:-1]
        assert other.media.get(other.list(kinds="image")[0]).path.read_bytes() == picture("red")

        rerun = other.admin.restore(again)
        assert (rerun.memories, rerun.kept, rerun.files) == (0, restored.memories, 0)
        assert records_of(other.export(again).path)[:-1] == records_of(exported)[:-1]
        assert other.search("which locker?")[0].replaces[0].text == "My locker is 12"
        other.add_messages([said("And back on Sunday")], thread="trip")
        assert texts(other.list(thread="trip"))[-2:] == ["On Friday", "And back on Sunday"]


def test_another_embedder_embeds_again(lost, spare):
    exported, namespace, *_ = lost
    embedder = WordEmbedder()
    with GraphMem(home=spare, namespace=namespace, user="ana", embedder=embedder) as other:
        assert other.admin.restore(exported).reembedded == sum(
            r.get("label") == "Passage" for r in records_of(exported)
        )
        assert "Perrin Aybara breeds finches" in embedder.seen
        assert texts(other.search("book the ferry", mode="vector", depth=0))[0] == "Book the ferry"


def test_pages_give_the_same_file(full, small_pages, tmp_path):
    mem, exported = full
    steps = []
    paged = mem.export(tmp_path / "paged.jsonl", progress=lambda *step: steps.append(step))
    assert records_of(paged.path)[:-1] == records_of(exported)[:-1]
    assert len(set(steps)) > 3 and steps[-1] == (paged.memories, paged.memories)


def test_the_file_is_private_and_replaced_only_when_complete(full, tmp_path):
    mem, exported = full
    assert stat.S_IMODE(exported.stat().st_mode) == 0o600
    target = tmp_path / "kept.jsonl"
    target.write_text("yesterday's")
    with pytest.raises(ZeroDivisionError):
        mem.export(target, progress=lambda *_: 1 / 0)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.jsonl", "yesterday's")]
    for bad in (tmp_path, tmp_path / "no" / "folder.jsonl", "", None):
        with pytest.raises(InvalidInput):
            mem.export(bad)


def test_a_users_export_has_what_they_wrote_in_groups_and_nothing_of_others(mem, tmp_path):
    ana, bo = mem.scope(group="team"), mem.scope(user="bo", group="team")
    hers = ana.add_messages([said("Shall we sail?")], thread="plans")[0]
    his = bo.add_messages([said("Quubbleton says yes")], thread="plans")[0]
    ana.add_messages([said("Good")], thread="plans")
    ana.link(hers, "causes", his, reason="Quubbleton")
    mem.scope(user="bo").add("Quubbleton is a parrot")
    mem.scope(agent="bot").add("Ana likes tea")
    mem.delete(mem.add("Nerys has a parrot called Quubbleton"))
    mem.flush()

    path = mem.admin.export(tmp_path / "ana.jsonl", user="ana").path
    assert "quubbleton" not in path.read_text().lower() and his.id not in path.read_text()
    mem.admin.erase(user="ana")
    assert mem.admin.restore(path).memories == 3
    assert texts(ana.list(thread="plans")) == ["Shall we sail?", "Quubbleton says yes", "Good"]
    assert texts(mem.list()) == ["Ana likes tea"]


def test_a_restore_overwrites_nothing_newer(mem, cypher, tmp_path):
    edited, lost, a, b = mem.add_many(["The kayak is blue", {"text": "Locker 12", "key": "locker"}, *FILLER[:2]])
    mem.link(a, "extends", b)
    merged = mem.merge(mem.add_many(FILLER[2:4]))
    _, middle, _ = mem.add_messages([said("one"), said("two"), said("three")], thread="t")
    mem.flush()
    path = mem.export(tmp_path / "old.jsonl").path

    mem.update(edited, "The kayak is green")
    mem.unlink(a, "extends", b)
    sources = mem.unmerge(merged)
    for memory in (lost, middle):
        mem.delete(memory)
    newer = mem.add("Locker 31", key="locker")
    mem.add_messages([said("four")], thread="t")

    assert mem.admin.restore(path).memories == 2
    assert mem.get(edited).text == "The kayak is green" and len(mem.history(edited)) == 2
    assert not mem.related(a, relations=["extends"])
    assert [mem.get(memory).status for memory in (*sources, lost, newer)] == [
        "current",
        "current",
        "superseded",
        "current",
    ]
    assert chain_of(cypher, mem, "t") == ["one", "two", "three", "four"]


def test_a_shared_copy_comes_back_only_with_the_space_that_shared_it(mem, namespace, tmp_path):
    bo, note = mem.scope(user="bo"), mem.add("The gate code is 1234")
    mem.share(note, user="bo")
    mem.flush()
    his, both = bo.export(tmp_path / "bo.jsonl"), mem.admin.export(tmp_path / "both.jsonl", namespace=namespace)
    mem.unshare(note)
    mem.update(note, "The gate code is 9876")
    for dry_run in (True, False):
        restored = mem.admin.restore(his.path, dry_run=dry_run)
        assert (restored.memories, restored.skipped, bo.count()) == (0, 1, 0)
    assert mem.admin.restore(both.path).memories == 1
    assert texts(bo.list()) == ["The gate code is 9876"]
    mem.delete(note)
    assert bo.count() == 0


@pytest.mark.parametrize("remove", [lambda mem, note: mem.delete(note), lambda mem, _: mem.admin.erase(user="ana")])
def test_a_recipients_backup_does_not_revive_what_its_owner_deleted(mem, cypher, tmp_path, remove):
    bo, note = mem.scope(user="bo"), mem.add("The gate is kept by Thrumbleby")
    mem.share(note, user="bo")
    mem.flush()
    his = bo.export(tmp_path / "bo.jsonl")
    remove(mem, note)
    assert mem.admin.restore(his.path).skipped == 1
    assert holders_of(cypher, "Thrumbleby") == []


def test_nor_does_one_that_holds_a_part_of_the_owning_group(mem, tmp_path):
    crew, bo = mem.scope(user="ana", group="crew"), mem.scope(user="bo")
    note = crew.add("The gate code is 1234")
    crew.share(note, user="bo")
    mem.scope(user="bo", group="crew").add("I bring the oars")
    his = mem.admin.export(tmp_path / "bo.jsonl", user="bo")
    crew.unshare(note)
    assert (mem.admin.restore(his.path).skipped, bo.count()) == (1, 0)


def test_a_restored_concept_gives_way_to_the_one_that_has_its_name_now(mem, tmp_path):
    old = mem.concepts.define("Staff", "Two baristas.")
    backup = mem.export(tmp_path / "ana.jsonl")
    mem.concepts.delete(old)
    new = mem.concepts.define("staff", "Three bakers.")
    mem.admin.restore(backup.path)
    assert (ids(mem.concepts.tree()), mem.get(old).status) == ([new.id], "superseded")


def chain_of(cypher, mem, thread):
    (row,) = cypher(
        """MATCH (t:Thread {space: $space, id: $thread})<-[:IN_THREAD]-(first) WHERE NOT ()-[:NEXT]->(first)
        MATCH path = (first)-[:NEXT*0..]->(last) WHERE NOT (last)-[:NEXT]->()
        RETURN [m IN nodes(path) | m.text] AS texts, t.last = last.id AS knows_its_end""",
        space=mem.space.key,
        thread=thread,
    )
    assert row["knows_its_end"]
    return row["texts"]


@pytest.mark.parametrize("step", ["_add_jobs", "mend"])
def test_an_interrupted_restore_is_finished_by_running_it_again(mem, cypher, namespace, tmp_path, monkeypatch, step):
    mem.add_many([{"text": f"Perrin's locker is {n}", "key": "locker"} for n in (1, 2)])
    mem.add("Milk", expires="2999-01-01")
    mem.flush()
    before, path = graph_of(cypher, namespace), mem.export(tmp_path / "a.jsonl").path
    mem.admin.erase(user="ana")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(restore, step, lambda *_: 1 / 0)
        mem.admin.restore(path)
    mem.admin.restore(path)
    assert graph_of(cypher, namespace) == before


def test_an_export_of_a_changing_space_restores_to_a_consistent_one(mem, cypher, small_pages, tmp_path):
    old = mem.add("Locker 12", key="locker")
    messages = mem.add_messages([said(text) for text in FILLER[:6]], thread="t")
    newer = mem.add("Locker 31", key="locker")
    merged = mem.merge(mem.add_many(FILLER[6:8]))
    mem.flush()

    def meddle():
        for memory in (newer, messages[4], messages[0]):
            mem.delete(memory)
        mem.unmerge(merged)
        mem.add_messages([said("Perrin came late")], thread="t")

    writer = threading.Thread(target=meddle)

    def once_some_are_read(done, _):
        if done and writer.ident is None:
            writer.start()
            writer.join()

    path = mem.export(tmp_path / "busy.jsonl", progress=once_some_are_read).path
    assert records_of(path)[-2]["unsettled_since"]
    mem.flush()
    mem.admin.erase(user="ana")
    mem.admin.restore(path)
    mem.flush()
    assert mem.get(old).status == "current"
    assert chain_of(cypher, mem, "t") == [*FILLER[:4], FILLER[5], "Perrin came late"]
    assert mem.entities.get("Perrin").mentions == 1
    assert set(FILLER[6:8]) <= set(texts(mem.list()))


def test_a_restore_calls_no_llm_and_holds_its_jobs(root, model, namespace, tmp_path):
    options = {"llm_model": namespace, "llm_base_url": model.url, "llm_vision": True, "image_model": "none"}
    with GraphMem(namespace=namespace, user="ana", worker=False, **options) as idle:
        photo = idle.media.add(picture("red"))
        path = idle.export(tmp_path / "pending.jsonl").path
        idle.admin.erase(user="ana")
    with GraphMem(namespace=namespace, user="ana", **options) as mem:
        expected = mem.admin.restore(path, dry_run=True).held_jobs
        assert mem.admin.restore(path).held_jobs == expected > 0
        mem.flush()
        assert model.requests == []
        assert {job.error for job in mem.jobs.list() if job.state == "failed"} == {restore.HELD}
        model.on("describe", {"description": "A red square."})
        mem.jobs.retry()
        mem.flush()
        assert mem.media.get(photo).description == "A red square."


@pytest.fixture
def refused(root, tmp_path):
    def check(content, message):
        path = tmp_path / "bad.jsonl"
        sealed(content, path) if isinstance(content, list) else path.write_bytes(content)
        assert is_backup(path)
        with pytest.raises(InvalidInput, match=message):
            root.admin.restore(path)

    return check


def test_a_damaged_file_is_refused_at_its_line_before_anything_is_written(mem, refused, tmp_path):
    mem.add_many(FILLER[:4])
    content = mem.export(tmp_path / "good.jsonl").path.read_bytes()
    mem.admin.erase(user="ana")
    lines = content.splitlines(keepends=True)
    refused(content.replace(b"kayak", b"kayek", 1), "line 7: the file is damaged")
    refused(b"".join(lines[:4] + lines[5:]), "line 5: the file is damaged")
    refused(content[: len(b"".join(lines[:8])) + 50], "line 9: the file is damaged")
    refused(b"".join(lines[:-1]), f"line {len(lines)}: the file is cut off")
    refused(content + content, f"line {len(lines) + 1}: the file goes on")
    refused(gzip.compress(content)[:-3000], r"line \d+: the file is damaged or cut off")
    refused(gzip.compress(lines[0] + b"\n" * 2_000_000), "unpacks to over 200 times")
    assert not [space for space in mem.admin.spaces() if space == mem.space]

    copied = tmp_path / "copied.txt"
    copied.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n\r\n"))
    assert mem.admin.restore(copied).memories == 4


@pytest.mark.parametrize(
    ("label", "change", "message"),
    [
        ("Memory", {"space": "other"}, "'space' is for the store"),
        ("Memory", {"digest": "abc"}, "'digest' is for the store"),
        ("Memory", {"user": "bo"}, "another space"),
        ("Memory", {"id": "a:1"}, "only letters"),
        ("Memory", {"at": "yesterday"}, "'at' to be of type datetime"),
        ("Memory", {"status": "lost"}, "status"),
        ("Memory", {"metadata": "{"}, "Expecting"),
        ("Memory", {"tags": ["a", 1]}, "one type"),
        ("Memory", {"extra": {"nested": 1}}, "no known type"),
        ("Memory", {"key": "k" * 9000}, "longer than"),
        ("Passage", {"id": "somebody-else"}, "another memory"),
        ("Passage", {"embedding": {"vector": "AAAAAA=="}}, "zero"),
        ("MediaFile", {"file": "../../outside"}, "'file' is for the store"),
        ("MediaFile", {"mime": "../../outside"}, "not a format"),
    ],
)
def test_a_forged_property_is_refused(full, refused, label, change, message):
    records = records_of(full[1])
    line = next(place for place, record in enumerate(records) if record.get("label") == label)
    records[line]["properties"] |= change
    refused(records, f"line {line + 1}: .*{message}")


def test_a_file_reaches_no_space_label_or_job_of_its_choosing(full, mem, refused, cypher, tmp_path):
    own = mem.add("The greenhouse code is 7731")
    header, space, memory, *_, space_end, end = records_of(full[1])
    around = lambda *records: [header, space, *records, space_end, end]  # noqa: E731
    job = {"type": "job", "properties": {"id": "j", "kind": "discard", "file": "x"}, "due": None, "memories": []}
    refused(around(memory | {"label": "Memory`) DETACH DELETE n //"}), "line 3: .* is not the label")
    refused(around(memory | {"properties": memory["properties"] | {"id": own.id}}), "line 3: .* in another space")
    refused(around(memory | {"properties": memory["properties"] | {"sources": [own.id]}}), "in another space")
    refused(around(job), "no job that deletes")
    refused([header, memory, end], "line 2: .* can't follow")
    with pytest.raises(IncompatibleStore, match="Upgrade"):
        mem.admin.restore(sealed([header | {"version": 2}], tmp_path / "later.jsonl"))

    here = {"namespace": mem.space.namespace, "user": "bo"}
    new = [memory | {"properties": memory["properties"] | here | {"id": f"{own.id}-{n}"}} for n in (0, 1)]
    link = {"type": "relationship", "start": ["Memory", f"{own.id}-0"], "properties": {}}
    odd = "X`]->() DETACH DELETE a //"
    links = [
        link | {"name": "EXTENDS", "end": ["Memory", own.id]},
        link | {"name": odd, "end": ["Memory", f"{own.id}-1"]},
    ]
    mem.admin.restore(sealed([header, space | here, *new, *links, space_end, end], tmp_path / "forged.jsonl"))
    assert cypher("MATCH (:Memory {id: $id})-[r]-() RETURN type(r) AS t", id=f"{own.id}-0") == [{"t": odd}]


def test_only_our_files_are_backups(tmp_path):
    for content in (b"", b'{"type": "entity"}', b"\x1f\x8bjunk", b'{"text": "graphmem export"}'):
        (tmp_path / "file").write_bytes(content)
        assert not is_backup(tmp_path / "file")
    assert not is_backup(tmp_path) and not is_backup(tmp_path / "missing")


SCALARS = [
    st.text(),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    st.booleans(),
    st.dates(),
    st.datetimes(timezones=st.just(UTC)),
]


@given(st.one_of(*SCALARS, st.binary(), *map(st.lists, SCALARS)))
def test_every_value_comes_back_with_its_type(item):
    (back,) = values.read(json.loads(json.dumps(values.written({"p": item}), allow_nan=False))).values()
    assert (back, type(back)) == (item, type(item))


def test_a_property_added_by_hand_is_carried_or_named(mem, cypher, tmp_path):
    note = mem.add("Checked by hand")
    cypher("MATCH (m:Memory {id: $id}) SET m.checked = date('2026-03-04')", id=note.id)
    assert mem.to_networkx().nodes[note.id]["checked"] == date(2026, 3, 4)
    cypher("MATCH (m:Memory {id: $id}) SET m.took = duration('PT1H')", id=note.id)
    with pytest.raises(InvalidInput, match=f"{note.id}.*'took' is a Duration"):
        mem.export(tmp_path / "a.jsonl")
    mem.delete(note)


def test_graphml_and_networkx_show_the_same_graph(full, tmp_path):
    mem, _ = full
    graph = mem.to_networkx()
    (odd,) = mem.list(tags="a")
    assert {node for node, type in graph.nodes(data="type") if type == "Memory"} == set(ids(mem.list(status="any")))
    assert {"Thread", "NamedEntity"} <= {type for _, type in graph.nodes(data="type")}
    assert (graph.nodes[odd.id]["text"], graph.nodes[odd.id]["at"]) == (ODD, odd.at)
    assert [(e["strength"], e["reason"]) for *_, e in graph.edges(odd.id, data=True) if e["type"] == "EXTENDS"] == [
        (0.4, "because")
    ]

    read = nx.read_graphml(mem.export(tmp_path / "ana.graphml").path, force_multigraph=True)
    assert sorted(read.edges(data="type")) == sorted(graph.edges(data="type")) and set(read) == set(graph)
    assert read.nodes[odd.id]["text"] == ODD.replace("\x0b", "\ufffd")


def test_the_command_exports_a_user(full, tmp_path):
    mem, exported = full
    path = tmp_path / "cli.jsonl"
    result = CliRunner().invoke(app, ["export", str(path), "--user", "ana", "--namespace", mem.space.namespace])
    assert f"{mem.count(status='any')} memories and 1 media file from 2 spaces" in result.output
    assert records_of(path)[:-1] == records_of(exported)[:-1]


def test_the_command_restores_an_export(mem, namespace, tmp_path):
    def run(*options):
        return CliRunner().invoke(app, ["import", str(path), *options])

    note = mem.add("The boiler code is 4471")
    path = mem.export(tmp_path / "ana.jsonl.gz").path
    mem.delete(note)
    assert f"Would restore 1 memory in 1 space. 0 were there already.\n  {mem.space}\n" in run("--dry-run").output
    refusal = run("--user", "bo", "--column", "text=a", "--enrich")
    assert refusal.exit_code and "Leave out --user, --column, --enrich." in f"{refusal.output}{refusal.exception}"
    assert mem.count() == 0
    assert json.loads(run("--no-enrich", "--json").stdout)["memories"] == 1
    assert mem.get(note).text == note.text


def test_a_reshaped_export_is_not_read_as_records(full, mem, tmp_path):
    lines = full[1].read_bytes().splitlines()
    for content in (b"\n".join(lines[1:]), b"[%s]" % b",".join(lines), b"\n".join([b"x" + lines[0], *lines[1:]])):
        (tmp_path / "a.jsonl").write_bytes(content)
        with pytest.raises(InvalidInput, match=r"a\.jsonl, line \d.* own export"):
            mem.import_from(tmp_path / "a.jsonl")


def test_a_restore_leaves_a_renamed_collection_as_it_is(mem, tmp_path):
    kept, gone = mem.add_many([{"text": text, "collection": "work.old"} for text in FILLER[:2]])
    path = mem.export(tmp_path / "before.jsonl").path
    mem.collections.rename("work.old", "new")
    mem.delete(gone)
    mem.admin.restore(path)
    assert [mem.get(memory).collections for memory in (kept, gone)] == [["work.new"], ["work.old"]]
    assert {each.path: each.size for each in mem.collections.list()} == {"work": 2, "work.new": 1, "work.old": 1}


def test_jobs_and_writes_during_a_restore_leave_its_collections_whole(mem, tmp_path, monkeypatch):
    gone = mem.add_many([{"text": text, "collection": "work.old"} for text in FILLER[:2]])
    mem.flush()
    path = mem.export(tmp_path / "before.jsonl").path
    mem.clear()
    assert mem.collections.list() == []
    batches = restore._batches

    def after_other_writes(items):
        monkeypatch.undo()
        mem.delete(mem.add(FILLER[2], collection="errands"))
        mem.add(FILLER[3], collection="home")
        mem.flush()
        with pytest.raises(Unavailable, match="restore of this space"):
            mem.collections.organize()
        return batches(items)

    monkeypatch.setattr(restore, "_batches", after_other_writes)
    mem.admin.restore(path)
    assert [mem.get(memory).collections for memory in gone] == [["work.old"]] * 2
    assert {each.path: each.size for each in mem.collections.list()} == {"home": 1, "work": 2, "work.old": 2}
