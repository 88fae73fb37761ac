"""Memories as an agent is shown them: bounded, and without what is hidden from it."""

import json
from collections.abc import Iterable, Sequence

from graphmem.interfaces.tools.declaration import Policy, Result
from graphmem.model.records import Hit, Hits, Memory

MOST_CHARACTERS = 16_000  # of one result, as JSON
_LISTED_CHARACTERS = 13_000
_EXCERPT_CHARACTERS = 700
_NAME_CHARACTERS = 200
_MOST_NAMES = 5
_MOST_BESIDE = 2


def size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def cut(text: str, characters: int) -> str:
    """The longest start of it that takes no more than so many characters as JSON."""
    kept = text[:characters]
    while (over := size(kept) - 2 - characters) > 0:
        kept = kept[: -max(over // 6, 1)]
    return kept


def brief(text: str | None, characters: int = _NAME_CHARACTERS) -> str | None:
    return text and (text if (kept := cut(text, characters)) == text else f"{kept}…")


def without_blanks(fields: Result) -> Result:
    return {name: item for name, item in fields.items() if item not in (None, False, [], "")}


def heading(memory: Memory) -> Result:
    return without_blanks(
        {
            "id": memory.id,
            "title": brief(memory.title),
            "kind": brief(memory.kind, 60),
            "date": f"{memory.at:%Y-%m-%d}",
            "said_by": brief(memory.speaker or memory.role, 60),
            "status": memory.status != "current" and memory.status,
            "uri": brief(memory.uri, 500),
            "tags": [brief(tag, 60) for tag in memory.tags[:_MOST_NAMES]],
            "collection": brief(next(iter(memory.collections), None)),
            "protected": memory.protected,
        }
    )


def mentions(memories: Iterable[Memory], policy: Policy, most: int = _MOST_BESIDE) -> list[Result]:
    shown = [memory for memory in memories if policy.shows(memory)][:most]
    return [
        without_blanks({"id": m.id, "title": brief(m.title), "date": f"{m.at:%Y-%m-%d}", "text": brief(m.text)})
        for m in shown
    ]


def _found(hit: Hit, policy: Policy) -> Result:
    text = brief(hit.passage, _EXCERPT_CHARACTERS)
    beside = {
        "partial": text != hit.memory.text,
        "place": hit.place and hit.memory.kind != "note" and brief(str(hit.place)),
        "replaces": mentions(hit.replaces, policy),
        "conflicts_with": mentions(hit.conflicts, policy),
    }
    return heading(hit.memory) | {"score": round(hit.score, 2), "text": text} | without_blanks(beside)


def found(hits: Hits, policy: Policy, limit: int) -> Result:
    results = fitting([_found(hit, policy) for hit in hits[:limit]])
    notes = [brief(warning) for warning in hits.warnings[:2]]
    if any("partial" in result for result in results):
        notes.append("A partial text is an excerpt. Get that memory by its id for all of it.")
    if len(results) < len(hits):
        notes.append("There are more matches. Make the query more specific to reach them.")
    return {"results": results} | without_blanks({"notes": notes})


def fitting(entries: Sequence[Result]) -> list[Result]:
    room = _LISTED_CHARACTERS
    return [entry for entry in entries if (room := room - size(entry)) >= 0]
