"""A thread's rolling summary. None is made until one is asked for, so appending pays nothing for it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.evolve import indexing
from graphmem.evolve.digest import Digest
from graphmem.language.messages import answers, exchanges
from graphmem.model.records import Memory, common_llm
from graphmem.model.scope import Space
from graphmem.model.threads import SummaryPolicy
from graphmem.store import memories, summaries, transcripts
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change, new_id

# A longer backlog is sampled, so that no fold costs more than this.
_READ_WHOLE = 200
_STRETCHES, _STRETCH_LENGTH = 8, 25
_NOTHING = "Nothing of note was said."


class Backlog(NamedTuple):
    """A thread's summary, and the messages after it."""

    space: Space
    thread: str
    standing: summaries.Standing
    policy: SummaryPolicy
    due: Sequence[Memory]  # to be folded in
    rest: Sequence[Memory]

    @property
    def digest(self) -> Digest:
        return Digest.of(self.standing.usable)


def backlog(backend: Backend, space: Space, thread: str) -> Backlog:
    standing = summaries.standing(backend.db, space, thread)
    policy = standing.policy or SummaryPolicy()
    reach = summaries.reach(standing.summary if standing.set_aside else standing.usable)
    most = policy.max_messages + _READ_WHOLE
    messages = transcripts.latest(backend.db, space, thread, most, after=reach)
    cut = 0 if standing.set_aside else cut_of(messages, policy)
    older = []
    if cut and len(messages) == most:
        older = transcripts.sample(
            backend.db, space, thread, reach, messages[0].recorded_at, _STRETCHES, _STRETCH_LENGTH
        )
    return Backlog(space, thread, standing, policy, [*older, *messages[:cut]], messages[cut:])


def cut_of(messages: Sequence[Memory], policy: SummaryPolicy) -> int:
    """How many of these unsummarised messages are due. A recent call whose result may yet come is not."""
    if len(messages) <= policy.max_messages:
        return 0
    recent = len(messages) - policy.max_messages
    waiting = [place for place, results in answers(messages).items() if None in results.values() and place >= recent]
    latest_cut, cut = min([len(messages) - policy.keep, *waiting]), 0
    for exchange in exchanges(messages):
        if cut + len(exchange) > latest_cut:
            break
        cut += len(exchange)
    return cut


def brought_up_to_date(backend: Backend, space: Space, thread: str) -> Memory | None:
    """Waits for the LLM, if there is one."""
    while (behind := backlog(backend, space, thread)).due:
        if summary := backend.change(space, _folding(backend, behind, with_llm=True), repeatable=True):
            return summary
    return behind.standing.usable


def without_waiting(backend: Backend, space: Space, thread: str, *, may_write: bool) -> tuple[Digest, Sequence[Memory]]:
    """The digest, and the messages that it lacks. A fold that needs the LLM is left to a job."""
    behind = backlog(backend, space, thread)
    if behind.due and may_write:
        ordered, size = behind.standing.ordered_at_size, behind.standing.size
        if not behind.digest.readable(backend, behind.due):
            if summary := backend.change(space, _folding(backend, behind, with_llm=False), repeatable=True):
                return Digest.of(summary), behind.rest
        # Asking again after a while gets past a job that failed for good.
        elif ordered is None or abs(size - ordered) > behind.policy.max_messages:
            backend.change(space, lambda change: _order(backend, change, thread))
    return behind.digest, [*behind.due, *behind.rest]


def _order(backend: Backend, change: Change, thread: str) -> None:
    if last := transcripts.latest(change, change.space, thread, 1):
        if backend.llm:
            change.enqueue("summarise", [last[0].id], needs=backend.llm.name)
            summaries.note_order(change, thread, summaries.standing(change, change.space, thread).size)
        else:
            change.enqueue("extract_summary", [last[0].id])


def rebuild(backend: Backend, change: Change, erased: Memory, *_: object) -> None:
    """A client with no LLM leaves a summary that one wrote to whoever asks for it next."""
    if backend.llm or not Digest.of(erased).points:
        _order(backend, change, summaries.thread_of(erased))


def job(backend: Backend, claim: Claim, *, with_llm: bool) -> Callable[[Change], None]:
    threads = {message.thread for message in memories.load(backend.db, claim.memories).values() if message.thread}
    backlogs = [backlog(backend, claim.space, thread) for thread in threads]
    folds = {behind.thread: _folding(backend, behind, with_llm) for behind in backlogs if behind.due}

    def apply(change: Change) -> None:
        for thread in threads:
            summaries.note_order(change, thread, None)
            if thread in folds and not folds[thread](change):
                _order(backend, change, thread)

    return apply


def _folding(backend: Backend, behind: Backlog, with_llm: bool) -> Callable[[Change], Memory | None]:
    """Does the slow part now. What it returns stores the summary, unless what it was made from has changed."""
    old, digest = behind.standing.summary, behind.digest
    digest = digest.rewritten(backend, behind.due, behind.policy.prompt) if with_llm else digest.extended(behind.due)
    draft = _drafted(behind, digest)
    prepared = indexing.prepare(backend, draft)

    def store(change: Change) -> Memory | None:
        current = summaries.standing(change, behind.space, behind.thread)
        due = memories.load(change, (message.id for message in behind.due))
        now = [current.summary, current.usable, *(due.get(message.id) for message in behind.due)]
        if list(map(_version, now)) != list(map(_version, [old, behind.standing.usable, *behind.due])):
            return None
        times = {"recorded_at": old.recorded_at, "updated_at": change.tick()} if old else {"recorded_at": change.tick()}
        summaries.put(change, old, draft.model_copy(update=times), prepared)
        if old and not current.usable:  # Its versions may reach further than it does now, and so escape an erasure.
            memories.drop_versions(change, old.id)
        return memories.load(change, [draft.id])[draft.id]

    return store


def _version(memory: Memory | None) -> object:
    return memory and (memory.id, memory.updated_at, memory.status)


def _drafted(behind: Backlog, digest: Digest) -> Memory:
    old, last = behind.standing.summary, behind.due[-1]
    sources = [*behind.due, *filter(None, [behind.standing.usable])]
    through = last.recorded_at.astimezone(UTC).isoformat()
    return Memory(
        id=old.id if old else new_id(),
        kind="summary",
        text=str(digest) or _NOTHING,
        data={"thread": behind.thread, "last_message": last.id, "through": through, **digest.as_data()},
        external_id=summaries.external_id(behind.thread),
        made_by=summaries.MADE_BY,
        scope=behind.space,
        at=last.at,
        recorded_at=datetime.now(UTC),
        protected=True,
        llm=common_llm(sources),
        withheld=any(source.withheld for source in sources),
    )
