"""What the wording of a query or a memory says about time, short of naming a date."""

from datetime import UTC, datetime

from graphmem.language.dates.grammar import folded
from graphmem.language.dates.mentions import find_dates
from graphmem.language.dates.words import COUNT, UNIT
from graphmem.language.patterns import compiled

_OTHER_CURRENTS = r"(?<!electric )(?<!electrical )(?<!ocean )(?<!direct )(?<!alternating )(?<!rip )(?<!air )"
_NOT_OF_NOW = r"account|accounts|affairs|assets|liabilities|flows?|draw|density|rating|limit|sensor|through|in|of|is"
# Strongest first. The hints spare most queries the pattern.
_RECENCY = (
    (0.6, ("latest", "most recent", "newest"), r"(?<!at the )\blatest\b|\bmost recent(?:ly)?\b|\bnewest\b"),
    (
        0.5,
        ("last", "just"),
        r"\blast (?:time|thing|message|conversation|chat|update)\b|\b(?:i|we|you) last [a-z]"
        r"|\b(?:did|have|were|was) (?:i|we|you) just\b|\b(?:i|we|you) just (?:said|told|mentioned|asked)\b",
    ),
    (
        0.3,
        ("recent", "lately", "current", "now", "these days", "present", "moment", "still", "anymore"),
        r"\b(?:recent(?:ly)?|lately|currently|nowadays|these days|at present|presently|at the moment|anymore)\b"
        r"|(?<!from )(?<!^)\bnow\b(?! that\b)|^now$"
        r"|\b(?:do|does|am|is|are) (?:\w+ ){1,2}still\b(?! (?:water|life)\b)"
        rf"|{_OTHER_CURRENTS}\bcurrent (?!(?:{_NOT_OF_NOW}|does|do|and|or|to|at|on|from|can)\b)[a-z]",
    ),
)
_AUXILIARY = r"(?:did|do|does|is|are|was|were|will|would|has|have|had|am|should|shall|can|could|must)"
_CALENDAR_WORD = r"(?:date|day|weekday|week|month|year|time|season|decade)"
_ASKS_WHEN = (
    r"^when\b(?!.*(?:,|\b(?:what|which|who|where|why|how)\b))|"
    rf"\bwhen(?:'s|'d|'ll| exactly| {_AUXILIARY})\b|\bwhen\s?(?:\?|$)|\b(?:since|until|till) when\b"
    r"|\b(?:remember|recall|know|tell me|remind me) when\b"
    rf"|\b(?:what|which) {_CALENDAR_WORD}s?\b(?![- ](?:zone|format|complexity|care|trip))"
    r"|\bwhat(?:'s| is| was) the (?:date|day|month|year|time)\b(?![- ](?:zone|format|complexity))"
    r"|\bhow (?:long ago|recently|soon)\b"
    r"|\bhow long (?:since|until|before|after|did|has|have|had|will|was it|(?:does|do) \w+ (?:take|last))\b"
    rf"|\bhow (?:many {UNIT}|much time)\b"
)
_DURATION = (
    rf"\b(?!an? (?:second|quarter)\b|one second\b){COUNT}[- ](?:more |whole |full |and a half )?{UNIT}\b(?!-old| old)"
    r"|\b(?:for|in) (?:hours|days|weeks|months|years|decades|ages|a while|a long time)\b"
    r"|\b(?:days|weeks|months|years|ages|a while|long) (?:ago|back)\b|\bthe other (?:day|night|week)\b"
)
_DURATION_HINTS = "sec min hour hr day week wk night month quarter year yr decade ages while long".split()
# Whether words are a date does not depend on the day, so any will do.
_ANY_DAY = datetime(2024, 6, 15, tzinfo=UTC)


def recency_of(query: str) -> float:
    """How strongly the query asks for what is new, from 0 (not at all) to below 1."""
    lower = " ".join(folded(query).split())
    for grade, hints, pattern in _RECENCY:
        if any(hint in lower for hint in hints) and compiled(pattern).search(lower):
            return grade
    return 0.0


def asks_when(query: str) -> bool:
    """Whether the answer would be a time or a length of time. "What do I eat when I travel?" is not such."""
    lower = " ".join(folded(query).split())
    return compiled(_ASKS_WHEN).search(lower) is not None


def speaks_of_time(text: str) -> bool:
    """Whether the text holds a date, or a duration such as "for three years"."""
    lower = folded(text)
    if any(hint in lower for hint in _DURATION_HINTS) and compiled(_DURATION).search(lower):
        return True
    return bool(find_dates(text, _ANY_DAY))
