from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest

from graphmem import GraphMem, InvalidInput, NotFound
from tests.support import holders_of, ids, said, texts

TOKEN = "ghp_" + "a1B2" * 9


def test_a_memory_reads_back_as_given(mem):
    added = mem.add(
        "  def f():\n\treturn 1\r\n", title="A function", kind="Snippet", tags=["py", "py", "x"], uri="file:///f.py",
        at="2026-01-10T09:30:00+05:30", importance=0.9, data={"a": [1, None]},
    )  # fmt: skip
    assert mem.get(added.id) == added
    assert (added.text, added.kind, added.tags) == ("  def f():\n\treturn 1\r\n", "snippet", ["py", "x"])
    assert mem.get(added).at.isoformat() == "2026-01-10T09:30:00+05:30"
    assert (added.author, added.scope.user, added.status) == ("ana", "ana", "current")


def test_a_time_with_no_zone_is_in_the_timezone_setting(root, namespace):
    with GraphMem(namespace=namespace, timezone="Asia/Tokyo") as tokyo:
        for at in ("2026-03-01", date(2026, 3, 1), datetime(2026, 3, 1)):
            assert tokyo.add("x", at=at).at == datetime(2026, 2, 28, 15, tzinfo=UTC)


def test_metadata_may_be_nested_and_reuse_our_names(mem):
    metadata = {
        "id": "x",
        "text": "y",
        "user": "bo",
        "status": "archived",
        "a": {"b": [1, {"c": None}], "n": 2},
        "`": 2**70,
    }
    stored = mem.get(mem.add("A note", metadata=metadata))
    assert stored.metadata == metadata
    assert (stored.text, stored.status, stored.scope.user) == ("A note", "current", "ana")
    assert (
        mem.count(where={"a.n": 2}) == mem.count(where={"a": {"n": {"$gt": 1}}}) == mem.count(where={"user": "bo"}) == 1
    )


def test_the_graph_needs_no_decoding(mem, cypher):
    added = mem.add("A note", tags=["a"], metadata={"site": "north"}, at="2026-01-10")
    query = (
        "MATCH (m:Memory:Note {id: $id}) RETURN m.at.year AS year, m.tags AS tags, m.user AS user, m.meta_site AS site"
    )
    assert cypher(query, id=added.id) == [{"year": 2026, "tags": ["a"], "user": "ana", "site": "north"}]


def test_threads_that_add_the_same_note_all_get_one_memory(mem):
    with ThreadPoolExecutor(6) as threads:
        added = list(threads.map(mem.add, ["The boiler was serviced"] * 12))
    assert len(set(ids(added))) == mem.count() == 1


def test_what_counts_as_a_repeat(mem):
    first = mem.add("Ran 5k", tags=["sport"], at="2026-01-01")
    assert mem.add("Ran 5k", at="2026-01-01").id == first.id
    assert mem.add("Ran 5k", at="2026-01-01", tags=["other"]).id != first.id
    assert mem.add("Ran 5k", at="2026-02-01", tags=["sport"]).id != first.id
    assert len(set(ids(mem.add_many(["same", "same"])))) == 1


def test_the_same_words_twice_in_a_chat_are_two_messages(mem):
    mem.add_messages([said("ok"), said("ok")], thread="t")
    mem.flush()
    assert texts(mem.list(thread="t")) == ["ok", "ok"]


def test_an_external_id_makes_a_write_safe_to_retry(mem):
    batch = [said("one", external_id="1"), said("two", external_id="2")]
    assert ids(mem.add_messages(batch, thread="t")) == ids(mem.add_messages(batch, thread="t"))


def test_something_new_under_an_external_id_is_an_update(mem):
    sent = [mem.add(f"Ticket 9 is {state}", external_id="t9") for state in ("open", "closed", "open")]
    assert len(set(ids(sent))) == 1
    assert texts(mem.history(sent[0])) == texts(sent) == ["Ticket 9 is open", "Ticket 9 is closed", "Ticket 9 is open"]
    assert mem.add("Ticket 9 is open", external_id="t9", tags=["urgent"]).tags == ["urgent"]


def test_importing_again_does_not_undo_an_edit(mem):
    row = {"text": "draft", "external_id": "doc", "at": "2026-01-01"}
    mem.update(mem.add(**row), text="final")
    assert mem.add(**row).text == "final"


def test_many_are_stored_in_order_and_paged(mem):
    wanted = [f"entry {number}" for number in range(230)]
    assert texts(mem.add_many(iter(wanted))) == wanted == texts(mem.iter())
    page = mem.list(limit=7)
    mem.delete(page[-1])
    assert texts(mem.list(limit=2, after=page[-1])) == texts(mem.list(limit=2, after=page[-2].id)) == wanted[7:9]
    assert mem.add_many([]) == []


def test_messages_keep_tool_calls_and_parts(mem):
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
    parts = [{"type": "text", "text": "What about this?"}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    asked, called, result = mem.add_messages(
        [
            said(parts, name="Ana"),
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "content": "", "tool_call_id": "c1"},
        ]
    )
    assert (asked.text, asked.speaker, asked.data) == ("What about this?\n[image_url]", "Ana", {"content": parts})
    assert mem.get(called).data == {"tool_calls": [call]}
    assert result.thread == asked.thread is not None


def test_deleting_messages_keeps_the_thread_in_one_chain(mem, cypher, namespace):
    added = mem.add_messages(map(said, "abcde"), thread="t")
    for place in (1, 2, 4):
        mem.delete(added[place])
    mem.add_messages([said("f")], thread="t")
    chain = "MATCH (a:Memory {namespace: $n})-[:NEXT]->(b) RETURN a.text + b.text AS pair ORDER BY pair"
    assert [row["pair"] for row in cypher(chain, n=namespace)] == ["ad", "df"]
    mem.clear(thread="t")
    assert cypher("MATCH (t:Thread {namespace: $n}) RETURN t", n=namespace) == []


def test_update_twice_then_delete(mem, cypher):
    first = mem.add("The code word is Marzipanic", tags=["a"], metadata={"old": 1})
    second = mem.update(first, text="The code word is Nougatine", metadata={"new": 2})
    third = mem.update(first.id, tags=None, kind="fact")
    assert first.id == second.id == third.id
    assert [(step.text[17:], step.tags) for step in mem.history(first)] == [
        ("Marzipanic", ["a"]), ("Nougatine", ["a"]), ("Nougatine", []),
    ]  # fmt: skip
    assert (mem.count(where={"old": 1}), mem.count(kinds=["fact"], where={"new": 2})) == (0, 1)
    assert mem.search("Marzipanic", mode="keyword") == []
    assert mem.delete(first).count == 1
    mem.flush()
    with pytest.raises(NotFound):
        mem.history(first)
    assert (
        mem.search("code word", history=True)
        == holders_of(cypher, "Marzipanic")
        == holders_of(cypher, "Nougatin")
        == []
    )


def test_an_update_that_changes_nothing_leaves_no_version(mem):
    added = mem.add("Same")
    assert mem.update(added, text="Same") == added
    assert len(mem.history(added)) == 1


def test_credentials_are_masked_everywhere(mem, cypher):
    added = mem.add(f"Use {TOKEN} to push", title=TOKEN, tags=[TOKEN], metadata={"k": [TOKEN]})
    other = mem.update(mem.add("plain"), text=TOKEN)
    mem.link(added, "supports", other, reason=TOKEN)
    assert added.masked == other.masked != []
    assert holders_of(cypher, TOKEN) == []
    assert mem.update(other, text="plain again").masked == []


def test_credentials_can_be_refused_or_kept(root, namespace):
    with GraphMem(namespace=namespace, secrets="refuse") as strict:
        with pytest.raises(InvalidInput, match="credential"):
            strict.add_many(["fine", TOKEN])
        assert strict.count() == 0
    with GraphMem(namespace=namespace, secrets="keep") as keeper:
        assert keeper.add(TOKEN).text == TOKEN
        keeper.clear()


def test_unstorable_characters_are_replaced(mem):
    added = mem.add("a\ud800b\x00c [CLS] [SEP] <|endoftext|>", tags=["t"], metadata={"k\x00": "\udfff"})
    assert mem.get(added).text == "a\ufffdb\ufffdc [CLS] [SEP] <|endoftext|>"
    assert ids(mem.search("a\ud800b\x00c [SEP]")) == [added.id]


def nested(depth):
    return {"k": nested(depth - 1)} if depth else 1


BAD_CALLS = [
    lambda mem: mem.add(""),
    lambda mem: mem.add(" \n"),
    lambda mem: mem.add(None),
    lambda mem: mem.add(b"bytes"),
    lambda mem: mem.add("x" * 4_000_001),
    lambda mem: mem.add("x", title="two\nlines"),
    lambda mem: mem.add("x", at="soonish"),
    lambda mem: mem.add("x", at="01/02/2024"),
    lambda mem: mem.add("x", at=5),
    lambda mem: mem.add("x", at=datetime.max),
    lambda mem: mem.add("x", importance=2),
    lambda mem: mem.add("x", importance=float("nan")),
    lambda mem: mem.add("x", metadata=["list"]),
    lambda mem: mem.add("x", metadata={"k": object()}),
    lambda mem: mem.add("x", metadata={"k": float("inf")}),
    lambda mem: mem.add("x", metadata=nested(200)),
    lambda mem: mem.add("x", tags=[1]),
    lambda mem: mem.add("x", key="k" * 9000),
    lambda mem: mem.add("x", tittle="typo"),
    lambda mem: mem.add_many("one string"),
    lambda mem: mem.add_many(["good", {"txt": "bad"}]),
    lambda mem: mem.add_messages([said("good"), {"content": "no role"}]),
    lambda mem: mem.add_messages([{"role": "wizard", "content": "x"}]),
    lambda mem: mem.add_messages([said(7)]),
    lambda mem: mem.search(""),
    lambda mem: mem.search("x", limit=0),
    lambda mem: mem.search("x", depth=-1),
    lambda mem: mem.search("x", mode="fuzzy"),
    lambda mem: mem.search("x", since="whenever"),
    lambda mem: mem.search("x", since="2026-02", until="2026-01"),
    lambda mem: mem.search("x", where={"a": {"$regex": "x"}}),
    lambda mem: mem.search("x", where={"a": {"$in": 1}}),
    lambda mem: mem.context("x", max_tokens=0),
    lambda mem: mem.clear(tag="typo for tags"),
    lambda mem: mem.clear(tags=[]),
    lambda mem: mem.clear(thread=None),
    lambda mem: mem.clear(dry_run=None),
    lambda mem: mem.delete(mem.list()[0], history="false"),
    lambda mem: mem.get(None),
    lambda mem: mem.flush(timeout=-1),
    lambda mem: mem.update(mem.list()[0]),
    lambda mem: mem.update(mem.list()[0], text=None),
    lambda mem: mem.link(mem.list()[0], "extends", mem.list()[0]),
    lambda mem: mem.link(mem.list()[0], "likes`]", mem.list()[1]),
    lambda mem: mem.link(mem.list()[0], "extends", mem.list()[1], strength=1.5),
    lambda mem: mem.merge(mem.list()[:1]),
    lambda mem: mem.unmerge(mem.list()[0]),
    lambda mem: mem.scope(user=None),
    lambda mem: mem.scope(agent=""),
    lambda mem: mem.admin.erase(),
    lambda mem: GraphMem(usr="typo"),
    lambda mem: GraphMem(timezone="Mars/Olympus"),
    lambda mem: GraphMem(ranking={"luck": 1}),
]


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_is_refused_and_changes_nothing(mem, call):
    before = mem.add_many(["A kettle", "Some stairs"])
    with pytest.raises(InvalidInput):
        call(mem)
    assert mem.list(status="any") == before


def test_an_expired_memory_is_archived_by_the_clock(mem):
    now = datetime.now(UTC)
    gone = mem.add("The parking voucher is in the glovebox", expires=now - timedelta(seconds=1))
    kept = mem.add("The parking permit is on the dashboard", expires=now + timedelta(days=1))
    assert ids(mem.search("parking")) == ids(mem.list()) == [kept.id]
    assert ids(mem.search("parking", status="archived")) == [gone.id]
    assert mem.search("parking", now=now + timedelta(days=2)) == []
    assert (mem.restore(gone).status, mem.get(gone).expires) == ("current", None)
    assert mem.flush().waiting == 0
