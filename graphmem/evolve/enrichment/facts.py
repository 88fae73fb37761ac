"""Checks on the facts that the model draws from a message."""

import re
from collections.abc import Iterator
from typing import Any

from graphmem.evolve import derived
from graphmem.evolve.enrichment.notes import FURTHEST
from graphmem.evolve.enrichment.proposals import DatedFact, Entry, Fact
from graphmem.evolve.enrichment.sitting import Sitting
from graphmem.language.dates import speaks_of_time
from graphmem.language.statements import other_person, read
from graphmem.language.support import is_negated, substance, supported
from graphmem.model.records import Memory

_MOST_FACTS = 12
_LONGEST = 400
_LEAST_CONFIDENCE = 0.5
_OWN_SHARE = 0.5  # of a fact's terms; the turns before may supply the rest
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_BEFORE_A_QUESTION = re.compile(
    r"[,;] (?=(?:so |and |but )?(?:can|could|would|do|does|is|are|any|wh\w+|how)\b[^,;]*\?$)"
)
_ENDED = re.compile(r"\b(?:stopped|quit|(?:gave|given) up|used to)\b", re.IGNORECASE)
_THE_USER = re.compile(
    r"^(?:(?:the|el|la|der|die|le|il|o|a) |l['’])?"
    r"(?:user|usu[aá]ri[oa]|(?:be)?nutzer(?:in)?|utilisat(?:eur|rice)|utente|пользователь)\b",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,;]|\b(?:and|but)\b")


def facts(sitting: Sitting, message: Memory, entry: Entry) -> Iterator[Memory]:
    """Only from what a person said: an assistant may be repeating what it was told."""
    seen: set[frozenset[str]] = set()
    for fact in entry.facts[:_MOST_FACTS]:
        text = " ".join(fact.text.split())
        terms = frozenset(substance(text))
        is_a_persons = message.role == "user" or (message.role is None and isinstance(fact, DatedFact))
        is_sound = is_a_persons and fact.confidence >= _LEAST_CONFIDENCE and len(text) <= _LONGEST
        if terms not in seen and sitting.judged(is_sound and _follows(sitting, message, text)):
            seen.add(terms)
            yield _drafted(sitting, message, text, fact)


def _follows(sitting: Sitting, message: Memory, fact: str) -> bool:
    who = f"{message.speaker or ''} {message.author or ''}"
    said = sitting.texts[message.id]
    context = [sitting.texts[id] for id in sitting.turns_before(message)]
    fact = _THE_USER.sub("The user", fact).replace("no longer", "not")
    # After another word, the first is checked as a name too.
    return supported(f"That {fact}", [who, said, *context]) and is_stated(fact, said, who)


def is_stated(fact: str, said: str, who: str) -> bool:
    """Whether enough of the fact is asserted in the text, of the same person, and denied in both or in neither."""
    claimed = substance(fact) - substance(who)
    sentences = (part for sentence in _SENTENCE_END.split(said) for part in _BEFORE_A_QUESTION.split(sentence))
    asserted = [sentence for sentence in sentences if claimed & substance(sentence)]
    # A fact that is itself a wish or a plan may come from one.
    if read(fact).asserts:
        asserted = [sentence for sentence in asserted if read(sentence.strip()).asserts]
    if not asserted or len(claimed & substance(" ".join(asserted))) < _OWN_SHARE * len(claimed):
        return False
    clauses = [clause for sentence in asserted for clause in _CLAUSE.split(sentence)]
    nearest = max(clauses, key=lambda clause: len(claimed & substance(clause)))
    about = substance(" ".join(other_person(read(nearest.strip())))) - substance(who)
    if about and about.isdisjoint(claimed):
        return False
    return any(map(_denies, asserted)) if _denies(fact) else not _denies(nearest)


def _denies(text: str) -> bool:
    return is_negated(text) or bool(_ENDED.search(text))


def _drafted(sitting: Sitting, message: Memory, text: str, fact: Fact) -> Memory:
    lenders = sitting.lenders(text, [message.id])
    # The speaker's name is no loan.
    lenders &= sitting.lenders(" ".join(set(text.split()) - {message.speaker, message.author}), [message.id])
    return derived.draft(
        [message, *(memory for memory in sitting.numbered.values() if memory.id in lenders)],
        "graphiti" if isinstance(fact, DatedFact) else "enrich",
        text=text,
        kind="fact",
        speaker=message.speaker,
        author=message.author,
        confidence=fact.confidence,
        **_validity(sitting, message, fact),
    )


def _validity(sitting: Sitting, message: Memory, fact: Fact) -> dict[str, Any]:
    """A model's dates count only where the text speaks of a time."""
    said = sitting.texts[message.id]
    if not isinstance(fact, DatedFact) or not (message.happened or speaks_of_time(said)):
        return {"at": message.at}
    since, until = (
        day.astimezone(message.at.tzinfo) if day and abs(day - message.at) < FURTHEST else None
        for day in (fact.since, fact.until)
    )
    since = min(since or message.at, message.at)
    return {"at": since, "valid_until": until if until and until > since else None}
