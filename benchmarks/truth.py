"""Score what is true now on pairs of statements: the second outdates the first, or both hold."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks import loading
from graphmem import GraphMem, Memory

FIRST_SAID = datetime(2025, 1, 15, 10, tzinfo=UTC)
DISTRACTORS = 100


def cases(data: Path) -> list[dict[str, str]]:
    return json.loads(next(data.glob("updates*.json")).read_text("utf-8"))


def distractors(data: Path, seed: str) -> list[str]:
    """One text from each of 100 topics."""
    rows = json.loads(next(data.glob("clinc150*.json")).read_text("utf-8"))["val"]
    random.Random(seed).shuffle(rows)
    return list({topic: text for text, topic in rows}.values())[:DISTRACTORS]


def store_turn(mem: GraphMem, case: dict[str, str], turn: str) -> Memory:
    at = FIRST_SAID + timedelta(days=150 * (turn == "second"))
    message = {"role": "user", "thread": turn} if case["form"] == "chat" else {}
    return mem.add(case[turn], at=at, external_id=turn, **message)


def outcomes(mem: GraphMem, case: dict[str, str], others: list[str]) -> dict[str, bool]:
    first, second = store_turn(mem, case, "first"), store_turn(mem, case, "second")
    if mem.count(status="any") < len(others):
        mem.add_many({"text": text, "at": FIRST_SAID + timedelta(days=200, hours=n)} for n, text in enumerate(others))
        mem.flush()
    hits = mem.search(case["question"])
    found = [hit.memory.id for hit in hits]
    retired = {memory.id for memory in mem.iter(status=["superseded", "merged", "archived"])}
    marked = {memory.id for memory in mem.iter() if mem.related(memory, relations=["contradicts"])}
    marked |= {hit.memory.id for hit in hits if hit.conflicts}
    if case["relation"] != "update":
        return {"harmed": bool(retired | marked)}
    return {
        "harmed": bool(retired - {first.id} or marked - {first.id, second.id}),
        "retired": first.id in retired,
        "new first": second.id in found[:3] and first.id not in found[: found.index(second.id)],
    }


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--misses", action="store_true", help="print the cases that went wrong")
    arguments = parser.parse_args()
    met: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    with GraphMem(home=arguments.home) as mem:
        for case in cases(arguments.data):
            result = outcomes(mem.scope(user=f"updates {case['id']}"), case, distractors(arguments.data, case["id"]))
            asked.update(list(result))
            met.update(name for name, true in result.items() if true)
            if arguments.misses and (result["harmed"] or not result.get("new first", True)):
                print(case["id"], result, case["first"], case["second"], case["question"], sep=" | ")
    for name, count in asked.items():
        print(f"{name}: {met[name]} of {count} ({met[name] / count:.0%})")


if __name__ == "__main__":
    main()
