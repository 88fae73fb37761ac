"""Small exports in the shapes that their makers write, and a way to read one with no store."""

import contextlib
import json
import zipfile
from datetime import UTC

from graphmem.ingest.imports import sources
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Seen
from graphmem.model.imports import ImportArgs

MARCH = 1772619300  # 2026-03-04 10:15 UTC


def saved(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return path


def read(path, **options):
    """The entries and the remarks."""
    args = ImportArgs(**options)
    dates = Dates(UTC, args.day_first)
    with sources.opened(path, args, dates) as source:
        while True:
            with contextlib.closing(Seen()) as seen:
                found = list(source.read(seen, lambda *_: None))
            if not dates.settle():
                return [f for f in found if isinstance(f, Entry)], [f for f in found if not isinstance(f, Entry)]


def field(entries, name):
    return [entry.fields.get(name) for entry in entries]


def reasons(notices):
    return {notice.reason: notice.count for notice in notices}


def node(id, parent, role, *parts, at=None, content=None, **more):
    content = content or {"content_type": "text", "parts": list(parts)}
    message = {"id": id, "author": {"role": role}, "create_time": at, "content": content, "recipient": "all"} | more
    return {"id": id, "parent": parent, "message": message}


def chatgpt(id, title, *nodes, current=None):
    mapping = {"root": {"id": "root", "message": None, "parent": None}} | {each["id"]: each for each in nodes}
    current = current or nodes[-1]["id"]
    return {"title": title, "create_time": MARCH, "mapping": mapping, "current_node": current, "conversation_id": id}


def chat(id, *texts):
    ids = ["root", *(f"m{number}" for number in range(len(texts)))]
    roles = ["user", "assistant"] * len(texts)
    return chatgpt(id, id, *(node(ids[n + 1], ids[n], roles[n], text, at=MARCH + n) for n, text in enumerate(texts)))


def mem0(id, text, **more):
    times = {"created_at": "2026-03-04T02:15:00.5-08:00", "updated_at": None}
    return {"id": id, "memory": text, "hash": "0f", "metadata": None} | times | more
