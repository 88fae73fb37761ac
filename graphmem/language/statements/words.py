"""From text to sentences of normalised words.

A word keeps its capital only if it looks like a name. So a name never matches a word list by accident, and neither
do the words of a title.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from graphmem.language.statements import grammar
from graphmem.language.statements.grammar import POSSESSIVE, SPEAKER, SPEAKERS
from graphmem.language.statements.verbs import KNOWN_VERBS, Form, analyse

Words = tuple[str, ...]

PAUSES = frozenset(",:;")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Han: each character counts as a word
# Patterns are compiled on first use, to keep the import quick.
_TOKEN = r"(?:(?<![\w.])[-+./~]{1,2}|(?<!\S)!)?\w+(?:(?:[-./:@'&]+|(?<=\d),(?=\d))\w+)*[+#]*|[!<>=]=|\S|\n"
_DASH = r" [-–] (?!\d)"
_UNSPACED_CHARACTER = f"([{_UNSPACED}])"
_PUNCTUATION = str.maketrans({"’": "'", "“": '"', "”": '"', "—": " ; ", "。": " . ", "、": ","})
_PLAIN_NUMBER = r"(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?::\d\d)?)(?:st|nd|rd|th|([ap]m))?"
_FIRST_PERSON = {
    "i": (SPEAKER,),
    "me": (SPEAKER,),
    "my": (SPEAKER, POSSESSIVE),
    "we": (SPEAKERS,),
    "our": (SPEAKERS, POSSESSIVE),
}


class Phrases:
    """A set of phrases that can be found quickly among words."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_first_word: dict[str, list[Words]] = {}
        for phrase in sorted(phrases, key=len, reverse=True):
            words = tuple(phrase.split())
            self._by_first_word.setdefault(words[0], []).append(words)

    def length_at(self, words: Words, start: int) -> int:
        """The length of the longest phrase that begins at `start`, or 0."""
        for phrase in self._by_first_word.get(words[start], ()):
            if words[start : start + len(phrase)] == phrase:
                return len(phrase)
        return 0

    def remove(self, words: Words) -> tuple[Words, set[str]]:
        """The words without these phrases, and the phrases that were there."""
        if self._by_first_word.keys().isdisjoint(words):
            return words, set()
        kept, found, end = [], set(), 0
        for index, word in enumerate(words):
            if index < end:
                continue
            if word in self._by_first_word and (length := self.length_at(words, index)):
                end = index + length
                found.add(" ".join(words[index:end]))
            else:
                kept.append(word)
        return tuple(kept), found


class Sentence(NamedTuple):
    words: Words
    asks: bool


_FILLERS, _OPENERS = Phrases(grammar.FILLERS), Phrases(grammar.OPENERS)
_ASIDES = grammar.FILLERS | grammar.OPENERS | grammar.CHANGE_MARKERS | grammar.HEDGES | grammar.ADVERBS
_COMMON = grammar.FUNCTION_WORDS | grammar.RELATIVE_TIMES | grammar.SUPPOSITIONS | grammar.NEGATIONS
_COMMON |= {phrase.split()[0] for phrase in _ASIDES} | {"user"}


def is_name(word: str) -> bool:
    return word[0].isupper() or (not word.islower() and word[1:2].isupper())


def lowered(words: Iterable[str]) -> Words:
    return tuple(map(str.lower, words))


def split_sentences(text: str, speaker: Words) -> list[Sentence]:
    """The sentences of a text, without filler, and with one word for the speaker however they are referred to."""
    sentences, start, tokens = [], 0, [*_tokens(text), "\n"]
    for index, token in enumerate(tokens):
        if token in ".!?\n" and not (token == "." and index and _is_abbreviation(tokens[index - 1])):
            words = _normalise([word for word in tokens[start:index] if word != "."], speaker)
            if words:
                sentences.append(Sentence(words, token == "?"))
            elif token == "?" and sentences:
                sentences[-1] = Sentence(sentences[-1].words, True)
            start = index + 1
    return sentences


def _tokens(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PUNCTUATION)
        if max(text) >= "\u3040":
            text = re.sub(_UNSPACED_CHARACTER, r" \1 ", unicodedata.normalize("NFKC", text))
    if text.isupper() and " " in text:
        text = text.lower()
    return re.findall(_TOKEN, re.sub(_DASH, " ; ", text).replace("...", " , "))


def _is_abbreviation(token: str) -> bool:
    last = token.rpartition(".")[2]
    return token.lower() in grammar.ABBREVIATIONS or (len(last) == 1 and last.isupper() and last != "I")


def _normalise(tokens: Sequence[str], speaker: Words) -> Words:
    words = [word for token in tokens for word in _expand(token)]
    for index, word in enumerate(words):
        if word[0].isupper() and not _keeps_capital(words, index):
            words[index] = word.lower()
        elif word == POSSESSIVE:
            words[index] = _read_apostrophe_s(words, index)
    return _mark_speaker(_drop_openers(_FILLERS.remove(tuple(words))[0]), speaker)


def _expand(token: str) -> Sequence[str]:
    lower = token.lower()
    if lower in grammar.CONTRACTIONS:
        return grammar.CONTRACTIONS[lower].split()
    if "'" in token:
        for clitic, word in grammar.CLITICS.items():
            if lower.endswith(clitic) and lower != clitic and (clitic != "'d" or lower[:-2] in _COMMON):
                return token[: -len(clitic)], word
    if token[0].isdigit() and (number := re.fullmatch(_PLAIN_NUMBER, lower)):
        return [part.replace(",", "") for part in number.groups() if part]
    return (grammar.NUMBER_WORDS.get(lower, token),)


def _keeps_capital(words: Sequence[str], index: int) -> bool:
    word, lower = words[index], words[index].lower()
    following = words[index + 1] if index + 1 < len(words) else ""
    if index and words[index - 1] not in PAUSES:
        if word == "I":  # a numeral in "Elizabeth I of England"
            return is_name(words[index - 1]) and following in ("", "of", "the", "is", "has", POSSESSIVE)
        return not (word.isupper() and len(word) > 2 and lower in _COMMON)  # capitals for emphasis
    if lower in ("will", "may"):
        return following not in ("I", "i", "be") and following not in grammar.FUNCTION_WORDS - grammar.AUXILIARIES
    return lower not in _COMMON and lower not in KNOWN_VERBS


def _read_apostrophe_s(words: Sequence[str], index: int) -> str:
    following = words[index + 1] if index + 1 < len(words) else ""
    if following in ("been", "got"):
        return "has"
    never_owns = words[index - 1] in grammar.POINTERS or words[index - 1] in grammar.QUESTION_WORDS
    return "is" if never_owns or following in ("a", "an", "the", "not", "in", "at", "on", "no", "now") else POSSESSIVE


def _drop_openers(words: Words) -> Words:
    """Drop "so" from "so I left" and "well" from "well, no", but nothing from "well water"."""
    while words:
        length = 1 if words[0] in PAUSES else _OPENERS.length_at(words, 0)
        rest = words[length:]
        is_set_off = not rest or rest[0] in PAUSES or rest[0].lower() in _COMMON
        if not length or not (is_set_off or words[length - 1] in (*PAUSES, "that")):
            break
        words = rest
    return words


def _mark_speaker(words: Words, speaker: Words) -> Words:
    marked: list[str] = []
    index = 0
    while index < len(words):
        length = _names_speaker(words, index, speaker) if speaker else _names_user(words, index)
        marked += (SPEAKER,) if length else _FIRST_PERSON.get(words[index], (words[index],))
        index += length or 1
    return tuple(marked)


def _names_speaker(words: Words, index: int, speaker: Words) -> int:
    """How many words at `index` are the speaker's name, and not part of a longer one."""
    end = index + len(speaker)
    if words[index].lower() != speaker[0] or lowered(words[index:end]) != speaker:
        return 0
    neighbours = words[max(index - 1, 0) : index] + words[end : end + 1]
    return 0 if any(map(is_name, neighbours)) else len(speaker)


def _names_user(words: Words, index: int) -> int:
    """How many words at `index` are "the user" as a person, unlike in "the user table"."""
    if words[index] == "the" and words[index + 1 : index + 2] in (("user",), ("User",)):
        length = 2
    elif index == 0 and words[0] == "user":
        length = 1
    else:
        return 0
    following, after, *_ = (*words[index + length : index + length + 2], ",", ",")
    is_verb = analyse(following)[1] in (Form.THIRD_PERSON, Form.PAST) and after not in grammar.AUXILIARIES
    return length if is_verb or following in _COMMON or following in PAUSES else 0
