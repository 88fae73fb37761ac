"""Rules for dates named by the calendar: "7 July", "March 2024", "2026-03-04", "Q3", "last summer"."""

from collections.abc import Callable
from datetime import datetime

from graphmem.language.dates.grammar import NUMBER, Phrase, Reading, Rule
from graphmem.language.dates.periods import FUTURE, Period, adjacent, containing, lasting, occurrences, shift
from graphmem.language.dates.words import (
    DAY_OF_MONTH,
    DETERMINERS,
    MEASURES,
    MONTH,
    MONTHS,
    ORDINALS,
    SEASON,
    SEASONS,
    WEEKDAY,
    WEEKDAYS,
    YEAR,
    any_of,
    number_of,
    word_set,
)

STEPS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
STEP = r"(?:this past|this coming|last|this|next)"

_TIME_PREPOSITIONS = word_set("in since during until till throughout")
_PREPOSITIONS = _TIME_PREPOSITIONS | word_set("on by from to for before after around through of between circa")
_BOUNDS = word_set("before after by from for of around through")
_VERBS = word_set("may march mar fall spring")
_PEOPLE = word_set("jan april may june august summer autumn")
_PLACES = word_set("street st road avenue lane park hall square county lake")
_PLAIN_MONTHS = word_set("january february july september october november december")
_LABELS = word_set("version v build release room no number id ticket order model part ref firmware port")


def step_of(phrase: Phrase) -> int:
    return STEPS[phrase["step"].split()[-1]]


def _date(phrase: Phrase, year: int, month: int = 1, day: int = 1) -> datetime:
    return datetime(year, month, day, tzinfo=phrase.now.tzinfo)


def _yearly(phrase: Phrase, build: Callable[[int], Period], reach: int = 2) -> Reading:
    """Settle the year of something that comes every year: as written, by "last" or "next", or by the tense."""
    if phrase["year"]:
        return phrase.absolute(build(_full_year(phrase["year"], phrase.now)))
    if phrase["year_step"]:
        return phrase.relative(build(phrase.now.year + STEPS[phrase["year_step"]]))
    periods = occurrences(build, phrase.now.year, reach)
    if not phrase["step"]:
        return phrase.floating(periods)
    if step := step_of(phrase):
        return phrase.relative(adjacent(periods, phrase.now, step))
    # "This summer" is this year's, unless the tense rules that out.
    if phrase.scene.asking or not phrase.direction:
        under_way = [period for period in periods if period.start <= phrase.now < period.end]
        return phrase.relative(under_way[0] if under_way else build(phrase.now.year))
    return phrase.floating(periods)._replace(floating=False)


def _full_year(year: str, now: datetime) -> int:
    """Two digits mean the latest such year that is at most twenty ahead."""
    digits = year.lstrip("'")
    return int(digits) if len(digits) == 4 else now.year + 20 - (now.year + 20 - int(digits)) % 100


def _days_of_month(phrase: Phrase) -> Reading | None:
    if not (phrase["year"] or phrase["weekday"]) and _is_counting(phrase):
        return None
    month, first, last = MONTHS[phrase["month"]], number_of(phrase["day"]), number_of(phrase["to"] or phrase["day"])
    if last < first:
        return None

    def build(year: int) -> Period:
        return Period(_date(phrase, year, month, first), shift(_date(phrase, year, month, last), 1, "day"))

    return _yearly(phrase, build, reach=8 if (month, last) == (2, 29) else 1)


def _is_counting(phrase: Phrase) -> bool:
    """As in "march 5 miles", "these 3 may fail" and "I asked May first"."""
    day, month = phrase["day"], phrase["month"]
    day_last = phrase.match.start("day") > phrase.match.start("month")
    if day_last and phrase.after in MEASURES and day.isdigit():
        return True
    if phrase.expected:
        return False
    introduced = phrase.before in _PREPOSITIONS
    if not day[0].isdigit():
        return not (introduced and phrase.stands_free) if day_last else "of" not in phrase.match[0].split()
    if month in _VERBS and phrase.written("month").islower():
        return not (introduced or not day.isdigit()) or (not day_last and not phrase.stands_free)
    return phrase.before in _LABELS


def _month(phrase: Phrase) -> Reading | None:
    name = phrase["name"]
    plain = name in _PLAIN_MONTHS or (name not in _PEOPLE and phrase.before in _BOUNDS and phrase.stands_free)
    if not _names_a_time(phrase, plain=plain):
        return None
    return _yearly(phrase, lambda year: lasting(_date(phrase, year, MONTHS[name]), 1, "month"))


def _season(phrase: Phrase) -> Reading | None:
    # With no year, "in summer" and "in the winter" are mostly about habits.
    pinned = phrase["year"] or phrase["year_step"] or phrase["step"] or phrase.expected
    if not (pinned or (phrase.scene.asking and phrase.tense)):
        return None
    if not _names_a_time(phrase, plain=False):
        return None
    return _yearly(phrase, lambda year: lasting(_date(phrase, year, SEASONS[phrase["name"]]), 3, "month"))


def _quarter(phrase: Phrase) -> Reading | None:
    if not _names_a_time(phrase, plain=False) or (phrase["ordinal"] and not (phrase["year"] or phrase["year_step"])):
        return None
    month = 3 * number_of(phrase["name"] or phrase["ordinal"]) - 2
    return _yearly(phrase, lambda year: lasting(_date(phrase, year, month), 1, "quarter"))


def _names_a_time(phrase: Phrase, *, plain: bool) -> bool:
    """Months and seasons are people and verbs too. `plain` is for the words that hardly ever are."""
    if phrase["year"] or phrase["year_step"]:
        return phrase.after not in MEASURES
    if phrase["name"] in _VERBS and phrase.written("name").islower() and not phrase.stands_free:
        return phrase["step"] in ("last", "next") and not phrase.is_owned and phrase["name"] != "may"
    if phrase["step"]:
        return not phrase.is_owned and (phrase["step"], phrase.written("name")) != ("this", "may")
    if phrase.starts_a_name and (phrase.before != "in" or phrase.after in _PLACES):
        return False
    if phrase.scene.lower.startswith("'s", phrase.end):
        return False
    if phrase["name"] in _PEOPLE and phrase.before in ("since", "until", "till", "before", "after"):
        return phrase.stands_free  # not "since April told me"
    if phrase.expected or phrase.before in _TIME_PREPOSITIONS:
        return True
    return plain and phrase.before not in DETERMINERS


def _numeric(phrase: Phrase) -> Reading | None:
    if phrase.before in _LABELS:
        return phrase.no_date()
    if phrase["month"]:
        month, day = int(phrase["month"]), int(phrase["day"])
    else:
        month, day = sorted((int(phrase["one"]), int(phrase["other"])))
        if month != day <= 12:  # 01/02/2024 is January to some and February to others
            return phrase.no_date()
    return phrase.absolute(lasting(_date(phrase, _full_year(phrase["year"], phrase.now), month, day), 1, "day"))


def _numeric_month(phrase: Phrase) -> Reading | None:
    if not (phrase.expected or phrase.before in _PREPOSITIONS):
        return None
    return phrase.absolute(lasting(_date(phrase, int(phrase["year"]), int(phrase["month"])), 1, "month"))


def _years(phrase: Phrase) -> Reading | None:
    first, last = int(phrase["year"]), int(phrase["to"] or phrase["year"])
    if phrase.after in MEASURES or last < first or phrase.scene.lower.startswith("-", phrase.end):
        return None
    likely_a_count = first % 100 == 0 or first in (1536, 2048) or not 1900 < first < 2100
    if phrase.expected or phrase.before in _TIME_PREPOSITIONS or phrase.before == "year":
        sure = phrase.stands_free or not likely_a_count
    else:
        sure = phrase.before in _PREPOSITIONS - {"to", "on"} and phrase.stands_free and not likely_a_count
    return phrase.absolute(lasting(_date(phrase, first), last - first + 1, "year")) if sure else None


def _decade(phrase: Phrase) -> Reading | None:
    return phrase.absolute(lasting(_date(phrase, int(phrase["year"])), 1, "decade"))


def _day_alone(phrase: Phrase) -> Reading | None:
    """Reads "on the 15th", but not "on the 15th floor"."""
    if not (phrase.expected or phrase.before in ("on", "by", "until", "since")) or not phrase.stands_free:
        return None
    month, day = containing(phrase.now, "month").start, number_of(phrase["day"])
    days = occurrences(lambda step: lasting(shift(month, step, "month").replace(day=day), 1, "day"), 0, reach=2)
    return phrase.floating(days, phrase.direction or FUTURE)


_NO_MEASURE = rf"(?! {any_of(MEASURES)}\b)"
_ITS_YEAR = rf"(?:(?:, ?| of | |-)(?P<year>{YEAR}|'\d\d){_NO_MEASURE}|,? (?:of )?(?P<year_step>last|this|next) year)?"
_ON_WEEKDAY = rf"(?:(?P<weekday>{WEEKDAY})\.?,? )?"
_MONTH = rf"(?P<month>{MONTH})(?:(?<!\w{{5}})(?<!may)(?<!june|july)\.(?= \d))?"
_DAYS = rf"(?P<day>{DAY_OF_MONTH})(?:(?: ?[-–] ?| to | through )(?P<to>{DAY_OF_MONTH}){_NO_MEASURE})?"
_NO_NEXT_MONTH = rf"(?(to)(?! (?:of )?{MONTH}\b))"  # "Jan 30 to 2 Feb"
_CLOCK = r"(?:t\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:z|[-+]\d\d:?\d\d)?)?"
_DAY_STARTS = (NUMBER, "the", "twenty", "thirty", *ORDINALS, *WEEKDAYS)
_STEP_STARTS = ("last", "this", "next")

RULES = (
    Rule(
        [NUMBER, *WEEKDAYS],
        rf"{_ON_WEEKDAY}(?P<year>{YEAR})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?){_CLOCK}(?!-\w)",
        _numeric,
    ),
    # A short year only after slashes: 1.13.24 is a version.
    Rule(
        [NUMBER, *WEEKDAYS],
        rf"{_ON_WEEKDAY}(?P<one>\d\d?)(?P<mark>[-/.])(?P<other>\d\d?)(?P=mark)(?P<year>{YEAR}|(?<=/)\d\d)(?!-\w)",
        _numeric,
    ),
    Rule([NUMBER], rf"(?P<year>{YEAR})-(?P<month>0[1-9]|1[0-2])(?!-)", _numeric_month),
    Rule([NUMBER], rf"(?P<month>0?[1-9]|1[0-2])/(?P<year>{YEAR})", _numeric_month),
    Rule(_DAY_STARTS, rf"{_ON_WEEKDAY}(?:the )?{_DAYS}(?: of |\.? |-|){_MONTH}{_ITS_YEAR}", _days_of_month),
    Rule([*MONTHS, *WEEKDAYS], rf"{_ON_WEEKDAY}{_MONTH} ?(?:the )?{_DAYS}{_NO_NEXT_MONTH}{_ITS_YEAR}", _days_of_month),
    Rule([*MONTHS, *_STEP_STARTS], rf"(?:(?P<step>{STEP}) )?(?P<name>{MONTH})(?:\.(?= {YEAR}))?{_ITS_YEAR}", _month),
    Rule([*SEASONS, *_STEP_STARTS, "the"], rf"(?:(?P<step>{STEP}) |the )?(?P<name>{SEASON}){_ITS_YEAR}", _season),
    Rule([NUMBER], rf"(?P<year>{YEAR})[-\s]?q(?P<name>[1-4])", _quarter),
    Rule(
        ["q", "the", "first", "second", "third", "fourth", NUMBER],
        rf"(?:q(?P<name>[1-4])|(?:the )?(?P<ordinal>first|second|third|fourth|1st|2nd|3rd|4th) quarter){_ITS_YEAR}",
        _quarter,
    ),
    Rule([NUMBER], rf"(?P<year>{YEAR})(?: ?[-–] ?(?P<to>{YEAR}))?", _years),
    Rule(["the"], r"the (?P<year>(?:19|20)\d0)'?s", _decade),
    Rule(["the"], r"the (?P<day>[0-3]?\d(?:st|nd|rd|th))", _day_alone),
)
