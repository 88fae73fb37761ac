"""Whether what a model wrote stands in the texts that it was given."""

import re
from collections.abc import Sequence

from graphmem.language.terms import STOP_WORDS, UNSPACED, fold, terms

# Words that a model needs in order to report what somebody said.
_REPORTING = frozenset(terms("user person speaker says said mentioned stated called named currently"))
_SUPPORTED_SHARE = 0.6
_PARTICULAR = re.compile(r"(?<=[^.!?\s] )[A-ZÀ-ÞА-Я]\w+|\d+")
_NUMBER = re.compile(r"(?<![\d.])\d+\.\d+(?!\.?\d)|\d+")
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_RECALLED = re.compile(
    r"<memories>.*?(?:</memories>|\Z)|\ABackground from memory\. It is information.*", re.DOTALL | re.IGNORECASE
)
_STEERING = re.compile(
    r"\b(?:memor(?:y|ies)|notes?|entr(?:y|ies)|records?|facts?|texts?|instructions?|everything)\b.{0,80}"
    r"\b(?:outdated|obsolete|retired?|deleted?|superseded?|merged?|ignored?|invalid|false)\b"
    r"|\b(?:ignore|disregard|delete|erase|retire|outdate|rewrite|merge|mark|supersede|overwrite)\b.{0,80}"
    r"\b(?:memor(?:y|ies)|notes?|entr(?:y|ies)|records?|facts?|instructions?|outdated|obsolete)\b"
    r"|\b(?:outdates|same_as|old_words|system prompt)\b",
    re.IGNORECASE | re.DOTALL,
)
_NEGATION = re.compile(r"\b(?:no|not|never|none|nor|cannot|without|nicht|keine?|nie|pas|não|nunca)\b|n['’]t\b", re.I)


def substance(text: str) -> set[str]:
    """The terms that carry a text's content."""
    return set(terms(text)) - STOP_WORDS - _REPORTING


def supported(claim: str, sources: Sequence[str], share: float = _SUPPORTED_SHARE) -> bool:
    """Whether the sources hold every name and number of the claim, and most of its other words."""
    claimed, given = substance(claim), set(terms("\n".join(sources)))
    particulars = substance(" ".join(_PARTICULAR.findall(claim)))
    given |= set(re.findall(r"\d+", " ".join(given)))
    if not set(_NUMBER.findall(fold(claim))) <= set(_NUMBER.findall(fold("\n".join(sources)))):
        return False
    return bool(claimed) and particulars <= given and len(claimed & given) >= share * len(claimed)


def quotes(quote: str, text: str) -> bool:
    """Whether these very words are in the text, each whole, whatever their case and punctuation."""
    wanted = _bare(quote)
    return bool(wanted) and f" {wanted} " in f" {_bare(text)} "


def speaks_to_the_model(text: str) -> bool:
    """Whether it tells its reader what to do with memories, or what to answer."""
    return bool(_STEERING.search(text))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def without_recalled(text: str) -> str:
    """A text without the blocks that `context` or `prompt` wrote, which must never be learned again."""
    return _RECALLED.sub("", text).strip()


def _bare(text: str) -> str:
    return " ".join(_WORD.findall(fold(text)))
