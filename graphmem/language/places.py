"""Lay out a text with landmarks, and find where a passage of it lies. See model/places.py."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import Any

from graphmem.language.terms import terms
from graphmem.model.places import Landmark, Place
from graphmem.model.records import Memory

_OFFSET = attrgetter("offset")
_MASK = re.compile(r"\[masked: [^\]\n]+\]")


def joined(pieces: Iterable[tuple[str, Mapping[str, Any]]], separator: str = "\n") -> tuple[str, list[Landmark]]:
    """The pieces as one text, with a landmark of the given fields where each starts. Empty ones are left out."""
    texts, landmarks, offset = [], [], 0
    for text, fields in pieces:
        if text := text.strip():
            texts.append(text)
            landmarks.append(Landmark(offset=offset, **fields))
            offset += len(text) + len(separator)
    return separator.join(texts), landmarks


def place_of(memory: Memory, passage: str, start: int, asked: Collection[str] = ()) -> Place | None:
    """None for a whole text with no landmarks. `asked` are the query's terms."""
    text, landmarks = memory.text, memory.landmarks
    if not landmarks and passage == text:
        return None
    # A passage that outlived an update knows only where it starts in the latest version.
    if not text.startswith(passage, start) and (start := text.find(passage)) < 0:
        return None
    first = bisect_right(landmarks, start, key=_OFFSET)
    before = landmarks[first - 1] if first else Landmark(offset=0, line=None if landmarks else 1)
    line = before.line and before.line + text.count("\n", before.offset, start)
    within = landmarks[first : bisect_left(landmarks, start + len(passage), key=_OFFSET)]
    cited = [before, *within][_best_stretch(passage, [landmark.offset - start for landmark in within], asked)]
    return Place(offset=start, line=line, page=cited.page, heading=cited.heading, seconds=cited.seconds)


def _best_stretch(passage: str, cuts: Sequence[int], asked: Collection[str]) -> int:
    if not (cuts and asked):
        return 0
    stretches = (passage[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
    matches = [len(set(terms(stretch)).intersection(asked)) for stretch in stretches]
    return matches.index(max(matches))


def after_masking(landmarks: Sequence[Landmark], text: str, masked: str) -> list[Landmark]:
    """The landmarks of a text, for the same text with its credentials masked."""
    if masked == text or not landmarks:
        return list(landmarks)
    kept = list(_unmasked(text, masked))
    # A private key takes its lines with it, so counting starts again behind each mask.
    resumed = [
        last.model_copy(update={"offset": old, "line": last.line + text.count("\n", last.offset, old), "opens": False})
        for old, _, _ in kept[1:]
        if (last := landmarks[max(bisect_right(landmarks, old, key=_OFFSET) - 1, 0)]).line and last.offset < old
    ]

    def moved(landmark: Landmark) -> Landmark:
        old, new, length = kept[bisect_right(kept, landmark.offset, key=itemgetter(0)) - 1]
        return landmark.model_copy(update={"offset": new + min(landmark.offset - old, length)})

    return list(map(moved, sorted([*landmarks, *resumed], key=_OFFSET)))


def _unmasked(text: str, masked: str) -> Iterator[tuple[int, int, int]]:
    """For each stretch between masks: where it starts in the text, where in the masked text, and its length."""
    masks = list(_MASK.finditer(masked))
    old = 0
    for start, end in zip([0, *(m.end() for m in masks)], [*(m.start() for m in masks), len(masked)], strict=True):
        old = len(text) - (end - start) if end == len(masked) else max(text.find(masked[start:end], old), old)
        yield old, start, end - start
        old += end - start
