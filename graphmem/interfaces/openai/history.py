"""Which messages of a request are new, when callers resend all, some or none of a conversation."""

import hashlib
from collections.abc import Sequence
from difflib import SequenceMatcher

from graphmem.interfaces.openai.dialects import Message
from graphmem.language.messages import NO_OUTPUT, text_of
from graphmem.language.secrets import mask
from graphmem.model.records import Memory
from graphmem.model.threads import INSTRUCTING_ROLES
from graphmem.model.values import storable

COMPARED = 60  # of the last messages, on either side


def wording(text: str) -> str:
    """The same for a text as it was sent and as it was stored."""
    return mask(storable(text))[0].strip() or NO_OUTPUT


def spoken(messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if message["role"] not in INSTRUCTING_ROLES]


def digest(messages: Sequence[Message]) -> str:
    said = repr([(message["role"], text_of(message).strip()) for message in messages])
    return hashlib.sha256(said.encode(errors="replace")).hexdigest()[:20]


def exchange_ends(messages: Sequence[Message]) -> list[int]:
    return [place + 1 for place, message in enumerate(messages) if message["role"] == "assistant"]


def unstored(request: Sequence[Message], stored: Sequence[Memory]) -> list[Message]:
    """System messages are kept only with the first turn, since many callers change them with every one."""
    if not stored:
        return list(request)
    said = spoken(request)[-COMPARED:]
    if not (ends := exchange_ends(said)):
        return said
    theirs = [(message["role"], wording(text_of(message))) for message in said]
    ours = [(memory.role, wording(memory.text)) for memory in stored]
    # From the end, so that words which were said twice are matched with their latest saying.
    blocks = SequenceMatcher(None, theirs[ends[-1] - 1 :: -1], ours[::-1], autojunk=False).get_matching_blocks()
    if not blocks[0].size:
        return said
    place, after = ends[-1] - blocks[0].a, len(ours) - blocks[0].b
    # What follows on both sides is a retry, or an answer that the caller has cut or reworded.
    for own in ours[after:]:
        if place < len(theirs) and (theirs[place] == own or (theirs[place][0] == own[0] == "assistant")):
            place += 1
    return said[place:]
