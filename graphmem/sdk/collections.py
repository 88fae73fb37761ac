"""`mem.collections`: the tree that memories are filed in."""

import builtins
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from graphmem.errors import InvalidInput
from graphmem.evolve.collections import curating, filing, proposals
from graphmem.evolve.collections.tree import Tree
from graphmem.ingest.drafting import guarded
from graphmem.ingest.update import locked
from graphmem.model.collections import Collection, CollectionArgs, Guide, MergeArgs, Roots, lies_in, prefixes
from graphmem.model.filters import Filters
from graphmem.model.records import Memory, MemoryOrId
from graphmem.model.scope import Space
from graphmem.model.values import NOT_GIVEN, NotGiven, checked
from graphmem.recall import selecting
from graphmem.sdk.parts import Part
from graphmem.store import collections, filings, memories
from graphmem.store.collections import Node
from graphmem.store.spaces import Change

PathOrCollection = str | Collection


class Collections(Part):
    """A path means the collection in the handle's own space, or else in another space that it owns."""

    def tree(self) -> list[Collection]:
        """The roots of the spaces that this handle owns, the largest first."""
        return _by_size([root for space in self._owned() for root in self._subtrees(space, None)])

    def list(self) -> builtins.list[Collection]:
        """Every collection, each before those below it."""
        return _flattened(self.tree())

    def get(self, path: PathOrCollection) -> Collection:
        return self._get(*self._locate(path))

    def organize(self) -> builtins.list[Collection]:
        """Reorganise now, leaving what people have arranged. Returns the tree."""
        self._scope.require_writable()
        with self._runtime.call() as backend:
            for space in self._owned():
                filing.organize(backend, space)
        return self.tree()

    def create(self, path: str, *, description: str | None = None, query_helper: str | None = None) -> Collection:
        """Make a collection, with its parents. It stays even while it is empty."""
        args = self._checked(path=path, description=description, query_helper=query_helper)
        texts = args.model_dump(include={"description", "query_helper"}, exclude_none=True)
        self._change(self._scope.home, partial(curating.create, path=args.path, texts=texts, llm=self._llm))
        return self._get(self._scope.home, args.path)

    def describe(
        self,
        path: PathOrCollection,
        description: str | NotGiven | None = NOT_GIVEN,
        *,
        query_helper: str | NotGiven | None = NOT_GIVEN,
    ) -> Collection:
        """Write its texts yourself. With both None, jobs write them again."""
        space, path = self._locate(path)
        given = {"description": description, "query_helper": query_helper}
        args = self._checked(path=path, **{name: text for name, text in given.items() if text is not NOT_GIVEN})
        if not (texts := args.model_dump(exclude={"path"}, exclude_unset=True)):
            raise InvalidInput("Give a description, a query_helper or both.")
        self._change(space, partial(curating.describe, path=path, texts=texts, llm=self._llm))
        return self._get(space, path)

    def rename(self, path: PathOrCollection, name: str) -> Collection:
        """Change the last name of its path."""
        space, path = self._locate(path)
        if (checked_name := self._checked(path=path, name=name).name) is None:
            raise InvalidInput("name must be text, not None.")
        return self._move(space, path, ".".join([*path.split(".")[:-1], checked_name]))

    def move(self, path: PathOrCollection, parent: PathOrCollection | None) -> Collection:
        """Put it below another, which is made if need be. None makes it a root."""
        space, path = self._locate(path)
        _require_in(space, [parent])
        above = self._checked(path=path, parent=parent and _path(parent)).parent
        return self._move(space, path, ".".join(filter(None, [above, path.rpartition(".")[2]])))

    def merge(self, paths: PathOrCollection | Sequence[PathOrCollection], into: PathOrCollection) -> Collection:
        """Move their memories and children into one collection, which is made if need be, and remove them."""
        given: Sequence[Any] = paths if isinstance(paths, builtins.list | tuple) else [paths]
        args = checked(MergeArgs, {"paths": [*map(_path, given)], "into": self._checked(path=_path(into)).path})
        space = self._locate(given[0])[0] if given else self._scope.home
        _require_in(space, [*given, into])
        self._change(space, partial(curating.merge, paths=args.paths, into=args.into, llm=self._llm))
        return self._get(space, args.into)

    def delete(self, path: PathOrCollection) -> None:
        """Remove it and those below it. Their memories are kept, in its parent if it has one."""
        space, path = self._locate(path)
        self._change(space, partial(curating.delete, path=path))

    def file(self, id: MemoryOrId, path: PathOrCollection) -> Memory:
        """Put a memory in a collection, first of those that it is in. From then on jobs leave it where it is."""
        first = self._checked(path=_path(path)).path
        return self._refile(id, path, lambda paths: [first, *(other for other in paths if other != first)])

    def unfile(self, id: MemoryOrId, path: PathOrCollection) -> Memory:
        """Take a memory out of a collection and those below it. From then on jobs leave it where it is."""
        left = self._checked(path=_path(path)).path
        return self._refile(id, path, lambda paths: [other for other in paths if not lies_in(other, left)])

    def guide(self, *, persona: str | None = None, priorities: Sequence[str] = ()) -> None:
        """Tell the LLM whose memories these are, and which subjects matter. With no argument, stop doing so."""
        guide = checked(Guide, {"persona": persona, "priorities": priorities})
        guide = Guide(**guarded(guide.model_dump(), self._runtime.settings, []))
        self._change(self._scope.home, partial(proposals.set_guide, guide=guide))

    @property
    def _llm(self) -> str | None:
        llm = self._runtime.running.backend.llm
        return llm.endpoint if llm else None

    def _checked(self, **given: Any) -> CollectionArgs:
        args = checked(CollectionArgs, given).model_dump(exclude_unset=True)
        return checked(CollectionArgs, guarded(args, self._runtime.settings, []))

    def _locate(self, given: PathOrCollection) -> tuple[Space, str]:
        path, home = self._checked(path=_path(given)).path, self._scope.home
        spaces = sorted(self._owned(), key=lambda space: space != home)
        if isinstance(given, Collection):
            if given.scope not in spaces:
                raise Tree.missing(path)
            return given.scope, path
        return next((space for space in spaces if collections.exists(self._runtime.db, space.key, path)), home), path

    def _change(self, space: Space, work: Callable[[Change], None]) -> None:
        self._scope.require_writable()
        with self._runtime.call() as backend:
            backend.change(space, work)

    def _move(self, space: Space, path: str, target: str) -> Collection:
        self._change(space, partial(curating.move, path=path, target=target, llm=self._llm))
        return self._get(space, target)

    def _refile(
        self, id: MemoryOrId, path: PathOrCollection, edit: Callable[[builtins.list[str]], builtins.list[str]]
    ) -> Memory:
        def refile(change: Change) -> Memory:
            memory = locked(change, target.id)
            curating.refile(change, memory, edit(memory.collections))
            return locked(change, target.id)

        with self._runtime.call() as backend:
            target = memories.owned(backend.db, self._scope, id)
            _require_in(target.scope, [path])
            return backend.change(target.scope, refile, repeatable=True)

    def _get(self, space: Space, path: str) -> Collection:
        return self._subtrees(space, path)[0]

    def _subtrees(self, space: Space, path: str | None) -> builtins.list[Collection]:
        """The one at a path, or else the roots."""
        db = self._runtime.running.backend.db
        tree, sizes = Tree.read(db, space), Counter[str]()
        tops = [tree.require(path)] if path else tree.children(None)
        current = selecting.for_listing(Filters(), datetime.now(self._runtime.settings.zone))
        for paths, count in filings.tally(db, [node.id for top in tops for node in tree.subtree(top.id)], current):
            sizes.update({prefix: count for own in paths for prefix in prefixes(own)})

        def described(node: Node) -> Collection:
            children = _by_size([*map(described, tree.children(node.id))])
            return Collection(**node._asdict(), size=sizes[node.path], children=children, scope=space)

        return [*map(described, tops)]


def _path(given: Any) -> Any:
    return given.path if isinstance(given, Collection) else given


def _require_in(space: Space, given: Sequence[Any]) -> None:
    """Or its path would be taken for a namesake in this space."""
    for each in given:
        if isinstance(each, Collection) and each.scope != space:
            raise InvalidInput(f"The collection {each.path!r} is not in {space}, and nothing crosses a space.")


def _by_size(collections: list[Collection]) -> list[Collection]:
    return Roots(sorted(collections, key=lambda collection: (-collection.size, collection.path)))


def _flattened(collections: list[Collection]) -> list[Collection]:
    return [each for collection in collections for each in (collection, *_flattened(collection.children))]
