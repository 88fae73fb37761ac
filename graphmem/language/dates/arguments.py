"""Read an argument that must be a time, such as `since="last week"`."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo

from graphmem.errors import InvalidInput
from graphmem.language.dates.mentions import scene_of
from graphmem.language.dates.periods import DAY, Period, aware, containing, lasting, storable
from graphmem.language.patterns import compiled

_LONGEST = 100
_ISO_MONTH = r"(\d{4})(?:[-/](\d\d?))?"
_ISO_WEEK = r"\d{4}-?W\d\d"
_ISO_ORDINAL_DAY = r"(\d{4})-(\d{3})"
_ISO_DAY = r"\d{4}-\d\d-\d\d|\d{8}|\d{4}-?W\d\d-?\d"
_ISO_INSTANT = rf"(?:{_ISO_DAY})[T ]\d\d[\d:.,]*(?:Z|[-+][\d:]+)?"
_DAY_AND_MONTH = r"\b(0?[1-9]|1[0-2])[-/.](0?[1-9]|1[0-2])[-/.]\d{2,4}\b"
# The names that RFC 2822 defines. Others are ambiguous: IST is India, Ireland and Israel.
_ZONE_HOURS = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = (
    r"(?:\bat |(?<![^ ,]))(?:(?P<named>noon|midday|midnight)|(?P<hour>\d\d?)(?=:\d\d| ?[ap]\.?m\b)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?)?(?: ?(?P<half>[ap])\.?m\b\.?)?)"
    r"(?: ?(?P<zone>(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?|utc?|gmt|z|[ecmp][sd]t)(?: \([a-z ]+\))?)?(?![^ ,])"
)


def read_period(value: str, now: datetime) -> Period:
    """The period that the whole of `value` names. With a time of day, that is an instant: `start == end`.

    A zone in the value is kept, since it tells where something was said. Without one, the zone is `now`'s.
    """
    text = " ".join(value.split())
    try:
        period = _read(text, aware(now)) if len(text) <= _LONGEST else None
        if period:
            return storable(period)
    except (ValueError, OverflowError):
        pass
    raise InvalidInput(_complaint(text))


def _read(text: str, now: datetime) -> Period | None:
    if text.lower() in ("now", "right now"):
        return Period(now, now)
    if period := _iso(text.upper(), now.tzinfo):
        return period
    clock = compiled(_CLOCK).search(text.lower())
    return _at_clock(clock, now) if clock else _in_words(text, now)


def _iso(text: str, zone: tzinfo | None) -> Period | None:
    if match := compiled(_ISO_MONTH).fullmatch(text):
        return containing(datetime(int(match[1]), int(match[2] or 1), 1, tzinfo=zone), "month" if match[2] else "year")
    if match := compiled(_ISO_ORDINAL_DAY).fullmatch(text):
        day = datetime(int(match[1]), 1, 1, tzinfo=zone) + DAY * (int(match[2]) - 1)
        return lasting(day, 1, "day") if day.year == int(match[1]) else None
    for pattern, unit in ((_ISO_DAY, "day"), (_ISO_WEEK, "week"), (_ISO_INSTANT, "second")):
        if compiled(pattern).fullmatch(text):
            moment = datetime.fromisoformat(text)
            return containing(moment if moment.tzinfo else moment.replace(tzinfo=zone), unit)
    return None


def _in_words(text: str, now: datetime) -> Period | None:
    # The "in" of "in 2 weeks" is part of the date, and that of "in March" is not.
    for candidate in (text, compiled(r"(?i)^(?:on|during|in) ").sub("", text)):
        reading = scene_of(candidate, now, asking=True)._replace(expected=True).read(0)
        if reading and reading.end == len(candidate):
            return reading.period
    return None


def _at_clock(clock: re.Match[str], now: datetime) -> Period | None:
    if clock["zone"]:
        now = now.astimezone(_zone(clock["zone"]))
    rest = f"{clock.string[: clock.start()].strip(' ,')} {clock.string[clock.end() :].strip(' ,')}".strip()
    day = _iso(rest.upper(), now.tzinfo) or _in_words(rest or "today", now)
    if not day or day.end - day.start != DAY:
        return None
    moment = datetime.combine(day.start.date(), _time_of_day(clock), now.tzinfo)
    return Period(moment, moment)


def _time_of_day(clock: re.Match[str]) -> time:
    if clock["named"]:
        return time(0 if clock["named"] == "midnight" else 12)
    hour = int(clock["hour"])
    if clock["half"]:
        if not 1 <= hour <= 12:
            raise ValueError("no such hour")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    microsecond = int((clock["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(clock["minute"] or 0), int(clock["second"] or 0), microsecond)


def _zone(name: str) -> tzinfo:
    if offset := compiled(r"([-+])(\d\d??):?([0-5]\d)?$").search(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    if name[-1].isdigit():
        raise ValueError("no such offset")
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name in _ZONE_HOURS else UTC


def _complaint(text: str) -> str:
    shown = repr(text if len(text) <= _LONGEST else text[:_LONGEST] + "...")
    either_way = compiled(_DAY_AND_MONTH).match(text)
    if either_way and int(either_way[1]) != int(either_way[2]):
        return f"{shown} is ambiguous: the day or the month could come first. Write it as YYYY-MM-DD."
    return (
        f"Can't read {shown} as a time. Use a date that exists, in ISO 8601 ('2026-03', '2026-03-04', "
        "'2026-03-04T17:30') or in words ('yesterday', 'last week', '3 days ago')."
    )
