"""A model's verdict on memories that contradict each other, within the limits on who may retire whom."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field, SkipValidation, ValidationError

from graphmem.backend import Backend
from graphmem.evolve import asking, derived
from graphmem.evolve.learning.reading import Stale
from graphmem.language.statements import says_several_things
from graphmem.language.support import quotes, speaks_to_the_model, substance
from graphmem.language.verdicts import Finding, on_a_models_word
from graphmem.language.voices import statement_of, voice_of
from graphmem.model.records import Memory
from graphmem.model.reflections import Reflection, Verdict
from graphmem.model.relations import BY_MODEL, BY_USER
from graphmem.model.scope import Space
from graphmem.store import learning, lineage, memories, relations
from graphmem.store.jobs import Claim
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

JOB = "verdict"
_CHARACTERS = 600
_MOST_PAIRS = 10
_MOST_RETIRED = 3


class _Ruling(BaseModel):
    number: int
    earlier_quote: str
    later_quote: str
    verdict: Literal["earlier_is_wrong", "later_is_wrong", "both_hold", "unsure"]


class _Rulings(BaseModel):
    verdicts: list[SkipValidation[_Ruling]] = Field(json_schema_extra={"maxItems": _MOST_PAIRS})


class _Pair(NamedTuple):
    earlier: Memory
    later: Memory
    by: str


def verdict_job(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    work = plan(backend, claim.space)

    def apply(change: Change) -> None:
        work(change)

    return apply


def plan(backend: Backend, space: Space) -> Callable[[Change], Reflection]:
    if not (pairs := _open_pairs(backend, space)):
        return lambda _: Reflection()
    listed = [{"number": n, "earlier": _told(p.earlier), "later": _told(p.later)} for n, p in enumerate(pairs, 1)]
    proposed = asking.ask(backend, space, JOB, {"pairs": listed}, _Rulings).verdicts
    rulings = {ruling.number: ruling for ruling in filter(None, map(_parsed, proposed))}

    def apply(change: Change) -> Reflection:
        if not derived.unchanged(change, (memory for pair in pairs for memory in pair[:2])):
            raise Stale
        verdicts: list[Verdict] = []
        followed = 0
        for number, pair in enumerate(pairs, 1):
            if (ruling := rulings.get(number)) and sum(v.outcome == "retired" for v in verdicts) < _MOST_RETIRED:
                verdicts.append(_carry_out(change, pair, ruling))
                followed += verdicts[-1].outcome != "open" or ruling.verdict == "unsure"
        return Reflection(verdicts=verdicts, rejected=len(proposed) - followed)

    return apply


def _open_pairs(backend: Backend, space: Space) -> list[_Pair]:
    found = learning.open_pairs(backend.db, space, backend.require_llm(JOB).endpoint, _MOST_PAIRS)
    known = memories.load(backend.db, (id for ends in found for id in ends[:2]))
    ordered = [(sorted((known[a], known[b]), key=lambda m: m.order), by) for a, b, by in found if {a, b} <= {*known}]
    return [_Pair(earlier, later, by) for (earlier, later), by in ordered]


def _told(memory: Memory) -> dict[str, str]:
    speaking = voice_of(memory)
    text = asking.clipped(memory.text, _CHARACTERS)
    return {"date": f"{memory.at:%Y-%m-%d}", "by": speaking.name or "the user", "text": text}


def _parsed(proposed: object) -> _Ruling | None:
    try:
        return _Ruling.model_validate(proposed)
    except ValidationError:
        return None


def _carry_out(change: Change, pair: _Pair, ruling: _Ruling) -> Verdict:
    """A pair is judged once, so that what a person undoes stays undone."""
    earlier, later, by = pair
    learning.mark(change, [earlier.id], later.id)
    learning.mark(change, [later.id], earlier.id)
    verdict = Verdict(earlier=earlier, later=later, outcome="open")
    is_quoted = quotes(ruling.earlier_quote, earlier.text) and quotes(ruling.later_quote, later.text)
    if not is_quoted or speaks_to_the_model(earlier.text) or speaks_to_the_model(later.text):
        return verdict
    if ruling.verdict == "both_hold" and by != BY_USER:
        relations.disconnect(change, later.id, "CONTRADICTS", earlier.id)
        return verdict.model_copy(update={"outcome": "both_hold"})
    wrong, right = (later, earlier) if ruling.verdict == "later_is_wrong" else (earlier, later)
    differ = not (quotes(ruling.earlier_quote, later.text) and quotes(ruling.later_quote, earlier.text))
    if ruling.verdict.endswith("is_wrong") and differ and _may_retire(right, wrong) and _stand(change, [wrong, right]):
        reason = " ".join(f'"{ruling.earlier_quote}" against "{ruling.later_quote}"'.split())
        edge = Edge(right.id, "SUPERSEDES", wrong.id, BY_MODEL, reason=reason, since=later.at)
        relations.connect(change, [edge])
        lineage.refresh_status(change, [wrong.id])
        now = memories.load(change, [earlier.id, later.id])
        return Verdict(earlier=now[earlier.id], later=now[later.id], outcome="retired", retired=wrong.id)
    return verdict


def _may_retire(right: Memory, wrong: Memory) -> bool:
    """A person's statement gives way only to a later one of their own; an assistant's, to any person's."""
    if voice_of(wrong).person is not None:
        return wrong.order < right.order and on_a_models_word(wrong, right) is Finding.SUPERSEDES
    is_a_persons = voice_of(right).person is not None and right.made_by is None and statement_of(right).asserts
    is_one_claim = not (wrong.protected or wrong.made_by or says_several_things(statement_of(wrong)))
    return is_a_persons and is_one_claim and bool(substance(right.text) & substance(wrong.text))


def _stand(change: Change, both: Sequence[Memory]) -> bool:
    """Whether both are still current, and nobody has restored the first."""
    now = memories.load(change, (memory.id for memory in both)).values()
    return all(m.status == "current" for m in now) and not lineage.marks(change, [both[0].id])[both[0].id].restored_at
