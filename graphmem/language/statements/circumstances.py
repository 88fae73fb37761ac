"""Set aside what surrounds a change without limiting it: when it happened, and why."""

import re

from graphmem.language.statements import grammar
from graphmem.language.statements.clauses import Clause
from graphmem.language.statements.words import Words

_MONTH = f"(?:{'|'.join(sorted(grammar.MONTHS))})"
# A year or "years ago" is left in: that may be history, with other changes since.
_RECENT = (
    r"(?:earlier )?today|yesterday|the other day|over the (?:weekend|summer)|effective immediately|"
    r"(?:starting |as of |since )?(?:last|this) (?:week|weekend|month|night|morning|spring|summer|autumn|fall|winter|"
    r"[a-z]+day)|(?:\d+|a|a few|a couple of) (?:day|week|month)s? ago|(?:because|due to|thanks to) .*|"
    rf"(?:back in|in|since|as of) {_MONTH}|(?:since|as of) [a-z]+day"
)
# These date an event, but narrow a state: "I no longer drink coffee on Monday".
_OF_EVENT = (
    rf"{_RECENT}|for work|for .* job|after \d+ years|on (?:[a-z]+day|(?:the )?\d+ (?:of )?{_MONTH}|{_MONTH} \d+)"
)


def without_circumstances(clause: Clause, *, is_event: bool) -> Clause:
    """A clause that speaks of a change, cut down to the change itself."""
    when = _OF_EVENT if is_event else _RECENT
    rest = _undated(clause.rest, when)
    is_the_value = rest[-1] in grammar.PREPOSITIONS if rest else is_event  # "moved to this Friday"
    return clause._replace(rest=clause.rest if is_the_value else rest, setting=_undated(clause.setting, when))


def _undated(words: Words, when: str) -> Words:
    found = re.search(rf"(?:^|(?: ,)? )(?:{when})$", " ".join(words).lower()) if words else None
    return words[: -len(found[0].split())] if found else words
