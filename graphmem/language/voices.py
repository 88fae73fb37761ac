"""Who is speaking in a memory, and so what it may say about others."""

import hashlib
from functools import lru_cache
from typing import NamedTuple

from graphmem.language.names import name_key
from graphmem.language.statements import Statement, read
from graphmem.model.records import Memory

_NOT_STATEMENTS = frozenset(("concept", "document", "image", "audio", "video", "summary"))
_LONGEST_REMEMBERED = 1000


class Voice(NamedTuple):
    person: str | None  # None for an assistant, a tool or a document
    name: str | None  # whom "I" means, unless that is the space's own user


def voice(kind: str, role: str | None, speaker: str | None, author: str | None, in_group: bool) -> Voice:
    if role not in (None, "user") or kind in _NOT_STATEMENTS:
        return Voice(None, speaker or role or kind)
    person = (speaker or author or "").casefold()
    is_owner = not in_group and person == (author or "").casefold()
    return Voice(person, None if is_owner else speaker or author)


def voice_of(memory: Memory) -> Voice:
    return voice(memory.kind, memory.role, memory.speaker, memory.author, bool(memory.scope.group or memory.origin))


_read_again = lru_cache(maxsize=20_000)(read)


def statement(text: str, speaking: Voice) -> Statement:
    return (_read_again if len(text) <= _LONGEST_REMEMBERED else read)(text, speaking.name)


def statement_of(memory: Memory) -> Statement:
    return statement(memory.text, voice_of(memory))


def defined_term(memory: Memory) -> str | None:
    if memory.kind == "concept" and memory.title:
        return name_key(memory.title)
    return statement_of(memory).defines if memory.role in (None, "user") else None


def key_cue(key: str) -> str:
    return hashlib.blake2s(key.encode(), digest_size=6).hexdigest()


def cues_of(memory: Memory) -> list[str]:
    """Tokens that a memory shares with whatever could repeat, change or refine it."""
    cues = [key_cue(memory.key)] if memory.key else []
    if voice_of(memory).person is not None:
        cues += statement_of(memory).cues
    return cues
