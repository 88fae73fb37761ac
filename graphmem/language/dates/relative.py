"""Rules for dates counted from now: "tomorrow", "next Tuesday", "last month", "three weeks ago"."""

from graphmem.language.dates.grammar import NUMBER, Phrase, Reading, Rule
from graphmem.language.dates.named import STEP, STEPS, step_of
from graphmem.language.dates.periods import (
    DAY,
    FUTURE,
    PAST,
    SECONDS_IN,
    Period,
    adjacent,
    containing,
    lasting,
    midnight,
    shift,
)
from graphmem.language.dates.words import (
    COUNT,
    DAY_WORDS,
    DETERMINERS,
    NUMBERS,
    UNIT,
    UNITS,
    UNSPACED_DAY_WORDS,
    VAGUE_COUNTS,
    WEEKDAY,
    WEEKDAYS,
    any_of,
    bounds_of,
    word_set,
)
from graphmem.language.patterns import compiled

_WITHIN = word_set("in over for during within throughout from")
_NAMED_DAYS = word_set("black good cyber easter palm ash super fat maundy casual taco following previous first last")
_CLOCK_FOLLOWS = r",? (?:at )?\d\d?(?::\d\d|\s?[ap]m)"
# Before "in three years", these make it a length of time.
_LENGTH_CUES = r"\b(?:can|could|times?|once|twice|first|best|worst|most|not|never|\d+|how to)\b[^.!?,]*$"
_LARGE_NUMBERS = ("hundred", "thousand", "million", "hundred and")
_AWAITED = word_set("is are it's due back starts start begins leaves leaving arrives expires ends me you there")


def _day(phrase: Phrase, offset: int) -> Reading:
    return phrase.relative(containing(phrase.now + DAY * offset, "day"))


def _day_word(phrase: Phrase) -> Reading | None:
    written = phrase.written("word")
    in_a_title = (written.istitle() and phrase.before) or (written.isupper() and phrase.before == "usa")
    if not phrase.expected and (in_a_title or phrase.before in ("no", "a", "better", "brighter")):
        return None
    return _day(phrase, DAY_WORDS[phrase["word"]])


def _fixed_day(first_words: str, pattern: str, offset: int) -> Rule:
    return Rule(first_words.split(), pattern, lambda phrase: _day(phrase, offset))


def _last_night(phrase: Phrase) -> Reading | None:
    return None if phrase.is_owned or phrase.after == "of" else _day(phrase, -1)


def _weekday(phrase: Phrase) -> Reading | None:
    if not _names_a_day(phrase):
        return None
    if week := phrase["week"] or phrase["week_first"]:
        monday = containing(shift(phrase.now, STEPS[week], "week"), "week").start
        return phrase.relative(lasting(monday + DAY * WEEKDAYS[phrase["name"]], 1, "day"))
    coming = midnight(phrase.now) + DAY * ((WEEKDAYS[phrase["name"]] - phrase.now.weekday()) % 7)
    days = [lasting(coming + DAY * offset, 1, "day") for offset in (-7, 0, 7)]
    if phrase["step"] and step_of(phrase):
        return phrase.relative(adjacent(days, phrase.now, step_of(phrase)))
    direction = phrase.tense if phrase["step"] else phrase.direction
    if direction and not (phrase["step"] or phrase.scene.asking or phrase.scene.direction):
        days = [day for day in days if day.start != midnight(phrase.now)]  # they would have said "today"
    return phrase.floating(days, direction or FUTURE)


def _names_a_day(phrase: Phrase) -> bool:
    if phrase.expected or phrase["week"] or phrase["week_first"]:
        return True
    qualified = phrase.is_owned if phrase["step"] else phrase.before in DETERMINERS or phrase.before in _NAMED_DAYS
    if qualified or phrase.after == "of":
        return False
    introduced = bool(phrase["step"]) or phrase.before in ("on", "by", "until", "till", "since")
    if phrase["name"].endswith("day"):
        return introduced or not phrase.starts_a_name
    if phrase["name"] in ("sat", "sun", "wed", "mon") and phrase.written("name").islower():
        introduced = introduced and phrase.stands_free and phrase["step"] != "this"
    clock = compiled(_CLOCK_FOLLOWS).match(phrase.scene.lower, phrase.end) and phrase.written("name").istitle()
    return (introduced and not phrase.starts_a_name) or bool(clock)


def _calendar_unit(phrase: Phrase) -> Reading | None:
    """Reads "last week" as the one before this, by the calendar."""
    step, unit = step_of(phrase), UNITS[phrase["unit"]]
    if step and (phrase.is_owned or phrase.after == "of"):
        return None
    if unit == "weekend" and not step and phrase.now.weekday() < 5 and phrase.tense == PAST:
        step = -1  # on a Tuesday, "we hiked this weekend"
    return phrase.relative(containing(shift(phrase.now, step, unit), unit))


def _the_weekend(phrase: Phrase) -> Reading | None:
    if phrase.before not in ("over", "at", "on", "during") or phrase.after == "of" or not phrase.direction:
        return None
    return phrase.floating([containing(shift(phrase.now, step, "week"), "weekend") for step in (-1, 0)])


def _unit_beyond(phrase: Phrase) -> Reading | None:
    unit = UNITS[phrase["unit"]]
    return phrase.relative(containing(shift(phrase.now, -2 if phrase["back"] else 2, unit), unit))


def _stretch(phrase: Phrase) -> Reading | None:
    """A stretch such as "the past 3 months" runs through today, and "the next 3 months" from it."""
    step, unit = STEPS[phrase["step"]], UNITS[phrase["unit"]]
    if phrase.after == "of" or phrase.is_owned:
        return phrase.no_date()
    if not (phrase["count"] or phrase.expected):
        if not phrase["the"] or (phrase["step"] in ("last", "next") and phrase.before not in _WITHIN):
            return None  # "the next day" of a story
        if unit == "second":
            return None
    if unit == "weekend" and not phrase["count"]:
        return phrase.relative(containing(shift(phrase.now, min(step, 0), unit), unit))
    far = shift(phrase.now, step * bounds_of(phrase["count"] or "1")[1], unit)
    first, last = sorted((phrase.now, far))
    return phrase.relative(Period(first, last) if unit in SECONDS_IN else Period(midnight(first), midnight(last) + DAY))


def _counted(phrase: Phrase, sign: int) -> Reading:
    unit = UNITS[phrase["unit"]]
    counts = bounds_of(phrase["count"])
    if phrase["or"]:
        counts = (counts[0], bounds_of(phrase["or"])[1])
    if "half" in phrase.match[0] or ".5" in phrase.match[0]:
        if unit not in _HALVES:
            return phrase.no_date()
        unit, parts = _HALVES[unit]
        wholes = 0 if phrase["half"] else counts[0]
        counts = (wholes * parts + parts // 2,) * 2
    periods = [containing(shift(phrase.now, sign * count, unit), unit) for count in counts]
    return phrase.relative(Period(min(periods).start, max(periods).end))


def _ago(phrase: Phrase) -> Reading | None:
    if phrase.lead.rstrip().endswith(_LARGE_NUMBERS):
        return phrase.no_date()
    if phrase["way"] == "back" and (
        not phrase.stands_free or phrase.after in ("to", "in") or phrase.direction == FUTURE
    ):
        return None
    return _counted(phrase, PAST if phrase["way"] in ("ago", "back") else FUTURE)


def _in_a_while(phrase: Phrase) -> Reading | None:
    """A date in "leaving in two weeks", but in "built it in two weeks" only how long it took."""
    if phrase.expected or phrase["time"]:
        return _counted(phrase, FUTURE)
    direction = phrase.direction
    if direction == PAST or phrase.after in ("of", "ago") or UNITS[phrase["unit"]] == "second":
        return None
    if direction != FUTURE and phrase.before not in _AWAITED:
        if UNITS[phrase["unit"]] in SECONDS_IN or phrase["count"] in ("a", "an", "one"):
            return None
        if compiled(_LENGTH_CUES).search(phrase.lead):
            return None
    return _counted(phrase, FUTURE)


_HALVES = {"hour": ("minute", 60), "day": ("hour", 24), "week": ("day", 7), "month": ("day", 30), "year": ("month", 12)}
_AMOUNT = (
    rf"(?P<half>half )?(?P<count>{COUNT})(?:(?: or | to |-)(?P<or>{COUNT}))?"
    rf"(?: and a half|\.5)?(?: |(?<=\d))(?P<unit>{UNIT})(?: and a half)?"
)
_CALENDAR_UNIT = r"(?P<unit>weekend|week|wk|month|quarter|year|yr)"
_TIME_OF_DAY = r"(?: (?:morning|afternoon|evening|night))?"

RULES = (
    _fixed_day("the day", r"(?:the )?day after tomorrow", 2),
    _fixed_day("the day", r"(?:the )?day before yesterday|the night before last", -2),
    _fixed_day("this", r"this (?:morning|afternoon|evening)", 0),
    _fixed_day("aujourd", r"aujourd'hui", 0),
    _fixed_day("avant", r"avant-hier", -2),
    _fixed_day("hier", r"hier (?:soir|matin)", -1),
    _fixed_day("après pasado depois", r"après-demain|pasado mañana|depois de amanhã", 2),
    Rule(DAY_WORDS, rf"(?P<word>{any_of(DAY_WORDS)}){_TIME_OF_DAY}", _day_word),
    Rule(
        UNSPACED_DAY_WORDS,
        # After these characters, the first half of the word belongs to the word before.
        rf"(?<![说說証证證表聪聰文发發透声聲如至])(?P<word>{any_of(UNSPACED_DAY_WORDS)})",
        lambda phrase: _day(phrase, UNSPACED_DAY_WORDS[phrase["word"]]),
    ),
    Rule(["last"], r"last (?:night|evening)", _last_night),
    Rule(
        [*WEEKDAYS, "last", "this", "next"],
        rf"(?:(?P<week_first>last|this|next) week,? (?:on )?|(?P<step>{STEP}) )?(?P<name>{WEEKDAY}){_TIME_OF_DAY}"
        r"(?: (?:of )?(?P<week>last|this|next) week)?",
        _weekday,
    ),
    Rule(["last", "this", "next"], rf"(?!this past (?:month|year))(?P<step>{STEP}) {_CALENDAR_UNIT}", _calendar_unit),
    Rule(["the"], rf"the {_CALENDAR_UNIT} (?:(?P<back>before last)|after next)(?! {UNIT})", _unit_beyond),
    Rule(["the"], r"the weekend", _the_weekend),
    Rule(
        ["the", "this", "these", "last", "past", "next"],
        rf"(?P<the>the |this |these )?(?P<step>last|past|next|coming) (?:(?P<count>{COUNT}) )?(?P<unit>{UNIT})",
        _stretch,
    ),
    Rule([NUMBER, "half", *NUMBERS, *VAGUE_COUNTS], rf"{_AMOUNT} (?P<way>ago|back|from now)", _ago),
    Rule(["in"], rf"in (?:about |around |another )?{_AMOUNT}(?P<time>'?s?'? time| from now)?", _in_a_while),
)
