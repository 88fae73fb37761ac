"""The one measuring loop, the same for every system."""

from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import fmean, median
from time import perf_counter
from typing import TypeVar

from benchmarks.datasets import Corpus, Item, recall_at
from benchmarks.peers.system import TOP_K, System
from benchmarks.peers.workload import Workload
from benchmarks.timing import p95

T = TypeVar("T")
WARM_UP_SCOPE = "warm-up"


@dataclass(frozen=True)
class Result:
    recall_at_10: float
    search_p50_ms: float
    search_p95_ms: float
    first_search_p50_ms: float
    add_p50_ms: float
    adds_found_at_once: float
    load_turns_per_s: float
    flush_s: float
    embedder_turns_per_s: float | None
    embedder_query_p50_ms: float | None


@dataclass
class Samples:
    """Raw observations; times are in seconds."""

    loads: list[float] = field(default_factory=list)
    flushes: list[float] = field(default_factory=list)
    searches: list[float] = field(default_factory=list)
    first_searches: list[float] = field(default_factory=list)
    recalls: list[float] = field(default_factory=list)
    adds: list[float] = field(default_factory=list)
    found: list[bool] = field(default_factory=list)


def measure(system: System, workload: Workload) -> Result:
    """Warm up; load and ask one conversation after another; then add single turns to the last."""
    _warm_up(system, workload)
    samples, scope = Samples(), WARM_UP_SCOPE
    for corpus in workload.corpora:
        system.leave(scope)
        scope = corpus.name
        _ask(system, corpus, _load(system, corpus, samples), samples)
    _add(system, scope, workload.adds, samples)
    system.settle()
    return _summarise(samples, workload.corpora, *_embedder_alone(system, workload.corpora))


def _warm_up(system: System, workload: Workload) -> None:
    system.load(WARM_UP_SCOPE, workload.warm_up_load)
    for item in workload.warm_up_adds:
        system.add(WARM_UP_SCOPE, item)
    system.settle()
    for query in workload.warm_up_queries:
        system.search(WARM_UP_SCOPE, query)


def _load(system: System, corpus: Corpus, samples: Samples) -> dict[str, int]:
    """Returns the position in the corpus of each id."""
    ids = timed(samples.loads, system.load, corpus.name, corpus.items)
    timed(samples.flushes, system.settle)
    return dict(zip(ids, range(len(corpus.items)), strict=True))


def _ask(system: System, corpus: Corpus, positions: dict[str, int], samples: Samples) -> None:
    times: list[float] = []
    for question in corpus.questions:
        ids = timed(times, system.search, corpus.name, question.text)
        # A hit that is not one of the turns still takes up a place.
        samples.recalls.append(recall_at(TOP_K, [positions.get(hit, -1) for hit in ids], question.evidence))
    samples.searches += times
    samples.first_searches += times[:1]


def _add(system: System, scope: str, items: list[Item], samples: Samples) -> None:
    for item in items:
        added = timed(samples.adds, system.add, scope, item)
        samples.found.append(added in system.search_by_meaning(scope, item.text))


def _embedder_alone(system: System, corpora: list[Corpus]) -> tuple[float | None, float | None]:
    """Turns a second in bulk, and the median milliseconds for one query."""
    if system.embed(["A first text, which may load the model."]) is None:
        return None, None
    bulk: list[float] = []
    single: list[float] = []
    for corpus in corpora:
        timed(bulk, system.embed, [item.text for item in corpus.items])
        for question in corpus.questions:
            timed(single, system.embed, [question.text])
    return _rate(corpora, bulk), 1000 * median(single)


def _summarise(samples: Samples, corpora: list[Corpus], embedder_rate: float | None, query_ms: float | None) -> Result:
    return Result(
        recall_at_10=fmean(samples.recalls),
        search_p50_ms=1000 * median(samples.searches),
        search_p95_ms=1000 * p95(samples.searches),
        first_search_p50_ms=1000 * median(samples.first_searches),
        add_p50_ms=1000 * median(samples.adds),
        adds_found_at_once=fmean(samples.found),
        load_turns_per_s=_rate(corpora, samples.loads),
        flush_s=sum(samples.flushes),
        embedder_turns_per_s=embedder_rate,
        embedder_query_p50_ms=query_ms,
    )


def _rate(corpora: list[Corpus], times: list[float]) -> float:
    return sum(len(corpus.items) for corpus in corpora) / sum(times)


def timed(times: list[float], call: Callable[..., T], *arguments: object) -> T:
    start = perf_counter()
    value = call(*arguments)
    times.append(perf_counter() - start)
    return value
