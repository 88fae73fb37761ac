import json
import os
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from graphmem import AsyncGraphMem, InvalidInput, NotFound, ReadOnly
from graphmem.ingest.imports import batches
from graphmem.interfaces.cli import app, importing
from graphmem.store import imports
from tests.imports.samples import MARCH, chat, chatgpt, mem0, node, reasons, saved, zipped
from tests.support import holders_of, texts


def counts(result):
    return result.added, result.updated, result.unchanged


def stated(mem, memory):
    return {
        (found.relation, found.memory.title or found.memory.text)
        for found in mem.related(memory)
        if found.by == "import"
    }


def test_a_chat_export_as_downloaded(mem, tmp_path):
    ferry = chatgpt(
        "c1",
        "Ferry\nplans",
        node("old", "root", "user", "Book the train", at=MARCH - 60),
        node("u", "root", "user", "I took the Quillon ferry yesterday", at=MARCH),
        node("a", "u", "assistant", "How was the crossing?", at=MARCH + 1),
    )
    members = {"conversations-000.json": [ferry], "conversations-001.json": [chat("c2", "ok", "Fine", "ok")]}
    path = zipped(tmp_path / "export.zip", members | {"chat.html": "<p>"})
    stages = []
    planned = mem.import_from(path, dry_run=True)
    assert mem.count() == 0
    done = mem.import_from(path, progress=lambda stage, *_: stages.append(stage))
    assert done == planned and (counts(done), done.threads, done.formats) == ((5, 0, 0), 2, ["chatgpt"])
    assert list(dict.fromkeys(stages)) == ["checking", "importing", "linking"]
    assert [notice.examples for notice in done.skipped] == [
        ["conversations-000.json, line 1 (Ferry plans)"],
        ["chat.html"],
    ]
    assert not [job for job in mem.jobs.list() if job.kind == "link"]
    assert texts(mem.list(thread="c2")) == ["ok", "Fine", "ok"]
    assert {thread.id: thread.title for thread in mem.threads()} == {"c1": "Ferry plans", "c2": "c2"}
    found = mem.search("which boat did I take?")[0].memory
    assert (found.role, found.at.timestamp(), found.happened[0].day) == ("user", MARCH, 3)
    assert found.metadata == {"imported": {"from": "chatgpt", "id": "u"}}


def test_a_rerun_adds_only_what_is_new_and_keeps_edits(mem, tmp_path):
    path = saved(tmp_path, "conversations.json", [chat("c", "One", "Two")])
    mem.import_from(path, wait=False)
    mem.update(mem.list()[0], text="One, edited")
    assert counts(mem.import_from(path, wait=False)) == (0, 0, 2)
    later = saved(tmp_path, "later.json", [chat("c", "One", "Two, in full", "Three")])
    assert counts(mem.import_from(later, wait=False)) == (1, 1, 1)
    assert texts(mem.list(thread="c")) == ["One, edited", "Two, in full", "Three"]
    assert counts(mem.import_from(path, wait=False)) == (0, 1, 1)
    assert texts(mem.history(mem.list()[1])) == ["Two", "Two, in full", "Two"]


@pytest.mark.parametrize("marked", [0, 1])
def test_an_import_that_died_is_finished_by_a_rerun(mem, tmp_path, monkeypatch, marked):
    said = [f"Message {number % 3}" for number in range(7)]
    path = saved(tmp_path, "chat.json", [{"role": "user", "content": text} for text in said])
    steps = iter([imports.mark] * marked)
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(batches, "_BATCH_ENTRIES", 3)
        patch.setattr(imports, "mark", lambda change, fingerprints: next(steps)(change, fingerprints))
        mem.import_from(path)
    assert mem.count() == 3 * (marked + 1)
    mem.import_from(path, wait=False)
    assert texts(mem.list()) == said
    assert all(len(mem.history(memory)) == 1 for memory in mem.list())


def test_a_damaged_or_ambiguous_file_stores_nothing(mem, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_ENTRIES", 1)
    for name, content in (
        ("a.json", json.dumps([chat("a", "A"), chat("b", "B")])[:-9]),
        ("a.csv", "text,at\nA,\nB,1/2/26"),
    ):
        with pytest.raises(InvalidInput, match=r"a\.\w+, line"):
            mem.import_from(saved(tmp_path, name, content))
    for read in (mem.import_from, mem.admin.restore, mem.media.add, mem.documents.add):
        with pytest.raises(NotFound, match="file"):
            read(tmp_path / "none")
    for source, options in ((None, {}), (tmp_path, {"encoding": "rot13"}), ("x" * 5000, {})):
        with pytest.raises(InvalidInput):
            mem.import_from(source, **options)
    assert mem.count() == 0


def test_rows_with_small_ids_do_not_overwrite_each_other(mem, tmp_path):
    mem.import_from(
        saved(tmp_path, "a/export.csv", "id,text,date\n1,Oil the gate,1/2/26\n2,Buy salt,1/20/26"), wait=False
    )
    other = saved(tmp_path, "b/export.csv", "id,text\n1,Tune the violin\n1,Tune the violin")
    assert reasons(mem.import_from(other, wait=False).skipped) == {"it repeats an earlier record, or its id": 1}
    assert texts(mem.list(where={"imported.id": "1"})) == ["Oil the gate", "Tune the violin"]
    assert mem.list()[0].at == datetime(2026, 1, 2, tzinfo=UTC)


OWNED = {
    "results": [
        mem0("1", "Keeps bees", user_id="ana", categories=["hobby"], metadata={"site": "north"}, run_id="r"),
        mem0("2", "Wants short answers", user_id="ana", agent_id="bot", expiration_date="2026-03-05"),
        mem0("3", "Owns a parrot", user_id="bo"),
        mem0("4", "Greet warmly", agent_id="bot"),
    ]
}


def placed(result):
    return {(to.space.user, to.space.agent, to.space.group): to.memories for to in result.spaces}


def test_owners_are_kept(root, namespace, mem, tmp_path):
    done = root.scope(namespace=namespace).import_from(saved(tmp_path, "mem0.json", OWNED), wait=False)
    assert placed(done) == {("ana", None, None): 1, ("ana", "bot", None): 1, ("bo", None, None): 1}
    assert "shared=True" in done.skipped[0].reason
    bees, short = mem.list(status="any")
    assert (bees.external_id, bees.kind, bees.tags, bees.thread, bees.metadata["site"]) == (
        "1",
        "fact",
        ["hobby"],
        "r",
        "north",
    )
    assert bees.at.isoformat() == "2026-03-04T02:15:00.500000-08:00"
    assert (short.status, short.expires) == ("archived", datetime(2026, 3, 6, tzinfo=UTC))
    assert texts(mem.scope(user="bo").list()) == ["Owns a parrot"]


def test_a_handle_never_writes_to_another_user(root, namespace, mem, tmp_path):
    path = saved(tmp_path, "mem0.json", OWNED)

    def plan(handle, **options):
        return placed(handle.import_from(path, dry_run=True, **options))

    done = mem.import_from(path, wait=False)
    assert placed(done) == {("ana", None, None): 1, ("ana", "bot", None): 2}
    assert done.skipped[0].examples == ["mem0.json, line 1, results 3: 'bo'"]
    assert mem.scope(user="bo").count() == 0
    assert plan(mem, adopt="bo") == {("ana", None, None): 2, ("ana", "bot", None): 2}
    assert plan(mem.scope(agent="other")) == {("ana", "other", None): 3}
    assert plan(mem.scope(group="team")) == {(None, None, "team"): 3}
    with pytest.raises(ReadOnly):
        plan(root.scope(namespace=namespace, agent="bot"))
    with pytest.raises(InvalidInput, match=r"nothing to import.*--adopt NAME.*'bo'"):
        mem.import_from(saved(tmp_path, "bo.json", {"user_id": "bo", "memories": ["Owns a parrot"]}))


def test_the_mcp_memory_file(mem, tmp_path):
    lines = [
        {"type": "entity", "name": "Ilse_Marr", "entityType": "person", "observations": ["Lives in Porto", "Is tall"]},
        {"type": "entity", "name": "Odo", "entityType": "person", "observations": ["Lives in Braga", "Is tall"]},
        {"type": "entity", "name": "Tallow Mill", "entityType": "company", "observations": []},
        {"type": "relation", "from": "Ilse_Marr", "to": "Tallow Mill", "relationType": "works_at"},
    ]
    path = saved(tmp_path, "memory.json", "\n".join(map(json.dumps, lines)))
    mem.add("I live in Lisbon")
    assert counts(mem.import_from(path)) == (6, 0, 0) and mem.count() == 7
    assert "Ilse Marr works at Tallow Mill" in texts(mem.search("who works at Tallow Mill?", limit=2))
    assert mem.search("where does Odo live?")[0].memory.text == "Odo: Lives in Braga"
    assert mem.entities.get("Ilse Marr").mentions == 3


def test_a_later_import_corrects_an_earlier_one(mem, tmp_path):
    mem.import_from(saved(tmp_path, "a.csv", "text,date\nI live in Porto,2025-01-01"), wait=False)
    mem.import_from(saved(tmp_path, "b.json", [mem0("1", "I live in Braga")]))
    assert texts(mem.list()) == ["I live in Braga"]


def test_a_folder_of_notes(mem, tmp_path):
    vault = tmp_path / "vault"
    plan = (
        "---\r\nTitle: The plan\r\ndate: 2026-03-04\r\ntags: [garden]\r\nbeds: 3\r\n---\r\nAsk [[odo|him]] #spring\r\n"
    )
    saved(vault, "Plan.md", plan + "extends:: [[Old ideas#Top]] `[[Code]]` [[Nowhere]] ![[a.png]]")
    saved(vault, "people/Odo.md", "See [the diary](../2026-01-05%20diary.md) and [[The plan]].")
    saved(vault, "Ideas.md", "---\naliases: [Old ideas]\n---\n")
    saved(vault, "2026-01-05 diary.md", "---\na: &a [1]\nb: *a\n---\nFrost.")
    saved(vault, "Latin.md", "Café".encode("cp1252"))
    saved(vault, ".trash/Gone.md", "Gone")
    (vault / "Outside.md").symlink_to(saved(tmp_path, "private.md", "Private"))
    done = mem.import_from(vault, wait=False)
    notes = {note.title: note for note in mem.list()}
    assert sorted(notes) == ["2026-01-05 diary", "Ideas", "Odo", "The plan"] and done.relations == 4
    assert reasons(done.skipped) == {"the file can't be read": 2}
    assert [notice.examples for notice in done.warnings] == [["2026-01-05 diary.md"], ["Plan.md: 'Nowhere'"]]
    plan = notes["The plan"]
    assert (plan.tags, plan.at.day, plan.metadata["beds"], plan.uri) == (["garden", "spring"], 4, 3, "Plan.md")
    assert notes["2026-01-05 diary"].at == datetime(2026, 1, 5, tzinfo=UTC)
    assert stated(mem, plan) >= {("extends", "Ideas")}
    assert ("referenced_by", "Odo") in stated(mem, notes["2026-01-05 diary"])

    os.utime(vault / "Ideas.md", (MARCH, MARCH))
    saved(vault, "people/Odo.md", "Has moved away.")
    assert counts(mem.import_from(vault, wait=False)) == (0, 1, 3)
    assert stated(mem, notes["Odo"]) == {("referenced_by", "The plan")}


GRAPH = """
CREATE (e:Episodic {uuid: 'e1', group_id: $group, name: 'turn', source: 'message', source_description: 'chat',
            content: 'Ilse(user): I rent a desk at Acme', valid_at: datetime('2024-01-01T00:00Z')}),
    (:Episodic {uuid: 'e2', group_id: $group + '2', name: 'crm', source: 'json', source_description: '',
            content: '{"plan": "gold"}', valid_at: datetime('2024-02-01T00:00Z')}),
    (a:Entity:Person {uuid: 'n1', group_id: $group, name: 'Ilse', summary: 'A potter.', name_embedding: [0.1],
            born: date('1990-01-01'), created_at: datetime()}),
    (b:Entity {uuid: 'n2', group_id: $group, name: 'Acme', summary: ''}),
    (c:Entity {uuid: 'n3', group_id: $group, name: 'Globex', summary: ''}), (e)-[:MENTIONS]->(a)
FOREACH (f IN [['f1', 'RENTS_AT', 'Ilse rents a desk at Acme', '2024-01-01', '2025-01-01'],
               ['f3', 'OWES', 'Ilse owes Acme a vase', null, '2024-06-01']] |
    CREATE (a)-[:RELATES_TO {uuid: f[0], name: f[1], fact: f[2], valid_at: datetime(f[3] + 'T00:00Z'), group_id: $group,
        invalid_at: datetime(f[4] + 'T00:00Z'), created_at: datetime(), episodes: ['e1'], fact_embedding: [0.1]}]->(b))
CREATE (a)-[:RELATES_TO {uuid: 'f2', name: 'RENTS_AT', fact: 'Ilse has taken a studio at Globex', group_id: $group,
    valid_at: datetime('2025-01-01T00:00Z'), created_at: datetime(), episodes: ['deleted']}]->(c)
"""


def test_a_graphiti_graph(root, cypher, namespace):
    uri, _, password, _ = root.admin.connection
    everyone, ilse = root.scope(namespace=namespace), root.scope(namespace=namespace, user=namespace)
    cypher(GRAPH, group=namespace)
    try:
        everyone.import_from(uri, password=password)
        again = ilse.import_from(uri, password=password, wait=False)
    finally:
        cypher("MATCH (n:Episodic|Entity) WHERE n.group_id STARTS WITH $group DETACH DELETE n", group=namespace)
    assert (counts(again), again.relations) == ((0, 0, 5), 3)
    found = {memory.external_id: memory for memory in ilse.list(status="any")}
    assert (found["e1"].speaker, found["e1"].role, found["e1"].text) == ("Ilse", "user", "I rent a desk at Acme")
    assert [found[id].status for id in ("f1", "f2", "f3")] == ["superseded", "current", "archived"]
    assert found["f1"].valid_until == datetime(2025, 1, 1, tzinfo=UTC)
    assert texts(ilse.search("where does Ilse rent?", kinds="fact", as_of="2024-03")) == ["Ilse rents a desk at Acme"]
    assert ("supported_by", "I rent a desk at Acme") in stated(ilse, found["f1"])
    assert (found["n1"].tags, found["n1"].metadata["born"]) == (["Person"], "1990-01-01")
    assert texts(everyone.scope(user=f"{namespace}2").list()) == ['{"plan": "gold"}']
    with pytest.raises(NotFound):
        everyone.get(found["f1"])
    with pytest.raises(InvalidInput, match="the source's password"):
        ilse.import_from(uri, password="not it")


def test_llm_calls_are_counted_and_spent_only_when_agreed(smart, model, tmp_path):
    def notes(name, word):
        return saved(
            tmp_path, name, [{"external_id": f"{name}{n}", "text": f"The {word} {n} is blue"} for n in range(3)]
        )

    asked = []
    assert smart.import_from(notes("a", "kayak"), wait=False).llm_calls > 0
    declined = smart.import_from(notes("b", "gate"), enrich=lambda plan: asked.append(plan.added))
    assert (declined.enriched, asked, model.requests) == (False, [3], [])
    done = smart.import_from(notes("c", "shed"), enrich=lambda _: True)
    assert done.enriched and len(model.asked("enrich")) == done.llm_calls
    assert counts(smart.import_from(notes("c", "barn"))) == (0, 3, 0)
    assert "shed" in model.heard and not any(word in model.heard for word in ("kayak", "gate", "barn"))
    assert smart.enrich(withheld=True, dry_run=True).memories == 9


def test_clearing_an_import_leaves_no_word_of_it(mem, cypher, tmp_path):
    key = "sk-proj-" + "a1B2" * 12
    mem.import_from(saved(tmp_path, "c.json", [chat("c", "Hello") | {"title": f"Snorkelwick {key}"}]))
    assert holders_of(cypher, "Snorkelwick") and not holders_of(cypher, key)
    assert mem.clear(where={"imported.from": "chatgpt"}).count == 1
    assert holders_of(cypher, "Snorkelwick") == []


async def test_async(root, namespace, tmp_path):
    async with AsyncGraphMem(namespace=namespace, user="ana", worker=False) as mem:
        done = await mem.import_from(saved(tmp_path, "a.json", ["Oil the gate"]))
        assert done.added == await mem.count() == 1


def run(*arguments, **options):
    result = CliRunner().invoke(app, ["import", *map(str, arguments)], catch_exceptions=False, **options)
    assert result.exit_code == 0, result.output
    return result.output


def test_the_command(mem, model, namespace, tmp_path, monkeypatch):
    path = saved(tmp_path, "a.csv", "Comment;Day\nOil the gate;01.02.2026\nBuy \x1b[2Jsalt;\x1b[2Jsoon")
    command = [path, "--namespace", namespace, "--user", "ana", "--column", "text=Comment", "--column", "at=Day"]
    monkeypatch.setenv("GRAPHMEM_LLM_MODEL", namespace)
    monkeypatch.setenv("GRAPHMEM_LLM_BASE_URL", model.url)
    shown = run(*command, "--day-first", "--dry-run")
    assert "Would import 1 memory (csv): 1 new" in shown and "up to 1 LLM call." in shown
    assert "Skipped 1: its date can't be read" in shown and "a.csv, line 3" in shown and "\x1b" not in shown
    monkeypatch.setattr(importing, "_is_interactive", lambda: True)
    shown = run(*command, "--day-first", input="n\n")
    assert "Spend them?" in shown and "graphmem enrich --withheld" in shown
    assert (mem.list()[0].at.month, mem.list()[0].withheld, model.requests) == (2, True, [])
