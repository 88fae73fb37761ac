"""What a system is asked to do with a large store. Standard library only: every environment imports it."""

from dataclasses import dataclass
from typing import Any

from benchmarks.datasets import Item
from benchmarks.peers.measure import timed
from benchmarks.peers.system import System

PROBES = 5


@dataclass(frozen=True)
class Round:
    """The questions are asked in order until the seconds are up, but at least `least` of them."""

    questions: list[str]
    seconds: float
    least: int


def fill(system: System, scope: str, items: list[Item], vectors: Any) -> str:
    """Load, and say how many of a few memories are then found by their own text."""
    ids = system.fill(scope, items, vectors)
    system.settle()
    places = range(0, len(items), max(1, len(items) // PROBES))
    found = sum(ids[place] in system.search(scope, items[place].text) for place in places)
    return f"{found} of {len(places)} memories were found by their own text."


def ask(system: System, scope: str, warm_up: Round, scored: Round) -> list[float]:
    """The seconds that each scored search took."""
    # The first search may read the store or load a model, and must not use up the warm-up.
    system.search(scope, warm_up.questions[-1])
    _ask(system, scope, warm_up)
    return _ask(system, scope, scored)


def _ask(system: System, scope: str, round: Round) -> list[float]:
    times: list[float] = []
    hits = 0
    for question in round.questions:
        if len(times) >= round.least and sum(times) >= round.seconds:
            break
        hits += len(timed(times, system.search, scope, question))
    if not hits:
        raise RuntimeError("No search found anything.")
    return times
