"""A conversation of ChatGPT's export: a tree of messages, of which `current_node` ends the branch that was kept."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from graphmem.ingest.imports.branches import OTHER_BRANCH, branch
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Remark, Unusable, digest, line

# The app draws citations and widgets from marks in the private use area. An entity's mark holds its name.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]{0,100}", ?"([^"]{0,300})"[^\ue200\ue201]*\ue201')
_MARKS = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]| ?【[\\d:]+†[^【】]*】")
_REASONING = ("thoughts", "reasoning_recap")


def fits(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("mapping"), dict) and not {"current_node", "create_time"}.isdisjoint(record)


def read(record: Mapping[str, Any], place: str, dates: Dates) -> Iterator[Found]:
    messages = {id: node["message"] for id, node in record["mapping"].items() if node.get("message")}
    parents = {id: node.get("parent") for id, node in record["mapping"].items()}
    leaf = record.get("current_node")
    kept = branch(parents, leaf, lambda id: messages.get(id, {}).get("create_time") or 0)
    title = line(record.get("title"))
    thread = line(record.get("conversation_id") or record.get("id")) or digest(kept[:1], record.get("create_time"))
    place = f"{place} ({title})" if title else place
    yield from (Remark(OTHER_BRANCH, place) for _ in messages.keys() - kept)
    at = dates.stamp(record.get("create_time"), place)
    for id in filter(messages.__contains__, kept):
        message = messages[id]
        try:
            at = dates.stamp(message.get("create_time"), place) or at
            if message["content"].get("content_type") == "user_editable_context":
                text = _instructions(message)
                fields = {"text": text, "title": "Custom instructions for ChatGPT"}
                yield Entry(place, "chatgpt", digest(text), fields, guessed_at=at)
                continue
            fields = {"text": _text(message), "role": message["author"]["role"], "thread": thread}
            origin = {"id": id, "model": (message.get("metadata") or {}).get("model_slug")}
            # A conversation that was branched off another repeats its message ids.
            yield Entry(place, "chatgpt", f"{thread}/{id}", fields | {"at": at}, origin, thread_title=title)
        except Unusable as unusable:
            yield unusable.at(place)


def _instructions(message: Mapping[str, Any]) -> str:
    typed = (message.get("metadata") or {}).get("user_context_message_data") or {}
    parts = [typed.get("about_user_message"), typed.get("about_model_message")]
    if not any(parts):
        parts = [message["content"].get("user_profile"), message["content"].get("user_instructions")]
    return _not_empty("\n\n".join(filter(None, parts)))


def _text(message: Mapping[str, Any]) -> str:
    content, metadata = message["content"], message.get("metadata") or {}
    role, recipient = message["author"]["role"], message.get("recipient") or "all"
    if role == "system" or metadata.get("is_visually_hidden_from_conversation"):
        raise Unusable("it was hidden from the conversation")
    if content.get("content_type") in _REASONING:
        raise Unusable("it is the model's reasoning")
    text = "\n".join(filter(None, map(_part, content.get("parts") or [content.get("text")])))
    if role == "assistant" and recipient == "canmore.create_textdoc":
        with contextlib.suppress(ValueError, KeyError, TypeError):
            return _not_empty(str(json.loads(text)["content"]))
    # What is sent to `bio` is what ChatGPT saved as a memory.
    if role not in ("user", "assistant") or (role == "assistant" and recipient not in ("all", "bio")):
        raise Unusable("it is a tool's call or output")
    files = [f"[file: {file['name']}]" for file in metadata.get("attachments") or [] if file.get("name")]
    return _not_empty("\n".join([_MARKS.sub("", _ENTITY.sub(r"\1", text)).strip(), *files]))


def _part(part: Any) -> str | None:
    if not isinstance(part, dict):
        return None if part is None else str(part)
    return part.get("text") or ("[image]" if part.get("content_type") == "image_asset_pointer" else None)


def _not_empty(text: str) -> str:
    if not text.strip():
        raise Unusable("it has no text")
    return text.strip()
