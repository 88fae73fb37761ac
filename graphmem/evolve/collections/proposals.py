"""Category paths from an LLM. Each waits on its memory until enough others share it, or a part of it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from graphmem.backend import Backend
from graphmem.evolve.collections.tree import Tree
from graphmem.language.secrets import mask
from graphmem.model.collections import Guide, lies_in, prefixes
from graphmem.model.scope import Space
from graphmem.store import collections, config, filings
from graphmem.store.filings import Place
from graphmem.store.rows import digest
from graphmem.store.spaces import Change

_TOPIC = "collections"
_DISMISSED = "dismissed collections"
_MOST_SHOWN = 60
_MOST_WAITING_SHOWN = 20
_DEEPEST = 4
_LONGEST_NAME = 40
_NO_CATEGORY = frozenset("none null n_a na unknown other misc miscellaneous general uncategorized category".split())


def set_guide(change: Change, guide: Guide) -> None:
    config.put(change, _TOPIC, "guide", guide.model_dump() if guide.persona or guide.priorities else None)


def guidance(backend: Backend, space: Space) -> dict[str, Any]:
    """For the prompt that asks for a memory's category: the paths to reuse, and the persona and priorities."""
    endpoint = backend.require_llm("a category").endpoint
    tree = Tree.read(backend.db, space)
    # The largest come first, so no path is shown without its parent.
    known = sorted((id for id in tree.nodes if tree.may_send(id, endpoint)), key=lambda id: -tree.weight(id))
    paths = [tree.path(id) for id in known[:_MOST_SHOWN]]
    paths += filings.common_categories(backend.db, space.key, endpoint, _MOST_WAITING_SHOWN)
    guide = config.applying(backend.db, space, _TOPIC).get("guide", {})
    return {name: item for name, item in {"categories": sorted(set(paths)), **guide}.items() if item}


def propose_path(change: Change, memory_id: str, path: str | None, shown: Sequence[str] = ()) -> None:
    """For every enriched memory: one with no usable path is filed by its meaning. `shown` are `guidance`'s paths."""
    category = cleaned(path or "")
    reused = [each for each in shown if category and lies_in(category, cleaned(each) or "")]
    if reused and not _is_in_use(change, max(reused, key=len)):
        category = None  # it was erased while the model thought
    filings.set_categories(change, {memory_id: category})
    change.enqueue("file", [memory_id])


def _is_in_use(change: Change, path: str) -> bool:
    return collections.exists(change, change.space.key, path) or filings.is_proposed(change, path)


def cleaned(path: str) -> str | None:
    if len(path) > 200 or mask(path)[1]:
        return None
    names = list(dict.fromkeys(filter(None, map(_slug, re.split(r"[./>]", re.sub("(?i)^n/a$", "", path))))))
    usable = names and names[0] not in _NO_CATEGORY and max(map(len, names)) <= _LONGEST_NAME
    return ".".join(names[:_DEEPEST]) if usable else None


def _slug(name: str) -> str:
    return "_".join(re.findall(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0e7f])+[+#]*", name.lower()))


def settle(change: Change, categories: Iterable[str], least: int) -> None:
    """Make collections of the paths that enough memories share, and file each as deep as its path exists."""
    tree = Tree.read(change, change.space)
    waiting = filings.proposals(change, list({category.partition(".")[0] for category in categories}))
    dismissed = config.applying(change, change.space, _DISMISSED)
    support = Counter(prefix for each in waiting if each.current for prefix in prefixes(each.category))
    spelled = {".".join(_slug(node.name) for node in tree.chain(id)): id for id in tree.nodes}
    places: dict[str, list[Place]] = {}
    arrived: dict[str, str | None] = {}
    for proposal in waiting:
        home = None
        for prefix in prefixes(proposal.category):
            if prefix not in spelled:
                if support[prefix] < least or digest(change.space, prefix) in dismissed:
                    break
                spelled[prefix] = tree.add(home, prefix.rpartition(".")[2], "llm", proposal.llm).id
            home = spelled[prefix]
        else:
            arrived[proposal.memory] = None
        if home and proposal.collections != [tree.path(home)]:
            places[proposal.memory] = [Place(home, 1.0)]
    tree.save(change)
    filings.set_categories(change, arrived)
    filings.file(change, places, "llm")


def redirect(change: Change, old: str, new: str | None) -> None:
    """A person has moved or deleted a collection, so no category may bring its path back."""
    old = ".".join(map(_slug, old.split(".")))
    config.put(change, _DISMISSED, digest(change.space, old), True)
    affected = [each for each in filings.proposals(change, [old]) if lies_in(each.category, old)]
    filings.set_categories(change, {each.memory: new and cleaned(new + each.category[len(old) :]) for each in affected})
