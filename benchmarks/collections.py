"""Score the collections: how well they file, how well they read, what they do for search, and how fast they form."""

import argparse
import json
import math
import random
import time
import uuid
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from statistics import mean

from benchmarks import loading, retrieval, synthetic, vague
from graphmem import GraphMem

BATCH = 100
SETTLED_AFTER = 1000


def nmi(found: Sequence[Hashable], true: Sequence[Hashable]) -> float:
    """Mutual information over the arithmetic mean of the two entropies."""

    def entropy(labels: Sequence[Hashable]) -> float:
        return -sum(count / len(labels) * math.log(count / len(labels)) for count in Counter(labels).values())

    apart = entropy(found) + entropy(true)
    return 2 * (apart - entropy(list(zip(found, true, strict=True)))) / apart


def clinc(data: Path, seed: int) -> dict[str, tuple[str, str]]:
    """Each text with its topic and domain, shuffled."""
    content = json.loads(next(data.glob("clinc150*.json")).read_text("utf-8"))
    domains = {topic: domain for domain, topics in content["domains"].items() for topic in topics}
    rows = next(content[split] for split in ("val", "test", "train") if split in content)
    random.Random(seed).shuffle(rows)
    return {text: (topic, domains[topic]) for text, topic in rows}


def first_paths(mem: GraphMem) -> dict[str, str]:
    return {memory.text: memory.collections[0] for memory in mem.iter(status="any") if memory.collections}


def root(path: str) -> str:
    return path.partition(".")[0]


def report(label: str, mem: GraphMem, labels: dict[str, tuple[str, str]]) -> None:
    paths = {text: path for text, path in first_paths(mem).items() if text in labels}
    topics, domains = zip(*(labels[text] for text in paths), strict=True)
    roots = list(map(root, paths.values()))
    print(
        f"{label}: NMI {nmi(list(paths.values()), topics):.3f} for leaves and {nmi(roots, domains):.3f} for roots; "
        f"{len(paths) / len(labels):.1%} filed, in {len(set(paths.values()))} collections under {len(set(roots))} roots"
    )


def show(mem: GraphMem) -> None:
    for each in mem.collections.list():
        print(f"{'  ' * each.path.count('.')}{each.name} ({each.size})  {each.description}")


def at_once(mem: GraphMem, arguments: argparse.Namespace) -> None:
    labels, mem = clinc(arguments.data, arguments.seed), mem.scope(user=f"clinc {arguments.seed}")
    if not mem.count():
        mem.add_many(list(labels))
        mem.flush(timeout=3600)
        report("After the jobs", mem, labels)
    mem.collections.organize()
    report("After organize()", mem, labels)
    if arguments.show:
        show(mem)


def growing(mem: GraphMem, arguments: argparse.Namespace) -> None:
    labels, mem = clinc(arguments.data, arguments.seed), mem.scope(user=f"growing {uuid.uuid4()}")
    texts, before, moved, lost = list(labels), {}, [], []
    for start in range(0, len(texts), BATCH):
        mem.add_many(texts[start : start + BATCH])
        mem.flush(timeout=3600)
        after = first_paths(mem)
        if start >= SETTLED_AFTER:
            moved.append(mean(root(after.get(text, "")) != root(path) for text, path in before.items()))
            known = {each.path for each in mem.collections.list()}
            lost.append(mean(path not in known for path in set(before.values())))
        before = after
    report(f"{BATCH} at a time", mem, labels)
    print(
        f"A batch moved {mean(moved):.1%} to another root ({max(moved):.1%} at most), ended {mean(lost):.1%} of paths"
    )
    if arguments.show:
        show(mem)


def conversation(mem: GraphMem, arguments: argparse.Namespace) -> None:
    mem = mem.scope(user=loading.load(mem, arguments.data, "locomo")[0].user)
    mem.collections.organize()
    show(mem)


def search(mem: GraphMem, arguments: argparse.Namespace) -> None:
    sets = {name: loading.load(mem, arguments.data, name) for name in arguments.sets}
    for loaded in (loaded for corpora in sets.values() for loaded in corpora):
        if not mem.scope(user=loaded.user).collections.tree():
            mem.scope(user=loaded.user).collections.organize()
    for label, options in vague.WAYS.items():
        figures = retrieval.score(mem, sets, **options)
        print(label, {name: round(figure, 3) for name, figure in figures.items()}, flush=True)


def hints(mem: GraphMem, arguments: argparse.Namespace) -> None:
    at_once(mem, arguments)
    vague.topics(mem.scope(user=f"clinc {arguments.seed}"), clinc(arguments.data, arguments.seed))
    vague.projects(mem)


def timing(mem: GraphMem, arguments: argparse.Namespace) -> None:
    for size in arguments.sizes:
        scope = mem.scope(user=f"synthetic {size}")
        synthetic.load(scope, synthetic.Stock.of(mem, list(clinc(arguments.data, 0))), size)
        if not arguments.only_load:
            synthetic.unfile(scope)
            start = time.perf_counter()
            roots = scope.collections.organize()
            seconds = time.perf_counter() - start
            print(
                f"{size:,} memories: {seconds:.1f} s, {len(scope.collections.list())} collections, {len(roots)} roots"
            )


PARTS = {part.__name__: part for part in (at_once, growing, conversation, search, hints, timing)}


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--seed", type=int, default=0, help="of the shuffle")
    parser.add_argument("--show", action="store_true", help="print the tree")
    parser.add_argument("--sets", nargs="+", choices=loading.SETS, default=list(loading.SETS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[10_000, 100_000])
    parser.add_argument("--only-load", action="store_true", help="make the stores for timing, and stop")
    arguments = parser.parse_args()
    with GraphMem(home=arguments.home) as mem:
        for part in arguments.parts:
            PARTS[part](mem, arguments)


if __name__ == "__main__":
    main()
