"""Dates found in statements and in queries."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmem.language.dates import Period, find_dates, happened, with_dates
from graphmem.language.dates.periods import describe

TUESDAY = datetime(2026, 3, 3, 10, 30, tzinfo=UTC)


def table(rows: str) -> list[tuple[str, ...]]:
    return [tuple(cell.strip() for cell in row.split("|")) for row in rows.strip().splitlines()]


def meanings(text: str, said_at: datetime = TUESDAY, *, asking: bool = False) -> str:
    return "; ".join(describe(mention.period) for mention in find_dates(text, said_at, asking=asking))


RELATIVE = """
Yesterday was long | 2026-03-02
I slept badly last night | 2026-03-02
dinner tonight? | 2026-03-03
I ran this morning | 2026-03-03
the day after tomorrow | 2026-03-05
the day before yesterday | 2026-03-01
next Tuesday | 2026-03-10
last Tuesday | 2026-02-24
last Fri | 2026-02-27
We met on Monday | 2026-03-02
We met on Tuesday | 2026-02-24
We'll meet on Monday | 2026-03-09
On Monday I’m flying to Oslo | 2026-03-09
I was ill, but I will be back on Friday | 2026-03-06
I was ill. Dentist on Friday | 2026-03-06
I booked a table for Friday | 2026-03-06
It is scheduled on Friday | 2026-03-06
see you Saturday | 2026-03-07
Friday next week | 2026-03-13
last week on Wednesday | 2026-02-25
last week | 2026-02-23 to 2026-03-01
this week | 2026-03-02 to 2026-03-08
the week after next | 2026-03-16 to 2026-03-22
last weekend | 2026-02-28 to 2026-03-01
We hiked this weekend | 2026-02-28 to 2026-03-01
We hiked over the weekend | 2026-02-28 to 2026-03-01
Any plans this weekend? | 2026-03-07 to 2026-03-08
last month | 2026-02
next quarter | 2026-04 to 2026-06
last year's budget | 2025
last summer | 2025-06 to 2025-08
this summer | 2026-06 to 2026-08
last winter | 2025-12 to 2026-02
last March | 2025-03
next May | 2026-05
in June last year | 2025-06
three weeks ago | 2026-02-09 to 2026-02-15
a couple of days ago | 2026-03-01
a few days ago | 2026-02-27 to 2026-03-01
two or three months ago | 2025-12 to 2026-01
twenty-five years ago | 2001
a year and a half ago | 2024-09
1.5 years ago | 2024-09
half an hour ago | 2026-03-03 10:00
a few years back | 2022 to 2024
in 2 weeks | 2026-03-16 to 2026-03-22
The call is in 10 minutes | 2026-03-03 10:40
ten days from now | 2026-03-13
the past 3 months | 2025-12-03 to 2026-03-03
over the last week | 2026-02-24 to 2026-03-03
in the next two days | 2026-03-03 to 2026-03-05
in March | 2026-03
I moved in June | 2025-06
I will move in January | 2027-01
we married in may | 2025-05
I have lived here since August | 2025-08
March 9th | 2026-03-09
I left on July 7th | 2025-07-07
the twenty-first of April | 2026-04-21
I was born on Feb 29 | 2024-02-29
Rent is due on the 15th | 2026-03-15
mid-April | 2026-04-11 to 2026-04-20
by the end of the month | 2026-03-21 to 2026-03-31
early next year | 2027-01 to 2027-04
I was away from Thursday to Saturday | 2026-02-26 to 2026-02-28
I will be away from Mar 30 to 2 Apr | 2026-03-30 to 2026-04-02
from 2019 until now | 2019-01-01 to 2026-03-03
I saw her last night | 2026-03-02
I met her last Friday | 2026-02-27
It's next week | 2026-03-09 to 2026-03-15
we got one last month | 2026-02
In May Ana moved | 2025-05
it was done before March | 2026-03
The wedding is in January | 2027-01
a week from Friday | 2026-03-13
two weeks from today | 2026-03-17
a year ago today | 2025-03-03
Ayer fui al cine | 2026-03-02
Ich war gestern da | 2026-03-02
Je pars demain | 2026-03-04
Я приеду завтра | 2026-03-04
我明天3点到 | 2026-03-04
"""

ABSOLUTE = """
in March 2024 | 2024-03
Sept. 2021 | 2021-09
7 July, 2023 | 2023-07-07
Friday, July 7th, 2023 | 2023-07-07
the 4th of May 1999 | 1999-05-04
04-Mar-2024 | 2024-03-04
March 3-5, 2024 | 2024-03-03 to 2024-03-05
the first week of May 2023 | 2023-05-01 to 2023-05-07
the last week of May 2023 | 2023-05-25 to 2023-05-31
the second Sunday in May 2023 | 2023-05-14
the second half of 2023 | 2023-07 to 2023-12
the week of 7 July 2023 | 2023-07-03 to 2023-07-09
the Monday before 7 July 2023 | 2023-07-03
late February 2024 | 2024-02-21 to 2024-02-29
the summer of 2019 | 2019-06 to 2019-08
in 2019 | 2019
In 2019 sales rose | 2019
in the 1990s | 1990 to 1999
2024-03-25 | 2024-03-25
at 2024-03-25T17:30:00Z | 2024-03-25
date:2024-03-25 | 2024-03-25
Q3 2025 | 2025-07 to 2025-09
the first quarter of 2025 | 2025-01 to 2025-03
25/03/2024 | 2024-03-25
3/25/24 | 2024-03-25
05.05.2024 | 2024-05-05
between 2019 and 2021 | 2019 to 2021
between 3 and 5 May 2023 | 2023-05-03 to 2023-05-05
from November to February 2023 | 2022-11 to 2023-02
from May 2021 to July | 2021-05 to 2021-07
"""

NOT_DATES = """
Chicago | pasta | my last name | May said so | I may go | we march on | Room 2019 | v2.3.1 | 2048 bytes
the second item | I sat down | the sun is out | the last day of the trip | USA Today | April told me
01/02/2024 | 31 February 2024 | in 2048 bytes | in 2000 steps | version 1.13.2024 | port 2024 | this may be wrong
these 3 may fail | we march 5 miles | I asked May first | the first may be wrong | in April's car | June Carter
my last week at work | the last night of the tour | the next day we left | the last two weeks of school
every Friday | on Mondays | Black Friday | Wednesday Addams | open from Monday to Friday | on the 15th floor
I built it in two weeks | it can be done in 3 days | the first time in 5 years | it runs in 10 minutes
date.today() | logs/2024-03-25/out | like there's no tomorrow | the song Yesterday | I ski in the winter
on her last night | Ana's last week | in May Street | told to march | 1,000 years ago | this may
a bad fall | at the last minute | I was 5 years old | call 555-2019 | it costs $2019 | ich bin hier | 说明天气
a hundred and five years ago | 1000000000000000000000000000000 days ago | 99999 years ago | last sat down
"""

QUESTIONS = """
What did I do on Friday? | 2026-02-27
What happened on Tuesday? | 2026-03-03
trips in June | 2025-06
notes from March 9th | 2025-03-09
Where will I be in June? | 2026-06
Who am I meeting on Friday? | 2026-03-06
What is on this Friday? | 2026-03-06
What is on this weekend? | 2026-03-07 to 2026-03-08
Where did we go in the summer? | 2025-06 to 2025-08
What is planned next month? | 2026-04
"""


@pytest.mark.parametrize(("text", "meaning"), table(RELATIVE))
def test_relative_dates(text: str, meaning: str) -> None:
    assert meanings(text) == meaning
    assert find_dates(text, TUESDAY)[0].relative


@pytest.mark.parametrize(("text", "meaning"), table(ABSOLUTE))
def test_absolute_dates_mean_the_same_whenever_said(text: str, meaning: str) -> None:
    assert meanings(text) == meanings(text, datetime(2031, 11, 20, tzinfo=UTC), asking=True) == meaning
    assert with_dates(text, TUESDAY) == text


@pytest.mark.parametrize("text", [cell for row in table(NOT_DATES) for cell in row])
def test_what_only_looks_like_a_date(text: str) -> None:
    assert meanings(text) == meanings(text, asking=True) == ""


@pytest.mark.parametrize(("text", "meaning"), table(QUESTIONS))
def test_questions_look_back_unless_they_plainly_look_ahead(text: str, meaning: str) -> None:
    assert meanings(text, asking=True) == meaning


def test_since_runs_to_the_moment_of_asking() -> None:
    [mention] = find_dates("What changed since June?", TUESDAY, asking=True)
    assert mention.period == Period(datetime(2025, 6, 1, tzinfo=UTC), TUESDAY)


def test_since_a_person_is_no_date() -> None:
    assert meanings("What changed since April told me?", asking=True) == ""


def test_days_are_those_of_the_place_where_it_was_said() -> None:
    auckland = ZoneInfo("Pacific/Auckland")
    period = happened("tomorrow", datetime(2026, 3, 4, 0, 5, tzinfo=auckland))
    assert period == (datetime(2026, 3, 5, tzinfo=auckland), datetime(2026, 3, 6, tzinfo=auckland))
    assert period.start.tzinfo is auckland


def test_when_the_clocks_change_a_day_is_short_and_an_hour_is_not() -> None:
    said_at = datetime(2026, 3, 29, 3, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    start, end = find_dates("today", said_at)[0].period
    assert end.astimezone(UTC) - start.astimezone(UTC) == timedelta(hours=23)
    assert meanings("an hour ago", said_at) == "2026-03-29 01:30"


def test_offsets_survive_letters_that_grow_in_lower_case() -> None:
    text = "İİ in İzmir last week."
    [mention] = find_dates(text, TUESDAY)
    assert text[mention.start : mention.end] == "last week"


def test_happened_covers_every_mention() -> None:
    period = happened("Arrived yesterday, leaving tomorrow", TUESDAY)
    assert period == (datetime(2026, 3, 2, tzinfo=UTC), datetime(2026, 3, 5, tzinfo=UTC))
    assert happened("I like pasta", TUESDAY) is None


def test_with_dates_says_what_was_meant_once() -> None:
    dated = with_dates("Tomorrow's talk covers last month, and last week.", TUESDAY)
    assert (
        dated == "Tomorrow's (2026-03-04) talk covers last month (2026-02), and last week (2026-02-23 to 2026-03-01)."
    )
    assert with_dates(dated, TUESDAY) == dated


PIECES = (
    "the last next this first end of mid- since from to between and in on ago a few half 0 1 31 29th 2024 9999 "
    "99999 ٣ ² day week weekend month years hours Feb may Friday summer Q4 today now before was will , . - / İ 明天"
)
soups = st.lists(st.sampled_from(PIECES.split()), max_size=12).map(" ".join)
examples = st.sampled_from([row[0] for row in table(RELATIVE + ABSOLUTE.lstrip())])
zones = st.sampled_from([UTC, ZoneInfo("Pacific/Kiritimati"), ZoneInfo("America/Sao_Paulo")])
moments = st.builds(
    lambda moment, zone: moment.replace(tzinfo=zone),
    st.datetimes() | st.sampled_from([datetime.min, datetime.max]),
    zones,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(soups | examples | st.text(), moments, st.booleans())
def test_mentions_are_well_formed_for_any_text_at_any_time(text: str, said_at: datetime, asking: bool) -> None:
    read_to = 0
    for mention in find_dates(text, said_at, asking=asking):
        assert read_to <= mention.start < mention.end <= len(text)
        assert mention.period.start < mention.period.end
        assert mention.period.start.tzinfo is mention.period.end.tzinfo is said_at.tzinfo
        read_to = mention.end
    assert len(with_dates(text, said_at)) >= len(text)
