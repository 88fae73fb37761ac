"""Run a rule over messages: as a job, or on demand. One reading costs one call."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import takewhile

from graphmem.backend import Backend
from graphmem.evolve import asking, derived
from graphmem.evolve.learning import answers, items, profile, waiting
from graphmem.evolve.learning.evidence import Said
from graphmem.evolve.learning.reading import NOTHING, Proposal, Reading, Stale
from graphmem.model.records import Memory
from graphmem.model.rules import EPISODE, MOST_MESSAGES, PROFILE, QA, Learned, Rule, RunArgs
from graphmem.model.scope import Space
from graphmem.model.threads import INSTRUCTING_ROLES
from graphmem.store import jobs, learning, memories
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change

_BACKGROUND = 2


def rule_job(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    purpose = learning.purpose(backend.db, claim.ids[0])
    rule, again = waiting.setup_of(backend.db, claim.space).rule(purpose.get("rule", "")), "again" in purpose
    if rule is None or not rule.enabled or rule.copies:
        return lambda _: None
    messages = sorted(memories.load(backend.db, claim.memories).values(), key=lambda memory: memory.recorded_at)
    if rule.trigger == "liked":
        reading = _of_a_like(backend, rule, claim.space, messages)
    else:
        reading = _reading(backend, rule, claim.space, messages, purpose.get("about"), again, gathering=not again)
    proposal = _propose(backend, reading)
    # A task that has not ended yet is read again with what follows.
    may_wait = rule.most == 1 and not reading.liked and len(reading.new) < MOST_MESSAGES

    def apply(change: Change) -> None:
        made = _commit(change, reading, proposal, again, may_wait)
        if proposal.malformed:
            counts = f"Of the model's items, {proposal.malformed} had the wrong shape. Memories written: {len(made)}."
            ids, needs = [said.memory.id for said in reading.new], backend.require_llm(rule.name).name
            jobs.leave_partial(change, waiting.RULE_JOB, ids, needs, counts, **purpose | {"again": True})

    return apply


def on_demand(backend: Backend, rules: Mapping[Space, Rule], asked: RunArgs) -> Learned:
    batches = ((space, *batch) for space, rule in rules.items() for batch in _batches(backend, rule, space, asked))
    made: dict[str, Memory] = {}
    rejected = calls = 0
    for space, about, ids in batches:
        if calls == asked.calls:
            return Learned(memories=list(made.values()), rejected=rejected, more=True)
        messages = list(memories.load(backend.db, ids).values())
        reading = _reading(backend, rules[space], space, messages, about, asked.again, gathering=False)
        proposal = _propose(backend, reading)
        work = partial(_commit, reading=reading, proposal=proposal, again=asked.again, may_wait=False)
        made |= {memory.id: memory for memory in backend.change(space, work)}
        rejected += proposal.unsupported + proposal.malformed
        calls += proposal is not NOTHING
    return Learned(memories=list(made.values()), rejected=rejected, more=False)


def _batches(backend: Backend, rule: Rule, space: Space, asked: RunArgs) -> Iterator[tuple[str | None, list[str]]]:
    endpoint = backend.require_llm(f"The rule {rule.name}").endpoint
    runs: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for row in learning.to_read(backend.db, space, None if asked.again else rule.made_by, endpoint, asked.thread):
        if waiting.applies(rule, space, row["user"]):
            runs[row["thread"], waiting.about(rule, space, row["user"])].append(row["id"])
    for (_, about), ids in runs.items():
        for start in range(0, len(ids), MOST_MESSAGES):
            yield about, ids[start : start + MOST_MESSAGES]


def is_conversation(backend: Backend, memory: Memory) -> bool:
    """Whether a rule may read it. No rule is ever shown a system prompt."""
    return asking.may_read(backend, memory) and memory.status != "archived" and memory.role not in INSTRUCTING_ROLES


def _reading(
    backend: Backend,
    rule: Rule,
    space: Space,
    messages: Sequence[Memory],
    about: str | None,
    again: bool,
    *,
    gathering: bool,
) -> Reading:
    """A rule that makes one memory of a whole passage gathers what it has left unread. Others get some background."""
    is_whole = rule.most == 1 and rule.name != PROFILE
    wanted = (MOST_MESSAGES if gathering else 0) if is_whole else _BACKGROUND
    earlier = learning.before(backend.db, messages[0].id, wanted) if messages and wanted else []
    earlier = [memory for memory in earlier if is_conversation(backend, memory)]
    unread = learning.unread(backend.db, [memory.id for memory in (*earlier, *messages)], rule.made_by)
    new = [memory for memory in messages if is_conversation(backend, memory) and (again or memory.id in unread)]
    if is_whole:
        gathered = list(takewhile(lambda memory: memory.id in unread, reversed(earlier)))[::-1]
        new, earlier = [*gathered, *new][-MOST_MESSAGES:] if new else [], []
    return Reading(rule, space, list(map(Said, new)), list(map(Said, earlier)), about)


def _of_a_like(backend: Backend, rule: Rule, space: Space, messages: Sequence[Memory]) -> Reading:
    """The job is for a question and its answer. It may have lost either, or the like, by now."""
    pair = [memory for memory in messages if is_conversation(backend, memory)]
    if len(pair) < 2 or not learning.is_liked(backend.db, pair[-1].id):
        return Reading(rule, space, [])
    return Reading(rule, space, list(map(Said, pair)), liked=pair[-1].id)


def _propose(backend: Backend, reading: Reading) -> Proposal:
    roles, ids = {said.role for said in reading.citable}, [said.memory.id for said in reading.new]
    if not roles or (reading.rule.name == EPISODE and roles == {"user"} != set(reading.rule.roles)):
        return NOTHING
    if reading.rule.name == QA and answers.are_for_review(backend.db, reading.space, ids):
        return NOTHING
    propose = profile.propose if reading.rule.name == PROFILE else items.propose
    return propose(backend, reading)


def _commit(change: Change, reading: Reading, proposal: Proposal, again: bool, may_wait: bool) -> list[Memory]:
    ids, mark = [said.memory.id for said in reading.new], reading.rule.made_by
    if reading.liked:
        ids = [reading.liked]
        if not learning.is_liked(change, reading.liked) or not (again or learning.unread(change, ids, mark)):
            return []
    if not derived.unchanged(change, (said.memory for said in reading.shown)):
        raise Stale
    if not again and len(learning.unread(change, ids, mark)) < len(ids):
        raise Stale
    made = proposal.store(change)
    if made or not may_wait:
        learning.mark(change, ids, mark)
    return made
