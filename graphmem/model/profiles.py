"""A profile as the claims that it rests on, so that it can be worked out again when one of them is deleted."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, Self

from pydantic import Field

from graphmem.model.records import Record

HEADING = "What is known of the user:"
MOST_ITEMS = 20
_EARLIER_VALUES = 5
_REPEATS = 3


class Claim(Record):
    """The value of a field, or one item of a field that is a list."""

    field: str
    value: Any
    is_item: bool
    sources: list[str]
    at: datetime
    ended_by: str | None = None
    ended_at: datetime | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.field, json.dumps(self.value, sort_keys=True, ensure_ascii=False).casefold()


class ProfileLedger(Record):
    claims: list[Claim] = Field(default_factory=list)
    by_hand: dict[str, Any] = Field(default_factory=dict)  # None keeps a field empty

    @classmethod
    def combined(cls, ledgers: Sequence[Self]) -> Self:
        """Where two were set by hand, the earlier in the list wins."""
        by_hand = {field: value for ledger in reversed(ledgers) for field, value in ledger.by_hand.items()}
        return cls(claims=[claim for ledger in ledgers for claim in ledger.claims], by_hand=by_hand)

    def __bool__(self) -> bool:
        return bool(self.claims or self.by_hand)

    @property
    def standing(self) -> list[Claim]:
        """The claims that hold now, in the order they were made."""
        last_word = {c.key: c for c in sorted(self.claims, key=lambda claim: claim.ended_at or claim.at)}
        latest = sorted(last_word.values(), key=lambda claim: claim.at)
        newest = {claim.field: claim for claim in latest}
        return [
            claim
            for claim in latest
            if claim.field not in self.by_hand
            and not claim.ended_by
            and (claim is newest[claim.field] or (claim.is_item and newest[claim.field].is_item))
        ]

    @property
    def data(self) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for claim in self.standing:
            values[claim.field] = [*values.get(claim.field, []), claim.value] if claim.is_item else claim.value
        return {field: value for field, value in (self.by_hand | values).items() if value not in (None, [])}

    @property
    def text(self) -> str:
        lines = [f"- {label(field)}: {spelled(value)}" for field, value in self.data.items()]
        return "\n".join([HEADING, *(lines or ["- Nothing"])])

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(id for claim in self.claims for id in (*claim.sources, claim.ended_by) if id))

    @property
    def metadata(self) -> dict[str, Any]:
        standing = {claim.key for claim in self.standing}
        sources: dict[str, list[str]] = defaultdict(list)
        for claim in self.claims:
            if claim.key in standing and not claim.ended_by:
                sources[claim.field] = list(dict.fromkeys([*sources[claim.field], *claim.sources]))
        # Inside a list, so that no value of it becomes a property to filter by.
        return {"sources": dict(sources), "ledger": [self.model_dump(mode="json", exclude_defaults=True)]}

    def learning(self, claims: Iterable[Claim]) -> Self:
        """With these too. Only the last few repeats, items and earlier values of each field are kept."""
        kept: list[Claim] = []
        values: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        for claim in sorted([*self.claims, *claims], key=lambda claim: claim.at)[::-1]:
            seen = values[claim.field]
            has_room = claim.key in seen or len(seen) < (MOST_ITEMS if claim.is_item else _EARLIER_VALUES)
            if has_room and seen[claim.key] < _REPEATS and claim.field not in self.by_hand and claim not in kept:
                seen[claim.key] += 1
                kept.append(claim)
        return self.model_copy(update={"claims": kept[::-1]})

    def ending(self, ended: Claim, by: str, at: datetime) -> Self:
        end = {"ended_by": by, "ended_at": at}
        claims = [
            claim.model_copy(update=end) if claim.key == ended.key and claim.at < at and not claim.ended_by else claim
            for claim in self.claims
        ]
        return self.model_copy(update={"claims": claims})


def label(field: str) -> str:
    return " ".join(field.replace("_", " ").split()).capitalize()


def spelled(value: Any) -> str:
    """A JSON value on one line, as a person would write it."""
    if isinstance(value, dict):
        return ", ".join(f"{label(key).lower()}: {spelled(item)}" for key, item in value.items() if item is not None)
    if isinstance(value, list):
        return "; ".join(map(spelled, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return " ".join(str(value).split())
