"""Count the LLM calls and prompt tokens that graphmem, Graphiti and mem0 spend on the same separate adds.

A scripted server stands in for the model. It finds one fact in each turn, about its speaker and its longest word.
"""

import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import jsonschema
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks import datasets, loading
from benchmarks.datasets import Item
from benchmarks.peers import databases, environments, trial
from benchmarks.peers.catalog import CONTENDERS
from benchmarks.peers.system import Setup
from graphmem import GraphMem
from tests.scripted import Raw, ScriptedModel, scripted_model

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SLOW_SECONDS = 10
SYSTEMS = ("graphmem", "graphiti", "mem0")


class Extractor(ScriptedModel):
    def __init__(self, turns: Sequence[Item], seconds: float = 0) -> None:
        super().__init__()
        self._turns, self._seconds = turns, seconds
        self.faults: list[str] = []

    def answer(self, body: dict[str, Any]) -> Raw:
        if body in self.requests:
            self.faults.append(f"{_kind(body)} was asked the same twice")
        self.requests.append(body)
        time.sleep(self._seconds)
        try:
            answer = self._answer(_kind(body), [message["content"] for message in body["messages"]])
            answer = _completed(answer, schema := _form(body).get("schema", {}))
            jsonschema.validate(answer, schema)
        except (LookupError, jsonschema.ValidationError) as error:
            self.faults.append(f"{_kind(body)}: {error!r}")
            return Raw("The script has no answer.", 400)
        return Raw(json.dumps(answer))

    def _answer(self, kind: str, messages: list[str]) -> object:
        if kind == "enrich":
            return {"memories": [_entry(new) for new in json.loads(messages[-1])["new"]]}
        if kind == "NodeResolutions":
            asked = json.loads(messages[-1].partition("<ENTITIES>")[2].partition("</ENTITIES>")[0])
            return {
                "entity_resolutions": [{"id": e["id"], "name": e["name"], "duplicate_candidate_id": -1} for e in asked]
            }
        plain = re.sub(r"\\u\w{4}|\\n|[^A-Za-z]", "", " ".join(messages))
        turn = [self._turns[0], *(turn for turn in self._turns if re.sub("[^A-Za-z]", "", turn.text) in plain)][-1]
        topic, fact = _finding(turn.speaker, turn.text)
        ends = {"source_entity_name": turn.speaker, "target_entity_name": topic}
        edge = ends | {"relation_type": "SPOKE_OF", "fact": fact, "valid_at": turn.at and turn.at.isoformat()}
        return {
            "collection": {"description": fact, "query_helper": topic},
            "profile": {"profile": {}},
            "episode": {"items": []},
            "reflect": {"insights": [], "patterns": []},
            "verdict": {"verdicts": []},
            "ExtractedEntities": {
                "extracted_entities": [{"name": name, "entity_type_id": 0} for name in ends.values()]
            },
            "ExtractedEdges": {"edges": [edge]},
            "EdgeDuplicate": {"duplicate_facts": [], "contradicted_facts": []},
            "SummarizedEntities": {"summaries": []},
            "extraction": {"memory": [{"id": "0", "text": fact, "attributed_to": "user"}]},
        }[kind]


def _completed(answer: Any, schema: dict[str, Any]) -> Any:
    """With nothing in each required field that it lacks."""
    if not isinstance(answer, dict):
        return answer
    fields = schema.get("properties", {})
    empty: dict[str, Any] = {"array": [], "object": {}}
    whole = {name: empty.get(fields[name].get("type")) for name in schema.get("required", ())} | answer
    return {name: _completed(item, fields.get(name, {})) for name, item in whole.items()}


def _form(body: dict[str, Any]) -> dict[str, Any]:
    return body.get("response_format", {}).get("json_schema", {})


def _kind(body: dict[str, Any]) -> str:
    """The name of the schema that is asked for. mem0 names none."""
    return _form(body).get("name", "extraction")


def _finding(speaker: str | None, text: str) -> tuple[str, str]:
    topic = max(re.findall(r"\w+", text), key=len)
    return topic, f"{speaker} spoke of {topic}."


def _entry(new: dict[str, Any]) -> dict[str, Any]:
    topic, fact = _finding(new["speaker"], new["text"])
    empty: dict[str, Any] = {name: [] for name in ("tags", "entities", "relations", "outdates", "same_as", "improves")}
    found = {"summary": fact, "keywords": [topic], "facts": [{"text": fact, "confidence": 1}]}
    return {"n": new["n"], "importance": 0.5, "happened": None, "category": "", **empty, **found}


def spent(name: str, turns: list[Item], work: Path, tokenizer: Any) -> str:
    contender, model = CONTENDERS[name], Extractor(turns)
    python = environments.prepare(contender, work / name)
    with TemporaryDirectory() as scratch, databases.neo4j(Path(scratch)) as database, scripted_model(model):
        setup = Setup(environments.fetch_model(), Path(scratch), database, model.url)
        trial.converse(python, contender.adapter, setup, turns)
    if model.faults:
        raise SystemExit(f"Failed or repeated calls would distort {contender.name}'s count. {set(model.faults)}")
    prompts = [" ".join(message["content"] for message in body["messages"]) for body in model.requests]
    schemas = [json.dumps(_form(body)) for body in model.requests if _form(body)]
    tokens = [sum(len(tokenizer.encode(text).ids) for text in texts) / len(turns) for texts in (prompts, schemas)]
    kinds = ", ".join(f"{kind} {count}" for kind, count in Counter(map(_kind, model.requests)).most_common())
    return f"| {contender.name} | {len(prompts) / len(turns):.2f} | {tokens[0]:,.0f} | {tokens[1]:,.0f} | {kinds} |"


def time_adds(turns: list[Item]) -> None:
    with TemporaryDirectory() as home, databases.neo4j(Path(home)):
        for purpose in ("warm-up", "timed"):
            times = [_add_ms(Path(home), purpose, turns, seconds) for seconds in (None, 0, SLOW_SECONDS)]
    print("| add, median ms | No LLM | One that answers at once |", f"One that takes {SLOW_SECONDS} s |")
    print("| --- | --- | --- | --- |\n| graphmem |", *(f"{each:.1f} |" for each in times))


def _add_ms(home: Path, purpose: str, turns: list[Item], seconds: float | None) -> float:
    """With a model that takes so many seconds, or with none."""
    with scripted_model(Extractor(turns, seconds or 0)) as model:
        user = f"{purpose} {seconds}"
        llm: dict[str, Any] = {} if seconds is None else {"llm_model": user, "llm_base_url": model.url}
        with GraphMem(home=home, user=user, **llm) as mem:
            times = []
            for turn in turns:
                start = time.perf_counter()
                mem.add(turn.text, thread="chat", role="user", speaker=turn.speaker)
                times.append(time.perf_counter() - start)
                time.sleep(0.25)  # so that the worker runs, as it does between a user's turns
    return median(times) * 1000


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--adds", type=int, default=50)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--time-adds", action="store_true", help="instead, time graphmem's add beside a slow model")
    parser.add_argument("--work", type=Path, default=loading.WORK, help="for the peers' environments")
    arguments = parser.parse_args()
    turns = datasets.locomo(next(arguments.data.glob("locomo*.json")))[0].items[: arguments.adds]
    if arguments.time_adds:
        time_adds(turns)
        return
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()
    print(
        "| | Calls a write | Prompt tokens a write | Schema tokens a write | Calls by kind |",
        "| --- " * 5 + "|",
        sep="\n",
    )
    for name in arguments.systems:
        print(spent(name, turns, arguments.work, tokenizer), flush=True)


if __name__ == "__main__":
    main()
