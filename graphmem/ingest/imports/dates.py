"""Dates as files spell them. Whether the day or the month comes first is settled by the source as a whole."""

import contextlib
import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from graphmem.errors import InvalidInput
from graphmem.ingest.imports.entries import Unusable, present
from graphmem.language.times import first_moment

_NO_ZONE = timezone(timedelta(), "no zone")
# A date that reads differently on these two days depends on when the file was written, which nothing tells.
_TWO_DAYS = datetime(2028, 1, 1, tzinfo=_NO_ZONE), datetime(2032, 7, 2, tzinfo=_NO_ZONE)
_NUMERIC = re.compile(r"(?:[^\W\d]+\.?,? )?(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(?![-/.]\d)")
_SHORT_YEAR = re.compile(r"(\d\d?)[- ]([^\W\d]{3,9})[- ](\d\d)\b(?!:)")
_NUMBER = re.compile(r"\d{5}(?:[.,]\d+)?|\d{9,19}(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=_NO_ZONE)
_SPREADSHEET_DAYS = 100_000
_LATEST_SECONDS = 1e11
_UNREADABLE = "its date can't be read; write it as YYYY-MM-DD"


class Dates:
    def __init__(self, zone: tzinfo, day_first: bool | None) -> None:
        self._zone = zone
        self._day_first = day_first
        self._proofs: dict[bool, str] = {}
        self._guess: str | None = None

    def read(self, value: object, place: str) -> datetime | None:
        """With no zone if the value has none."""
        if present(value) is None:
            return None
        text = " ".join(unicodedata.normalize("NFKC", str(value)).split())
        try:
            time = (
                self._counted(float(text.replace(",", "."))) if _NUMBER.fullmatch(text) else self._spelled(text, place)
            )
            first_moment(time, _TWO_DAYS[0])
        except (ValueError, OverflowError, OSError):
            raise Unusable(_UNREADABLE, value) from None
        return time.replace(tzinfo=None) if time.tzinfo is _NO_ZONE else time

    def stamp(self, value: object, place: str) -> datetime | None:
        """A server's timestamp. Its UTC says nothing of where the user was, so "yesterday" goes by the setting."""
        time = self.read(value or None, place)
        return time.astimezone(self._zone) if time and time.utcoffset() == timedelta() else time

    def settle(self) -> bool:
        """Call after reading everything. True if some dates were guessed, so that all must be read again."""
        if not self._guess:
            return False
        remedy = "Say which with day_first= (--day-first or --month-first), or write dates as YYYY-MM-DD."
        if len(self._proofs) == 2:
            raise InvalidInput(
                f"{self._guess} is ambiguous: the day comes first in {self._proofs[True]}, "
                f"and the month in {self._proofs[False]}. {remedy}"
            )
        if not self._proofs:
            raise InvalidInput(f"{self._guess} is ambiguous: the day or the month could come first. {remedy}")
        self._day_first, self._guess = next(iter(self._proofs)), None
        return True

    def _counted(self, number: float) -> datetime:
        """A spreadsheet's days, or Unix time in seconds or a thousandth, millionth or billionth of one."""
        if number < _SPREADSHEET_DAYS:
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86400))
        while number > _LATEST_SECONDS:
            number /= 1000
        return datetime.fromtimestamp(number, UTC).astimezone(self._zone)

    def _spelled(self, text: str, place: str) -> datetime:
        with contextlib.suppress(ValueError):
            return datetime.fromisoformat(text)
        if numeric := _NUMERIC.match(text):
            day, month = self._day_and_month(int(numeric[1]), int(numeric[3]), f"{place}: {text!r}")
            text = f"{_year(numeric[4])}-{month:02}-{day:02}{text[numeric.end() :]}"
        elif short := _SHORT_YEAR.match(text):
            text = f"{short[1]} {short[2]} {_year(short[3])}{text[short.end() :]}"
        one, other = (first_moment(text, now) for now in _TWO_DAYS)
        if one != other:
            raise Unusable("its date depends on when it was written; write it as YYYY-MM-DD", text)
        return one

    def _day_and_month(self, first: int, second: int, where: str) -> tuple[int, int]:
        if min(first, second) <= 12 < max(first, second) <= 31:
            self._proofs.setdefault(first > 12, where)
            return max(first, second), min(first, second)
        if self._day_first is None and first != second and max(first, second) <= 12:
            self._guess = self._guess or where
        return (second, first) if self._day_first is False else (first, second)


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else 1969 + (int(digits) - 69) % 100
