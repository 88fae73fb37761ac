"""What becomes of learned memories when a source is erased or updated, and which changes by hand they refuse."""

from collections.abc import Collection
from datetime import UTC, datetime

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, ReadOnly
from graphmem.evolve import derived, indexing
from graphmem.evolve.learning import answers, evidence, personality, profile, reflection, waiting
from graphmem.evolve.portraits import PERSONALITY, PROFILE
from graphmem.model import schemas
from graphmem.model.records import Memory, common_llm
from graphmem.model.rules import REFLECTION
from graphmem.model.scope import Space
from graphmem.model.threads import INSTRUCTING_ROLES
from graphmem.store import learning, lineage, memories
from graphmem.store.spaces import Change

_FROM_THE_LEDGER = ("text", "data", "metadata", "kind")


def erased(backend: Backend, change: Change, gone: Memory, left: list[str]) -> None:
    lost = set(gone.sources) - set(left)
    if gone.made_by == PROFILE.made_by:
        PROFILE.rebuild(backend, change, gone, profile.without(change, gone, lost))
    elif gone.made_by == PERSONALITY.made_by:
        PERSONALITY.rebuild(backend, change, gone, personality.without(gone, lost))
    elif gone.status != "current" or not (needs := gone.metadata.get("learned_with")):
        return
    elif gone.made_by == REFLECTION:
        if len(left) > 1:
            change.enqueue(reflection.REDRAW_JOB, left, needs=needs, rule=gone.kind)
    elif left and "liked_answer" not in gone.metadata:
        _rebuild_item(backend, change, gone, left, needs)


def _rebuild_item(backend: Backend, change: Change, gone: Memory, left: list[str], needs: str) -> None:
    """A retelling is asked for again. An item in the messages' own words stays if the rest hold them all."""
    if (rule := waiting.setup_of(change, change.space).rule(_rule_of(gone))) is None:
        return
    rest = list(memories.load(change, left).values())
    if rule.grounded and gone.updated_at is None:
        if evidence.still_stands(gone.data, schemas.choices(rule.json_schema), rule.roles, rest):
            kept = gone.model_copy(update={"sources": left})
            derived.store(change, kept, indexing.prepare(backend, kept))
    elif rule.most == 1:
        change.enqueue(waiting.RULE_JOB, left, needs=needs, rule=rule.name, again=True)


def updated(backend: Backend, change: Change, made: Memory, source: Memory) -> None:
    before = memories.versions(change, [source.id])[-1:]
    if source.id not in made.sources or [version.text for version in before] == [source.text]:
        return
    if made.made_by == PERSONALITY.made_by:
        PERSONALITY.rewrite(backend, change, made, personality.without(made, {source.id}))
        if source.role in INSTRUCTING_ROLES:
            personality.await_prompt(backend, change, source, _about(made))
    elif made.made_by == PROFILE.made_by:
        PROFILE.rewrite(backend, change, made, profile.without(change, made, {source.id}))
        _read_again(backend, change, made, [source.id])
    elif "learned_with" not in made.metadata:
        _copy_again(backend, change, made)
    elif made.status == "current" and made.updated_at is None:
        lineage.set_archived(change, [made.id], change.now)
        lineage.refresh_status(change, [made.id])
        if made.made_by == REFLECTION:
            learning.mark(change, [source.id], REFLECTION, read=False)
        else:
            _read_again(backend, change, made, made.sources)


def _read_again(backend: Backend, change: Change, made: Memory, ids: list[str]) -> None:
    if backend.llm:
        about = _about(made) if made.scope.group else None
        change.enqueue(waiting.RULE_JOB, ids, needs=backend.llm.name, rule=_rule_of(made), about=about, again=True)


def _copy_again(backend: Backend, change: Change, qa: Memory) -> None:
    """Unless a person has reviewed or reworded it."""
    is_reviewed = "review" in qa.metadata and not answers.is_unreviewed(qa)
    if is_reviewed or not answers.is_as_worded(qa):
        return
    sources = list(memories.load(change, qa.sources).values())
    new = qa.model_copy(update=answers.as_said(*sources) | {"llm": common_llm(sources)})
    if answers.is_unreviewed(qa):
        memories.rewrite(change, qa, new)
    else:
        derived.revise(change, qa, new, indexing.prepare(backend, new))


def _rule_of(memory: Memory) -> str:
    return (memory.made_by or "").partition(":")[2]


def _about(portrait: Memory) -> str:
    space = portrait.scope
    if space.group:
        return (portrait.external_id or "").rpartition(":")[2]
    return Space(namespace=space.namespace, agent=space.agent).key


def require_editable(memory: Memory, fields: Collection[str]) -> None:
    """Refuse what the next run would undo, and what would get round a review or the owner of a shared memory."""
    if memory.made_by in (PROFILE.made_by, PERSONALITY.made_by) and set(fields) & set(_FROM_THE_LEDGER):
        raise InvalidInput(f"A {memory.kind} is worked out from its sources. Change it with {memory.kind}.set().")
    if answers.is_unreviewed(memory):
        raise InvalidInput(f"Memory {memory.id} waits for a review. Use supervision.approve, correct or reject.")
    if memory.origin and memory.expires and memory.expires <= datetime.now(UTC):
        raise ReadOnly(f"Memory {memory.id} is archived by {memory.origin}, which shared it and alone can restore it.")
