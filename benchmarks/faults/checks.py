"""The promises, checked against the history of calls and the store as it ends. Nothing here does I/O."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.faults.history import Call, marks_in, space_of


class Stored(NamedTuple):
    space: str
    texts: list[str]  # every version, the present one last
    status: str
    key: str | None
    sources: list[str]
    is_derived: bool


class Ending(NamedTuple):
    memories: dict[str, Stored]
    held: set[tuple[str | None, str]]  # each mark in any node or relationship, with the space that holds it
    searchable: set[str]  # the memories that a search for their mark finds
    integrity: list[str]
    unfinished_jobs: list[str]


class Violation(NamedTuple):
    promise: str
    detail: str


def violations(calls: list[Call], prompts: list[set[str]], ending: Ending) -> list[Violation]:
    ledger = _Ledger(calls)
    found = {
        "lost": [*_lost_in_reads(ledger), *_lost_notes(ledger, ending), *_lost_merges(ledger, ending)],
        "came back": _came_back(ledger, ending),
        "crossed a space": _crossed(calls, prompts, ending),
        "applied twice": _doubled(ledger, ending),
        "integrity": [*ending.integrity, *_shared_keys(ending)],
        "job never done": ending.unfinished_jobs,
        "unexpected error": [f"{call.kind}: {call.error}" for call in calls if call.outcome == "crashed"],
    }
    return [Violation(promise, detail) for promise, details in found.items() for detail in details]


class _Ledger:
    """The calls that may have taken effect, by memory."""

    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls
        self.writes: dict[str, list[Call]] = defaultdict(list)  # under "" are the adds that returned no id
        self.removals: dict[str, list[Call]] = defaultdict(list)
        for call in (call for call in calls if call.outcome != "refused"):
            if call.kind in ("add", "update"):
                self.writes[call.ids[0] if call.ids else call.found_id].append(call)
            elif call.kind in ("delete", "unmerge"):
                self.removals[call.ids[0]].append(call)

    def may_be_gone(self, id: str, time: float = math.inf) -> bool:
        return any(call.began < time for call in self.removals.get(id, []))

    def gone_since(self, id: str) -> float:
        return min((call.settled for call in self.removals.get(id, [])), default=math.inf)

    def possible_texts(self, id: str, began: float, ended: float) -> set[str]:
        """Those of the writes that no later one had surely replaced."""
        writes = self.writes.get(id, [])
        latest = max((call.began for call in writes if call.settled < began), default=-math.inf)
        return {call.text for call in writes if call.began < ended and call.settled >= latest}

    def erased_since(self) -> dict[str, float]:
        """For each mark, when the last memory that may have held it was deleted."""
        times: dict[str, float] = {}
        for id, writes in self.writes.items():
            for mark in marks_in(" ".join(call.text for call in writes)):
                times[mark] = max(times.get(mark, -math.inf), self.gone_since(id))
        return times


def _lost_in_reads(ledger: _Ledger) -> Iterator[str]:
    for call in ledger.calls:
        id = call.ids[0] if call.ids else None
        if call.kind not in ("get", "update", "delete", "search") or id not in ledger.writes:
            continue
        possible = ledger.possible_texts(id, call.began, call.ended)
        if call.error.startswith("NotFound") and not ledger.may_be_gone(id, call.ended):
            yield f"{call.kind} did not find {id}"
        elif call.acknowledged and call.kind == "get" and call.found_text not in possible:
            yield f"{id} read as {call.found_text!r}"
        elif call.acknowledged and call.kind == "search" and not ledger.may_be_gone(id, call.ended):
            is_held = all(call.text in marks_in(text) for text in possible)
            if is_held and call.text not in call.seen:
                yield f"a search for {call.text} missed {id}"


def _lost_notes(ledger: _Ledger, ending: Ending) -> Iterator[str]:
    for id, writes in ledger.writes.items():
        if stored := ending.memories.get(id):
            yield from (f"{id} never held {w.text!r}" for w in writes if w.acknowledged and w.text not in stored.texts)
            if stored.texts[-1] not in ledger.possible_texts(id, 1e300, math.inf):
                yield f"{id} ends as {stored.texts[-1]!r}"
            if stored.status == "current" and id not in ending.searchable:
                yield f"no search finds {id}"
        elif id and not ledger.may_be_gone(id):
            yield f"{id} is missing"


def _lost_merges(ledger: _Ledger, ending: Ending) -> Iterator[str]:
    for call in ledger.calls:
        if call.kind == "merge" and call.acknowledged:
            merged = ending.memories.get(call.found_id)
            for id in call.ids & ending.memories.keys():
                source = ending.memories[id]
                if merged and (source.status != "merged" or source.texts[-1] not in merged.texts[-1]):
                    yield f"the merge {call.found_id} does not hold {id}"
                elif not merged and not ledger.may_be_gone(call.found_id):
                    yield f"the merge {call.found_id} is missing"


def _came_back(ledger: _Ledger, ending: Ending) -> Iterator[str]:
    erased = ledger.erased_since()
    for call in ledger.calls:
        yield from (f"{call.kind} showed {mark}" for mark in call.seen if erased.get(mark, math.inf) < call.began)
    yield from (f"{id} is stored" for id in ending.memories if ledger.gone_since(id) < math.inf)
    yield from (f"the graph holds {mark}" for _, mark in ending.held if erased.get(mark, math.inf) < math.inf)


def _crossed(calls: list[Call], prompts: list[set[str]], ending: Ending) -> Iterator[str]:
    for call in calls:
        yield from (f"{call.kind} in {call.space} showed {mark}" for mark in call.seen if space_of(mark) != call.space)
        if call.kind == "trespass" and call.outcome != "unknown" and not call.error.startswith("NotFound"):
            yield f"{call.space} reached {call.ids[0]}"
    yield from (f"one prompt held {sorted(marks)}" for marks in prompts if len(set(map(space_of, marks))) > 1)
    yield from (f"{space} holds {mark}" for space, mark in ending.held if space not in (None, space_of(mark)))


def _doubled(ledger: _Ledger, ending: Ending) -> Iterator[str]:
    """A memory whose id nobody was given needs an add that was cut short, all to itself."""
    originals = (m for id, m in ending.memories.items() if id not in ledger.writes and not (m.sources or m.is_derived))
    spare = Counter(memory.texts[0] for memory in originals) - Counter(call.text for call in ledger.writes.get("", []))
    yield from (f"no add accounts for {text!r}" for text in spare)


def _shared_keys(ending: Ending) -> Iterator[str]:
    holders = Counter((m.space, m.key) for m in ending.memories.values() if m.key and m.status == "current")
    yield from (f"{count} current memories have the key {key}" for key, count in holders.items() if count > 1)
