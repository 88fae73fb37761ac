"""What is written to a thread beside its messages, and its erasure."""

import json
from functools import partial

from graphmem.backend import Backend
from graphmem.errors import Conflict
from graphmem.evolve import summary
from graphmem.ingest import drafting
from graphmem.ingest.delete import delete_all, erase
from graphmem.model.filters import Filters
from graphmem.model.records import Deleted, Memory
from graphmem.model.scope import Scope
from graphmem.model.threads import Checkpoint, SummaryPolicy
from graphmem.store import spaces, summaries, threads, transcripts
from graphmem.store.spaces import Change


def _writer(scope: Scope) -> str | None:
    """So that erasing a member of a group can find what they set there."""
    if not scope.group or not (scope.user or scope.agent):
        return None
    return f"user {scope.user}" if scope.user else f"agent {scope.agent}"


def _set(backend: Backend, scope: Scope, thread: str, name: str, text: str) -> None:
    scope.require_writable()
    properties = {name: text, f"{name}_by": _writer(scope)}
    backend.change(scope.home, partial(threads.put, thread=thread, properties=properties), repeatable=True)


def rename(backend: Backend, scope: Scope, thread: str, title: str | None) -> None:
    _set(backend, scope, thread, "title", drafting.guarded(title, backend.settings, []) or thread)


def set_policy(backend: Backend, scope: Scope, thread: str, policy: SummaryPolicy) -> None:
    if policy.prompt:
        backend.require_llm("A summary with a prompt")
    _set(backend, scope, thread, "policy", json.dumps(drafting.guarded(policy.model_dump(), backend.settings, [])))


def checkpoint(backend: Backend, scope: Scope, thread: str, asked: Checkpoint) -> int:
    scope.require_writable()
    state = drafting.guarded(asked.state, backend.settings, [])

    def work(change: Change) -> int:
        version, last = threads.head(change, thread)
        if asked.version not in (None, version):
            raise Conflict(
                f"The state of thread {thread!r} is at version {version}, not {asked.version}. "
                "Nothing was saved. Read it again with state()."
            )
        properties = {"state": None if state is None else json.dumps(state, ensure_ascii=False)}
        marks = {"state_version": version + 1, "state_at": change.now, "state_after": last, "state_by": _writer(scope)}
        threads.put(change, thread, properties | marks)
        return version + 1

    return backend.change(scope.home, work)


def delete(backend: Backend, scope: Scope, thread: str) -> Deleted:
    scope.require_writable()
    space = scope.home
    standing = summaries.standing(backend.db, space, thread)
    if standing.summary:
        # First and by itself, or the loss of the first messages would have it rebuilt from the rest.
        delete_all(backend, {space: [standing.summary.id]}, dry_run=False)
    deleted = delete_all(backend, {space: transcripts.all_ids(backend.db, space, thread)}, dry_run=False)
    if threads.named(backend.db, [space], thread):
        backend.change(space, partial(threads.drop, thread=thread), repeatable=True)
    return deleted


def after_clearing(backend: Backend, scope: Scope, filters: Filters) -> None:
    """Clearing everything, or all of a thread, takes titles and states too."""
    if filters.model_fields_set <= {"thread"}:
        for space in spaces.owned(backend.db, scope):
            if threads.listed(backend.db, [space], None, 1):
                backend.change(space, partial(threads.drop, thread=filters.thread), repeatable=True)


def after_update(backend: Backend, change: Change, old: Memory, new: Memory) -> None:
    if old.thread and (old.text, old.at, old.expires) != (new.text, new.at, new.expires):
        summarise_afresh(backend, change, old.id)


def summarise_afresh(backend: Backend, change: Change, message: str) -> None:
    """Erase the summary that this message went into, and have it made again."""
    for outdated in summaries.covering(change, [message]):
        erase(backend, change, [outdated.id])
        summary.rebuild(backend, change, outdated)
