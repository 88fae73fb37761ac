import pytest

from graphmem import InvalidInput, NotFound
from tests.support import ids, said, texts


def test_a_merge_stands_for_its_sources(mem):
    a = mem.add("The van is blue", tags=["van"], at="2026-01-01")
    b = mem.add("The van's test is tomorrow", tags=["admin"], at="2026-02-01")
    c = mem.add("The van has a ladder rack", at="2026-03-01")
    other = mem.add("Order more grout")
    mem.link(other, "depends_on", a, strength=0.7, reason="to fetch it")
    merged = mem.merge([c, a, b])
    assert merged.text == "The van is blue\nThe van's test is tomorrow (2026-02-02)\nThe van has a ladder rack"
    assert (merged.tags, merged.sources, mem.get(a).status) == (["van", "admin"], [a.id, b.id, c.id], "merged")
    (link,) = mem.related(merged, relations=["depended_on_by"])
    assert (link.memory, link.strength, link.reason) == (other, 0.7, "to fetch it")
    assert ids(mem.search("blue van")) == [merged.id, other.id]
    assert ids(mem.search("blue van", as_of="2026-01-15")) == [a.id]
    assert mem.unmerge(merged) == [a, b, c]
    with pytest.raises(NotFound):
        mem.get(merged)


def test_deleting_a_source_removes_its_words(mem):
    a, b, c = mem.add_many(["Alder grows here", "Birch grows there", "Cedar grows yonder"])
    merged = mem.merge([a, b, c], text="Alder, birch and cedar all grow")
    mem.delete(b)
    assert texts(mem.history(merged))[-1] == "Alder grows here\nCedar grows yonder"
    assert mem.search("birch", mode="keyword", history=True) == []
    assert ids(mem.delete(merged).restored) in ([a.id, c.id], [c.id, a.id])


def test_messages_and_retired_memories_are_not_merged(mem):
    with pytest.raises(InvalidInput, match="never merged"):
        mem.merge(mem.add_messages([said("a"), said("b")]))
    with pytest.raises(InvalidInput, match="superseded"):
        mem.merge([mem.add("one", key="k"), mem.add("two", key="k")])


@pytest.fixture
def restated(mem):
    sources = []
    for month in (1, 2, 3):
        sources.append(mem.add("I enjoy rowing", at=f"2026-0{month}-01", tags=["sport", f"t{month}"]))
        mem.flush()
    (merged,) = mem.list()
    return merged, sources


def test_restatements_gather_in_one_merge(mem, restated):
    merged, sources = restated
    assert (merged.sources, merged.tags) == (ids(sources), ["sport", "t1", "t2", "t3"])
    assert ids(mem.search("boating hobby", mode="vector")) == [merged.id]


def test_deleting_a_restated_memory_does_not_bring_its_words_back(mem, restated):
    assert mem.delete(restated[0]).restored == []
    assert mem.count(status="any") == 0


def test_a_merge_of_restatements_ends_with_its_last_but_one_source(mem, restated):
    merged, sources = restated
    other = mem.add("Buy oars")
    mem.link(merged, "causes", other)
    mem.delete(sources[2])
    assert mem.get(merged).at == sources[1].at
    mem.delete(sources[1])
    assert mem.list() == [sources[0], other]
    assert ids(mem.related(other, relations=["caused_by"])) == [sources[0].id]


def test_updating_a_source_is_not_hidden_by_the_merge(mem, restated):
    mem.update(restated[1][0], text="I collect stamps")
    mem.flush()
    assert sorted(texts(mem.list())) == ["I collect stamps", "I enjoy rowing"]


def test_what_was_unmerged_stays_apart(mem, restated):
    merged, sources = restated
    mem.unmerge(merged)
    mem.update(sources[0], importance=0.9)
    mem.flush()
    assert ids(mem.list()) == ids(sources)


def test_a_filtered_clear_takes_only_the_restatements_that_match(mem, restated):
    merged, sources = restated
    assert mem.clear(tags="t3").count == 1
    assert mem.get(merged).sources == ids(sources[:2])
    assert mem.clear(since="2026-02", status="current").count == 1
    assert mem.list() == sources[:1]


def test_an_edited_merge_of_restatements_is_still_deleted_whole(mem, restated):
    mem.delete(mem.update(restated[0], importance=0.9))
    assert mem.count(status="any") == 0


def test_a_merge_of_restatements_was_known_before_its_last_source(mem, restated):
    merged, sources = restated
    assert ids(mem.search("rowing", known_at=merged.recorded_at)) == [merged.id]
    mem.feedback(sources[0])
    assert mem.forgetting.run(now="2099-01-01") == []


def test_a_merge_does_not_make_an_old_fact_newer_than_its_correction(mem):
    mem.merge([mem.add("I live in Porto", at="2026-01-01"), mem.add("I have a cat", at="2026-03-01")])
    moved = mem.add("I moved to Braga", at="2026-02-01")
    mem.flush()
    assert mem.get(moved).status == "current"


def test_rewording_a_source_keeps_what_a_person_did_to_the_merge(mem):
    blue, rack = mem.add_many(["The van is blue", "The van has a rack"])
    merged = mem.update(mem.merge([blue, rack]), text="Blue van, test due in June", tags=["fleet"], importance=1)
    mem.update(rack, text="The van has a tow bar")
    rebuilt = mem.get(merged)
    assert (rebuilt.text, rebuilt.tags, rebuilt.importance) == ("The van is blue\nThe van has a tow bar", ["fleet"], 1)
    assert merged.text in texts(mem.history(merged))
    with pytest.raises(InvalidInput, match="unmerge"):
        mem.archive(blue)
