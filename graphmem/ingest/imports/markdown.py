"""What a Markdown note says of itself: front matter, #tags and links."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import unquote

import yaml

from graphmem.ingest.imports.entries import Unusable
from graphmem.model.relations import LINKABLE

_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?\n)??(?:---|\.\.\.)(?:\n|\Z)", re.DOTALL)
_LONGEST_FRONT_MATTER = 100_000
_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]{0,100})")
_LINK = re.compile(r"\[\[([^\[\]\n]{1,500})\]\]|\]\(<?([^()<>:\n]{1,500}?\.md)(?:#[^()\n]{0,200})?>?\)")
# As in "extends:: [[Plan]]" and "- depends_on [[Plan]]".
_RELATION = re.compile(r"(?:(\w+):: ?|(?:^|\n)[-* ]*(\w+):? \"?)\Z")
_RELATIONS = {name for relation in LINKABLE for name in (relation.name, relation.inverse)}


class Link(NamedTuple):
    relation: str
    target: str


class _Loader(yaml.SafeLoader):
    """Leaves dates as they were written, and refuses aliases, with which a few lines can stand for gigabytes."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("an alias")
        return super().compose_node(parent, index)


_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def split(text: str) -> tuple[dict[str, Any], str]:
    """The front matter and the body."""
    if not (found := _FRONT_MATTER.match(text, 0, _LONGEST_FRONT_MATTER)):
        return {}, text
    try:
        matter = json.loads(json.dumps(yaml.load(found[1] or "{}", _Loader), default=str), parse_constant=str)
    except (yaml.YAMLError, ValueError, TypeError, RecursionError):
        raise Unusable("its front matter is not plain YAML, so it is kept as text") from None
    return (matter, text[found.end() :]) if isinstance(matter, dict) else ({}, text)


def tags(body: str) -> list[str]:
    return _TAG.findall(_CODE.sub("", body))


def links(text: str) -> list[Link]:
    prose, found = _CODE.sub("", text), []
    for link in _LINK.finditer(prose):
        lead = _RELATION.search(prose[max(0, link.start() - 40) : link.start()])
        relation = (lead[1] or lead[2]).lower() if lead else ""
        target = re.split(r"\\?\||#", link[1])[0].strip() if link[1] else unquote(link[2])
        if target:
            found.append(Link(relation if relation in _RELATIONS else "references", target))
    return list(dict.fromkeys(found))
