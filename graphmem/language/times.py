"""The times that callers give, as instants."""

from datetime import UTC, date, datetime, timedelta

from graphmem.errors import InvalidInput
from graphmem.language.dates import read_period
from graphmem.model.values import When

_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9998, 1, 1, tzinfo=UTC)


def first_moment(given: When, now: datetime) -> datetime:
    """A time with no zone is in the zone of `now`."""
    return _moments(given, now)[0]


def last_moment(given: When, now: datetime) -> datetime:
    """A day or a month counts to its end."""
    return _moments(given, now)[1]


def _moments(given: When, now: datetime) -> tuple[datetime, datetime]:
    if isinstance(given, datetime):
        start = end = given if given.tzinfo else given.replace(tzinfo=now.tzinfo)
    else:
        start, end = read_period(given.isoformat() if isinstance(given, date) else given, now)
    if not _EARLIEST <= start <= end <= _LATEST:
        raise InvalidInput(f"{given} is out of range: times run from the year 2 to 9997.")
    return start, max(start, end - timedelta(microseconds=1))
