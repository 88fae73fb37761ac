"""The SDK's methods that the API offers, each with a request body made from its signature."""

import collections.abc
import inspect
import operator
import types
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple, Union, Unpack, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from graphmem.client import GraphMem
from graphmem.model.collections import Collection
from graphmem.model.records import Hit, Hits, Memory
from graphmem.model.threads import Prompt
from graphmem.model.values import NotGiven

# What reads or writes the server's own files, or fetches a URL, is left out.
_OFFERED = {
    "": """add add_many add_messages search context get find duplicates list count update history delete clear link
        unlink related supersede archive restore merge unmerge feedback share unshare shared_with threads spaces kinds
        conflicts merges enrich""",
    "thread": "append recent window search prompt summary configure_summary state checkpoint info rename delete",
    "collections": "tree list get organize create describe rename move merge delete file unfile guide",
    "concepts": "define get tree move delete",
    "documents": "add_text get list passages delete",
    "entities": "list get split",
    "profile": "__call__ set delete",
    "personality": "__call__ set delete enable disable",
    "episodes": "record examples",
    "rules": "list get run",
    "reflect": "__call__",
    "supervision": "enable disable enabled pending approve correct reject",
    "forgetting": "run enable disable policy",
    "jobs": "list retry",
    "admin": "spaces stats jobs retry unreviewed conflicts merges erase llm_limits reports report",
}
_ACROSS_SPACES = ("admin", "share")


class Found(BaseModel):
    hits: list[Hit]
    warnings: list[str]


class Prompted(Found):
    messages: list[dict[str, Any]]
    tokens: int


class Operation(NamedTuple):
    part: str
    method: str
    description: str
    body: type[BaseModel]
    result: Any

    @property
    def path(self) -> str:
        return "/".join(name for name in (self.part, self.method) if name not in ("", "__call__"))

    @property
    def is_for_the_owner(self) -> bool:
        return (self.part or self.method) in _ACROSS_SPACES

    def run(self, mem: GraphMem, body: BaseModel) -> object:
        given = {name: item for name, item in body if name in body.model_fields_set}
        holder = mem.thread(given.pop("id")) if self.part == "thread" else getattr(mem, self.part, mem)
        first = [given.pop("report")] if self.method == "report" else []
        result = getattr(holder, self.method)(*first, **given)
        if isinstance(result, Prompt):
            return {"messages": [*result], "tokens": result.tokens, "hits": result.hits, "warnings": result.warnings}
        return {"hits": [*result], "warnings": result.warnings} if isinstance(result, Hits) else result


def operations(mem: GraphMem) -> Iterator[Operation]:
    for part, methods in _OFFERED.items():
        holder = mem.thread("any") if part == "thread" else getattr(mem, part, mem)
        yield from (_operation(part, name, getattr(holder, name)) for name in methods.split())


def _operation(part: str, name: str, method: Callable[..., object]) -> Operation:
    signature = inspect.signature(method)
    fields: dict[str, Any] = {"id": (str, ...)} if part == "thread" else {}
    config = ConfigDict(extra="forbid")
    for parameter in signature.parameters.values():
        if get_origin(parameter.annotation) is Unpack:
            hints = get_type_hints(get_args(parameter.annotation)[0])
            fields |= {option: (_as_json(hint), None) for option, hint in hints.items()}
        elif name == "report" and parameter.kind is parameter.POSITIONAL_ONLY:
            fields["report"] = str, ...  # not `name`, which is a parameter of some reports
        elif parameter.kind is parameter.VAR_KEYWORD:
            config = ConfigDict(extra="allow")
        else:
            default = {parameter.empty: ..., NotGiven.NOT_GIVEN: None}.get(parameter.default, parameter.default)
            fields[parameter.name] = _as_json(parameter.annotation), default
    title = "".join(word.title() for word in f"{part}_{name}_request".split("_"))
    return Operation(
        part,
        name,
        inspect.getdoc(method) or "",
        create_model(title, __config__=config, **fields),
        {Hits: Found, Prompt: Prompted}.get(signature.return_annotation, _as_result(signature.return_annotation)),
    )


def _as_json(hint: Any) -> Any:
    """Without the forms that only Python can give, such as a Memory for its id."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, types.UnionType):
        kept = (_as_json(each) for each in arguments if each not in (Memory, Collection, NotGiven, BaseModel))
        return reduce(operator.or_, kept)
    if origin in (collections.abc.Iterable, collections.abc.Sequence):
        return types.GenericAlias(list, _as_json(arguments[0]))
    return hint


def _as_result(hint: Any) -> Any:
    """A list that only adds a display for notebooks is described as the list that it is."""
    return next((base for base in getattr(hint, "__orig_bases__", ()) if get_origin(base) is list), hint)
