"""Checks on what the model says of one memory: its summary, keywords, tags, names and dates."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, time, timedelta

from graphmem.evolve.enrichment.proposals import Days, Entry, Note
from graphmem.evolve.enrichment.sitting import Sitting
from graphmem.language.dates import speaks_of_time
from graphmem.language.names import name_key
from graphmem.language.support import quotes, substance, supported
from graphmem.model.records import Memory
from graphmem.store.annotations import Annotation

_SUMMARY_CHARACTERS = 400
_SUMMARY_SUPPORT = 0.4
_BORROWED_FOR_EACH_OWN = 2
_LABEL_CHARACTERS = 40
_NAME_CHARACTERS = 80
_MOST_KEYWORDS, _MOST_TAGS, _MOST_NAMES, _MOST_IMPROVED = 8, 4, 20, 3
_RELATED = 0.3
FURTHEST = timedelta(days=150 * 365)


def annotations(sitting: Sitting, memory: Memory, entry: Entry) -> Iterator[Annotation]:
    if own := _annotation(sitting, entry, memory, sitting.turns_before(memory), set()):
        yield own
    for note in entry.improves[:_MOST_IMPROVED]:
        other = sitting.other(note.n, memory)
        is_related = other and sitting.likeness(memory, other) >= _RELATED and not other.protected
        if (
            other
            and sitting.judged(is_related and other not in sitting.new)
            and (better := _annotation(sitting, note, other, [memory.id], {memory.id}))
        ):
            yield better


def _annotation(sitting: Sitting, note: Note, about: Memory, context: list[str], causes: set[str]) -> Annotation | None:
    summary = " ".join(note.summary.split()) if about.kind != "document" else ""
    texts = [about.speaker or "", *(sitting.texts[id] for id in (about.id, *context))]
    if summary and not sitting.judged(
        len(summary) <= _SUMMARY_CHARACTERS and supported(summary, texts, _SUMMARY_SUPPORT) and _is_of(summary, *texts)
    ):
        summary = ""
    keywords, tags = _labels(note.keywords)[:_MOST_KEYWORDS], _labels(note.tags)[:_MOST_TAGS]
    if not (summary or keywords or tags):
        return None
    lenders = sitting.lenders(" ".join([summary, *keywords, *tags]), [about.id])
    return Annotation(about.id, summary or None, keywords, tags, sorted(lenders | causes))


def _is_of(summary: str, speaker: str, own: str, *context: str) -> bool:
    """Whether it sums up its own text, and not one beside it."""
    terms = substance(summary) - substance(speaker)
    borrowed = (terms - substance(own)) & substance(" ".join(context))
    return len(borrowed) <= _BORROWED_FOR_EACH_OWN * len(terms & substance(own))


def _labels(given: Sequence[str]) -> list[str]:
    labels = (" ".join(label.lower().split()) for label in given)
    return list(dict.fromkeys(label for label in labels if re.search(r"\w", label) and len(label) <= _LABEL_CHARACTERS))


def names(sitting: Sitting, memory: Memory, entry: Entry, types: Collection[str]) -> dict[str, tuple[str, str | None]]:
    """By key, the spelling and the type of each name that is in the text."""
    return {
        key: (name.name, name.type.lower() if name.type.lower() in types else None)
        for name in entry.entities[:_MOST_NAMES]
        if len(name.name) <= _NAME_CHARACTERS
        and (key := name_key(name.name))
        and key not in ("i", "user", "the user")
        and sitting.judged(quotes(name.name, sitting.texts[memory.id]))
    }


def happened(sitting: Sitting, memory: Memory, days: Days | None) -> tuple[datetime, datetime] | None:
    """Only where the text speaks of a time that our own reading of dates could not place."""
    if days is None or memory.happened or not speaks_of_time(sitting.texts[memory.id]):
        return None
    try:
        first, last = date.fromisoformat(days.first), date.fromisoformat(days.last)
    except ValueError:
        return None
    if not sitting.judged(first <= last and all(abs(day - memory.at.date()) < FURTHEST for day in (first, last))):
        return None
    return datetime.combine(first, time(), memory.at.tzinfo), datetime.combine(last, time.max, memory.at.tzinfo)
