"""A summary in a text's own words: the most telling sentence of each of its stretches, in order."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from graphmem.language.patterns import compiled
from graphmem.language.terms import STOP_WORDS, terms

T = TypeVar("T")

SUMMARY_CHARACTERS = 800
_USUAL_SENTENCE = 160
_LONGEST_SENTENCE = 300
_MOST_WEIGHED = 1000  # sentences, taken evenly from a longer text
_OPENING_BONUS = 1.5

_NOT_PROSE = r"(?ms)\A---\n.{0,5000}?\n---$|^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^#{1,6} [^\n]*|^[-=|: ]+$"
_LINK = r"!?\[([^\[\]\n]{0,200})\]\([^()\s]{0,500}\)"
_BLOCK = r"\n[^\S\n]*\n|\n(?=\|)|(?:\n|\A)[^\S\n]{0,12}(?:[-*+>]|\d{1,3}[.)]) "
_SENTENCE_END = r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\bMrs\.) (?![a-z])|(?<=[。！？])"


def sentences(text: str) -> list[str]:
    blocks = (" ".join(block.split()) for block in compiled(_BLOCK).split(text))
    return [sentence for block in blocks for sentence in compiled(_SENTENCE_END).split(block) if sentence]


def stretches(items: Sequence[T], count: int) -> list[Sequence[T]]:
    """At most `count` runs of about equal length."""
    count = min(count, len(items))
    return [items[len(items) * place // count : len(items) * (place + 1) // count] for place in range(count)]


def extract(text: str, characters: int = SUMMARY_CHARACTERS) -> str:
    prose = compiled(_LINK).sub(r"\1", compiled(_NOT_PROSE).sub("\n", text))
    found = sentences(prose) or sentences(text)
    found = list(dict.fromkeys(map(_clipped, found[:: len(found) // _MOST_WEIGHED + 1])))
    if sum(len(sentence) + 1 for sentence in found) <= characters:
        return " ".join(found)
    content = {sentence: set(terms(sentence)) - STOP_WORDS for sentence in found}
    counts = Counter(term for own in content.values() for term in own)
    weights = {term: math.log(1 + count) for term, count in counts.items()}

    def worth(sentence: str) -> float:
        own = content[sentence]
        score = math.fsum(weights[term] for term in own) / math.sqrt(len(own) + 4)
        return score * (_OPENING_BONUS if sentence is found[0] else 1) * (1 if re.search(r"[.!。]$", sentence) else 0.5)

    chosen: list[str] = []
    parts = stretches(found, max(characters // _USUAL_SENTENCE, 1))
    for place, part in enumerate(parts, 1):
        # Each leaves room for a short sentence from every later stretch.
        room = characters - sum(len(sentence) + 1 for sentence in chosen) - (len(parts) - place) * _USUAL_SENTENCE // 2
        if best := max((sentence for sentence in part if len(sentence) <= room), key=worth, default=None):
            chosen.append(best)
            weights |= {term: weights[term] / 2 for term in content[best]}  # so that the next says something else
    return " ".join(chosen)


def _clipped(sentence: str) -> str:
    if len(sentence) <= _LONGEST_SENTENCE:
        return sentence
    return sentence[: _LONGEST_SENTENCE - 1].rsplit(" ", 1)[0] + "…"
