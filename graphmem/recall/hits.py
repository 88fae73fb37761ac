"""Ranked rows as Hit records, with what each replaced and what disagrees with it."""

from collections.abc import Mapping
from datetime import datetime

from graphmem.language.places import place_of
from graphmem.model.filters import Selection
from graphmem.model.places import Place
from graphmem.model.records import Hit, Memory
from graphmem.recall.ranking import Ranking
from graphmem.recall.reading import Reading
from graphmem.recall.reconcile import Reconciler
from graphmem.store import cards, memories
from graphmem.store.cards import Card
from graphmem.store.rows import status_at


def build(ranking: Ranking, reconciler: Reconciler, reading: Reading, scores: Mapping[int, float]) -> list[Hit]:
    chosen = {row: ranking.pool.cards[row] for row in scores}
    known_at = reading.selection.known_at
    opposed = {card.id: _opposed(card, reconciler, reading) for card in chosen.values()}
    wanted = [card.id for card in chosen.values() if not card.whole]
    wanted += [id for card in chosen.values() for id in (*opposed[card.id], *reconciler.replaces.get(card.id, ()))]
    loaded = memories.load(reading.db, wanted)
    dated = [card.id for card in chosen.values() if known_at or card.replaced_at]
    versions = memories.versions(reading.db, list(set(dated))) if dated else []
    retired = cards.replaced(reading.db, [card.id for card in chosen.values() if _has_retired_others(card)])
    hits = []
    for row, card in chosen.items():
        if memory := _version(card, versions, known_at) or card.memory() or loaded.get(card.id):
            replaces = [loaded[id] for id in dict.fromkeys(reconciler.replaces.get(card.id, ())) if id in loaded]
            replaces += [old for old in retired.get(card.id, ()) if _had_ended(old, reading.selection)]
            conflicts = [loaded[id] for id in opposed[card.id] if id in loaded]
            drawn = reading.cards(reconciler.facts.get(card.id, ()))
            hits.append(
                Hit(
                    memory=memory,
                    score=scores[row],
                    why=ranking.why(row),
                    passage=card.text,
                    place=place_of(memory, card.text, card.start, ranking.pool.query.terms)
                    if card.seconds is None
                    else Place(offset=0, seconds=card.seconds),
                    replaces=[old for old in replaces if old.status != "archived"],
                    conflicts=conflicts,
                    facts=[fact for held in drawn if (fact := held.memory())],
                )
            )
    return hits


def _has_retired_others(card: Card) -> bool:
    return any(link.outgoing and link.type in ("SUPERSEDES", "MERGED_FROM") for link in card.links)


def _opposed(card: Card, reconciler: Reconciler, reading: Reading) -> list[str]:
    ids = [link.other for link in card.links if link.type == "CONTRADICTS"] + reconciler.conflicts.get(card.id, [])
    others = reading.cards(ids)
    selection = reading.selection
    if selection.as_of or selection.known_at:
        return [other.id for other, stood in zip(others, reading.selected(others), strict=True) if stood]
    return [other.id for other in others if status_at(other.row, selection.now) == "current"]


def _had_ended(old: Memory, selection: Selection) -> bool:
    known = selection.known_at is None or old.recorded_at <= selection.known_at
    return known and old.valid_until is not None and old.valid_until <= (selection.as_of or selection.now)


def _version(card: Card, versions: list[Memory], known_at: datetime | None) -> Memory | None:
    """The memory as it was before an update, if that is what was asked for or what matched."""
    own = [version for version in versions if version.id == card.id]
    if known_at is None:
        return next((version for version in own if version.valid_until == card.replaced_at), None)
    held = next((version for version in own if version.valid_until and version.valid_until > known_at), None)
    # The update that ended this version had not happened yet.
    return held and held.model_copy(update={"status": "current", "valid_until": None})
