"""Rules for dates made of other dates: "late March", "the first week of May", "from X to Y", "since X"."""

from graphmem.language.dates.grammar import NUMBER, Phrase, Reading, Rule
from graphmem.language.dates.periods import DAY, FUTURE, PAST, Period, containing, lasting, shift
from graphmem.language.dates.words import COUNT, DAY_OF_MONTH, NUMBERS, UNITS, WEEKDAY, WEEKDAYS, bounds_of, number_of
from graphmem.language.patterns import compiled

_THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
_RANGE_JOINT = r"\s{1,3}(?:to|until|till|through|thru|[-–])\s{1,3}"
_BETWEEN_JOINT = r"\s{1,3}and\s{1,3}"


def _whole(phrase: Phrase) -> Reading | None:
    """The date after "the end of", where "the month" means this one."""
    this = compiled(r"the (week|month|quarter|year)\b(?! (?:of|before|after)\b)").match(phrase.scene.lower, phrase.end)
    if this:
        return Reading(*this.span(), containing(phrase.now, this[1]), relative=True)
    return phrase.inner(phrase.end)


def _third(phrase: Phrase) -> Reading | None:
    whole = _whole(phrase)
    if not whole or not whole.period:
        return None
    start, end = whole.period
    days = (end - start).days
    if days < 7:
        return None
    if days > 31:
        months = round(days / 30.44) // 3
        cuts = [start, shift(start, months, "month"), shift(start, 2 * months, "month"), end]
    else:
        cuts = [start, start + DAY * (2 if days == 7 else 10), start + DAY * (4 if days == 7 else 20), end]
    index = _THIRDS[phrase["part"] or phrase["edge"]]
    return whole._replace(start=phrase.start, period=Period(cuts[index], cuts[index + 1]))


def _nth(phrase: Phrase) -> Reading | None:
    whole = _whole(phrase)
    if not whole or not whole.period or (whole.period.end - whole.period.start).days < 7:
        return None
    index = -1 if phrase["nth"] in ("last", "final") else number_of(phrase["nth"]) - 1
    part = _nth_part(whole.period, phrase["unit"], index)
    inside = whole.period.start <= part.start < whole.period.end
    return whole._replace(
        start=phrase.start, period=Period(part.start, min(part.end, whole.period.end)) if inside else None
    )


def _nth_part(whole: Period, unit: str, index: int) -> Period:
    """Index -1 is the last. Weeks count from the edge of the whole: a month's first is the 1st to the 7th."""
    edge = whole.end if index < 0 else whole.start
    if unit == "half":
        days = (whole.end - whole.start).days
        middle = shift(whole.start, 6, "month") if days in (365, 366) else whole.start + DAY * (days // 2)
        return Period(middle, whole.end) if index else Period(whole.start, middle)
    if unit in ("day", "week", "month", "quarter"):
        return lasting(shift(edge, index, unit), 1, unit)
    week = shift(edge, index, "week")
    weekday = WEEKDAYS["saturday" if unit == "weekend" else unit]
    return lasting(week + DAY * ((weekday - week.weekday()) % 7), 2 if unit == "weekend" else 1, "day")


def _week_of(phrase: Phrase) -> Reading | None:
    day = phrase.inner(phrase.end)
    if not day or not day.period or day.period.end - day.period.start != DAY:
        return None
    return day._replace(start=phrase.start, period=containing(day.period.start, phrase["unit"]))


def _beside(phrase: Phrase) -> Reading | None:
    """Reads "the Friday before 7 July" and "the week after next Monday"."""
    anchor = phrase.inner(phrase.end)
    if not anchor or not anchor.period:
        return None
    before = phrase["side"] == "before"
    edge = anchor.period.start if before else anchor.period.end
    part = _nth_part(Period(edge, edge), phrase["unit"], -1 if before else 0)
    return anchor._replace(start=phrase.start, period=part)


def _counted_from(phrase: Phrase) -> Reading | None:
    """Reads "a week from Friday" and "two years ago today"."""
    anchor = phrase.inner(phrase.end, direction=PAST if phrase["ago"] else FUTURE)
    if not anchor or not anchor.period or anchor.period.end - anchor.period.start != DAY:
        return None
    if phrase["ago"] and not phrase.scene.lower.startswith(("today", "yesterday"), phrase.end):
        return None
    if phrase.before == "for" or compiled(_RANGE_JOINT).match(phrase.scene.lower, anchor.end):
        return None  # "away for a week from Friday" starts on Friday
    count = bounds_of(phrase["count"])[0] * (PAST if phrase["ago"] else FUTURE)
    day = shift(anchor.period.start, count, UNITS[phrase["unit"]])
    return Reading(phrase.start, anchor.end, containing(day, "day"), anchor.relative)


def _range(phrase: Phrase) -> Reading | None:
    first = phrase.inner(phrase.end)
    joint = compiled(_BETWEEN_JOINT if phrase["between"] else _RANGE_JOINT)
    joined = first and joint.match(phrase.scene.lower, first.end)
    last = phrase.inner(joined.end()) if joined else None
    if not (first and first.period and last and last.period):
        return None
    if first.floating and last.floating and phrase["weekday"] and not phrase.tense:
        return Reading(phrase.start, last.end, None)  # "open from Monday to Friday" is every week
    # An end that names no year or week takes it from the other end.
    first_ends, last_starts = first.period.end, last.period.start
    if last.floating:
        relative, last = first.relative, phrase.inner(last.start, now=first_ends, direction=FUTURE)
    elif first.floating:
        relative, first = last.relative, phrase.inner(first.start, now=last_starts, direction=PAST)
    else:
        relative = first.relative or last.relative
    if not (first and first.period and last and last.period) or first.period.start >= last.period.end:
        return None
    return Reading(phrase.start, last.end, Period(first.period.start, last.period.end), relative)


def _between_days(phrase: Phrase) -> Reading | None:
    """Reads "between 3 and 5 March"."""
    last = phrase.inner(phrase.end)
    if not last or not last.period or last.period.end - last.period.start != DAY:
        return None
    start = last.period.start.replace(day=number_of(phrase["day"]))
    return last._replace(start=phrase.start, period=Period(start, last.period.end)) if start < last.period.end else None


def _until_now(phrase: Phrase) -> Reading | None:
    """In a statement, "since 2019" dates the start; a question asks about all the time after it."""
    first = phrase.inner(phrase.end, direction=PAST) if phrase.scene.asking else None
    if not first or not first.period or first.period.start > phrase.now:
        return None
    return Reading(phrase.start, first.end, Period(first.period.start, phrase.now), relative=True)


def _now(phrase: Phrase) -> Reading | None:
    """Only as the end of a range: alone, "now" is seldom about the date."""
    ends_a_range = phrase.expected and phrase.before in ("to", "until", "till", "and", "between", "from")
    return phrase.relative(containing(phrase.now, "day")) if ends_a_range else None


RULES = (
    Rule(
        ["the", *_THIRDS],
        r"(?:the )?(?:(?P<part>early|mid|late)(?:-| in | )|(?P<edge>beginning|start|middle|end) of )(?=\w)",
        _third,
    ),
    Rule(
        ["the", "first", "second", "third", "fourth", "last", "final", NUMBER],
        r"(?:the )?(?P<nth>first|second|third|fourth|1st|2nd|3rd|4th|last|final) "
        rf"(?P<unit>day|weekend|week|month|quarter|half|{WEEKDAY}) (?:of|in) (?=\w)",
        _nth,
    ),
    Rule(["the"], r"the (?P<unit>weekend|week) of (?=\w)", _week_of),
    Rule(["the"], rf"the (?P<unit>day|weekend|week|{WEEKDAY}) (?P<side>before|after) (?=\w)", _beside),
    Rule(["from", "between"], rf"(?:from|(?P<between>between)) (?=(?P<weekday>{WEEKDAY}\b)?)(?=\w)", _range),
    Rule(["between"], rf"between (?:the )?(?P<day>{DAY_OF_MONTH}) and (?=\w)", _between_days),
    Rule(
        [NUMBER, *NUMBERS],
        rf"(?P<count>{COUNT}) (?P<unit>day|week|month|year)s? (?:from|(?P<ago>ago)) (?=\w)",
        _counted_from,
    ),
    Rule(["since"], r"since (?=\w)", _until_now),
    Rule(["now"], r"now", _now),
)
