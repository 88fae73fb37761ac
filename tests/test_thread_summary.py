import pytest

from graphmem import NeedsLLM, ReadOnly
from tests.scripted import Raw
from tests.support import FILLER, holders_of, ids, said, texts

PARROT = "My parrot is called Wimbleforth."


def short(mem, messages, **options):
    thread = mem.thread("t")
    thread.configure_summary(max_messages=4, keep=2)
    return thread, thread.append(messages, **options)


def echo(material):
    return {"points": [*material["summary"], *(message["text"] for message in material["messages"])]}


def test_past_22_messages_all_but_4_are_folded(mem):
    thread = mem.thread("t")
    added = thread.append([PARROT, *["Ok, thanks"] * 21])
    assert thread.summary() is None
    added.append(thread.append("One more"))
    summary = thread.summary()
    assert (summary.text, summary.kind, summary.data["last_message"]) == (f"- user: {PARROT}", "summary", added[18].id)
    assert thread.summary() == summary
    assert thread.recent(100) == mem.list(thread="t") == added
    background, *window = thread.prompt(recall=False)
    assert PARROT in background["content"] and [message["content"] for message in window] == texts(added[-4:])


def test_it_rolls_on_and_stays_out_of_searches(mem):
    thread, _ = short(mem, [PARROT, *FILLER[:4]])
    before = [(hit.memory.id, hit.why.path) for hit in mem.search("parrot")]
    first = thread.summary()
    assert [(hit.memory.id, hit.why.path) for hit in mem.search("parrot")] == before
    thread.append(FILLER[4:7])
    second = thread.summary()
    assert first.text in second.text and FILLER[4] in second.text and FILLER[5] not in second.text
    assert texts(mem.history(second)) == [first.text, second.text]
    assert ids(mem.search("parrot", kinds="summary")) == [first.id]
    for options in ({}, {}, {"history": True}, {"since": "2020"}):
        assert first.id not in ids(mem.search("parrot Wimbleforth", **options))
    with pytest.raises(ReadOnly):
        mem.update(second, text="Mine")


@pytest.mark.parametrize("remove", [lambda mem, m: mem.delete(m), lambda mem, m: mem.update(m, text="My cat is Tom.")])
def test_a_changed_message_leaves_the_summary_at_once(mem, cypher, remove):
    thread, added = short(mem, ["My ferret is called Snorkelby.", *FILLER[:4]])
    thread.summary()
    last = thread.append(FILLER[4:8])[-1]
    summary = thread.summary()
    mem.delete(last)
    assert mem.get(summary) == summary
    remove(mem, added[0])
    # An update keeps the old words in the message's own history, and nowhere else.
    assert {held["p"]["id"][:20] for held in holders_of(cypher, "Snorkelby")} <= {added[0].id}
    mem.flush()
    (rebuilt,) = mem.list(kinds="summary")
    assert FILLER[0] in rebuilt.text and "Snorkelby" not in str(texts(mem.history(rebuilt)))
    thread.delete()
    assert (mem.count(status="any"), holders_of(cypher, "Snorkelby")) == (0, [])


def test_an_archived_summary_is_neither_used_nor_kept_up_until_it_is_restored(mem):
    thread, _ = short(mem, [PARROT, *FILLER[:4]])
    summary = mem.archive(thread.summary())
    thread.append(FILLER[4:8])
    assert [message["content"] for message in thread.prompt(recall=False)] == FILLER[2:8]
    assert thread.summary() is None and mem.get(summary).text == summary.text
    mem.restore(summary)
    assert PARROT in thread.summary().text and FILLER[5] in thread.summary().text


def test_a_long_backlog_is_sampled_throughout(mem, monkeypatch):
    for name, size in (("_READ_WHOLE", 2), ("_STRETCHES", 2), ("_STRETCH_LENGTH", 1)):
        monkeypatch.setattr(f"graphmem.evolve.summary.{name}", size)
    thread, _ = short(mem, FILLER)
    kept = [line for line in FILLER if line in thread.summary().text]
    assert kept[0] == FILLER[0] and kept[1] in FILLER[1:6] and kept[2:] == FILLER[6:10]


def test_the_model_sees_each_message_once_and_invents_nothing(smart, model):
    model.on("summary", lambda material: {"points": [*echo(material)["points"], "The user is a pilot."]})
    thread, _ = short(smart, [{"role": "system", "content": "Be brief."}, PARROT])
    thread.append("My safe's code is 4417.", enrich=False)
    thread.append(FILLER[:2])
    assert thread.summary().text == f"- {PARROT}\n- user: My safe's code is 4417."
    thread.append(FILLER[2:5])
    summary = thread.summary()
    assert model.asked("summary")[1] == {
        "summary": [PARROT],
        "messages": [{"from": "user", "text": t} for t in FILLER[:3]],
    }
    assert "4417" in summary.text and "4417" not in model.heard and summary.llm is None


def test_a_prompt_never_waits_for_the_model(smart, model):
    model.on("summary", Raw("No", 400))
    thread, _ = short(smart, [PARROT, *FILLER[:4]])
    assert PARROT in str(thread.prompt(recall=False))
    model.on("summary", {"points": ["The user's parrot is Wimbleforth."]})
    smart.flush()
    smart.jobs.retry()
    smart.flush()
    assert "- The user's parrot is Wimbleforth." in thread.prompt(recall=False)[0]["content"]


def test_a_message_deleted_while_the_model_writes(smart, model, cypher):
    thread, added = short(smart, ["My newt is called Grumbleton.", *FILLER[:5]])

    def answer(material):
        if len(model.asked("summary")) == 1:
            smart.delete(added[0])
        return echo(material)

    model.on("summary", answer)
    assert FILLER[0] in thread.summary().text
    assert holders_of(cypher, "Grumbleton") == []


def test_a_prompt_of_the_thread_s_own(mem, smart, model):
    with pytest.raises(NeedsLLM):
        mem.thread("t").configure_summary(prompt="List the pets.")
    model.on("summary:custom", echo)
    thread = smart.thread("t")
    thread.configure_summary(max_messages=1, keep=1, prompt="List the pets.")
    thread.append([said(PARROT), said("Bye")])
    assert thread.summary().text == f"- {PARROT}"
    assert any(request["messages"][0]["content"].startswith("List the pets.") for request in model.requests)


def test_a_superseded_message_leaves_the_summary_and_a_restored_one_returns(mem):
    thread, (porto, *_) = short(mem, ["I live in Porto", PARROT, *FILLER[:3]])
    assert "Porto" in thread.summary().text
    mem.add("I moved to Braga")
    mem.flush()
    background = thread.prompt(recall=False)[0]["content"]
    assert PARROT in background and "Porto" not in background + thread.summary().text
    assert thread.summary() == thread.summary()
    mem.restore(porto)
    assert "Porto" in thread.summary().text


def test_a_message_superseded_while_the_model_writes(smart, model):
    thread, (parrot, *others) = short(smart, [PARROT, *FILLER[:5]])

    def answer(material):
        if len(model.asked("summary")) == 1:
            smart.supersede(parrot, others[-1])
        return echo(material)

    model.on("summary", answer)
    assert thread.summary().text == "\n".join(f"- {line}" for line in FILLER[:3])
