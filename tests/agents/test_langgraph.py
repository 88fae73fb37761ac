import uuid
from typing import TypedDict

from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from graphmem.interfaces.langgraph import GraphMemStore
from tests.support import FILLER

NAMESPACES = st.lists(st.sampled_from(["a", "ab", "é/*"]), min_size=1, max_size=3).map(tuple)
KEYS = st.sampled_from(["1", "2", "a.b"])
SCALARS = st.sampled_from([None, True, 1, 1.5, "1", "", "x"])
ANY = SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(st.just("in"), SCALARS)
VALUES = st.fixed_dictionaries({"n": st.integers(0, 3)}, optional={"any": ANY, "a.b": SCALARS})
COMPARISONS = st.dictionaries(
    st.sampled_from(["$gt", "$gte", "$lt", "$lte", "$eq", "$ne"]), st.integers(0, 3), min_size=1
)
FILTERS = st.fixed_dictionaries(
    {}, optional={"n": COMPARISONS, "any": ANY, "a.b": st.fixed_dictionaries({"$ne": SCALARS})}
)
PATHS = st.none() | st.lists(st.sampled_from(["a", "ab", "*"]), max_size=2).map(tuple)


def plain(item):
    return item and (item.namespace, item.key, repr(item.value))


@settings(max_examples=15)
@given(
    st.lists(st.tuples(NAMESPACES, KEYS, st.none() | VALUES), min_size=3, max_size=12),
    st.lists(
        st.tuples(NAMESPACES, st.integers(0, 2), FILTERS, PATHS, PATHS, st.none() | st.integers(1, 2)),
        min_size=3,
        max_size=5,
    ),
)
def test_it_answers_as_the_in_memory_store_does(root, writes, reads):
    ours, theirs = stores = GraphMemStore(root.scope(namespace=uuid.uuid4().hex)), InMemoryStore()
    for namespace, key, value in writes:
        for store in stores:
            store.delete(namespace, key) if value is None else store.put(namespace, key, value)
        assert plain(ours.get(namespace, key)) == plain(theirs.get(namespace, key))
    # InMemoryStore goes on listing a namespace that has been emptied, or only asked for. Its other stores don't.
    tidy = InMemoryStore()
    for item in theirs.search((), limit=99):
        tidy.put(item.namespace, item.key, item.value)
    for namespace, depth, filter, prefix, suffix, max_depth in reads:
        found = [sorted(map(plain, store.search(namespace[:depth], filter=filter, limit=99))) for store in stores]
        assert found[0] == found[1]
        pages = [
            item
            for offset in range(0, 12, 4)
            for item in ours.search(namespace[:depth], filter=filter, limit=4, offset=offset)
        ]
        assert sorted(map(plain, pages)) == found[1]
        asked = {"prefix": prefix, "suffix": suffix, "max_depth": max_depth, "offset": depth}
        assert ours.list_namespaces(**asked) == tidy.list_namespaces(**asked)


def test_a_query_stays_within_its_namespace_filter_and_space(mem):
    store = GraphMemStore(mem.scope(agent="bot"))
    GraphMemStore(mem).put(("users", "ana"), "own", {"text": "I love pizza"})
    store.put(("users", "anabel"), "food", {"text": "I live on pizza"})
    store.put(("users", "ana"), "secret", {"text": "Pizza is what I eat"}, index=False)
    store.put(("users", "ana"), "food", {"text": "I live on lasagne", "stars": 5})
    for number, text in enumerate(FILLER):
        store.put(("users", "ana", "misc"), str(number), {"text": text, "stars": number % 3})
    mem.flush()
    found = store.search(("users", "ana"), query="which pasta do I eat?", limit=50)
    assert (found[0].key, len(found)) == ("food", 14) and found[0].score > 0
    assert [item.score for item in found if item.key == "secret"] == [None]
    assert [i.key for i in store.search(("users",), query="stew", filter={"stars": {"$lt": 1}}, limit=1)] == ["3"]
    assert len(store.search(("users",), query="stew", filter={"stars": 1})) == 4
    assert store.get(("users", "ana"), "own") is None


async def test_a_graph_remembers_across_runs(mem):
    class State(TypedDict):
        said: str
        recalled: list[str]

    async def remember(state: State, *, store: BaseStore):
        recalled = await store.asearch(("memories",), query=state["said"], limit=1)
        await store.aput(("memories",), uuid.uuid4().hex, {"text": state["said"], "source": "chat"})
        return {"recalled": [item.value["text"] for item in recalled]}

    graph = (
        StateGraph(State)
        .add_node(remember)
        .add_edge(START, "remember")
        .compile(store=GraphMemStore(mem, fields=["text"]))
    )
    for text in ("My bicycle is green", "I am allergic to walnuts"):
        await graph.ainvoke({"said": text})
    assert (await graph.ainvoke({"said": "Which foods must I avoid?"}))["recalled"] == ["I am allergic to walnuts"]
