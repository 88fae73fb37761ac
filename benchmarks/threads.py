"""Time a thread's calls on a short thread and on a long one. A store that has them already is reused."""

import argparse
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.loading import WORK
from benchmarks.timing import seconds
from graphmem import GraphMem
from graphmem.sdk.threads import Thread

WHO = "I,My sister,Our neighbour,The plumber,Dana,Kofi,The landlord,My manager,Ilse,The vet".split(",")
DID = "ordered,repaired,lost,painted,sold,borrowed,measured,returned,cleaned,photographed".split(",")
WHAT = "kayak,boiler,violin,passport,greenhouse,printer,bicycle,telescope,piano,trailer,lamp,tent".split(",")
WHERE = "Porto,the garage,Leeds,the office,Oslo,the market,Kyoto,the cellar".split(",")
BATCH = 2000


def conversation(seed: int) -> Iterator[dict[str, str]]:
    pick = random.Random(seed)
    while True:
        for role in ("user", "assistant"):
            who, did, what, where = map(pick.choice, (WHO, DID, WHAT, WHERE))
            yield {"role": role, "content": f"{who} {did} the {what} in {where} for {pick.randrange(900)} euros."}


def load(mem: GraphMem, thread: Thread, size: int) -> None:
    """Linking takes longer than loading, and no timed call but the recall reads its results, so it is left out."""
    while (held := info.messages if (info := thread.info()) else 0) < size:
        print(f"{thread.id}: {held:,} of {size:,}", file=sys.stderr)
        messages = conversation(held)
        thread.append([next(messages) for _ in range(min(BATCH, size - held))])
        drop_jobs(mem)


def drop_jobs(mem: GraphMem) -> None:
    backend = mem._runtime.running.backend
    backend.db.write(lambda tx: tx.run("MATCH (j:Job {client: $client}) DETACH DELETE j", client=backend.client))


def turn(thread: Thread, message: dict[str, str]) -> dict[str, Callable[[], object]]:
    """In a chat's order, so that every prompt follows a write and some fold the summary."""
    return {
        "append": partial(thread.append, message),
        "window": partial(thread.window, 1000),
        "prompt, recall=False": partial(thread.prompt, max_tokens=2000, recall=False),
        "prompt": partial(thread.prompt, max_tokens=2000),
    }


def measure(mem: GraphMem, threads: dict[str, Thread], turns: int) -> dict[str, dict[str, list[float]]]:
    """The threads take turns, so that all meet the same server. What is appended is deleted again."""
    times: dict[str, dict[str, list[float]]] = {name: {} for name in threads}
    last = {name: thread.recent(1)[0] for name, thread in threads.items()}
    messages = conversation(-turns)
    for _ in range(turns):
        message = next(messages)
        for name, thread in threads.items():
            for call, work in turn(thread, message).items():
                times[name].setdefault(call, []).extend(seconds([work]))
    for name, thread in threads.items():
        owner = mem.scope(user=last[name].scope.user or "")
        for added in thread.recent(turns):
            owner.delete(added)
    drop_jobs(mem)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, default=WORK / "threads")
    parser.add_argument("--sizes", nargs=2, type=int, default=[100, 100_000])
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--load-only", action="store_true")
    arguments = parser.parse_args()
    short, long = arguments.sizes
    with GraphMem(home=arguments.home, worker=False) as mem:
        # Recall searches the whole space, so the short thread is timed both beside the long one and alone.
        plan = {f"{long:,}": (f"with {long}", long), f"{short:,} beside it": (f"with {long}", short)}
        plan[f"{short:,} alone"] = ("alone", short)
        threads = {name: mem.scope(user=user).thread(str(size)) for name, (user, size) in plan.items()}
        for name, thread in threads.items():
            load(mem, thread, plan[name][1])
        if arguments.load_only:
            return
        for name, thread in threads.items():
            print(f"First prompt, {name}: {seconds([thread.prompt])[0] * 1000:.0f} ms")
        measure(mem, threads, arguments.turns // 2)  # warms the server
        times = measure(mem, threads, arguments.turns)
    print("| Messages; median (slowest), ms |", " | ".join(times), "|")
    for call in next(iter(times.values())):
        cells = (f"{median(own[call]) * 1000:.1f} ({max(own[call]) * 1000:.0f})" for own in times.values())
        print(f"| {call} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
