"""Cut long text into passages that fit an embedder's window.

A long text that has changed is cut by its content: each passage that it still holds stays a passage, wherever it has
moved to, and only the gaps are cut anew. Cuts that went by position would all shift after an insertion.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

WHOLE_TOKENS = 220
PASSAGE_TOKENS = 120
LONG_TOKENS = 2000
_OVERLAP_CHARACTERS = 60
# A gap is cut into no more passages than this, if longer ones can hold it.
_MOST_IN_GAP = 3
_ROOM_TO_CUT = 20  # tokens in which to look for the end of a sentence
_OPENING_CHARACTERS = 32

_PIECE = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|\S")
# The best places to cut come first: paragraphs, lines, sentences, words.
_BREAKS = [re.compile(pattern) for pattern in (r"\n[^\S\n]*\n", r"\n", r"[.!?][\"')”’]?\s|[。！？]", r"\s")]

Span = tuple[int, int]


class Part(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Earlier(NamedTuple):
    """A text before it was changed, and its passages in order."""

    text: str
    parts: Sequence[Part]


def count_tokens(text: str) -> int:
    """An estimate that errs high for the common tokenizers, and needs no tables."""
    return len(_PIECE.findall(text))


def is_longer(text: str, tokens: int) -> bool:
    return len(text) > tokens and any(islice(_PIECE.finditer(text), tokens, None))


def passages(text: str) -> list[str]:
    return [part.text for part in cut(text)]


def cut(text: str, openings: Iterable[int] = (), earlier: Earlier | None = None) -> list[Part]:
    """The text itself if it is short. Otherwise parts that cover it, overlapping where a paragraph is cut.

    No part runs over any of the `openings`.
    """
    bounds = sorted({0, *(offset for offset in openings if offset < len(text)), len(text)})
    survivors = _Survivors(earlier) if earlier and is_longer(text, LONG_TOKENS) else None
    parts = [
        Part(start + begin + len(raw) - len(raw.lstrip()), raw.strip())
        for start, end in pairwise(bounds)
        for begin, stop in _section_spans(text[start:end], survivors)
        if (raw := text[start + begin : start + stop]).strip()
    ]
    return parts if len(parts) > 1 else [Part(0, text)]


def _section_spans(text: str, survivors: "_Survivors | None") -> Iterator[Span]:
    if not is_longer(text, WHOLE_TOKENS):
        yield 0, len(text)
    elif survivors is None:
        yield from _spans(text, _token_starts(text), PASSAGE_TOKENS)
    else:
        covered = 0
        for start, end in survivors.within(text):
            yield from _gap_spans(text, covered, start)
            yield start, end
            covered = end
        yield from _gap_spans(text, covered, len(text))


def _token_starts(text: str) -> list[int]:
    return [piece.start() for piece in _PIECE.finditer(text)]


def _spans(text: str, token_starts: list[int], size: int, most: int | None = None) -> Iterator[Span]:
    token, start = 0, 0
    while token + size < len(token_starts):
        earliest = token + size // 3
        if most:
            most -= 1
            earliest = max(earliest, len(token_starts) - most * size + 1)
        end, between_lines = _best_cut(text, token_starts[min(earliest, token + size)], token_starts[token + size])
        yield start, end
        start = end if between_lines else _overlap_start(text, end)
        token = bisect_left(token_starts, end, token)
    yield start, len(text)


def _gap_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """What lies between two surviving passages."""
    gap = text[start:end]
    if not (body := gap.strip()):
        return
    if start and not _BREAKS[0].search(gap, 0, gap.index(body[0])):
        start = _overlap_start(text, start)
    if end < len(text) and not _BREAKS[0].search(gap, len(gap.rstrip())):
        end = _overlap_end(text, end)
    token_starts = _token_starts(text[start:end])
    size = max(PASSAGE_TOKENS, len(token_starts) // _MOST_IN_GAP + _ROOM_TO_CUT)
    plan = (size, _MOST_IN_GAP) if size <= WHOLE_TOKENS else (PASSAGE_TOKENS, None)
    yield from ((start + begin, start + stop) for begin, stop in _spans(text[start:end], token_starts, *plan))


def _best_cut(text: str, earliest: int, latest: int) -> tuple[int, bool]:
    for rank, pattern in enumerate(_BREAKS):
        if cuts := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return cuts[-1], rank == 0
    return latest, False


def _overlap_start(text: str, end: int) -> int:
    start = max(0, end - _OVERLAP_CHARACTERS)
    space = _BREAKS[-1].search(text, start, end - 1)
    return space.end() if space else start


def _overlap_end(text: str, start: int) -> int:
    end = min(len(text), start + _OVERLAP_CHARACTERS)
    return max((space.start() for space in _BREAKS[-1].finditer(text, start + 1, end)), default=end)


class _Survivors:
    """Finds the passages of an earlier text in a later one, in one pass."""

    def __init__(self, earlier: Earlier) -> None:
        self._text = earlier.text
        self._parts = earlier.parts
        self._numbers = {part.text: number for number, part in reversed(list(enumerate(earlier.parts)))}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for text in self._numbers:
            self._lengths[text[:_OPENING_CHARACTERS]].add(len(text))

    def within(self, text: str) -> Iterator[Span]:
        at, covered = 0, 0
        while at < len(text):
            number = self._starting(text, at, covered)
            if number is None:
                at += 1
                continue
            # What followed a passage mostly follows it still.
            shift = at - self._parts[number].start
            while number < len(self._parts) and self._stands(text, self._parts[number], shift):
                at, covered = self._parts[number].start + shift, self._parts[number].end + shift
                yield at, covered
                number += 1
            at = max(at + 1, covered - _OVERLAP_CHARACTERS - 1)

    def _starting(self, text: str, at: int, covered: int) -> int | None:
        for length in self._lengths.get(text[at : at + _OPENING_CHARACTERS], ()):
            number = self._numbers.get(text[at : at + length]) if at + length > covered else None
            if number is not None and self._stands(text, self._parts[number], at - self._parts[number].start):
                return number
        return None

    def _stands(self, text: str, part: Part, shift: int) -> bool:
        """With the same characters beside it: a passage that ended in "12" is gone once the text says "123"."""
        start, end = part.start + shift, part.end + shift
        return text.startswith(part.text, start) and _beside(text, start, end) == _beside(
            self._text, part.start, part.end
        )


def _beside(text: str, start: int, end: int) -> tuple[str, str]:
    return text[max(start - 1, 0) : start].strip(), text[end : end + 1].strip()
