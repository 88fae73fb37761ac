"""Search, add and load in stores of growing size, in one space and spread over many users. Use an idle machine.

The stores are kept in the work folder, and a million memories take about 10 GB.
"""

import argparse
import json
import os
import random
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks import loading, synthetic
from benchmarks.synthetic import Stock
from benchmarks.timing import p50_p95, seconds, table
from graphmem import GraphMem
from graphmem.local import server
from graphmem.local.sizing import folder_mb
from graphmem.model.filters import Search
from graphmem.recall.search import with_candidates
from graphmem.settings import load_settings

SMALL_USER = 500
TIMED, CHECKED, ADDED, BULK = 200, 50, 50, 500
_AT_REST_PERCENT = 20
_RESIZED_AT = (10_000, 50_000, 300_000)


class Store(NamedTuple):
    users: int
    size: int

    @classmethod
    def named(cls, name: str) -> "Store":
        return cls(*map(int, name.split("x")))

    def __str__(self) -> str:
        return f"{self.size:,}" + (f" over {self.users:,} users" if self.users > 1 else "")

    def home(self, work: Path) -> Path:
        return work / f"{self.users}x{self.size}"


STORES = [Store(users, size) for users in (1, 1000) for size in (10_000, 100_000, 1_000_000)]


@contextmanager
def opened(home: Path) -> Iterator[GraphMem]:
    """On a server that is sized for the store as it is now. No jobs run: the stores are loaded as if they had."""
    server.stop(load_settings(home=home))
    try:
        with GraphMem(home=home, worker=False) as mem:
            yield mem
    finally:
        server.stop(load_settings(home=home))


def fill(store: Store, work: Path, stock: Stock) -> None:
    done = store.home(work) / "filled"
    for stage in [] if done.exists() else [*(size for size in _RESIZED_AT if size < store.size), store.size]:
        each = min(stage, store.size // store.users)
        with opened(store.home(work)) as mem:
            for user in range(stage // each):
                synthetic.load(mem.scope(user=f"user {user}"), stock, each, seed=user, linked=True)
    done.touch()


def wait_for_rest(process: psutil.Process) -> None:
    """After a load, the server goes on merging its indexes."""
    while process.cpu_percent(1) > _AT_REST_PERCENT:
        pass


def _read_into_memory(folder: Path) -> None:
    """Into the operating system's cache, as after hours of use."""
    with Path(os.devnull).open("wb") as nowhere:
        for path in filter(Path.is_file, folder.rglob("*")):
            with path.open("rb") as file:
                shutil.copyfileobj(file, nowhere)


def exact_share(mem: GraphMem, stock: Stock, size: int, questions: list[str]) -> float:
    """Of the ten nearest by an exact comparison with every vector, the share that is among a search's candidates."""
    backend, _, snapshots = mem._runtime.running
    pairs, shares = stock.pairs(size), []
    asked = [Search(query=question.replace('"', ""), limit=10, recency=0.0) for question in questions]
    looks = [with_candidates(backend, snapshots, mem._scope, search, lambda found: found) for search in asked]
    vectors = np.array([found.encoded.vector for found in looks]).T
    cosines = np.concatenate([stock.mixed(part) @ vectors for part in np.array_split(pairs, size // 20_000 + 1)])
    for found, column in zip(looks, cosines.T, strict=True):
        texts = {card.text for card in found.cards}
        shares.append(mean(stock.text(pairs[row]) in texts for row in np.argsort(-column)[:10]))
    return mean(shares)


def measure(store: Store, work: Path, stock: Stock, questions: list[str], warm_up: int) -> dict[str, float]:
    """No timed question has been asked before. With many users, each search is a random one's."""
    chance, home = random.Random(0), store.home(work)
    timed, for_small, earlier = questions[:TIMED], questions[TIMED : 2 * TIMED], questions[2 * TIMED :]
    with opened(home) as root, GraphMem(home=home, user="small", worker=False, small_scope=0) as uncached:

        def searches(asked: list[str]) -> list[float]:
            scopes = [root.scope(user=f"user {chance.randrange(store.users)}") for _ in asked]
            return seconds(partial(scope.search, query) for scope, query in zip(scopes, asked, strict=True))

        def first_searches(asked: list[str]) -> list[float]:
            forget = uncached._runtime.running.snapshots._latest.clear
            return [seconds([forget, partial(uncached.search, query)])[1] for query in asked]

        small, first = root.scope(user="small"), root.scope(user="user 0")
        synthetic.load(small, stock, SMALL_USER, seed=10**6, linked=True)
        process = psutil.Process(server.ensure_running(root.settings).pid)
        wait_for_rest(process)
        _read_into_memory(home / "neo4j" / "data" / "databases")
        warming = searches([earlier[number % len(earlier)] for number in range(warm_up)])
        first_searches(earlier[:50])
        root._runtime.running.snapshots._latest.clear()
        figures = dict(zip(("search p50, ms", "search p95, ms"), p50_p95(searches(timed)), strict=True))
        figures["first 200 after a start, ms"] = p50_p95(warming[:TIMED])[0]
        figures["small user, ms"] = p50_p95(seconds(partial(small.search, query) for query in for_small))[0]
        figures["small user, first search, ms"] = p50_p95(first_searches(for_small[:100]))[0]
        with GraphMem(home=home, user="user 0", worker=False, small_scope=0) as indexed:
            figures["exact top 10 found, %"] = 100 * exact_share(
                indexed, stock, store.size // store.users, timed[:CHECKED]
            )
        figures["server's memory, MB"] = process.memory_info().rss >> 20
        figures["disk, MB"] = folder_mb(home / "neo4j" / "data")
        return figures | _writes(first, stock)


def _writes(mem: GraphMem, stock: Stock) -> dict[str, float]:
    """Through the SDK, embedding included. What is added is cleared again."""
    texts = list(map(stock.text, stock.pairs(2 * ADDED + 2 * BULK, seed=10**6 + 1)))
    items = [{"text": text, "tags": ["timed"]} for text in texts]
    adds = seconds(partial(mem.add, **item) for item in items[: 2 * ADDED])
    loads = seconds(partial(mem.add_many, items[start : start + BULK]) for start in range(2 * ADDED, len(items), BULK))
    mem.clear(tags="timed")
    return {"add, ms": 1000 * median(adds[ADDED:]), "add_many, a second": BULK / loads[-1]}


def plot(results: dict[Store, dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.4), layout="constrained")
    panels = {
        "Search, ms": ("search p50, ms", "search p95, ms"),
        "Add, ms": ("add, ms",),
        "Memory and disk, MB": ("server's memory, MB", "disk, MB"),
    }
    for axes, (title, names) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        for colour, users in enumerate(sorted({store.users for store in results})):
            stores = sorted(store for store in results if store.users == users and store.size > SMALL_USER)
            for name, style in zip(names, ("o-", "o--"), strict=False):
                label = f"{name.split(',')[0]}, {'one space' if users == 1 else f'{users:,} users'}"
                values = [results[store][name] for store in stores]
                axes.plot([store.size for store in stores], values, style, color=f"C{colour}", label=label)
        axes.set(title=title, xlabel="memories", xscale="log", ylim=(0, 1.45 * axes.get_ylim()[1]))
        axes.legend(fontsize=8, loc="upper left", handlelength=4)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the public files")
    parser.add_argument("--work", type=Path, default=loading.WORK / "scale", help="for the stores and the results")
    parser.add_argument("--stores", nargs="+", type=Store.named, default=STORES, metavar="USERSxSIZE")
    parser.add_argument("--warm-up", type=int, default=2500, help="searches, while Java compiles the server")
    parser.add_argument("--only-load", action="store_true")
    arguments = parser.parse_args()
    work: Path = arguments.work
    stock, questions = synthetic.public(arguments.data, work)
    stores = [Store(1, SMALL_USER), *arguments.stores]
    for store in stores:
        fill(store, work, stock)
    if arguments.only_load:
        return
    results = {}
    for store in stores:
        results[store] = measure(store, work, stock, questions, arguments.warm_up)
        print(store, json.dumps(results[store]), flush=True)
    print(table({str(store): {name: f"{n:,.1f}" for name, n in own.items()} for store, own in results.items()}))
    plot(results, work / "scale.png")


if __name__ == "__main__":
    main()
