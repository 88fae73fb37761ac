from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from graphmem.evolve.forgetting import RECALL, strengthened
from graphmem.store.usage import Usage
from tests.support import ids

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def test_only_the_unimportant_and_unused_is_forgotten(mem, cypher):
    idle, recalled, liked = mem.add_many(["The bins go out at eight", "The kettle is descaled", "Pack lavender soap"])
    mem.add_many([{"text": "Blood type O", "importance": 0.9}, {"text": "Deploy steps", "protected": True}])
    cypher("MATCH (m:Memory) WHERE m.space = $s SET m.used_at = datetime() - duration({days: 100})", s=mem.space.key)
    before = mem.search("kettle")[0].score
    mem.feedback(liked)
    mem.flush()
    assert mem.count() == 5
    assert ids(mem.forgetting.run(dry_run=True)) == [idle.id] and mem.count() == 5
    assert ids(mem.forgetting.run(dry_run=True, now="in 120 days")) == [idle.id], "recall doubled its time"
    assert set(ids(mem.forgetting.run(dry_run=True, now="in 400 days"))) == {idle.id, recalled.id}
    assert mem.search("kettle")[0].score == before
    assert ids(mem.forgetting.run()) == ids(mem.search("bins", status="archived")) == [idle.id]
    assert mem.search("bins", mode="keyword") == []
    assert mem.restore(idle).status == "current"
    assert mem.forgetting.run() == []


def test_a_policy_is_opt_in_and_lives_in_the_graph(mem):
    note = mem.add("The bins go out at eight")
    assert mem.forgetting.policy() is None
    mem.forgetting.enable(unused_days=0)
    mem.flush()
    assert (mem.get(note).status, mem.forgetting.policy().unused_days) == ("archived", 0)
    assert [job.kind for job in mem.jobs.list()] == ["forget"]
    mem.forgetting.disable()
    assert (mem.forgetting.policy(), mem.jobs.list()) == (None, [])


def test_archive_and_restore(mem):
    note = mem.add("The bins go out at eight")
    assert mem.archive(note).status == "archived"
    assert mem.search("bins") == mem.list() == []
    assert mem.restore(note) == note


@given(st.floats(0.25, 100), st.floats(0, 1000), st.floats(0, 1000))
def test_a_longer_gap_strengthens_more(strength, gap, extra):
    def after(days):
        return strengthened(Usage(NOW, strength, 0), NOW + timedelta(days=days), RECALL)

    assert after(0) == strength <= after(gap) <= after(gap + extra) <= 2 * strength
