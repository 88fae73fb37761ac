"""Whether the words around a date look back or ahead. A guess from verbs, with no parser."""

import re
from collections.abc import Iterator

from graphmem.language.dates.periods import FUTURE, PAST, UNKNOWN
from graphmem.language.dates.words import word_set

# Characters read on each side. The bound keeps a text with no full stops linear.
_REACH = 100
_WORD_OR_STOP = r"[a-z]+(?:'[a-z]+)?|[.!?;](?!\w)|\n"
_STOPS = frozenset(".!?;\n")

_PAST = word_set(
    "was were did had wasn't weren't didn't hadn't haven't hasn't been went came got saw met took made gave said "
    "told left bought sold ran ate drank flew drove rode wrote spoke began won lost found felt broke fell paid sent "
    "spent built taught caught brought thought knew kept slept swam sang threw wore woke became heard held sat stood "
    "chose forgot drew grew led born done gone seen taken ago"
)
_FUTURE = word_set("will won't shall gonna upcoming")
_INTENT = word_set("due scheduled planned plan plans planning let's lets remind deadline expires starts wait hope")
_INTENT_BEFORE_TO = word_set("need needs have has want wants got hoping like about supposed forget remember")
_LOOKING_AHEAD = {("see", "you"), ("is", "on"), ("is", "in")}
_NOT_PLANS = word_set("feeling thinking recovering missing amazing interesting")
_PRESENT_BE = word_set("am is are be i'm im we're you're they're he's she's it's get getting")
_NOT_PAST = word_set("need speed feed seed indeed hundred exceed proceed succeed shed excited tired interested")


def tense_of_statement(text: str, start: int, end: int) -> int:
    """The verb nearest before the date decides, or else the first one after it."""
    before, after = _sentence_around(text, start, end)
    return next(reversed(list(_cues(before))), UNKNOWN) or next(_cues(after), UNKNOWN)


def tense_of_question(text: str, start: int, end: int) -> int:
    """A question to a memory is about the past, unless it plainly is not."""
    before, after = _sentence_around(text, start, end)
    words = before + after
    if not {"did", "was", "were", "had"}.isdisjoint(words):
        return PAST
    ahead = any(_is_future(word) or word in ("due", "scheduled", "planned") for word in words)
    under_way = not {"am", "is", "are", "what's", "who's"}.isdisjoint(words) and any(map(_is_participle, words))
    return FUTURE if ahead or under_way else PAST


def _sentence_around(text: str, start: int, end: int) -> tuple[list[str], list[str]]:
    before = re.findall(_WORD_OR_STOP, text[max(0, start - _REACH) : start])
    after = re.findall(_WORD_OR_STOP, text[end : end + _REACH])
    return _up_to_stop(before[::-1])[::-1], _up_to_stop(after)


def _up_to_stop(words: list[str]) -> list[str]:
    return next((words[:index] for index, word in enumerate(words) if word in _STOPS), words)


def _cues(words: list[str]) -> Iterator[int]:
    padded = ["", "", *words, ""]
    for earlier, previous, word, following in zip(padded, padded[1:], words, padded[3:], strict=False):
        present = previous in _PRESENT_BE or earlier in _PRESENT_BE
        if _is_future(word) or word in _INTENT or (word in _INTENT_BEFORE_TO and following == "to"):
            yield PAST if previous in ("was", "were") else FUTURE
        elif (present and _is_participle(word)) or (word, following) in _LOOKING_AHEAD:
            yield FUTURE
        elif word in _PAST or (_is_regular_past(word) and not present):
            yield PAST


def _is_future(word: str) -> bool:
    return word in _FUTURE or word.endswith("'ll")


def _is_participle(word: str) -> bool:
    if word in _NOT_PLANS:
        return False
    return len(word) > 4 and word.endswith("ing") and not word.endswith(("thing", "morning", "evening", "during"))


def _is_regular_past(word: str) -> bool:
    return len(word) > 3 and word.endswith("ed") and word not in _NOT_PAST
