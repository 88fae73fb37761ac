"""Arguments that must be a time."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from email.utils import format_datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.errors import InvalidInput
from graphmem.language.dates import read_period
from graphmem.language.dates.periods import describe

TOKYO = ZoneInfo("Asia/Tokyo")
NOW = datetime(2026, 3, 3, 10, 30, 15, tzinfo=TOKYO)


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    [
        ("2026", "2026|this year|in 2026"),
        ("2026-03", "2026-03|2026/3|March|MARCH 2026|in march|03/2026"),
        ("2025-05", "may"),
        (
            "2026-03-04",
            "2026-03-04|20260304|2026-W10-3|2026-063|2026/03/04|2026-3-4|4 Mar 2026| Tomorrow |4th march 2026",
        ),
        ("2026-02-28", "3 days ago|saturday|on Sat|28/02/2026|Feb 28"),
        ("2026-02-23 to 2026-03-01", "last week|LAST  WEEK|2026-W09"),
        ("2026-02-24 to 2026-03-03", "past week|last 7 days"),
    ],
)
def test_periods(meaning: str, spellings: str) -> None:
    for value in spellings.split("|"):
        period = read_period(value, NOW)
        assert describe(period) == meaning, value
        assert period.start.tzinfo is TOKYO


@pytest.mark.parametrize(
    ("value", "instant"),
    [
        ("now", "2026-03-03T10:30:15+09:00"),
        ("2 hours ago", "2026-03-03T08:30:15+09:00"),
        ("in 10 minutes", "2026-03-03T10:40:15+09:00"),
        ("2026-03-04T17", "2026-03-04T17:00:00+09:00"),
        ("2026-03-04 17:30", "2026-03-04T17:30:00+09:00"),
        ("2026-03-04t17:30:01.5z", "2026-03-04T17:30:01.500000+00:00"),
        ("2026-03-04T17:30-05:00", "2026-03-04T17:30:00-05:00"),
        ("2026-03-04 17:30:00 UTC", "2026-03-04T17:30:00+00:00"),
        ("2026/03/04 17:30", "2026-03-04T17:30:00+09:00"),
        ("March 4, 2026 5:30 pm", "2026-03-04T17:30:00+09:00"),
        ("12:05 AM on March 4th", "2025-03-04T00:05:00+09:00"),
        ("yesterday at noon", "2026-03-02T12:00:00+09:00"),
        ("5pm", "2026-03-03T17:00:00+09:00"),
        ("Wed, 04 Mar 2026 17:30:00 +0100 (CET)", "2026-03-04T17:30:00+01:00"),
        ("Wed, 4 Mar 2026 17:30 EST", "2026-03-04T17:30:00-05:00"),
        ("Wed Mar  4 17:30:00 2026", "2026-03-04T17:30:00+09:00"),
    ],
)
def test_instants_keep_the_zone_they_name(value: str, instant: str) -> None:
    start, end = read_period(value, NOW)
    assert start.isoformat() == end.isoformat() == instant


@pytest.mark.parametrize(
    "value",
    "|pasta|last name|yesterday or so|2026-13|2026-02-30|31 February|2026-366|0000|9999|12|13pm|25:00|March 5pm".split(
        "|"
    ),
)
def test_anything_else_is_an_error_that_names_the_value_and_the_fix(value: str) -> None:
    with pytest.raises(InvalidInput, match="ISO 8601") as error:
        read_period(value, NOW)
    assert repr(value) in str(error.value)


@pytest.mark.parametrize("value", ["01/02/2024", "1.2.2024", "01/02/24 17:30"])
def test_day_and_month_in_doubt(value: str) -> None:
    with pytest.raises(InvalidInput, match=r"ambiguous.*YYYY-MM-DD"):
        read_period(value, NOW)


offsets = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.datetimes(datetime(1900, 1, 1), datetime(2199, 1, 1), timezones=offsets))
def test_timestamps_round_trip(moment: datetime) -> None:
    assert read_period(moment.isoformat(), NOW) == (moment, moment)
    assert read_period(format_datetime(moment), NOW).start == moment.replace(microsecond=0)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.text("0123456789-/:+ TWZapm."), st.datetimes(timezones=st.just(UTC)))
def test_the_only_error_is_invalid_input(value: str, now: datetime) -> None:
    with suppress(InvalidInput):
        start, end = read_period(value, now)
        assert start <= end
