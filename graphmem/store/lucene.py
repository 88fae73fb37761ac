"""Queries for the keyword index, in which a term can never be syntax."""

from collections.abc import Iterable

MOST_TERMS = 256  # Lucene refuses a query of more than 1,024 clauses


def _quoted(term: str) -> str:
    return '"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"'


def query(spaces: Iterable[str], field: str, any_of: Iterable[str], all_of: Iterable[str] = ()) -> str:
    clauses = [*(f"+{_quoted(term)}" for term in all_of), *map(_quoted, any_of)][:MOST_TERMS]
    return f"+space:({' '.join(spaces)})^0 +{field}:({' '.join(clauses)})"
