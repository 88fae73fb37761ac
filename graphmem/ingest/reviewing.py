"""What a person says of an answer: a like, or a review."""

from collections.abc import Callable
from typing import Any

from graphmem.backend import Backend
from graphmem.errors import InvalidInput
from graphmem.evolve import asking, derived, indexing
from graphmem.evolve.learning import answers, waiting
from graphmem.evolve.learning.reading import Stale
from graphmem.ingest import drafting, threads, update
from graphmem.ingest.delete import erase
from graphmem.model.records import Memory, MemoryOrId
from graphmem.model.relations import BY_USER
from graphmem.model.rules import QA, Correction, Rule
from graphmem.model.scope import Scope
from graphmem.store import derivations, learning, lineage, memories, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change


def on_feedback(backend: Backend, scope: Scope, answer: Memory, liked: bool | None) -> Callable[[Change], None]:
    """The work that runs the rules of a like, or takes back what they made."""
    if not answer.thread or not answers.is_answer(answer):
        return lambda _: None
    rules = waiting.setup_of(backend.db, answer.scope).triggered_by("liked")
    if not liked:
        return lambda change: _take_back(backend, change, answer, rules)
    if (question := learning.questions(backend.db, [answer.id]).get(answer.id)) is None:
        return lambda _: None
    # The handle may be the user's own, and the answer an agent's.
    writer = scope if scope.group else Scope(**answer.scope.model_dump())
    is_supervised = answers.is_supervised(backend.db, writer)
    qa = answers.draft(question, answer, liked_answer=answer.id)
    prepared = indexing.prepare(backend, qa) if not is_supervised and any(rule.copies for rule in rules) else []

    def work(change: Change) -> None:
        if not derived.unchanged(change, [question, answer]):
            raise Stale
        for rule in (rule for rule in rules if learning.unread(change, [answer.id], rule.made_by)):
            if rule.name == QA and is_supervised:
                answers.store_unreviewed(change, [(question, answer)])
            elif rule.copies:
                derived.store(change, qa, prepared)
                learning.mark(change, [answer.id], rule.made_by)
            elif backend.llm and asking.may_read(backend, answer):
                change.enqueue(waiting.RULE_JOB, [question.id, answer.id], needs=backend.llm.name, rule=rule.name)

    return work


def _take_back(backend: Backend, change: Change, answer: Memory, rules: list[Rule]) -> None:
    """What a reviewer holds, or has approved or rejected, does not hang on a like."""
    made = [m for m in derivations.made_from(change, [answer.id]) if m.metadata.get("liked_answer") == answer.id]
    if made:
        erase(backend, change, [memory.id for memory in made])
    for maker in {memory.made_by or "" for memory in made} | {rule.made_by for rule in rules if rule.name != QA}:
        learning.mark(change, [answer.id], maker, read=False)


def qa_of(backend: Backend, scope: Scope, given: MemoryOrId) -> Memory:
    qa = memories.owned(backend.db, scope, given)
    if qa.made_by != answers.MADE_BY or not answers.is_as_worded(qa):
        raise InvalidInput(f"Memory {qa.id} is not a question with its answer. See supervision.pending().")
    return qa


def approve(backend: Backend, scope: Scope, given: MemoryOrId, correction: Correction) -> Memory:
    old = qa_of(backend, scope, given)
    masked: list[str] = []
    changes = drafting.guarded(correction.model_dump(exclude_none=True), backend.settings, masked)
    fields: dict[str, Any] = answers.worded(**old.data | changes) | {"masked": masked}
    review = "corrected" if changes or old.metadata.get("review") == "corrected" else "approved"
    fields["metadata"] = {k: v for k, v in old.metadata.items() if k != "liked_answer"} | {"review": review}
    new = drafting.edited(old, fields)
    (embedded,) = indexing.embed(backend, [new])

    def work(change: Change) -> Memory:
        if (before := update.locked(change, old.id)).text != old.text:
            raise Stale
        update.apply(backend, change, old.id, fields, {update.wording(new): embedded})
        if answers.is_unreviewed(before):
            lineage.set_archived(change, [old.id], None)
            if new.text == old.text:
                indexing.index(change, [indexing.passages_of(new, embedded)])
        answer = old.sources[-1]
        if new.data["answer"] != old.data["answer"]:
            edge = Edge(old.id, "SUPERSEDES", answer, BY_USER, reason="a reviewer corrected it", since=change.now)
            relations.connect(change, [edge])
            threads.summarise_afresh(backend, change, answer)
        lineage.refresh_status(change, [old.id, answer])
        return update.locked(change, old.id)

    return backend.change(old.scope, work)
