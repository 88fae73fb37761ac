"""Reflection: insights and patterns that cite memories, then verdicts on contradictions. Two calls at most."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel, Field, SkipValidation, ValidationError

from graphmem.backend import Backend
from graphmem.evolve import asking, derived, indexing
from graphmem.evolve.learning import evidence, items, verdicts
from graphmem.evolve.learning.evidence import Said
from graphmem.evolve.learning.reading import Stale
from graphmem.language.names import names
from graphmem.language.support import quotes, substance
from graphmem.model.records import Memory
from graphmem.model.reflections import Reflection
from graphmem.model.rules import REFLECTION
from graphmem.model.scope import Space
from graphmem.store import learning, memories
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change

JOB, REDRAW_JOB = "reflect", "redraw"
_NEW, _OLD = 30, 10
_CHARACTERS = 500
_MOST_OF_EACH = 5
_COMPARED = 200
_SAME_WORDS = 0.7
_OPENING = re.compile(r"(?:^|[.!?:] )\w")

Work = Callable[[Change], Reflection]


class _Insight(BaseModel):
    title: str
    description: str
    sources: list[int] = Field(min_length=1)
    confidence: float = Field(ge=0, le=1)
    reasoning: str


class _Pattern(BaseModel):
    name: str
    description: str
    evidence: list[int] = Field(min_length=2)
    implications: str


class _Findings(BaseModel):
    # Each is checked by itself, so that a bad one can't spoil the rest.
    insights: list[SkipValidation[_Insight]] = Field(json_schema_extra={"maxItems": 3})
    patterns: list[SkipValidation[_Pattern]] = Field(json_schema_extra={"maxItems": 2})


def build_up(change: Change, new: Sequence[Memory], threshold: float | None, needs: str) -> None:
    told = [memory for memory in new if memory.role in (None, "user")]
    change.unreflected += sum(memory.importance for memory in told)
    if told and threshold and change.unreflected >= threshold:
        change.unreflected = 0.0
        change.enqueue(JOB, [told[-1].id], needs=needs)


def reflect_job(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    """The verdicts are a job of their own, so that a failure of one call does not pay for the other again."""
    work = on_what_is_new(backend, claim.space)

    def apply(change: Change) -> None:
        work(change)
        change.enqueue(verdicts.JOB, claim.memories[-1:], needs=backend.require_llm(JOB).name)

    return apply


def redraw_job(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    """One insight or pattern in place of one that has lost a source."""
    kind = learning.purpose(backend.db, claim.ids[0]).get("rule")
    left = [memory for memory in memories.load(backend.db, claim.memories).values() if asking.may_read(backend, memory)]
    work = _reflect(backend, claim.space, left, [], {kind or "insight": 1})

    def apply(change: Change) -> None:
        work(change)

    return apply


def reflect(backend: Backend, space: Space) -> Reflection:
    work = on_what_is_new(backend, space)

    def afresh(change: Change) -> Reflection:
        change.unreflected = 0.0
        return work(change)

    return backend.change(space, afresh) + backend.change(space, verdicts.plan(backend, space))


def on_what_is_new(backend: Backend, space: Space) -> Work:
    endpoint = backend.require_llm(JOB).endpoint
    new = learning.to_reflect_on(backend.db, space, REFLECTION, endpoint, read=False, limit=_NEW)
    old = learning.to_reflect_on(backend.db, space, REFLECTION, endpoint, read=True, limit=_OLD) if new else []
    return _reflect(backend, space, new, old, dict.fromkeys(("insight", "pattern"), _MOST_OF_EACH))


def _reflect(backend: Backend, space: Space, new: list[Memory], old: list[Memory], most: dict[str, int]) -> Work:
    shown = [Said(memory, _CHARACTERS) for memory in sorted([*new, *old], key=lambda memory: memory.order)]
    if not new or len(shown) < 2:
        return lambda _: Reflection()
    listed = [_listed(number, said, said.memory in new) for number, said in enumerate(shown, 1)]
    answer = asking.ask(backend, space, JOB, {"memories": listed}, _Findings, max_tokens=1500)
    drafts: list[Memory] = []
    for kind, proposed in (("insight", answer.insights), ("pattern", answer.patterns)):
        sound = filter(None, (_draft(backend, kind, each, shown, new) for each in proposed))
        drafts += list(sound)[: most.get(kind, 0)]
    prepared = [indexing.passages_of(*pair) for pair in zip(drafts, indexing.embed(backend, drafts), strict=True)]

    def apply(change: Change) -> Reflection:
        if not derived.unchanged(change, [*new, *old]):
            raise Stale
        learning.mark(change, [memory.id for memory in new], REFLECTION)
        known = learning.of_kind(change, space, REFLECTION, _COMPARED) if drafts else []
        made: list[Memory] = []
        for draft, passages in zip(drafts, prepared, strict=True):
            if not any(_repeats(draft, other) for other in (*known, *made)):
                made.append(derived.store(change, draft, passages))
        return Reflection(
            insights=[memory for memory in made if memory.kind == "insight"],
            patterns=[memory for memory in made if memory.kind == "pattern"],
            rejected=len(answer.insights) + len(answer.patterns) - len(made),
        )

    return apply


def _listed(number: int, said: Said, is_new: bool) -> dict[str, Any]:
    memory = said.memory
    entry = {"number": number, "date": f"{memory.at:%Y-%m-%d}", "text": said.text, "new": is_new}
    who = memory.speaker or (memory.scope.group and memory.author)
    return entry | ({"by": who} if who else {})


def _draft(backend: Backend, kind: str, proposed: Any, shown: Sequence[Said], new: Sequence[Memory]) -> Memory | None:
    try:
        data = (_Insight if kind == "insight" else _Pattern).model_validate(proposed).model_dump()
    except ValidationError:
        return None
    heading, citing = ("title", "sources") if kind == "insight" else ("name", "evidence")
    numbers = sorted(set(data[citing]))
    if numbers[0] < 1 or numbers[-1] > len(shown) or len(numbers) < (1 if kind == "insight" else 2):
        return None
    cited = [shown[number - 1] for number in numbers]
    if not any(said.memory in new for said in cited) or not _is_about(data["description"], cited):
        return None
    if not all(_names_only(data.get(part) or "", shown) for part in ("reasoning", "implications")):
        return None
    sources = [*cited, *evidence.lenders(evidence.terms_in(data), cited, shown)]
    return derived.draft(
        [said.memory for said in sources],
        REFLECTION,
        kind=kind,
        title=asking.clipped(" ".join(data[heading].split()), 200) or None,
        text="\n".join(filter(None, [data["description"], data.get("implications")])),
        data=data | {citing: [said.memory.id for said in cited]},
        confidence=data.get("confidence", 1.0),
        importance=max(said.memory.importance for said in cited),
        metadata=items.maker_of(backend),
    )


def _is_about(description: str, cited: Sequence[Said]) -> bool:
    """A conclusion has words of its own, but it must speak of its evidence, and name nobody that this does not."""
    if any(quotes(description, said.text) for said in cited):
        return False
    held: set[str] = set().union(*(said.terms for said in cited))
    return bool(evidence.terms_in(description) & held - _people(cited)) and _names_only(description, cited)


def _people(among: Sequence[Said]) -> set[str]:
    return substance(" ".join(f"{said.memory.speaker or ''} {said.memory.author or ''}" for said in among))


def _names_only(text: str, among: Sequence[Said]) -> bool:
    # A capital that only opens a sentence makes no name.
    named = substance(" ".join(names(_OPENING.sub(lambda found: found[0].lower(), text)).values()))
    return named <= _people(among).union(*(said.terms for said in among))


def _repeats(new: Memory, old: Memory) -> bool:
    ours, theirs = (substance(f"{memory.title or ''} {memory.text}") for memory in (new, old))
    return new.kind == old.kind and len(ours & theirs) >= _SAME_WORDS * len(ours | theirs)
