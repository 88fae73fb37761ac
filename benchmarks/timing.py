"""Timing calls, and writing the times down. Standard library only: every peer's environment imports it."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median, quantiles


def seconds(calls: Iterable[Callable[[], object]]) -> list[float]:
    times = []
    for call in calls:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def p95(times: Sequence[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]


def p50_p95(times: Sequence[float]) -> tuple[float, float]:
    """In milliseconds."""
    return median(times) * 1000, p95(times) * 1000


def spread(times: Sequence[float]) -> str:
    return "{:.1f} / {:.1f} ms".format(*p50_p95(times))


def table(columns: Mapping[str, Mapping[str, str]]) -> str:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    return markdown(["", *columns], ([name, *(column.get(name, "") for column in columns.values())] for name in names))


def markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
