"""Take running heads and page numbers out of printed pages.

They would stand in mid-sentence, and in another sentence each time that an edit moves the page breaks.
"""

import re
from collections.abc import Sequence

_EDGE_LINES = 2
_FEWEST_PAGES = 3
_FRONT_MATTER_PAGES = 40
_NUMBERED = "\0"
_PAGE_NUMBER = re.compile(r"(?i)(?:^[-– ]*(?=\d+(?:[-– ]*|(?: of | ?/ ?)\d+)$)|\bpage |\bp\. ?)(\d{1,5})\b")


def without_running_lines(pages: Sequence[str]) -> list[str]:
    """A running line that has no page number is kept once."""
    lines = [page.strip().split("\n") for page in pages]
    edges = [_edges(own, number) for number, own in enumerate(lines, 1)]
    running = _running([set(edge.values()) for edge in edges])
    dropping = {shape for shape in running if _NUMBERED in shape}
    kept = []
    for own, edge in zip(lines, edges, strict=True):
        kept.append("\n".join(line for place, line in enumerate(own) if edge.get(place) not in dropping))
        dropping |= running.intersection(edge.values())
    return kept


def _running(edges: Sequence[set[str]]) -> set[str]:
    """What is on every page after the cover, or on every second and no other. So it tells nothing about any one."""
    left, right = ([edge for edge in edges[first::2] if edge] for first in (1, 2))
    if min(len(left), len(right)) < _FEWEST_PAGES:
        return set()
    on_left, on_right = set.intersection(*left), set.intersection(*right)
    return (on_left & on_right) | on_left.difference(*right) | on_right.difference(*left)


def _edges(lines: Sequence[str], page: int) -> dict[int, str]:
    """The first and last lines by their place, with a page number written so that it is equal on all pages."""

    def relative(found: re.Match[str]) -> str:
        behind = page - int(found[1])
        return f"{_NUMBERED}{behind}" if abs(behind) <= _FRONT_MATTER_PAGES else found[0]

    places = {*range(len(lines))[:_EDGE_LINES], *range(len(lines))[-_EDGE_LINES:]}
    return {place: _PAGE_NUMBER.sub(relative, line) for place in places if (line := lines[place].strip())}
