"""The commands that look after the server and the store."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Annotated

from typer import Option

from graphmem.errors import InvalidInput
from graphmem.interfaces.cli import output
from graphmem.interfaces.cli.options import Common, given
from graphmem.local import server
from graphmem.model.records import Job, Stats

_JOBS_SHOWN = 10


def start(common: Common) -> None:
    """Start the private Neo4j, fetching it the first time. Any other command does so too when it needs to."""
    common.open_without_model().close()
    status(common)


def status(common: Common) -> None:
    """Show the server, the size of the store, and jobs that wait or have failed."""
    settings = common.settings
    private = None if settings.neo4j_uri else server.running(settings)
    if not (settings.neo4j_uri or private):
        state = "being scrubbed." if server.being_scrubbed(settings) else "stopped. `graphmem start` starts it."
        lines = [f"The private server of {settings.home} is {state}"]
        output.show(common.as_json, {"running": False, "home": settings.home}, lines)
        return
    with common.open_without_model() as mem:
        stats, jobs, uri = mem.admin.stats(), mem.admin.jobs(limit=_JOBS_SHOWN), mem.admin.connection.uri
    where = {"running": True, "uri": uri} | ({"home": settings.home, "pid": private.pid} if private else {})
    heading = f"Neo4j is running at {uri}" + (
        f" (process {private.pid}), with its data in {settings.home}" if private else ""
    )
    output.show(common.as_json, where | dict(stats) | {"jobs": jobs}, [heading, *_status_lines(stats, jobs)])


def _status_lines(stats: Stats, jobs: list[Job]) -> Iterator[str]:
    yield f"{output.counted(stats.memories)} in {output.counted(stats.spaces, 'space', 'spaces')}"
    yield f"Embedder: {stats.embedder or 'none'}"
    yield f"Jobs: {stats.waiting_jobs:,} waiting, {stats.failed_jobs:,} failed" + (
        f", {stats.partial_jobs:,} partial" if stats.partial_jobs else ""
    )
    for job in jobs:
        state = f"waits for {job.waits_for}" if job.waits_for else job.state
        yield output.brief(f"- {job.kind} of {output.counted(len(job.memories))}: {state}. {job.error or ''}")
    if stats.failed_jobs:
        yield "Once the cause is mended, run `graphmem worker --retry --drain`."
    for used in stats.llm:
        calls = output.counted(used.calls, "call", "calls")
        yield f"LLM, {used.kind}: {calls}, {used.prompt_tokens:,} tokens in, {used.completion_tokens:,} out"


def stop(common: Common) -> None:
    """Stop the private Neo4j. Nothing is lost."""
    if common.settings.neo4j_uri:
        raise InvalidInput("neo4j_uri names your own server, which graphmem neither starts nor stops.")
    stopped = server.stop(common.settings)
    output.show(common.as_json, {"stopped": stopped}, ["Stopped." if stopped else "It was not running."])


def worker(
    common: Common,
    drain: Annotated[bool, Option("--drain", help="Exit once no job is due.")] = False,
    retry: Annotated[bool, Option("--retry", help="First give failed jobs a new budget of attempts.")] = False,
) -> None:
    """Run background jobs for every client of this store."""
    with common.open(worker=not drain) as mem:
        if retry:
            mem.admin.retry()
        if drain:
            with output.progress("Working"):
                done = mem.admin.work()
            output.show(common.as_json, {"jobs": done}, [f"Ran {output.counted(done, 'job', 'jobs')}."])
            return
        print("Running jobs. Press Ctrl+C to stop.", file=sys.stderr)
        with contextlib.suppress(KeyboardInterrupt):
            while not threading.Event().wait(1):  # in short waits, which Windows can interrupt
                pass


def reembed(
    common: Common,
    model: Annotated[str | None, Option(help="The new embedding_model; the configured one unless given.")] = None,
) -> None:
    """Change the store's embedder. If it is interrupted, run it again to go on."""
    with common.open(lazy=True, **given(embedding_model=model)) as mem, output.progress("Embedding") as advance:
        count = mem.admin.reembed(progress=advance)
    lines = [f"Embedded {output.counted(count, 'passage', 'passages')}."]
    if model and model != common.settings.embedding_model:
        lines.append(f"From now on, set embedding_model (GRAPHMEM_EMBEDDING_MODEL) to {model}.")
    output.show(common.as_json, {"passages": count}, lines)


def scrub(common: Common) -> None:
    """Rewrite the private Neo4j's files, so that nothing that was deleted is left in them. Clients wait meanwhile."""
    with common.open(embedding_model="none", worker=False, lazy=True) as mem, output.progress("Scrubbing") as advance:
        kept = mem.admin.scrub(progress=advance)
    nodes = output.counted(kept.nodes, "node", "nodes")
    relationships = output.counted(kept.relationships, "relationship", "relationships")
    lines = [f"Scrubbed, keeping {nodes} and {relationships}. Earlier exports and backups still hold what they held."]
    output.show(common.as_json, kept, lines)


COMMANDS: list[Callable[..., None]] = [start, status, stop, worker, reembed, scrub]
