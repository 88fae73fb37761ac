"""`mem.import_from`: check, ask, write, and wait for the jobs."""

import os
import time
from pathlib import Path

from graphmem.errors import InvalidInput
from graphmem.evolve.worker import Worker
from graphmem.model.imports import ImportArgs, Imported
from graphmem.model.records import Flushed
from graphmem.model.scope import Scope
from graphmem.runtime import Runtime

_REPORT_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 90  # sits out a rate limit, but not a day's budget


def import_from(runtime: Runtime, scope: Scope, source: str | os.PathLike[str], args: ImportArgs) -> Imported:
    from graphmem.ingest.imports import run

    given = _checked(source)
    with runtime.call() as backend, run.opened(backend, scope, given, args) as started:
        if args.enrich is True:
            backend.require_llm("enrich=True")
        plan = started.check()
        if args.dry_run:
            return plan
        agreed = args.enrich if isinstance(args.enrich, bool) else plan.llm_calls > 0 and args.enrich(plan) is True
        done = started.write(plan, enrich=agreed)
    worker = runtime.running.worker
    jobs = _linked(worker, args) if args.wait and runtime.settings.worker else worker.flush(0)
    return done.model_copy(update={"failed_jobs": jobs.failed, "waiting_jobs": jobs.waiting})


def is_backup(source: str) -> bool:
    from graphmem.ingest import backup

    path = Path(source).expanduser()
    return os.path.isfile(path) and backup.is_backup(path)  # noqa: PTH113 (Path.is_file raises for a long name)


def _checked(source: object) -> str:
    given = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(given, str) or not given.strip() or "\0" in given:
        raise InvalidInput("The source must be the path of a file or a folder, or a neo4j:// or bolt:// URI.")
    if is_backup(given):
        raise InvalidInput(
            f"{given} is graphmem's own export, whose memories go back to the spaces that they came from, whatever "
            "this handle's scope. Load it with mem.admin.restore(path), or `graphmem import` with no scope."
        )
    return given


def _linked(worker: Worker, args: ImportArgs) -> Flushed:
    """Wait for as long as jobs get done. `flush` returns early when all that are left are put off beyond its time."""
    done, patience = 0, _REPORT_SECONDS
    while True:
        deadline = time.monotonic() + patience
        jobs = worker.flush(patience)
        done += jobs.done
        args.report("linking", done, done + jobs.waiting)
        is_stuck = time.monotonic() < deadline
        if not jobs.waiting or (is_stuck and patience == _LONGEST_PAUSE_SECONDS):
            return jobs
        patience = _LONGEST_PAUSE_SECONDS if is_stuck else _REPORT_SECONDS
