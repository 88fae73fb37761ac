"""Find the dates in a text."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from graphmem.language.dates import compound, named, relative
from graphmem.language.dates.grammar import NUMBER, WORD, Reading, Rule, Scene, folded
from graphmem.language.dates.periods import Period, aware, describe
from graphmem.language.dates.words import DAY_WORDS, MONTHS, SEASONS, UNITS, UNSPACED_DAY_WORDS, WEEKDAYS, word_set
from graphmem.language.patterns import compiled

# Every date holds a number or one of these.
_ANCHORS = word_set("night morning afternoon evening aujourd hier mañana").union(
    DAY_WORDS, UNSPACED_DAY_WORDS, MONTHS, WEEKDAYS, SEASONS, UNITS
)
_LONGEST_OPENING = 48  # characters from the start of a date to its first anchor
# A word that touches one of these is part of a path, an identifier or an amount.
_BINDS_A_WORD = frozenset("_/\\@#$€£=")
_BINDS_A_NUMBER = _BINDS_A_WORD | frozenset("-+.")


@dataclass(frozen=True)
class Mention:
    """`text[start:end]` speaks of `period`. It is `relative` if that depends on when it was said."""

    start: int
    end: int
    period: Period
    relative: bool


def find_dates(text: str, said_at: datetime, *, asking: bool = False) -> list[Mention]:
    """The dates in the text, in order. What is doubtful or impossible is left out.

    With `asking`, the text is a query: a date with no year or direction is the latest one that is not in the
    future, unless the question is in the future tense, and "since X" runs to `said_at`.
    """
    return [
        Mention(reading.start, reading.end, _not_empty(reading.period), reading.relative)
        for reading in _readings(scene_of(text, said_at, asking=asking))
        if reading.period
    ]


def happened(text: str, said_at: datetime) -> Period | None:
    """The period that the text speaks of: the span that covers all its dates."""
    periods = [mention.period for mention in find_dates(text, said_at)]
    return Period(min(p.start for p in periods), max(p.end for p in periods)) if periods else None


def with_dates(text: str, said_at: datetime) -> str:
    """The text with each relative date followed by what it meant: "tomorrow (2026-03-04)"."""
    pieces, copied = [], 0
    for mention in find_dates(text, said_at):
        end = mention.end + (2 if text.startswith(("'s", "’s"), mention.end) else 0)
        note = f" ({describe(mention.period)})"
        if mention.relative and not text.startswith(note, end):
            pieces += [text[copied:end], note]
            copied = end
    return "".join(pieces) + text[copied:]


def scene_of(text: str, now: datetime, *, asking: bool) -> Scene:
    return Scene(text, folded(text), aware(now), asking, _rules_by_first_word())


@cache
def _rules_by_first_word() -> dict[str, list[Rule]]:
    """The first rule to give a reading wins, so those for longer phrases come first."""
    rules: dict[str, list[Rule]] = {}
    for rule in (*compound.RULES, *named.RULES, *relative.RULES):
        for word in rule.first_words:
            rules.setdefault(word, []).append(rule)
    return rules


def _readings(scene: Scene) -> Iterator[Reading]:
    read_to = 0
    for position in _starts(scene):
        if position >= read_to and (reading := scene.read(position)):
            read_to = reading.end
            yield reading


def _starts(scene: Scene) -> Iterator[int]:
    """Where a date could start: at a rule's first word, with an anchor at it or soon after."""
    words = compiled(WORD).findall(scene.lower)
    if _ANCHORS.isdisjoint(words) and not any(map(str.isdigit, words)):
        return
    waiting: list[int] = []
    position = 0
    for word in words:
        position = scene.lower.index(word, position)
        is_number = word.isdigit()
        if (NUMBER if is_number else word) in scene.rules and not _is_bound(scene.lower, position):
            waiting.append(position)
        if is_number or word in _ANCHORS:
            yield from (start for start in waiting if position - start <= _LONGEST_OPENING)
            waiting.clear()
        position += len(word)


def _is_bound(text: str, position: int) -> bool:
    previous, first = text[position - 1 : position], text[position]
    if first in "0123456789":
        if previous in (",", ":"):  # "1,000" and "10:30", but not "date:2024-03-05"
            return text[position - 2 : position - 1].isdigit()
        return previous in _BINDS_A_NUMBER or (previous.isascii() and previous.isalpha())
    return previous in _BINDS_A_WORD or (previous.isdigit() and first.isascii())


def _not_empty(period: Period) -> Period:
    """Nothing falls in an instant, so "two hours ago" stands for its minute."""
    if period.start != period.end:
        return period
    start = period.start.replace(second=0, microsecond=0)
    return Period(start, start + timedelta(minutes=1))
