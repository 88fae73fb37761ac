"""Names and descriptions from the words of a collection's own memories."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from graphmem.evolve.collections.tree import Tree
from graphmem.language.headings import Heading, Vocabulary, wording
from graphmem.model.scope import Space
from graphmem.store import filings
from graphmem.store.collections import Node
from graphmem.store.database import Reader
from graphmem.store.filings import Excerpt
from graphmem.store.spaces import Change

SAMPLE = 30
_BROAD_SAMPLE = 200
_VOCABULARY_SAMPLE = 1500
_EXCERPT_CHARACTERS = 400
_QUOTE_CHARACTERS = 120


def samples(
    reader: Reader, tree: Tree, ids: Iterable[str], known: Mapping[str, Sequence[str]], most: int = _BROAD_SAMPLE
) -> dict[str, list[Excerpt]]:
    """Typical memories of each collection, taken by turns from those below it. `known` gives members not yet stored."""
    subtrees = {id: [node.id for node in tree.subtree(id) if node.filed] for id in ids}
    unknown = {id for subtree in subtrees.values() for id in subtree} - known.keys()
    central = {**(filings.central(reader, list(unknown), SAMPLE) if unknown else {}), **known}
    chosen = {
        id: list(filter(None, chain(*zip_longest(*(central[each][:SAMPLE] for each in subtree)))))[:most]
        for id, subtree in subtrees.items()
    }
    excerpts = filings.excerpts(reader, list(set(chain(*chosen.values()))), _EXCERPT_CHARACTERS)
    return {id: list(dict.fromkeys(excerpts[each] for each in own if each in excerpts)) for id, own in chosen.items()}


class Namer:
    def __init__(
        self, reader: Reader, space: Space, tree: Tree, ids: Iterable[str], known: Mapping[str, Sequence[str]]
    ) -> None:
        self._tree = tree
        self.samples = samples(reader, tree, ids, known)
        self._vocabulary = Vocabulary(*filings.usage(reader, space.key, _VOCABULARY_SAMPLE))
        self._total = max(sum(node.filed for node in tree.nodes.values()), 1)
        texts = {excerpt.text for own in self.samples.values() for excerpt in own}
        self._wordings = {text: self._vocabulary.wording(text) for text in texts}

    def is_current(self, change: Change) -> bool:
        """Whether none of the memories that it read has been erased since."""
        sources = {excerpt.source for sample in self.samples.values() for excerpt in sample}
        return filings.count_present(change, list(sources)) == len(sources)

    def word_all(self, may_rename: Callable[[Node], bool] = lambda _: False) -> None:
        """Name what has no name, or one that no longer fits, and describe what has no better description."""
        for node in [node for node in self._tree.below(None) if node.id in self.samples]:
            heading = self._heading(node)
            if not node.name or (not heading.fits(node.name) and may_rename(node)):
                self._name(node, heading)
            if node.described_by == "topic":
                self._describe(node, heading)
            self._tree.set(node.id, summarised=self._tree.weight(node.id))

    def _heading(self, node: Node) -> Heading:
        texts = [self._wordings[excerpt.text] for excerpt in self.samples[node.id]]
        share = self._tree.weight(node.id) / self._total
        return self._vocabulary.heading(texts, share, broad=bool(self._tree.children(node.id)))

    def _name(self, node: Node, heading: Heading) -> None:
        inherited = {ancestor.name for ancestor in self._tree.chain(node.parent)}
        wishes = [name for name in heading.names if name not in inherited] or heading.names
        endpoints = {excerpt.llm for excerpt in self.samples[node.id]}
        llm = endpoints.pop() if len(endpoints) == 1 else None
        self._tree.set(node.id, name=self._tree.free_name(node.id, wishes), named_by="topic", llm=llm)

    def _describe(self, node: Node, heading: Heading) -> None:
        def typicality(excerpt: Excerpt) -> float:
            spellings = wording(_quote(excerpt.text)).spellings
            return sum(heading.scores.get(term, 0) for term in spellings) / (len(spellings) + 4)

        quoted = max(self.samples[node.id][:8], key=typicality, default=None)
        parts = [f"{', '.join(heading.key_words).capitalize()}."] if heading.key_words else []
        parts += [f'"{_quote(quoted.text)}"'] if quoted else []
        self._tree.set(node.id, description=" ".join(parts) or None)
        self._tree.sources[node.id] = [quoted.source] if quoted else []


def _quote(text: str) -> str:
    """Cut between words, so that each is one that the memory is known to hold."""
    line = " ".join(text.split())
    return line if len(line) <= _QUOTE_CHARACTERS else line[:_QUOTE_CHARACTERS].rsplit(" ", 1)[0] + " …"
