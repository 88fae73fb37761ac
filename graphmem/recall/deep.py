"""`deep=True`: the LLM turns a query into several searches, and tries again while they find little."""

import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, model_validator

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, Unavailable
from graphmem.evolve import asking
from graphmem.language.secrets import mask
from graphmem.language.times import first_moment, last_moment
from graphmem.model.collections import lies_in
from graphmem.model.filters import Search
from graphmem.model.records import Hit, Hits
from graphmem.model.scope import Scope
from graphmem.recall import collections, selecting
from graphmem.recall.query import quoted_phrases

MOST_ROUNDS = 3
_MOST_QUESTIONS, _MOST_KEYWORDS, _MOST_FOUND = 3, 12, 5
_QUERY_CHARACTERS, _PART_CHARACTERS = 2000, 300
_WEAK = 0.4
_TRUST = 0.9  # in a search that the model worded, beside the caller's own
_AGREEMENT = 0.25  # what a second search that finds a memory adds


class Inside(BaseModel):
    path: str
    query: str


class Plan(BaseModel):
    keywords: list[str] = Field(json_schema_extra={"maxItems": 8})
    questions: list[str] = Field(default=[], json_schema_extra={"maxItems": _MOST_QUESTIONS})
    since: str | None = Field(default=None, description="YYYY-MM-DD")
    until: str | None = None
    recency: float | None = None
    collections: list[Inside] = Field(default=[], json_schema_extra={"maxItems": collections.CHOSEN})

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"keywords": []} | {name: item for name, item in given.items() if item is not None}


def search(backend: Backend, scope: Scope, asked: Search, plainly: Callable[[Search], Hits]) -> Hits:
    backend.require_llm("deep=True")
    now = datetime.now(backend.settings.zone)
    now = now if asked.now is None else first_moment(asked.now, now)
    base = asked.model_copy(update={"deep": False, "min_score": None})
    runs, tried = [plainly(base)], list[Search]()
    warnings = list(runs[0].warnings)
    offered, visited = collections.suggestions(backend, scope, asked), set[str]()
    for round in range(1, MOST_ROUNDS + 1):
        material = _material(backend, asked, now, tried, runs)
        material |= {"collections": [each._asdict() for each in offered]} if offered else {}
        try:
            plan = asking.ask(backend, scope.home, "deep", material, Plan)
        except Unavailable as error:
            warnings.append(f"{error} " + ("This is the plain result." if round == 1 else "The search went no deeper."))
            break
        plan.collections = [inside for inside in plan.collections if any(inside.path == o.path for o in offered)]
        visited |= {inside.path for inside in plan.collections}
        new = [search for search in _searches(base, plan, now) if search not in (base, *tried)]
        found = [plainly(search) for search in new]
        runs, tried = runs + found, tried + new
        if not new or not _is_weak(runs, found[: len(plan.questions)]):
            break
    skipped = {each.path for each in offered} - visited if asked.collections_only and tried else set()
    hits = [hit for hit in _fused(runs) if hit.score >= (asked.min_score or 0) and not _lies_only_in(hit, skipped)]
    return Hits(hits[: asked.limit], warnings)


def _material(
    backend: Backend, asked: Search, now: datetime, tried: Sequence[Search], runs: Sequence[Hits]
) -> dict[str, Any]:
    def shown(text: str | None) -> str | None:
        text = text and asking.clipped(text, _QUERY_CHARACTERS)
        return mask(text)[0] if text and backend.settings.secrets != "keep" else text

    material: dict[str, Any] = {"today": f"{now:%A %Y-%m-%d}", "query": shown(asked.query), "hint": shown(asked.hint)}
    if tried:
        found = [hit.passage for hit in _fused(runs) if asking.may_read(backend, hit.memory)][:_MOST_FOUND]
        material["tried"] = list(dict.fromkeys(shown(search.query) for search in tried))
        material["found"] = [asking.clipped(text, _PART_CHARACTERS) for text in found]
    return {name: item for name, item in material.items() if item is not None}


def _searches(base: Search, plan: Plan, now: datetime) -> Iterator[Search]:
    """The questions come first. Every one keeps the caller's filters and quoted phrases."""
    phrases = "".join(f' "{phrase}"' for phrase in quoted_phrases(base.query))
    recency = min(plan.recency, 0.9) if base.recency is None and plan.recency and plan.recency > 0 else base.recency
    texts = [*plan.questions[:_MOST_QUESTIONS], " ".join(plan.keywords[:_MOST_KEYWORDS])]
    worded: list[tuple[str, dict[str, Any]]] = [(text, {}) for text in texts]
    for inside in plan.collections[: collections.CHOSEN]:
        worded.append((inside.query, {"collection": inside.path, "by_collection": True, "collections_only": False}))
    for text, within in worded:
        if words := re.sub(r'["“”]', " ", text[:_PART_CHARACTERS]).strip():
            yield base.model_copy(update={"query": words + phrases, "hint": None, "recency": recency} | within)
    if recency != base.recency:
        yield base.model_copy(update={"recency": recency})
    if period := _period(base, plan, now):
        yield base.model_copy(update=period)


def _period(base: Search, plan: Plan, now: datetime) -> dict[str, datetime | None]:
    """The model's range within the caller's. It adds a search and bars nothing, since a guess at dates can be wrong."""
    own = selecting.for_search(base, now)
    first, last = _moment(first_moment, plan.since, now), _moment(last_moment, plan.until, now)
    since = max(filter(None, (first, own.since)), default=None)
    until = min(filter(None, (last, own.until)), default=None)
    return {"since": since, "until": until} if (first or last) and not (since and until and since > until) else {}


def _moment(read: Callable[[str, datetime], datetime], day: str | None, now: datetime) -> datetime | None:
    with contextlib.suppress(InvalidInput):
        return read(day[:10], now) if day else None
    return None


def _lies_only_in(hit: Hit, paths: Collection[str]) -> bool:
    own = hit.memory.collections
    return bool(own) and all(any(lies_in(each, path) for path in paths) for each in own)


def _is_weak(runs: Sequence[Hits], parts: Sequence[Hits]) -> bool:
    """Whether nothing good has been found, or nothing good for some part of the query."""
    weak = [[not hits or hits[0].score < _WEAK for hits in group] for group in (runs, parts)]
    return all(weak[0]) or any(weak[1])


def _fused(runs: Sequence[Hits]) -> list[Hit]:
    """On the scale of a plain search: a memory's best score, and a little for its second best."""
    found: dict[object, list[tuple[float, Hit]]] = {}
    for place, hits in enumerate(runs):
        for hit in hits:
            weighed = hit.score * (_TRUST if place else 1)
            found.setdefault((hit.memory.id, hit.memory.updated_at), []).append((weighed, hit))
    fused = []
    for scored in found.values():
        (best, hit), *others = sorted(scored, key=lambda pair: -pair[0])
        second = others[0][0] if others else 0
        collection = next(filter(None, (each.why.collection for _, each in scored)), None)
        why = hit.why.model_copy(update={"collection": hit.why.collection or collection})
        fused.append(hit.model_copy(update={"score": round(best + _AGREEMENT * second * (1 - best), 4), "why": why}))
    return sorted(fused, key=lambda hit: -hit.score)
