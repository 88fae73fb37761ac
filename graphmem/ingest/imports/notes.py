"""Markdown and text files, each one note, with the links between them as relations."""

import contextlib
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from graphmem.errors import InvalidInput
from graphmem.ingest.imports import markdown
from graphmem.ingest.imports.columns import plain
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Reference, Remark, Unusable, line, named
from graphmem.ingest.imports.files import File
from graphmem.ingest.imports.rows import tags_in
from graphmem.model import limits

SUFFIXES = (".md", ".markdown", ".txt")

_DATE_KEYS = ("at", "date", "created", "createdat", "datecreated")
_DAY_IN_NAME = re.compile(r"(?<!\d)(\d{4})[-_](\d\d)[-_](\d\d)(?!\d)")
_ATTACHMENT = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|pdf|mp[34]|wav|m4a|mov|canvas)$")


class Notes:
    def __init__(self, files: Sequence[File], dates: Dates) -> None:
        self._files, self._dates = files, dates

    def read(self, file: File) -> Iterator[Found]:
        place, text = str(file.path), _text(file)
        if not text.strip() and len(self._files) == 1:  # in a folder, others may link to it
            return
        try:
            matter, body = markdown.split(text)
        except Unusable as unusable:
            matter, body = {}, text
            yield unusable.at(place, skipped=False)
        title = line(_take(matter, "title")) or line(file.path.stem)
        tags = [*tags_in(_take(matter, "tags", "tag")), *markdown.tags(body)]
        fields: dict[str, Any] = {"text": body.strip() or title, "title": title, "uri": line(place)}
        fields["tags"] = list(dict.fromkeys(tags))[: limits.TAGS]
        try:
            fields["at"] = self._date(matter, file)
        except Unusable as unusable:
            yield Unusable("its date can't be read, so the file's is used", unusable.value).at(place, skipped=False)
        origin = {"id": line(_take(matter, "id"))}
        entry = Entry(place, "notes", _id(file), fields | {"metadata": matter}, origin, guessed_at=file.modified)
        # A note that is imported by itself keeps the relations that it got with its folder.
        yield from self._linked(entry, text, file) if len(self._files) > 1 else [entry]

    def _linked(self, entry: Entry, text: str, file: File) -> Iterator[Found]:
        references: dict[Reference, None] = {}
        for link in markdown.links(text):
            if (target := self._resolve(link.target, file)) and target is not file:
                references[Reference(link.relation, _id(target))] = None
            elif not target and not _ATTACHMENT.search(link.target):
                yield Unusable("a link leads to no note", link.target).at(entry.place, skipped=False)
        yield entry._replace(references=list(references))

    def read_or_skip(self, file: File) -> Iterator[Found]:
        try:
            yield from self.read(file)
        except InvalidInput as error:
            yield Remark("the file can't be read", str(error))

    def _date(self, matter: dict[str, Any], file: File) -> datetime | None:
        day = _DAY_IN_NAME.search(file.path.stem)
        return self._dates.read(_take(matter, *_DATE_KEYS) or (day and "-".join(day.groups())), str(file.path))

    def _resolve(self, target: str, source: File) -> File | None:
        """By a path from this note or from the top. Else by name: the nearest, then the least deep."""
        for path in (posixpath.join(source.path.parent, target), target.lstrip("/")):
            if found := self._by_path.get(_key(posixpath.normpath(path))):
                return found
        wanted = _key(target)
        ends = [
            f for f in self._by_name.get(posixpath.basename(wanted), []) if _key(f"/{f.path}").endswith(f"/{wanted}")
        ]
        return min(ends, key=lambda file: len(file.path.parts), default=None) or self._by_alias.get(wanted)

    @cached_property
    def _by_path(self) -> Mapping[str, File]:
        return {_key(str(file.path)): file for file in reversed(self._files)}

    @cached_property
    def _by_name(self) -> Mapping[str, list[File]]:
        files = defaultdict(list)
        for file in self._files:
            files[_key(file.path.name)].append(file)
        return files

    @cached_property
    def _by_alias(self) -> Mapping[str, File]:
        files: dict[str, File] = {}
        for file in self._files:
            with contextlib.suppress(InvalidInput, Unusable):
                matter = markdown.split(_text(file))[0]
                for name in filter(None, [line(_take(matter, "title")), *tags_in(_take(matter, "aliases", "alias"))]):
                    files.setdefault(_key(name), file)
        return files


def _text(file: File) -> str:
    with file.text() as opened:
        text = opened.read(limits.TEXT_CHARACTERS + 1)
    if len(text) > limits.TEXT_CHARACTERS:
        raise InvalidInput(f"{file.path} is past the limit of {limits.TEXT_CHARACTERS:,} characters for one memory.")
    return "\n".join(each.rstrip() for each in text.split("\n"))


def _id(file: File) -> str:
    return named(f"{file.folder}/{file.path}")


def _key(name: str) -> str:
    return re.sub(r"\.(?:md|markdown|txt)$", "", " ".join(unicodedata.normalize("NFC", name).casefold().split()))


def _take(matter: dict[str, Any], *names: str) -> Any:
    keys = {plain(key): key for key in matter}
    return next((matter.pop(keys[name]) for name in names if name in keys), None)
