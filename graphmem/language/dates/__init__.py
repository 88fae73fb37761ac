"""Time in text: which period some words mean, given when and where they were said.

Periods are half-open and in the zone of the reference time. The host's clock and zone are never read.
"""

from graphmem.language.dates.arguments import read_period
from graphmem.language.dates.cues import asks_when, recency_of, speaks_of_time
from graphmem.language.dates.mentions import Mention, find_dates, happened, with_dates
from graphmem.language.dates.periods import Period

__all__ = [
    "Mention",
    "Period",
    "asks_when",
    "find_dates",
    "happened",
    "read_period",
    "recency_of",
    "speaks_of_time",
    "with_dates",
]
