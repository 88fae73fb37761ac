"""Add an export to the store. Each step may be done again, so a restore can be stopped and rerun."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, TypeVar

from graphmem.backend import Backend
from graphmem.evolve.indexing import embedder_need
from graphmem.evolve.reembed import Progress
from graphmem.ingest.backup import records
from graphmem.ingest.backup.lines import Reader
from graphmem.ingest.backup.mend import mend
from graphmem.ingest.backup.nodes import NodeLoader
from graphmem.ingest.backup.reading import Item, Items, Opening
from graphmem.ingest.backup.survey import Findings, survey, would_call_llm
from graphmem.ingest.opening import open_file
from graphmem.model.backup import Restored
from graphmem.model.scope import Space
from graphmem.store.backup import loading
from graphmem.store.backup.layout import Node, Pending, Relationship
from graphmem.store.spaces import Change

T = TypeVar("T")

HELD = "It came from an export and would call the LLM, so it waits for a retry."

_BATCH = 2000
_REPORT_EVERY = 200


def restore(backend: Backend, path: Path, dry_run: bool, progress: Progress | None) -> Restored:
    with open_file(path) as file:
        reader = Reader(file, path.name)
        readings = 1 if dry_run else 2
        findings = survey(backend, reader, _reported(reader, progress, 0, readings))
        if dry_run:
            return findings.outcome
        counts = _load(backend, findings, _reported(reader, progress, 1, readings))
    return Restored(spaces=findings.outcome.spaces, skipped=len(findings.barred), **counts)


def _reported(reader: Reader, progress: Progress | None, reading: int, readings: int) -> Iterator[Item]:
    """Progress is in bytes, over all the readings of the file."""
    for count, item in enumerate(Items(reader)):
        if progress and (count % _REPORT_EVERY == 0 or isinstance(item, bytes | records.End)):
            progress(reading * reader.size + reader.position, readings * reader.size)
        yield item


def _load(backend: Backend, findings: Findings, items: Iterable[Any]) -> Counter[str]:
    counts: Counter[str] = Counter()
    space = Space()
    for sort, group in groupby(items, lambda item: Node if isinstance(item, bytes) else type(item)):
        if sort is Opening:
            space, properties = next(group)
            backend.change(space, partial(loading.describe_space, properties=properties), repeatable=True)
        elif sort is Node:
            NodeLoader(backend, space, findings, counts).load(group)
        elif sort is Relationship:
            for batch in _batches(group):
                backend.change(space, partial(loading.add_relationships, relationships=batch), repeatable=True)
        elif sort is Pending:
            for batch in _batches(group):
                counts["held_jobs"] += _add_jobs(backend, space, batch)
        elif sort is records.SpaceEnd:
            since = findings.began_at if space.key in findings.barred.values() else None
            counts["memories"] -= mend(backend, space, findings.began_at, next(group).unsettled_since or since)
    return counts


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(items, _BATCH)):
        yield batch


def _add_jobs(backend: Backend, space: Space, jobs: list[Pending]) -> int:
    """Returns how many are held."""

    def add(change: Change) -> list[dict[str, Any]]:
        wanted = {job.properties["id"]: job for job in jobs if change.embedder or job.properties["kind"] != "embed"}
        return loading.add_jobs(change, [_resumed(change, job) for job in wanted.values()])

    added = backend.change(space, add, repeatable=True)
    backend.on_jobs([space.key for job in added if job["client"] is not None])
    return sum(job["error"] is not None for job in added)


def _resumed(change: Change, job: Pending) -> Pending:
    state: dict[str, Any] = {}
    if change.embedder and job.properties["kind"] == "embed":
        state["needs"] = embedder_need(change.embedder)
    if would_call_llm(job):
        state |= {"due": None, "error": HELD}
    elif job.properties["due"] is None:
        state |= {"due": datetime.now(UTC), "client": change.client}
    return job._replace(properties=job.properties | state)
