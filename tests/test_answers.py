"""Q&A from likes, and supervision. None of it needs an LLM."""

import pytest

from graphmem import InvalidInput, NotFound
from tests.learning import answered, chat
from tests.support import holders_of, ids, said

CALL = {"id": "1", "type": "function", "function": {"name": "hours", "arguments": "{}"}}


def test_a_like_makes_a_qa_and_taking_it_back_removes_it(mem):
    lookup = [answered(None, tool_calls=[CALL]), {"role": "tool", "content": "9", "tool_call_id": "1"}]
    question, call, _, answer = mem.add_messages([said("When do you open?"), *lookup, answered("At nine")], thread="t")
    for liked in (question, call, answer, answer):
        mem.feedback(liked)
    (qa,) = mem.list(kinds="qa")
    assert (qa.data, qa.sources) == ({"question": "When do you open?", "answer": "At nine"}, ids([question, answer]))
    assert ids(mem.search("opening hours", kinds="qa")) == [qa.id]
    mem.update(answer, "At ten")
    assert mem.get(qa).data["answer"] == "At ten"
    for taken_back in (None, False):
        mem.feedback(answer, liked=taken_back)
        assert mem.count(kinds="qa", status="any") == 0
        mem.feedback(answer)
        assert mem.count(kinds="qa") == 1
    mem.delete(question)
    assert mem.count(kinds="qa") == 0


def test_an_unreviewed_qa_stays_out_of_recall_until_it_is_approved(mem):
    chat(mem, "Who came first?", "Nobody", thread="before")
    mem.supervision.enable()
    question, answer = chat(mem, "When does the Orinoco branch open?", "The Orinoco branch opens at nine")
    mem.feedback(answer)
    mem.feedback(answer, liked=None)
    (qa,) = mem.supervision.pending()
    mem.link(question, "extends", qa)
    assert qa.status == "archived"
    for options in ({}, {"depth": 3}, {"kinds": "qa"}, {"history": True}, {"status": "any"}, {"mode": "keyword"}):
        assert qa.id not in ids(mem.search(qa.text, **options))
    assert qa.id not in ids(mem.context("When does the Orinoco branch open?").hits)
    for way_round in (mem.restore, lambda qa: mem.update(qa, "Other")):
        with pytest.raises(InvalidInput, match="review"):
            way_round(qa)

    assert mem.supervision.approve(qa).status == "current"
    assert (ids(mem.search("Orinoco", kinds="qa")), mem.supervision.pending()) == ([qa.id], [])
    mem.feedback(answer)
    mem.feedback(answer, liked=None)
    assert ids(mem.list(kinds="qa")) == [qa.id]


def test_a_correction_replaces_the_wrong_answer_in_search_but_not_in_the_transcript(mem, cypher):
    mem.supervision.enable()
    _, wrong = chat(mem, "When do you open?", "We open at nine")
    qa = mem.supervision.correct(mem.supervision.pending()[0], answer="We open at ten, says Wrendlebury")
    assert (qa.status, qa.metadata["review"]) == ("current", "corrected")
    found = ids(mem.search("when do we open"))
    assert qa.id in found
    assert wrong.id not in found
    assert mem.count(thread="t") == 2
    assert ids(mem.supervision.reject(qa).restored) == [wrong.id]
    assert holders_of(cypher, "Wrendlebury") == []


def test_an_agents_supervision_covers_all_its_users(mem, root, namespace):
    bot = root.scope(namespace=namespace, agent="bot", shared=True)
    ana, bo = mem.scope(agent="bot"), mem.scope(user="bo", agent="bot")
    bot.supervision.enable()
    for handle in (ana, bo, bo.scope(group="team"), mem.scope(agent="other")):
        chat(handle, "Question?", "Answer.")
    assert [(qa.scope.user, qa.scope.group) for qa in mem.admin.unreviewed()] == [
        ("ana", None),
        ("bo", None),
        (None, "team"),
    ]
    (hers,) = mem.supervision.pending()
    with pytest.raises(NotFound):
        bo.supervision.approve(hers)
    ana.supervision.reject(hers)
    ana.feedback(hers.sources[1])
    bot.supervision.disable()
    chat(ana, "Again?", "Yes.")
    assert (ana.supervision.enabled(), ana.count(kinds="qa", status="any")) == (False, 0)


def test_a_corrected_answer_leaves_the_summary(mem):
    mem.supervision.enable()
    thread = mem.thread("t")
    thread.configure_summary(max_messages=2, keep=1)
    chat(mem, "When does the Lisbon shop open?", "The Lisbon shop opens at nine on weekdays.", "Thanks")
    assert "nine" in thread.summary().text
    mem.supervision.correct(mem.supervision.pending()[0], answer="At ten.")
    assert "nine" not in str(thread.prompt(recall=False))


def test_no_wording_of_the_rule_gets_a_qa_past_the_review(smart, model):
    model.on("qa", {"items": [{"question": "When do you open?", "answer": "At nine"}]})
    smart.rules.update("qa", prompt="Each question with its answer.", trigger="idle")
    smart.supervision.enable()
    chat(smart, "When do you open?", "At nine")
    smart.rules.run("qa", again=True)
    smart.supervision.disable()
    smart.rules.run("qa", again=True)
    assert (smart.count(kinds="qa"), len(smart.supervision.pending()), model.asked("qa")) == (0, 1, [])
