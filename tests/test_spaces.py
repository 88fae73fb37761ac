import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import InvalidInput, NotFound, ReadOnly
from tests.support import holders_of, ids, texts


@pytest.fixture
def base(root, namespace):
    return root.scope(namespace=namespace)


def test_one_user_reaches_nothing_of_another(base):
    north, south = base.scope(user="north"), base.scope(user="south")
    secret = north.add("The greenhouse code is 7731", key="code", external_id="e", thread="t")
    own = south.add("The greenhouse code is 1111", key="code", external_id="e", thread="t")
    base.flush()
    for call in (south.get, south.history, south.delete, south.related, south.archive, south.restore, south.unmerge,
                 south.feedback, lambda id: south.update(id, text="x"), lambda id: south.link(own, "extends", id),
                 lambda id: south.unlink(id, "extends", own), lambda id: south.supersede(id, own),
                 lambda id: south.merge([own, id]), lambda id: south.list(after=id)):  # fmt: skip
        with pytest.raises(NotFound) as refusal:
            call(secret.id)
        assert "7731" not in str(refusal.value)
    for mode in ("hybrid", "vector", "keyword"):
        assert ids(south.search("greenhouse code 7731", mode=mode, depth=3, history=True)) == [own.id]
    assert "7731" not in str(south.context("greenhouse code"))
    assert (south.count(), ids(south.iter()), south.related(own)) == (1, [own.id], [])
    assert south.clear().count == 1
    assert north.list() == [secret]


def test_similar_names_are_separate_spaces(base):
    scopes = [{"user": name} for name in ("a_b", "Ana", "ana", "a:b", "a/b", "a b", "🙂", "🙃", 'a","b')]
    handles = [base.scope(**parts) for parts in (*scopes, {"user": "a", "agent": "b"}, {"group": "ana"}, {})]
    added = [handle.add("The same note") for handle in handles]
    for handle, memory in zip(handles, added, strict=True):
        assert ids(handle.search("note")) == ids(handle.list()) == [memory.id]


def test_what_each_handle_reads_and_owns(base):
    handles = {
        "default": base,
        "ana": base.scope(user="ana"),
        "ana+bot": base.scope(user="ana", agent="bot"),
        "ana+cog": base.scope(user="ana", agent="cog"),
        "bo+bot": base.scope(user="bo", agent="bot"),
        "bot": base.scope(agent="bot", shared=True),
        "team": base.scope(user="ana", agent="bot", group="team"),
    }
    added = {name: handle.add("A memo", title=name) for name, handle in handles.items()}
    handles["bo reading team"] = base.scope(user="bo", groups=["team"])
    reads = {name: {hit.memory.title for hit in handle.search("memo")} for name, handle in handles.items()}
    assert reads == {
        "default": {"default"},
        "ana": {"ana", "ana+bot", "ana+cog"},
        "ana+bot": {"ana+bot", "ana", "bot"},
        "ana+cog": {"ana+cog", "ana"},
        "bo+bot": {"bo+bot", "bot"},
        "bot": {"bot"},
        "team": {"team", "ana+bot", "ana", "bot"},
        "bo reading team": {"bo+bot", "team"},
    }
    assert [handle.count() for handle in handles.values()] == [1, 3, 1, 1, 1, 1, 1, 1]
    assert added["team"].author == "ana"
    for name in ("ana", "bot"):
        with pytest.raises(ReadOnly):
            handles["ana+bot"].delete(added[name])
    with pytest.raises(InvalidInput, match="cross a space"):
        handles["ana"].link(added["ana"], "extends", added["ana+bot"])
    assert handles["ana"].update(added["ana+bot"], text="Changed").scope.agent == "bot"


def test_an_agent_alone_writes_only_when_told_that_it_is_shared(base):
    published = base.scope(agent="bot", shared=True).add("Opening hours")
    bot = base.scope(agent="bot")
    for call in (lambda: bot.add("A private chat"), bot.clear, lambda: bot.delete(published)):
        with pytest.raises(ReadOnly, match="shared=True"):
            call()
    assert bot.list() == [published]


def test_another_user_does_not_inherit_groups(base):
    base.scope(group="kb").add("The handbook")
    ana = base.scope(user="ana", groups=["kb"])
    assert len(ana.scope(agent="bot").search("handbook")) == 1
    assert ana.scope(user="bo").search("handbook") == []
    assert base.scope(user="ana", group="kb").scope(user="bo").space.group is None


def test_a_walk_by_names_stays_within_what_is_read(base):
    north, south = base.scope(user="north"), base.scope(user="south")
    north.add("Perrin breeds finches")
    south.add("Perrin is selling the mill")
    north.scope(agent="bot").add("Perrin lives by the canal")
    base.flush()
    assert texts(north.search("finches", depth=3)) == ["Perrin breeds finches", "Perrin lives by the canal"]
    assert "mill" not in str(north.context("What is Perrin selling?", depth=3))


def test_a_space_made_after_a_search_is_read_by_the_next(mem):
    assert mem.search("umbrella") == []
    mem.add("An umbrella")
    assert len(mem.search("umbrella")) == 1
    mem.scope(agent="bot").add("Another umbrella")
    assert len(mem.search("umbrella")) == 2


async def test_interleaved_writes_of_ten_users(base):
    def write(number):
        base.scope(user=f"u{number % 10}").add(f"entry {number}")

    with ThreadPoolExecutor(8) as threads:
        from_threads = [threads.submit(write, number) for number in range(50)]
        await asyncio.gather(*(asyncio.to_thread(write, number) for number in range(50, 100)))
    assert [done.exception() for done in from_threads] == [None] * 50
    for user in range(10):
        assert set(texts(base.scope(user=f"u{user}").iter())) == {f"entry {n}" for n in range(user, 100, 10)}


def test_clear_and_erase(base, cypher):
    leaver, other = base.scope(user="Ysolde"), base.scope(user="bo")
    kept = [other.add("Mine"), other.scope(group="team").add("Ours")]
    leaver.scope(group="team").add("Written in the group", speaker="Ysolde")
    for agent in ("bot", "cog"):
        leaver.scope(agent=agent).add_many(f"entry {number}" for number in range(510))
    assert leaver.clear(dry_run=True).count == leaver.count() == 1020
    assert leaver.clear().count == 1020
    assert (base.flush().failed, leaver.count(status="any")) == (0, 0)
    assert base.admin.erase(user="Ysolde", dry_run=True).count == base.admin.erase(user="Ysolde").count == 1
    assert [*other.list(), *other.scope(group="team").list()] == kept
    assert holders_of(cypher, "Ysolde") == []
    assert leaver.add("Back again") in leaver.list()
