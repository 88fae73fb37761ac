"""The provider: dialects, failures, limits and counts."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphmem import GraphMem, NeedsLLM
from graphmem.language.answers import find_answer
from graphmem.providers.openai_api import OPENAI, connect
from graphmem.store import jobs
from tests.scripted import Raw, for_each
from tests.support import FILLER, holders_of, ids, texts

SCHEMA = {"properties": {"memories": {"type": "array"}}}
GOOD = {"memories": [{"n": 1, "keywords": ["paper"]}]}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(jobs, "_FIRST_PAUSE_SECONDS", 0.01)


def calls(mem, kind="enrich"):
    used = [(u.calls, u.prompt_tokens, u.completion_tokens) for u in mem.admin.stats().llm if u.kind == kind]
    return used[0] if used else (0, 0, 0)


@pytest.mark.parametrize(
    "wrapping",
    ['<think>Say {"memories": []}? No.</think>\n%s', "```json\n%s\n```", "Here [as asked] it is {sort of}: %s"],
)
@pytest.mark.parametrize("answer", [GOOD, GOOD["memories"]])
def test_the_answer_is_found_in_its_wrapping(wrapping, answer):
    assert find_answer(wrapping % json.dumps(answer), SCHEMA) == GOOD


@given(st.lists(st.dictionaries(st.text(), st.lists(st.text(), max_size=2), max_size=2), max_size=3), st.data())
def test_an_answer_is_read_whole_or_not_at_all(items, data):
    whole = json.dumps({"memories": items})
    assert find_answer(whole, SCHEMA) == {"memories": items}
    with pytest.raises(ValueError, match="no JSON"):
        find_answer(whole[: data.draw(st.integers(0, len(whole) - 1))], SCHEMA)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Raw("Bad request", 400), "answered 400"),
        ({"type": "object", "properties": {"memories": {"type": "array"}}}, "repeats the schema"),
        (Raw('{"memories": [{"n": 1}]', finish_reason="length"), "cut off"),
        (Raw(refusal="No."), "refusal"),
        (Raw("null"), "no JSON"),
        ({"memories": []}, "no entry"),
    ],
)
def test_a_failure_is_visible_and_a_retry_completes_it(smart, model, answer, cause):
    model.on("enrich", answer)
    note = smart.add(FILLER[0])
    assert smart.flush().failed == 1
    (job,) = smart.jobs.list()
    assert (job.state, cause in job.error, len(model.requests)) == ("failed", True, 2)
    assert ids(smart.search("printer")) == [note.id]
    model.on("enrich", GOOD)
    smart.jobs.retry()
    assert (smart.flush().failed, smart.get(note).keywords) == (0, ["paper"])


def test_an_error_that_quotes_a_neighbour_does_not_outlive_it(smart, model, cypher):
    neighbour = smart.add("Nerys has a parrot:\nFlibbertigib.")
    smart.flush()
    model.on("enrich", lambda material: Raw(f"Invalid input: {json.dumps(material['known'])}", 422))
    smart.add("Nerys feeds her parrot nuts.")
    smart.flush()
    smart.delete(neighbour)
    assert ("Invalid input" in smart.jobs.list()[0].error, holders_of(cypher, "Flibbertigib")) == (True, [])


def test_one_good_item_and_two_broken_ones(smart, model):
    model.on("enrich", {"memories": [{"n": 1, "summary": "The printer jams."}, {"n": "two"}, 3]})
    first, *_ = smart.add_many(FILLER[:3])
    smart.flush()
    (job,) = smart.jobs.list()
    assert (job.state, job.error) == ("partial", "Of the LLM's proposals, 1 kept, 0 rejected, 2 broken or missing.")
    assert smart.get(first).summary == "The printer jams."


def test_options_that_are_refused_are_left_out_from_then_on(smart, model):
    model.refuses = {"temperature", "max_tokens", "json_schema"}
    for text in FILLER[:2]:
        smart.add(text)
        assert smart.flush().failed == 0
    assert len(model.requests) == 5
    assert model.requests[-1].keys() == {"model", "messages", "max_completion_tokens", "response_format"}


def test_retry_after_is_honoured_and_one_bad_item_has_one_budget(smart, model, namespace):
    times, before = [], calls(smart)

    def answer(material):
        times.append(time.monotonic())
        if len(times) == 1:
            return Raw("Slow down", 429, {"Retry-After": "1"})
        is_bad = any("kayak" in new["text"] for new in material["new"])
        return Raw("Oops", 500) if is_bad else for_each(lambda *_: {"tags": ["read"]})(material)

    model.on("enrich", answer)
    smart.add_many(FILLER[1:4])
    assert smart.flush().failed == 1
    assert times[1] - times[0] >= 1
    assert [bool(memory.inferred_tags) for memory in smart.list()] == [True, False, True]
    with GraphMem(llm_model=namespace, llm_base_url=model.url) as restarted:
        restarted.admin.work()
    assert len(times) == jobs.ATTEMPTS + 2
    assert [now - then for now, then in zip(calls(smart), before, strict=True)] == [7, 200, 20]


def test_a_spent_budget_puts_jobs_off_and_a_rate_paces_them(smart, model):
    try:
        smart.admin.limit_llm(calls_per_day=0)
        smart.add(FILLER[0])
        assert (smart.flush().waiting, model.requests) == (1, [])
        (job,) = smart.jobs.list()
        assert (job.attempts, job.waits_for) == (0, "the next day's LLM budget")
        smart.admin.limit_llm(calls_per_day=None, calls_per_minute=1)
        assert (smart.flush().waiting, len(model.requests)) == (0, 1)
        smart.add(FILLER[1])
        smart.flush(timeout=20)
        assert ([job.waits_for for job in smart.jobs.list()], len(model.requests)) == (["the LLM's limit a minute"], 1)
    finally:
        smart.admin.limit_llm(calls_per_day=None, calls_per_minute=None)


def test_openais_key_goes_nowhere_else(monkeypatch, root, model, namespace):
    for name, secret in {"API_KEY": "sk-ours", "ORG_ID": "org-ours", "BASE_URL": model.url}.items():
        monkeypatch.setenv(f"OPENAI_{name}", secret)
    with GraphMem(namespace=namespace, user="ana") as keyless:
        keyless.add(FILLER[0])
        keyless.flush()
    assert model.requests == []
    with GraphMem(namespace=namespace, user="ana", llm_model=namespace, llm_base_url=model.url) as mem:
        mem.add(FILLER[1])
        mem.flush()
    assert (len(model.headers), "-ours" in str(model.headers)) == (1, False)
    with connect(OPENAI, None, 1) as client:
        assert (client.api_key, client.base_url.host) == ("sk-ours", "api.openai.com")


def test_deep_search_finds_each_part_within_the_callers_filters(smart, model):
    smart.add_many([{"text": text, "tags": ["ours"], "at": "2026-03-02"} for text in FILLER], enrich=False)
    smart.add("The red kayak needs a new seat.", enrich=False)
    plan = {"keywords": ["boat"], "questions": ["What does the kayak need?", "When is violin practice?"]}
    model.on("deep", plan | {"since": "2026-03-01", "until": "2030-01-01"})
    hits = smart.search("what about my two hobbies?", hint="paddling, music", deep=True, tags="ours", limit=2)
    assert (set(texts(hits)), hits.warnings) == ({FILLER[2], FILLER[4]}, [])
    (material,) = model.asked("deep")
    assert material["hint"] == "paddling, music"


def test_deep_search_goes_on_while_it_finds_little(smart, model):
    smart.add_many(FILLER, enrich=False)
    model.on("deep", lambda material: {"keywords": [f"quasar{len(model.requests)}"]})
    smart.search("quantum chromodynamics", deep=True)
    assert ["tried" in material for material in model.asked("deep")] == [False, True, True]
    assert not any(text in model.heard for text in FILLER)


def test_deep_search_uses_what_it_can_of_a_plan(smart, model):
    model.on("deep", {"keywords": ["kayak"], "questions": None, "since": "2020-01", "until": "9999-12-31"})
    kayak = smart.add(FILLER[2])
    hits = smart.search("my boat", deep=True)
    assert (ids(hits), hits.warnings) == ([kayak.id], [])


def test_deep_search_falls_back_and_says_so(smart, mem, model):
    smart.add_many(FILLER, enrich=False)
    model.on("deep", Raw("Down", 503))
    hits = smart.search("kayak", deep=True)
    assert ids(hits) == ids(smart.search("kayak"))
    assert "plain result" in hits.warnings[0]
    with pytest.raises(NeedsLLM):
        mem.search("kayak", deep=True)
