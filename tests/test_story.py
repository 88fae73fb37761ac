"""Two users and two agents, over three threads and a restart."""

from graphmem import GraphMem
from tests.learning import ACCOUNTANT, PIRATE, answered, insight, numbers, system, well_read
from tests.support import eventually, holders_of, said

KINDS = ("profile", "personality", "summary", "qa", "episode", "insight")
ANAS_WORDS = ("Marisela", "sculling", "Quillfeather", "oarlock", "birding")
BOS_WORDS = ("Bartholomew", "falconry", "ledgerbook")


def reflect(material):
    oarlock = numbers(material, "oarlock")
    return {"insights": [insight("She looks after her oarlock", oarlock)] * bool(oarlock), "patterns": []}


def test_what_is_learned_appears_stays_with_its_user_and_goes_with_its_thread(model, namespace, cypher):
    def client(**settings):
        return GraphMem(namespace=namespace, llm_model=namespace, llm_base_url=model.url, **settings)

    well_read(model)
    model.on("reflect", reflect)
    model.on("summary", lambda material: {"points": [message["text"] for message in material["messages"]]})

    # The first process runs no jobs, so all that it sets off has to outlive it.
    with client(worker=False) as first:
        first.rules.update("profile", idle=0)
        first.rules.update("episode", idle=0)
        first.scope(agent="skipper", shared=True).add_messages([system(PIRATE)])
        boat = first.scope(user="ana", agent="skipper").thread("boat")
        boat.configure_summary(max_messages=4, keep=2)
        *_, answer, _ = boat.append(
            [
                said("My name is Marisela and I love sculling. My boat is called Quillfeather"),
                answered("Ahoy! What ails her?"),
                said("How do I stop the oarlock squeaking?"),
                answered("Rub the pin with lanolin"),
                said("That worked, the oarlock is quiet"),
            ]
        )
        first.scope(user="ana").feedback(answer)
        first.scope(user="ana", agent="clerk").thread("tax").append([system(ACCOUNTANT), said("I love birding")])
        first.scope(user="bo", agent="clerk").thread("tax").append(
            [said("My name is Bartholomew and I love falconry"), answered("Noted in the ledgerbook")]
        )

    with client() as second:
        second.flush()
        ana, bo = second.scope(user="ana"), second.scope(user="bo")
        sailing = ana.scope(agent="skipper")
        # An agent's own words wait two minutes more.
        eventually(lambda: {job.kind for job in (*ana.jobs.list(), *bo.jobs.list())} <= {"personality"})
        eventually(lambda: sailing.personality() and ana.scope(agent="clerk").personality())
        assert "Marisela" in sailing.thread("boat").summary().text
        assert [found.text for found in ana.reflect().insights] == ["She looks after her oarlock"]
        assert [kind for kind in KINDS if not ana.count(kinds=kind)] == []
        assert ana.profile().data == {
            "name": "Marisela",
            "interests": ["sculling", "birding"],
            "entities": [{"name": "Quillfeather", "relation": "boat"}],
        }
        assert sailing.episodes.examples("a squeaking oarlock")[0].data["success"]
        assert sailing.search("squeaking oarlock", kinds="qa")[0].memory.data["answer"] == "Rub the pin with lanolin"

        sent = sailing.thread("new").prompt("How is my boat?")
        assert all(word in str(list(sent)) for word in ("pirate captain", "Name: Marisela"))
        assert "birding" not in str(list(sent))

        seen_by_bo = str(list(bo.scope(agent="skipper").thread("new").prompt("oarlock, sculling and birding")))
        seen_by_bo += "".join(memory.model_dump_json() for memory in bo.iter(status="any"))
        assert [word for word in (*ANAS_WORDS, "accountant") if word in seen_by_bo] == []
        assert bo.profile().data == {"name": "Bartholomew", "interests": ["falconry"]}
        for request in map(str, model.requests):
            assert not (any(word in request for word in ANAS_WORDS) and any(word in request for word in BOS_WORDS))

        sailing.thread("boat").delete()
        second.flush()
        assert [word for word in (*ANAS_WORDS, "lanolin") if holders_of(cypher, word)] == ["birding"]
        assert sailing.count(status="any") == 0
        assert ana.profile().data == {"interests": ["birding"]}
        assert list(sailing.personality().data["traits"]) == ["pirate captain"]
        assert bo.profile().data["name"] == "Bartholomew"
