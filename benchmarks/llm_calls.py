"""Count the LLM calls and prompt tokens that graphmem, Graphiti and mem0 spend on the same separate adds.

A scripted server stands in for the model. It finds one fact in each turn, about its speaker and its longest word.
"""

import json
import re
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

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


class Extractor(ScriptedModel):
    def __init__(self, turns: Sequence[Item], seconds: float = 0) -> None:
        super().__init__()
        self._turns, self._seconds = turns, seconds

    def answer(self, body: dict[str, Any]) -> Raw:
        self.requests.append(body)
        time.sleep(self._seconds)
        prompt = " ".join(message["content"] for message in body["messages"])
        plain = re.sub(r"\\u\w{4}|\\n|[^A-Za-z]", "", prompt)
        shown = [turn for turn in self._turns if re.sub("[^A-Za-z]", "", turn.text) in plain]
        name = body.get("response_format", {}).get("json_schema", {}).get("name")
        return Raw(json.dumps(_answers(shown[-1] if shown else self._turns[0], prompt)[name]))


def _answers(turn: Item, prompt: str) -> dict[str | None, object]:
    """By the name of the schema that is asked for. mem0 names none."""
    topic = max(re.findall(r"\w+", turn.text), key=len)
    fact = f"{turn.speaker} spoke of {topic}."
    ends = {"source_entity_name": turn.speaker, "target_entity_name": topic}
    entry = {"summary": fact, "keywords": [topic], "facts": [{"text": fact, "confidence": 1}]}
    numbers = re.findall(r'"n": (\d+)', prompt.rpartition('"new": ')[2])
    return {
        "enrich": {"memories": [{"n": int(n)} | entry for n in numbers]},
        "collection": {"description": fact, "query_helper": topic},
        "profile": {"changes": []},
        "episode": {"items": []},
        "reflect": {"insights": [], "patterns": []},
        "ExtractedEntities": {"extracted_entities": [{"name": name, "entity_type_id": 0} for name in ends.values()]},
        "NodeResolutions": {"entity_resolutions": []},
        "ExtractedEdges": {"edges": [ends | {"relation_type": "SPOKE_OF", "fact": fact, "valid_at": str(turn.at)}]},
        "EdgeDuplicate": {"duplicate_facts": [], "contradicted_facts": []},
        "SummarizedEntities": {"summaries": []},
        None: {"memory": [{"id": "0", "text": fact, "attributed_to": "user"}]},
    }


def spent(name: str, turns: list[Item], work: Path, tokenizer: Tokenizer) -> str:
    contender, folder = CONTENDERS[name], work / name
    python = environments.prepare(contender, folder)
    with TemporaryDirectory() as scratch, databases.neo4j(Path(scratch)) as database:
        with scripted_model(Extractor(turns)) as model:
            setup = Setup(environments.fetch_model(), Path(scratch), database, model.url)
            trial.converse(python, contender.adapter, setup, turns)
        if name == "graphmem":
            print(f"add takes {_add_ms(setup, turns, 0)} ms, and {_add_ms(setup, turns, SLOW_SECONDS)} ms if slow.")
    texts = [
        " ".join([*(message["content"] for message in body["messages"]), json.dumps(body.get("response_format", ""))])
        for body in model.requests
    ]
    tokens = sum(len(tokenizer.encode(text).ids) for text in texts)
    return f"| {contender.name} | {len(texts) / len(turns):.2f} | {tokens / len(turns):,.0f} |"


def _add_ms(setup: Setup, turns: list[Item], seconds: float) -> str:
    """With a model that takes so many seconds, or with none."""
    with scripted_model(Extractor(turns, seconds)) as model:
        llm = {"llm_model": "slow", "llm_base_url": model.url} if seconds else {}
        with GraphMem(home=setup.scratch, user=f"timed {seconds}", **llm) as mem:
            times = []
            for turn in turns:
                start = time.perf_counter()
                mem.add(turn.text, thread="chat", role="user", speaker=turn.speaker)
                times.append(time.perf_counter() - start)
                time.sleep(0.25)  # so that the worker runs, as it does between a user's turns
    return f"{median(times) * 1000:.1f}"


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--adds", type=int, default=50)
    parser.add_argument("--work", type=Path, default=loading.WORK, help="for the peers' environments")
    arguments = parser.parse_args()
    turns = datasets.locomo(next(arguments.data.glob("locomo*.json")))[0].items[: arguments.adds]
    tokenizer = Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json"))
    rows = [spent(name, turns, arguments.work, tokenizer) for name in ("graphmem", "graphiti", "mem0")]
    print("| | Calls a write | Prompt tokens a write |", "| --- | --- | --- |", *rows, sep="\n")


if __name__ == "__main__":
    main()
