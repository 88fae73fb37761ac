import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.language.passages import WHOLE_TOKENS, Earlier, count_tokens, cut
from graphmem.language.places import joined
from graphmem.model.places import Place
from tests.papers import paragraph, paragraphs, watch_embedder, wrapped
from tests.support import FILLER

LAYOUTS = {"blank lines": "\n\n".join, "wrapped": wrapped, "one line": " ".join}


def assert_covered(text, parts):
    assert all(text[part.start : part.end] == part.text for part in parts)
    ends = [0, *(part.end for part in parts)]
    assert not any(text[end : part.start].strip() for end, part in zip(ends, parts, strict=False))
    assert not text[ends[-1] :].strip() and ends == sorted(set(ends))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_to_one_paragraph_makes_at_most_three_new_passages(layout):
    rng, body = random.Random(1), paragraphs(40)
    text = LAYOUTS[layout](body)
    parts = cut(text)
    for _ in range(40):
        place, new = rng.randrange(len(body)), paragraph(rng, rng.randint(1, 200))
        body[place : place + 1] = rng.choice([[new], [], [new, body[place]], [body[place].replace("e", "3", 1)]])
        earlier, text = Earlier(text, parts), LAYOUTS[layout](body)
        parts = cut(text, earlier=earlier)
        assert_covered(text, parts)
        assert len({part.text for part in parts} - {part.text for part in earlier.parts}) <= 3


@settings(max_examples=30)
@given(st.sampled_from([" ".join(FILLER), "北京大学。", "x", "12 "]), st.data())
def test_any_edit_to_repetitive_text_is_covered(unit, data):
    old = unit * (2500 // count_tokens(unit * 6) * 6 + 6)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(old))] * 2)))
    text = old[:start] + data.draw(st.text("ab \n3", max_size=40)) + old[end:] + old[: end - start]
    openings = data.draw(st.lists(st.integers(0, len(text)), max_size=3))
    parts = cut(text, openings, Earlier(old, cut(old)))
    assert_covered(text, parts)
    assert not any(part.start < opening < part.end for part in parts for opening in openings)
    assert max(count_tokens(part.text) for part in parts) <= WHOLE_TOKENS + 60


def test_a_passage_whose_last_word_grew_is_gone():
    old = "\n\n".join([*paragraphs(30), "The code of the gate by the old mill is 12"])
    parts = cut(old + "3", earlier=Earlier(old, cut(old)))
    assert [part.text[-3:] for part in parts if "code" in part.text] == ["123"]


def test_places_read_as_citations():
    assert str(Place(offset=9, page=3, heading="Costs")) == "page 3, Costs"
    assert [str(Place(offset=0, seconds=seconds)) for seconds in (0, 3725.9)] == ["at 0:00", "at 1:02:05"]


def test_a_hit_cites_the_stretch_that_matched(mem):
    text, landmarks = joined((line, {"seconds": 5.0 * place}) for place, line in enumerate(FILLER * 2))
    recording = mem.add(text, kind="audio", landmarks=landmarks)
    assert mem.search("who is scared of fireworks?")[0].place.seconds in (25, 85)
    assert "at 0:10]" in str(mem.context("kayak paddle")) or "at 1:10]" in str(mem.context("kayak paddle"))
    assert mem.update(recording, tags=["talk"]).landmarks == landmarks
    assert mem.update(recording, "The dog likes fireworks.").landmarks == []
    assert mem.search("fireworks")[0].place is None


def test_any_long_memory_keeps_its_passages_through_updates(mem, cypher, monkeypatch):
    body = [*paragraphs(30), "The spare key is under the terracotta pot."]
    note = mem.add("\n\n".join(body), external_id="n")
    first, embedded = mem.search("terracotta")[0].place, watch_embedder(monkeypatch)
    mem.update(note, "\n\n".join(["The attic has a zither.", *body]))
    mem.add("\n\n".join(["The attic has a banjo.", "So it goes.", *body]), external_id="n")
    assert len(embedded) == 2
    assert mem.search("terracotta")[0].place.line == first.line + 4
    assert mem.search("terracotta", known_at=note.recorded_at)[0].place == first
    assert not mem.search("zither", mode="keyword") and mem.search("zither", mode="keyword", history=True)
    ids = cypher("MATCH (:Memory {id: $id})-[:HAS_PASSAGE]->(p) RETURN collect(p.id) AS ids", id=note.id)[0]["ids"]
    assert len(set(ids)) == len(ids) <= len(cut(note.text)) + 3
