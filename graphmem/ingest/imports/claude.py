"""A conversation of Claude's export, or what Claude remembered."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphmem.ingest.imports.branches import OTHER_BRANCH, branch
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Remark, Unusable, digest, line


def fits(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("chat_messages"), list) or "conversations_memory" in record


def read(record: Mapping[str, Any], place: str, dates: Dates) -> Iterator[Found]:
    return _conversation(record, place, dates) if "chat_messages" in record else _remembered(record, place)


def _remembered(record: Mapping[str, Any], place: str) -> Iterator[Found]:
    for project, text in {"": record["conversations_memory"], **(record.get("project_memories") or {})}.items():
        if text:
            fields = {"text": text, "title": "Claude's memory of a project" if project else "Claude's memory"}
            id = digest("claude", record.get("account_uuid"), project)
            yield Entry(place, "claude", id, fields, {"id": project or None})


def _conversation(record: Mapping[str, Any], place: str, dates: Dates) -> Iterator[Found]:
    messages = {message.get("uuid") or str(number): message for number, message in enumerate(record["chat_messages"])}
    kept = _kept(messages, record.get("current_leaf_message_uuid"))
    title, thread = line(record.get("name")), line(record["uuid"])
    place = f"{place} ({title})" if title else place
    yield from (Remark(OTHER_BRANCH, place) for _ in messages.keys() - kept)
    at = dates.stamp(record.get("created_at"), place)
    for id in kept:
        try:
            at = dates.stamp(messages[id].get("created_at"), place) or at
            role = "assistant" if messages[id]["sender"].strip().lower() == "assistant" else "user"
            fields = {"text": _text(messages[id]), "role": role, "thread": thread, "at": at}
            origin = {"id": id, "account": (record.get("account") or {}).get("uuid")}
            yield Entry(place, "claude", f"{thread}/{id}", fields, origin, thread_title=title)
        except Unusable as unusable:
            yield unusable.at(place)


def _kept(messages: Mapping[str, Any], leaf: str | None) -> list[str]:
    """Older exports name no parents. Then each message follows the one before it."""
    previous = dict(zip(messages, [None, *messages], strict=False))
    parents = {id: message.get("parent_message_uuid") or previous[id] for id, message in messages.items()}
    if not any(parent in messages for parent in parents.values()):
        return list(messages)
    return branch(parents, leaf, lambda id: messages[id].get("created_at") or "")


def _text(message: Mapping[str, Any]) -> str:
    # `text` runs the reasoning and the answer together, so the blocks are better where there are any.
    parts = [part for block in message.get("content") or [] if (part := _block(block))] or [message.get("text") or ""]
    for file in [*(message.get("attachments") or []), *(message.get("files") or [])]:
        parts.append(f"[file: {file.get('file_name') or 'pasted'}]\n{file.get('extracted_content') or ''}")
    if text := "\n\n".join(part.strip() for part in parts if part.strip()):
        return text
    raise Unusable("it has no text")


def _block(block: Mapping[str, Any]) -> str | None:
    if block.get("type") == "tool_use" and block.get("name") == "artifacts":
        return (block.get("input") or {}).get("content")
    return block.get("text") if block.get("type") in ("text", "voice_note") else None
