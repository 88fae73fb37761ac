"""A name and a few key words for a group of texts, from what they say more often than the rest."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from graphmem.language import pleasantries
from graphmem.language.terms import STOP_WORDS, UNSPACED, terms

# Words that say nothing of a topic, however often one group uses them.
_FILLER = frozenset(
    terms(
        """able absolutely actually ago ah almost already always amazing another anyone anything anyway around ask
        away awesome aw aww back bad bet better big bit cant cool come couple definitely didn didnt doesn dont else
        enough especially even ever every everything exactly feel find get give glad go gonna good got gotta great
        guess haha happen hear hey hi hmm hope however huge id ill im image incredible isn ive keep kind kinda know
        last lately let like little lol look lot love make many may maybe mean much must need never new next nice
        oh ok okay one ones per photo pic please pls pretty put quite real really recently right say see seem
        several since someone something sometimes soon sorry sound still stuff super sure take tell thats thing think
        though today tomorrow totally try two use using wait wanna want wasn way well whats whether whoa wish within
        without woah won wonderful wow ya yay yeah yep yesterday yet youre yup masked"""
    )
)
_WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}](?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])*)")
_MASKED = re.compile(r"\[masked: [^]]*]|https?://\S+")
_LONGEST_WORD = 20
_KEY_WORDS = 6
_NAME_WORDS = 3
_WORTH_NAMING = 0.3  # of the best word's score
_CHATTY_WEIGHT = 0.3
_MOST_IN_A_PLEASANTRY = 3  # terms of substance
_MUCH, _MOSTLY = 0.4, 0.5
_CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}\b")
UNTITLED = "misc"


def is_telling(term: str) -> bool:
    return term not in STOP_WORDS and term not in _FILLER


class Wording(NamedTuple):
    spellings: dict[str, str]  # of the terms that could be in a name
    pairs: set[tuple[str, str]]  # terms that stand side by side
    pleasantry: str | None  # its kind, if the text says little else


@lru_cache(maxsize=50_000)
def _term(word: str) -> str | None:
    found = terms(word)
    usable = found and 1 < len(word) <= _LONGEST_WORD and not word[0].isdigit() and is_telling(found[-1])
    return found[-1] if usable else None


def wording(text: str) -> Wording:
    words = [pair or word for pair, word in _WORD.findall(_MASKED.sub(" ", text).lower())]
    found = list(map(_term, words))
    spellings = {term: word for term, word in zip(found, words, strict=True) if term}
    pairs = {(first, second) for first, second in pairwise(found) if first and second}
    is_slight = len(spellings.keys() - pleasantries.CHATTY) <= _MOST_IN_A_PLEASANTRY
    return Wording(spellings, pairs, pleasantries.kind_of(text) if is_slight else None)


class Heading(NamedTuple):
    names: list[str]  # the best first, then some to fall back on
    key_words: list[str]
    scores: dict[str, float]  # of each term, as a share of the best
    is_chat: bool = False

    def fits(self, name: str) -> bool:
        """Whether a name that was given earlier still tells what the texts are about."""
        if self.is_chat or name in self.names:
            return name in self.names
        scores = [self.scores.get(term, 0) for term in wording(name).spellings]
        return bool(scores) and max(scores) >= 0.5 and min(scores) >= 0.1


class Vocabulary:
    """How common each term is among all the texts, judged from the terms of a sample."""

    def __init__(self, sample: Sequence[str], names_to_avoid: Sequence[str] = ()) -> None:
        self._size = len(sample)
        self._counts = Counter(term for text in sample for term in set(text.split()))
        self._avoided = {term for name in names_to_avoid for term in terms(name)}
        words = {word for name in names_to_avoid for word in name.lower().split()}
        self._nicknames = {word[:end] for word in words for end in range(3, len(word) + 1)}

    def wording(self, text: str) -> Wording:
        """Without the speakers' names, even where they are shortened."""
        return wording(_CAPITALISED.sub(lambda word: "," if word[0].lower() in self._nicknames else word[0], text))

    def heading(self, texts: Sequence[Wording], share: float, *, broad: bool = False) -> Heading:
        """For a sample of a group that makes up `share` of all texts. A `broad` name covers as many as it can."""
        holders: dict[str, set[int]] = defaultdict(set)
        for place, text in enumerate(texts):
            for term in text.spellings.keys() - self._avoided:
                holders[term].add(place)
        scores = {term: self._score(term, len(own), len(texts), share) for term, own in holders.items()}
        ranked = sorted(scores, key=lambda term: (-scores[term], term))[:40]
        # A word that only one text has is a detail of that text, and perhaps a private one.
        ranked = [term for term in ranked if len(holders[term]) > 1]
        chat = _chat_names(texts, holders, broad)
        if not ranked:
            return Heading(chat or [UNTITLED], [], {})
        spelled = {term: Counter(texts[place].spellings[term] for place in holders[term]) for term in ranked}
        words = {term: min(counts, key=lambda word: (-counts[word], word)) for term, counts in spelled.items()}
        shares = {term: scores[term] / scores[ranked[0]] for term in ranked}
        chosen = _name_terms(shares, holders, texts, broad)
        names = [chosen, *([*chosen[: _NAME_WORDS - 1], term] for term in ranked[:8] if term not in chosen)]
        joined = ["_".join(words[term] for term in name) for name in names]
        key_words = [words[term] for term in ranked[:_KEY_WORDS]]
        return Heading([*chat, *joined], key_words, shares, is_chat=bool(chat))

    def _score(self, term: str, count: int, size: int, share: float) -> float:
        inside = count / size
        overall = (self._counts[term] + 1) / (self._size + 20)
        outside = max(overall - inside * share, 1 / (self._size + 20)) / max(1 - share, 0.5)
        weight = _CHATTY_WEIGHT if term in pleasantries.CHATTY and inside < _MOSTLY else 1
        return weight * (count - 0.75) / size * math.log(1 + inside / (outside + 0.005))


def _chat_names(texts: Sequence[Wording], holders: dict[str, set[int]], broad: bool) -> list[str]:
    """For texts that are mostly pleasantries, unless a word of substance runs through them."""
    kinds = Counter(text.pleasantry for text in texts if text.pleasantry)
    widest = max((len(own) for term, own in holders.items() if term not in pleasantries.CHATTY), default=0)
    if broad:
        return [pleasantries.SMALL_TALK] * (kinds.total() > max(_MUCH * len(texts), 2 * widest))
    del kinds[pleasantries.SMALL_TALK]  # one question to the listener is better named by its words
    return [kind for kind, count in kinds.most_common(1) if count > max(_MUCH * len(texts), 2 * widest)]


def _name_terms(
    shares: dict[str, float], holders: dict[str, set[int]], texts: Sequence[Wording], broad: bool
) -> list[str]:
    """The best term, then those that add most: by completing a phrase, or by speaking for other texts."""
    pairs = Counter(pair for text in texts for pair in text.pairs if pair[0] in shares and pair[1] in shares)
    chosen = [next(iter(shares))]

    def worth(term: str) -> float:
        covered = set().union(*(holders[each] for each in chosen))
        fresh = len(holders[term] - covered) / len(holders[term])
        phrase = max(pairs[chosen[-1], term], pairs[term, chosen[0]]) / len(holders[term])
        return shares[term] * (0.2 + fresh if broad else 0.5 + 0.5 * max(fresh, phrase))

    while len(chosen) < _NAME_WORDS and (rest := [term for term in shares if term not in chosen]):
        term = max(rest, key=worth)
        is_vague = len(chosen) == 1 and chosen[0] in pleasantries.CHATTY
        if worth(term) < _WORTH_NAMING * len(chosen) * (0.25 if is_vague else 0.5 if broad else 0.75):
            break
        chosen.insert(0 if pairs[term, chosen[0]] > pairs[chosen[-1], term] else len(chosen), term)
    return chosen
