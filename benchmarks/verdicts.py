"""Score the checks on an LLM's verdicts, on pairs of statements: the second outdates the first, or both hold.

The model is a script that is always right, one that calls its nearest or all its neighbours outdated, or a real one.
"""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from typing import Any

from benchmarks import loading, truth
from graphmem import GraphMem
from graphmem.store.spaces import new_id
from tests.scripted import scripted_model

Shown = dict[str, Any]
Case = dict[str, str]


def outdated_by(script: str, updates: set[tuple[str, str]], new: Shown, others: list[Shown]) -> list[Shown]:
    if script == "right":
        return [other for other in others if (other["text"], new["text"]) in updates]
    return others[:1] if script == "nearest" else others


def answers(script: str, cases: list[Case]) -> Callable[[dict[str, Any]], object]:
    updates = {(case["first"], case["second"]) for case in cases if case["relation"] == "update"}

    def entry(new: Shown, material: dict[str, Any]) -> Shown:
        others = [other for other in material["known"] + material["new"] if other is not new]
        outdated = outdated_by(script, updates, new, others)
        quoted = [{"other": old["n"], "old_words": old["text"], "new_words": new["text"]} for old in outdated]
        return {"n": new["n"], "outdates": quoted}

    return lambda material: {"memories": [entry(new, material) for new in material["new"]]}


@contextlib.contextmanager
def endpoint(model: str, base_url: str | None, cases: list[Case]) -> Iterator[str]:
    if base_url:
        yield base_url
        return
    with scripted_model() as scripted:
        scripted.on("enrich", answers(model, cases))
        yield scripted.url


def outcomes(client: Callable[..., GraphMem], model: str, others: list[str], case: Case) -> dict[str, bool]:
    """The first statement is open to the model, but under another model's name, so that it takes no call itself."""
    user = f"verdicts {case['id']}"
    with (
        client(user=user, llm_model="none of these", worker=False) as writer,
        client(user=user, llm_model=model) as mem,
    ):
        for rule in ("profile", "episode"):  # they retire nothing, and a real model is slow
            mem.rules.update(rule, enabled=False)
        first = truth.store_turn(writer, case, "first")
        second = truth.store_turn(mem, case, "second")
        left = mem.flush(timeout=7200)
        if others:
            later = truth.FIRST_SAID + timedelta(days=200)
            mem.add_many({"text": text, "at": later + timedelta(hours=n)} for n, text in enumerate(others))
            mem.flush(timeout=7200)
        given = [memory for memory in mem.iter(status="any") if not memory.made_by]
        retired = {memory.id for memory in given if memory.status != "current"}
        marked = {memory.id for memory in given if mem.related(memory, relations=["contradicts"])}
        by_model = any(r.by == "model" for r in mem.related(first, relations=["superseded_by"]))
    pair, result = {first.id, second.id}, {"calls failed": bool(left.failed)}
    result["others harmed"] = bool((retired | marked) - pair)
    if case["relation"] == "update":
        return result | {"updates retired": first.id in retired, "updates retired by the model alone": by_model}
    return result | {"coexisting retired": bool(retired & pair), "coexisting marked": bool(marked & pair)}


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("model", help="right, nearest or all; or, with --base-url, a real model's name")
    parser.add_argument("--base-url")
    parser.add_argument("--cases", type=int, help="only the first so many")
    parser.add_argument(
        "--distractors", type=int, default=0, help="later notes in each case, which the model reads too"
    )
    parser.add_argument("--at-once", type=int, default=1, help="cases to run side by side")
    arguments = parser.parse_args()
    cases = truth.cases(arguments.data)[: arguments.cases]
    met: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    with endpoint(arguments.model, arguments.base_url, cases) as url, ThreadPoolExecutor(arguments.at_once) as threads:
        client = partial(GraphMem, home=arguments.home, namespace=new_id(), llm_base_url=url, llm_timeout=3600)

        def run(case: Case) -> dict[str, bool]:
            others = truth.distractors(arguments.data, case["id"])[: arguments.distractors]
            return outcomes(client, arguments.model, others, case)

        for case, result in zip(cases, threads.map(run, cases), strict=True):
            asked.update(list(result))
            met.update(name for name, true in result.items() if true)
            print(case["id"], case["relation"], [name for name, true in result.items() if true], flush=True)
    for name, count in sorted(asked.items()):
        print(f"{name}: {met[name]} of {count}")


if __name__ == "__main__":
    main()
