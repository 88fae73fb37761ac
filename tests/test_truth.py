from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from graphmem import GraphMem
from tests.support import FILLER, eventually, holders_of, ids, said, texts


def add_each(mem, *dated):
    """One at a time, with the jobs done in between."""
    added = []
    for at, text in dated:
        added.append(mem.add(text, at=at))
        mem.flush()
    return added


def test_a_key_supersedes_at_once_and_by_date(mem):
    march, january, may = (
        mem.add(f"Locker {n}", key="locker", at=at) for n, at in ((3, "2026-03"), (1, "2026-01"), (5, "2026-05"))
    )
    assert january.status == "superseded"
    (hit,) = mem.search("locker")
    assert (hit.memory, ids(hit.replaces)) == (may, [march.id])
    assert [(m.text, m.valid_until and m.valid_until.month) for m in mem.history(march)] == [
        ("Locker 1", 3), ("Locker 3", 5), ("Locker 5", None),
    ]  # fmt: skip
    for as_of, expected in (
        ("2025-12-01", []),
        ("2026-02-01", [january]),
        ("2026-04-01", [march]),
        ("2026-06-01", [may]),
    ):
        assert ids(mem.search("locker", as_of=as_of)) == ids(expected)
    assert ids(mem.search("locker", history=True))[0] == may.id
    assert len(mem.search("locker", history=True)) == 3


def test_known_at_is_what_the_store_knew(mem):
    old = mem.add("Locker 1", key="locker", at="2026-01")
    new = mem.add("Locker 2", key="locker", at="2026-02")
    edited = mem.update(new, text="The boat is moored at berth nine")
    assert texts(mem.search("locker", known_at=old.recorded_at, as_of="2026-06")) == ["Locker 1"]
    assert texts(mem.search("locker", known_at=new.recorded_at)) == ["Locker 2"]
    assert texts(mem.search("boat", known_at=edited.updated_at)) == [edited.text]
    assert mem.search("boat berth", known_at=new.recorded_at, mode="keyword") == []
    assert "Locker 2" in texts(mem.search("locker", history=True))


def test_a_future_change_retires_nothing_until_its_time(mem, cypher):
    old = mem.add("Desk 4", key="desk")
    far_off = mem.add("Desk 7", key="desk", at=datetime.now(UTC) + timedelta(days=1))
    assert mem.get(old).status == "current" and old.id in ids(mem.search("desk"))
    mem.delete(far_off)
    mem.add("Desk 9", key="desk", at=datetime.now(UTC) + timedelta(seconds=2))
    eventually(lambda: cypher("MATCH (m:Memory {id: $id, status: 'superseded'}) RETURN m.id", id=old.id))
    assert texts(mem.search("desk")) == ["Desk 9"]


@pytest.mark.parametrize("key", ["rent", None])
def test_many_corrections_do_not_crowd_out_the_last(mem, key):
    start = datetime(2020, 1, 1, tzinfo=UTC)
    days = [day * 37 % 120 for day in range(120)]
    mem.add_many(
        {"text": f"My rent is {900 + day} euros", "at": start + timedelta(days=day), "key": key} for day in days
    )
    other = mem.add("The landlord wants the rent by transfer")
    mem.flush()
    assert texts(mem.search("How much is my rent?")) == ["My rent is 1019 euros", other.text]
    assert texts(mem.search("my rent", as_of=start + timedelta(days=50, hours=1))) == ["My rent is 950 euros"]


def test_a_future_change_is_not_told_as_past(mem):
    old, _ = add_each(mem, ("2026-01-01", "My rent is 900 euros"), ("in 200 days", "My rent is 1000 euros"))
    packed = mem.context("How much is my rent?")
    assert packed.hits[0].memory.id == old.id and "outdated" not in str(packed)


def test_a_repeat_and_then_its_negation(mem):
    first, second = add_each(mem, ("2026-01-01", "I enjoy rowing"), ("2026-02-01", "I enjoy rowing."))
    (merged,) = mem.list()
    assert (merged.sources, merged.dates) == ([first.id, second.id], [first.at, second.at])
    assert ids(mem.search("rowing", until="2026-01")) == ids(mem.search("rowing")) == [merged.id]
    (stopped,) = add_each(mem, ("2026-03-01", "I no longer enjoy rowing"))
    assert mem.list() == [stopped]
    assert "I enjoy rowing" in texts(mem.history(stopped))
    assert 'Changed on 2026-03-01; outdated: "I enjoy rowing."' in str(mem.context("Do I like rowing?"))


@pytest.mark.parametrize(
    "pair",
    [("I own 2 bikes", "I own 3 bikes"), ("I like Rome", "I like Nome"), ("I can swim", "I can't swim"),
     ("I ran 5k today", "I ran 5k today"), ("I saw Ida on 3 May", "I saw Ida on 4 May")],
)  # fmt: skip
def test_texts_that_differ_in_substance_never_merge(mem, pair):
    add_each(mem, *zip(("2026-06-01", "2026-07-01"), pair, strict=True))
    assert mem.count(status="merged") == 0


def test_a_memory_that_says_several_things_stays(mem):
    old, new = add_each(
        mem, ("2026-01-01", "I live in Porto and am allergic to nuts"), ("2026-04-01", "I moved to Braga")
    )
    assert mem.search("What am I allergic to?")[0].memory == old
    assert ids(mem.search("Where do I live?")) == [new.id, old.id]


def test_an_assistant_does_not_undo_a_correction(mem):
    mem.add_messages([said("I live in Porto", at="2026-01-01")], thread="a")
    (moved,) = mem.add_messages([said("I moved to Braga", at="2026-03-01")], thread="b")
    mem.add_messages([{"role": "assistant", "content": "You live in Porto", "at": "2026-05-01"}], thread="c")
    mem.flush()
    assert mem.search("Where do I live?")[0].memory == moved
    assert texts(mem.list(thread="a")) == ["I live in Porto"]
    assert mem.list(thread="a")[0].status == "superseded"


def test_two_people_only_contradict(mem):
    mem.scope(group="team").add("The launch date is 3 June", at="2026-01-01")
    team = mem.scope(user="bo", group="team")
    team.add("The launch date is 9 June", at="2026-02-01")
    team.add("I live in Oslo", at="2026-02-01")
    mem.scope(group="team").add("I live in Lima", at="2026-03-01")
    mem.flush()
    newer, older = team.search("launch date", limit=2)
    assert (newer.conflicts, older.conflicts, team.count()) == ([older.memory], [newer.memory], 4)
    assert "Conflicts with [2026-01-01, ana]" in str(team.context("launch date"))
    assert not any(hit.conflicts for hit in team.search("live", mode="keyword"))


def test_labels_that_differ_keep_both(mem):
    for site, code in (("north", 11), ("south", 22)):
        mem.add(f"The gate code is {code}", metadata={"site": site})
    mem.flush()
    assert mem.count() == 2


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_there_and_back_in_any_order(mem, order):
    steps = [("2026-01-01", "I live in Porto"), ("2026-03-01", "I live in Braga"), ("2026-05-01", "I live in Porto")]
    add_each(mem, *(steps[place] for place in order))
    (current,) = mem.list()
    assert [(f"{m.at:%Y-%m-%d}", m.text) for m in mem.history(current)] == steps


def test_there_and_back_within_a_minute(root, namespace):
    with GraphMem(namespace=namespace, worker=False) as mem:
        for city in ("Porto", "Braga", "Porto"):
            last = mem.add(f"I live in {city}")
        assert mem.count() == 3 and mem.search("Where do I live?")[0].memory == last


def test_the_newer_is_first_before_any_job_has_run(root, namespace):
    with GraphMem(namespace=namespace, worker=False) as mem:
        new = mem.add("I moved to Braga", at="2026-04-01")
        mem.add_many([{"text": "I live in Porto", "at": "2026-01-01"}, *FILLER])
        assert mem.search("Where do I live?")[0].memory.id == new.id


def test_a_second_fact_is_not_put_before_the_one_asked_for(mem):
    old, new = add_each(mem, ("2026-01-01", "I like rowing"), ("2026-02-01", "I like chess"))
    assert ids(mem.search("What do I like?")) == [new.id, old.id]
    assert mem.search("Do I like rowing?")[0].memory == mem.search("Which water sport do I like?")[0].memory == old


def test_spaces_are_reconciled_without_writing(mem):
    own = mem.add("Locker 1", key="locker", at="2026-01-01")
    joint = mem.scope(agent="bot").add("Use the blue one now", key="locker", at="2026-02-01")
    mem.flush()
    (hit,) = mem.search("locker", mode="keyword")
    assert (hit.memory, hit.replaces, mem.get(own).status) == (joint, [own], "current")
    assert ids(mem.scope(agent="cog").search("locker")) == [own.id]


@pytest.mark.parametrize("key", ["home", None])
def test_deleting_a_correction_restores_what_it_retired(mem, key):
    porto, braga, faro = mem.add_many(
        {"text": f"I live in {city}", "at": f"2026-0{month}", "key": key}
        for month, city in enumerate(("Porto", "Braga", "Faro"), 1)
    )
    mem.flush()
    assert mem.delete(braga).restored == []
    assert mem.get(porto).valid_until == faro.at
    assert ids(mem.delete(faro).restored) == ids(mem.search("live")) == [porto.id]
    last = mem.add("I live in Beja", key=key)
    mem.flush()
    assert mem.delete(last, history=True).count == 2
    assert mem.count(status="any") == 0


def test_an_update_is_judged_afresh(mem):
    old, new = add_each(mem, ("2026-01-01", "I live in Porto"), ("2026-03-01", "I live in Braga"))
    mem.update(new, at="2025-01-01")
    assert ids(mem.list()) == [old.id]
    mem.update(old, text="I visited Porto")
    assert mem.count() == 2


def test_no_job_undoes_a_persons_word(mem):
    old, new = add_each(mem, ("2026-01-01", "I live in Porto"), ("2026-03-01", "I live in Braga"))
    assert mem.restore(old).status == "current"
    mem.update(new, text="I live in Braga!")
    mem.flush()
    assert mem.count() == 2
    mem.supersede(new, old, reason="The move fell through")
    mem.update(old, tags=["home"])
    mem.flush()
    assert ids(mem.search("Where do I live?")) == [old.id]
    (later,) = add_each(mem, ("2026-09-01", "I moved to Faro"))
    assert mem.list() == [later]


def test_refinements_and_definitions_are_linked(mem):
    use, definition, later_use, plain, detailed = add_each(
        mem,
        ("2026-01-01", "The SLA was missed in January"),
        ("2026-01-02", "SLA stands for service level agreement"),
        ("2026-01-03", "Legal wants a stricter SLA"),
        ("2026-01-04", "I keep bees"),
        ("2026-01-05", "I keep bees on the roof"),
    )
    assert set(ids(mem.related(definition, relations=["defines"]))) == {use.id, later_use.id}
    assert ids(mem.related(plain, relations=["extended_by"])) == [detailed.id]


def test_dates_resolve_from_when_and_where_they_were_said(mem):
    (old,) = mem.add_messages([said("I saw the dentist yesterday", at="2021-03-10T12:00:00Z")])
    late = mem.add("The plumber comes tomorrow", at="2026-03-04T00:10:00+13:00")
    assert mem.get(old).happened == (datetime(2021, 3, 9, tzinfo=UTC), datetime(2021, 3, 10, tzinfo=UTC))
    assert mem.get(late).happened[0].isoformat() == "2026-03-05T00:00:00+13:00"
    assert "tomorrow (2026-03-05)" in str(mem.context("When does the plumber come?"))


@pytest.mark.parametrize("jobs_done", [True, False])
def test_erased_text_is_nowhere(mem, cypher, jobs_done):
    kept = mem.add("Nerys works at the observatory")
    text = "Nerys has a parrot called Quibbleton"
    parrot = mem.add(text, speaker="Quibbleton")
    merged = mem.merge([parrot, mem.add("Nerys plays the oboe")], text="Nerys has Quibbleton and an oboe")
    mem.update(merged, tags=["pets"])
    mem.link(kept, "supports", parrot, reason="Quibbleton lives there")
    mem.merge([merged, mem.add("Nerys is tall")])
    if jobs_done:
        mem.flush()
        assert mem.entities.get("quibbleton").mentions > 0
    mem.delete(parrot)
    assert holders_of(cypher, "Quibbleton") == []
    assert mem.flush().failed == 0
    assert holders_of(cypher, "Quibbleton") == []
    assert texts(mem.list()) == [kept.text, "Nerys plays the oboe\nNerys is tall"]
