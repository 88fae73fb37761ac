"""Time each interface on a new store, at growing sizes of one space. Use an idle machine."""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks import datasets, loading
from graphmem import AsyncGraphMem, GraphMem
from graphmem.local import server
from graphmem.settings import load_settings

LONGEST_TEXT = 200


def seconds(calls: Iterable[Callable[[], object]]) -> list[float]:
    times = []
    for call in calls:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def spread(times: list[float]) -> str:
    return f"{median(times) * 1000:.1f} / {quantiles(times, n=20)[-1] * 1000:.1f} ms"


def command(*arguments: object, repeats: int = 5, before: Callable[[], object] = lambda: None) -> str:
    run = partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True)
    times = [seconds([before, run])[1] for _ in range(repeats)]
    return f"{median(times):.2f} s"


def awaited_searches(home: Path, queries: list[str]) -> list[float]:
    with asyncio.Runner() as runner:
        mem = AsyncGraphMem(home=home)
        times = seconds(lambda query=query: runner.run(mem.search(query)) for query in queries)
        runner.run(mem.close())
    return times


def measure(home: Path, texts: list[str], queries: list[str]) -> dict[str, str]:
    """Each search asks something that the store has not been asked at this size."""
    bulk, single = texts[:-100], texts[-100:]
    settings = load_settings(home=home)
    with GraphMem(home=home) as mem:
        loaded, flushed = seconds([partial(mem.add_many, bulk), partial(mem.flush, 3600)])
        figures = {"add_many": f"{len(bulk) / loaded:.0f} a second", "then flush": f"{flushed:.0f} s"}
        figures["search"] = spread(seconds(partial(mem.search, query) for query in queries[:200]))
        figures["search, filtered"] = spread(seconds(partial(mem.search, q, kinds="note") for q in queries[200:300]))
        figures["context"] = spread(seconds(partial(mem.context, query) for query in queries[300:400]))
        figures["add"] = spread(seconds(partial(mem.add, text) for text in single))
        mem.flush()
    figures["async search"] = spread(awaited_searches(home, queries[400:600]))
    search = ("-m", "graphmem", "search", queries[-1], "--home", home)
    figures["CLI search"] = command(*search)
    figures["server's memory"] = f"{psutil.Process(server.ensure_running(settings).pid).memory_info().rss >> 20} MB"
    return figures


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000])
    arguments = parser.parse_args()
    corpora = datasets.longmemeval(next(arguments.data.glob("longmemeval*.json*")))
    texts = list({item.text[:LONGEST_TEXT]: None for corpus in corpora for item in corpus.items if item.text.strip()})
    queries = [text[:80] for text in texts[-601:]]
    print("import graphmem:", command("-c", "import graphmem"))
    print("from graphmem import GraphMem:", command("-c", "from graphmem import GraphMem"))
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        stop = partial(server.stop, load_settings(home=home))
        try:
            for before, size in zip([0, *arguments.sizes], arguments.sizes, strict=False):
                print(size, measure(home, texts[before:size], queries), flush=True)
            search = ("-m", "graphmem", "search", queries[-1], "--home", home)
            print("CLI search, server stopped:", command(*search, repeats=3, before=stop))
        finally:
            stop()


if __name__ == "__main__":
    main()
