import ast
import re

import pytest

from graphmem import GraphMem
from tests.support import holders_of, output_of, python, said, texts

ENTITIES, FACTS, COMPARISON = (
    f"graphiti {step}" for step in ("extract_nodes.extract_message", "extract_edges.edge", "dedupe_edges.resolve_edge")
)


@pytest.fixture
def driven(root, model, namespace):
    settings = {"llm_model": namespace, "llm_base_url": model.url, "extractor": "graphiti"}
    with GraphMem(namespace=namespace, user="ana", **settings) as client:
        yield client


def tell(mem, model, text, place, fact, *, at, contradicts=lambda known: False, **validity):
    def comparison(prompt):
        candidates = ast.literal_eval(
            re.search(r"<FACT INVALIDATION CANDIDATES>(.*?)</FACT", prompt, re.DOTALL)[1].strip()
        )
        return {"duplicate_facts": [], "contradicted_facts": [c["idx"] for c in candidates if contradicts(c["fact"])]}

    entities = [{"name": "Ana", "entity_type_id": 1}, {"name": place, "entity_type_id": 2}]
    edge = {"source_entity_name": "Ana", "target_entity_name": place, "relation_type": "IS_AT", "fact": fact}
    model.on(ENTITIES, {"extracted_entities": entities})
    model.on(FACTS, {"edges": [edge | validity]})
    model.on(COMPARISON, comparison)
    (message,) = mem.add_messages([said(text, name="Ana", at=at)])
    assert (mem.flush().failed, mem.jobs.list()) == (0, [])
    return message


def test_its_facts_and_entities_become_ours_and_are_erased(driven, model, cypher):
    driven.prompts.instruct("enrich", "Mind the harbours.")
    fact = "Ana worked at Quillhaven."
    validity = {"valid_at": "2019-01-01T00:00:00Z", "invalid_at": "2022-01-01T00:00:00Z"}
    message = tell(
        driven, model, "I worked at Quillhaven from 2019 to 2022.", "Quillhaven", fact, at="2026-01-01", **validity
    )
    (stored,) = driven.list(kinds="fact", status="any")
    assert (stored.text, stored.made_by, stored.sources) == (fact, "graphiti", [message.id])
    assert (stored.at.year, stored.valid_until.year, stored.status) == (2019, 2022, "superseded")
    assert texts(driven.search("Quillhaven", kinds="fact", as_of="2020-06")) == [fact]
    assert driven.entities.get("Quillhaven").type == "place"
    assert "Mind the harbours." in model.asked(FACTS)[0]
    assert not driven.scope(user="bo").search("Quillhaven", kinds="fact", as_of="2020-06")
    assert {ENTITIES, FACTS} <= {usage.kind for usage in driven.admin.stats().llm}
    driven.delete(message)
    assert holders_of(cypher, "Quillhaven") == []


def test_what_it_invalidates_is_checked_and_then_superseded(driven, model):
    old = tell(driven, model, "My office is in Porto.", "Porto", "Ana's office is in Porto.", at="2026-01-01")
    other = tell(driven, model, "I am allergic to dust in the office.", "dust", "Ana is a pilot.", at="2026-01-02")
    news = "They relocated us, so the office is over in Braga these days."
    tell(driven, model, news, "Braga", "Ana's office is in Braga.", at="2026-03-01", contradicts=lambda known: True)
    assert [driven.get(memory).status for memory in (old, other)] == ["superseded", "current"]
    assert texts(driven.list(kinds="fact")) == ["Ana's office is in Braga."]
    assert driven.enrich(dry_run=True).calls == 0


def test_it_sends_no_telemetry_and_loads_no_env_file(root, model, namespace, tmp_path):
    model.on("graphiti extract_nodes.extract_text", {"extracted_entities": []})
    (tmp_path / ".env").write_text("FROM_THE_FILE=1")
    script = """
import os, sys
from graphmem import GraphMem
del os.environ["PYTEST_CURRENT_TEST"]
hosts = set()
sys.addaudithook(lambda event, given: hosts.add(given[0]) if event == "socket.getaddrinfo" else None)
with GraphMem(namespace=sys.argv[1], llm_model=sys.argv[1], llm_base_url=sys.argv[2], extractor="graphiti") as mem:
    mem.add("The kiln is cold")
    print(mem.flush().failed, "graphiti_core" in sys.modules, "posthog" in sys.modules, "FROM_THE_FILE" in os.environ)
print(hosts <= {"127.0.0.1", "localhost"})
"""
    assert output_of(python(script, namespace, model.url, cwd=tmp_path)) == "0 True False False\nTrue"
