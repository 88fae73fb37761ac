"""The value that a clause gives its attribute, and whether two values rule each other out."""

from enum import Enum, auto
from typing import NamedTuple

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.grammar import ARTICLES, MONTHS, PREPOSITIONS, WEEKDAYS
from graphmem.language.statements.words import PAUSES, Words, is_name, lowered


class Kind(Enum):
    AMOUNT = auto()  # 1,340 euros
    TIME = auto()  # 3 May, Monday at 9:15
    NUMBERED = auto()  # Node 18.19, room 4
    CODE = auto()  # ana@example.org, src/net.py
    ADDRESS = auto()
    NAME = auto()
    STATE = auto()
    WORD = auto()  # green, dark roast
    OTHER = auto()  # a description, a list, or nothing


class Value(NamedTuple):
    words: Words
    kind: Kind
    shape: Words  # the words with each figure masked: "# euros"


FIGURES = frozenset({Kind.AMOUNT, Kind.TIME, Kind.NUMBERED})
_ENDS_VALUE = PREPOSITIONS | PAUSES | grammar.RELATIVE_TIMES | grammar.FREQUENCIES | grammar.CONJUNCTIONS
_ENDS_VALUE |= grammar.RELATIVES | ARTICLES | {"every", "each", "when", "or", "(", "&", "+", "plus", "despite"}
_UNSAID = ARTICLES | {'"', "'", "`"}
_MASKS = dict.fromkeys(MONTHS, "<month>") | dict.fromkeys(WEEKDAYS, "<day>") | dict.fromkeys(("am", "pm"), "<half>")
_MASKS |= {f"{day}s": "<day>" for day in WEEKDAYS}
_MASKS |= dict.fromkeys(("q1", "q2", "q3", "q4"), "<quarter>")
_ORDINALS = {
    word: str(number)
    for number, word in enumerate("ground first second third fourth fifth sixth seventh eighth ninth tenth".split())
}
_VERSION_LABELS = frozenset({"version", "v"})


def split_value(words: Words) -> tuple[Value, Words]:
    """The first phrase of `words` as a value, and the qualifiers that follow it."""
    end = 1
    while end < len(words) and (words[end] not in _ENDS_VALUE or _carries_on(words, end)):
        end += 1
    return _classify(words[:end]), lowered(word for word in words[end:] if word != "the")


def _carries_on(words: Words, index: int) -> bool:
    """Whether a joining word is inside a name or a date: "Bank of Spain", "3 May at 9"."""
    before, joint = words[index - 1], words[index]
    after = next((word for word in words[index + 1 :] if word != "the"), "")
    if not after:
        return False
    if joint in ("at", "on", "of", ",", "the") and _is_time(words[:index]):
        return after[0].isdigit() or after.lower() in _MASKS
    if joint == "of" and before.isdigit():
        return after.lower() in MONTHS
    return joint in ("of", ",", "the", "&") and (is_name(before) or before in ("of", ",")) and is_name(after)


def _is_time(words: Words) -> bool:
    return any(word.lower() in _MASKS or (":" in word and word.replace(":", "").isdigit()) for word in words)


def _is_figure(word: str) -> bool:
    return word.lstrip("v-+.")[:1].isdigit()


def _classify(written: Words) -> Value:
    written = tuple(word for word in written if word not in _UNSAID)
    words = lowered(written)
    if len(words) == 2 and words[0] in _ORDINALS and words[1] in ("floor", "grade", "year"):
        words = (_ORDINALS[words[0]], words[1])
    if any(map(_is_figure, words)):
        words = tuple(grammar.MONTH_ABBREVIATIONS.get(word, word) for word in words)
    if _is_time(words) and (any(map(_is_figure, words)) or all(word in _MASKS for word in words)):
        words = tuple(word for word in words if word not in _ENDS_VALUE)
        return Value(words, Kind.TIME, tuple(sorted(map(_mask, words))))
    if len(words) > 2 and _is_figure(words[0]) and words[-1] in lexicon.STREETS:
        return Value(words[:-1], Kind.ADDRESS, ())
    return Value(words, _kind(written, words), tuple(map(_mask, words)))


def _mask(word: str) -> str:
    if not _is_figure(word):
        return _MASKS.get(word) or word.removesuffix("s")
    return "#" + word.lstrip("v").lstrip("0123456789.,:/-+") if "-" not in word[1:] else "#-#"


def _kind(written: Words, words: Words) -> Kind:
    if len(words) == 1 and words[0] in lexicon.STATES:
        return Kind.STATE
    if not words or len(words) > 8 or (written[0] in grammar.FUNCTION_WORDS and words[0] != "every"):
        return Kind.OTHER
    if _is_figure(words[0]) or (len(words) > 1 and _is_figure(words[1]) and _opens_amount(words[0])):
        return Kind.AMOUNT
    if _is_figure(words[-1]):
        return Kind.NUMBERED
    if len(words) == 1 and not words[0].replace("-", "").replace("'", "").isalpha():
        return Kind.CODE
    if is_name(written[0]) and is_name(written[-1]) and all(is_name(word) or len(word) < 4 for word in written):
        return Kind.NAME
    describes = any(word in lexicon.DESCRIPTIONS or word.endswith(lexicon.DESCRIPTION_ENDINGS) for word in words)
    return Kind.OTHER if describes or len(words) > 3 else Kind.WORD


def _opens_amount(word: str) -> bool:
    return word == "every" or (not word.isalnum() and word not in "<>~")


def is_version(value: Value) -> bool:
    """Whether it is "Python 3.12", rather than "bus 12"."""
    if value.kind is not Kind.NUMBERED:
        return False
    return "." in value.words[-1] or not (_VERSION_LABELS | lexicon.PRODUCTS).isdisjoint(value.words)


def exclude_each_other(old: Value, new: Value, *, changed: bool) -> bool:
    """Whether two values are of one sort and differ, neither being a closer way to say the other."""
    kinds = {old.kind, new.kind}
    if (old.kind, new.kind) == (Kind.WORD, Kind.CODE) or (
        changed and Kind.WORD in kinds and kinds & {Kind.NAME, Kind.CODE}
    ):
        return not _overlap(old.words, new.words)
    if old.kind is not new.kind or old.kind is Kind.OTHER:
        return False
    if old.kind is Kind.STATE:
        return (old.words[0], new.words[0]) in lexicon.OPPOSITE_STATES
    if old.kind not in FIGURES:
        return not _overlap(old.words, new.words)
    if (before := _seconds(old)) and (after := _seconds(new)):
        return before != after
    comparable = old.shape == new.shape or (changed and old.kind is Kind.TIME and _has_day(old) == _has_day(new))
    return comparable and not _same_figures(old, new)


def _seconds(value: Value) -> int:
    is_count = len(value.words) == 2 and value.words[0].isdecimal()
    return int(value.words[0]) * lexicon.SECONDS.get(value.shape[1], 0) if is_count else 0


def _has_day(value: Value) -> bool:
    return "<month>" in value.shape or "<day>" in value.shape


def _overlap(old: Words, new: Words) -> bool:
    """Whether one is a fuller form of the other: "Ngozi" may be "Ngozi Okafor", and also "Dr Okafor"."""
    first, second = ({*words} - grammar.ABBREVIATIONS for words in (old, new))
    has_title = (len(first) < len(old)) != (len(second) < len(new))
    return (has_title and len(first) == len(second) == 1) or first <= second or second <= first


def _same_figures(old: Value, new: Value) -> bool:
    first, second = ([plain_figure(word) for word in value.words] for value in (old, new))
    if old.kind is Kind.TIME:
        return _overlap(tuple(first), tuple(second))
    if old.kind is Kind.NUMBERED or first[0].count(".") + second[0].count(".") > 2:  # 3.11.4 is still 3.11
        return all(
            f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.") for a, b in zip(first, second, strict=True)
        )
    return first == second


def plain_figure(word: str) -> str:
    """One spelling for "9:00" and "9", and for "day" and "days"."""
    if not _is_figure(word):
        return word.removesuffix("s")
    return word.removesuffix(":00").removesuffix(".00").removesuffix(".0").lstrip("v0")


def is_small_count(word: str) -> bool:
    """A larger number before a noun may be its model or code: "501 jeans", "404 errors"."""
    return word.isdecimal() and len(word) < 3
