"""Questions and their answers, kept as they were said: because of a like, or for a person to review."""

from collections.abc import Sequence
from typing import Any

from graphmem.evolve import derived
from graphmem.evolve.asking import clipped
from graphmem.language.support import without_recalled
from graphmem.model.records import Memory
from graphmem.model.rules import QA
from graphmem.model.scope import Scope, Space
from graphmem.store import config, derivations, learning, lineage, memories
from graphmem.store.database import Reader
from graphmem.store.spaces import Change

MADE_BY = f"rule:{QA}"
SUPERVISION = "supervision"  # a topic of the configuration, and its one name
PENDING = "pending"
_QUESTION_CHARACTERS, _ANSWER_CHARACTERS = 4_000, 20_000


def is_answer(memory: Memory) -> bool:
    """Whether an assistant said it to a person, and not to a tool."""
    calls = isinstance(memory.data, dict) and memory.data.keys() & {"tool_calls", "function_call"}
    return memory.role == "assistant" and memory.kind == "message" and not calls


def is_unreviewed(memory: Memory) -> bool:
    return memory.made_by == MADE_BY and memory.metadata.get("review") == PENDING


def worded(question: str, answer: str) -> dict[str, Any]:
    return {"text": f"Question: {question}\nAnswer: {answer}", "data": {"question": question, "answer": answer}}


def is_as_worded(qa: Memory) -> bool:
    """False once a person has updated its text or its data."""
    has_both = isinstance(qa.data, dict) and qa.data.keys() == {"question", "answer"}
    return has_both and qa.text == worded(**qa.data)["text"]


def as_said(question: Memory, answer: Memory) -> dict[str, Any]:
    asked = clipped(without_recalled(question.text), _QUESTION_CHARACTERS)
    return worded(asked, clipped(without_recalled(answer.text), _ANSWER_CHARACTERS))


def draft(question: Memory, answer: Memory, **metadata: str) -> Memory:
    return derived.draft(
        [question, answer],
        MADE_BY,
        kind=QA,
        metadata={"thread": answer.thread} | metadata,
        withheld=question.withheld or answer.withheld,
        **as_said(question, answer),
    )


def is_supervised(reader: Reader, scope: Scope) -> bool:
    """In a group, it is enough that the writer is."""
    spaces = dict.fromkeys([scope.home, Space(namespace=scope.namespace, user=scope.user, agent=scope.agent)])
    return any(config.applying(reader, space, SUPERVISION).get(SUPERVISION) for space in spaces)


def are_for_review(reader: Reader, space: Space, ids: Sequence[str]) -> bool:
    """Whether only a reviewer may make a Q&A of these messages: the space is supervised, or they have been held."""
    return is_supervised(reader, Scope(**space.model_dump())) or any(
        qa.made_by == MADE_BY and "review" in qa.metadata for qa in derivations.made_from(reader, ids)
    )


def hold_for_review(change: Change, scope: Scope, new: Sequence[Memory]) -> None:
    answers = [memory for memory in new if memory.thread and is_answer(memory)]
    if answers and change.may_be_supervised and is_supervised(change.reader, scope):
        questions = learning.questions(change, [answer.id for answer in answers])
        store_unreviewed(change, [(questions[answer.id], answer) for answer in answers if answer.id in questions])


def store_unreviewed(change: Change, pairs: Sequence[tuple[Memory, Memory]]) -> None:
    """Archived and with no passages, so that no search, walk or job can come upon them."""
    held = [draft(*pair, review=PENDING).model_copy(update={"recorded_at": change.tick()}) for pair in pairs]
    memories.create(change, held)
    for memory in held:
        derivations.draw(change, memory)
    lineage.set_archived(change, [memory.id for memory in held], held[0].recorded_at if held else None)
    lineage.refresh_status(change, (memory.id for memory in held))
    learning.mark(change, [answer.id for _, answer in pairs], MADE_BY)
