"""A summary with no model: the sentences of a conversation that tell the most in the fewest words."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from graphmem.language.budget import estimate, shortened
from graphmem.language.dates import with_dates
from graphmem.language.messages import sender
from graphmem.language.support import without_recalled
from graphmem.language.terms import STOP_WORDS, terms
from graphmem.model.records import Memory

_READ_CHARACTERS = 2000  # of each message
_SENTENCE_TOKENS = 60
_FEWEST_TERMS = 3
_MOST_REPEATED = 0.7  # the share of a sentence's terms that others may already have said
_BY_ROLE = {None: 1.0, "user": 1.0, "assistant": 0.5, "tool": 0.25}
_QUESTION, _ABOUT_ONESELF, _EACH_PARTICULAR = 0.5, 1.5, 0.2

_SENTENCE_END = re.compile(r"(?<=[^\s.]{3}[.!?])\s+|(?<=[!?])\s+|(?<=[。！？])|\n")
_PARTICULAR = re.compile(r"(?<=\w )[A-ZÀ-ÞА-Я]\w+|\d+")
_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)


class Extract(NamedTuple):
    who: str
    sentence: str
    weight: float

    def __str__(self) -> str:
        return f"{self.who}: {self.sentence}"


def who_said(message: Memory) -> str:
    name, role = " ".join((sender(message) or "").split()), message.role or "user"
    return role if not name else name if role == "user" else f"{name} ({role})"


def extracts(messages: Iterable[Memory]) -> Iterator[Extract]:
    """Every sentence that might be worth keeping."""
    for message in messages:
        text = without_recalled(message.text)[:_READ_CHARACTERS] if message.role in _BY_ROLE else ""
        for piece in _SENTENCE_END.split(text) if text else ():
            sentence = shortened(" ".join(piece.split()), _SENTENCE_TOKENS)
            if weight := _weight(sentence, message):
                dated = with_dates(sentence, message.at) if message.happened else sentence
                yield Extract(who_said(message), dated, round(weight, 3))


def _weight(sentence: str, message: Memory) -> float:
    particulars = len(_PARTICULAR.findall(sentence))
    personal = message.role in (None, "user") and _FIRST_PERSON.search(sentence)
    if len(_content(sentence)) < (1 if particulars or personal else _FEWEST_TERMS):
        return 0
    weight = _BY_ROLE[message.role] * (0.5 + message.importance) * (1 + _EACH_PARTICULAR * min(particulars, 3))
    return weight * (_QUESTION if sentence[-1] in "?？" else _ABOUT_ONESELF if personal else 1)


def _content(sentence: str) -> set[str]:
    return set(terms(sentence)) - STOP_WORDS


def best(candidates: Sequence[Extract], tokens: int) -> list[Extract]:
    """As many as fit, in their order. Each is picked for what it adds to those picked before it."""
    sizes = [estimate(str(extract)) + 1 for extract in candidates]
    contents = [_content(extract.sentence) for extract in candidates]
    untold = dict(enumerate(contents))
    picked = []
    while untold := {
        place: left
        for place, left in untold.items()
        if sizes[place] <= tokens and len(left) > (1 - _MOST_REPEATED) * len(contents[place])
    }:
        # Of equals, the later.
        pick = max(untold, key=lambda at: (candidates[at].weight * math.sqrt(len(untold[at])) / sizes[at] ** 0.25, at))
        picked.append(pick)
        tokens -= sizes[pick]
        untold = {place: left - contents[pick] for place, left in untold.items()}
    return [candidates[place] for place in sorted(picked)]
