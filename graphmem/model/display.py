"""Tables for notebooks, in which a memory's text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

_MOST_ROWS = 60
_CELL_CHARACTERS = 400
_STYLE = "text-align:left;vertical-align:top;white-space:pre-wrap"


def table(headings: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    """Its classes keep MathJax from reading the text between two dollar signs as a formula."""
    head = _row("th", headings) if headings else ""
    body = "".join(_row("td", row) for row in rows[:_MOST_ROWS])
    more = f"<p>and {len(rows) - _MOST_ROWS:,} more</p>" if len(rows) > _MOST_ROWS else ""
    whole = f'<table class="tex2jax_ignore mathjax_ignore"><thead>{head}</thead><tbody>{body}</tbody></table>{more}'
    return whole if rows else "<p>Nothing.</p>"


def _row(tag: str, cells: Iterable[object]) -> str:
    texts = ("" if cell is None else str(cell) for cell in cells)
    clipped = (text if len(text) <= _CELL_CHARACTERS else f"{text[:_CELL_CHARACTERS]}…" for text in texts)
    return "<tr>" + "".join(f'<{tag} style="{_STYLE}">{escape(text)}</{tag}>' for text in clipped) + "</tr>"
