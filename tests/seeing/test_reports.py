import csv
import io
import json
import uuid
from datetime import UTC, date, datetime

import pandas as pd
import pytest
from typer.testing import CliRunner

from graphmem import GraphMem, InvalidInput, NotFound
from graphmem.interfaces.cli import app
from tests.scripted import Raw
from tests.support import said

FORMULA = '=HYPERLINK("http://localhost";"<b>x</b>");=1+1'
MILL, OWNER, PHONE = (
    "Our rye comes from Tallow Mill",
    "Tallow Mill belongs to Oriel Vance",
    "Try to phone Oriel Vance early",
)

# For each report: its parameters, some of its columns, and all its rows.
ANSWERS = {
    "overview": ({}, "kind current total", [("note", 7, 11), ("message", 2, 2), ("qa", 1, 1)]),
    "activity": ({}, "month memories in_threads", [(date(2025, 6, 1), 10, 2), (date(2025, 1, 1), 2, 0)]),
    "changes": (
        {"limit": 3},
        "change text before",
        [("archived", "Old news", None), ("edited", FORMULA, "A draft"), ("corrected", "Locker 31", "Locker 12")],
    ),
    "contradictions": ({}, "one other reason", [(PHONE, OWNER, "a test")]),
    "evolution": ({"containing": "LOCKER 12"}, "text status", [("Locker 12", "superseded"), ("Locker 31", "current")]),
    "origin": (
        {"containing": "At nine"},
        "source made_by",
        [("When do you open?", "rule:qa"), ("At nine.", "rule:qa")],
    ),
    "merges": ({}, "text source_text depth", [("Hot drinks", "Tea", 1), ("Hot drinks", "Cocoa", 1)]),
    "path": (
        {"start": "Our rye", "end": "phone", "similar": False},
        "reached_by text",
        [(None, MILL), ("EXTENDS", OWNER), ("CONTRADICTS", PHONE)],
    ),
    "hubs": ({}, "text relations", [(OWNER, 2), (MILL, 1), (PHONE, 1)]),
    "orphans": ({}, "text", [("zzz",)]),
    "relations": (
        {},
        "relation total",
        [("DERIVED_FROM", 2), ("MERGED_FROM", 2), ("CONTRADICTS", 1), ("EXTENDS", 1), ("SUPERSEDES", 1)],
    ),
    "collections": ({}, "path filed filed_below", [("people", 1, 1), ("work", 0, 2), ("work.flour", 2, 2)]),
    "collection-growth": (
        {},
        "root month added total",
        [("work", date(2025, 6, 1), 1, 2), ("work", date(2025, 1, 1), 1, 1)],
    ),
    "bridges": ({}, "one other shared example", [("people", "work.flour", 1, OWNER)]),
    "most-recalled": ({}, "text recalls", [("Locker 31", 2)]),
    "never-recalled": ({"limit": 2}, "text", [(MILL,), (OWNER,)]),
    "names": ({"limit": 2}, "name mentions", [("Oriel Vance", 2), ("Tallow Mill", 2)]),
    "names-together": ({"name": "Oriel Vance"}, "other memories", [("Tallow Mill", 1)]),
    "true-on": ({"day": "2025-03-01"}, "was_true became", [("Locker 12", "Locker 31")]),
    "expiring": ({"days": 3}, "text", [(PHONE,)]),
    "threads": ({}, "thread messages", [("desk", 2)]),
    "integrity": ({}, "problem", []),
}


@pytest.fixture(scope="module")
def known(root):
    with GraphMem(namespace=uuid.uuid4().hex, user="ana", collection_size=100) as mem:
        june = {"at": "2025-06-01"}
        mem.add("Locker 12", key="locker", at="2025-01-01")
        mem.add("Locker 31", key="locker", **june)
        mill = mem.add(MILL, collection="work.flour", at="2025-01-05")
        owner = mem.add(OWNER, collection=["work.flour", "people"], **june)
        mem.link(mill, "extends", owner)
        mem.link(mem.add(PHONE, expires="in 2 days", collection=[], **june), "contradicts", owner, reason="a test")
        mem.merge([mem.add(text, collection=[], **june) for text in ("Tea", "Cocoa")], text="Hot drinks")
        mem.update(mem.add("A draft", **june), text=FORMULA)
        mem.link(mem.list(newest_first=True, limit=1)[0], "similar_to", mill)
        mem.archive(mem.add("Old news", **june))
        mem.add("zzz", **june)
        chat = [said("When do you open?", **june), {"role": "assistant", "content": "At nine.", **june}]
        mem.feedback(mem.add_messages(chat, thread="desk")[1])
        mem.flush()
        for _ in range(2):
            mem.search("locker", limit=1)
        yield mem


@pytest.mark.parametrize("name", ANSWERS)
def test_a_report_gives_the_known_answer(known, name):
    parameters, columns, expected = ANSWERS[name]
    rows = known.admin.report(name, namespace=known.space.namespace, **parameters)
    assert [tuple(row[column] for column in columns.split()) for row in rows] == expected
    assert known.admin.report(name, namespace="no such namespace") == []


def test_every_report_is_tested_and_runs_as_it_stands(known):
    reports = known.admin.reports()
    assert {report.name for report in reports} == {*ANSWERS, "failed-jobs", "llm-cost"}
    assert [
        report.name
        for report in reports
        if "user" in report.parameters and known.admin.report(report.name, user="nobody")
    ] == []
    # Planning shows that a pasted one is whole, with no parameter to set first.
    assert all("$" not in report.query and known.admin.cypher(f"EXPLAIN {report.query}") == [] for report in reports)


def test_failed_jobs_and_what_the_llm_cost(smart, model, namespace):
    def cost():
        rows = smart.admin.report("llm-cost", input_price=10_000, output_price=100_000)
        return sum(row["cost"] for row in rows if row["kind"] == "enrich")

    before = cost()
    model.on("enrich", Raw("not JSON"))
    smart.add("The kiln is cold")
    smart.flush()
    (row,) = smart.admin.report("failed-jobs", namespace=namespace)
    assert (row["kind"], row["state"], row["memories"]) == ("enrich", "failed", 1) and "no JSON" in row["error"]
    assert cost() - before == pytest.approx(2 * (1 + 1))


def test_the_integrity_check_finds_edits_that_are_not_safe(mem, cypher, namespace):
    old, new = mem.add_many([{"text": text, "key": "k", "collection": "a"} for text in ("One", "Two")])
    theirs = mem.scope(user="bo").add("Three")
    mem.flush()
    cypher("MATCH (m:Memory {id: $id}) DETACH DELETE m", id=new.id)
    cypher("MATCH (a:Memory {id: $a}), (b:Memory {id: $b}) CREATE (a)-[:EXTENDS]->(b)", a=theirs.id, b=old.id)
    assert {row["problem"]: row["examples"] for row in mem.admin.report("integrity", namespace=namespace)} == {
        "a part has outlived its memory": [new.id],
        "a relationship crosses spaces": [theirs.id],
        "a superseded memory has no successor": [old.id],
    }


def test_cypher_only_reads_and_gives_plain_rows(known):
    query = (
        "MATCH path = (m:Memory {namespace: $query, text: 'Locker 31'})-[:HAS_PASSAGE]->() RETURN m.at AS at, m, path"
    )
    frame = pd.DataFrame(known.admin.cypher(query, query=known.space.namespace))
    assert frame["at"].dt.month.tolist() == [6] and frame["m"][0]["at"] == datetime(2025, 6, 1, tzinfo=UTC)
    assert frame["path"][0][1] == {"type": "HAS_PASSAGE"} and "embedding" not in frame["path"][0][2]
    writes = ["CREATE (:Stray)", "CALL () { CREATE (:Stray) } IN TRANSACTIONS", "DROP INDEX graphmem_job", "MATCH ("]
    for write in [*writes, "CREATE USER stray SET PASSWORD 'stray-password'"]:
        with pytest.raises(InvalidInput):
            known.admin.cypher(write)
    with pytest.raises(InvalidInput, match="no parameter 'usr'"):
        known.admin.report("hubs", usr="ana")
    with pytest.raises(NotFound, match="hubs"):
        known.admin.report("../schema/0001_graph")


def test_the_command_prints_tables_csv_and_json(known):
    def report(*arguments):
        return CliRunner().invoke(app, ["report", *arguments, "--namespace", known.space.namespace]).stdout

    assert "What changed this month?" in report()
    assert FORMULA in report("changes") and FORMULA in [row["text"] for row in json.loads(report("changes", "--json"))]
    table = report("changes", "--csv")
    assert f"'{FORMULA}" in [row["text"] for row in csv.DictReader(io.StringIO(table))]
    assert len(json.loads(report("evolution", "-p", "containing=31", "--json"))) == 2
    assert report("hubs", "--query").startswith("// Which")


def test_records_show_as_text_in_a_notebook(known):
    (hit,) = known.search("HYPERLINK", limit=1, min_score=0.0)
    known.collections.describe("people", "<b>x</b>")
    tree = known.collections.tree()
    for shown in (hit, known.search("HYPERLINK"), hit.memory, known.list(), tree, known.collections.get("people")):
        assert "&lt;b&gt;x" in shown._repr_html_() and "<b>" not in shown._repr_html_()
    assert "flour" in tree._repr_html_()
