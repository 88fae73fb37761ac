"""Score retrieval on the public sets, through the SDK with default settings."""

import time
from collections.abc import Sequence
from statistics import mean, median

from benchmarks import loading
from benchmarks.datasets import Question
from benchmarks.loading import Loaded
from graphmem import GraphMem, Hit
from graphmem.recall.weights import signals


def found_share(k: int, hits: Sequence[Hit], question: Question, loaded: Loaded) -> float:
    """One hit earns one item of evidence at most."""
    earned = sum(not loaded.places[hit.memory.id].isdisjoint(question.evidence) for hit in hits[:k])
    return earned / len(question.evidence)


def answers(hits: Sequence[Hit], question: Question) -> bool:
    return any(answer.lower() in hit.memory.text.lower() for hit in hits for answer in question.answers)


def options_for(question: Question) -> dict[str, int]:
    """Chains of facts run to four links, and are scored at depth 3. Single facts of that set are asked alike."""
    return {} if question.evidence else {"depth": 3}


def measure(name: str, hits: Sequence[Hit], question: Question, loaded: Loaded) -> tuple[str, float]:
    match name:
        case "locomo":
            return "LoCoMo recall@10", found_share(10, hits, question, loaded)
        case "longmemeval":
            return "LongMemEval all@10", found_share(10, hits, question, loaded) == 1
        case "musique":
            return "MuSiQue recall@5", found_share(5, hits, question, loaded)
    label = f"Facts {len(loaded.corpus.items)} {question.category}-hop"
    return label, answers(hits[: 1 if question.category == "single" else 10], question)


def score(mem: GraphMem, sets: dict[str, list[Loaded]], **options: object) -> dict[str, float]:
    figures: dict[str, list[float]] = {}
    times = []
    for name, corpora in sets.items():
        for loaded in corpora:
            scope = mem.scope(user=loaded.user)
            for question in loaded.corpus.questions:
                start = time.perf_counter()
                hits = scope.search(question.text, now=question.now, **options_for(question) | options)
                times.append(time.perf_counter() - start)
                label, figure = measure(name, hits, question, loaded)
                figures.setdefault(label, []).append(figure)
    return {label: mean(values) for label, values in figures.items()} | {"p50 ms": median(times) * 1000}


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--sets", nargs="+", choices=loading.SETS, default=list(loading.SETS))
    parser.add_argument("--depths", nargs="+", type=int, default=[], help="also score at these depths")
    parser.add_argument("--without", nargs="+", default=[], help="also score with each signal off; a+b for two; all")
    parser.add_argument("--rerank", nargs="?", const="", help="also score with the cross-encoder, or this one")
    arguments = parser.parse_args()
    with GraphMem(home=arguments.home) as mem:
        sets = {name: loading.load(mem, arguments.data, name) for name in arguments.sets}
    runs: list[tuple[str, dict, dict]] = [("default", {}, {})]
    runs += [(f"depth {depth}", {}, {"depth": depth}) for depth in arguments.depths]
    without = signals() if arguments.without == ["all"] else arguments.without
    runs += [(f"without {names}", {"ranking": dict.fromkeys(names.split("+"), 0)}, {}) for names in without]
    if arguments.rerank is not None:
        runs.append(("rerank", {"rerank_model": arguments.rerank} if arguments.rerank else {}, {"rerank": True}))
    for place, (label, settings, options) in enumerate(runs):
        with GraphMem(home=arguments.home, **settings) as mem:
            figures = score(mem, sets, **options)
        if not place:
            print(f"| | {' | '.join(figures)} |\n|{' --- |' * (len(figures) + 1)}")
        print(f"| {label} | {' | '.join(f'{figure:.3f}' for figure in figures.values())} |", flush=True)


if __name__ == "__main__":
    main()
