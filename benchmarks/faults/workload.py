"""Chooses the calls. All clients draw on the same few recent memories, so that they collide."""

import random
import threading
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from benchmarks.faults.history import SPACES, Call, marks_in, new_mark

_WEIGHTS = {"add": 30, "update": 15, "merge": 9, "unmerge": 2, "delete": 14, "get": 8, "search": 20, "trespass": 2}
_THINGS = ["crate", "kayak", "ladder", "violin", "telescope", "saddle", "kettle", "lantern"]
_RECENT = 8
_LONG_AGO = datetime(2025, 1, 1, tzinfo=UTC)


class Workload:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.acknowledged, self.last_heard = 0, time.monotonic()
        self._lock = threading.Lock()
        self._notes: dict[str, dict[str, str]] = defaultdict(dict)  # by space, the text under each id
        self._merges: dict[str, list[str]] = defaultdict(list)
        self._deleted: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def next(self, chance: random.Random) -> Call:
        with self._lock:
            self.calls.append(self._choose(chance))
            return self.calls[-1]

    def learn(self, call: Call) -> None:
        if not call.acknowledged:
            return
        with self._lock:
            self.acknowledged, self.last_heard = self.acknowledged + 1, call.ended
            notes, merges = self._notes[call.space], self._merges[call.space]
            if call.kind == "add" or (call.kind == "update" and call.found_id in notes):
                notes[call.found_id] = call.text
            elif call.kind == "merge":
                merges.append(call.found_id)
            elif call.kind in ("delete", "unmerge") and call.ids[0] in merges:
                merges.remove(call.ids[0])
            elif call.kind == "delete" and call.ids[0] in notes:
                self._deleted[call.space].append((call.ids[0], notes.pop(call.ids[0])))

    def _choose(self, chance: random.Random) -> Call:
        space, (kind,) = chance.choice(list(SPACES)), chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        notes, merges = list(self._notes[space].items()), self._merges[space][-_RECENT:]
        if len(notes) < 2 or (kind == "unmerge" and not merges):
            return Call("add", space, text=_new_text(space, chance))
        notes = notes[-_RECENT:] if chance.random() < 0.8 else notes
        if kind in ("get", "update", "search"):
            notes += self._deleted[space][-2:]
        id, text = chance.choice(notes)
        if kind == "add":
            return _add(space, text, chance)
        if kind == "merge":
            return Call(kind, space, chance.sample([*dict(notes), *merges[-2:]], 2))
        if kind == "unmerge" or (kind == "delete" and merges and chance.random() < 0.1):
            return Call(kind, space, [chance.choice(merges)])
        if kind == "trespass":
            return Call(kind, chance.choice(sorted(SPACES.keys() - {space})), [id])
        if kind == "search" and chance.random() < 0.5:
            return Call(kind, chance.choice(list(SPACES)), text=text)
        return Call(kind, space, [id], _new_text(space, chance) if kind == "update" else min(marks_in(text)))


def _new_text(space: str, chance: random.Random) -> str:
    return f"I keep the {new_mark(space, chance).title()} {chance.choice(_THINGS)} in bay {chance.randrange(99)}."


def _add(space: str, earlier: str, chance: random.Random) -> Call:
    """A note, a keyed note, a message, or a restatement for a job to merge."""
    roll, text = chance.random(), _new_text(space, chance)
    if roll < 0.1:
        when = _LONG_AGO + timedelta(minutes=10 * chance.randrange(50_000))
        return Call("add", space, text=earlier, details={"at": when.isoformat()})
    if roll < 0.25:
        return Call("add", space, text=text, details={"key": f"key {chance.randrange(3)}"})
    return Call("add", space, text=text, details={"role": "user", "thread": chance.choice("ab")} if roll < 0.45 else {})
