"""Rules whose every answer is a memory of its own: episodes, and the user's."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from graphmem.backend import Backend
from graphmem.evolve import derived, indexing
from graphmem.evolve.learning import evidence
from graphmem.evolve.learning.evidence import Said
from graphmem.evolve.learning.reading import Proposal, Reading
from graphmem.model import schemas
from graphmem.model.profiles import label, spelled
from graphmem.model.records import Memory
from graphmem.store import memories
from graphmem.store.spaces import Change

_FILTERABLE_CHARACTERS = 100
_LEAST_OVERLAP = 0.25  # of an item that retells the messages, the share of its words that they must hold


class _Answer(BaseModel):
    items: list[Any]


def propose(backend: Backend, reading: Reading) -> Proposal:
    rule = reading.rule
    shape = {key: part for key, part in rule.json_schema.items() if key != "$defs"}
    wanted = schemas.an_object({"items": {"type": "array", "items": shape, "maxItems": rule.most}})
    proposed = reading.ask(backend, _Answer, wanted).items
    well_formed = [item for item in proposed if isinstance(item, dict) and schemas.fits(item, shape, rule.json_schema)]
    sound = [(item, sources) for item in well_formed if text_of(item) and (sources := _sources(item, reading))]
    drafts = [_draft(backend, item, sources, reading) for item, sources in sound[: rule.most]]
    prepared = [indexing.passages_of(*pair) for pair in zip(drafts, indexing.embed(backend, drafts), strict=True)]

    def store(change: Change) -> list[Memory]:
        made = []
        for draft, passages in zip(drafts, prepared, strict=True):
            if not is_known(change, draft):
                made.append(derived.store(change, draft, passages))
        return made

    return Proposal(store, len(well_formed) - len(drafts), len(proposed) - len(well_formed))


def text_of(item: Mapping[str, Any]) -> str:
    told = {label(field): spelled(value) for field, value in item.items() if value is not None}
    return "\n".join(f"{field}: {value}" for field, value in told.items() if value and field != "Importance")


def fields_of(item: Mapping[str, Any]) -> dict[str, Any]:
    """An item as the fields of a memory. Its short values are metadata too, so that `where` can filter by them."""
    plain = {field: value for field, value in item.items() if isinstance(value, str | int | float)}
    fields = {
        "text": text_of(item),
        "data": dict(item),
        "metadata": {field: value for field, value in plain.items() if len(str(value)) <= _FILTERABLE_CHARACTERS},
    }
    importance = item.get("importance")
    return fields | ({"importance": importance} if isinstance(importance, int | float) and 0 <= importance <= 1 else {})


def _sources(item: Mapping[str, Any], reading: Reading) -> list[Said]:
    offered = schemas.choices(reading.rule.json_schema)
    if reading.rule.grounded:
        found = evidence.grounds(item, offered, reading.citable, reading.shown)
        return reading.shown if found and reading.liked else found
    terms = evidence.terms_in(item, offered)
    foreign = terms.difference(*(said.terms for said in reading.citable))
    return reading.shown if len(foreign) <= (1 - _LEAST_OVERLAP) * len(terms) else []


def _draft(backend: Backend, item: Mapping[str, Any], sources: Sequence[Said], reading: Reading) -> Memory:
    fields = fields_of(item)
    origin = {"thread": sources[-1].memory.thread, "liked_answer": reading.liked}
    fields["metadata"] |= {key: value for key, value in origin.items() if value} | maker_of(backend)
    return derived.draft([said.memory for said in sources], reading.rule.made_by, kind=reading.rule.name, **fields)


def maker_of(backend: Backend) -> dict[str, str]:
    """Metadata from which a client with no LLM can have this one rebuild a memory."""
    return {"learned_with": backend.require_llm("Learning").name}


def is_known(change: Change, draft: Memory) -> bool:
    """Whether a rule has already drawn these very words from one of the same messages."""
    twins = memories.already_stored(change, [draft])
    return any(twin.made_by == draft.made_by and set(twin.sources) & set(draft.sources) for twin in twins)
