"""The profile rule: its answers are folded into one memory, field by field."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from graphmem.backend import Backend
from graphmem.evolve import asking, derived
from graphmem.evolve.learning import evidence
from graphmem.evolve.learning.evidence import Said
from graphmem.evolve.learning.reading import Proposal, Reading, Stale
from graphmem.evolve.portraits import PROFILE
from graphmem.language.support import quotes, substance
from graphmem.model import schemas
from graphmem.model.profiles import MOST_ITEMS, Claim, ProfileLedger, spelled
from graphmem.model.records import Memory
from graphmem.model.schemas import Schema
from graphmem.store import memories
from graphmem.store.spaces import Change

_VALUE_CHARACTERS = 500
_MOST_ENDED = 5
_OUTDATED = schemas.an_object({"number": {"type": "integer"}, "quote": {"type": "string"}})


class _Answer(BaseModel):
    profile: dict[str, Any]
    outdated: list[Any] | None = None


def propose(backend: Backend, reading: Reading) -> Proposal:
    schema = reading.rule.json_schema
    known, their_sources = _known(backend, reading)
    listed = [{"number": n, "field": claim.field, "value": claim.value} for n, claim in enumerate(known, 1)]
    answer = reading.ask(backend, _Answer, _wanted(schema, len(known)), known=listed)
    proposed = list(_proposed(answer.profile))
    well_formed = [each for each in proposed if _fits(*each, schema)]
    claims = list(filter(None, (_claim(*each, reading, their_sources) for each in well_formed)))
    outdated = [each for each in answer.outdated or [] if schemas.fits(each, _OUTDATED, {})]
    endings = list(filter(None, (_ending(each, known, claims, reading) for each in outdated)))[:_MOST_ENDED]

    def edit(ledger: ProfileLedger) -> ProfileLedger:
        for claim, by in endings:
            ledger = ledger.ending(claim, by.id, by.at)
        return ledger.learning(claims)

    apply = PROFILE.edit(backend, reading.space, reading.about, edit) if claims or endings else lambda _: None

    def store(change: Change) -> list[Memory]:
        if not derived.unchanged(change, (said.memory for said in their_sources)):
            raise Stale
        return [profile] if (profile := apply(change)) else []

    unsupported = len(well_formed) - len(claims) + len(answer.outdated or []) - len(endings)
    return Proposal(store, unsupported, malformed=len(proposed) - len(well_formed))


def _known(backend: Backend, reading: Reading) -> tuple[list[Claim], list[Said]]:
    """The claims that this model may see, and the messages that they came from."""
    standing = PROFILE.ledger_of(PROFILE.stored(backend.db, reading.space, reading.about)).standing
    sources = memories.load(backend.db, (id for claim in standing for id in claim.sources))
    open_to_it = {id: memory for id, memory in sources.items() if asking.may_read(backend, memory)}
    known = [claim for claim in standing if open_to_it.keys() >= set(claim.sources)]
    return known, [Said(memory) for memory in open_to_it.values()]


def _wanted(schema: Schema, known: int) -> Schema:
    """Every field may be left empty, whatever the schema requires: a conversation tells only a part."""
    fields = {name: _nullable(field) for name, field in schema["properties"].items()}
    outdated = {"outdated": {"type": "array", "items": _OUTDATED, "maxItems": min(known, _MOST_ENDED)}} if known else {}
    return schemas.an_object({"profile": schemas.an_object(fields)} | outdated)


def _nullable(field: Schema) -> Schema:
    if field.get("type") == "array":
        return {"maxItems": MOST_ITEMS} | dict(field)
    if {"type": "null"} in field.get("anyOf", []):
        return field
    return {"anyOf": [field, {"type": "null"}]} | {key: field[key] for key in field.keys() & {"description"}}


def _proposed(fields: Mapping[str, Any]) -> Iterator[tuple[str, Any, bool]]:
    for field, given in fields.items():
        for value in given[:MOST_ITEMS] if isinstance(given, list) else [given]:
            if isinstance(value, dict):
                value = {key: item for key, item in value.items() if item != ""}
            if value is not None and spelled(value):
                yield field, value, isinstance(given, list)


def _fits(field: str, value: Any, is_item: bool, schema: Schema) -> bool:
    part = schema["properties"].get(field)
    is_short = len(spelled(value)) <= _VALUE_CHARACTERS
    return part is not None and is_short and schemas.fits([value] if is_item else value, part, schema)


def _claim(field: str, value: Any, is_item: bool, reading: Reading, earlier: Sequence[Said]) -> Claim | None:
    offered, citable = schemas.choices(reading.rule.json_schema), reading.citable
    if not (sources := evidence.grounds(value, offered, citable, [*earlier, *reading.shown])):
        return None
    at = max(said.memory.at for said in sources if said in citable)
    ids = list(dict.fromkeys(said.memory.id for said in sources))
    return Claim(field=field, value=value, is_item=is_item, sources=ids, at=at)


def _ending(
    outdated: Mapping[str, Any], known: Sequence[Claim], claims: Sequence[Claim], reading: Reading
) -> tuple[Claim, Memory] | None:
    """Only the user's own words end a claim, and only words that speak of it."""
    if not 1 <= outdated["number"] <= len(known):
        return None
    claim, quote = known[int(outdated["number"]) - 1], outdated["quote"]
    if claim.key in {new.key for new in claims} or not substance(quote) & evidence.terms_in(claim.value):
        return None
    return next(((claim, said.memory) for said in reversed(reading.citable) if quotes(quote, said.text)), None)


def without(change: Change, profile: Memory, lost: set[str]) -> ProfileLedger:
    """The ledger as if these messages had never been said."""
    ledger = PROFILE.ledger_of(profile)
    left = memories.load(change, {id for claim in ledger.claims if lost & {*claim.sources} for id in claim.sources})
    claims = []
    for claim in ledger.claims:
        if claim.ended_by in lost:
            claim = claim.model_copy(update={"ended_by": None, "ended_at": None})
        rest = [id for id in claim.sources if id not in lost]
        if rest == claim.sources:
            claims.append(claim)
        elif evidence.still_stands(claim.value, (), ["user"], [left[id] for id in rest]):
            claims.append(claim.model_copy(update={"sources": rest, "at": max(left[id].at for id in rest)}))
    return ledger.model_copy(update={"claims": claims})
