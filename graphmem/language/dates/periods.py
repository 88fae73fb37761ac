"""Calendar arithmetic. It raises ValueError or OverflowError for a date that does not exist."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

DAY = timedelta(days=1)
PAST, UNKNOWN, FUTURE = -1, 0, 1

SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600}
DAYS_IN = {"day": 1, "week": 7, "weekend": 7, "fortnight": 14}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120}


class Period(NamedTuple):
    """From `start` up to, but not including, `end`. An instant has `start == end`."""

    start: datetime
    end: datetime


def aware(moment: datetime) -> datetime:
    """Take a naive time as UTC, where Python would take it as the host's."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def storable(period: Period) -> Period:
    """The period, once it is known to exist in UTC too, which near the years 1 and 9999 it may not."""
    for moment in period:
        moment.astimezone(UTC)
    return period


def midnight(moment: datetime) -> datetime:
    return datetime(moment.year, moment.month, moment.day, tzinfo=moment.tzinfo)


def shift(moment: datetime, count: int, unit: str) -> datetime:
    """Hours are elapsed time, while days follow the wall clock: they differ when the clocks change."""
    if unit in SECONDS_IN:
        return (moment.astimezone(UTC) + timedelta(seconds=count * SECONDS_IN[unit])).astimezone(moment.tzinfo)
    if unit in DAYS_IN:
        return moment + DAY * (count * DAYS_IN[unit])
    year, month = divmod(moment.year * 12 + moment.month - 1 + count * MONTHS_IN[unit], 12)
    first = moment.replace(year=year, month=month + 1, day=1)
    last = (first + DAY * 31).replace(day=1) - DAY
    return first.replace(day=min(moment.day, last.day))


def lasting(start: datetime, count: int, unit: str) -> Period:
    return Period(start, shift(start, count, unit))


def containing(moment: datetime, unit: str) -> Period:
    """The calendar day, week (from Monday), month... of that moment. Below a day, the instant itself."""
    if unit in SECONDS_IN:
        return Period(moment, moment)
    day = midnight(moment)
    if unit == "day":
        return Period(day, day + DAY)
    if unit in DAYS_IN:
        monday = day - DAY * day.weekday()
        return Period(monday + DAY * (5 if unit == "weekend" else 0), monday + DAY * 7)
    months = min(MONTHS_IN[unit], 12)
    return lasting(day.replace(month=day.month - (day.month - 1) % months, day=1), months, "month")


def occurrences(build: Callable[[int], Period], around: int, reach: int = 1) -> list[Period]:
    """What `build` gives for the numbers near `around`, in order, less the dates that don't exist."""
    found = []
    for number in range(around - reach, around + reach + 1):
        with suppress(ValueError, OverflowError):
            found.append(build(number))
    return found


def closest(periods: list[Period], now: datetime, direction: int) -> Period:
    """The period under way, or else the nearest one in that direction."""
    if direction == PAST:
        periods = [period for period in periods if period.start <= now]
    elif direction == FUTURE:
        periods = [period for period in periods if period.end > now]
    return min(periods, key=lambda period: (max(period.start - now, now - period.end), period.end <= now))


def adjacent(periods: list[Period], now: datetime, direction: int) -> Period:
    """The nearest period in that direction, not counting one under way."""
    return closest([period for period in periods if not period.start <= now < period.end], now, direction)


def describe(period: Period) -> str:
    """The shortest ISO spelling: a year, a month, a day, a minute, or the first and last of several."""
    start, end = period
    last = end - timedelta.resolution if end > start else end
    if start == midnight(start) and end == midnight(end) and start.day == end.day == 1:
        width = len("2026") if start.month == end.month == 1 else len("2026-03")
    else:
        width = len("2026-03-04") if start == midnight(start) else len("2026-03-04 17:30")
    return " to ".join(dict.fromkeys(moment.isoformat(" ")[:width] for moment in (start, last)))
