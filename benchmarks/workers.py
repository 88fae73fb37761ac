"""Time one and four `graphmem worker` processes as they drain the same queue, with a slow scripted model.

The clock starts once every worker has started and made its first call, and stops when no job is left.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from graphmem import GraphMem
from graphmem.local import server
from graphmem.settings import load_settings
from tests.scripted import for_each, scripted_model

_PATIENCE_SECONDS = 600
_COMMITS = 2  # an enrichment's own, and that of the filing which it queues
_JOBS = "MATCH (j:Job)-[:FOR]->(:Memory {namespace: $namespace}) RETURN j.id LIMIT 1"
_REVISIONS = "MATCH (s:Space {namespace: $namespace}) RETURN s.key AS key, s.revision AS revision"


class Drained(NamedTuple):
    seconds: float
    calls: int
    once: int
    more_often: int


def wait_until(is_so: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not is_so():
        if time.monotonic() > deadline:
            raise SystemExit("The workers are stuck. `graphmem status` shows the jobs.")
        time.sleep(0.1)


def drain(mem: GraphMem, workers: int, jobs: int, seconds: float) -> Drained:
    """Each job is another user's, so that none shares a call, and a space's revision counts its job's commits."""
    name, started = uuid.uuid4().hex, threading.Event()

    def slowly(*_: Any) -> None:
        started.wait()
        time.sleep(seconds)

    def revisions() -> Counter[str]:
        return Counter({row["key"]: row["revision"] for row in mem.admin.cypher(_REVISIONS, namespace=name)})

    with scripted_model() as model, contextlib.ExitStack() as processes:
        model.on("enrich", for_each(slowly))
        settings = {"home": mem.settings.home, "llm_model": name, "llm_base_url": model.url}
        with GraphMem(namespace=name, worker=False, **settings) as writer:
            for number in range(jobs):
                writer.scope(user=f"user{number}").add(f"Locker {number} holds the skates")
        mem.admin.work()  # the links, which need no model
        before = revisions()
        variables = os.environ | {f"GRAPHMEM_{setting.upper()}": str(given) for setting, given in settings.items()}
        for _ in range(workers):
            command = [sys.executable, "-m", "graphmem", "worker"]
            process = processes.enter_context(subprocess.Popen(command, env=variables, stderr=subprocess.DEVNULL))
            processes.callback(process.terminate)
        processes.callback(started.set)
        wait_until(lambda: len(model.requests) >= workers)
        start = time.perf_counter()
        started.set()
        wait_until(lambda: not mem.admin.cypher(_JOBS, namespace=name))
        took = time.perf_counter() - start
    after = revisions()
    commits = [after[key] - before[key] for key in before]
    return Drained(took, len(model.requests), commits.count(_COMMITS), sum(count > _COMMITS for count in commits))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=24, help="4 or more")
    parser.add_argument("--seconds", type=float, default=1.0, help="that the model takes for a call")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        try:
            with GraphMem(home=home, worker=False) as mem:
                drain(mem, 1, 4, 0)  # so that neither run pays for planning the queries
                runs = {workers: drain(mem, workers, given.jobs, given.seconds) for workers in (1, 4)}
        finally:
            server.stop(load_settings(home=home))
    print(f"{given.jobs} jobs, {given.seconds:g} s a call\n")
    print("| Workers | Seconds | Calls | Applied once | Applied twice or more |\n| --- | --- | --- | --- | --- |")
    for workers, run in runs.items():
        print(f"| {workers} | {run.seconds:.1f} | {run.calls} | {run.once} | {run.more_often} |")
    print(f"\nFour workers were {runs[1].seconds / runs[4].seconds:.2f} times as fast as one.")
    if any(run.once != given.jobs for run in runs.values()):
        raise SystemExit("Not every job was applied exactly once.")


if __name__ == "__main__":
    main()
