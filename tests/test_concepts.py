from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import AsyncGraphMem, InvalidInput, NotFound, ReadOnly
from tests.support import FILLER, holders_of, ids, texts


def outline(concepts):
    return {concept.name: outline(concept.children) for concept in concepts}


def defined_by(mem, name):
    return sorted(texts(mem.related(mem.concepts.get(name), relations=["defines"])))


def test_the_walk_reaches_the_person_filed_under_a_concept(mem):
    mem.add_many([*FILLER, *(f"The coffee shop sold {count} buns on day {count}." for count in range(30))])
    shop = mem.concepts.define("coffee shop", "Our place on Elm Street.")
    maria = mem.concepts.define("Maria", "Does the morning shift.", parent=shop)
    mem.flush()
    hit = next(hit for hit in mem.search("who works at the coffee shop?") if hit.memory.id == maria.id)
    assert [(step.source, step.relation) for step in hit.why.path][-1] == (shop.id, "has_part")
    assert len(defined_by(mem, "coffee shop")) == 30


def test_a_mention_brings_its_definition_whichever_came_first(mem):
    before = mem.add("Two Blue Herons are due on Friday.")
    mem.add_many(["A heron stood by the blue door.", "Tell it to IT.", "It rained.", "我在北京大学读书", *FILLER])
    mem.flush()
    heron = mem.concepts.define("the blue heron", "Code name for a pallet of lithium cells.")
    mem.concepts.define("IT", "Those who fix laptops.")
    mem.concepts.define("北京大学", "A university.")
    mem.add_many(["Ask IT about the blue heron.", "北京大学很大", "I like it."])
    mem.flush()
    assert defined_by(mem, "Blue Heron") == ["Ask IT about the blue heron.", before.text]
    assert defined_by(mem, "IT") == ["Ask IT about the blue heron.", "Tell it to IT."]
    assert defined_by(mem, "北京大学") == ["北京大学很大", "我在北京大学读书"]
    assert heron.id in ids(mem.search("what is due on Friday?", limit=3))
    mem.update(before, "Two parcels are due on Friday.")
    mem.concepts.define("blue heron", "Code name for a crate.")
    assert defined_by(mem, "blue heron") == ["Ask IT about the blue heron."]


def test_defining_again_keeps_id_history_and_place(mem):
    mem.concepts.define("Café", "A place.")
    first = mem.concepts.define("Boss", "The manager is Bo.", parent="cafe", tags=["staff"], at="2026-01-01")
    mem.add("The manager is Cy.")
    mem.flush()
    assert mem.get(first).status == "current"
    mem.archive(first)
    second = mem.concepts.define(" BOSS ", "The manager is Di.")
    assert (second.id, second.path, second.tags, second.at) == (first.id, ["Café", "Boss"], ["staff"], first.at)
    assert second.status == "current" and second.updated_at > first.recorded_at
    mem.concepts.define("boss", "The manager is Di.")
    assert texts(mem.history(first)) == ["The manager is Bo.", "The manager is Di."]
    mem.update(first, title="Chief")
    assert mem.concepts.define("Boss", "Someone else.").id != mem.concepts.get("chief").id == first.id


def test_a_concept_is_not_renamed_to_anothers_name(mem):
    mem.concepts.define("Staff", "People on the payroll.")
    crew = mem.concepts.define("Crew", "People on the boat.")
    with pytest.raises(InvalidInput, match="already a concept"):
        mem.update(crew, title="the staff")
    assert mem.update(crew, title="CREW").title == "CREW"


def test_the_tree_is_moved_and_pruned(mem, cypher):
    for name, parent in zip("abcde", [None, *"abcd"], strict=True):
        mem.concepts.define(name, f"Thornquist {name}", parent=parent)
    assert mem.concepts.get("e").path == list("abcde")
    with pytest.raises(InvalidInput, match="part of itself"):
        mem.concepts.define("a", "Changed.", parent="e")
    assert mem.concepts.get("a").definition == "Thornquist a"
    assert mem.concepts.delete("b").count == 1
    assert mem.concepts.move("e", None).parent is None
    assert outline(mem.concepts.tree()) == {"a": {"c": {"d": {}}}, "e": {}}
    mem.link(mem.concepts.get("a"), "part_of", mem.concepts.get("d"))
    assert outline(mem.concepts.tree()) == {"a": {"c": {"d": {}}}, "e": {}}
    assert mem.concepts.delete("a", recursive=True).count == 3
    mem.delete(mem.concepts.get("e"))
    assert holders_of(cypher, "Thornquist") == []


def test_concepts_stay_in_their_space(mem):
    kb, reader = mem.scope(group="kb"), mem.scope(groups=["kb"])
    shop = kb.concepts.define("shop", "Theirs.")
    for call in (mem.concepts.get, mem.concepts.delete, lambda id: mem.concepts.define("x", "y", parent=id)):
        with pytest.raises(NotFound):
            call(shop.id)
    with pytest.raises(ReadOnly):
        reader.concepts.delete("shop")
    with pytest.raises(InvalidInput, match="cross a space"):
        reader.concepts.define("till", "Ours.", parent="shop")
    assert mem.count() == 0
    reader.concepts.define("shop", "Ours.")
    assert (reader.concepts.get("shop").text, kb.concepts.get("shop").text) == ("Ours.", "Theirs.")


@pytest.mark.parametrize(("name", "definition"), [("", "x"), ("a\nb", "x"), ("x" * 201, "x"), (None, "x"), ("x", " ")])
def test_bad_definitions_are_refused(mem, name, definition):
    with pytest.raises(InvalidInput):
        mem.concepts.define(name, definition)


def test_writers_that_race_define_one_concept(mem):
    with ThreadPoolExecutor(4) as threads:
        assert len(set(ids(threads.map(lambda n: mem.concepts.define("race", f"Version {n}."), range(4))))) == 1


async def test_async(root, namespace):
    async with AsyncGraphMem(namespace=namespace, worker=False) as mem:
        await mem.concepts.define("kiln", "It fires pots.")
        await mem.documents.add_text("# Kilns\n\nThey are hot.")
        assert [one.title for one in (*await mem.concepts.tree(), *await mem.documents.list())] == ["kiln", "Kilns"]


def test_add_gives_no_name_a_second_concept(mem):
    first = mem.add("Two baristas.", kind="concept", title="Staff")
    assert mem.add("Two baristas.", kind="concept", title="Staff").id == first.id
    with pytest.raises(InvalidInput, match="already a concept 'the staff'"):
        mem.add("Three bakers.", kind="concept", title="the staff")
    with pytest.raises(InvalidInput, match="already a concept 'Oven'"):
        mem.add_many([{"text": text, "kind": "concept", "title": "Oven"} for text in ("Gas.", "Electric.")])
    assert mem.count() == 1


def test_nor_does_restore(mem):
    old = mem.add("Two baristas.", kind="concept", title="Staff")
    mem.supersede(old, mem.add("Nobody works here now."))
    new = mem.concepts.define("Staff", "Three bakers.")
    with pytest.raises(InvalidInput, match=new.id):
        mem.restore(old)
    assert mem.get(old).status == "superseded"
