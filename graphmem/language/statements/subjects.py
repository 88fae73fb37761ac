"""Whom or what a clause is about."""

from typing import NamedTuple

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.grammar import POSSESSIVE, SPEAKER, SPEAKERS
from graphmem.language.statements.words import Words, is_name, lowered

_UNSAID = lexicon.WEIGHTLESS_MODIFIERS | {"the", POSSESSIVE, ",", "'", '"', "`"}
_SPELLINGS = {"favorite": "favourite", "color": "colour", "mum": "mother", "mom": "mother", "dad": "father"}


class Subject(NamedTuple):
    words: Words  # the owner first, so that "the port of the API" is "the API's port"
    topic: Words  # the same without "my", which is often left out
    is_speaker: bool
    is_owned_by_speaker: bool
    is_named: bool  # a name is part of it
    is_person: bool
    is_definite: bool  # it means the same thing each time it is said
    is_unique: bool  # "favourite", "default"

    @property
    def head(self) -> str:
        return self.words[-1] if self.words else ""


def read_subject(written: Words, speaker: Words) -> Subject:
    parts = _owner_first(written)
    words: list[str] = []
    for word in parts:
        if word in (SPEAKER, SPEAKERS):
            words += speaker or (SPEAKER,)
        elif word not in _UNSAID or len(parts) == 1 or (word == "team" and word == parts[-1]):
            words.append(_SPELLINGS.get(word, word))
    is_speaker = written in ((SPEAKER,), (SPEAKERS,))
    is_owned = not is_speaker and parts[0] in (SPEAKER, SPEAKERS)
    lower = lowered(words) or ("",)
    is_vague = written[0] in grammar.QUANTIFIERS or written[0] in grammar.RELATIVES or written[0].isdigit()
    points = any(word in grammar.POINTERS or word in grammar.RELATIVE_TIMES for word in written if word != "last")
    is_unique = not lexicon.SINGLE_MODIFIERS.isdisjoint(lowered(written[:-1]))
    return Subject(
        words=lower,
        topic=(lower[len(speaker) or 1 :] if is_owned else lower) or lower,
        is_speaker=is_speaker,
        is_owned_by_speaker=is_owned,
        is_named=any(map(is_name, written)),
        is_person=is_speaker or lower[-1] in lexicon.PEOPLE or all(map(is_name, written)) or _is_relative(parts),
        is_definite=not is_vague and not points and (is_unique or lower[-1] not in lexicon.MANY_NOUNS),
        is_unique=is_unique,
    )


def _is_relative(words: Words) -> bool:
    return len(words) > 1 and is_name(words[-1]) and not lexicon.PEOPLE.isdisjoint(words)


def _owner_first(words: Words) -> Words:
    """Turn "X of Y" round, unless it is inside a name such as "Bank of Spain"."""
    for index, word in enumerate(words[1:-1], 1):
        if word in ("of", "for") and (words[0] == "the" or not is_name(words[index - 1])):
            return _owner_first(words[index + 1 :]) + words[:index]
    return words
