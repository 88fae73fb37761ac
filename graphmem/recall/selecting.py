"""From the filters that a caller gave to what they select."""

from collections.abc import Sequence
from datetime import datetime

from graphmem.errors import InvalidInput
from graphmem.language.times import first_moment, last_moment
from graphmem.model.filters import Filters, Search, Selection
from graphmem.model.records import Status

EVERY_STATUS: Sequence[Status] = ("current", "superseded", "merged", "archived")


def _period(filters: Filters, now: datetime) -> tuple[datetime | None, datetime | None]:
    since = None if filters.since is None else first_moment(filters.since, now)
    until = None if filters.until is None else last_moment(filters.until, now)
    if since and until and since > until:
        raise InvalidInput(f"since ({since:%Y-%m-%d %H:%M}) is after until ({until:%Y-%m-%d %H:%M}).")
    return since, until


def for_listing(filters: Filters, now: datetime, *, clearing: bool = False) -> Selection:
    # A transcript shows every message, retired or not.
    usual: Sequence[Status] = (
        EVERY_STATUS if clearing else ("current", "superseded") if filters.thread else ("current",)
    )
    return Selection(filters, now, usual if filters.status is None else filters.status, *_period(filters, now))


def for_search(search: Search, now: datetime) -> Selection:
    usual: Sequence[Status] = ("current", "superseded") if search.history else ("current",)
    return Selection(
        search,
        now,
        usual if search.status is None else search.status,
        *_period(search, now),
        as_of=None if search.as_of is None else last_moment(search.as_of, now),
        known_at=None if search.known_at is None else last_moment(search.known_at, now),
        spoken_only=search.roles is None,
    )


def is_plain(search: Search) -> bool:
    """Whether it selects nearly all the current memories, so that the indexes need no filter."""
    return _narrowed_by(search) <= {"except_kinds"}


def is_told_by_cards(search: Search) -> bool:
    """Whether a card can tell by itself if it is selected. Summaries are on no shelf."""
    by_label = _narrowed_by(search) <= {"except_kinds", "kinds", "speaker", "thread"}
    return by_label and "summary" not in (search.kinds or ())


def _narrowed_by(search: Search) -> set[str]:
    given = {name for name in (*Filters.model_fields, "as_of", "known_at") if getattr(search, name) is not None}
    return given | {"history"} if search.history else given
