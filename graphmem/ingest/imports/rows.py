"""Rows of a table, JSON records and OpenAI-style messages as entries."""

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from graphmem.errors import InvalidInput
from graphmem.ingest.imports.columns import Columns, plain
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Remark, Seen, Unusable, digest, line, present
from graphmem.ingest.messages import as_draft
from graphmem.model import limits

_ROLES = {name: name for name in ("user", "assistant", "system", "developer", "tool")}
_ROLES |= {"human": "user", "function": "tool"} | dict.fromkeys(("ai", "bot", "model", "gpt", "chatgpt"), "assistant")

_CALL_KEYS = ("tool_calls", "function_call", "tool_call_id", "refusal")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")


class Conversation(NamedTuple):
    """What messages take from around them, unless they say otherwise."""

    thread: str
    title: str | None
    at: object = None


class Rows:
    """Reads the records of one file."""

    def __init__(self, name: str, format: str, columns: Columns, dates: Dates, seen: Seen) -> None:
        self._name, self._format = name, format
        self._columns, self._dates, self._seen = columns, dates, seen
        self._loose: tuple[int, Conversation] | None = None

    def fits(self, record: Mapping[str, Any]) -> bool:
        return not {"text", "role"}.isdisjoint(self._columns.of(record))

    def is_said(self, record: Mapping[str, Any]) -> bool:
        return self.fits(record) and not {"role", "speaker"}.isdisjoint(self._columns.of(record))

    def text(self, text: str, place: str) -> Iterator[Found]:
        if not (text := text.strip()):
            raise Unusable("it has no text")
        yield Entry(place, self._format, digest(text), {"text": text})

    def owners(self, record: Mapping[str, Any]) -> dict[str, str | None]:
        names = self._columns.of(record)
        return {part: _name(record[names[part]]) for part in ("user", "agent") if part in names}

    def conversation(self, record: Mapping[str, Any], messages: list[Any], place: str, run: int) -> Iterator[Found]:
        given, rest = self._split({name: value for name, value in record.items() if value is not messages})
        title = line(given.get("title") or rest.get("name"))
        around = self._opened(messages[:1], _name(given.get("thread")) or _name(given.get("id")), title)
        for number, message in enumerate(messages, 1):
            its_place = f"{place}, message {number}"
            try:
                if not isinstance(message, dict):
                    raise Unusable("it is not a message", message)
                yield from self.row(message, its_place, run, around._replace(at=given.get("at")))
            except Unusable as unusable:
                yield unusable.at(its_place)

    def row(
        self, record: Mapping[str, Any], place: str, run: int, around: Conversation | None = None
    ) -> Iterator[Found]:
        given, rest = self._split(record)
        fields = _voice(given, rest)
        yield from _content(given, rest, fields, place)
        yield from _fractions(given, rest, fields, place)
        if fields["role"] and not around and not _name(given.get("thread")):
            around = self._around_loose(record, run)
        fields |= self._times(given, place, around) | _labels(given, rest)
        fields["thread"] = _name(given.get("thread")) or (around.thread if around else None)
        if fields["thread"] and (fields["role"] or fields["speaker"]):
            fields["kind"] = fields["kind"] or "message"
        old_id, owners = _name(given.get("id")), self.owners(record)
        yield Entry(
            place,
            "messages" if fields["role"] else self._format,
            _name(given.get("external_id")) or self._id(old_id, fields, owners),
            fields,
            {"id": old_id},
            owners.get("user"),
            owners.get("agent"),
            around.title if around and fields["thread"] == around.thread else None,
        )

    def _split(self, record: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values of our fields, and the others by their own names."""
        names = self._columns.of(record)
        taken = set(names.values())
        rest = {name: value for name, value in record.items() if name not in taken and value not in (None, "")}
        return {field: record[name] for field, name in names.items()}, rest

    def _times(self, given: Mapping[str, Any], place: str, around: Conversation | None) -> dict[str, Any]:
        day, clock = present(given.get("at")), present(given.get("time"))
        at = f"{day} {clock}" if day and clock and ":" not in str(day) else day or (around.at if around else None)
        return {"at": self._dates.read(at, place), "expires": self._dates.read(given.get("expires"), place)}

    def _id(self, old_id: str | None, fields: Mapping[str, Any], owners: object) -> str:
        """Every file has an id 1, so only a UUID is trusted to mean the same record. Others go by what they say."""
        if old_id and _UUID.fullmatch(old_id):
            return f"{fields['thread']}/{old_id}" if fields["thread"] else old_id
        said = digest(old_id, *(fields[name] for name in ("text", "title", "at", "thread", "role", "speaker")))
        if fields["thread"]:
            return digest(said, self._seen.before("row", said, owners))
        return digest(said, *(fields[name] for name in ("tags", "kind", "key", "uri", "metadata", "data")))

    def _around_loose(self, first: Mapping[str, Any], run: int) -> Conversation:
        if not self._loose or self._loose[0] != run:
            self._loose = run, self._opened([first], None, None)
        return self._loose[1]

    def _opened(self, opening: list[Any], id: str | None, title: str | None) -> Conversation:
        """Without a UUID, a conversation is known by its file's name and its first words. So it may grow."""
        if id and _UUID.fullmatch(id):
            return Conversation(id, title)
        words = [self._split(message)[0].get("text") for message in opening if isinstance(message, dict)]
        start = digest(self._name, id, words)
        return Conversation(
            f"{id or self._name}-{digest(start, self._seen.before(start))[:8]}", title or id or self._name
        )


def role_of(name: str | None) -> str | None:
    return _ROLES.get(plain(name or ""))


def _name(value: object) -> str | None:
    if isinstance(value, dict):
        value = value.get("id") or value.get("name") or value.get("role")
    return line(value)


def _voice(given: Mapping[str, Any], rest: dict[str, Any]) -> dict[str, Any]:
    said, speaker = _name(given.get("role")), _name(given.get("speaker"))
    role = role_of(said)
    if said and not role:
        rest["role"] = said
    if not role and (role := role_of(speaker)):
        speaker = None
    return {"role": role, "speaker": speaker or (line(rest.pop("name", None)) if role else None)}


def _content(given: Mapping[str, Any], rest: dict[str, Any], fields: dict[str, Any], place: str) -> Iterator[Remark]:
    text, data = given.get("text"), given.get("data")
    if fields["role"] and (isinstance(text, list) or rest.keys() & _CALL_KEYS):
        calls = {name: rest.pop(name) for name in _CALL_KEYS if name in rest}
        try:
            draft = as_draft({"role": fields["role"], "content": text, **calls}, "", "")
        except InvalidInput as error:
            raise Unusable(str(error).rstrip(".")) from None
        text, data = draft["text"], draft["data"] or data
    if isinstance(text, dict | list):
        raise Unusable("its text is a list or an object", text)
    if text is None or not str(text).strip():
        raise Unusable("it has no text")
    if data and len(json.dumps(data, ensure_ascii=False)) > limits.JSON_CHARACTERS:
        data = None
        yield Remark("its data, such as an inline picture, is past the limit and was left out", place, skipped=False)
    fields |= {"text": str(text).strip(), "data": None if data == "" else data}


def _fractions(given: Mapping[str, Any], rest: dict[str, Any], fields: dict[str, Any], place: str) -> Iterator[Remark]:
    for name in ("importance", "confidence"):
        if (value := present(given.get(name))) is None:
            continue
        text = unicodedata.normalize("NFKC", str(value)).replace(",", ".").strip()
        with contextlib.suppress(ValueError):
            if 0 <= (number := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
                fields[name] = number
                continue
        rest[name] = value
        yield Unusable(f"its {name} is not from 0 to 1, so it is kept as metadata", value).at(place, skipped=False)


def _labels(given: Mapping[str, Any], rest: Mapping[str, Any]) -> dict[str, Any]:
    metadata = _decoded(given.get("metadata"))
    if not isinstance(metadata, dict):
        metadata = {"metadata": metadata} if metadata else {}
    labels: dict[str, Any] = {name: line(given.get(name)) for name in ("title", "key", "uri")}
    kind = line(given.get("kind"))
    kind = kind and unicodedata.normalize("NFKC", kind).lower().rstrip(".")
    return labels | {"kind": kind, "tags": tags_in(given.get("tags")), "metadata": {**rest, **metadata}}


def _decoded(value: object) -> object:
    """A cell may hold JSON."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def tags_in(value: object) -> list[str]:
    """From a list, or from text such as "a, b", "a;b", "#a #b" or "['a', 'b']"."""
    value = _decoded(value)
    if not isinstance(value, list):
        value = [tag.strip(" '\"[]") for tag in re.split(r"[,;|]|\s#", line(value) or "")]
    return [name for tag in value if (name := (line(tag) or "").removeprefix("#"))]
