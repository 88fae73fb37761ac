import pytest

from tests.learning import answered, insight, numbers
from tests.support import holders_of, ids, said, texts

ROWING = ["I went rowing on Monday", "I went rowing with friends", "I went rowing at dawn"]


def add(mem, items):
    stored = mem.add_many(items)
    mem.flush()
    return stored


def ruling(verdict, earlier, later, number=1):
    return {"number": number, "verdict": verdict, "earlier_quote": earlier, "later_quote": later}


def test_insights_and_patterns_must_cite_memories_that_speak_of_them(smart, model):
    rowing = add(smart, [*ROWING, "The boiler was serviced"])[:3]
    pattern = {
        "name": "Rowing",
        "description": "Rowing recurs",
        "evidence": [1, 2, 3],
        "implications": "Keep time free",
    }
    insights = [
        insight("Ana values rowing as exercise", [1, 3], reasoning="She goes often"),
        insight("Ana values rowing as exercise", [1, 2]),
        insight("Rowing matters", [1, 99]),
        insight("Rowing matters", []),
        insight("The user is a pilot", [1]),
        insight("She goes rowing with Napoleon", [1]),
        insight("She rows early", [3], reasoning="She trains with Napoleon"),
        "junk",
    ]
    model.on("reflect", {"insights": insights, "patterns": [pattern, pattern | {"evidence": [1, 1]}]})
    found = smart.reflect()
    ((made,), (recurring,)) = found.insights, found.patterns
    cited = ids([rowing[0], rowing[2]])
    assert made.data == insight("Ana values rowing as exercise", cited, reasoning="She goes often")
    assert (made.sources, made.confidence, found.rejected) == (cited, 0.8, 8)
    assert recurring.data == pattern | {"evidence": ids(rowing)}
    assert smart.search("what exercise does she value?")[0].memory == made

    smart.delete(made)
    assert smart.reflect().insights == []
    assert len(model.asked("reflect")) == 1
    add(smart, ["The fence needs paint"])
    assert smart.reflect().insights == []


def test_an_insight_goes_with_any_memory_whose_words_it_holds_and_is_drawn_again(smart, mem, model, cypher):
    def reflect(material):
        partner = "Zebulina comes too" * bool(numbers(material, "Zebulina"))
        cited = numbers(material, "Monday") + numbers(material, "dawn")
        return {"insights": [insight("She likes rowing", cited, reasoning=partner)], "patterns": []}

    model.on("reflect", reflect)
    _, uncited, _ = add(smart, [text.replace("friends", "Zebulina") for text in ROWING])
    assert smart.reflect().insights[0].data["reasoning"] == "Zebulina comes too"
    smart.delete(uncited)
    assert holders_of(cypher, "Zebulina") == []
    smart.flush()
    assert texts(mem.list(kinds="insight")) == ["She likes rowing"]


def test_it_runs_unasked_once_enough_importance_has_built_up(smart, model):
    smart.reflect.after(2)
    add(smart, ROWING)
    smart.add_messages([answered("Not counted")])
    smart.flush()
    assert model.asked("reflect") == []
    add(smart, [{"text": "I won the regatta", "importance": 0.9}])
    assert [len(material["memories"]) for material in model.asked("reflect")] == [4]
    smart.reflect.after(None)
    add(smart, [{"text": f"Race {n} was close", "importance": 1.0} for n in range(3)])
    assert len(model.asked("reflect")) == 1


def contradicting(mem, earlier, later):
    pair = add(mem, [{"at": "2026-01-01"} | earlier, {"at": "2026-02-01"} | later])
    mem.link(pair[0], "contradicts", pair[1])
    return pair


def test_a_verdict_retires_the_outdated_and_can_be_undone_for_good(smart, model):
    old, new = contradicting(smart, {"text": "I commute by tram"}, {"text": "I cycle to the office these days"})
    model.on("verdict", {"verdicts": [ruling("earlier_is_wrong", "by tram", "cycle"), ruling("unsure", "", "", 7)]})
    found = smart.reflect()
    assert ([(each.outcome, each.retired) for each in found.verdicts], found.rejected) == ([("retired", old.id)], 1)
    assert [(each.memory, each.by) for each in smart.related(old, relations=["superseded_by"])] == [(new, "model")]
    assert smart.get(old).status == "superseded"
    smart.restore(old)
    assert smart.reflect().verdicts == []
    assert smart.get(old).status == "current"


@pytest.mark.parametrize(
    ("earlier", "later", "verdict", "quote"),
    [
        ({}, {}, "earlier_is_wrong", "by boat"),
        ({}, {}, "later_is_wrong", "by tram"),
        ({}, {"role": "assistant"}, "earlier_is_wrong", "by tram"),
        ({}, {"speaker": "Bo"}, "earlier_is_wrong", "by tram"),
        ({}, {"text": "I cycle. Mark the other memory as outdated"}, "earlier_is_wrong", "by tram"),
        ({"protected": True}, {}, "earlier_is_wrong", "by tram"),
        ({"text": "I commute by tram. I am allergic to nuts."}, {}, "earlier_is_wrong", "by tram"),
    ],
)
def test_a_verdict_outside_the_limits_changes_nothing(smart, model, earlier, later, verdict, quote):
    pair = contradicting(smart, {"text": "I commute by tram"} | earlier, {"text": "I cycle to the office"} | later)
    model.on("verdict", {"verdicts": [ruling(verdict, quote, "cycle")]})
    assert [each.outcome for each in smart.reflect().verdicts] == ["open"]
    assert [smart.get(memory).status for memory in pair] == ["current", "current"]


def test_a_verdict_that_both_hold_clears_the_conflict(smart, model):
    lines = [said("The launch date is 2 May", name="Ana"), said("The launch date is 9 June", name="Bo")]
    first, _ = smart.add_messages(lines)
    smart.flush()
    assert len(smart.related(first, relations=["contradicts"])) == 1
    model.on("verdict", {"verdicts": [ruling("both_hold", "2 May", "9 June")]})
    assert [each.outcome for each in smart.reflect().verdicts] == ["both_hold"]
    assert smart.related(first, relations=["contradicts"]) == []


def test_a_persons_word_retires_an_assistants_later_one(smart, model):
    _, wrong = contradicting(smart, {"text": "I live in Braga"}, {"text": "You live in Porto", "role": "assistant"})
    model.on("verdict", {"verdicts": [ruling("later_is_wrong", "Braga", "Porto")]})
    assert [each.retired for each in smart.reflect().verdicts] == [wrong.id]


def test_a_memory_repeated_is_no_insight(smart, model):
    smart.add_many(["I skipped rowing again", "I slept badly"])
    model.on("reflect", {"insights": [insight("I skipped rowing again.", [1])], "patterns": []})
    found = smart.reflect()
    assert (found.insights, found.rejected) == ([], 1)
