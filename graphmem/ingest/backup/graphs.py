"""The graph for other tools: GraphML, and networkx."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import date
from typing import IO, TYPE_CHECKING, Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from graphmem.ingest.backup import records, values
from graphmem.ingest.backup.records import Record
from graphmem.model.scope import Space
from graphmem.store.backup.layout import Node
from graphmem.store.database import Row

if TYPE_CHECKING:
    import networkx as nx

# GraphML declares its attributes before the first node, so they are a fixed choice.
_NODE_TEXTS = """label type kind text title name path description summary keywords tags uri key external_id metadata
data namespace user agent group author role speaker thread status at recorded_at valid_until expires""".split()
_ATTRIBUTES = {
    "node": dict.fromkeys(_NODE_TEXTS, "string") | {"importance": "double", "confidence": "double"},
    "edge": dict.fromkeys(("type", "by", "reason", "since"), "string") | {"strength": "double"},
}
_LABEL_CHARACTERS = 60
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Element(NamedTuple):
    """A node, with its id, or an edge, with those of its ends."""

    sort: str
    ids: tuple[str, ...]
    attributes: Row


def _elements(exported: Iterable[Record]) -> Iterator[Element]:
    space, seen = "", set()
    for record in exported:
        match record:
            case records.SpaceStart():
                space, seen = Space.model_validate(record.model_dump()).key, set[str]()
            case records.NodeRecord():
                node = Node(record.label, values.read(record.properties))
                seen.add(id := _id(space, node.address))
                yield Element("node", (id,), _plain(node.properties) | {"type": node.label, "label": _caption(node)})
            case records.RelationshipRecord():
                ends = _id(space, record.start), _id(space, record.end)
                if seen.issuperset(ends):
                    yield Element("edge", ends, _plain(values.read(record.properties)) | {"type": record.name})


def _id(space: str, address: list[str]) -> str:
    return address[1] if address[0] == "Memory" else f"{address[0]}:{space}:{json.dumps(address[1:])}"


def _plain(properties: Row) -> Row:
    return {name: item for name, item in properties.items() if name != "embedding" and not isinstance(item, bytes)}


def _caption(node: Node) -> str:
    texts = (node.properties.get(name) for name in ("title", "name", "text"))
    return " ".join(str(next(filter(None, texts), node.address[-1]))[:_LABEL_CHARACTERS].split())


def to_networkx(exported: Iterable[Record]) -> "nx.MultiDiGraph[str]":
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for sort, ids, attributes in _elements(exported):
        if sort == "node":
            graph.add_nodes_from([(ids[0], attributes)])
        else:
            graph.add_edges_from([(ids[0], ids[1], attributes)])
    return graph


def write_graphml(file: IO[bytes], exported: Iterable[Record]) -> None:
    file.writelines(_NOT_XML.sub("\ufffd", line).encode() + b"\n" for line in _graphml(exported))


def _graphml(exported: Iterable[Record]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for sort, attributes in _ATTRIBUTES.items():
        for name, type in attributes.items():
            yield f'<key id="{sort}_{name}" for="{sort}" attr.name="{name}" attr.type="{type}"/>'
    yield '<graph edgedefault="directed">'
    for sort, ids, held in _elements(exported):
        names = ("id",) if sort == "node" else ("source", "target")
        place = " ".join(f"{name}={quoteattr(id)}" for name, id in zip(names, ids, strict=True))
        data = (f'<data key="{sort}_{name}">{_text(held[name])}</data>' for name in _ATTRIBUTES[sort] if name in held)
        yield f"<{sort} {place}>{''.join(data)}</{sort}>"
    yield "</graph></graphml>"


def _text(item: Any) -> str:
    if isinstance(item, list):
        item = json.dumps(item, ensure_ascii=False, default=str)
    return escape(item.isoformat() if isinstance(item, date) else str(item), {"\r": "&#13;"})
