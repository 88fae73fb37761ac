from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem import InvalidInput, ReadOnly
from graphmem.language.personas import facets_of
from graphmem.model.personalities import PROMPT_STEP, WORDS_STEP, Impression, PersonalityLedger, distance
from tests.learning import ACCOUNTANT, PIRATE, chat, system, well_read
from tests.support import holders_of


def prompt(mem, text):
    (message,) = mem.add_messages([system(text)])
    assert mem.flush().failed == 0
    return message


def weight(mem, word):
    return sum(weight for trait, weight in mem.personality().data["traits"].items() if word in trait)


@pytest.fixture
def bot(smart, model):
    well_read(model)
    return smart.scope(agent="bot")


@pytest.mark.parametrize("has_llm", [True, False])
def test_a_pirate_prompted_once_as_an_accountant_is_still_mostly_a_pirate(bot, mem, has_llm):
    bot = bot if has_llm else mem.scope(agent="bot")
    assert bot.personality() is None
    prompt(bot, PIRATE)
    prompt(bot, ACCOUNTANT)
    assert (weight(bot, "pirate"), weight(bot, "accountant")) == (0.85, 0.15)
    assert "pirate captain; only slightly: " in bot.personality().text
    assert list(bot.search("pirate captain")) == []

    bot.personality.delete()
    prompt(bot, ACCOUNTANT)
    assert (weight(bot, "pirate"), weight(bot, "accountant")) == (0, 1)


def test_a_users_drift_stays_in_their_joint_space(bot, root, namespace):
    shared = root.scope(namespace=namespace, agent="bot", shared=True)
    prompt(shared, PIRATE)
    prompt(bot, ACCOUNTANT)
    assert (weight(bot, "pirate"), weight(bot, "accountant")) == (0.85, 0.15)
    assert "pirate" not in bot.get(bot.personality()).model_dump_json()
    for other in (shared, bot.scope(user="bo"), bot.scope(group="team")):
        assert (weight(other, "pirate"), weight(other, "accountant")) == (1, 0)
    assert bot.scope(agent="other").personality() is None
    with pytest.raises(ReadOnly):
        shared.scope(shared=False).personality.delete()
    bot.personality.delete()
    assert weight(bot, "pirate") == 1


def test_a_repeated_prompt_costs_one_call_and_outlives_its_first_thread(bot, model, cypher):
    first, *others = (prompt(bot, PIRATE) for _ in range(4))
    prompt(bot, f"{PIRATE}\n\n{bot.personality().text}\n\n<memories>\n- Recalled\n</memories>")
    assert len(model.asked("personality")) == 1
    assert len(bot.personality().sources) == 3
    odd = prompt(bot, "You are a snarflewright. Speak in riddles.")
    bot.delete(first)
    bot.delete(odd)
    assert holders_of(cypher, "snarflewright") == []
    assert (weight(bot, "pirate"), bot.personality().sources) == (1, [others[0].id, others[1].id])


def test_its_own_words_move_it_a_little_and_never_set_it(bot, model):
    chat(bot, *["Hi", "Howdy"] * 5, thread="before")
    assert bot.personality() is None
    prompt(bot, PIRATE)
    chat(bot, *["Hi", "Howdy"] * 4)
    assert len(model.asked("personality")) == 1
    chat(bot, "Hi", "Howdy")
    assert bot.personality().data["language_style"] == {"sea slang": 0.98, "cowboy drawl": 0.02}


def test_one_set_by_hand_or_switched_off_does_not_move(mem):
    bot, other = mem.scope(agent="bot"), mem.scope(agent="other")
    bot.personality.set(traits=["patient"])
    other.personality.disable()
    for agent in (bot, other):
        prompt(agent, PIRATE)
    assert (bot.personality().text, other.personality()) == ("Your personality:\n- Traits: patient", None)
    for wrong in (mem.personality, bot.personality.set, lambda: bot.personality.set(traits="patient")):
        with pytest.raises(InvalidInput):
            wrong()


def test_a_prompt_is_read_by_its_wording():
    text = "You are Max, a tutor. Today is Monday.\n- Always ask a question back\nYou are talking to Bo. You love puns."
    assert facets_of(text) == {
        "traits": ["You are Max, a tutor"],
        "response_patterns": ["Always ask a question back"],
        "tendencies": ["You love puns"],
    }


@given(st.lists(st.tuples(st.sampled_from(["prompt", "words"]), st.sets(st.sampled_from("abcd"))), max_size=80))
def test_no_impression_moves_it_by_more_than_its_step(later):
    def impression(place, origin, traits):
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=place)
        return Impression(origin=origin, facets={"traits": sorted(traits)}, at=at)

    ledger = PersonalityLedger().learning(impression(0, "prompt", "a"))
    for place, (origin, traits) in enumerate(later, 1):
        moved = ledger.learning(impression(place, origin, traits))
        assert distance(ledger.weights, moved.weights) <= (PROMPT_STEP if origin == "prompt" else WORDS_STEP) + 0.01
        ledger = moved
