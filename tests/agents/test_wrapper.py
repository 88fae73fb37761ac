from datetime import UTC, datetime
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai import AsyncOpenAI, OpenAI, Stream
from pydantic import BaseModel
from typer.testing import CliRunner

import graphmem
from graphmem import AsyncGraphMem, GraphMem, Memory, NeedsLLM, Unavailable
from graphmem.interfaces.cli import app
from graphmem.interfaces.openai.history import unstored
from graphmem.model.scope import Space
from tests.support import free_port, said, texts

ALLERGY, QUESTION = "I am allergic to walnuts", "Am I allergic to anything?"
# On a busy machine a write can outlast the default, and would then be read too early.
wrap = partial(graphmem.wrap, timeout=120)


@pytest.fixture
def client(partner):
    return OpenAI(base_url=partner.url, api_key="none")


def ask(client, *messages, **options):
    return client.chat.completions.create(model="m", messages=list(messages), **options)


def transcripts(mem):
    return sorted(texts(mem.thread(thread).recent(50)) for thread in mem.threads())


def test_a_new_thread_recalls_an_earlier_one_in_the_users_role(mem, client, partner):
    wrapped, system = wrap(wrap(client, mem), mem), {"role": "system", "content": "Be brief."}
    ask(wrapped, said(ALLERGY))
    sent = [system, said(QUESTION)]
    wrapped.with_options(timeout=9).chat.completions.create(model="m", messages=sent)
    first, recalled, last = partner.requests[-1]["messages"]
    assert [first, last] == sent and recalled["role"] == "user" and ALLERGY in recalled["content"]
    ask(wrapped, said("Explain plate tectonics"))
    ask(client, said(QUESTION))
    assert [len(request["messages"]) for request in partner.requests] == [1, 3, 1, 1]
    assert len(transcripts(mem)) == 3 and "<memories>" not in str(transcripts(mem))


@pytest.mark.parametrize("thread", [None, "t1"])
@pytest.mark.parametrize("kept", [100, 3])
def test_each_turn_is_stored_once_however_much_is_resent(mem, client, partner, thread, kept):
    partner.script = ["Hello.", ("weather", {"city": "Braga"}), "Sunny.", "Good.", "Good."]
    history = []
    for message in (
        said("Hi"),
        said("Weather?"),
        {"role": "tool", "tool_call_id": "call2", "content": "sun"},
        said("ok"),
        said("ok"),
    ):
        history.append(message)
        system = {"role": "system", "content": f"It is turn {len(history)}."}
        history.append(ask(wrap(client, mem, thread=thread), system, *history[-kept:]).choices[0].message)
    calls = '[calls weather({"city": "Braga"})]'
    assert transcripts(mem) == [
        ["It is turn 1.", "Hi", "Hello.", "Weather?", calls, "sun", "Sunny.", "ok", "Good.", "ok", "Good."]
    ]


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xy")), max_size=8),
    st.integers(1, 20),
    st.sampled_from("ab"),
)
def test_only_the_last_message_of_a_resent_history_is_new(turns, kept, last):
    now = datetime.now(UTC)
    past = [
        {"role": role, "content": text}
        for turn in turns
        for role, text in zip(("user", "assistant"), turn, strict=True)
    ]
    stored = [
        Memory(id="", kind="message", scope=Space(), at=now, recorded_at=now, text=m["content"], role=m["role"])
        for m in past
    ]
    assert unstored([*past, said(last)][-kept:], stored) == [said(last)]


def test_iterators_inside_messages_reach_the_model_whole(mem, client, partner):
    parts = [{"type": "text", "text": "Is it raining?"}]
    calls = [{"id": "1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}]
    messages = [{"role": "user", "content": iter(parts)}, {"role": "assistant", "tool_calls": iter(calls)}]
    wrap(client, mem).chat.completions.create(model="m", messages=messages)
    asked, called = partner.requests[-1]["messages"]
    assert (asked["content"], called["tool_calls"], mem.list()[0].text) == (parts, calls, "Is it raining?")


def test_a_stream_is_kept_as_far_as_it_was_read(mem, client, partner):
    partner.script = [
        "Read to the very end.",
        "Left after a few words.",
        "Closed after a few.",
        ("f", {"a": 1}),
        "By the helper, in part.",
    ]
    wrapped = wrap(client, mem, thread="t")
    stream = ask(wrapped, said("1"), stream=True)
    assert isinstance(stream, Stream) and "".join(c.choices[0].delta.content for c in stream) == "Read to the very end."
    for chunk in ask(wrapped, said("2"), stream=True):
        if chunk.choices[0].delta.content:
            break
    with ask(wrapped, said("3"), stream=True) as stream:
        next(stream), next(stream)
    list(ask(wrapped, said("4"), stream=True))
    with wrapped.chat.completions.stream(model="m", messages=[said("5")]) as events:
        next(event for event in events if event.type == "content.delta" and event.delta)
    answers = ["Read to the very end.", "Left af", "Closed ", '[calls f({"a": 1})]', "By the "]
    assert transcripts(mem) == [[text for pair in zip("12345", answers, strict=True) for text in pair]]


def test_responses_parsing_and_raw_calls(mem, client, partner):
    class Count(BaseModel):
        count: int

    partner.script = [("note", {}), "Noted.", "Walnuts, you said.", '{"count": 1}', "Raw."]
    wrapped = wrap(client, mem)
    first = wrapped.responses.create(model="m", input=ALLERGY, instructions="Be brief.")
    result = {"type": "function_call_output", "call_id": "call1", "output": "done"}
    wrapped.responses.create(model="m", input=[result], previous_response_id=first.id)
    list(wrapped.responses.create(model="m", input=QUESTION, stream=True))
    assert ALLERGY in partner.requests[-1]["input"][0]["content"] and "instructions" not in partner.requests[-1]
    parsed = wrapped.chat.completions.parse(model="parsing", messages=[said("Count")], response_format=Count)
    assert parsed.choices[0].message.parsed == Count(count=1)
    wrapped.chat.completions.with_raw_response.create(model="m", messages=[said("Bytes")]).parse()
    assert transcripts(mem) == [
        [QUESTION, "Walnuts, you said."],
        ["Be brief.", ALLERGY, "[calls note({})]", "done", "Noted."],
        ["Bytes", "Raw."],
        ["Count", '{"count": 1}'],
    ]


async def test_the_async_client(mem, partner, namespace):
    partner.script = ["Noted.", "Walnuts, you said.", "Cut off here."]
    async with (
        AsyncGraphMem(namespace=namespace, user="ana") as own,
        AsyncOpenAI(base_url=partner.url, api_key="none") as client,
    ):
        wrapped = wrap(client, own)
        await ask(wrapped, said(ALLERGY))
        assert len([chunk async for chunk in await ask(wrapped, said(QUESTION), stream=True)]) == 4
        assert ALLERGY in str(partner.requests[-1])
        async with await wrapped.responses.create(model="m", input="Go on", stream=True) as events:
            await anext(events), await anext(events)
    assert transcripts(mem) == [[QUESTION, "Walnuts, you said."], ["Go on", "Cut off"], [ALLERGY, "Noted."]]


def test_the_call_is_answered_while_memory_is_down(client, caplog):
    errors = []
    with GraphMem(neo4j_uri=f"bolt://127.0.0.1:{free_port()}", embedding_model="none", lazy=True) as down:
        answer = ask(wrap(client, down, timeout=0.1, on_error=errors.append), said(QUESTION))
    assert answer.choices[0].message.content and errors and all(isinstance(error, Unavailable) for error in errors)
    assert "recalling failed" in caplog.text and "storing the turn failed" in caplog.text


def test_the_chat_recalls_uses_tools_resumes_and_keeps_to_its_window(mem, partner, namespace, monkeypatch):
    def chat(lines, *options):
        return CliRunner().invoke(app, ["chat", "--namespace", namespace, "--user", "ana", *options], input=lines)

    assert isinstance(chat("Hi").exception, NeedsLLM)
    monkeypatch.setenv("GRAPHMEM_LLM_MODEL", namespace)
    monkeypatch.setenv("GRAPHMEM_LLM_BASE_URL", partner.url)
    monkeypatch.setenv("GRAPHMEM_WORKER", "false")
    partner.script = [
        ("create-memory", {"title": "Nuts", "body": "Ana can't eat walnuts"}),
        "Saved \x1b[2J.",
        "Walnuts.",
    ]
    assert "Saved \\x1b[2J." in chat(f"{ALLERGY}\n/exit\nNot read\n", "--thread", "first").stdout
    assert texts(mem.list(kinds="note")) == ["Ana can't eat walnuts"]
    assert partner.requests[1]["messages"][-1]["role"] == "tool"
    second = chat(QUESTION)
    assert second.stdout == "Walnuts.\n" and f": {ALLERGY}" in second.stderr and ALLERGY in str(partner.requests[-1])
    assert "assistant: Walnuts." in chat("word " * 3000, "--resume", "--no-tools", "--window", "600").stderr
    assert "tools" not in partner.requests[-1] and len(str(partner.requests[-1]["messages"])) < 600 * 4
    assert len(mem.threads()) == 2 and "reply" in [used.kind for used in mem.admin.stats().llm]
