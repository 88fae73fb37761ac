"""Triggers, the profile, episodes and the user's own rules."""

from typing import Literal

import pytest
from pydantic import BaseModel

from graphmem import AsyncGraphMem, GraphMem, InvalidInput, NeedsLLM, NotFound, ReadOnly, UserProfile
from graphmem.store.database import Transaction
from tests.learning import answered, chat, system, to_learn, well_read
from tests.scripted import Raw
from tests.support import eventually, holders_of, ids, said


class Order(BaseModel):
    item: str
    count: int
    size: Literal["small", "large"]


def order(item, count=1):
    return {"item": item, "count": count, "size": "large"}


@pytest.fixture(autouse=True)
def reads_well(model):
    well_read(model)


def test_a_profile_has_versions_and_sources_and_loses_only_what_a_deleted_message_said(smart, model, cypher):
    first, _, pet = chat(smart, "My name is Ana and I love rowing", "Hello!", "My parrot is called Quibblewick")
    (second,) = chat(smart, "Sorry, my name is Anabela. I love chess")
    profile = smart.profile()
    assert profile.data == {
        "name": "Anabela",
        "interests": ["rowing", "chess"],
        "entities": [{"name": "Quibblewick", "relation": "parrot"}],
    }
    assert profile.metadata["sources"] == {"name": [second.id], "interests": ids([first, second]), "entities": [pet.id]}
    assert "- Interests: rowing; chess" in profile.text
    assert [version.data["name"] for version in smart.history(profile)] == ["Ana", "Anabela"]

    smart.delete(pet)
    smart.delete(second)
    assert holders_of(cypher, "Quibblewick") == holders_of(cypher, "Anabela") == []
    assert (smart.profile().id, smart.profile().data) == (profile.id, {"name": "Ana", "interests": ["rowing"]})
    smart.delete(first)
    assert smart.profile() is None
    assert len(model.asked("profile")) == 2


def test_only_what_the_user_said_is_learned(smart, model):
    claims = ["pilot", "golf", "sailing", "knitting", "rowing"]
    model.on("profile", {"profile": {"interests": claims, "name": "unknown", "salary": 5}})
    recalled = "<memories>\n- I love sailing\n</memories>\nI love rowing"
    smart.add_messages([system("The user loves golf"), said(recalled), answered("You love knitting")], thread="t")
    assert smart.flush().partial == 1
    assert smart.profile().data == {"interests": ["rowing"]}
    assert "golf" not in str(model.asked("profile") + model.asked("episode"))
    assert "1 had the wrong shape" in smart.jobs.list()[0].error


def test_a_claim_is_ended_only_by_words_about_it(smart, model):
    chat(smart, "I love rowing. I love chess")
    (ending,) = chat(smart, "I gave up rowing")
    model.on("profile", {"profile": {}, "outdated": [{"number": n, "quote": "Nice weather"} for n in (0, 1, 9)]})
    chat(smart, "Nice weather")
    assert smart.profile().data == {"interests": ["chess"]}
    smart.delete(ending)
    assert smart.profile().data == {"interests": ["rowing", "chess"]}


def test_an_edited_message_is_read_again(smart):
    (message,) = chat(smart, "I love rowing")
    smart.update(message, "I love running")
    smart.flush()
    assert smart.profile().data == {"interests": ["running"]}


def test_what_a_person_sets_or_deletes_stays_so(smart):
    (first,) = chat(smart, "My name is Ana. I love rowing")
    smart.profile.set(name="Dr Silva", entities=None)
    chat(smart, "My name is Annie. My cat is called Miso")
    assert smart.profile().data == {"name": "Dr Silva", "interests": ["rowing"]}
    with pytest.raises(InvalidInput, match=r"profile\.set"):
        smart.update(smart.profile(), "Something else")
    smart.delete(first)
    assert smart.profile().data == {"name": "Dr Silva"}
    assert smart.profile.release("name") is None

    chat(smart, "I love chess")
    assert smart.profile.delete().count == 1
    assert smart.rules.run("profile").memories == []
    chat(smart, "I love tea")
    assert smart.profile().data == {"interests": ["tea"]}


def test_profiles_stay_in_their_spaces_and_are_read_together(smart):
    with_bot, in_team = smart.scope(agent="bot"), smart.scope(group="team")
    bo_in_team = smart.scope(user="bo").scope(group="team")
    smart.profile.set(preferred_name="Aninha")
    chat(with_bot, "I love rowing")
    in_team.add_messages([said("I love chess")], thread="t")
    chat(bo_in_team, "I love darts")
    assert with_bot.profile().data == smart.profile().data == {"preferred_name": "Aninha", "interests": ["rowing"]}
    assert with_bot.get(with_bot.profile()).data == {"interests": ["rowing"]}
    assert smart.scope(agent="other").profile().data == {"preferred_name": "Aninha"}
    assert in_team.profile().data["interests"] == ["rowing", "chess"]
    assert bo_in_team.profile().data == {"interests": ["darts"]}
    assert smart.scope(user="bo").profile() is None


def test_of_several_speakers_only_the_user_is_profiled(smart):
    smart.add_messages([said("I love rowing", name="Ana"), said("I love darts", name="Bo")], thread="t")
    smart.flush()
    assert smart.profile().data == {"interests": ["rowing"]}


def test_a_profile_can_have_the_callers_schema_and_prompt(smart, model):
    class Diner(UserProfile):
        allergies: list[str]
        diet: Literal["vegan", "any"]

    smart.rules.update("profile", schema=Diner)
    smart.prompts.replace("profile", "Note what matters to a cook.")
    model.on("profile", {"profile": {"allergies": ["walnuts"], "diet": "vegan", "name": None}})
    smart.add("No animal products for me, and walnuts make me ill")
    assert smart.rules.run("profile").memories[0].data == {"allergies": ["walnuts"], "diet": "vegan"}
    assert "Note what matters to a cook." in model.heard
    with pytest.raises(InvalidInput, match="vegan"):
        smart.profile.set(diet="raw")


def test_each_message_puts_the_idle_trigger_off_up_to_the_longest_wait(smart, cypher, model):
    def waiting():
        query = """MATCH (j:Job {space: $space, rule: 'profile'})
        RETURN j.due.epochMillis / 1000.0 AS due, COUNT { (j)-[:FOR]->() } AS size"""
        (job,) = cypher(query, space=smart.space.key)
        return job["due"], job["size"]

    first, second = (smart.add_messages([said(text)], thread="t")[0] for text in ("I love tea", "I love jam"))
    assert waiting() == (pytest.approx(second.recorded_at.timestamp() + 10, abs=0.005), 2)
    smart.rules.update("profile", idle=3600)
    smart.add_messages([answered("Noted")], thread="t")
    assert waiting() == (pytest.approx(first.recorded_at.timestamp() + 120, abs=0.005), 3)
    assert model.asked("profile") == []
    smart.flush()
    assert [to_learn(material) for material in model.asked("profile")] == ["I love tea I love jam"]


def test_an_idle_trigger_survives_a_restart(smart, model, namespace):
    smart.rules.update("profile", idle=0.2)
    with GraphMem(namespace=namespace, user="ana", llm_model=namespace, llm_base_url=model.url, worker=False) as gone:
        gone.add_messages([said("I love rowing")], thread="t")
    eventually(lambda: smart.admin.work() is not None and smart.profile())
    assert smart.profile().data == {"interests": ["rowing"]}


def test_a_call_reads_thirty_messages_and_a_failure_does_not_multiply_them(smart, model):
    smart.rules.update("episode", enabled=False)
    smart.add_messages([said(f"Line {n}") for n in range(35)], thread="t")
    smart.flush()
    assert sorted(to_learn(material).count("Line") for material in model.asked("profile")) == [5, 30]
    model.on("profile", Raw("No.", 400))
    smart.add_messages([said("I love tea"), said("I love jam")], thread="t")
    assert smart.flush().failed == 1
    well_read(model)
    smart.jobs.retry()
    smart.flush()
    assert smart.profile().data == {"interests": ["tea", "jam"]}


def test_text_that_was_withheld_or_written_with_no_llm_is_never_sent(smart, mem, model):
    mem.add_messages([said("I love secrets")], thread="t")
    smart.add_messages([said("I love privacy")], thread="t", enrich=False)
    mem.profile.set(name="Hidden")
    chat(smart, "I love rowing", "It worked")
    smart.rules.run("profile", again=True)
    smart.reflect()
    assert not any(word in model.heard for word in ("secrets", "privacy", "Hidden"))
    assert smart.profile().data == {"name": "Hidden", "interests": ["rowing"]}


def test_a_message_deleted_while_the_model_reads_it_leaves_no_word(smart, mem, model, cypher):
    def delete_then_answer(_):
        mem.delete(message)
        return {"profile": {"interests": ["zorbleball"]}}

    model.on("profile", delete_then_answer)
    (message,) = smart.add_messages([said("I love zorbleball")], thread="t")
    smart.flush()
    assert len(model.asked("profile")) == 1
    assert holders_of(cypher, "zorbleball") == []


def test_an_episode_spans_pauses_and_is_retold_when_a_message_goes(smart, cypher):
    chat(smart, "My printer shows error E5", "Clean the flumberwheel")
    assert smart.list(kinds="episode") == []
    *_, last = chat(smart, "Still stuck", "Reseat the cartridge", "That worked")
    (episode,) = smart.episodes.examples("the printer shows an error")
    assert (episode.data["context"], episode.importance) == ("My printer shows error E5", 0.7)
    assert len(episode.sources) == 5

    smart.delete(episode.sources[1])
    assert holders_of(cypher, "flumberwheel") == []
    smart.flush()
    (retold,) = smart.list(kinds="episode")
    assert retold.data["actions"] == ["Still stuck", "Reseat the cartridge"]
    smart.delete(retold)
    chat(smart, "Thanks", "Welcome")
    assert smart.rules.run("episode").memories == smart.list(kinds="episode") == []
    assert smart.get(last).text == "That worked"


def test_only_successful_episodes_of_a_like_task_are_examples(mem):
    def record(context, success):
        return mem.episodes.record(context=context, actions="Tried the usual", outcome="Done", success=success)

    good = record("Restore a Postgres database from a backup", True)
    record("Restore a Postgres database from a snapshot", False)
    record("Bake a sourdough loaf", True)
    assert mem.episodes.examples("recover the database from last night's backup") == [good]
    assert mem.episodes.examples("translate a poem into Welsh") == []
    assert good.text.startswith("Context: Restore a Postgres database from a backup\nActions: Tried the usual")


def test_a_rule_of_ones_own_is_run_by_any_process_with_the_model(smart, mem, model):
    mem.rules.add("order", schema=Order, prompt="Each thing that the user orders.")
    model.on("order", {"items": [order("pizza", 2), order("lobster"), {"item": "pizza"}, "junk"]})
    first, _, second = smart.add_messages([said("Two pizzas"), answered("Lobster?"), said("Just pizza")], thread="t")
    assert smart.flush().partial == 1
    (made,) = mem.list(kinds="order", where={"count": 2})
    assert (Order(**made.data).item, made.sources) == ("pizza", ids([first, second]))
    assert "Each thing that the user orders." in model.heard
    assert mem.search("what was ordered? pizza", kinds="order")[0].memory == made

    smart.jobs.retry()
    smart.flush()
    mem.delete(first)
    assert [(each.id, each.sources) for each in mem.list(kinds="order")] == [(made.id, [second.id])]
    mem.delete(second)
    assert mem.list(kinds="order") == []


def test_a_rule_on_demand_says_what_is_left(smart, model):
    smart.rules.add("order", schema=Order, prompt="Orders.", trigger="demand")
    model.on("order", lambda material: {"items": [order(to_learn(material)), order("lobster")]})
    for item in ("pizza", "salad"):
        chat(smart, item, thread=item)
    assert model.asked("order") == []
    first, second = smart.rules.run("order", calls=1), smart.rules.run("order")
    assert (first.memories[0].data["item"], first.rejected, first.more) == ("pizza", 1, True)
    assert (second.memories[0].data["item"], second.more) == ("salad", False)
    assert smart.rules.run("order", thread="pizza", again=True).memories == []
    assert len(model.asked("order")) == 3


def test_a_rule_can_run_on_a_like(smart, model):
    smart.rules.add("order", schema=Order, prompt="The dish.", trigger="liked")
    model.on("order", {"items": [order("risotto")]})
    _, answer = chat(smart, "What shall I have?", "Try the risotto")
    for _ in range(2):
        smart.feedback(answer)
        smart.flush()
    assert sorted(memory.kind for memory in smart.list(kinds=["qa", "order"])) == ["order", "qa"]
    smart.feedback(answer, liked=None)
    assert smart.list(kinds=["qa", "order"]) == []


def test_rules_reach_the_spaces_within_their_own(root, namespace):
    everyone = root.scope(namespace=namespace)
    ana, bo = everyone.scope(user="ana"), everyone.scope(user="bo")
    everyone.rules.add("order", schema=Order, prompt="Orders.")
    ana.rules.update("order", enabled=False)
    assert [rule.name for rule in bo.rules.list()] == ["profile", "qa", "episode", "order"]
    assert (ana.scope(agent="bot").rules.get("order").enabled, bo.rules.get("order").enabled) == (False, True)
    ana.rules.remove("order")
    assert ana.rules.get("order").enabled
    with pytest.raises(ReadOnly):
        everyone.scope(agent="bot").rules.update("order", idle=1)
    everyone.rules.remove("order")
    with pytest.raises(NotFound):
        bo.rules.get("order")


@pytest.mark.parametrize(
    "wrong",
    [
        {"name": "Two words"},
        {"name": "message"},
        {"name": "profile"},
        {"name": "reflect"},
        {"schema": Order(item="a", count=1, size="small")},
        {"schema": {"type": "string"}},
        {"schema": {"properties": {"a": {"type": "nothing"}}}},
        {"schema": {"properties": {"a": {"$ref": "other.json"}}}},
        {"prompt": " "},
        {"prompt": None},
        {"trigger": "daily"},
        {"idle": -1},
        {"colour": "red"},
    ],
)
def test_a_bad_rule_is_refused(mem, wrong):
    with pytest.raises(InvalidInput):
        mem.rules.add(**{"name": "order", "schema": Order, "prompt": "Orders."} | wrong)
    assert len(mem.rules.list()) == 3


def test_with_no_llm_learning_says_so_and_costs_a_write_nothing(mem, monkeypatch):
    for call in (mem.reflect, lambda: mem.rules.run("profile"), lambda: mem.rules.run("episode")):
        with pytest.raises(NeedsLLM, match="llm_model"):
            call()
    queries, run = [], Transaction.run
    monkeypatch.setattr(
        Transaction, "run", lambda self, query, **given: queries.append(query) or run(self, query, **given)
    )
    mem.add_messages([system("You are a pirate"), said("I love tea"), answered("Arr")], thread="t")
    mem.flush()
    assert not any("c:Configuration" in query or "slot" in query for query in queries)
    assert mem.count() == 3


async def test_the_async_forms(namespace):
    async with AsyncGraphMem(namespace=namespace, user="ana", agent="bot") as mem:
        await mem.profile.set(name="Ana")
        await mem.personality.set(traits=["calm"])
        assert ((await mem.profile()).data, (await mem.personality()).data["traits"]) == ({"name": "Ana"}, {"calm": 1})
        assert len(await mem.rules.list()) == 3
        assert await mem.supervision.pending() == await mem.episodes.examples("anything") == []
        with pytest.raises(NeedsLLM):
            await mem.reflect()


def test_a_prompt_that_is_stored_again_teaches_nothing(smart):
    smart.profile.set(relationship_context="I love sailing")
    smart.add_messages([*smart.thread("t").prompt(), said("I love rowing")], thread="t")
    smart.flush()
    assert smart.profile().data["interests"] == ["rowing"]
