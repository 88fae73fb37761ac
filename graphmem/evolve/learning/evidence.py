"""Messages as a model is shown them, and which of them a value that it proposes rests on."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from graphmem.evolve.asking import clipped
from graphmem.language.dates import with_dates
from graphmem.language.support import quotes, substance, supported, without_recalled
from graphmem.model.records import Memory

_USER_CHARACTERS, _OTHER_CHARACTERS = 2000, 800
_MOST_SUPPORTERS = 3
# How a model puts what it found. These words tell nothing of the text that they may have come from.
_FRAMING = substance("prefers likes wants enjoys loves uses needs interested often usually")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?")


class Said:
    """A memory, with the part of its text that is read."""

    def __init__(self, memory: Memory, characters: int | None = None) -> None:
        self.memory = memory
        self.role = memory.role or "user"
        characters = characters or (_USER_CHARACTERS if self.role == "user" else _OTHER_CHARACTERS)
        self.text = with_dates(clipped(without_recalled(memory.text), characters), memory.at)

    @cached_property
    def terms(self) -> set[str]:
        return substance(self.text)


def texts_in(value: Any, offered: Collection[str] = ()) -> Iterator[str]:
    """The texts in a JSON value that need support: not a schema's own choices, nor dates, which are worked out."""
    if isinstance(value, str) and value not in offered and not _MOMENT.fullmatch(value):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from texts_in(inner, offered)


def terms_in(value: Any, offered: Collection[str] = ()) -> set[str]:
    return substance("\n".join(texts_in(value, offered))) - _FRAMING


def grounds(value: Any, offered: Collection[str], citable: Sequence[Said], shown: Sequence[Said]) -> list[Said]:
    """The citable messages that support every text in the value, or none. One with no text rests on them all."""
    if not (texts := [text for text in texts_in(value, offered) if text.strip()]):
        return list(citable)
    supporters = [said for said in citable if all(_holds(text, [said]) for text in texts)][-_MOST_SUPPORTERS:]
    if not supporters and all(_holds(text, citable) for text in texts):
        supporters = lenders(terms_in(value, offered), [], citable)
    return supporters and supporters + lenders(terms_in(value, offered), supporters, shown)


def lenders(terms: set[str], cited: Sequence[Said], shown: Sequence[Said]) -> list[Said]:
    """Those that hold a word which the cited ones lack. They become sources too, so that the word goes with them."""
    borrowed = terms.difference(*(said.terms for said in cited))
    return [said for said in shown if said.terms & borrowed]


def still_stands(value: Any, offered: Collection[str], roles: Collection[str], left: Sequence[Memory]) -> bool:
    """Whether a value that has lost a source could have been written from the rest, word for word."""
    shown, terms = [Said(memory) for memory in left], terms_in(value, offered)
    is_whole = bool(terms) and not terms.difference(*(said.terms for said in shown))
    return is_whole and bool(grounds(value, offered, [said for said in shown if said.role in roles], shown))


def _holds(text: str, sources: Sequence[Said]) -> bool:
    texts = [said.text for said in sources]
    # A name such as "Will" is all stop words.
    return supported(text, texts) if substance(text) else any(quotes(text, each) for each in texts)
