"""LangGraph's `BaseStore`, inside one handle's space. docs/agents.md is its manual."""

import asyncio
import contextlib
import hashlib
import json
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from graphmem.async_client import AsyncGraphMem, synchronous
from graphmem.client import GraphMem
from graphmem.errors import InvalidInput, NotFound
from graphmem.model import limits
from graphmem.model.records import Memory

KIND = "item"
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_MOST_IDS = 20_000  # that one search can be narrowed to


class GraphMemStore(BaseStore):
    """`fields` are the paths of a value that a query searches; by default all of it."""

    def __init__(self, mem: GraphMem | AsyncGraphMem, *, fields: Sequence[str] | None = None) -> None:
        self._mem, self._fields = synchronous(mem), [fields] if isinstance(fields, str) else fields

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in InMemoryStore, the reads of a batch don't see its writes."""
        ops = list(ops)
        results = [self._read(op) for op in ops]
        puts = {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}.values()
        for memory in self._mem.add_many([self._draft(op, op.value) for op in puts if op.value is not None]):
            if memory.status != "current":
                self._mem.restore(memory)
        for op in puts:
            if op.value is None and (doomed := self._mem.find(_id(op.namespace, op.key))):
                with contextlib.suppress(NotFound):
                    self._mem.delete(doomed)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        match op:
            case GetOp():
                memory = self._mem.find(_id(op.namespace, op.key))
                return Item(**_fields_of(memory)) if memory and memory.status == "current" else None
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                used = {tuple(memory.metadata["namespace"]) for memory in self._mem.iter(**self._within(()))}
                kept = {each[: op.max_depth] for each in used if all(_fits(each, c) for c in op.match_conditions or ())}
                return sorted(kept)[op.offset : op.offset + op.limit]
        return None

    def _draft(self, op: PutOp, value: Mapping[str, Any]) -> dict[str, Any]:
        if op.ttl is not None:
            raise InvalidInput("This store has no time to live. Leave out ttl.")
        paths = self._fields if op.index is None else op.index or []
        texts = _words(value) if paths is None else [text for path in paths for text in get_text_at_path(value, path)]
        text, id = "\n".join(texts).strip(), _id(op.namespace, op.key)
        metadata = {
            "namespace": list(op.namespace),
            "key": op.key,
            "id": id,
            "under": {str(depth): self._token(op.namespace[:depth]) for depth in range(len(op.namespace) + 1)},
            "indexed": bool(text),
            "checksum": _digest(repr(value)),  # Python finds 1 equal to True, and would see no change
        }
        # Its own key and its protection keep jobs from taking one item for a repeat or a correction of another.
        fields = {"kind": KIND, "external_id": id, "key": id, "protected": True, "enrich": False}
        return fields | {"text": text or f"[{KIND}]", "data": dict(value), "metadata": metadata}

    def _token(self, prefix: Sequence[str]) -> str:
        """With the space in it, since a handle reads others beside its own."""
        return _digest(json.dumps([self._mem.space.key, *prefix]))

    def _within(self, prefix: Sequence[str], **where: Any) -> dict[str, Any]:
        return {"kinds": KIND, "where": {f"under.{len(prefix)}": self._token(prefix), **where}}

    def _search(self, op: SearchOp) -> list[SearchItem]:
        end = op.offset + op.limit
        listed = self._mem.iter(**self._within(op.namespace_prefix))
        passing: Iterable[Memory] = (memory for memory in listed if _matches(memory.data, op.filter or {}, top=True))
        found: dict[Memory, float | None] = {}
        if op.query and op.query.strip() and end > 0:
            narrowings: list[dict[str, Any]] = [{}]
            if op.filter:
                passing = list(passing)
                ids = [memory.external_id for memory in passing]
                narrowings = [{"id": {"$in": ids[at : at + _MOST_IDS]}} for at in range(0, len(ids), _MOST_IDS)]
            hits = [
                hit
                for narrowing in narrowings
                for hit in self._mem.search(
                    op.query,
                    limit=min(end, limits.RESULTS),
                    **self._within(op.namespace_prefix, indexed=True, **narrowing),
                )
            ]
            found = {hit.memory: hit.score for hit in sorted(hits, key=lambda hit: -hit.score)}
        ranked = {memory.id for memory in found}
        found |= dict.fromkeys(islice((m for m in passing if m.id not in ranked), max(end - len(found), 0)))
        return [SearchItem(**_fields_of(memory), score=score) for memory, score in found.items()][op.offset : end]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]


def _id(namespace: Sequence[str], key: str) -> str:
    return _digest(json.dumps([*namespace, key]))


def _fields_of(memory: Memory) -> dict[str, Any]:
    times = {"created_at": memory.recorded_at, "updated_at": memory.updated_at or memory.recorded_at}
    return {
        "namespace": tuple(memory.metadata["namespace"]),
        "key": memory.metadata["key"],
        "value": memory.data,
    } | times


def _words(value: Any, label: str = "") -> Iterator[str]:
    """A line for each scalar. The name of a value's only field says nothing."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _words(item, f"{name}: " if len(value) > 1 else label)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _words(item, label)
    elif value is not None:
        yield f"{label}{value}"


def _fits(namespace: Sequence[str], condition: MatchCondition) -> bool:
    part = namespace[: len(condition.path)] if condition.match_type == "prefix" else namespace[-len(condition.path) :]
    return len(part) == len(condition.path) and all(
        want in ("*", own) for want, own in zip(condition.path, part, strict=True)
    )


def _matches(value: Any, wanted: Any, *, top: bool = False) -> bool:
    if isinstance(wanted, Mapping):
        if not top and any(name.startswith("$") for name in wanted):
            return all(_compares(value, name, other) for name, other in wanted.items())
        return isinstance(value, Mapping) and all(_matches(value.get(name), item) for name, item in wanted.items())
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == other) == (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInput(f"{name} is not an operator. Use $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return bool(_ORDERINGS[name](float(value), float(other)))
    except (TypeError, ValueError):
        return isinstance(value, str) and isinstance(other, str) and bool(_ORDERINGS[name](value, other))
