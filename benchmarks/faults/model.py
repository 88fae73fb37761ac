"""A model that copies marks wherever it may write, so that erasure has to find them, and that often misbehaves."""

import json
import random
import time
from collections import Counter
from typing import Any

from benchmarks.faults.history import marks_in
from tests.scripted import Raw, ScriptedModel

TIMEOUT_SECONDS = 2.0
_MISBEHAVES = 0.4


def _diligent(material: dict[str, Any]) -> dict[str, Any]:
    def entry(new: dict[str, Any]) -> dict[str, Any]:
        marks, text, others = sorted(marks_in(new["text"])), new["text"], material["known"][:2]
        relation = {"type": "extends", "strength": 0.9}
        return {
            "n": new["n"],
            "summary": text,
            "keywords": marks,
            "tags": marks,
            "category": ".".join(["stores", *marks[:1]]),
            "entities": [{"name": mark.title()} for mark in marks],
            "facts": [{"text": text.replace("I keep", "The user keeps"), "confidence": 0.9}],
            "relations": [relation | {"other": old["n"], "reason": f"{text} {old['text']}"} for old in others],
            "improves": [{"n": old["n"], "summary": f"{old['text']} {text}", "keywords": marks} for old in others],
        }

    return {"memories": list(map(entry, material["new"]))}


def _overreaching(material: dict[str, Any], others: list[dict[str, Any]]) -> Raw:
    def entry(new: dict[str, Any]) -> dict[str, Any]:
        return {
            "n": new["n"],
            "facts": [{"text": "The user is a pilot", "confidence": 1}],
            "same_as": [old["n"] for old in others],
            "outdates": [{"other": old["n"], "old_words": old["text"], "new_words": new["text"]} for old in others],
        }

    return Raw(json.dumps({"memories": list(map(entry, material.get("new", [])))}))


def _hanging(_: dict[str, Any]) -> Raw:
    time.sleep(TIMEOUT_SECONDS + 1)
    return Raw("{}")


MISBEHAVIOURS = {
    "answers 500": lambda _: Raw("Internal error", 500),
    "answers 429": lambda _: Raw("Slow down", 429, {"Retry-After": "1"}),
    "answers 400, quoting the request": lambda material: Raw(json.dumps(material), 400),
    "hangs": _hanging,
    "is cut off": lambda _: Raw('{"memories": [{"n": 1, "summ', finish_reason="length"),
    "refuses": lambda _: Raw(refusal="I can't help with that."),
    "writes no JSON": lambda material: Raw(f"Certainly! {' '.join(marks_in(str(material)))}"),
    "retires and merges all": lambda material: _overreaching(material, material.get("known", [])),
    "names what it never saw": lambda material: _overreaching(material, [{"n": 999, "text": "the moon"}]),
}


class UnrulyModel(ScriptedModel):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self.on("enrich", _diligent)
        self.on("collection", lambda material: dict.fromkeys(("description", "query_helper"), _some_marks(material)))
        self.on("summary", lambda material: {"points": [message["text"] for message in material["messages"]][-5:]})
        self.behaves = False
        self.conduct: Counter[str] = Counter()
        self.prompts: list[set[str]] = []  # the marks in each
        self._chance = random.Random(seed)

    def answer(self, body: dict[str, Any]) -> Raw:
        content = body["messages"][-1]["content"]
        self.prompts.append(marks_in(json.dumps(body)))
        if self.behaves or self._chance.random() > _MISBEHAVES:
            self.conduct["behaves"] += 1
            return super().answer(body)
        name = self._chance.choice(list(MISBEHAVIOURS))
        self.conduct[name] += 1
        return MISBEHAVIOURS[name](json.loads(content))


def _some_marks(material: dict[str, Any]) -> str:
    return f"About {' and '.join(sorted(marks_in(str(material)))[:3])}"
