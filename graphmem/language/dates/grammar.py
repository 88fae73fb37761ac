"""What the rules are made of: a text being read, a phrase in it, and the reading that a rule gives.

A rule is tried only at a word that can start it, and every pattern and every look around is bounded. So reading
takes linear time, and a pattern is compiled only once a text needs it.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from graphmem.language.dates.periods import FUTURE, PAST, UNKNOWN, Period, closest, storable
from graphmem.language.dates.tense import tense_of_question, tense_of_statement
from graphmem.language.dates.words import FUNCTION_WORDS, UNSPACED_DAY_WORDS, any_of
from graphmem.language.patterns import compiled

NUMBER = "0"  # stands for every number among the words that start a rule
WORD = rf"[a-zß-žа-яё]+|[0-9]+|{any_of(UNSPACED_DAY_WORDS)}"
# A phrase must not run on into a longer word, number, path or call.
_PHRASE_END = r"(?:(?<=[^\x00-\u3000])|(?![\w@/%=]|\(\)|[.,:]\d))"
_OWNER = (
    r"(?:\b(?:the|my|your|his|its|our|their|whose|every|very)|(?:^|[.!?] |\b(?:in|on|during|is|was|spent) )her"
    r"|\b(?!(?:it|that|he|she|what|who|there)')\w+'s) $"
)
_DEEPEST = 3  # "since" > "the end of" > "March"


def folded(text: str) -> str:
    """Lower case, with every offset kept: "İ" alone would become two characters."""
    return text.replace("İ", "i").replace("’", "'").lower()


class Reading(NamedTuple):
    start: int
    end: int
    period: Period | None  # None: these words are no date, and neither is any part of them
    relative: bool = False
    floating: bool = False  # it recurs ("Friday", "March"), and one occurrence was chosen


class Rule(NamedTuple):
    first_words: Iterable[str]
    pattern: str  # a space in it stands for any short run of white space
    read: Callable[["Phrase"], Reading | None]


class Scene(NamedTuple):
    """A text, and the circumstances in which it is read."""

    text: str
    lower: str
    now: datetime
    asking: bool
    rules: Mapping[str, Sequence[Rule]]
    direction: int = UNKNOWN  # when set, it overrules the tense
    expected: bool = False  # the context already says that a date comes here
    depth: int = 0

    def read(self, position: int) -> Reading | None:
        """The date that starts exactly there."""
        word = compiled(WORD).match(self.lower, position, position + 20)
        if not word or self.depth > _DEEPEST:
            return None
        for rule in self.rules.get(NUMBER if word[0].isdigit() else word[0], ()):
            match = _phrase_pattern(rule.pattern).match(self.lower, position)
            if match and (reading := self._apply(rule, match)):
                return reading
        return None

    def _apply(self, rule: Rule, match: re.Match[str]) -> Reading | None:
        try:
            reading = rule.read(Phrase(self, match))
            if reading and reading.period:
                storable(reading.period)
        except (ValueError, OverflowError):  # 31 February, or beyond the calendar
            return Reading(*match.span(), None)
        return reading


@cache
def _phrase_pattern(pattern: str) -> re.Pattern[str]:
    spaced = pattern.replace(" ?", r"\s{0,3}").replace(" ", r"\s{1,3}")
    # A pattern that ends in a lookahead only opens a phrase: another rule reads the rest.
    return re.compile(spaced if pattern.endswith(r"(?=\w)") else f"(?:{spaced}){_PHRASE_END}")


class Phrase:
    """A match of a rule's pattern, with its surroundings."""

    def __init__(self, scene: Scene, match: re.Match[str]) -> None:
        self.scene, self.match = scene, match
        self.now, self.expected = scene.now, scene.expected
        self.start, self.end = match.span()

    def __getitem__(self, group: str) -> str:
        return (self.match[group] or "") if group in self.match.re.groupindex else ""

    def written(self, group: str) -> str:
        """The group in its original case."""
        return self.scene.text[self.match.start(group) : self.match.end(group)]

    @property
    def lead(self) -> str:
        """The few words before the phrase."""
        return self.scene.lower[max(0, self.start - 40) : self.start]

    @property
    def before(self) -> str:
        """The previous word, or "" if punctuation or a line break comes between."""
        word = self.lead.rstrip(" \t\xa0").rpartition(" ")[2].rpartition("\n")[2].lstrip("(\"'“*")
        return word if word[-1:].isalnum() else ""

    @property
    def after(self) -> str:
        """The next word, likewise."""
        return self._next_word().lower()

    @property
    def is_owned(self) -> bool:
        """As in "my last week" and "on her last night", but not "I saw her last night" or "it's next week"."""
        return compiled(_OWNER).search(self.lead) is not None

    @property
    def starts_a_name(self) -> bool:
        """As in "April Jones" and "Sunday Times"."""
        word = self._next_word()
        return word.istitle() and word.lower() not in FUNCTION_WORDS

    @property
    def stands_free(self) -> bool:
        """No noun or verb follows, which could make something else of it."""
        return not self.after or self.after in FUNCTION_WORDS

    def _next_word(self) -> str:
        match = compiled(r"[ \t\xa0]{1,3}([A-Za-z]{1,20})").match(self.scene.text, self.end)
        return match[1] if match else ""

    @property
    def tense(self) -> int:
        """What the verbs say, if anything."""
        return tense_of_statement(self.scene.lower, self.start, self.end)

    @property
    def direction(self) -> int:
        """Which way to look for a date that recurs."""
        scene = self.scene
        if scene.direction:
            return scene.direction
        if self.before == "since":
            return PAST
        if scene.asking:
            return tense_of_question(scene.lower, self.start, self.end)
        if self.before in ("for", "to"):  # "booked for Friday", "moved to Friday": the verb is not what is dated
            return FUTURE if self.tense == FUTURE else UNKNOWN
        return self.tense

    def inner(self, position: int, *, now: datetime | None = None, direction: int = UNKNOWN) -> Reading | None:
        """The date that this phrase says must start there."""
        scene = self.scene
        return scene._replace(
            now=now or scene.now, direction=direction or scene.direction, expected=True, depth=scene.depth + 1
        ).read(position)

    def absolute(self, period: Period) -> Reading:
        return Reading(self.start, self.end, period)

    def relative(self, period: Period) -> Reading:
        return Reading(self.start, self.end, period, relative=True)

    def floating(self, periods: list[Period], direction: int | None = None) -> Reading:
        period = closest(periods, self.now, self.direction if direction is None else direction)
        return Reading(self.start, self.end, period, relative=True, floating=True)

    def no_date(self) -> Reading:
        return Reading(self.start, self.end, None)
