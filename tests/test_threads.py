from concurrent.futures import ThreadPoolExecutor

import pytest

from graphmem import AsyncGraphMem, Conflict, GraphMem, InvalidInput, NotFound, ReadOnly
from graphmem.language import chat
from tests.support import holders_of, ids, said, texts

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def call(id, name="weather"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": '{"city": "Oslo"}'}}


def test_a_thread_is_read_from_its_end(mem):
    thread = mem.thread("t")
    assert (thread.recent(), thread.window(), thread.info(), thread.summary(), thread.prompt()) == (
        [],
        [],
        None,
        None,
        [],
    )
    first = thread.append("one", name="Ana", tags=["x"], at="2026-03-01")
    assert (first.role, first.speaker, first.tags, first.at.month, first.thread) == ("user", "Ana", ["x"], 3, "t")
    # The order is that of appending, whatever the dates.
    rest = thread.append(["two", said("three", at="2020-01-01"), {"content": "four"}], role="assistant")
    assert [message.role for message in rest] == ["assistant", "user", "assistant"]
    assert texts(thread.recent(3)) == ["two", "three", "four"]
    assert texts(thread.recent(2, before=rest[1].id)) == ["one", "two"]
    mem.archive(rest[0])
    assert thread.recent() == mem.list(thread="t") == [first, *rest[1:]]


def test_a_window_is_the_longest_end_that_fits(mem):
    thread = mem.thread("t")
    added = thread.append([f"m{number}" for number in range(60)])
    each = chat.size(chat.as_sent(added[-1:]))
    assert thread.window(each - 1) == []
    assert thread.window(each * 55) == added[-55:]
    assert thread.window(10**6) == added
    exchange = thread.append(
        [{"role": "assistant", "tool_calls": [call("a")]}, {"role": "tool", "tool_call_id": "a", "content": "Rain"}]
    )
    last = thread.append("Thanks")
    needed = chat.size(chat.as_sent([*exchange, last]))
    assert (thread.window(needed - 1), thread.window(needed)) == ([last], [*exchange, last])


def test_two_writers_keep_one_order(mem, cypher, namespace):
    def write(name):
        return [mem.thread("t").append(f"{name}{number}") for number in range(6)]

    with ThreadPoolExecutor(2) as pool:
        written = list(pool.map(write, "ab"))
    order = mem.thread("t").recent(100)
    assert [[message for message in order if message in own] for own in written] == written
    chain = cypher("MATCH (a:Memory {namespace: $n})-[:NEXT]->(b) RETURN a.id AS a, b.id AS b", n=namespace)
    assert {row["a"]: row["b"] for row in chain} == dict(zip(ids(order), ids(order[1:]), strict=False))


def test_threads_are_listed_and_searched_within_their_space(mem):
    with_bot = mem.scope(agent="bot")
    with_bot.thread("trip").append("The ferry leaves at nine")
    assert texts(mem.thread("trip").recent()) == ["The ferry leaves at nine"]
    mem.add_messages([said("The ferry was cancelled")], thread="trip")
    mem.thread("other").append("The ferry is blue")
    mem.thread("trip").rename("Crossing")
    listed = mem.threads()
    assert [(t.title, t.scope.agent, t.messages) for t in listed] == [
        ("Crossing", None, 1),
        ("other", None, 1),
        ("trip", "bot", 1),
    ]
    assert mem.threads(limit=1, after=listed[0]) == listed[1:2]
    assert with_bot.threads() == listed[2:]
    assert texts(mem.thread("trip").search("ferry")) == ["The ferry was cancelled"]
    assert texts(mem.thread(listed[2]).search("ferry")) == ["The ferry leaves at nine"]

    bo = mem.scope(user="bo")
    assert (bo.threads(), bo.thread("trip").recent(), bo.thread("trip").delete().count) == ([], [], 0)
    with pytest.raises(NotFound):
        bo.thread(listed[0])
    mem.scope(agent="cog").thread("trip").rename("Another")
    assert mem.thread("trip").delete().count == 1
    with pytest.raises(InvalidInput, match="Name the agent"):
        mem.thread("trip").delete()


def test_no_checkpoint_is_lost(mem, namespace):
    thread = mem.thread("job")
    assert (thread.state().data, thread.state().version) == (None, 0)
    assert thread.checkpoint({"count": 0}, version=0) == 1
    with pytest.raises(Conflict):
        thread.checkpoint({"count": 9}, version=0)

    def count(handle):
        for _ in range(4):
            while True:
                state = handle.state()
                try:
                    handle.checkpoint({"count": state.data["count"] + 1}, version=state.version)
                    break
                except Conflict:
                    continue

    with GraphMem(namespace=namespace, user="ana", worker=False) as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(count, [thread, other.thread("job")]))
    assert (thread.state().data, thread.state().version, thread.info().messages) == ({"count": 8}, 9, 0)

    message = thread.append("Go on")
    thread.checkpoint([1])
    assert thread.state().last_message == message.id
    mem.delete(message)
    assert thread.state().data == [1]
    assert thread.recent() == [] != [thread.append("Again")] == thread.recent()


@pytest.mark.parametrize(
    "erase",
    [
        lambda mem: mem.thread("t").delete(),
        lambda mem: mem.clear(thread="t"),
        lambda mem: mem.clear(),
        lambda mem: mem.admin.erase(user="ana"),
    ],
)
def test_a_title_and_a_state_go_with_the_thread(mem, cypher, namespace, erase):
    thread = mem.thread("t")
    thread.rename("About Quiddleton")
    thread.checkpoint({"parrot": "Quiddleton"})
    thread.append("Hello")
    mem.clear(thread="t", roles="user")
    mem.clear(dry_run=True)
    assert thread.info().title == "About Quiddleton"
    erase(mem)
    assert cypher("MATCH (t:Thread {namespace: $n}) RETURN t", n=namespace) == []


def test_credentials_are_masked_in_titles_and_states(mem):
    thread = mem.thread("t")
    thread.rename(f"Rotate {TOKEN}")
    thread.checkpoint({"headers": [TOKEN]})
    assert "[masked: " in thread.info().title
    assert "[masked: " in thread.state().data["headers"][0]


def test_several_users_talk_in_a_group_thread(mem, cypher):
    ana, bo = mem.scope(group="team"), mem.scope(user="bo", group="team")
    mem.add("My own dentist appointment is on Friday")
    ana.add("The team's release is on Friday")
    ana.thread("t").append("Shall we meet about Zorblax?")
    ana.thread("t").checkpoint({"topic": "Zorblax"})
    ana.thread("t").rename("Zorblax")
    bo.thread("t").append("What happens on Friday?")
    prompt = ana.thread("t").prompt()
    assert [message.get("name") for message in prompt] == [None, "ana", "bo"]
    assert "release" in prompt[0]["content"] and "dentist" not in str(prompt)
    assert "dentist" in str(ana.thread("t").prompt(personal=True))
    mem.admin.erase(user="ana")
    assert texts(bo.thread("t").recent()) == ["What happens on Friday?"]
    assert holders_of(cypher, "Zorblax") == []


@pytest.mark.parametrize(
    "bad",
    [
        lambda mem: mem.thread(""),
        lambda mem: mem.thread(None),
        lambda mem: mem.threads(after="t"),
        lambda mem: mem.thread("t").append(["fine", 3]),
        lambda mem: mem.thread("t").append("hi", colour="red"),
        lambda mem: mem.thread("t").append("hi", role="wizard"),
        lambda mem: mem.thread("t").recent(0),
        lambda mem: mem.thread("t").window(-1),
        lambda mem: mem.thread("t").search("x", thread="u"),
        lambda mem: mem.thread("t").checkpoint({1: object()}),
        lambda mem: mem.thread("t").rename("two\nlines"),
        lambda mem: mem.thread("t").configure_summary(max_messages=3, keep=4),
        lambda mem: mem.thread("t").prompt(system="A long system prompt " * 9, max_tokens=10),
    ],
)
def test_bad_input_changes_nothing(mem, bad):
    with pytest.raises(InvalidInput):
        bad(mem)
    assert mem.threads() == []


def test_an_agent_alone_writes_no_thread(root, namespace):
    thread = root.scope(namespace=namespace, agent="bot").thread("t")
    for write in (thread.append, thread.checkpoint, thread.rename, lambda _: thread.delete()):
        with pytest.raises(ReadOnly):
            write("x")


async def test_awaited(mem, namespace):
    async with AsyncGraphMem(namespace=namespace, user="ana", worker=False) as client:
        thread = client.thread("t")
        assert {name for name in dir(mem.thread("t")) if not name.startswith("_")} <= set(dir(thread))
        await thread.append("Hello")
        assert await thread.prompt() == [{"role": "user", "content": "Hello"}]
