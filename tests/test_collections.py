import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from graphmem import AsyncGraphMem, GraphMem, InvalidInput, NotFound, ReadOnly
from graphmem.evolve.collections import communities, grouping, proposals
from graphmem.evolve.collections.communities import Scale
from graphmem.interfaces.cli import app
from graphmem.model.collections import valid_path
from graphmem.store import filings
from tests.scripted import for_each
from tests.support import FILLER, holders_of, ids, texts

BREAD = [
    "Sourdough bread needs a long cold proof.",
    "Rye flour makes a denser loaf of bread.",
    "Score the bread dough just before baking.",
    "Steam in the oven gives bread a crisp crust.",
    "Knead the bread dough for ten minutes.",
    "Feed the sourdough starter the night before baking bread.",
    "Wholemeal bread dough takes more water.",
    "Let the bread cool before slicing the loaf.",
    "Too much yeast makes bread collapse in the oven.",
    "Bake bread in a cast iron pot.",
    "Salt slows the rise of bread dough.",
    "Shape the bread loaf on a floured board.",
]
BIKES = [
    "Oil the bicycle chain after riding in rain.",
    "Bicycle tyres should be pumped every week.",
    "Squealing bicycle brakes need new pads.",
    "Raise the bicycle saddle until the leg is straight.",
    "A bent derailleur makes the bicycle gears skip.",
    "Carry a spare tube for bicycle punctures.",
    "Tighten loose spokes to true a bicycle wheel.",
    "Grease the bicycle pedals before fitting them.",
    "Replace frayed bicycle brake cables at once.",
    "Wrap bicycle handlebars from the ends inward.",
    "A worn cassette ruins a new bicycle chain.",
    "Check the bicycle frame for cracks after a crash.",
]


def paths(mem):
    return {each.path: each.size for each in mem.collections.list()}


def home_of(mem, memory):
    return mem.get(memory).collections[0]


def filled(mem, notes=BREAD + BIKES):
    added = mem.add_many(notes)
    assert mem.flush().failed == 0
    return added


def test_topics_file_themselves_and_keep_their_paths(mem, root, cypher):
    filled(mem, FILLER + BREAD[:6])
    assert paths(mem) == {}
    added = filled(mem, BREAD[6:] + BIKES)
    bread, bikes = home_of(mem, added[0]), home_of(mem, added[-1])
    assert "bread" in bread and "bicycle" in bikes and paths(mem).keys() == {bread, bikes}
    assert set(texts(mem.list(collection=bread))) >= set(BREAD)
    assert "Bread" in mem.collections.get(bread).description

    (new,) = filled(mem, ["Brush the bread with milk for a softer crust."])
    assert mem.get(new).collections == [bread]
    mem.update(new, text="Lock the bicycle by its frame and back wheel.")
    mem.flush()
    assert mem.get(new).collections == [bikes]
    before = paths(mem)
    mem.collections.organize()
    assert paths(mem) == before and before[bikes] == mem.count(collection=bikes)
    with GraphMem(namespace=mem.space.namespace, user="ana", embedding_model="none", worker=False) as later:
        assert paths(later) == before
        assert later.scope(user="bo").collections.organize() == []


def test_a_topic_that_trickles_in_among_loose_memories_is_found_without_a_count_for_each(mem, cypher, monkeypatch):
    filled(mem, FILLER)
    cypher("MATCH (s:Space {key: $key}) SET s.loose = 60", key=mem.space.key)
    counts, loose = [], filings.loose
    monkeypatch.setattr(filings, "loose", lambda *given, **named: counts.append(1) or loose(*given, **named))
    for note in BREAD[:2]:
        filled(mem, [note])
    assert not counts
    for note in [*BREAD[2:], "Brush the bread with milk for a softer crust.", "Slice the bread once it has cooled."]:
        (last,) = filled(mem, [note])
    assert "bread" in home_of(mem, last)


def test_a_collection_splits_below_its_path(mem):
    (first, *_) = filled(mem, BREAD)
    bread = home_of(mem, first)
    fillings = (
        "lemon carrot ginger coffee almond orange apple cherry vanilla coconut walnut plum honey banana mango".split()
    )
    cakes = filled(mem, [f"Bake the {each} sponge cake with flour, then ice the cake." for each in fillings])
    assert bread in paths(mem) and home_of(mem, cakes[0]) != home_of(mem, first)
    assert home_of(mem, first).startswith(bread) and "cake" in home_of(mem, cakes[0])
    assert min(paths(mem).values()) >= 10


def test_no_job_undoes_what_a_person_did(mem):
    added = filled(mem)
    bread, bikes = home_of(mem, added[0]), home_of(mem, added[-1])
    assert mem.collections.rename(bread, "baking").path == "baking"
    assert mem.collections.move("baking", "home.food").path == "home.food.baking"
    assert mem.collections.file(added[-1], "errands").collections == ["errands", bikes]
    assert mem.collections.unfile(added[-1], bikes).collections == ["errands"]
    mem.collections.create("someday", description="Not yet")
    mem.collections.delete(bikes)
    filled(mem, ["Brush the bread with milk for a softer crust."])
    mem.collections.organize()
    assert paths(mem) == {"home": 13, "home.food": 13, "home.food.baking": 13, "errands": 1, "someday": 0}
    assert mem.count() == 25 and mem.collections.get("someday").description == "Not yet"

    assert mem.collections.merge(["errands", "home.food"], into="home").size == 14
    mem.collections.organize()
    assert paths(mem) == {"home": 14, "home.baking": 13, "someday": 0}
    mem.collections.delete("home.baking")
    assert mem.get(added[0]).collections == ["home"]


def test_a_filter_covers_a_subtree_and_no_namesake(mem):
    work = mem.add("The review is on Monday", collection="work", at="2026-01-05")
    code = mem.add("The review of the parser is late", collection=["work.code", "late"], at="2026-03-05")
    gym = mem.add("The review of my squat is on Friday", collection="workout")
    mem.add_many(f"The review number {number} is on Monday" for number in range(70))
    assert code.collections == ["work.code", "late"]
    assert ids(mem.list(collection="work")) == ids([work, code]) and mem.count(collection="workout") == 1
    for mode in ("hybrid", "vector", "keyword"):
        assert set(ids(mem.search("review on Monday", collection="work", mode=mode))) == {work.id, code.id}
    assert mem.update(gym, collection="work.gym").collections == ["work.gym"] and len(mem.history(gym)) == 1
    assert mem.clear(collection="work.code").count == 1
    assert mem.update(work, collection=None).collections == []


def test_a_merge_stays_where_its_sources_were_put(mem):
    mem.add("I enjoy rowing", at="2026-01-01", collection="sport")
    mem.add("I enjoy rowing", at="2026-02-01")
    mem.flush()
    (merged,) = mem.list(collection="sport")
    assert len(merged.sources) == 2 and paths(mem) == {"sport": 1}


def test_bad_input_changes_nothing(mem, root):
    mem.add("A note", collection="a.b")
    mem.collections.create("c")
    for wrong in (
        lambda: mem.add("x", collection="a..b"),
        lambda: mem.search("x", collection=""),
        lambda: mem.clear(collection=None),
        lambda: mem.collections.create(".".join("abcdefghi")),
        lambda: mem.collections.move("a", "a.b"),
        lambda: mem.collections.move("a", ""),
        lambda: mem.collections.move("a", "c.d.e.f.g.h.i"),
        lambda: mem.collections.rename("a", "c"),
        lambda: mem.collections.rename("a", "x.y"),
        lambda: mem.collections.merge(["a"], into="a.b"),
        lambda: mem.collections.merge([], into="c"),
    ):
        with pytest.raises(InvalidInput):
            wrong()
    with pytest.raises(NotFound):
        mem.scope(user="bo").collections.delete("a")
    with pytest.raises(ReadOnly):
        root.scope(agent="bot").collections.create("a")
    assert paths(mem) == {"a": 1, "a.b": 1, "c": 0}


def test_erasure_takes_words_out_of_names_and_descriptions(mem, cypher):
    telling = [f"Zwiebelquux bread {text}" for text in ("is baked dark.", "has a chewy crust.", "rises overnight.")]
    telling += [f"Knead the Zwiebelquux dough {how}." for how in ("by hand", "with rye flour", "before baking")]
    added = filled(mem, telling + BREAD[:6])
    assert "zwiebelquux" in home_of(mem, added[-1])
    mem.update(added[-1], tags=["versioned"])
    for memory in added[:6]:
        mem.delete(memory)
        assert memory.text not in str(mem.collections.tree())
    assert holders_of(cypher, "Zwiebelquux") == [] and "bread" in home_of(mem, added[-1])
    mem.collections.create("kept")
    mem.add("A note", collection="passing")
    mem.clear()
    assert paths(mem) == {"kept": 0}
    mem.admin.erase(user="ana")
    assert cypher("MATCH (c:Collection {namespace: $namespace}) RETURN c", namespace=mem.space.namespace) == []


def test_a_hint_picks_the_subject_and_the_query_what_is_wanted_of_it(mem):
    decisions = ["charge cards through Stripe for invoices", "plant beans by the garden fence", "skip Hokkaido"]
    mem.add_many(f"The billing service still needs work on {part}." for part in ("refunds", "VAT rates", "receipts"))
    wanted, *_ = mem.add_many([*(f"We decided to {decision}." for decision in decisions), *FILLER])
    assert ids(mem.search("what did we decide?", hint="billing service", limit=1)) == [wanted.id]
    assert texts(mem.search("when is violin practice?", hint="billing service", limit=1)) == [FILLER[4]]


def test_a_hint_finds_the_right_decision(mem):
    mem.add_many(
        [
            {"text": "We decided to go with the second option.", "collection": "billing service", "at": "2026-01-05"},
            {"text": "Invoices go out monthly.", "collection": "billing service", "at": "2026-03-05"},
            {"text": "We decided what to plant: beans.", "collection": "garden", "at": "2026-03-05"},
            {"text": "We decided to service the boiler.", "at": "2026-03-05"},
        ]
    )
    mem.flush()
    hits = mem.search("what did we decide?", hint="billing service")
    assert "second option" in hits[0].memory.text and hits[0].why.collection == "billing service"
    assert "billing service" in str(hits[0].why) and len(set(ids(hits))) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    only = mem.search("what did we decide?", hint="billing service", collections_only=True)
    assert only and all(hit.memory.collections for hit in only)
    for options in ({}, {"collections_only": True}, {"mode": "keyword"}):
        dated = mem.search("what did we decide?", hint="billing service", since="2026-02", **options)
        assert dated and all(hit.memory.at.month == 3 for hit in dated)
    nothing = mem.search("volcanic eruptions", collections_only=True)
    assert not nothing and nothing.warnings


def test_categories_become_collections_and_are_described(smart, model, cypher):
    model.on("collection", lambda asked: {"description": f"On {asked['path']}", "query_helper": "Ask about loaves"})

    def categorised(notes, path):
        model.on("enrich", for_each(lambda *_: {"category": path}))
        added = smart.add_many(notes)
        assert smart.flush().failed == 0
        return added

    smart.collections.guide(persona="A baker", priorities=["food"])
    smart.add("A private note", collection="diary", enrich=False)
    named = categorised(["Our starter is called Blubbernaut."], "Food / Blubbernaut")
    categorised(FILLER[:8], "food.blubbernaut")
    assert paths(smart) == {"diary": 1}
    categorised(FILLER[8:], "food.blubbernaut")
    assert paths(smart) == {"food": 13, "food.blubbernaut": 13, "diary": 1}
    assert smart.collections.get("food").description == "On food" and len(model.asked("collection")) == 2
    categorised(BREAD[:2], "food.bread")
    assert len(model.asked("collection")) == 2 and smart.count(collection="food") == 15
    categorised(BREAD[2:3], "food.bread")
    assert {name: model.asked("enrich")[-1][name] for name in ("categories", "persona", "priorities")} == {
        "categories": ["food", "food.blubbernaut", "food.bread"],
        "persona": "A baker",
        "priorities": ["food"],
    }
    inside = [{"path": "food", "query": "a dense rye loaf"}, {"path": "diary", "query": "private"}]
    model.on("deep", {"keywords": [], "collections": inside})
    hits = smart.search("food diary: what is heavy to eat?", deep=True)
    assert model.asked("deep")[0]["collections"] == [{"path": "food", "query_helper": "Ask about loaves"}]
    assert (hits[0].memory.text, hits[0].why.collection) == (BREAD[1], "food")
    model.on("deep", {"keywords": ["bread"], "collections": []})
    assert not smart.search("what food is heavy?", deep=True, collections_only=True)
    model.requests[:] = [request for request in model.requests if "what is heavy" not in str(request)]
    assert "diary" not in model.heard

    model.on("collection", {"description": "Odds and ends", "query_helper": "Anything"})
    smart.delete(named[0])
    assert holders_of(cypher, "Blubbernaut") == [] and smart.count(collection="food") == 15


async def test_the_async_client_and_the_command(namespace):
    async with AsyncGraphMem(namespace=namespace, user="ana", embedding_model="none", worker=False) as mem:
        await mem.add("A note", collection="work.code")
        await mem.collections.describe("work", "What pays the rent")
    command = ["collections", "--namespace", namespace, "--user", "ana"]
    assert CliRunner().invoke(app, command).output == "work (1)  What pays the rent\n└─ code (1)\n"
    assert json.loads(CliRunner().invoke(app, [*command, "--json", "--depth", "1"]).output)[0]["children"] == []


@settings(max_examples=15)
@given(st.lists(st.integers(12, 40), min_size=1, max_size=8), st.integers(0, 99))
def test_clear_topics_are_found_whole(sizes, seed):
    rng = np.random.default_rng(seed)
    truth = np.repeat(range(len(sizes)), sizes)
    vectors = communities.unit(
        np.float32(rng.normal(size=(len(sizes), 384))[truth] + rng.normal(size=(sum(sizes), 384)))
    )
    centres = communities.topics(vectors, vectors[:0], Scale(10, 0), len(vectors))
    found = communities.nearest(vectors, centres, Scale(10, 0))[0][:, 0]
    assert len(centres) == len(sizes) == len(set(zip(found, truth, strict=True))) and found.min() == 0


@settings(max_examples=15)
@given(st.integers(1, 60), st.integers(0, 200), st.integers(0, 99))
def test_regrouping_moves_no_more_than_it_may(count, allowance, seed):
    rng = np.random.default_rng(seed)
    centres = communities.unit(np.float32(rng.normal(size=(count, 8))))
    sizes, current = rng.integers(10, 50, count), rng.integers(-1, 5, count)
    groups, votes = grouping.kinship(centres, [[]] * count, Scale(10, 0), grouping.count_for(count, roots=True))
    labels = grouping.approach(groups, votes, sizes, current, allowance)
    assert labels.min() >= 0 and sizes[(current >= 0) & (labels != current)].sum() <= allowance


@settings(max_examples=100)
@given(st.text(max_size=60))
def test_a_cleaned_category_is_a_valid_path(text):
    path = proposals.cleaned(text)
    assert path is None or valid_path(path) == path == proposals.cleaned(path)


def test_two_users_with_one_topic_lend_each_other_no_word(mem):
    bo = mem.scope(user="bo")
    filled(mem, [text.replace("bread", "Grunwald bread") for text in BREAD])
    filled(bo, [text.replace("bread", "Ottoline bread") for text in BREAD])
    hers, his = (str(handle.collections.tree()).lower() for handle in (mem, bo))
    assert "grunwald" in hers and "ottoline" not in hers and "ottoline" in his and "grunwald" not in his


def test_a_collection_of_another_space_is_not_taken_for_its_namesake(mem):
    bo, joint = mem.scope(user="bo"), mem.scope(agent="bot")
    own, his, theirs = (handle.collections.create("work") for handle in (mem, bo, joint))
    other, note = mem.collections.create("other"), mem.add("A note")
    with pytest.raises(NotFound):
        mem.collections.delete(his)
    for across in (
        lambda: mem.collections.merge([other, theirs], into="all"),
        lambda: mem.collections.merge(other, into=theirs),
        lambda: mem.collections.move(other, theirs),
        lambda: mem.collections.file(note, theirs),
    ):
        with pytest.raises(InvalidInput):
            across()
    assert mem.collections.get(own) == own


def test_a_thread_is_filed_without_its_summary_and_takes_its_collections_along(mem):
    thread = mem.thread("t")
    thread.configure_summary(max_messages=4)
    thread.append(BREAD)
    summary = thread.summary()
    (bread,) = mem.collections.organize()
    assert bread.size == len(BREAD) and mem.get(summary).collections == []
    thread.delete()
    assert paths(mem) == {}


def test_words_taken_out_of_a_shared_memory_leave_the_recipients_collections(mem, cypher):
    bo = mem.scope(user="bo")
    filled(bo, BREAD[:7])
    given = mem.add_many(text.replace("bread", "Yarrowby bread") for text in BREAD[7:])
    copies = [mem.share(memory, user="bo") for memory in given]
    mem.flush()
    assert "yarrowby" in home_of(bo, copies[0])
    for memory, text in zip(given, BREAD[7:], strict=True):
        mem.update(memory, text=text)
    assert "yarrowby" not in str(bo.collections.tree()).lower()
    mem.flush()
    assert "bread" in home_of(bo, copies[0])
    mem.clear()
    assert holders_of(cypher, "Yarrowby") == []
