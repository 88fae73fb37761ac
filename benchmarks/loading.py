"""Put the public sets into a store through the SDK, one scope a corpus. A store that has them already is reused."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import datasets
from benchmarks.datasets import Corpus, Item
from graphmem import GraphMem

WORK = Path(__file__).parent / ".work"
SETS: dict[str, tuple[Callable[[Path], list[Corpus]], str]] = {
    "locomo": (datasets.locomo, "locomo*.json"),
    "longmemeval": (datasets.longmemeval, "longmemeval*.json*"),
    "musique": (datasets.musique, "musique*.json"),
    "factconsolidation": (datasets.factconsolidation, "factconsolidation*.json"),
}


class Loaded(NamedTuple):
    corpus: Corpus
    user: str
    places: dict[str, set[int]]  # each memory's items: more than one if they were repeats


def parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with the public files")
    parser.add_argument("--home", type=Path, default=WORK / "home", help="delete it after changing what is stored")
    return parser


def _arguments(item: Item, place: int) -> dict[str, Any]:
    message = {"thread": item.thread, "role": "user", "speaker": item.speaker} if item.thread else {}
    return {"text": item.text, "title": item.title, "at": item.at, "external_id": str(place), **message}


def load(mem: GraphMem, data: Path, name: str) -> list[Loaded]:
    read, pattern = SETS[name]
    loaded = []
    for corpus in read(next(data.glob(pattern))):
        user = f"{name} {corpus.name}"
        scope = mem.scope(user=user)
        items = [_arguments(item, place) for place, item in enumerate(corpus.items) if item.text.strip()]
        if scope.count(status="any") < len(items):
            print(f"Loading {user}", file=sys.stderr)
            scope.add_many(items)
            scope.flush(timeout=3600)
        stored = {memory.id: memory for memory in scope.iter(status="any")}
        places = {
            id: {int(stored[s].external_id or 0) for s in memory.sources or [id]} for id, memory in stored.items()
        }
        loaded.append(Loaded(corpus, user, places))
    return loaded
