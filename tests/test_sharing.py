from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import InvalidInput, NotFound, ReadOnly
from graphmem.evolve import derived, indexing
from graphmem.ingest import sharing
from graphmem.store import annotations
from tests.support import holders_of, ids, texts


@pytest.fixture
def bo(mem):
    return mem.scope(user="bo")


def derive(handle, source, text):
    backend = handle._runtime.running.backend
    made = derived.draft([source], "rule:test", text=text, kind="insight")
    return backend.change(source.scope, lambda change: derived.store(change, made, indexing.prepare(backend, made)))


def test_a_copy_has_its_origin_and_follows_updates(mem, bo):
    original = mem.add("The boathouse code is 4417", tags=["club"])
    copy = mem.share(original, user="bo")
    assert (copy.scope, copy.origin, copy.shared_from, copy.author) == (bo.space, mem.space, original.id, "ana")
    assert [hit.memory for hit in bo.search("boathouse code", tags="club")] == bo.list() == [copy]
    assert (mem.share(original, user="bo").id, mem.shared_with(original)) == (copy.id, [bo.space])
    insight = derive(bo, copy, "4417 opens it")
    mem.update(original, text="The boathouse code is 9902", tags=["rowing"])
    assert texts(bo.search("boathouse code", tags="rowing", history=True)) == ["The boathouse code is 9902"]
    assert texts(bo.history(copy)) == ["The boathouse code is 9902"]
    for unseen in (original, insight):
        with pytest.raises(NotFound):
            bo.get(unseen)
    assert mem.scope(user="cy").search("boathouse code") == []
    for refused in (lambda: bo.update(copy, text="Mine"), lambda: bo.share(copy, user="cy")):
        with pytest.raises(ReadOnly):
            refused()
    bo.delete(copy)
    assert (mem.count(), mem.shared_with(original)) == (1, [])


def test_a_copy_follows_corrections_and_archiving(mem, bo):
    porto = mem.add("I live in Porto", at="2026-01-01")
    copy = mem.share(porto, user="bo")
    braga = mem.add("I moved to Braga", at="2026-03-01")
    mem.flush()
    assert (bo.get(copy).status, bo.get(copy).valid_until) == ("superseded", braga.at)
    assert (bo.search("live in Porto or Braga"), bo.count()) == ([], 0)
    assert ids(bo.search("Porto", as_of="2026-02-01")) == [copy.id]
    mem.delete(braga)
    assert ids(bo.search("Porto")) == [copy.id]
    mem.archive(porto)
    assert (bo.get(copy).status, bo.search("Porto")) == ("archived", [])
    with pytest.raises(ReadOnly):
        bo.restore(copy)
    mem.restore(porto)
    assert bo.get(copy).status == "current"
    bo.archive(copy)
    mem.update(porto, tags=["home"])
    assert bo.get(copy).status == "archived"


def test_a_copy_follows_through_a_merge(mem, bo):
    mem.add_many([{"text": "I live in Porto", "at": at} for at in ("2026-01-01", "2026-02-01")])
    mem.flush()
    (merged,) = mem.list()
    copy = mem.share(merged, user="bo")
    assert (bo.get(copy).status, mem.shared_with(merged)) == ("current", [bo.space])
    mem.add("I moved to Braga", at="2026-03-01")
    mem.flush()
    assert bo.get(copy).status == "superseded"
    assert mem.unshare(merged).count == 1


def test_a_copy_leaves_the_recipient_s_own_memories_alone(mem, bo):
    team = mem.scope(group="team")
    for handle, to in ((bo.scope(agent="bot"), {"user": "bo"}), (team, {"group": "team"})):
        own = handle.add_many([{"text": "I live in Porto", "at": "2026-01-01"}, {"text": "Locker 1", "key": "locker"}])
        given = [mem.add("I live in Braga", at="2026-02-01"), mem.add("Locker 2", key="locker")]
        copies = [mem.share(memory, **to) for memory in given]
        own.append(handle.add("Locker 2"))
        mem.flush()
        assert {handle.get(memory).status for memory in (*own, *copies)} == {"current"}
        assert own[2].id != copies[1].id
    hits = {hit.memory.text: hit for hit in bo.search("Where do I live?")}
    assert hits["I live in Porto"].conflicts == []
    # The owner, who also reads the group, finds it once.
    assert [hit.memory.origin for hit in team.search("Braga") if "Braga" in hit.memory.text] == [None]


@pytest.mark.parametrize(
    "take_back",
    [
        lambda mem, original: mem.unshare(original),
        lambda mem, original: mem.delete(original),
        lambda mem, original: mem.clear(),
        lambda mem, original: mem.admin.erase(user="ana"),
    ],
)
def test_copies_go_with_all_that_came_from_them(mem, bo, cypher, take_back):
    original = mem.add("Nerys has a parrot called Fizzlewick")
    mem.share(original, agent="bot")
    insight = derive(bo, mem.share(original, user="bo"), "Fizzlewick needs a sitter")
    bo.share(insight, user="cy")
    bo.share(insight, user="ana")
    mem.flush()
    take_back(mem, original)
    assert [handle.count(status="any") for handle in (bo, mem.scope(user="cy"))] == [0, 0]
    assert ids(mem.list()) in ([], [original.id])
    mem.clear()
    assert holders_of(cypher, "Fizzlewick") == []


def test_one_recipient_at_a_time(mem, bo):
    original = mem.add("The gate sticks")
    for to in ({"user": "bo"}, {"user": "bo", "agent": "bot"}):
        mem.share(original, **to)
    assert (mem.unshare(original, user="bo").count, mem.unshare(original, user="cy").count) == (1, 0)
    assert mem.shared_with(original) == [bo.scope(agent="bot").space]
    for bad in ({}, {"user": "ana"}, {"user": None}, {"user": "bo", "group": "g"}, {"namespace": "other"}):
        with pytest.raises(InvalidInput):
            mem.share(original, **bad)
    with pytest.raises(InvalidInput):
        mem.unshare(original, user=None)
    with pytest.raises(NotFound):
        bo.share(original, user="cy")


def test_a_delete_that_fails_midway_changes_neither_space(mem, bo, monkeypatch):
    original = mem.add("The gate sticks")
    mem.share(original, user="bo")
    with monkeypatch.context() as patch:
        patch.setattr(sharing, "erase", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            mem.delete(original)
    assert (mem.count(), bo.count()) == (1, 1)


def test_two_users_share_with_each_other_at_once(mem, bo):
    def give(giver, to):
        note = giver.add(f"For {to}")
        giver.share(note, user=to)
        for number in range(4):
            giver.update(note, tags=[str(number)])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(give, (mem, bo), ("bo", "ana")))
    assert [memory.tags for handle in (mem, bo) for memory in handle.list()] == [["3"]] * 4


def test_what_a_model_said_of_the_original_stays_with_its_owner(mem, bo):
    original = mem.add("The gate sticks")
    said = annotations.Annotation(original.id, "Since the divorce", ["divorce"], [], [])
    mem._runtime.running.backend.change(mem.space, lambda change: annotations.add(change, [said], original.id))
    copy = mem.share(original, user="bo")
    assert (mem.get(original).keywords, copy.keywords, copy.summary) == (["divorce"], [], None)
    assert bo.search("divorce", mode="keyword") == []


def test_a_copy_is_open_to_the_same_model_as_its_original(smart, mem):
    for original in (smart.add("Open"), smart.add("Closed", enrich=False), mem.add("No model")):
        copy = smart.share(original, user="bo")
        assert (copy.llm, copy.withheld) == (original.llm, original.withheld)
