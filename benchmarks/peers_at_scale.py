"""Time the search of graphmem and of the peers that filter by user, one after another, on one user's many memories.

    python -m benchmarks.peers_at_scale DATA_DIR

The first run installs and loads each system. The stores are kept. Time them on an idle machine.
"""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import TypeVar
from zlib import crc32

from benchmarks import synthetic, timing
from benchmarks.datasets import Item
from benchmarks.peers import databases, environments, large, trial
from benchmarks.peers.catalog import AT_SCALE
from benchmarks.peers.large import Round
from benchmarks.peers.system import Setup
from benchmarks.side_by_side import WORK, positive, use_default_settings
from graphmem import GraphMem

T = TypeVar("T")
QUESTIONS, LEAST = 300, 10
_MOST_WARM_UP_PASSES = 4
COLUMNS = ("", "questions", "search p50 / p95", "p50 over graphmem's, on the same questions")


class Store:
    """One system with its memories, which stay on disk between runs."""

    def __init__(self, name: str, stock: synthetic.Stock, size: int, work: Path, scale: Path) -> None:
        self._contender, self._installed, self._stock = AT_SCALE[name], work / name, stock
        self._python, self._model = environments.prepare(self._contender, self._installed), environments.fetch_model()
        self._pairs, self._ours = stock.pairs(size), name == "graphmem"
        # Other texts get another folder. Graphiti allows no space in a user's name.
        texts = crc32("".join(passage.text for passage in stock.passages).encode())
        self._folder = scale / f"1x{size}" if self._ours else self._installed / f"1x{size}-{texts:08x}"
        self._user = "user 0" if self._ours else "user-0"

    def load(self) -> None:
        stamp = self._folder / "loaded.txt"
        if stamp.exists():
            return
        print(f"Loading {self._contender.label}", file=sys.stderr)
        if self._ours:
            with databases.neo4j(self._folder), GraphMem(home=self._folder, worker=False) as mem:
                synthetic.load(mem.scope(user=self._user), self._stock, len(self._pairs), linked=True)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._folder.mkdir(mode=0o700)
            items = [Item(self._stock.text(pair)) for pair in self._pairs]
            print(self.run(large.fill, items, self._stock.mixed(self._pairs)), file=sys.stderr)
        stamp.touch()

    def run(self, task: Callable[..., T], *arguments: object) -> T:
        with databases.of(self._contender, self._installed, self._folder) as database:
            setup = Setup(self._model, self._folder, database)
            return trial.run(self._python, self._contender.adapter, setup, task, self._user, *arguments)


def main() -> int:
    options = _parser().parse_args()
    use_default_settings()
    work = options.work.resolve()
    scale = (options.scale or work / "scale").resolve()
    stock, questions = synthetic.public(options.data, scale)
    stores = {name: Store(name, stock, options.size, work, scale) for name in options.systems}
    for store in stores.values():
        store.load()
    if options.only_load:
        return 0
    warm_up = Round(questions[QUESTIONS:] * _MOST_WARM_UP_PASSES, options.warm_up, least=1)
    scored = Round(questions[:QUESTIONS], options.seconds, LEAST)
    times: dict[str, list[float]] = {}
    for name, store in stores.items():
        start = perf_counter()
        try:
            times[name] = store.run(large.ask, warm_up, scored)
            print(f"{name} took {perf_counter() - start:.0f} s in all", file=sys.stderr)
        except subprocess.CalledProcessError:
            print(f"{name} failed, and is left out of the results.", file=sys.stderr)
    _write(times, options.size, work / "results")
    return 0 if len(times) == len(stores) else 1


def _write(times: dict[str, list[float]], size: int, out: Path) -> None:
    table = timing.markdown(COLUMNS, (_row(name, own, times.get("graphmem")) for name, own in times.items()))
    markdown = f"{table}\n\n{size:,} memories of one user, and no LLM. The query's embedding is inside every time.\n"
    out.mkdir(parents=True, exist_ok=True)
    (out / "peers-at-scale.md").write_text(markdown)
    (out / "peers-at-scale.json").write_text(json.dumps({"memories": size, "seconds": times}) + "\n")
    print(markdown)


def _row(name: str, own: list[float], ours: list[float] | None) -> tuple[str, ...]:
    ratio = f"{median(own[: len(ours)]) / median(ours[: len(own)]):.1f}x" if ours else ""
    return AT_SCALE[name].label, str(len(own)), timing.spread(own), ratio


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA_DIR", help="the folder with the public files")
    add("--systems", nargs="+", choices=AT_SCALE, default=list(AT_SCALE), help="default: all")
    add("--size", type=positive, default=100_000, metavar="N", help="memories (%(default)s)")
    add("--only-load", action="store_true", help="time nothing")
    add("--warm-up", type=positive, default=60, metavar="SECONDS", help="of unscored searches (%(default)s)")
    add("--seconds", type=positive, default=12, help=f"of timed searches, {LEAST} to {QUESTIONS} of them (%(default)s)")
    add("--work", type=Path, default=WORK, metavar="DIR", help="for the peers and the results (benchmarks/.work)")
    add("--scale", type=Path, metavar="DIR", help="for the texts and graphmem's store (scale, in the work folder)")
    return parser


if __name__ == "__main__":
    sys.exit(main())
