"""Whom or what a clause is about."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from graphmem.language.statements import grammar, lexicon
from graphmem.language.statements.grammar import POSSESSIVE, SPEAKER, SPEAKERS
from graphmem.language.statements.words import Words, is_name, lowered

_UNSAID = lexicon.WEIGHTLESS_MODIFIERS | {"the", POSSESSIVE, ",", "'", '"', "`"}
_RENEWABLE = lexicon.SINGLE_NOUNS | lexicon.SINGLE_WORD_NOUNS | lexicon.CATEGORY_NOUNS
_VAGUE_OPENINGS = grammar.QUANTIFIERS | grammar.RELATIVES
_VAGUE = grammar.POINTERS | grammar.RELATIVE_TIMES - {"last", "next"} | {"a", "an"}
_OWNING = grammar.word_set("of for in at")
_SPELLINGS = {"favorite": "favourite", "color": "colour", "mum": "mother", "mom": "mother", "dad": "father"}


class Subject(NamedTuple):
    words: Words  # the owner first, so that "the port of the API" is "the API's port"
    topic: Words  # the same without what is often left out: "my", or "repo" after a name
    owners: frozenset[str]  # "sister" in "my sister's name"
    is_speaker: bool
    is_owned_by_speaker: bool
    is_named: bool  # a name is part of it
    is_person: bool
    is_pointer: bool  # "it", "their house"
    is_definite: bool  # it means the same thing each time it is said
    is_unique: bool  # "favourite", "default"

    @property
    def head(self) -> str:
        return self.words[-1]


def read_subject(written: Words, speaker: Words) -> Subject:
    """`speaker` is the name that "I" stands for, if it is known."""
    parts = _owner_first(written)
    words = lowered(_significant(parts, speaker)) or ("",)
    owners = frozenset(word for word, following in pairwise(written) if following == POSSESSIVE)
    is_speaker = written in ((SPEAKER,), (SPEAKERS,))
    is_owned = not is_speaker and parts[0] in (SPEAKER, SPEAKERS)
    is_unique = not lexicon.SINGLE_MODIFIERS.isdisjoint(lowered(written[:-1]))
    is_one_of_many = (words[-1] in lexicon.MANY_NOUNS and not is_unique) or not owners.isdisjoint(lexicon.MANY_NOUNS)
    topic = (words[len(speaker) or 1 :] if is_owned else words) or words
    is_classified = len(topic) == 2 and topic[1] in lexicon.CLASSIFIERS and is_name(parts[-2])
    return Subject(
        words=words,
        topic=topic[:1] if is_classified else topic,
        owners=owners,
        is_speaker=is_speaker,
        is_owned_by_speaker=is_owned,
        is_named=any(map(is_name, written)),
        is_person=is_speaker or words[-1] in lexicon.PEOPLE or all(map(is_name, written)) or _is_relative(parts),
        is_pointer=written[0] in grammar.POINTERS,
        is_definite=not is_one_of_many and not _is_vague(written),
        is_unique=is_unique,
    )


def _significant(parts: Words, speaker: Words) -> Iterator[str]:
    # My new address is my address, but my new cat is not the cat I had.
    is_renewed = parts[-1].lower() in _RENEWABLE and "new" in parts[-3:] and parts[-2] != POSSESSIVE
    for index, word in enumerate(parts, 1):
        if word in (SPEAKER, SPEAKERS):
            yield from speaker or (SPEAKER,)
        elif (word not in _UNSAID or (word == "team" and index == len(parts))) and not (word == "new" and is_renewed):
            yield _SPELLINGS.get(word, word)


def _is_vague(written: Words) -> bool:
    is_variable = len(written) == 1 and len(written[0]) == 1
    return is_variable or written[0] in _VAGUE_OPENINGS or written[0].isdigit() or not _VAGUE.isdisjoint(written)


def _is_relative(words: Words) -> bool:
    return len(words) > 1 and is_name(words[-1]) and not lexicon.PEOPLE.isdisjoint(words)


def _owner_first(words: Words) -> Words:
    """Turn "X of Y" round, unless it is inside a name such as "Bank of Spain"."""
    for index, word in enumerate(words[1:-1], 1):
        if word in _OWNING and (words[0] == "the" or not is_name(words[index - 1])):
            return _owner_first(words[index + 1 :]) + words[:index]
    return words
