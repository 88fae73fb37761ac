"""Cut long text into passages that fit an embedder's window."""

import re
from collections.abc import Iterator

WHOLE_TOKENS = 220
PASSAGE_TOKENS = 120
_OVERLAP_CHARACTERS = 60

_PIECE = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|\S")
# The best places to cut come first: paragraphs, lines, sentences, words.
_BREAKS = [re.compile(pattern) for pattern in (r"\n[^\S\n]*\n", r"\n", r"[.!?][\"')”’]?\s|[。！？]", r"\s")]


def count_tokens(text: str) -> int:
    """An estimate that errs high for the common tokenizers, and needs no tables."""
    return len(_PIECE.findall(text))


def passages(text: str) -> list[str]:
    """The text itself if it is short. Otherwise parts that cover it, overlapping where a paragraph is cut."""
    starts = [piece.start() for piece in _PIECE.finditer(text)]
    if len(starts) <= WHOLE_TOKENS:
        return [text]
    return [text[start:end].strip() for start, end in _spans(text, starts)]


def _spans(text: str, token_starts: list[int]) -> Iterator[tuple[int, int]]:
    token, start = 0, 0
    while token + PASSAGE_TOKENS < len(token_starts):
        end, between_lines = _best_cut(
            text, token_starts[token + PASSAGE_TOKENS // 3], token_starts[token + PASSAGE_TOKENS]
        )
        yield start, end
        start = end if between_lines else _overlap_start(text, end)
        while token_starts[token] < end:
            token += 1
    yield start, len(text)


def _best_cut(text: str, earliest: int, latest: int) -> tuple[int, bool]:
    for rank, pattern in enumerate(_BREAKS):
        if cuts := [found.end() for found in pattern.finditer(text, earliest, latest)]:
            return cuts[-1], rank == 0
    return latest, False


def _overlap_start(text: str, end: int) -> int:
    start = max(0, end - _OVERLAP_CHARACTERS)
    space = _BREAKS[-1].search(text, start, end - 1)
    return space.end() if space else start
