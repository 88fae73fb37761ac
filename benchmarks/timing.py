"""Timing calls, and writing the times down."""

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


def p50_p95(times: Sequence[float]) -> tuple[float, float]:
    """In milliseconds."""
    return median(times) * 1000, quantiles(times, n=20)[-1] * 1000


def spread(times: Sequence[float]) -> str:
    return "{:.1f} / {:.1f} ms".format(*p50_p95(times))


def table(columns: Mapping[str, Mapping[str, str]]) -> str:
    """In Markdown."""
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [["", *columns], ["---"] * (len(columns) + 1)]
    rows += [[name, *(column.get(name, "") for column in columns.values())] for name in names]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
