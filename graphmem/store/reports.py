"""The queries in cypher/analytics/, and any other read in Cypher, as plain rows."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from graphmem.errors import InvalidInput, no_such
from graphmem.model.reports import Report
from graphmem.store.database import Reader, Row
from graphmem.store.schema import CYPHER

# A file runs as it stands, so its parameters are a map of defaults in its first clause.
_DEFAULTS = re.compile(r"^WITH (\{.*\}) AS p$", re.MULTILINE)
_LIMIT = re.compile(r"LIMIT (\d+)\s*\Z")
_VECTORS = ("embedding", "sketch", "words", "centre")


@cache
def available() -> dict[str, Report]:
    import yaml

    found = {}
    for file in sorted((CYPHER / "analytics").glob("*.cypher")):
        query = file.read_text("utf-8")
        question, *notes = re.findall(r"^// (.*)", query, re.MULTILINE)
        parameters = yaml.safe_load(_DEFAULTS.findall(query)[0])
        parameters |= {"limit": int(last[1])} if (last := _LIMIT.search(query)) else {}
        found[file.stem] = Report(
            name=file.stem, question=question, notes=" ".join(notes), parameters=parameters, query=query
        )
    return found


def run(reader: Reader, name: str, given: Mapping[str, Any]) -> list[Row]:
    if (report := available().get(name)) is None:
        raise no_such("report", name, available())
    if unknown := given.keys() - report.parameters.keys():
        raise InvalidInput(f"{name} has no parameter {min(unknown)!r}. It takes: {', '.join(report.parameters)}.")
    values = report.parameters | dict(given)
    query = _LIMIT.sub("LIMIT $limit", _DEFAULTS.sub("WITH $p AS p", report.query, count=1))
    return rows(reader, query, {"p": values, "limit": values.get("limit")})


def rows(reader: Reader, query: str, parameters: Mapping[str, Any]) -> list[Row]:
    try:
        return [_plain(row) for row in reader.run(query, **parameters)]
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(str(error)) from None


def _plain(value: Any) -> Any:
    """In Python's own types. A node or relationship is its properties, without vectors, and a path their list."""
    from neo4j import graph, time

    match value:
        case graph.Node():
            return _plain({name: item for name, item in value.items() if name not in _VECTORS})
        case graph.Relationship():
            return _plain({"type": value.type, **value})
        case graph.Path():
            steps = (part for pair in zip(value.relationships, value.nodes[1:], strict=True) for part in pair)
            return _plain([value.start_node, *steps])
        case time.Date() | time.Time() | time.DateTime():
            return value.to_native()
        case time.Duration():
            return value.iso_format()
        case dict():
            return {name: _plain(item) for name, item in value.items()}
        case list():
            return list(map(_plain, value))
    return value
