"""The records of a JSON or JSON Lines file of any size, one at a time, each with its line."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from graphmem.errors import InvalidInput
from graphmem.ingest.imports.entries import Remark
from graphmem.model import limits

_CHUNK = 1 << 20
_LONGEST_TOKEN = 16  # a literal or an escape that the buffer's end has cut in two
_SPACE = re.compile(r"\s*")
_LAST_COMMA = re.compile(r",\s*[\]}]")
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\\n]++|\\.)*+"?)|,(?=\s*[\]}])')
_NOT_DATA = ("//", "#", "```")
# Of an object too large to hold, the lists under these keys are read item by item.
_LISTS = frozenset("results memories conversations entities relations items data notes records rows".split())
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


class Record(NamedTuple):
    place: str
    value: Any
    run: int  # the records of one list share it, and so do loose ones in a row


class _Broken(Exception):
    def __init__(self, problem: str, position: int) -> None:
        self.problem, self.position = problem, position


class _Large(Exception):
    pass


class JsonStream:
    def __init__(self, text: IO[str], name: str) -> None:
        self._text, self._name = text, name
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._column = 0
        self._run = 0

    def records(self) -> Iterator[Record | Remark]:
        """A broken line among JSON Lines is a remark. Any other damage refuses the file."""
        try:
            while first := self._peek():
                if self._buffer.startswith(_NOT_DATA, self._position):
                    self._skip_line()
                elif first == "[":
                    yield from self._items()
                elif first == ",":
                    self._advance(self._position + 1)
                else:
                    yield from self._loose()
        except _Broken as broken:
            self._advance(broken.position)
            problem = broken.problem if self._position < len(self._buffer) or self._fill() else "the file is cut short"
            raise InvalidInput(
                f"{self._place()}, column {self._column + 1} is not valid JSON: {problem}. Nothing was imported."
            ) from None

    def _loose(self) -> Iterator[Record | Remark]:
        place = self._place()
        try:
            yield Record(place, self._value(_CHUNK), self._run)
        except _Large:
            yield from self._large_object() if self._peek() == "{" else [Record(place, self._whole(), self._run)]
        except _Broken as broken:
            if not self._is_one_of_many_lines():
                raise
            yield Remark("the line is not valid JSON", f"{place}: {broken.problem}")
            self._skip_line()

    def _is_one_of_many_lines(self) -> bool:
        end = self._buffer.find("\n", self._position)
        following = self._buffer[end : end + 100].lstrip("\n") if end >= 0 else ""
        return following.startswith("{") or (self._line > 1 and not following.strip())

    def _items(self, inherited: dict[str, Any] | None = None) -> Iterator[Record]:
        self._run += 1
        for number, _ in enumerate(self._members("]"), 1):
            place = self._place() + (f", item {number}" if self._column > 80 else "")
            value = self._whole()
            yield Record(place, value if inherited is None else inherited | {"items": [value]}, self._run)
        self._run += 1

    def _large_object(self) -> Iterator[Record]:
        """Each item comes wrapped in the plain values that were ahead of its list, such as its owner."""
        place, start, streamed = self._place(), self._run, False
        rest: dict[str, Any] = {}
        for _ in self._members("}"):
            key = str(self._whole())
            self._expect(":")
            if key in _LISTS and self._peek() == "[":
                yield from self._items({name: item for name, item in rest.items() if isinstance(item, str | int)})
                streamed = True
            elif streamed and key.lower().startswith(("user", "agent", "owner")):
                raise InvalidInput(f"{self._place()}: {key!r} comes after the records that it is about. Move it up.")
            else:
                rest[key] = self._whole()
        if not streamed:
            yield Record(place, rest, start)

    def _members(self, closer: str) -> Iterator[None]:
        """Stops at each member of the array or object that opens here."""
        self._advance(self._position + 1)
        while self._peek() != closer:
            yield
            if self._peek() != closer:
                self._expect(",")
        self._advance(self._position + 1)

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise _Broken(f"expecting {mark!r}", self._position)
        self._advance(self._position + 1)

    def _whole(self) -> Any:
        try:
            return self._value(limits.RECORD_CHARACTERS)
        except _Large:
            raise InvalidInput(
                f"{self._place()} starts a record of over {limits.RECORD_CHARACTERS:,} characters, which is the limit."
            ) from None

    def _value(self, longest: int) -> Any:
        self._peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
                if end + _LONGEST_TOKEN < len(self._buffer) or not self._fill():
                    self._advance(end)
                    return value
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos + _LONGEST_TOKEN > len(self._buffer)
                if cut and len(self._buffer) - self._position > longest:
                    raise _Large from None
                offset = error.pos - self._position
                if not (self._drop_last_commas(error.pos) or (cut and self._fill())):
                    problem = error.msg.lower().removesuffix(" at").removesuffix(" starting")
                    raise _Broken(problem, self._position + offset) from None
            except (RecursionError, ValueError):
                raise _Broken("too deeply nested, or a number too long", self._position) from None

    def _drop_last_commas(self, near: int) -> bool:
        """Blank each comma after a last item, if one is the trouble. Whether any was."""
        comma = self._buffer.rfind(",", self._position, near + 1)
        if comma < 0 or not (found := _LAST_COMMA.match(self._buffer, comma)) or found.end() <= near:
            return False
        rest = self._buffer[self._position :]
        self._buffer, self._position = _STRING_OR_LAST_COMMA.sub(lambda match: match[1] or " ", rest), 0
        return self._buffer != rest

    def _peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._advance(space.end() if space else self._position)
            if self._position + _LONGEST_TOKEN < len(self._buffer) or not self._fill():
                return self._buffer[self._position : self._position + 1]

    def _skip_line(self) -> None:
        while (end := self._buffer.find("\n", self._position)) < 0:
            self._advance(len(self._buffer))
            if not self._fill():
                return
        self._advance(end)

    def _fill(self) -> bool:
        """Read on, by half of what is held, so that a long record is parsed only a few times."""
        if more := self._text.read(max(_CHUNK, (len(self._buffer) - self._position) // 2)):
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _advance(self, end: int) -> None:
        if lines := self._buffer.count("\n", self._position, end):
            self._line += lines
            self._column = end - self._buffer.rfind("\n", self._position, end) - 1
        else:
            self._column += end - self._position
        self._position = end

    def _place(self) -> str:
        return f"{self._name}, line {self._line}"
